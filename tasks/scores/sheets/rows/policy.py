"""Turns the facts about a row into its fate: a student's, set aside, or asked about with a best guess."""

from typing import NamedTuple

import numpy as np

from tasks.core.stats.integers import Integers
from tasks.scores.schemas import POINT
from tasks.scores.sheets import rules
from tasks.scores.sheets.columns.fields import MOST
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.marks import BAD
from tasks.scores.sheets.rows.facts import FULL_MARKS_STEP, OddRow, are_like_full_marks
from tasks.scores.sheets.rows.figures import TENTH, WIDE_SIGMA, Figures, Student, StudentsAbove

LONGEST_FOOTER = 5
FEWEST_COMPARED = 5
"""Among fewer students, anybody may have the highest marks or the averages."""
FINEST_MARK = 0.25
RARE = 0.15


class Ruling(NamedTuple):
    rule: rules.Rule
    guess: bool = False
    """Where it is asked about, whether it is more likely a student's than not."""


def decide(row: OddRow) -> Ruling | None:
    """None for a student's row. A flag that names the line comes before all this."""
    if row.repeats_header:
        return Ruling(rules.REPEATED_HEADER)
    if row.label == "key" and row.has_marks:
        return Ruling(rules.UNCLEAR_LABEL if row.plan.marked else rules.ANSWER_KEY)
    if row.is_above_header:
        return Ruling(rules.ABOVE_HEADER)
    if row.label == "dummy":
        return Ruling(rules.PLACEHOLDER)
    if row.label == "summary":
        return Ruling(rules.SUMMARY)
    if row.has_summing_formulas and not row.is_identified:
        # Among bare names, it may be a student whose marks are estimated from the class's.
        may_be_student = row.label == "student" and not row.plan.identity.id and not row.above.end_in_summary
        guess = _is_like_the_names(row.title, row.plan)
        return Ruling(rules.SUMMARY_FIGURES, guess) if may_be_student else Ruling(rules.SUMS_UP)
    if not row.has_marks:
        return _without_marks(row)
    if row.has_only_zeros and not row.plan.marked and (row.label in ("none", "error") or row.lacks_name):
        return Ruling(rules.PLACEHOLDER)
    return _unclear(row) or _unseen(row)


def _without_marks(row: OddRow) -> Ruling | None:
    """Setting such a row aside changes no figure, so nothing is asked."""
    if row.heads_another_table:
        return None
    if row.label in ("summary or name", "mixed") and not row.has_absence:
        return Ruling(rules.SUMMARY)
    if row.label in ("none", "error", "key") or row.is_staff or row.is_legend:
        return Ruling(rules.REMARK)
    if row.label == "comment":
        return Ruling(rules.UNCLEAR_LABEL, guess=True) if row.has_absence else Ruling(rules.REMARK)
    if row.has_absence or row.is_identified:
        return None
    if row.label == "odd id" or (row.is_blank and (row.lacks_name or row.is_labelled("note"))):
        return Ruling(rules.REMARK)
    is_outside = row.is_below_the_table and bool(row.plan.marks) and not row.plan.subject_key
    if row.lacks_id and row.plan.marks and (is_outside or not row.above.count):
        return Ruling(rules.REMARK)
    return Ruling(rules.REMARK) if is_outside and row.is_blank else None


def _unclear(row: OddRow) -> Ruling | None:
    """For a row with marks whose label may be no student's."""
    if row.label in ("comment", "error"):
        return Ruling(rules.UNCLEAR_LABEL, guess=row.label == "error" or row.is_plausible)
    if row.label == "mixed":
        is_amid = row.is_plausible and not row.is_below_the_table and _is_like_marks(row.points, row.plan)
        return Ruling(rules.SUMMARY) if row.sums_up else Ruling(rules.UNCLEAR_LABEL, guess=is_amid)
    if row.label == "summary or name":
        return _summary_or_name(row)
    is_footer = row.lacks_name and row.is_below_the_table and (row.sums_up or has_rare_fractions(row.points, row.plan))
    if row.label == "student" and not row.lacks_id and not is_footer:
        return None
    if row.sums_up:
        return Ruling(rules.SUMS_UP)
    if row.label == "none" and not row.above.count and row.may_be_full_marks:
        return Ruling(rules.FULL_MARKS)
    is_extreme = row.above.in_run >= FEWEST_COMPARED and (row.holds_extremes(True) or row.holds_extremes(False))
    if row.label != "student" and is_extreme and (row.points > BAD).sum() > 1:
        return Ruling(rules.FOOTER)
    if row.above.end_in_summary or (row.label == "none" and row.is_below_the_table and not row.is_plausible):
        may_be_latecomer = row.label == "student" and row.is_plausible and _is_like_marks(row.points, row.plan)
        return Ruling(rules.UNCLEAR_LABEL if may_be_latecomer else rules.FOOTER)
    if row.label == "student":
        is_settled = row.above.count or row.has_other_id
        return None if is_settled else Ruling(rules.UNCLEAR_LABEL, guess=_is_like_marks(row.points, row.plan))
    is_amid = row.above.count > 0 and not row.is_below_the_table
    has_other_cells = any(row.row.cell(field.index) for field in row.plan.remarks)
    return Ruling(rules.UNCLEAR_LABEL, guess=is_amid and has_other_cells and row.is_plausible)


def _summary_or_name(row: OddRow) -> Ruling | None:
    """Max, Min or Ave, with nothing else to know a student by."""
    if row.sums_up or row.is_labelled("full_marks"):
        return Ruling(rules.SUMMARY)
    if row.is_below_the_table or (row.above.count and not row.plan.identity.labels):
        return Ruling(rules.FOOTER)
    is_greatest = row.is_labelled("greatest")
    if is_greatest or row.is_labelled("least"):
        if row.holds_extremes(is_greatest):
            return Ruling(rules.FOOTER if len(row.points) > 1 else rules.UNCLEAR_LABEL)
        if not (is_greatest and are_like_full_marks(row.points, row.plan)):
            return None
    return Ruling(rules.UNCLEAR_LABEL, guess=row.is_plausible)


def _unseen(row: OddRow) -> Ruling | None:
    """For a student's row, which may not be meant to count."""
    if row.is_staff:
        return Ruling(rules.STAFF)
    are_zeros = row.has_only_zeros and not row.plan.marked
    if row.is_hidden or row.is_struck or (are_zeros and row.has_unshown_zero):
        return Ruling(rules.UNSEEN, guess=not are_zeros and not row.is_struck)
    if (row.points == 0).any() and row.notes_an_absence and not row.plan.marked:
        return Ruling(rules.ABSENT_ZEROS, guess=not are_zeros)
    return None


def decide_last(student: Student, above: StudentsAbove, plan: Plan, ends_table: bool) -> Ruling | None:
    """For one of the last rows before a summary or the end, which has passed for a student's.

    `ends_table` where every row below it is in doubt too.
    """
    points, run = student.points, above.run_before(student.line)
    if not (points > BAD).any():
        return None
    if student.is_identified:
        is_sure = run.students >= FEWEST_COMPARED and run.is_summed_up_by(points)
        return Ruling(rules.SUMMARY_FIGURES) if is_sure and has_rare_fractions(points, plan) else None
    if run.is_summed_up_by(points):
        may_be_chance = _may_be_chance(points, run, plan)
        if ends_table or not may_be_chance:
            return Ruling(rules.SUMMARY_FIGURES, guess=may_be_chance)
    # Anybody may have these by chance, so they count only in the rows that end the table.
    is_telling = ends_table and student.label and (_has_round_figures(points, run) or _is_like_a_target(points, plan))
    if has_rare_fractions(points, plan):
        return Ruling(rules.SUMMARY_FIGURES)
    if is_telling:
        return Ruling(rules.SUMMARY_FIGURES, guess=_is_like_the_names(student.label, plan))
    is_stub = above.in_run <= min(LONGEST_FOOTER, above.earlier_runs.students / 2)
    if is_stub or student.has_odd_id or (student.label and _is_below_the_only_gap(student, above)):
        return Ruling(rules.APART)
    if student.lacks_id and ends_table:
        return Ruling(rules.APART, guess=_is_like_marks(points, plan))
    return None


def decide_first(student: Student, students: int, plan: Plan, has_full_marks: bool) -> Ruling | None:
    """For the first row, which may hold the full marks under a label that we do not know."""
    if student.has_odd_id:
        is_passed = any(mark < field.highest * POINT for mark, field in zip(student.points, plan.marks, strict=True))
        return Ruling(rules.APART, guess=is_passed and _is_like_marks(student.points, plan))
    if student.is_identified or not student.label or len(plan.marks) < 2 or students <= FEWEST_COMPARED:
        return None
    alone_at_the_top = sum((field.marks == field.highest).sum() == 1 for field in plan.marks)
    is_like_full_marks = are_like_full_marks(student.points, plan) and 2 * alone_at_the_top >= len(plan.marks)
    if (is_like_full_marks and not has_full_marks) or _is_like_a_target(student.points, plan):
        return Ruling(rules.SUMMARY_FIGURES, guess=_is_like_the_names(student.label, plan))
    return None


def is_table_below(above: StudentsAbove) -> list[Student]:
    """The rows of a small table at the end: after the last summary, or apart and with far lower figures."""
    tail = above.tail()
    if not tail or any(row.is_identified for row in tail.rows):
        return []
    own = Figures.of(np.array([row.points for row in tail.rows]))
    are_counts = own.counts.any() and (5 * own.averages < tail.above.averages)[own.counts > 0].all()
    is_short = tail.follows_summary and len(tail.rows) <= tail.above.students and len(tail.rows) > LONGEST_FOOTER
    return tail.rows if are_counts or is_short else []


def has_rare_fractions(points: Integers, plan: Plan) -> bool:
    """As averages have, in most subjects, where the students' marks are whole or nearly so."""
    fractional = np.flatnonzero((points > BAD) & (points % int(FINEST_MARK * POINT) > 0))
    if 2 * len(fractional) <= len(points):
        return False
    return all((plan.marks[number].numbers % FINEST_MARK > 0).mean() < RARE for number in fractional)


def _is_like_the_names(label: str, plan: Plan) -> bool:
    """Where names have several words, as few labels of summaries do."""
    names = plan.identity.names
    if not names or " " not in label or label.endswith(":"):
        return False
    return len(names) > 1 or sum(" " in name for name in names[0].values) > MOST * len(names[0].values)


def _is_like_marks(points: Integers, plan: Plan) -> bool:
    """Unlike targets and pass marks, which are round, and counts, which few subjects have."""
    stated = points[points > BAD]
    is_round = len(stated) > 1 and not (stated % FULL_MARKS_STEP).any()
    return 2 * len(stated) > len(points) and not is_round and not has_rare_fractions(points, plan)


def _may_be_chance(points: Integers, run: Figures, plan: Plan) -> bool:
    """On a short scale, many a student has the count of those above, or their average to the tenth of a point."""
    if (points == run.counts * POINT).all():
        return all(field.scale <= 2 * run.students for field in plan.marks)
    is_usual = (run.least <= points) & (points <= run.greatest) & (points % TENTH == 0)
    has_fractions = np.array([(field.marks % 1 > 0).sum() > 1 for field in plan.marks])
    return bool((is_usual & has_fractions & (run.sigmas <= WIDE_SIGMA))[points > BAD].all())


def _has_round_figures(points: Integers, run: Figures) -> bool:
    """The highest, the lowest or the rounded average of several subjects, whose marks lie wide apart."""
    stated = points > BAD
    if run.students < FEWEST_COMPARED or len(set(points[stated])) < 2 or (run.sigmas[stated] <= WIDE_SIGMA).any():
        return False
    is_extreme = run.has_extremes(points, True) or run.has_extremes(points, False)
    return is_extreme or run.is_close_to_averages(points, POINT / 2)


def _is_like_a_target(points: Integers, plan: Plan) -> bool:
    """One round number for every subject, or round numbers for many, where students' marks are seldom round."""
    if len(points) < 2 or points.min() <= 0 or (points % FULL_MARKS_STEP).any():
        return False
    are_rare = all(field.scale > 20 and (field.marks % 5 == 0).mean() < 0.5 for field in plan.marks)
    return are_rare and (len(set(points)) == 1 or len(points) > 3)


def _is_below_the_only_gap(student: Student, above: StudentsAbove) -> bool:
    first = above.first_of_run
    apart = [row.line for row in above.last_few if first and row.gaps_above > first.gaps_above]
    return student.line in apart and len(apart) < LONGEST_FOOTER and 3 * len(apart) <= above.in_run
