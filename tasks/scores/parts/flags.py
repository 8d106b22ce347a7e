"""The flags of an exam as each of its parts gets them, and a part's ways out as flags for the exam."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from tasks.core.flags import names
from tasks.core.messages import Message, WayOut
from tasks.scores.options import PartOptions, SheetOptions
from tasks.scores.options.parts import SHEET, FlagsByPart, typed_by_part
from tasks.scores.parts.opening import OpenPart
from tasks.scores.parts.subjects import GENERAL, is_among
from tasks.scores.sheets.part_names import subject_in
from tasks.scores.sheets.vocabulary import folded, group_level, kind_of
from tasks.scores.titles import class_in, year_in

ONE_COLUMN = ("cohort_by", "id_column", "name_column", "subject_column", "points_column")
FOR_ONE_SHEET = {
    *("skip_rows", "keep_rows", "keep_marks", "header_row", "columns"),
    *("encoding", "delimiter", "layout", "subjects"),
}
"""Flags that would do harm in the other parts."""
_level_of = lru_cache(group_level)


def has_columns(part: OpenPart, *names: str) -> bool:
    return all(folded(name) in part.labels for name in names)


def is_in_names(column: str, parts: Sequence[OpenPart]) -> bool:
    """Whether a level of --group-by or --cohort-by is no column, but the parts' names or the year or class in them."""
    if any(has_columns(part, _own_header(part, column)) for part in parts):
        return False
    find = {"year": year_in, "class": class_in}.get(_level_of(column))
    return column == SHEET or bool(find and any(find(part.name) for part in parts))


def options_for(part: OpenPart, parts: Sequence[OpenPart]) -> SheetOptions:
    """A flag that names a column applies where that column is. One that no part has stays, to be refused."""
    options, changes = part.options, dict[str, object]()
    named = {"group_by": list(options.group_by)}
    for flag in ONE_COLUMN:
        if options.read(flag):
            named[flag] = [options.read(flag)]
    for flag, columns in named.items():
        if flag in ("group_by", "cohort_by"):
            columns = [name for name in columns if not is_in_names(name, parts)]
        own = [_own_header(part, name) for name in columns]
        if has_columns(part, *own):
            columns = own
        elif any(has_columns(other, *(_own_header(other, name) for name in columns)) for other in parts):
            columns = []
        changes[flag] = columns if flag == "group_by" else "".join(columns)
    changes["subjects"] = [name for name in options.subjects if is_among(name, part.labels)]
    return options.replace(**changes, full_marks=_full_marks(part))


def _own_header(part: OpenPart, name: str) -> str:
    """One teacher's 組 is another's クラス."""
    if has_columns(part, name):
        return name
    alike = part.group_columns.get(_level_of(name), [])
    return alike[0] if len(alike) == 1 else name


def _full_marks(part: OpenPart) -> list[str]:
    """音楽=50 also holds for the column 得点 of the part 音楽."""
    given = dict(part.options.full_marks)
    for subject, full in part.options.full_marks.items():
        if subject and is_among(subject, [part.name, subject_in(part.name)]):
            given |= {title: full for title in part.titles if kind_of(title) in GENERAL}
    return [f"{subject}={full}" if subject else str(full) for subject, full in given.items()]


def still_to_tell(messages: list[Message], part: OpenPart, given: FlagsByPart) -> list[Message]:
    """Without advice to group students who are grouped, and without doubt of numbers that their class makes keys."""
    settled = {flag for flag in ("group_by", "cohort_by") if part.options.read(flag)}
    return [
        for_this_part(message, part, given)
        for message in messages
        if message.kind != "ids_per_class" and not any(way.flags.keys() & settled for way in message.ways_out)
    ]


def for_this_part(message: Message, part: OpenPart, given: FlagsByPart) -> Message:
    """Line or column 7 of one part is not that of the next, so such a way out goes through --per-part."""

    def confined(way: WayOut) -> WayOut:
        by_position = any(re.search(r"\bcolumn \d", str(value)) for value in way.flags.values())
        if None in way.flags.values() or not (by_position or way.flags.keys() & FOR_ONE_SHEET):
            return way
        own = {name: str(value) for name, value in way.flags.items() if name in SheetOptions.flags()}
        others = {name: value for name, value in way.flags.items() if name not in own}
        per_part = given | {part.key: given.get(part.key, {}) | own}
        return WayOut(way.label, others | {"per_part": typed_by_part(per_part)})

    return with_each_way_out(message, confined)


def with_ways_out(message: Message, *ways_out: WayOut, details: Sequence[Message] | None = None) -> Message:
    """The same message with these in place of its own ways out, and of its details if any are given."""
    details = message.details if details is None else details
    return Message(
        message.template, *ways_out, kind=message.kind, place=message.place, details=details, **message.facts
    )


def with_each_way_out(message: Message, change: Callable[[WayOut], WayOut]) -> Message:
    """The same message with its ways out changed, and those of its details."""
    details = [with_each_way_out(detail, change) for detail in message.details]
    return with_ways_out(message, *map(change, message.ways_out), details=details)


def likeliest(message: Message) -> WayOut | None:
    """The first way out of a message or of its details that needs nothing filled in."""
    for way in message.ways_out:
        if way.flags and None not in way.flags.values():
            return way
    return next(filter(None, map(likeliest, message.details)), None)


def is_to_be_mended(refusal: Message) -> bool:
    """Whether a sheet's reader advises a correction, which is then likelier than what any flag says."""
    if refusal.kind != "questions" or refusal.ways_out or not refusal.place.file:
        return False
    lines = [line for question in refusal.details for line in question.details]
    return any(not (line.place.line or line.place.column or line.kind) for line in lines)


def answering_all(questions: Sequence[Message]) -> list[WayOut]:
    """One way out that takes the likeliest answer to each question, where several have one."""
    ways = list(filter(None, (likeliest(question) for question in questions if not is_to_be_mended(question))))
    flags: dict[str, object] = {}
    by_part: FlagsByPart = {}
    lists: dict[str, dict[str, None]] = {}
    declared = SheetOptions.flags() | PartOptions.flags()
    for way in ways:
        for name, value in way.flags.items():
            if name == "per_part":
                for part, own in PartOptions(per_part=value).per_part.items():
                    # Each answer repeats what was given for the other parts, so the longest value is the new one.
                    known = by_part.setdefault(part, {})
                    known |= {flag: max(known.get(flag, ""), own[flag], key=len) for flag in own}
                flags[name] = typed_by_part(by_part)
            elif name in ("electives", "match_by") or (name in declared and declared[name].read is names):
                lists.setdefault(name, {}).update(dict.fromkeys(names(str(value))))
                flags[name] = list(lists[name])
            else:
                flags.setdefault(name, value)
    return [WayOut("To take the likeliest answers together", flags)] if len(ways) > 1 else []
