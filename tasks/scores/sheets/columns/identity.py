"""Which columns say who a student is, and which columns the flags name."""

import re
from dataclasses import dataclass
from functools import cached_property

from tasks.core.messages import Message, WayOut
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.reading import Ids
from tasks.scores.sheets import rules
from tasks.scores.sheets.columns.fields import MOST, OPEN, PROOF, Field
from tasks.scores.sheets.marks import UNSAVED
from tasks.scores.sheets.questions import Refusal, clipped, listed
from tasks.scores.sheets.vocabulary import Kind, folded, group_level, kind_of
from tasks.scores.subject_names import find_subject

LETTERED_CODE = re.compile(r"[A-Za-z]{1,3}[-_]?\d{3,}")
DOTTED_CODE = re.compile(r"\d+(\.\d+){2,}")
NUMBERED_SHARE = 2 / 3
VARIED = 0.8
"""Names and codes differ in this share of the rows."""
MOST_NAME_PARTS = 4


@dataclass(frozen=True)
class Identity:
    id: Field | None
    ids: Ids
    names: list[Field]
    """The name, or its parts."""
    groups: list[Field]
    """Classes, years and schools, which tell apart students who share a roll number."""
    asked: dict[str, list[Field]]
    """The columns of --group-by and --cohort-by, as `group` and `cohort`."""
    carried: dict[str, Field]
    """The sheet's own `year`, `class` and `number` in the class, where it has them."""
    reasons: dict[Field, rules.Rule]

    @property
    def labels(self) -> list[Field]:
        return [self.id, *self.names] if self.id else self.names

    @property
    def columns(self) -> list[Field]:
        return [*self.labels, *self.groups]

    @property
    def has_both(self) -> bool:
        """Whether most rows have both an id and a name."""
        return bool(self.id and self.names) and self.names[0].fill > MOST

    @cached_property
    def has_numbered_ids(self) -> bool:
        """Whether an id without a digit would stand out."""
        values = self.id.values if self.id else []
        return sum(map(_has_digit, values)) > NUMBERED_SHARE * len(values)


def columns_called(name: str, fields: list[Field]) -> list[Field]:
    """Those that a flag may mean: as written, or else by position, or else by a short form of the header."""
    exact = [field for field in fields if field.label == name]
    if found := exact or [field for field in fields if field.position == folded(name)]:
        return found
    label = find_subject(name.lstrip("#"), {field.label for field in fields})
    return [field for field in fields if field.label == label]


def flagged(flag: str, fields: list[Field], options: SheetOptions) -> list[Field]:
    """The columns that a flag names, one for each name."""
    given = options.read(flag)
    names = [given] if isinstance(given, str) else list(given)
    whole = [field for field in fields if [part.strip() for part in field.label.split(",")] == names]
    if len(whole) == 1:
        return whole
    columns = []
    for name in filter(None, names):
        found = columns_called(name, fields)
        if not found:
            raise no_such_column(name, flag, fields)
        if len(found) > 1:
            ways_out = []
            for field in found:
                instead = [field.position if each == name else each for each in names]
                ways_out.append(WayOut("Take column {number}", {flag: instead}, number=field.index + 1))
            raise Refusal("{count} columns are called {name!r}.", *ways_out, count=len(found), name=clipped(name))
        columns += found
    return list(dict.fromkeys(columns))


def no_such_column(name: str, flag: str, fields: list[Field]) -> Refusal:
    titles = listed(field.label for field in fields)
    message = Message("there is no column {name!r}. The columns are {titles}.", name=clipped(name), titles=titles)
    return Refusal(message.at(flag=flag))


def find_identity(fields: list[Field], scored: list[Field], options: SheetOptions) -> Identity:
    """`scored` are the columns that flags name as marks or as subjects."""
    ids, names = flagged("id_column", fields, options), flagged("name_column", fields, options)
    asked = {key: flagged(f"{key}_by", fields, options) for key in ("group", "cohort")}
    reasons = dict.fromkeys([*ids, *names, *asked["group"], *asked["cohort"]], rules.FLAG)
    for field in reasons.keys() & scored:
        message = "{column!r} cannot be both scored and used to tell students apart. Change a flag."
        raise Refusal(message, column=clipped(field.label))
    free = [field for field in fields if field not in reasons and field not in scored]
    id = ids[0] if ids else _id_among(free)
    if id:
        reasons.setdefault(id, rules.CODES if id.kind == "unknown" else rules.ID)
    names = names or _names_among([field for field in free if field is not id], fields)
    for field in names:
        reasons.setdefault(field, rules.VARIED_TEXT if field.kind == "unknown" else rules.NAME)
    groups = [field for field in free if field.kind == "group" and not field.is_empty and not field.lists("subject")]
    reasons |= dict.fromkeys(groups, rules.GROUP)
    groups += dict.fromkeys([*asked["group"], *asked["cohort"]])
    id_kind: Ids = "generated" if not id else "counter" if _is_counter(id) and not id.is_text else "key"
    asked = {key: columns for key, columns in asked.items() if columns}
    return Identity(id, id_kind, names, groups, asked, _carried(fields, groups), reasons)


def _id_among(fields: list[Field]) -> Field | None:
    """By the most trusted kind of header. A constant column comes last, and a database's own id after student_id."""
    ranked = []
    for field in fields:
        kind = _kind_of_id(field, fields)
        if kind and field.fill > MOST:
            trust = ("id", "roll", "login", "code", "counter").index(kind)
            only_numbers_rows = field.is_distinct and field.values[0] in ("0", "1")
            ranked.append((field.is_constant, trust, only_numbers_rows, field.index, field))
    if not ranked:
        return None
    best = min(ranked)[-1]
    if _may_number_responses(best) and all(_repeats_in_any_case(f) or f.is_empty for f in fields if f.kind == "name"):
        # A form numbers its responses, so only the address shows that somebody answered twice.
        logins = [field for field in fields if field.kind == "login" and field.fill > MOST]
        logins = list(filter(_repeats_in_any_case, logins))
        return next((field for field in logins if field.variety >= MOST * len(field.values)), best)
    return best


def _repeats_in_any_case(field: Field) -> bool:
    return len(set(map(str.casefold, field.values))) < len(field.values)


def _may_number_responses(field: Field) -> bool:
    """It counts up, perhaps with gaps where responses were deleted."""
    numbers = field.marks
    if field.counts_up:
        return True
    return field.is_whole and bool((numbers[1:] > numbers[:-1]).all()) and numbers[-1] <= 3 * len(numbers)


def _kind_of_id(field: Field, fields: list[Field]) -> Kind | None:
    if field.is_empty or (field.kind == "counter" and UNSAVED in field.values):
        return None
    if field.kind in ("id", "roll", "login"):
        return field.kind
    if field.kind == "name":
        return "id" if not field.is_text or all(map(LETTERED_CODE.fullmatch, field.values)) else None
    if field.kind == "code":
        return "code" if field.is_distinct or any(other.kind == "subject_key" for other in fields) else None
    if field.kind == "unknown" and _precedes_numbers(field, fields) and holds_codes(field):
        is_long = any(other.kind == "subject_key" for other in fields)
        return "code" if _is_varied(field) or (is_long and field.variety > 1) else None
    return "counter" if _is_counter(field) else "code" if field.kind == "counter" else None


def holds_codes(field: Field) -> bool:
    """Long, padded or dotted numbers, or text with a digit in every cell."""
    values = field.values
    if all(map(DOTTED_CODE.fullmatch, values)):
        return True
    if not all(map(str.isdecimal, values)):
        return not field.number_share and all(map(_has_digit, values)) and not field.holds_moments
    shortest = min(map(len, values))
    are_long = shortest >= 4 or sum(len(value) >= 5 for value in values) >= VARIED * len(values)
    return are_long or (shortest == 3 and any(value[0] == "0" for value in values))


def _is_counter(field: Field) -> bool:
    """It numbers the rows: by its header, or as a first column that has none or that counts up."""
    if field.kind == "counter":  # Under No., long numbers in no order are ids.
        return not field.is_whole or not holds_codes(field) or bool((field.marks[1:] >= field.marks[:-1]).all())
    if field.kind != "unknown" or not field.is_first:
        return False
    return (not field.title and not field.index) or (field.counts_up and len(field.values) >= PROOF)


def _names_among(free: list[Field], fields: list[Field]) -> list[Field]:
    """Surname beside Name completes it, unless Name holds the surname already."""
    whole = [field for field in free if field.kind == "name" and field.is_text]
    whole = [field for field in whole if field.variety >= VARIED * max(other.variety for other in whole)][:1]
    parts = [field for field in free if field.kind == "name_part" and field.is_text][:MOST_NAME_PARTS]
    if whole and any(part.values[0].casefold() in whole[0].values[0].casefold() for part in parts):
        parts = []
    names = sorted(whole + parts, key=lambda field: field.index)
    unknown = [field for field in free if _may_be_name(field, fields)]
    names = names or [field for field in unknown if _is_varied(field)][:1]
    if len(names) == 1:
        for field in unknown:
            is_other_half = field.index == names[0].index + 1 and field.variety > MOST * len(field.values)
            if is_other_half and (field.is_untitled or not whole) and not any(map(_has_digit, field.values)):
                return [*names, field]
    return names


def _may_be_name(field: Field, fields: list[Field]) -> bool:
    is_words = field.kind == "unknown" and field.is_text and not field.number_share and field.fill > MOST
    return is_words and _precedes_numbers(field, fields)


def _precedes_numbers(field: Field, fields: list[Field]) -> bool:
    """Whether no column before it may hold marks."""
    for other in fields:
        if other.index >= field.index or not other.number_share or not other.holds_marks or other.kind not in OPEN:
            continue
        if other.kind != "unknown" or not (_is_counter(other) or holds_codes(other) or other.counts_up):
            return False
    return True


def _is_varied(field: Field) -> bool:
    return field.variety >= VARIED * len(field.values)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _carried(fields: list[Field], groups: list[Field]) -> dict[str, Field]:
    carried: dict[str, Field] = {}
    for field in groups:
        level = "year" if kind_of(field.title) == "grade" else group_level(field.title)
        if level:
            carried.setdefault(level, field)
    rolls = [field for field in fields if field.kind == "roll" and not field.is_empty]
    restarting = [field for field in fields if field.kind == "counter" and field.number_share and field.repeats]
    restarting = list(filter(_is_counter, restarting))
    if rolls or restarting:
        carried["number"] = (rolls or restarting)[0]
    return carried
