"""Turns the facts about a column into its fate: scored, set aside, or asked about with a best guess."""

from typing import NamedTuple

from tasks.scores.reading import Role, Verdict
from tasks.scores.sheets import rules
from tasks.scores.sheets.columns.facts import USUAL_SUBJECT, ColumnFacts, is_overall_mark
from tasks.scores.sheets.columns.fields import GENERAL, OPEN, PROOF, RESULTS, Field
from tasks.scores.sheets.columns.relations import Relation
from tasks.scores.sheets.marks import is_error
from tasks.scores.sheets.vocabulary import Kind, folded, is_listed, kind_of, words_of

SOME_NUMBERS = 0.1
"""A column of text with this share of numbers may be one of marks, with words for absences."""
SPARE_ROLES: dict[Kind, Role] = {
    "id": "id",
    "roll": "id",
    "login": "id",
    "counter": "id",
    "name": "name",
    "name_part": "name",
    "total": "derived",
    "derived": "derived",
}


class Decision(NamedTuple):
    rule: rules.Rule
    parts: tuple[Field, ...] = ()
    """The columns that bear it out."""
    guess: bool = False
    """Where it is asked about, whether it is more likely a mark than not."""

    @property
    def is_asked(self) -> bool:
        return self.rule.fate is rules.Fate.ASKED

    @property
    def is_scored(self) -> bool:
        """For now: a guess holds while the rows are read, so that their questions come in the same run."""
        return self.guess or self.rule.fate is rules.Fate.USED

    def verdict(self) -> Verdict:
        return self.rule.verdict(part.label for part in self.parts)

    def role(self, field: Field) -> Role:
        if self.is_asked:
            return "doubtful"
        if self.is_scored:
            return "subject"
        return "derived" if self.parts else SPARE_ROLES.get(field.kind, "other")


def decide(field: Field, sheet: ColumnFacts) -> Decision:
    """For a column that neither a flag nor the students' identity has taken."""
    if field.is_empty:
        is_awaited = field.is_named_for_marks and not field.is_hidden and not field.has_twin
        return Decision(rules.MARK if is_awaited else rules.EMPTY)
    if sheet.is_in_margin(field):
        return Decision(rules.MARGIN)
    if not field.holds_marks:
        is_mixed = field.kind in OPEN and field.number_share >= SOME_NUMBERS and not field.is_hidden
        guess = field.kind == "points" or sheet.is_in_series(field)
        return Decision(rules.MIXED, guess=guess) if is_mixed else Decision(rules.TEXT)
    if field.kind in ("unknown", *GENERAL) and all(map(is_error, field.values)):
        parts = tuple(other for other in sheet.candidates if other.index in field.sources)
        return Decision(rules.WORKED_OUT, parts) if parts else Decision(rules.UNSAVED)
    if field.is_constant and field.sources and all(sheet.fields[index].is_empty for index in field.sources):
        return Decision(rules.WORKED_OUT, tuple(sheet.fields[index] for index in sorted(field.sources)))
    if field.kind in RESULTS:
        return _decide_result(field, sheet)
    if field.kind not in OPEN or is_listed(field.title, "another_exam"):
        return _decide_other(field, sheet)
    if field not in sheet.counted and words_of("not_counted").search(folded(field.title)):
        return Decision(rules.NOT_COUNTED)
    if field in sheet.subject_codes:
        is_plain = kind_of(sheet.fields[field.index + 1].stem) == "points"
        return Decision(rules.NOT_LIKE_MARKS if is_plain else rules.LEVELS)
    if field in sheet.mixed_subjects:
        return Decision(rules.SEVERAL_SUBJECTS, (sheet.mixed_subjects[field],), guess=True)
    if full_marks := sheet.varying_full_marks(field):
        return Decision(rules.SEVERAL_SCALES, (full_marks,), guess=True)
    if field.kind == "item" and not field.is_hidden:
        return Decision(rules.ITEM)
    return _by_relation(field, sheet) or _by_header(field, sheet)


def _decide_result(field: Field, sheet: ColumnFacts) -> Decision:
    relation = sheet.relations.get(field)
    if sheet.candidates or field not in sheet.results:
        if field in sheet.results and sheet.lacks_its_parts(field):
            is_counted = bool(sheet.candidates) and sheet.is_added_to(field, tuple(sheet.candidates))
            return Decision(rules.COUNTED) if is_counted else Decision(rules.PARTLESS, guess=True)
        return Decision(rules.RESULT, relation.parts if relation else ())
    overall = [each for each in sheet.results if each not in sheet.relations and is_overall_mark(each)]
    overall = [each for each in overall if each.kind == "total"] or overall
    if field not in overall:
        return Decision(rules.RESULT)
    return Decision(rules.LONE_RESULT) if len(overall) == 1 else Decision(rules.PARTLESS, guess=True)


def _decide_other(field: Field, sheet: ColumnFacts) -> Decision:
    """Its header says that it is no mark."""
    if field.kind != "other" and field.kind not in OPEN:
        return Decision(rules.NO_MARK)
    if is_listed(field.title, "absence_count") or is_listed(field.subhead, "absence_count"):
        return Decision(rules.NO_MARK)
    if field in sheet.counted:
        return Decision(rules.COUNTED)
    if sheet.has_own_total or sheet.is_survey or field.is_hidden or not field.highest:
        return Decision(rules.NO_MARK)
    if field.notation.scale == "%" or "(%)" in field.title:
        return Decision(rules.NO_MARK)
    if is_listed(field.title, "attendance") and sum(other.kind == "assessment" for other in sheet.known) > 1:
        return Decision(rules.MAY_COUNT, guess=sheet.is_among_marks(field) or field.scale <= USUAL_SUBJECT)
    is_like_neighbours = any(other.scale / 2 <= field.scale <= other.scale * 2 for other in sheet.known)
    if sheet.is_among_marks(field) and is_like_neighbours and field.variety > 2 and not field.has_twin:
        is_on_their_scale = field.scale >= USUAL_SUBJECT or all(other.scale == field.scale for other in sheet.known)
        return Decision(rules.MAY_COUNT, guess=field.kind == "other" and is_on_their_scale)
    return Decision(rules.NO_MARK)


def _by_relation(field: Field, sheet: ColumnFacts) -> Decision | None:
    relation, is_counted = sheet.relations.get(field), field in sheet.counted
    if relation and relation.is_proved:
        return Decision(rules.WORKED_OUT, relation.parts)
    if field in sheet.subtotals:
        return Decision(rules.WORKED_OUT, (sheet.subtotals[field],))
    if field in sheet.conversions:
        is_wanted = bool(relation) == sheet.counts_converted
        return Decision(rules.MARK) if is_wanted else Decision(rules.CONVERTED, (sheet.conversions[field],))
    # As with 化学 and 化学赋分, the one that the total takes is the mark.
    if sheet.stands_in_for(field):
        return Decision(rules.COUNTED)
    if instead := tuple(other for other in sheet.relations if sheet.stands_in_for(other) is field):
        return Decision(rules.CONVERTED, instead)
    is_only_alike = relation and (relation.kind in ("named", "close") or sheet.is_added_to(field, relation.parts))
    if relation and not field.is_hidden and not (is_counted and is_only_alike):
        return Decision(rules.SEEMS_WORKED_OUT, relation.parts, guess=_is_another_test(field, relation, sheet))
    if is_counted:
        return Decision(rules.COUNTED)
    return None


def _is_another_test(field: Field, relation: Relation, sheet: ColumnFacts) -> bool:
    """English Grammar beside English, but not Math Band. One of a series may also be close to the rest by chance."""
    if relation.kind == "close":
        is_one_of_two = len(relation.parts) == 1 and field.is_named_for_marks and relation.parts[0].is_named_for_marks
        return is_one_of_two or sheet.is_in_series(field)
    if field.kind == "points":
        return sheet.is_the_only_mark(field)
    if relation.kind != "named" or len(relation.parts) > 1 or is_listed(field.title, "graded"):
        return False
    return field.scale / 2 <= relation.parts[0].scale <= field.scale * 2


def _by_header(field: Field, sheet: ColumnFacts) -> Decision:
    if sheet.is_code(field) or (field.kind in ("unknown", "doubtful") and sheet.is_idle(field)):
        return Decision(rules.NOT_LIKE_MARKS)
    if sheet.is_register(field):
        is_settled = sheet.counts_absences and bool(sheet.known)
        return Decision(rules.NOT_LIKE_MARKS) if is_settled else Decision(rules.UNKNOWN, guess=not sheet.known)
    if field.is_hidden:
        return Decision(rules.HIDDEN, guess=sheet.is_read_by_a_result(field) or not sheet.candidates)
    if sheet.may_be_days(field):
        return Decision(rules.GENERAL, guess=field.is_named_for_marks)
    if sheet.has_namesake(field) and not sheet.is_one_of_many_alike(field):
        return Decision(rules.REPEATED, guess=_is_repeated_test(field, sheet))
    if field.is_named_for_marks:
        if sheet.is_level(field):
            return Decision(rules.LEVELS, guess=sheet.is_among_marks(field) and not field.is_yes_or_no)
        if sheet.is_half_known(field):
            return Decision(rules.UNKNOWN, guess=sheet.behaves_as_marks(field))
        return Decision(rules.PASSED_OVER if sheet.is_passed_over(field) else rules.MARK)
    if sheet.rival_results:
        return Decision(rules.UNKNOWN)
    if sheet.candidates == [field] and not (field.kind == "unknown" and sheet.awaits_marks):
        return Decision(rules.ONLY_NUMBERS)
    if field.kind in GENERAL:
        return (
            Decision(rules.MARK) if sheet.is_final_exam(field) else Decision(rules.GENERAL, guess=_is_own(field, sheet))
        )
    return _decide_unknown(field, sheet)


def _is_repeated_test(field: Field, sheet: ColumnFacts) -> bool:
    """A header that names no test, again and again among others that differ, is for something about each of those."""
    if any(other.title == field.title and abs(other.index - field.index) == 1 for other in sheet.candidates):
        return field.is_named_for_marks or sheet.behaves_as_marks(field)
    return field.is_named_for_marks or all(other.has_twin for other in sheet.candidates)


def _is_own(field: Field, sheet: ColumnFacts) -> bool:
    """A general header such as Score or Overall, after the other marks, is usually their result."""
    if sheet.is_the_only_mark(field) or sheet.is_counted_rescaled(field):
        return True
    if sheet.has_own_total or is_listed(field.title, "adjustment") or sheet.is_near_the_sum(field):
        return False
    earlier = [other for other in sheet.candidates if other.index < field.index]
    marks = sheet.likely_marks
    is_last = field.index > marks[-1].index if marks else any(other.kind in GENERAL for other in earlier)
    if is_listed(field.title, "attendance"):  # Marks are out of a round number, and days are not.
        return field.scale >= USUAL_SUBJECT or not field.scale % 5
    return not is_last


def _decide_unknown(field: Field, sheet: ColumnFacts) -> Decision:
    is_like_marks = sheet.behaves_as_marks(field)
    is_answer = field.is_yes_or_no and sheet.is_level(field)
    is_rank = sheet.is_rank(field) and field.variety > PROOF + 2 and field.highest > 2 * PROOF
    if is_answer or is_rank or (sheet.has_own_total and (field.is_untitled or not is_like_marks)):
        return Decision(rules.NOT_LIKE_MARKS)
    if sheet.has_counted_fellow(field):
        return Decision(rules.UNKNOWN)
    if is_like_marks and not sheet.has_own_total and sheet.is_misspelt(field):
        return Decision(rules.MARK)
    is_one_of_many = sheet.is_in_series(field) or sheet.is_one_block or sheet.is_named_like_a_series(field)
    if is_like_marks and is_one_of_many and not sheet.has_own_total and not sheet.is_survey:
        return Decision(rules.SERIES)
    has_called_mark = any(other.kind != "unknown" for other in sheet.candidates)
    is_beside_the_mark = has_called_mark and not sheet.likely_marks
    is_stray = has_called_mark and (field.is_untitled or sheet.is_survey) and not sheet.is_among_marks(field)
    is_out = sheet.has_own_total or is_beside_the_mark or is_stray
    is_likely = (is_like_marks or sheet.is_longer_paper(field)) and not is_out
    is_likely = is_likely or (is_like_marks and sheet.is_read_by_a_result(field))
    return Decision(rules.UNKNOWN, guess=is_likely or sheet.is_weighted_with_a_result(field))
