"""Which --sheet to offer when a workbook's worksheets do not all make one exam."""

from collections.abc import Sequence

from tasks.errors import BadInput
from tasks.intake.parts.combine import Wishes, combine
from tasks.intake.parts.part import Part
from tasks.intake.parts.subjects import has_general_header, is_among
from tasks.messages import Message, WayOut
from tasks.ordering import compared
from tasks.stats.schemas import BLANK

NEARLY_ALL = 0.9


def choices_of_worksheets(parts: Sequence[Part], wishes: Wishes, refusal: Message) -> list[WayOut]:
    """A sheet for everyone beside a sheet per class or subject can be read alone, or be left out."""
    marked = [part for part in parts if not part.is_roster]
    covering = [part for part in marked if all(_covers(part, other) for other in marked if other is not part)]
    copies = [part for part in parts if part.label == refusal.facts.get("part")]
    choices = [[part] for part in covering if len(marked) > 1]
    for left_out in covering or copies:
        rest = [part for part in parts if part is not left_out]
        if len(rest) > 1 and sum(map(_mark_count, rest)) >= _mark_count(left_out) and _fit(rest, wishes):
            choices.insert(0, rest)
    return [reading_only([part.name for part in choice]) for choice in choices]


def reading_only(worksheets: list[str]) -> WayOut:
    value = worksheets[0] if len(worksheets) == 1 else worksheets
    return WayOut("Read only {worksheets}", {"sheet": value}, worksheets=worksheets)


def _covers(whole: Part, other: Part) -> bool:
    """Whether it has all the other's subjects, and nearly all its students."""
    if has_general_header(other):
        has_subjects = len(whole.reading.subjects) > 1 or len(other) < NEARLY_ALL * len(whole)
    else:
        has_subjects = all(is_among(subject, whole.reading.subjects) for subject in other.reading.subjects)
    column = "student_name" if any(whole.cells("student_name")) and any(other.cells("student_name")) else "student_id"
    ours, theirs = ({*map(compared, part.cells(column))} for part in (whole, other))
    return has_subjects and len(ours & theirs) >= NEARLY_ALL * len(theirs)


def _mark_count(part: Part) -> int:
    return int((part.marks.points > BLANK).sum())


def _fit(parts: Sequence[Part], wishes: Wishes) -> bool:
    try:
        combine(parts, wishes)
    except BadInput:
        return False
    return True
