"""deviation_scores.xlsx: a row per student, as a teacher lays it out, the statistics, and the office's tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pyarrow as pa

from tasks.core.errors import BadInput
from tasks.core.stats.integers import Integers, half_up
from tasks.scores.figures import POINTS, Figure, In
from tasks.scores.reports import lists
from tasks.scores.reports.exam import Exam
from tasks.scores.reports.office_tables import Distribution, GradeCounts, band_counts, pass_counts
from tasks.scores.reports.pages import Heading, group_title
from tasks.scores.reports.papers import Paper, Standing
from tasks.scores.reports.xlsx import PRINTED_ROWS, Cell, Column, Styled, Table, page_starts, workbook_of
from tasks.scores.scoring.scheme import Subject

MOST_ROWS, MOST_COLUMNS = 1_048_576 - 2, 16_384
MOST_GROUPS = 100
"""Side by side in the distribution. score_distribution.csv has any number."""
MOST_LISTED = 40_000
"""The students of a thousand pages, which is about as many page breaks as a worksheet holds."""


def workbook(
    exam: Exam, heading: Heading, distributions: Sequence[Distribution], more: Mapping[str, pa.Table]
) -> bytes:
    """`more` are further worksheets, by their titles."""
    _, cohorts = exam.translate, exam.cohorts.values()
    tables = [_results(exam), _statistics(exam)]
    if exam.has_groups:
        tables.append(_classes(exam))
    tables.append(_distribution(exam, distributions))
    if exam.has_bands:
        tables.append(_grades(exam, _("Bands"), [row for each in cohorts for row in band_counts(exam, each)]))
    if exam.has_pass_mark:
        tables.append(_below_pass_mark(exam))
        tables.append(_grades(exam, _("Pass rates"), [row for each in cohorts for row in pass_counts(exam, each)]))
    if exam.size <= MOST_LISTED:
        tables.append(_class_lists(exam))
    tables += [_of_arrow(title, table) for title, table in more.items()]
    for table in tables:
        if table.size > MOST_ROWS or len(table.columns) > MOST_COLUMNS:  # Excel would drop the rest.
            raise BadInput(
                "{rows:,} rows by {columns:,} columns do not fit in a worksheet, which holds {most_rows:,} by "
                "{most_columns:,}. DeviationScores writes the same scores with no such limit.",
                rows=table.size,
                columns=len(table.columns),
                most_rows=MOST_ROWS,
                most_columns=MOST_COLUMNS,
            )
    return workbook_of(tables, " · ".join(filter(None, (heading.school, heading.title, heading.date))), heading.paper)


# A row per student.


def _results(exam: Exam) -> Table:
    """In the sheet's order, unless that mixes the classes."""
    _, students = exam.translate, np.arange(exam.size)
    if (exam.has_groups or exam.has_cohorts) and _are_mixed(exam, students):
        students = exam.in_class_order
    columns = _who(exam, students)
    for subject in exam.subjects:
        for figure in exam.figures_of(subject, In.WORKBOOK):
            cells, picks = _cells(exam, figure, subject)
            columns.append(Column(exam.label(figure), figure.format, cells, picks[students], subject.name))
    return Table(_("Results"), columns, [] if _are_mixed(exam, students) else _new_classes(exam, students))


def _class_lists(exam: Exam) -> Table:
    """The 成績一覧表: a page per class, with a row of averages under each."""
    _, students = exam.translate, exam.in_class_order
    ends = list(accumulate(len(each.students) for each in exam.classes))

    def column(label: str, style: str, cells: Sequence[Cell], picks: Integers, feet: Sequence[Cell]) -> Column:
        return Column(
            label, style, [*cells, *feet], np.insert(picks[students], ends, len(cells) + np.arange(len(ends)))
        )

    who = [(fact.label, fact.texts) for fact in exam.facts if fact.column == "cohort"]
    if exam.class_label:
        who.append((exam.class_label, exam.by_class.texts))
    *others, last = [*who, *lists.list_facts(exam)]
    everyone = np.arange(exam.size)
    columns = [column(label, "text", texts, everyone, [None] * len(ends)) for label, texts in others]
    columns.append(column(last[0], "text", last[1], everyone, [Styled(_("Average"), "foot")] * len(ends)))

    papers = {(paper.cohort, paper.subject): paper for paper in exam.tallied}
    headlines = {cohort.headline.subject for cohort in exam.cohorts.values() if cohort.headline}
    for subject in sorted(exam.subjects, key=lambda subject: subject in headlines):
        averages = []
        for cohort, _name, members in exam.classes:
            text = lists.average(papers[cohort, subject], members) if (cohort, subject) in papers else ""
            averages.append(Styled(float(text), "foot") if text else None)
        for figure in exam.figures_of(subject, In.LIST_TOTAL if subject in headlines else In.LIST):
            if figure is POINTS:
                columns.append(column(subject.name, "points", *_cells(exam, figure, subject), averages))
            else:
                label = exam.label(figure) if subject in headlines else ""
                columns.append(column(label, figure.format, *_cells(exam, figure, subject), [None] * len(ends)))
    new_pages = [end + number for number, end in enumerate(ends[:-1], 1)]
    return Table(_("Class lists"), columns, new_pages, has_filter=False)


def _below_pass_mark(exam: Exam) -> Table:
    _ = exam.translate
    failed = [(student, each) for student, standings in exam.below_pass_mark() for each in standings]
    students = np.array([student for student, each in failed], np.int64)
    columns = [
        Column(_("Subject"), "text", [each.paper.subject.name for student, each in failed if each.paper]),
        Column(_("Points"), "points", [_points(each) for student, each in failed]),
    ]
    return Table(_("Below pass mark"), _who(exam, students) + columns, _new_classes(exam, students))


def _who(exam: Exam, students: Integers) -> list[Column]:
    _ = exam.translate
    columns = []
    if exam.has_cohorts:
        columns.append(Column(exam.cohort_label, "text", exam.by_cohort.names, exam.by_cohort.codes[students]))
    if exam.has_groups:
        columns.append(Column(exam.group_label, "text", exam.by_group.names, exam.by_group.codes[students]))
    columns.append(Column(_("ID"), "text", exam.ids, students))
    if exam.has_names:
        columns.append(Column(_("Name"), "text", exam.names, students))
    return columns


def _new_classes(exam: Exam, students: Integers) -> list[int]:
    """The rows at which another class starts."""
    codes = np.stack([exam.by_cohort.codes[students], exam.by_class.codes[students]])
    return list((np.flatnonzero(np.diff(codes).any(axis=0)) + 1).tolist())


def _are_mixed(exam: Exam, students: Integers) -> bool:
    return len(_new_classes(exam, students)) >= len(exam.classes)


def _cells(exam: Exam, figure: Figure, subject: Subject) -> tuple[list[Cell], Integers]:
    """A figure is stored as it is shown, so that a lookup in the workbook gives the number on the slip."""
    _ = exam.translate
    texts, values, picks = exam.cells(figure, subject)
    if figure is POINTS:
        return [_points(each) for each in exam.standings[subject.id]], picks
    if figure.format == "pass":
        return [_("below") if value is False else "" for value in values], picks
    if figure.format == "word":
        return list(texts), picks
    return [None if value is None else float(value) for value in values], picks


def _points(standing: Standing) -> Cell:
    """A provisional mark is text, so that a formula over the column leaves it out as the statistics do."""
    if not standing.values or "provisional" in standing.remarks:
        return standing.shown_points
    points = float(standing.values["points"])
    return Styled(points, min(standing.remarks)) if standing.remarks else points


# A row per subject.


def _by_paper(
    exam: Exam, name: str, styles: Sequence[tuple[str, str]], rows: Sequence[tuple[Paper, Sequence[Cell]]]
) -> Table:
    """A table whose rows start with their cohort and subject. A subject's rows are printed on one page."""
    _ = exam.translate
    columns = [Column(_("Subject"), "text", [paper.subject.name for paper, cells in rows])]
    if exam.has_cohorts:
        columns.insert(0, Column(exam.cohort_label, "text", [paper.cohort.name for paper, cells in rows]))
    for place, (label, style) in enumerate(styles):
        columns.append(Column(label, style, [cells[place] for paper, cells in rows]))
    sizes = list(Counter(paper for paper, cells in rows).values())
    starts = list(accumulate(sizes, initial=0))
    return Table(name, columns, [starts[paper] for paper in page_starts(sizes, PRINTED_ROWS)])


def _statistics(exam: Exam) -> Table:
    _ = exam.translate
    styles = [(_("Takers"), "count"), (_("Absences"), "count"), (_("Average"), "decimal"), (_("Sigma"), "decimal")]
    styles += [(_("Median"), "points"), (_("Lowest"), "points"), (_("Highest"), "points")]
    if exam.has_full_marks:
        styles.append((_("Full marks"), "points"))
    rows = []
    for paper in exam.tallied:
        norm = [_shown(paper.mean, paper), _shown(paper.sigma, paper)]
        marks = [
            None if mark is None else float(mark) for mark in (*paper.landmarks(paper.marks), paper.shown_full_marks)
        ]
        rows.append((paper, [paper.marks.count, paper.absent, *norm, *marks]))
    return _by_paper(exam, _("Statistics"), styles, rows)


def _shown(value: Fraction | None, paper: Paper) -> float | None:
    return None if value is None else float(half_up(value, paper.places))


def _classes(exam: Exam) -> Table:
    _ = exam.translate
    styles = [(exam.group_label, "text"), (_("Takers"), "count"), (_("Average"), "decimal")]
    styles += [(_("Mean T-score"), "score"), (_("Median"), "points"), (_("Lowest"), "points"), (_("Highest"), "points")]
    rows: list[tuple[Paper, list[Cell]]] = []
    for paper in exam.tallied:
        for group, marks in paper.groups.items():
            figures = (Decimal(paper.group_average(group)), paper.group_score(group), *paper.landmarks(marks))
            rows.append((paper, [group, marks.count, *map(float, figures)]))
    return _by_paper(exam, _("Classes"), styles, rows)


def _distribution(exam: Exam, distributions: Sequence[Distribution]) -> Table:
    """A row per bin. Everyone's count and its running total come first, then each class's."""
    _, named = exam.translate, list(filter(None, exam.by_group.names))
    groups = ["", *named] if len(named) <= MOST_GROUPS else [""]
    rows: list[tuple[Paper, list[Cell]]] = []
    for each in distributions:
        places, counts, cumulative = {name: at for at, name in enumerate(each.groups)}, each.counts, each.cumulative
        for bin, edges in enumerate(each.bins):
            cells: list[Cell] = list(edges)
            for at in map(places.get, groups):
                cells += [None, None] if at is None else [counts.item(at, bin), cumulative.item(at, bin)]
            rows.append((each.paper, cells))
    styles, headings = [(_("From"), "edge"), (_("Under"), "edge")], []
    for group in groups:
        styles += [(_("Head count"), "points"), (_("Cumulative"), "count")]
        headings += [group_title(group, exam.group_label) or _("Everyone")] * 2
    return _by_paper(exam, _("Distribution"), styles, rows).headed(headings)


def _grades(exam: Exam, name: str, found: Sequence[GradeCounts]) -> Table:
    """The counts of each band, or of passes and fails, and then their rates. A band of another scale is empty."""
    _ = exam.translate
    grades = list(dict.fromkeys(grade for row in found for grade in row.counts))
    styles = [(grade, "count") for grade in grades] + [(f"{grade} %", "percent") for grade in grades]
    if exam.has_groups:
        styles.insert(0, (exam.group_label, "text"))
    rows = []
    for row in found:
        counts = [row.counts.get(grade) for grade in grades]
        rates = [None if count is None else float(half_up(Fraction(100 * count, row.takers))) for count in counts]
        group: list[Cell] = [row.group or _("Everyone")] if exam.has_groups else []
        rows.append((row.paper, [*group, *counts, *rates]))
    return _by_paper(exam, name, styles, rows)


def _of_arrow(title: str, table: pa.Table) -> Table:
    columns = []
    for label, cells in zip(table.column_names, table.columns, strict=True):
        style = "text" if pa.types.is_string(cells.type) else "count" if pa.types.is_integer(cells.type) else "ratio"
        distinct = cells.combine_chunks().dictionary_encode(null_encoding="encode")
        columns.append(Column(label, style, distinct.dictionary.to_pylist(), distinct.indices.to_numpy()))
    return Table(title, columns)
