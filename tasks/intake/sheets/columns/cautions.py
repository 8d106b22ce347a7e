"""Rules for what a user should know about the columns of a sheet that can be read."""

from typing import NamedTuple

import numpy as np

from tasks.intake.sheets.columns import arithmetic
from tasks.intake.sheets.columns.fields import PROOF, Field
from tasks.intake.sheets.columns.headerless import no_header
from tasks.intake.sheets.columns.identity import Identity
from tasks.intake.sheets.columns.roles import Roles
from tasks.intake.sheets.columns.set_aside import after_the_total, before_the_name, hidden
from tasks.intake.sheets.columns.subjects import check_headers, remaining_numbers, subjects_flag
from tasks.intake.sheets.refusal import listed, shown
from tasks.intake.sheets.rules import Rule, rule
from tasks.intake.sheets.vocabulary import folded, is_one_best
from tasks.messages import Message, WayOut


class Outcome(NamedTuple):
    sheet: Roles
    identity: Identity
    marks: list[Field]
    is_guess: bool
    """Whether we chose the subjects among the columns."""
    repeating: Field | None

    def decided_by(self, name: str) -> list[Field]:
        return [field for field in self.sheet.fields if self.sheet.decided[field].verdict.rule == name]


Caution = Rule[[Outcome], list[Message]]


def cautions(table: tuple[Caution, ...], outcome: Outcome) -> list[Message]:
    return [message for caution in table for message in caution(outcome)]


@rule(
    "a column under an unknown header is scored, and there was a choice", "Name,Pituus,Fysiikka / Al,77,50 / Bo,64,61"
)
def unknown_headers(outcome: Outcome) -> list[Message]:
    """There was a choice wherever another column of numbers could have been a mark. Column 3 is no name."""
    unnamed = [field for field in outcome.marks if field.title == field.position]
    unknown = outcome.decided_by(remaining_numbers.name) or unnamed
    decided = outcome.sheet.decided.items()
    rivals = [field for field, (role, *_) in decided if role in ("subject", "derived", "other") and field.number_share]
    if not unknown or len(rivals) == 1:
        return []
    way_out = WayOut("Name the subjects, leaving out any that are not", subjects_flag(outcome.marks))
    return [check_headers(unknown, unknown_headers.name).offering(way_out)]


@rule(
    "a column that may be a mark is left out for its place alone, and is within {times} times the scale of one",
    "Kuvis,Name,Math / 31,Al,50 / 17,Bo,61",
)
def left_out_by_place(outcome: Outcome, *, times: int = 3) -> list[Message]:
    placed = outcome.decided_by(before_the_name.name) + outcome.decided_by(after_the_total.name)
    columns = [
        field
        for field in placed
        if field.title and not field.counts_up and any(field.is_on_scale(m.highest, times) for m in outcome.marks)
    ]
    message = Message(
        "not scored, since they stand before the name or after the total: {columns}",
        WayOut("To score them", subjects_flag(outcome.marks + columns)),
        kind=left_out_by_place.name,
        columns=listed(field.label for field in columns),
    )
    return [message] if columns and outcome.is_guess else []


@rule("the sheet has no header", "Al,50,20 / Bo,61,35 / Cy,72,90 / Di,44,41")
def first_row_is_student(outcome: Outcome) -> list[Message]:
    message = Message(
        "there is no header, so the first row is scored as a student and the subjects have no names",
        WayOut("Name the columns", {"columns": [field.label for field in outcome.sheet.fields]}),
        kind=first_row_is_student.name,
    )
    return [message] if no_header.verdict() in outcome.sheet.verdicts else []


@rule(
    "a school subject has only 0 and 1, like an answer of yes or no",
    "Name,Quiz,Music / Al,50,0 / Bo,61,1 / Cy,72,1 / Di,44,0 / Ed,90,1",
)
def subject_of_yes_or_no(outcome: Outcome) -> list[Message]:
    columns = [field for field in outcome.marks if field.kind == "subject" and field.is_yes_or_no]
    message = Message(
        "scored, though they hold only 0 and 1: {columns}",
        WayOut("Name the subjects, leaving out any that are not", subjects_flag(outcome.marks)),
        kind=subject_of_yes_or_no.name,
        columns=listed(field.label for field in columns),
    )
    return [message] if columns and outcome.is_guess else []


@rule("a hidden column of numbers is left out", "Name,Math,Art (hidden) / Al,50,20 / Bo,61,35")
def hidden_marks(outcome: Outcome) -> list[Message]:
    columns = [field for field in outcome.decided_by(hidden.name) if outcome.is_guess and field.number_share]
    way_out = WayOut("To score them", subjects_flag(outcome.marks + columns))
    titles = listed(field.label for field in columns)
    message = Message("hidden columns are not scored: {columns}", way_out, kind=hidden_marks.name, columns=titles)
    return [message] if columns else []


@rule(
    "a header for ranks, or for grades with marks from 1 to {worst}, suggests that 1 is best",
    "Name;Note / Al;1,3 / Bo;2,7",
)
def one_is_best(outcome: Outcome, *, worst: int = 6) -> list[Message]:
    def is_reversed(field: Field) -> bool:
        is_grade = field.highest <= worst or field.kind == "derived"
        return is_one_best(field.title) and is_grade and field.highest > 0 and np.nanmin(field.numbers, initial=1) >= 1

    columns = listed(field.label for field in outcome.marks if is_reversed(field))
    template = Message(
        "1 seems to be best in {columns}. A high mark is scored as good, so check that the ranks are not reversed",
        kind=one_is_best.name,
        columns=columns,
    )
    return [template] if columns else []


@rule(
    "a subject that a flag names is the sum or average of others, and so counts twice in the total",
    "Name,Math,Art,Both / Al,50,20,70 / Bo,61,35,96 / Cy,72,90,162 / Di,44,41,85 / Ed,90,57,147",
    subjects="Math,Art,Both",
)
def counted_twice(outcome: Outcome) -> list[Message]:
    marks = [field for field in outcome.marks if not outcome.is_guess and not field.is_empty]
    for field in reversed(marks[-arithmetic.MOST_COMPARED :]):
        others = [other for other in marks if other is not field]
        if len(set(field.values)) >= PROOF and (
            parts := arithmetic.parts_of_sum(field, others) or arithmetic.parts_of_mean(field, others)
        ):
            way_out = WayOut("To leave it out", subjects_flag([f for f in outcome.marks if f is not field]))
            facts = {"column": shown(field.label), "parts": listed(part.label for part in parts)}
            return [
                Message("{column} comes from {parts}, so they count twice", way_out, kind=counted_twice.name, **facts)
            ]
    return []


@rule("a subject holds words, or a test holds grades of up to {letters} letters", "Name,Math,Art / Al,50,A / Bo,61,B")
def subject_in_words(outcome: Outcome, *, letters: int = 2) -> list[Message]:
    """Not where it only puts a scored subject's marks another way."""
    worded = (f for f in outcome.sheet.fields if f.is_text and f not in (*outcome.marks, *outcome.identity.columns))
    return [
        Message(
            "{column} holds text such as {value} and no marks, so it is not scored",
            kind=subject_in_words.name,
            column=shown(field.label),
            value=shown(field.values[0]),
        )
        for field in worded
        if outcome.is_guess
        and (field.kind in ("subject", "item") or (field.is_named_for_marks and max(map(len, field.values)) <= letters))
        and not any(folded(mark.label) in folded(field.title) for mark in outcome.marks)
    ]


@rule("students have a row for each term or the like", "Name,Term,Math / Al,1,50 / Al,2,55 / Bo,1,61 / Bo,2,64")
def several_rows(outcome: Outcome) -> list[Message]:
    if not (field := outcome.repeating):
        return []
    return [
        Message(
            "students have a row for each {column}, and each row is scored as a student",
            WayOut("To compare within each", {"cohort_by": field.flag_name}),
            kind=several_rows.name,
            column=shown(field.label),
        )
    ]


WARNINGS: tuple[Caution, ...] = (
    first_row_is_student,
    unknown_headers,
    left_out_by_place,
    subject_of_yes_or_no,
    hidden_marks,
    one_is_best,
    counted_twice,
    subject_in_words,
    several_rows,
)


def _unused(outcome: Outcome, level: str) -> list[Field]:
    field = outcome.identity.carried.get(level)
    return [field] if field and not outcome.sheet.decided[field].used and len(set(field.values)) > 1 else []


@rule("a column of school years is not used", "学年,氏名,数学 / 1,青木,40 / 2,上田,80")
def unused_year(outcome: Outcome) -> list[Message]:
    return [
        Message(
            "all years in {column} are scored together",
            WayOut("To score each year on its own", {"cohort_by": field.flag_name}),
            kind=unused_year.name,
            column=shown(field.label),
        )
        for field in _unused(outcome, "year")
        if "cohort" not in outcome.identity.asked
    ]


@rule("a column of classes is not used", "組,氏名,数学 / A,青木,40 / B,上田,80")
def unused_class(outcome: Outcome) -> list[Message]:
    return [
        Message(
            "the classes in {column} are not used",
            WayOut("To rank within each class as well", {"group_by": field.flag_name}),
            kind=unused_class.name,
            column=shown(field.label),
        )
        for field in _unused(outcome, "class")
        if "group" not in outcome.identity.asked
    ]


NOTES: tuple[Caution, ...] = (unused_year, unused_class)
