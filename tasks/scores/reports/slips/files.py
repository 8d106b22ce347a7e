"""Which slips share a file, what it is called, and its page."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from types import SimpleNamespace

from markupsafe import Markup

from tasks.core.errors import BadInput
from tasks.core.messages import WayOut
from tasks.core.reports import formats
from tasks.core.text import file_name, folded
from tasks.scores.figures import FIELDS, In
from tasks.scores.reports import pages
from tasks.scores.reports.exam import Exam
from tasks.scores.reports.slips import charts
from tasks.scores.reports.slips.content import Slip, Slips
from tasks.scores.reports.slips.history import HistoryWriter
from tasks.scores.reports.slips.lines import InGroup

INDEX = "slips.html"
SLIPS_PER_FILE = 500
LONG_NAME = 24
"""In half-width characters. A longer name gets smaller type."""


@dataclass(frozen=True)
class SlipFile:
    name: str
    students: list[int]
    caption: str = ""
    """What sets it apart from the others, in its title."""
    home: str = ""
    """The way to the report's folder. A file that is to be sent to someone has no links."""

    @property
    def pdf(self) -> str:
        return self.name.removesuffix(".html") + ".pdf"


def slip_files(slips: Slips) -> list[SlipFile]:
    """The files that --slips-by asks for. Unless the one file is slips.html itself, that is their index."""
    exam, by = slips.exam, slips.options.slips_by
    if by == "student":
        names = _student_names(slips)
        return [SlipFile(f"slips/{names[at]}.html", [at], names[at]) for at in exam.in_class_order.tolist()]
    if by == "group":
        named = zip(class_names(exam), exam.classes, strict=True)
        return [SlipFile(f"slips/{name}.html", each.students.tolist(), name) for name, each in named]
    bundles = _bundles(exam)
    if len(bundles) == 1:
        return [SlipFile(INDEX, bundles[0], home="./")]
    return [
        SlipFile(f"slips/{number:03}.html", students, f"({number}/{len(bundles)})", home="../")
        for number, students in enumerate(bundles, 1)
    ]


def _bundles(exam: Exam) -> list[list[int]]:
    """Few enough slips to print at once. A class that fits in one file is not divided."""
    bundles: list[list[int]] = [[]]
    for each in exam.classes:
        for start in range(0, len(each.students), SLIPS_PER_FILE):
            piece = each.students[start : start + SLIPS_PER_FILE].tolist()
            if len(bundles[-1]) + len(piece) > SLIPS_PER_FILE:
                bundles.append([])
            bundles[-1] += piece
    return bundles


def class_names(exam: Exam) -> list[str]:
    """A file name for each class."""
    if not (exam.class_label or exam.has_cohorts):
        raise BadInput("a file per group needs groups.", WayOut("Name their column", {"group_by": None}))
    whole = [_joined(each.cohort.name, each.name) for each in exam.classes]
    return distinct_names([each.name or each.cohort.name for each in exam.classes], whole)


def _student_names(slips: Slips) -> list[str]:
    """A file name for each student, made of what is theirs alone, so that it stays when others come or go.

    A number that counts the rows is therefore used only where there is nothing else.
    """
    exam, listed = slips.exam, slips.exam.listed
    cohorts, classes, numbers = exam.by_cohort.texts, exam.by_class.texts, listed.cells("number")
    usual, whole = [], []
    for at, (id, name) in enumerate(zip(listed.ids, exam.names, strict=True)):
        if name and not slips.names[at]:  # A hidden name is in no file's name either.
            name = numbers[at] or _digest(name)
        usual.append(id or _joined(cohorts[at], classes[at], name or exam.ids[at]))
        whole.append(_joined(cohorts[at], classes[at], id or numbers[at], "" if id else name))
    return distinct_names(usual, whole)


def distinct_names(usual: Sequence[str], whole: Sequence[str]) -> list[str]:
    """File names that differ on any system: the usual ones, or where those clash, the whole ones.

    Where those clash too, as `a/b` and `a:b` or `x` and `X` do, each gains a digest of its own text.
    """
    names = [file_name(text) for text in usual]
    for at in _clashing(names):
        names[at] = file_name(whole[at])
    for at in _clashing(names):
        names[at] += f" {_digest(whole[at])}"
    for number, at in enumerate(_clashing(names), 1):  # Nothing but their order tells these apart.
        names[at] += f" ({number})"
    return names


def _clashing(names: Sequence[str]) -> list[int]:
    keys = [folded(name.upper()) for name in names]
    counts = Counter(keys)
    return [at for at, key in enumerate(keys) if counts[key] > 1]


def _joined(*texts: str) -> str:
    return " ".join(filter(None, texts))


def _digest(text: str) -> str:
    return hashlib.blake2s(text.encode(), digest_size=4).hexdigest()


class SlipPages:
    """Writes the files. Students share their marks, so nearly every piece of a slip has been written before."""

    def __init__(self, slips: Slips, heading: pages.Heading) -> None:
        exam, lines = slips.exam, slips.lines
        self.slips, self.heading, self._language = slips, heading, exam.language
        papers = [paper for cohort in exam.cohorts.values() for paper in cohort.papers if paper in lines.charted]
        self._spreads = {paper: (number, charts.spread(paper.norm)) for number, paper in enumerate(papers)}
        self._facts = []
        for _, label, texts in exam.facts:
            if label in pages.COUNTERS:
                self._facts.append(("", [pages.group_title(text, label) for text in texts]))
            elif all(text.startswith(f"{label} ") for text in texts):  # Section 1 needs no Section before it.
                self._facts.append(("", texts))
            else:
                self._facts.append((escape(label), texts))

        self._context = {"exam": exam, "heading": heading, "shows": lines.shows, "seal": slips.options.seal}
        for_pieces = {"columns": lines.columns, "In": In, "FIELDS": FIELDS, "has_spreads": bool(lines.charted)}
        self._macros = pages.macros(
            "slip_parts.html", exam.language, spreads=self._spreads, **for_pieces, **self._context
        )
        once = {name: cache(macro) for name, macro in vars(self._macros).items() if callable(macro)}
        self._pieces = SimpleNamespace(**once, row_in_group=cache(self._row_in_group))
        self._in_group = lines.columns(In.SLIP, "group")
        self._history = HistoryWriter(slips.history, self._pieces)

    def page(self, file: SlipFile) -> bytes:
        slips = list(self.slips.of(file.students))
        layouts = dict.fromkeys(slip.layout for slip in slips)
        papers = dict.fromkeys(paper for layout in layouts for paper in layout.papers)
        webs = {web: number for number, web in enumerate(dict.fromkeys(slip.web for slip in slips if slip.web))}
        parts: list[str] = []
        for slip in slips:
            self._write(slip, webs, parts)
        return pages.render(
            "slips.html",
            self._language,
            file=file,
            slips=Markup("".join(parts)),
            items=self.slips.items,
            spreads=[self._spreads[paper] for paper in papers if paper in self._spreads],
            grids=[self._pieces.grid(web) for web in webs],
            **self._context,
        )

    def _write(self, slip: Slip, webs: dict[charts.Web, int], parts: list[str]) -> None:
        """Adds the pieces of one slip. A loop in the template would take three times as long."""
        pieces, layout, lines, in_group, items = self._pieces, slip.layout, slip.lines, slip.in_group, self.slips.items
        header = self._header(slip)
        parts += (f'<article id="n{slip.number}">', header)
        if layout.headline is not None:
            beside = pieces.headline_in_group(in_group[layout.headline]) if in_group else ""
            parts += ("<section>", pieces.headline(lines[layout.headline]), beside, "</section>")

        parts.append(pieces.marks(layout))
        for pane in layout.panes:
            parts.append(pieces.table())
            for place in pane:
                parts.append(pieces.row(lines[place]))
                if in_group:
                    parts.append(pieces.row_in_group(in_group[place]))
            parts.append("</table>")
        parts.append("</div>")
        if layout.has_large_spread and layout.headline is not None:
            parts.append(pieces.large_spread(lines[layout.headline]))
        if items and layout.has_items:
            parts.append(items.of(slip.student))
        course = ""
        if self.slips.history:
            table, course = self._history.of(slip.student, layout.followed, layout.has_course)
            parts.append(table)

        parts.append('<div class="lower">')
        if slip.web:
            parts += (
                pieces.radar(slip.web),
                f'<use href="#w{webs[slip.web]}"/><path d="{slip.outline}"/></svg></figure>',
            )
        parts += ("<aside>", course)
        parts += (pieces.extreme("best", slip.strongest), pieces.extreme("least", slip.weakest), self._macros.bottom)
        parts += (pieces.footer(slip.remarks), "</article>\n")
        if items and layout.item_pages:
            zoomed = f'<div style="zoom:{layout.item_scale:.3f}">'
            parts += ("<article>", header, zoomed, items.of(slip.student), "</div></article>\n")

    def _row_in_group(self, end: InGroup) -> str:
        """No macro, since few students share one."""
        texts = end._asdict()
        return "".join([f"<td>{pages.shown(figure, texts)}" for figure in self._in_group])

    def _header(self, slip: Slip) -> str:
        parts = [self._macros.top]
        for label, texts in self._facts:
            if texts[slip.student] not in ("", slip.name):
                parts.append(f"{label}<b>{escape(texts[slip.student], quote=False)}</b>")
        is_long = len(slip.name) > LONG_NAME // 2 and formats.width(slip.name) > LONG_NAME
        parts += ('<h2 class="long">' if is_long else "<h2>", escape(slip.name, quote=False), "</h2></header>")
        return "".join(parts)

    def index(self, files: Sequence[SlipFile], has_pdfs: bool) -> bytes:
        exam, names = self.slips.exam, self.slips.names
        groups = [pages.group_title(group, exam.class_label) for group in exam.by_class.texts]
        listed = []
        for file in files:
            listed.append([_joined(groups[at], exam.ids[at], names[at]) for at in file.students])
        return pages.render(
            "slip_index.html", self._language, files=files, listed=listed, has_pdfs=has_pdfs, **self._context
        )
