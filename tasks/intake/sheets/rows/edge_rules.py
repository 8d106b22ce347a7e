"""Summaries under labels that we do not know, found by their place and their figures. The first rule to fire decides.

They look at rows that the label rules have let pass: the last few of each run of students, and the sheet's first.
"""

import numpy as np

from tasks.intake.sheets.marks import BAD
from tasks.intake.sheets.rows.evidence import LONGEST_FOOTER, EdgeRow, Fate
from tasks.intake.sheets.rules import Rule, rule
from tasks.stats.schemas import POINT

STUDENTS = "Al,62,85 / Bo,71,40 / Cy,48,90 / Di,55,61 / Ed,80,77 / Flo,66,52 / Gus,59,73"
SHEET = f"Name,Math,Art / {STUDENTS} / "


@rule("holds the average, sum, count or sigma of the rows above", SHEET + "Keskiarvo,63,68.3")
def sums_up(it: EdgeRow) -> bool:
    return it.run_above.is_summed_up_by(it.student.points)


@rule("comes after a summary, and may be one too", SHEET + "Average,63,68.3 / Retakes,2,1")
def after_a_summary(it: EdgeRow, *, students_per_row: int = 2) -> bool:
    is_stub = it.above.in_run <= min(LONGEST_FOOTER, it.above.earlier_runs.students / students_per_row)
    return is_stub and not it.student.is_identified


@rule("stands apart below the students, like a summary", SHEET + " / Target,70,70")
def stands_apart(it: EdgeRow, *, students_per_row: int = 3) -> bool:
    first = it.above.first_of_run
    apart = [row.line for row in it.above.last_few if first and row.gaps_above > first.gaps_above]
    is_footer_sized = len(apart) < LONGEST_FOOTER and students_per_row * len(apart) <= it.above.in_run
    return is_footer_sized and it.student.line in apart and _has_a_label_alone(it)


@rule("has fractions that the students above lack", SHEET + "Girls,60.3,56.67")
def rare_fractions(it: EdgeRow, *, finest_mark: float = 0.25, rare: float = 0.15) -> bool:
    points = it.student.points
    numbers = np.flatnonzero((points > BAD) & (points % int(finest_mark * POINT) > 0))
    if it.student.is_identified or 2 * len(numbers) <= len(points):
        return False
    return all((it.plan.marks[number].numbers % finest_mark > 0).mean() < rare for number in numbers)


@rule("holds the highest or the lowest mark of every subject", SHEET + "Paras,80,90")
def ties_the_extremes(it: EdgeRow, *, least_students: int = 5, least_values: int = 2) -> bool:
    points = it.student.points
    is_telling = it.run_above.students >= least_students and len(set(points[points > BAD])) >= least_values
    ties = any(it.run_above.has_extremes(points, greatest) for greatest in (True, False))
    return is_telling and ties and _has_a_label_alone(it)


@rule("comes first, and holds round numbers that nobody passes", f"Name,Math,Art / Enintään,80,100 / {STUDENTS}")
def like_full_marks(it: EdgeRow, *, step: int = 5, least_subjects: int = 2, least_students: int = 5) -> bool:
    points, fields = it.student.points, it.plan.marks
    if len(fields) < least_subjects or it.above.count <= least_students or not _has_a_label_alone(it):
        return False
    if any(mark % (step * POINT) or mark < field.highest * POINT for mark, field in zip(points, fields, strict=True)):
        return False
    return 2 * sum((field.numbers == field.highest).sum() == 1 for field in fields) >= len(fields)


def _has_a_label_alone(it: EdgeRow) -> bool:
    return bool(it.student.label) and not it.student.is_identified


LAST_ROW_RULES: dict[Rule[[EdgeRow], bool], Fate] = {
    sums_up: Fate.ASKED_ABOUT,
    after_a_summary: Fate.ASKED_ABOUT,
    stands_apart: Fate.ASKED_ABOUT,
    rare_fractions: Fate.ASKED_ABOUT,
    ties_the_extremes: Fate.WARNED_OF,
}
FIRST_ROW_RULES: dict[Rule[[EdgeRow], bool], Fate] = {like_full_marks: Fate.WARNED_OF}
