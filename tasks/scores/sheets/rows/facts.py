"""The facts about a row that stands out, which its fate depends on: its label, its figures and its place."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from tasks.core.stats.integers import ABSENT, BLANK, Integers
from tasks.scores.schemas import POINT
from tasks.scores.sheets.columns.fields import MOST, PROOF, Field
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.grid import Row
from tasks.scores.sheets.marks import BAD, is_error, looks_numeric
from tasks.scores.sheets.rows.figures import StudentsAbove
from tasks.scores.sheets.vocabulary import absences, folded, kind_of, labels_row

SUMMARY_WORDS = ("summary", "full_marks", "weights")
"""The vocabulary's lists of labels for a row that is about the students."""
FULL_MARKS_STEP = 5 * POINT
USUAL_PATTERN = 0.25
LONGEST_ODD_SERIES = 5
"""More ids of one pattern than this are those of another intake or department, however few that is of all."""

Label = Literal["none", "comment", "error", "key", "dummy", "summary", "summary or name", "mixed", "odd id", "student"]
"""`summary or name` is Max alone. `mixed` is Average beside an id. `odd id` is a word where the others have numbers,
or Team 1 where they have names."""


def is_summary_word(cell: str) -> bool:
    return any(labels_row(cell, words) for words in SUMMARY_WORDS)


def pattern_of(id: str) -> str:
    """S1024 and T7 are both a0."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", id))


@lru_cache(1)
def id_patterns(ids: Field | None) -> set[str]:
    """The usual patterns of ids that are numbers in series. Logins such as jdoe2 are not, and have none."""
    numbered = [id for id in ids.values if re.search(r"\d", id)] if ids else []
    series = Counter(re.sub(r"\d+", "0", id) for id in numbered)
    least = min(max(USUAL_PATTERN * len(numbered), 1), LONGEST_ODD_SERIES)
    usual = {name: count for name, count in series.items() if count > least}
    return set(map(pattern_of, usual)) if sum(usual.values()) > MOST * len(numbered) else set()


@lru_cache(4)
def are_groups(labels: Field) -> bool:
    return sum(labels_row(label, "group") for label in labels.values) > MOST * len(labels.values)


def is_phrase(id: str, usual: set[str]) -> bool:
    """Words, such as 1) Style, where ids are numbers in series. `usual` are the patterns of those."""
    is_words = not any(map(str.isdigit, id)) or (" " in id and not id[-1].isdigit())
    return bool(id and usual) and is_words and pattern_of(id) not in usual


def are_like_full_marks(points: Integers, plan: Plan) -> bool:
    """Round numbers that no student passes."""
    stated = points > BAD
    highest = np.array([field.highest * POINT for field in plan.marks])
    is_round = 2 * stated.sum() > len(points) and not (points[stated] % FULL_MARKS_STEP).any()
    return bool(is_round and (points >= highest)[stated].all())


@dataclass(frozen=True)
class OddRow:
    row: Row
    points: Integers
    above: StudentsAbove
    plan: Plan
    is_hidden: bool = False
    is_struck: bool = False
    has_unshown_zero: bool = False
    has_summing_formulas: bool = False

    @cached_property
    def labels(self) -> list[str]:
        """What it has for an id and a name."""
        cells = (self.row.cell(field.index) for field in self.plan.labels)
        return [cell for cell in cells if any(map(str.isalnum, cell))]

    @property
    def title(self) -> str:
        """What messages call it."""
        words = [cell for cell in self.row.cells if is_summary_word(cell)]
        names = [self.row.cell(field.index) for field in self.plan.identity.names]
        return next(filter(None, [*words, " ".join(names).strip(), *self.row.cells]), "")

    @cached_property
    def label(self) -> Label:
        labels = self.labels
        if self.row.is_comment and self.plan.header.has_comments:
            return "comment"
        if any(map(is_error, labels)):
            return "error"
        if self._is_key:
            return "key"
        if self.is_labelled("dummy"):
            return "dummy"
        words = list(filter(is_summary_word, labels))
        if words:
            return self._kind_of_summary(words)
        if self._has_summary_word_elsewhere:
            return "summary"
        if not labels and self.plan.identity.labels:
            return "none"
        return "odd id" if self._has_word_for_id or self._names_a_group else "student"

    def _kind_of_summary(self, words: list[str]) -> Label:
        """A dash or NaN beside Average is no id, though Na beside Max is a name."""
        identity = self.plan.identity
        may_be_name = all(labels_row(word, "also_names") for word in words)
        others = [label for label in self.labels if label not in words]
        if not identity.labels:  # In a survey, Average or High in the first column may be somebody's answer.
            has_other_answers = any(self.row.cell(field.index) for field in self.plan.fields[1:] if field.is_text)
            is_usual = self.plan.fields[0].values.count(self.row.cell(0)) >= PROOF
            return "student" if has_other_answers or is_usual else "summary or name"
        if may_be_name and others:
            return "student"
        if may_be_name and len(identity.labels) == 1 and not identity.has_numbered_ids:
            return "summary or name"
        id = self.row.cell(identity.id.index) if identity.id else ""
        has_students_id = id in others and folded(id) not in absences() and any(map(str.isdigit, id))
        return "mixed" if has_students_id or (others and not identity.id) else "summary"

    @property
    def _has_summary_word_elsewhere(self) -> bool:
        """Before the marks, or first in the row, where the id and name are no student's."""
        if self.labels and not self._has_word_for_id and (self.has_marks or self.is_identified):
            return is_summary_word(self.row.cell(0)) and not self.has_marks
        before = self.row.cells[: self.plan.marks[0].index] if self.plan.marks else []
        return any(map(is_summary_word, [*before, next(filter(None, self.row.cells), "")]))

    @property
    def _is_key(self) -> bool:
        """Key may be a surname, which then has a first name or an id beside it. A scanner gives its key the id 0."""
        labels = [label for label in self.labels if label.strip("0")] or [self.title]
        words = [label for label in labels if labels_row(label, "answer_key")]
        return words == labels or not all(labels_row(word, "also_names") for word in words)

    @property
    def _has_word_for_id(self) -> bool:
        """With no name beside it. Among logins such as jdoe2, one without a digit is nothing odd."""
        identity = self.plan.identity
        id = self.row.cell(identity.id.index) if identity.id else ""
        if not id or self.labels != [id] or not identity.has_numbered_ids or any(map(str.isdigit, id)):
            return False
        return bool(identity.names or id_patterns(identity.id))

    @property
    def _names_a_group(self) -> bool:
        """Unless it is teams that are marked."""
        if len(self.labels) != 1 or not self.is_labelled("group") or self.plan.subject_key:
            return False
        return any(not are_groups(field) and self.row.cell(field.index) for field in self.plan.identity.labels)

    def is_labelled(self, words: str) -> bool:
        """Whether one of its labels is in that list of the vocabulary."""
        return any(labels_row(label, words) for label in self.labels)

    @property
    def lacks_name(self) -> bool:
        """Where most rows have both an id and a name. A long sheet may give the name on a student's first row alone."""
        is_usual = self.plan.identity.has_both and not self.plan.subject_key
        return is_usual and not any(self.row.cell(field.index) for field in self.plan.identity.names)

    @property
    def lacks_id(self) -> bool:
        id = self.plan.identity.id
        return id is not None and id.fill > MOST and not self.row.cell(id.index) and not self.plan.subject_key

    @property
    def has_other_id(self) -> bool:
        """A school's own number, where a national one is still to come."""
        ids = (field for field in self.plan.fields if field.kind == "id" and field.is_distinct)
        return any(pattern_of(self.row.cell(field.index)) in id_patterns(field) for field in ids)

    @property
    def is_identified(self) -> bool:
        """By an id and a name, or by a numbered id in a sheet with no names, which no footer has."""
        identity = self.plan.identity
        if not identity.id or self.lacks_id or self.lacks_name:
            return False
        return bool(identity.names) or pattern_of(self.row.cell(identity.id.index)) in id_patterns(identity.id)

    @property
    def is_legend(self) -> bool:
        """Below the table and with no marks, it has words for an id or a number for a name, as a marking scheme has."""
        identity = self.plan.identity
        if not identity.id or not self.plan.marks or self.plan.subject_key:
            return False
        if not self.is_blank or not self.is_below_the_table:
            return False
        id, usual = self.row.cell(identity.id.index), id_patterns(identity.id)
        has_number_for_name = any(
            field.is_text and looks_numeric(self.row.cell(field.index)) for field in identity.names
        )
        return is_phrase(id, usual) or (has_number_for_name and pattern_of(id) not in usual)

    @property
    def is_staff(self) -> bool:
        roles = (self.row.cell(field.index) for field in self.plan.roles)
        return self.is_labelled("staff_name") or any(labels_row(role, "staff") for role in roles)

    @property
    def notes_an_absence(self) -> bool:
        remarks = [field for field in self.plan.remarks if "BC" not in field.values]  # Beside BC, AB is a grade.
        cells = (self.row.cell(field.index) for field in (*remarks, *self.plan.identity.names))
        return any(labels_row(cell, "absence_note") for cell in cells)

    @property
    def repeats_header(self) -> bool:
        """Over the marks, at least."""
        columns = [field.index for field in self.plan.marks] or list(range(len(self.row.cells)))
        for header in self.plan.header.rows:
            is_over_marks = all(self.row.cell(column) == header.cell(column) for column in columns)
            if self.row.cells == header.cells or (is_over_marks and (self.points == BAD).any()):
                return True
        return False

    @property
    def heads_another_table(self) -> bool:
        """Whether it names other subjects than the header does. Skipping it would put marks under the wrong one."""
        titles = {folded(field.title) for field in self.plan.marks}
        for field, points in zip(self.plan.marks, self.points, strict=True):
            cell = folded(self.row.cell(field.index))
            if points == BAD and cell != folded(field.title) and (cell in titles or kind_of(cell) == "subject"):
                return not self.has_marks
        return False

    @cached_property
    def has_marks(self) -> bool:
        return bool((self.points > BAD).any())

    @property
    def is_blank(self) -> bool:
        return bool((self.points == BLANK).all())

    @property
    def has_absence(self) -> bool:
        return bool((self.points == ABSENT).any())

    @property
    def has_only_zeros(self) -> bool:
        return self.has_marks and not self.points[self.points > BAD].any()

    @cached_property
    def sums_up(self) -> bool:
        """With no label at all, one sum is evidence enough."""
        for group in self.above.groups():
            is_sum = group.students > 2 and (self.points == group.sums)[self.points > BAD].all()
            if (is_sum and self.label == "none") or group.is_summed_up_by(self.points):
                return True
        return False

    def holds_extremes(self, greatest: bool) -> bool:
        return any(group.has_extremes(self.points, greatest) for group in self.above.groups())

    @property
    def may_be_full_marks(self) -> bool:
        """Round numbers that no student passes, or whole ones for each of several subjects."""
        highest = np.array([field.highest * POINT for field in self.plan.marks])
        is_whole = (self.points % POINT == 0) & (self.points >= highest)
        is_unpassed = np.count_nonzero(highest) > 2 and bool(is_whole[highest > 0].all())
        return is_unpassed or are_like_full_marks(self.points, self.plan)

    @property
    def is_plausible(self) -> bool:
        """Whether a student might have its figures: not far above the best, nor all close to the averages."""
        if are_like_full_marks(self.points, self.plan):
            return False
        if self.above.count and any(group.is_close_to_averages(self.points) for group in self.above.groups()):
            return False
        return self.is_within_scales

    @property
    def is_within_scales(self) -> bool:
        return all(mark <= 1.5 * POINT * field.scale for mark, field in zip(self.points, self.plan.marks, strict=True))

    @property
    def is_above_header(self) -> bool:
        return self.row.line <= self.plan.header.last_line

    @property
    def is_below_the_table(self) -> bool:
        """After a summary, or after the first gap below some students."""
        above = self.above
        if above.end_in_summary:
            return True
        if above.in_run < 2 or not above.first_of_run:
            return False
        last = above.last_few[-1]
        return last.gaps_above == above.first_of_run.gaps_above and self.row.line > last.line + 1
