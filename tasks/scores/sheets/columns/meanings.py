"""What a header means where its words alone do not say, and the full marks that it states."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from tasks.scores.schemas import POINT
from tasks.scores.sheets.columns.fields import MOST, NAMED_FOR_MARKS, OPEN, Field
from tasks.scores.sheets.columns.subheads import kinds_by_neighbours, kinds_by_subhead
from tasks.scores.sheets.columns.systems import CourseSystem, system_of
from tasks.scores.sheets.columns.top_rows import states_weights
from tasks.scores.sheets.grid import Row
from tasks.scores.sheets.marks import looks_numeric, plain_number
from tasks.scores.sheets.vocabulary import (
    BARE_FULL_MARKS,
    PERSONAL,
    Kind,
    foreign_languages,
    is_listed,
    kind_of,
    labels_row,
    stated_full_marks,
    words_of,
)

ROWS_BELOW = 3
"""A row of full marks may come this far below the header."""
LAST_SCHOOL_YEAR = 13
MOST_TERMS = 4
FEWEST_CLASSMATES = 20
"""Among more students than this, two would share a class."""
NOTE_IS_A_MARK = ("fr", "de")
NOTE = re.compile(r"(?<![a-z])notes?(?![a-z])", re.IGNORECASE)


class Meanings:
    """Reads each header in the light of the others, of the row of full marks, and of the column's own values."""

    def __init__(self, fields: list[Field], below_header: list[Row]) -> None:
        self._fields = fields
        self._by_neighbours, self._by_subhead = kinds_by_neighbours(fields), kinds_by_subhead(fields)
        self._written_exams = {field for field in fields if is_listed(field.title, "written_exam")}
        self._out_of, self._weights, label = Row(0, []), Row(0, []), ""
        for row in reversed(below_header[:ROWS_BELOW]):
            first = next(filter(None, row.cells))
            if labels_row(first, "full_marks"):
                self._out_of, label = row, first
            elif states_weights(row):
                self._weights = row
        self.system: CourseSystem | None = system_of([label, *(field.title for field in fields)])

    def settled(self) -> list[Field]:
        """The columns with their kinds and full marks, which nothing changes afterwards."""
        fields = []
        for field in self._fields:
            if self._is_computed(field):
                fields.append(replace(field, kind="derived", is_computed=True))
            else:
                full_marks = self._full_marks(field)
                fields.append(replace(field, kind=self._kind(field), full_marks=round(full_marks * POINT) or None))
        return fields

    def _is_computed(self, field: Field) -> bool:
        """By the course system's profile, or by a remark such as (read only) in the row of full marks."""
        remark = self._out_of.cell(field.index)
        if field.index and remark.startswith("(") and not looks_numeric(remark.strip("()")):
            return True
        return bool(self.system and self.system.kind_of(field.title) == "derived")

    def _kind(self, field: Field) -> Kind:
        kind = field.kind
        if is_listed(field.title, "absence_count"):
            return "other"
        if field in self._by_neighbours:
            return self._by_neighbours[field]
        own = self.system.kind_of(field.title) if self.system else None
        if own and (own != "other" or kind not in (*PERSONAL, "group")):
            return own
        if field in self._by_subhead:
            return kind if self._is_out_of_something(field) and not field.sources else self._by_subhead[field]
        if kind == "points" and field in self._written_exams and len(self._written_exams) > 1:  # PTS, beside PAS.
            return "assessment"
        if kind in ("unknown", "other", "code", "doubtful") and field.title and self._is_out_of_something(field):
            return "item" if self.system else "assessment"
        if field.is_text:
            return self._kind_of_text(field)
        if kind == "assessment" and _numbers_terms(field):
            return "other"
        if kind == "other" and is_listed(field.title, "may_be_paper") and LAST_SCHOOL_YEAR < field.highest <= 100:
            return "unknown" if field.variety > 2 else kind
        if kind == "group" and field.is_distinct and len(field.values) > FEWEST_CLASSMATES:
            return "code"
        if kind == "other" and field.fill > MOST and NOTE.search(field.title):
            return self._kind_of_note(field)
        if kind == "unknown" and words_of("question").fullmatch(field.title):
            is_data_frame = any(other.title == "0" for other in self._fields[:2])
            return kind if is_data_frame else "assessment"
        if kind == "grade" and field.is_whole and field.highest <= LAST_SCHOOL_YEAR and self._precedes_marks(field):
            return "group"
        if kind in ("counter", "name", "name_part", "code", "subject_key") and self._is_mark_after_marks(field):
            return "unknown"
        if kind not in (*OPEN, *PERSONAL, "code") and field.holds_marks:
            return self._in_the_sheets_language(field)
        return kind

    def _kind_of_text(self, field: Field) -> Kind:
        if field.kind == "grade" and self._precedes_marks(field):
            return "group"
        if field.kind == "counter" and field.repeats and field.variety <= 2:  # L/P is the sex, and in Polish the count.
            return "other"
        is_corner = not field.index and field.kind in ("subject_key", "assessment") and not field.repeats
        if is_corner and not field.lists("subject", "assessment"):
            # Subject over the names, as in a sheet that had a column per student.
            return "unknown" if sum(other.kind == "subject" for other in self._fields) > 1 else field.kind
        return field.kind

    def _kind_of_note(self, field: Field) -> Kind:
        """Note is a remark in English, and a mark in French or German. After other marks it is what they led to."""
        if rest := NOTE.sub("", field.title).strip(" _-"):
            others = (other.title for other in self._fields if other is not field)
            is_foreign = any(foreign_languages(title) & set(NOTE_IS_A_MARK) for title in (rest, *others))
            is_mark = kind_of(field.title, NOTE_IS_A_MARK) == "assessment" or (
                is_foreign and kind_of(rest) in NAMED_FOR_MARKS
            )
            return "assessment" if is_mark and kind_of(rest) != "other" else "other"
        has_rivals = any(
            other.kind in OPEN and other.kind != "unknown" and other.number_share for other in self._fields
        )
        return "doubtful" if has_rivals else "points"

    def _precedes_marks(self, field: Field) -> bool:
        return field.index < min((other.index for other in self._fields if other.is_named_for_marks), default=0)

    def _is_mark_after_marks(self, field: Field) -> bool:
        """First and Nr are no name and no counter there, unless the numbers start at 1 or are long, as ids are."""
        is_from_one = field.kind not in ("name", "name_part") and bool((field.marks == 1).any())
        is_like_ids = field.is_whole and (field.marks.min() > 100 or field.counts_up or is_from_one)
        follows_a_mark = any(other.kind in OPEN and other.number_share for other in self._fields[1 : field.index])
        follows_a_name = field.kind == "counter" and any(other.kind == "name" for other in self._fields[: field.index])
        return (
            (follows_a_mark or (follows_a_name and field.repeats))
            and field.variety > 1
            and not is_like_ids
            and not field.has_twin
        )

    def _in_the_sheets_language(self, field: Field) -> Kind:
        """Media is an average in Spain and a subject in England; Dia is a day there, and geography in Vietnam."""
        languages = foreign_languages(field.title)
        if not languages:
            return field.kind
        others = (other.title for other in self._fields if other.title != field.title)
        shared = Counter(language for title in others for language in languages & foreign_languages(title))
        if not shared:
            return "unknown"
        likeliest = tuple(sorted(language for language, count in shared.items() if count == max(shared.values())))
        return kind_of(field.title, likeliest) if field.title.isalpha() else field.kind

    def _is_out_of_something(self, field: Field) -> bool:
        """Whether full marks or a weight are stated for it, which makes Attendance or Robotics a mark."""
        if looks_numeric(self._out_of.cell(field.index)) or self._max_points(field):
            return True
        if field.kind == "doubtful" and not is_listed(field.title, "attendance"):
            return False
        if stated_full_marks(field.title, "in_words") or looks_numeric(self._weights.cell(field.index)):
            return True
        # Room (12) is no mark, but a sheet that puts such a number after several headers means full marks by it.
        return field in self._within_bare_numbers and len(self._within_bare_numbers) > 2

    @cached_property
    def _within_bare_numbers(self) -> list[Field]:
        # The header first: `highest` reads every cell, which is slow in a column of names.
        stated = {field: self._bare_full_marks(field) for field in self._fields}
        return [field for field, full in stated.items() if full and 0 < field.highest <= full]

    def _max_points(self, field: Field) -> Field | None:
        """HW 1 - Max Points, after HW 1."""
        for following in self._fields[field.index + 1 : field.index + 2]:
            rest = following.title.removeprefix(field.title)
            if rest != following.title and labels_row(rest.strip(" -"), "full_marks"):
                return following
        return None

    def _full_marks(self, field: Field) -> float:
        """0 where neither the header nor the next column states them."""
        if field.kind in PERSONAL or not field.holds_marks or field.notation.scale or self._out_of.cell(field.index):
            return 0
        following = self._max_points(field)
        if following and following.variety == 1:
            return following.highest
        return plain_number(stated_full_marks(field.title, "in_words")) or self._bare_full_marks(field)

    def _bare_full_marks(self, field: Field) -> float:
        """The 100 of 数学(100), if most marks are under it, and some column with that number reaches a quarter."""
        number = plain_number(stated_full_marks(field.title, "bare"))
        if self.system and self.system.skipped_is_zero:
            return number
        if int(number) not in BARE_FULL_MARKS or self.system or not len(field.marks) or np.median(field.marks) > number:
            return 0
        alike = (other for other in self._fields if plain_number(stated_full_marks(other.title, "bare")) == number)
        return number if any(number <= 4 * other.highest for other in alike) else 0


def _numbers_terms(field: Field) -> bool:
    """Bimestre, with no number after it, over 1 to 4. Exam or 試験 may name the exam too, but likelier holds marks."""
    is_term = is_listed(field.title, "term") and bool(foreign_languages(field.title))
    return is_term and field.is_whole and field.repeats and field.marks.min() >= 1 and field.highest <= MOST_TERMS
