"""The 成績一覧表 for a staff meeting: a page per class with a row of averages, and everyone in rank order.

Lengths are in millimetres.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from html import escape
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from tasks.core.reports import formats
from tasks.core.stats.integers import ABSENT, Integers
from tasks.core.stats.tally import Tally
from tasks.scores.figures import POINTS, RANK, Figure, In
from tasks.scores.reports import pages
from tasks.scores.reports.exam import Cells, Exam, SchoolClass
from tasks.scores.reports.papers import Cohort, Paper
from tasks.scores.reports.slips.disclosure import Disclosure, is_too_few
from tasks.scores.reports.xlsx import page_starts
from tasks.scores.schemas import POINT

PAGE_WIDTH, ROOM_FOR_ROWS = 184, {"a4": 240, "letter": 222}
LETTER_WIDTH, PADDING, ROW_HEIGHT, TALL_ROW = 1.8, 2.4, 5, 6.5
LEAST_SCALE = 0.66
LABEL_LETTER, LABEL_LINE = 1.75, 3.1
LONGEST_WORD = 12
"""In half-width characters. A longer word in a label is broken."""


class ListColumn(NamedTuple):
    paper: Paper
    figure: Figure
    cells: Cells
    label: str
    """A subject's band stands beside its points, with no label."""


def list_columns(exam: Exam, cohort: Cohort) -> list[ListColumn]:
    """Each subject's points and band, and then the total with its score and ranks."""
    columns = []
    for paper in sorted(cohort.papers, key=lambda paper: paper is cohort.headline):
        is_total = paper is cohort.headline
        for figure in exam.figures_of(paper.subject, In.LIST_TOTAL if is_total else In.LIST):
            label = paper.title if figure is POINTS else exam.label(figure) if is_total else ""
            columns.append(ListColumn(paper, figure, exam.cells(figure, paper.subject), label))
    return columns


def list_facts(exam: Exam) -> list[tuple[str, list[str]]]:
    """What names a student on the page of their class."""
    facts = [(fact.label, fact.texts) for fact in exam.facts if fact.column in ("number", "student_id")]
    if exam.has_names:
        _ = exam.translate
        return [*facts[:1], (_("Name"), exam.names)]
    return facts or [("", exam.ids)]


def average(paper: Paper, students: Integers) -> str:
    marks = [mark for mark in paper.points[students].tolist() if mark != ABSENT]
    return formats.fixed(Fraction(sum(marks), len(marks) * POINT), paper.places) if marks else ""


@dataclass(frozen=True)
class Pane:
    """Some students in as many columns as fit across the paper."""

    title: str
    who: list[str]
    """The labels of the columns that name a student."""
    columns: list[ListColumn]
    widths: list[float]
    """Of both kinds of column."""
    pages: list[Markup]
    """The rows of each."""
    averages: list[tuple[str, list[str]]]
    """The rows at the foot of the last."""
    scale: float
    row_height: float


class _Who(NamedTuple):
    """A column that names the students."""

    label: str
    cells: np.ndarray
    width: float

    @classmethod
    def of(cls, label: str, texts: list[str]) -> "_Who":
        return cls(label, np.array([f"<td class=who>{escape(text)}" for text in texts], object), _width(texts, label))


class Lists:
    def __init__(self, exam: Exam, heading: pages.Heading) -> None:
        self.exam, self.heading = exam, heading
        who = [_Who.of(*fact) for fact in [(exam.class_label, exam.by_class.texts), *list_facts(exam)]]
        self._tables = {cohort: _Table(exam, cohort, who, heading.paper) for cohort in exam.cohorts.values()}

    def of_everyone(self) -> bytes:
        _ = self.exam.translate
        found: list[Pane] = []
        for each in self.exam.classes:
            found += self._tables[each.cohort].panes(self._title(each), each.students, each.cohort.papers)
        for cohort, table in self._tables.items():
            title = self._title(SchoolClass(cohort, "", cohort.members), _("In rank order"))
            found += table.by_rank(title, cohort.members, cohort.papers)
        return self._render(found, is_for_one_group=False)

    def of_group(self, group: SchoolClass) -> bytes:
        """It may be sent away, so it has no average from which the marks of the few outside the group follow."""
        _ = self.exam.translate
        table, safe = self._tables[group.cohort], []
        for paper in table.disclosure.averages:
            inside = Tally.of(paper.points[group.students]).count
            if table.disclosure.averages[paper] == paper.average and not is_too_few(paper.count - inside):
                safe.append(paper)
        found = table.panes(self._title(group), group.students, safe)
        found += table.by_rank(self._title(group, _("In rank order")), group.students, safe)
        return self._render(found, is_for_one_group=True)

    def _title(self, group: SchoolClass, order: str = "") -> str:
        cohort = pages.group_title(group.cohort.name, self.exam.cohort_label)
        return " · ".join(filter(None, (cohort, pages.group_title(group.name, self.exam.class_label), order)))

    def _render(self, found: list[Pane], is_for_one_group: bool) -> bytes:
        exam = self.exam
        signs = {remark for standings in exam.standings for each in standings for remark in each.remarks}
        context = {"exam": exam, "heading": self.heading, "is_for_one_group": is_for_one_group, "signs": signs}
        return pages.render("lists.html", exam.language, panes=found, **context)


class _Table:
    """A cohort's columns, cut into as many panes as the paper's width calls for."""

    def __init__(self, exam: Exam, cohort: Cohort, who: list[_Who], paper_size: str) -> None:
        """The first of `who` is the class, which only a list of several classes shows."""
        self.exam, self.cohort, self._who, self._paper_size = exam, cohort, who, paper_size
        self._columns = list_columns(exam, cohort)
        self._cells = [_cells_of(exam, column) for column in self._columns]

    @cached_property
    def disclosure(self) -> Disclosure:
        return Disclosure(self.cohort, self.exam.counted, not self.exam.options.norms)

    def by_rank(self, title: str, students: Integers, averaged: Sequence[Paper]) -> list[Pane]:
        """With no total there is no order. Those who have no rank come last."""
        if not self.cohort.headline:
            return []
        cells = self.exam.cells(RANK, self.cohort.headline.subject)
        ranks = np.array([rank or math.inf for rank in cells.values])[cells.picks[students]]
        has_classes = len(np.unique(self.exam.by_class.codes[students])) > 1
        return self.panes(title, students[np.argsort(ranks, kind="stable")], averaged, has_classes)

    def panes(self, title: str, students: Integers, averaged: Sequence[Paper], classes: bool = False) -> list[Pane]:
        """`averaged` are the papers for which everyone's average is given."""
        who = self._who if classes else self._who[1:]
        who_widths, starts = [each.width for each in who], [each.cells[students].tolist() for each in who]

        found = []
        for pane in self._cuts(sum(who_widths)):
            columns = [self._columns[at] for at in pane]
            cells = [self._cells[at][self._columns[at].cells.picks[students]].tolist() for at in pane]
            rows = list(map("".join, zip(*starts, *cells, strict=True)))
            averages = list(self._averages(columns, students, averaged))
            widths = who_widths + [self._widths[at] for at in pane]
            scale = min(1, PAGE_WIDTH / sum(widths))
            on_one_page = self._room / ((len(rows) + len(averages)) * ROW_HEIGHT)
            if on_one_page >= LEAST_SCALE:
                scale, step = min(scale, on_one_page), len(rows)
            else:
                step = max(int(self._room / (ROW_HEIGHT * scale)) - len(averages), 1)
            height = min(self._room / (step + len(averages)), TALL_ROW) / scale
            bodies = [Markup("<tr>" + "<tr>".join(rows[at : at + step])) for at in range(0, len(rows), step)]
            found.append(Pane(title, [each.label for each in who], columns, widths, bodies, averages, scale, height))
        return found

    @cached_property
    def _widths(self) -> list[float]:
        found = []
        for paper, figure, cells, label in self._columns:
            found.append(_width([*cells.texts, f"{paper.average}0"] if figure is POINTS else cells.texts, label))
        return found

    @cached_property
    def _room(self) -> float:
        """For the rows, under a head that is as tall as its longest label needs."""
        pairs = zip(self._columns, self._widths, strict=True)
        lines = max(
            (formats.width(column.label) * LABEL_LETTER / (width - PADDING) for column, width in pairs), default=0
        )
        return ROOM_FOR_ROWS[self._paper_size] - LABEL_LINE * min(math.ceil(lines), 20)

    def _cuts(self, who_width: float) -> list[range]:
        """A subject's columns stay together."""
        firsts = [at for at, column in enumerate(self._columns) if column.figure is POINTS]
        ends = [*firsts[1:], len(self._columns)]
        sizes = [sum(self._widths[start:stop]) for start, stop in zip(firsts, ends, strict=False)]
        starts = [0, *(firsts[block] for block in page_starts(sizes, PAGE_WIDTH / LEAST_SCALE - who_width))]
        return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(self._columns)], strict=True)]

    def _averages(
        self, columns: list[ListColumn], students: Integers, averaged: Sequence[Paper]
    ) -> Iterator[tuple[str, list[str]]]:
        _ = self.exam.translate
        yield _("Average"), [average(each.paper, students) if each.figure is POINTS else "" for each in columns]
        if len(students) < len(self.cohort.members) or self.exam.options.norms:
            shown = [column.figure is POINTS and column.paper in averaged for column in columns]
            texts = [column.paper.average if show else "" for column, show in zip(columns, shown, strict=True)]
            yield _("Everyone's average"), texts


def _cells_of(exam: Exam, column: ListColumn) -> np.ndarray:
    """The markup of each distinct cell."""
    tag = "<td>" if column.label else "<td class=beside>"
    cells = [f"{tag}{escape(text)}" for text in column.cells.texts]
    if column.figure is POINTS:
        for at, standing in enumerate(exam.standings[column.paper.subject.id]):
            if standing.failed:
                cells[at] = f"<td class=failed>{escape(standing.shown_points)}"
    return np.array(cells, object)


def _width(texts: Sequence[str], label: str) -> float:
    longest_word = min(formats.widest(label.split()), LONGEST_WORD if label.isascii() else LONGEST_WORD // 2)
    return max(formats.widest(texts) * LETTER_WIDTH, longest_word * LABEL_LETTER, 1) + PADDING
