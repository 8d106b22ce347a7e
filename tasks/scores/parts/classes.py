"""Each student's class, group and cohort: from whichever part has that column, or from the names of the parts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from tasks.core.errors import BadInput
from tasks.core.messages import Message, Place, WayOut
from tasks.core.text import folded
from tasks.scores.options.parts import SHEET
from tasks.scores.parts.listing import named_among
from tasks.scores.parts.matching import ExamFlags, Matching, Part
from tasks.scores.schemas import Marks
from tasks.scores.sheets.part_names import subject_in
from tasks.scores.sheets.vocabulary import group_level
from tasks.scores.titles import class_in, common_words, words_of, year_in, year_number

YEAR_HEADERS = {"ja": "学年", "zh": "年级", "en": "Year"}


class Classes:
    def __init__(self, parts: Sequence[Part], matching: Matching, flags: ExamFlags) -> None:
        """`parts` are those whose names may say a class: no roster, and no make-up."""
        self._parts, self._matching, self._flags = parts, matching, flags

    def labels(self, column: str, levels: Sequence[str]) -> list[str]:
        """Each student's label, or nothing. `column` is group or cohort, and `levels` what its flag names."""
        in_columns = self._agreed(column, {part: part.listed.cells(column) for part in self._matching.students})
        pieces = []
        for level in levels:
            if level in self._flags.in_names:
                pieces.append(self._from_names(column, level))
            elif not any(piece is in_columns for piece in pieces):
                pieces.append(in_columns)
        return [" ".join(labels) if all(labels) else "" for labels in zip(*pieces, strict=True)]

    def in_names(self) -> list[str]:
        """Each student's class, where the parts are classes and no column says so. Else it is empty."""
        parts = self._parts
        if any(part.listed.has("class") for part in self._matching.students):
            return []
        labels = {part: class_in(part.name) for part in parts}
        if len(set(labels.values()) - {""}) < 2 and self._flags.is_one_workbook:
            is_stacked = sum(map(len, parts)) == len(set().union(*(self._matching.members[part] for part in parts)))
            if is_stacked and len({tuple(part.reading.subjects) for part in parts}) == 1:
                labels = {part: part.name for part in parts if not subject_in(part.name)}
        if len(set(labels.values()) - {""}) < 2:
            return []
        try:
            return self._by_part("group", labels)
        except BadInput:  # Somebody is in two of them, so they are no classes.
            return []

    def several_years(self, cohorts: list[str]) -> list[Message]:
        """A question, if parts of several school years would be scored together. Within a sheet, its reader asks."""
        headers = [each.label for part in self._parts for each in part.reading.columns if each.kind == "year"]
        if named_among(self._flags.pool, SHEET, *headers, *YEAR_HEADERS.values()):
            return []
        years: dict[str, dict[str, Part]] = defaultdict(dict)
        for part in self._parts:
            students = self._matching.students[part].tolist()
            for cohort, year in set(zip((cohorts[at] for at in students), self._years(part), strict=True)):
                if year:
                    years[cohort].setdefault(year_number(year), part)
        for found in years.values():
            first, *others = dict.fromkeys(found.values())
            if others and not all(self._matching.are_joined(first, other) for other in others):
                header = headers[0] if headers else YEAR_HEADERS[first.reading.language]
                question = Message(
                    "{parts} are of several school years. Did they sit the same papers?",
                    WayOut("To score each year by itself", {"cohort_by": header}),
                    WayOut("To score them together", {"pool": [*self._flags.pool, *(headers[:1] or [SHEET])]}),
                    kind="several_years",
                    parts=[part.label for part in (first, *others)],
                )
                return [question]
        return []

    def _years(self, part: Part) -> list[str]:
        return part.listed.cells("year") if part.listed.has("year") else [year_in(part.name)] * len(part)

    def _from_names(self, column: str, level: str) -> list[str]:
        if level == SHEET:
            return self._by_part(column, {part: self._own_name(part) for part in self._parts})
        find = year_in if group_level(level) == "year" else class_in
        return self._by_part(column, {part: find(part.name) for part in self._parts})

    def _by_part(self, column: str, labels: dict[Part, str]) -> list[str]:
        """Who is only on the roster belongs to the part that has the rest of their class."""
        found = self._agreed(column, {part: [label] * len(part) for part, label in labels.items()})
        rooms = [student.room for student in self._matching.identities]
        of_room = defaultdict(set)
        for label, room in zip(found, rooms, strict=True):
            if label and room:
                of_room[room].add(label)
        only = {room: labels.pop() for room, labels in of_room.items() if len(labels) == 1}
        return [label or only.get(room, "") for label, room in zip(found, rooms, strict=True)]

    def _own_name(self, part: Part) -> str:
        """Its name, less what only tells it from other parts of the same students: 1組 for 1組_国語."""
        joined = (other.name for other in self._parts if self._matching.are_joined(part, other))
        words = common_words(part.name, joined)
        if len({subject_in(other.name) for other in self._parts} - {""}) > 1:
            words = [word for word in words if not subject_in(word)]
        if words == words_of(part.name):
            return part.name
        in_every_name = common_words(part.name, (other.name for other in self._parts))
        return " ".join([word for word in words if word not in in_every_name] or words) or part.name

    def _agreed(self, column: str, cells: dict[Part, list[str]]) -> list[str]:
        """The roster's word is final. Without one, the parts must agree."""
        found: dict[int, tuple[str, Part]] = {}
        for part, labels in cells.items():
            for student, label in zip(self._matching.students[part].tolist(), labels, strict=True):
                if not label:
                    continue
                known, source = found.setdefault(student, (label, part))
                if known != label and not source.is_roster and _plain_label(known) != _plain_label(label):
                    raise BadInput(
                        "{student} is in {one} by {first}, but in {other} by {second}. Name a column that is the "
                        "same in every sheet, or add a roster that has it.",
                        place=Place(flag=f"{column}_by"),
                        student=self._matching.who(student),
                        one=known,
                        first=source.label,
                        other=label,
                        second=part.label,
                    )
        return [found[student][0] if student in found else "" for student in range(len(self._matching))]


def as_first_spelled(batches: Iterable[Marks]) -> Iterator[Marks]:
    """Makes one of a class or cohort that was typed in several ways, such as 1, 01 and １."""
    first: dict[str, dict[str, str]] = defaultdict(dict)
    for marks in batches:
        students = marks.students
        for at, name in enumerate(students.column_names):
            if name in ("cohort", "group"):
                labels = students[name].combine_chunks().dictionary_encode()
                spellings = [first[name].setdefault(_plain_label(each), each) for each in labels.dictionary.to_pylist()]
                students = students.set_column(at, name, pa.array(spellings).take(labels.indices))
        yield replace(marks, students=students)


def _plain_label(label: str) -> str:
    return re.sub(r"(?<![\d.])0+(?=\d)|(?<!\d) | (?!\d)", "", folded(label))
