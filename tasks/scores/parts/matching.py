"""The parts of an exam as they were read, and which of the exam's students is in each of their rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from tasks.core.messages import Message, WayOut, first_few
from tasks.core.stats.integers import Integers
from tasks.scores.parts.listing import named_among
from tasks.scores.reading import SheetReading
from tasks.scores.schemas import Marks
from tasks.scores.students import Register, StudentList
from tasks.scores.students.keys import Row, mostly_shared
from tasks.scores.students.register import Identity, MatchBy
from tasks.scores.titles import MAKE_UP, class_in, without_class, year_in

NAMES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Part:
    """One sheet of an exam. Its name, label and key are those that it was opened with."""

    name: str
    label: str
    key: str
    reading: SheetReading
    marks: Marks
    heading: str = ""
    """Its worksheet's name, and the titles above its table."""

    def __len__(self) -> int:
        return len(self.marks.students)

    @property
    def is_roster(self) -> bool:
        return not self.reading.subjects

    @cached_property
    def listed(self) -> StudentList:
        return StudentList(self.label, self.marks.students, self.reading.ids)


@dataclass(frozen=True)
class ExamFlags:
    """What the flags say of the exam as a whole."""

    stack: bool = False
    match_by: str = ""
    subjects: Collection[str] = ()
    electives: Collection[str] = ()
    group_by: Sequence[str] = ()
    cohort_by: Sequence[str] = ()
    in_names: Collection[str] = ()
    """The levels of those two that no column gives, but the parts' names."""
    pool: Sequence[str] = ()
    keep_marks: Sequence[str] = ()
    keep_parts: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    is_one_workbook: bool = False

    def keeps(self, *parts: Part, about: str = "") -> bool:
        """Whether --keep-parts names any of them. `2組` says that it belongs, and `2組=数学` answers one question."""
        known = [name for part in parts for name in (part.name, part.label, part.key)]
        return bool(named_among(self.keep_parts, *(f"{name}={about}" if about else name for name in known)))

    def keeping(self, label: Message, *items: str) -> WayOut:
        return WayOut(label, {"keep_parts": list(dict.fromkeys([*self.keep_parts, *items]))})

    def leaving_out(self, label: Message, part: Part) -> WayOut:
        """A file goes by its whole name, since 国語.csv may lie beside 国語.xlsx."""
        name = part.key.removesuffix(part.name) + part.label if part.key.endswith(part.name) else part.key
        return WayOut(label, {"leave_out": [*self.leave_out, name]})


def unlikely(way: WayOut) -> WayOut:
    """The same, left to be typed, for where mending a file is likelier than anything that could be pasted."""
    [(flag, answer)] = way.flags.items()
    return WayOut(Message("{label} ({answer})", label=way.label, answer=answer), {flag: None})


@dataclass(frozen=True)
class Matching:
    """The exam's students are numbered from 0: in the roster's order, or else as they first appear."""

    students: dict[Part, Integers]
    """The student in each row of each part. Rosters come first."""
    first_rows: list[tuple[Part, int]]
    """Where each student first appears."""
    identities: list[Identity]
    questions: list[Message]
    by: MatchBy
    _joined: dict[tuple[Part, Part], bool] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.identities)

    @cached_property
    def members(self) -> dict[Part, set[int]]:
        return {part: set(students.tolist()) for part, students in self.students.items()}

    @property
    def rosters(self) -> list[Part]:
        return [part for part in self.students if part.is_roster]

    def are_joined(self, first: Part, second: Part) -> bool:
        """Whether the two are of the same students, more or less."""
        if (first, second) not in self._joined:
            self._joined[first, second] = mostly_shared(self.members[first], self.members[second])
        return self._joined[first, second]

    def row_of(self, student: int, part: Part) -> int:
        return int(np.argmax(self.students[part] == student))

    def first_row(self, student: int) -> Row:
        part, row = self.first_rows[student]
        return Row(part.listed, row)

    def who(self, student: int) -> str:
        part, row = self.first_rows[student]
        return part.listed.who(row)

    def named(self, students: Sequence[int]) -> list[str | Message]:
        return first_few([self.who(student) for student in students[:NAMES_SHOWN]], NAMES_SHOWN, len(students))


def match(parts: Sequence[Part], flags: ExamFlags) -> Matching:
    """With --combine stack, only a roster is matched."""
    parts = sorted(parts, key=lambda part: not part.is_roster)
    rooms = _rooms_in_names(parts)
    lists = {part: StudentList(part.label, part.marks.students, part.reading.ids, rooms[part]) for part in parts}
    register = Register(list(lists.values()), flags.match_by)

    def keys_known(part: Part) -> int:
        return sum(map(any, zip(*register.entries[lists[part]], strict=True)))

    # A part that has both ids and names goes early, to link those that have only one of them.
    for part in sorted(parts, key=lambda part: (not part.is_roster, -keys_known(part), -len(part))):
        register.enter(lists[part], is_findable=not flags.stack or part.is_roster)

    # A make-up or an elective lists only some of a larger part's students, and so does not set their order.
    seen, is_excerpt = set[int](), {}
    for part in sorted(parts, key=len, reverse=True):
        members = set(register.students[lists[part]].tolist())
        is_excerpt[part] = members <= seen or bool(MAKE_UP.search(part.name))
        seen |= members
    parts.sort(key=lambda part: (not part.is_roster, is_excerpt[part] and not part.is_roster))

    first_rows: dict[int, tuple[Part, int]] = {}
    for part in parts:
        for row, student in enumerate(register.students[lists[part]].tolist()):
            first_rows.setdefault(student, (part, row))
    places = np.argsort(list(first_rows))
    students = {part: places[register.students[lists[part]]] for part in parts}
    identities = [register.identities[student] for student in first_rows]
    return Matching(students, list(first_rows.values()), identities, register.questions, register.by)


def _rooms_in_names(parts: Sequence[Part]) -> dict[Part, str]:
    """The class in each part's name, unless the names turn out to mean something else.

    Section A and Section B may be two halves of one paper, which only the students' names can show.
    """
    rooms = {part: class_in(part.name) for part in parts}
    if any(part.listed.has("class") or rooms[part] != year_in(part.name) for part in parts):
        rooms = {part: "" if room == year_in(part.name) else room for part, room in rooms.items()}  # 2年 is not 2組.
    named = [part for part in parts if rooms[part]]
    for first, second in combinations(named, 2):
        if rooms[first] != rooms[second] and without_class(first.name) == without_class(second.name):
            ours, theirs = first.listed.name_keys, second.listed.name_keys
            is_unclear = "section" in rooms[first].casefold() and not ours and len(named) == len(parts)
            if (is_unclear and not without_class(first.name)) or (len(ours) > 1 and mostly_shared(ours, theirs)):
                return dict.fromkeys(parts, "")
    return rooms
