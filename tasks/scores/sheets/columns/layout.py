"""Whether a sheet has a row per student (wide), or a row per student and subject (long)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tasks.core.messages import WayOut
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.sheets.columns.fields import GENERAL, MOST, OPEN, RESULTS, Field
from tasks.scores.sheets.columns.identity import Identity, flagged, holds_codes
from tasks.scores.sheets.questions import Refusal, clipped
from tasks.scores.sheets.vocabulary import kind_of

REPEATING = 0.7
"""Students have several rows where there are no more students than this share of the rows."""
ROWS_PER_VALUE = 1.5
"""A column with fewer rows than this to a value tells rows apart by chance."""
MOST_SUBJECTS = 40
"""More rows than this, and than there are columns, are students even if their logins have a test's name in them."""
SCRIBBLED = 0.1
"""A column with no header, and numbers in fewer of its rows than this, holds some working beside the table."""
AS_WIDE = WayOut("If each row is a student", {"layout": "wide"})


class LongColumns(NamedTuple):
    subject: Field
    points: Field


class Shape:
    """What the layout is judged by: the columns that may hold marks and subjects, and whether students repeat."""

    def __init__(self, fields: list[Field], identity: Identity, options: SheetOptions) -> None:
        self._fields, self._identity, self._options = fields, identity, options
        points, subjects = flagged("points_column", fields, options), flagged("subject_column", fields, options)
        taken = [*points, *identity.labels, *identity.asked.get("group", ()), *identity.asked.get("cohort", ())]
        self._free = [field for field in fields if field not in taken]
        self._subject = subjects[0] if subjects else self._subject_key()
        numbers = [field for field in self._free if field.number_share and field.holds_marks and not field.is_hidden]
        numbers = [field for field in numbers if field is not self._subject and not _is_index_or_scribble(field)]
        places = {field.index for field in numbers}
        marks = [field for field in numbers if field.kind in OPEN and not field.sources & places]
        sat = [field for field in marks if field.marks.any() or not field.is_constant]
        if self._subject and self._subject.repeats and sat and all(field.kind != "unknown" for field in sat):
            marks = sat  # The zeros are of a term that is still to come.
        results = [field for field in numbers if field.kind in RESULTS]
        self._marks = points or marks or [field for field in results if not field.is_constant] or results
        self._totals = [field for field in numbers if field.kind == "total" and not points]

    def long_columns(self, subjects_are_columns: bool) -> LongColumns | None:
        """None for a wide sheet. It asks where the sheet is on its side, or long in a way that is not clear."""
        options = self._options
        if options.layout == "wide" and (options.subject_column or options.points_column):
            raise Refusal("it cannot be read with both --layout wide and the columns of a long sheet. Leave one out.")
        is_told = bool(options.layout == "long" or options.subject_column or options.points_column)
        if not is_told and (options.layout == "wide" or subjects_are_columns):
            return None
        if not is_told and (side := self._subjects_down_the_side()):
            raise Refusal(
                "it seems to have a row per subject ({first!r}) and a column per student.",
                WayOut("If each column is a student", {"layout": "transposed"}),
                AS_WIDE,
                first=clipped(side.values[0]),
            )
        if not is_told and not self._looks_long():
            return None
        if self._marks == [self._subject]:
            raise Refusal("one column cannot hold both the subjects and the points. Change a flag.")
        if self._subject and len(self._marks) == 1 and self._identity.labels:
            return LongColumns(self._subject, self._marks[0])
        ways_out = [WayOut("Name its columns", self._likeliest_columns())]
        if not is_told:
            ways_out.append(AS_WIDE)
        raise Refusal("it seems to have a row per student and subject, but its columns are not clear.", *ways_out)

    def _subjects_down_the_side(self) -> Field | None:
        """The column that lists them, where none is in the header, or where the sheet is one student's report."""
        first, labels = self._fields[0], self._identity.labels
        if self._options.layout == "transposed" or not self._marks:
            return None
        if not any(field.kind in ("id", "roll", "login", "name", "name_part") for field in labels):
            for field in self._fields[: self._marks[0].index]:
                may_list_them = field.is_distinct and (field in labels or not self._identity.names)
                if may_list_them and field.lists("subject") and not holds_codes(field):
                    return field
        if len(self._marks) < 2 or labels not in ([], [first]):
            return None
        if len(first.values) > max(MOST_SUBJECTS, len(self._marks)):
            return None
        if any(
            field.kind in (*GENERAL, "subject", "assessment") and not field.title.isdecimal() for field in self._marks
        ):
            return None
        return first if first.is_distinct and first.lists("subject", "assessment", "total", "id", "name") else None

    def _looks_long(self) -> bool:
        subject, marks, labels = self._subject, self._marks, self._identity.labels
        has_general_mark = len(marks) == 1 and marks[0].kind in GENERAL
        if not subject:
            return has_general_mark and (self.splitter(self._fields) or self._may_name_subjects) is not None
        if not marks or any(field.kind == "subject" for field in marks):
            return False
        if not subject.is_constant:
            has_one_mark = len(marks) == 1 or (
                subject.lists("subject") and not any(f.is_named_for_marks for f in marks)
            )
            return self.students_repeat or (has_one_mark and (bool(labels) or subject.repeats))
        names_it = subject.is_text and subject.fill == 1 and kind_of(subject.values[0]) != "total"
        return has_general_mark and names_it and bool(labels) and not labels[0].repeats

    def _likeliest_columns(self) -> dict[str, str]:
        general = [field for field in self._marks if field.kind in GENERAL]
        likely = self._totals or general or self._marks or self._fields
        points = ([field for field in likely if np.count_nonzero(field.marks) > MOST * len(field.top)] or likely)[-1]
        others = [field for field in self._free if field is not points]
        subject = self._subject or self.splitter(others) or self._may_name_subjects or (others or self._fields)[0]
        flags = {"subject_column": subject.flag_name, "points_column": points.flag_name}
        if not self._identity.labels:
            others = [field for field in self._free if field not in (subject, points)]
            flags["id_column"] = (others or self._fields)[0].flag_name
        return flags

    @property
    def _may_name_subjects(self) -> Field | None:
        """Where students have a row each, it may be what the mark is for, or only what they major in."""
        kinds = ("unknown", "assessment") if len(set(self._students)) < len(self._students) else ("unknown",)
        return next((field for field in self._free if field.kind in kinds and _names_subjects(field)), None)

    def _subject_key(self) -> Field | None:
        """Of a code and a name for the subject, the name."""
        keys = [field for field in self._free if field.kind == "subject_key" and field.values]
        if not keys:
            keys = [field for field in self._free if _names_subjects(field)]
            keys = [field for field in keys if not self._identity.labels or self.splitter([field])]
        return min(keys, key=lambda field: (field.is_constant, holds_codes(field) or not field.is_text), default=None)

    @cached_property
    def _students(self) -> list[tuple[str, ...]]:
        """Ids that only count the rows tell nobody apart."""
        identity = self._identity
        labels = identity.labels
        if identity.id and identity.names and (identity.ids != "key" or identity.id.counts_up):
            labels = identity.names
        columns = [field.top.to_pylist() for field in (*labels, *identity.groups)] if labels else []
        return list(zip(*columns, strict=True))

    @cached_property
    def students_repeat(self) -> bool:
        return 0 < len(set(self._students)) <= REPEATING * len(self._students)

    def splitter(self, fields: list[Field]) -> Field | None:
        """A column that tells each student's several rows apart. Text first, since numbers may only count them."""
        for field in sorted(fields, key=lambda field: not field.is_text) if self.students_repeat else ():
            pairs = set(zip(self._students, field.top.to_pylist(), strict=True))
            if len(pairs) == len(self._students) >= ROWS_PER_VALUE * field.variety and field.kind not in GENERAL:
                return field
        return None


def _is_index_or_scribble(field: Field) -> bool:
    return not field.title and (not field.index or field.fill < SCRIBBLED)


def _names_subjects(field: Field) -> bool:
    """Words under Assignment, or the names of school subjects under Class or an unknown header."""
    if not field.is_text or field.is_distinct:
        return False
    return field.kind == "assessment" or (field.kind in ("unknown", "group") and field.lists("subject"))
