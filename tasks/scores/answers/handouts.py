"""Items as people read them: the report's pages, the workbook's sheets and the block on each slip."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from markupsafe import Markup

from tasks.core.messages import Message
from tasks.core.reports import formats, pages
from tasks.core.stats.integers import Integers
from tasks.scores.answers import item_tables
from tasks.scores.answers.analysis import Analysis, ItemFigures, Section, SubjectFigures
from tasks.scores.answers.points import distinct_points
from tasks.scores.schemas import POINT

PACKAGE = "tasks.scores.answers"

ROUGH_BELOW = 100
MEANINGLESS_BELOW = 30
"""With fewer students than these, chance moves a correlation by about 0.2 and 0.35."""
WEAK, EASY, HARD = 0.15, 0.95, 0.2
"""A discrimination, and two facilities."""
CHOICES_CHARTED = 7

HEADINGS = {
    "subject": Message("Subject"),
    "section": Message("Section"),
    "item": Message("Item"),
    "answer": Message("Right answer"),
    "points": Message("Worth"),
    "count": Message("Students"),
    "facility": Message("Facility"),
    "discrimination": Message("Discrimination"),
    "alpha_without": Message("Alpha without it"),
    "likelier_answer": Message("Likelier answer"),
    "choice": Message("Choice"),
    "share": Message("Share"),
    "items": Message("Items"),
    "alpha": Message("Alpha"),
    "sem": Message("Standard error"),
}
SECTION_HEADINGS = HEADINGS | {
    "student_id": Message("ID"),
    "student_name": Message("Name"),
    "points": Message("Points"),
    "full_marks": Message("Full marks"),
    "average": Message("Average"),
}
WORKSHEETS = {
    "items": Message("Item analysis"),
    "item_choices": Message("Choices"),
    "reliability": Message("Reliability"),
}
WORKSHEET_ROWS = 1_048_575


def worksheets(analysis: Analysis, language: str) -> dict[str, pa.Table]:
    """By their titles. The sections' scores are left to their own file where a worksheet cannot hold them."""
    sheets = {}
    for name, table in item_tables.SMALL_TABLES.items():
        sheets[WORKSHEETS[name].sentence(language)] = _headed(table(analysis), HEADINGS, language)
    if 0 < sum(subject.count * len(subject.sections) for subject in analysis.subjects) <= WORKSHEET_ROWS:
        sections = pa.concat_tables(item_tables.section_tables(analysis, map))
        sheets[Message("Sections").sentence(language)] = _headed(sections, SECTION_HEADINGS, language)
    return sheets


def _headed(table: pa.Table, headings: dict[str, Message], language: str) -> pa.Table:
    return table.rename_columns([headings[name].sentence(language) for name in table.column_names])


def report_section(analysis: Analysis, language: str) -> Markup:
    """A page per subject."""
    helpers = {"thirds": _thirds, "remark": _remark, "verdict": _verdict, "caution": _caution, "figure": _figure}
    return _rendered("item_pages.html", language, subjects=analysis.subjects, POINT=POINT, **helpers)


def _rendered(template: str, language: str, **context: object) -> Markup:
    return Markup(pages.render(PACKAGE, template, language, **context).decode())


def _figure(value: float | None, places: int = 2) -> str:
    return formats.fixed(None if value is None else Fraction(value), places)


class Slice(NamedTuple):
    """The part of a third's bar that one choice has."""

    label: str
    kind: str
    percent: float


def _thirds(figures: ItemFigures) -> list[list[Slice]]:
    """The upper, middle and lower third. The right choices come first, so that their lengths compare."""
    by_weight = sorted(figures.choices, key=lambda each: (each.is_right, each is figures.likelier, each.count))
    charted = [each for each in figures.choices if each.choice and each in by_weight[-CHOICES_CHARTED:]]
    charted.sort(key=lambda each: not each.is_right)
    bars = []
    for third in (2, 1, 0):
        size = sum(each.by_third[third] for each in figures.choices)
        bar = []
        for each in charted:
            kind = "right" if each.is_right else "rival" if each is figures.likelier else "wrong"
            if each.by_third[third]:
                bar.append(Slice(each.choice, kind, round(100 * each.by_third[third] / size, 1)))
        bars.append(bar)
    return bars


def _remark(figures: ItemFigures) -> Message | None:
    discrimination = figures.discrimination if figures.count >= MEANINGLESS_BELOW else None
    if figures.item.is_void:
        return Message("Everyone gets the points")
    if figures.likelier:
        return Message("Check the key: the stronger chose {choice}", choice=figures.likelier.choice)
    if figures.facility >= EASY:
        return Message("Nearly all were right")
    if discrimination is not None and discrimination < 0:
        return Message("The weaker did better")
    if figures.facility <= HARD:
        return Message("Few were right")
    if discrimination is not None and discrimination < WEAK:
        return Message("Tells little of who is strong")
    return None


def _verdict(alpha: float) -> Message:
    if alpha >= 0.8:
        return Message("The items agree well, so a like test would put the students in much the same order.")
    if alpha >= 0.6:
        return Message("The items agree fairly well. Students with close marks could change places on a like test.")
    return Message("The items agree little, or are too few. A like test could put the students in another order.")


def _caution(count: int) -> Message | None:
    if count < MEANINGLESS_BELOW:
        return Message("Only {count} sat: too few for discrimination or alpha to mean much.", count=count)
    if count < ROUGH_BELOW:
        return Message("With {count} students, a discrimination may be off by 0.2 or more by chance.", count=count)
    return None


FEWEST_TO_SHOW = 5
"""An average of fewer could give another student's marks away."""
COMPANIONS = 2
"""How many other shares are left off with one that is withheld, so that it cannot be worked back from an average."""
CELLS_ACROSS, CAPTION_CELLS = 22, 5
"""How many items fit across a slip, and how many places a section's name and figures need."""
TITLE_HEIGHT, CAPTION_HEIGHT, ITEMS_HEIGHT = 5.0, 4.0, 10.5
"""In millimetres, as item_slip.css has them."""
LONGEST_LABEL = 7
"""In half-width characters."""
SLOT = "\0"


@dataclass(frozen=True)
class Box:
    """Some items side by side, under their section's caption if they are its first."""

    section: Section | None
    members: Sequence[int]
    cells: int


class SlipSubject:
    """One subject's block. It is rendered once, with a slot for each figure that is a student's own."""

    def __init__(self, analysis: Analysis, subject: SubjectFigures, language: str, is_averaged: bool) -> None:
        self.subject = subject
        outcome = analysis.file.whole_outcome(subject.keyed)
        self.sat, self.right = outcome.choices.sat, outcome.right.T
        self.points = {section.name: outcome.points(section.members) for section in subject.sections}
        is_averaged = is_averaged and subject.count >= FEWEST_TO_SHOW
        has_averages = is_averaged and all(_can_show_average(subject, section) for section in subject.sections)
        self.facilities = [""] * len(subject.items)
        if is_averaged:
            averaged = [section.members for section in subject.sections] if has_averages else []
            for members in averaged or [list(range(len(subject.items)))]:
                for place in _shown_shares(subject, members):
                    share = Fraction(100 * subject.items[place].right, subject.count)
                    self.facilities[place] = f"{formats.fixed(share, 0)}%"
        self.averages = {each.name: formats.fixed(each.average) if has_averages else "" for each in subject.sections}

        rows = _rows_of_boxes(subject)
        captions = sum(any(box.section for box in row) for row in rows)
        self.height = TITLE_HEIGHT + CAPTION_HEIGHT * captions + ITEMS_HEIGHT * len(rows)
        context = {"block": self, "rows": rows, "labels": _labels(subject), "SLOT": SLOT, "POINT": POINT}
        self._pieces = str(_rendered("item_slip.html", language, **context)).split(SLOT)
        self._texts, self._picks = self._slots([box for row in rows for box in row], language)

    def _slots(self, boxes: Sequence[Box], language: str) -> tuple[list[str], np.ndarray]:
        """The texts that fill the slots, and by student and slot the place of theirs."""
        texts = ["<b class=x>×</b>", "<b>○</b>" if language == "ja" else "<b>✓</b>"]
        slots = []
        for box in boxes:
            if box.section:
                distinct, picks = distinct_points(self.points[box.section.name])
                slots.append((picks + len(texts)).astype(np.min_scalar_type(len(texts) + len(distinct))))
                texts += [formats.plain(each / POINT) for each in distinct]
            slots += [self.right[:, place].view(np.uint8) for place in box.members]
        return texts, np.column_stack(slots)

    def of(self, student: int) -> str:
        parts = [""] * (2 * len(self._pieces) - 1)
        parts[::2] = self._pieces
        parts[1::2] = [self._texts[pick] for pick in self._picks[student].tolist()]
        return "".join(parts)


class SlipItems:
    """Each student's sections and items. `averaged` are the subjects whose average every slip shows."""

    def __init__(self, analysis: Analysis, language: str, averaged: Collection[str]) -> None:
        self._subjects = [SlipSubject(analysis, each, language, each.name in averaged) for each in analysis.subjects]
        self.style = _rendered("item_slip.css", language)

    def of(self, student: int) -> Markup:
        """`student` is the row of students.parquet, from 0."""
        blocks = "".join(subject.of(student) for subject in self._subjects if subject.sat[student])
        return Markup(f'<div class="items">{blocks}</div>' if blocks else "")

    def height(self, subjects: Collection[str]) -> float:
        """In millimetres, for a student who sat those."""
        return sum(block.height for block in self._subjects if block.subject.name in subjects)

    def figures(self) -> Iterator[tuple[str, str, Sequence[str], Integers]]:
        """All that is printed: what it is of, the figure's name, its texts, and which of those each student has."""
        for block in self._subjects:
            name, sat = block.subject.name, block.sat.astype(np.int64)
            for section in block.subject.sections:
                title = f"{name} {section.name}"
                distinct, picks = np.unique(block.points[section.name], return_inverse=True)
                yield title, "points", ["", *(formats.plain(each / POINT) for each in distinct)], (picks + 1) * sat
                yield title, "full_marks", ["", formats.plain(section.full_marks / POINT)], sat
                yield title, "average", ["", block.averages[section.name]], sat
            for place, figures in enumerate(block.subject.items):
                title = f"{name} {figures.item.name}"
                yield title, "right", ["", "×", "○"], (block.right[:, place] + 1) * sat
                yield title, "facility", ["", block.facilities[place]], sat


def _is_telling(figures: ItemFigures) -> bool:
    """Where all or all but one were alike, the share would tell somebody what every other student had."""
    return not figures.item.is_void and not 1 < figures.right < figures.count - 1


def _can_be_companion(figures: ItemFigures) -> bool:
    """Whether an average moves with its share."""
    item = figures.item
    return bool(item.points) and not item.is_void and not item.set and not _is_telling(figures)


def _shown_shares(subject: SubjectFigures, members: Sequence[int]) -> set[int]:
    """Of some items whose average is shown. It gives the sum of the shares that are left off, so none is left alone."""
    items, shown = subject.items, set(members)
    ordinary = [place for place in members if _can_be_companion(items[place])]
    for place in members:
        if not _is_telling(items[place]):
            continue
        if len(ordinary) < COMPANIONS:
            return set()
        # Points that differ from its own would show whose part of the sum is whose.
        by_likeness = sorted((abs(items[other].item.points - items[place].item.points), other) for other in ordinary)
        shown -= {place, *(other for _, other in by_likeness[:COMPANIONS])}
    return shown


def _can_show_average(subject: SubjectFigures, section: Section) -> bool:
    """A subject shows all its sections' or none, since its own average would give a withheld one away."""
    items = [subject.items[place] for place in section.members]
    if max(section.tally.values()) >= subject.count - 1:
        return False
    return not any(map(_is_telling, items)) or sum(map(_can_be_companion, items)) >= COMPANIONS


def _labels(subject: SubjectFigures) -> list[str]:
    """The items' names where they fit, without the subject's name if need be, and else their numbers."""
    names = [figures.item.name for figures in subject.items]
    for labels in (names, [name.removeprefix(subject.name).strip(" _-") for name in names]):
        if all(0 < formats.width(label) <= LONGEST_LABEL and label.isprintable() for label in labels):
            return labels
    return [str(number) for number in range(1, len(names) + 1)]


def _rows_of_boxes(subject: SubjectFigures) -> list[list[Box]]:
    """A section starts a new row unless it fits in what is left of the last."""
    groups: list[tuple[Section | None, Sequence[int]]] = [(each, each.members) for each in subject.sections]
    rows: list[list[Box]] = [[]]
    for section, members in groups or [(None, range(len(subject.items)))]:
        for start in range(0, len(members), CELLS_ACROSS):
            some, captioned = members[start : start + CELLS_ACROSS], None if start else section
            box = Box(captioned, some, max(len(some), CAPTION_CELLS if captioned else 0))
            if sum(other.cells for other in rows[-1]) + box.cells > CELLS_ACROSS:
                rows.append([])
            rows[-1].append(box)
    return rows
