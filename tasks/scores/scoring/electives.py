"""What the pattern of blanks says: which subjects look like electives, and who took an unusual number of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tasks.core.messages import Message, WayOut, first_few
from tasks.core.stats.integers import BLANK, Booleans, Integers
from tasks.scores.options.scoring import ScoreOptions
from tasks.scores.schemas import Marks
from tasks.scores.scoring.scheme import Scheme
from tasks.scores.scoring.totals import electives_taken, sat_by_cohort, student_label

MOST_NAMED = 40
"""A class's worth. Beyond that, students are only counted."""
OFTEN_BLANK = 0.2
"""More than are ever away on the day."""
NEARLY_ALL = 0.9
MOST = 0.6


class Takers(NamedTuple):
    """The students of one cohort who took one number of electives."""

    cohort: str
    electives: int
    students: int
    named: list[str]


def takers(marks: Marks, scheme: Scheme) -> list[Takers]:
    taken = electives_taken(marks, scheme)
    has_cohorts = "cohort" in marks.students.column_names
    cohorts = marks.students["cohort"] if has_cohorts else pa.repeat("", len(taken))
    table = pa.table({"cohort": cohorts, "taken": taken, "row": np.arange(len(taken))})
    table = table.filter(_have_marks(marks))
    grouped = table.group_by(["cohort", "taken"], use_threads=False).aggregate([("row", "list")])
    found = []
    for cohort, count, rows in zip(*grouped.to_pydict().values(), strict=True):
        named = [student_label(marks.students, row) for row in rows[:MOST_NAMED]]
        found.append(Takers(cohort, count, len(rows), named))
    return found


def _have_marks(marks: Marks) -> Booleans:
    """The others have no total, whatever a blank means."""
    return np.asarray((marks.points > BLANK).any(axis=1))


def gathered(batches: Iterable[list[Takers]]) -> list[Takers]:
    """One for each cohort and number of electives."""
    found: dict[tuple[str, int], Takers] = {}
    for batch in batches:
        for more in batch:
            before = found.get((more.cohort, more.electives), more._replace(students=0, named=[]))
            named = (before.named + more.named)[:MOST_NAMED]
            found[more.cohort, more.electives] = more._replace(students=before.students + more.students, named=named)
    return [found[key] for key in sorted(found)]


def usual_choices(everyone: Iterable[Takers]) -> dict[str, int]:
    """For each cohort, the commonest number of electives, or the larger of two that are as common."""
    rarest_first = sorted(everyone, key=lambda each: (each.students, each.electives))
    return {each.cohort: each.electives for each in rarest_first}


def unusual_choices(everyone: Iterable[Takers], usual: Mapping[str, int]) -> list[Message]:
    """A line for each number of electives other than the usual one, with those who took it."""
    return [
        Message(
            "most students took {usual} of the electives, but {count} took {taken}: {students}",
            kind="unusual_electives",
            usual=usual[cohort],
            count=students,
            taken=electives,
            students=first_few(named, MOST_NAMED, students),
        )
        for cohort, electives, students, named in everyone
        if electives != usual[cohort]
    ]


def unusual_totals(everyone: list[Takers], usual: Mapping[str, int]) -> Message:
    """Asks about totals that hold more or fewer subjects than those that they would be ranked with."""
    as_usual = sum(each.students for each in everyone if each.electives == usual[each.cohort])
    ways_out = [
        WayOut("To give those students no total", {"unusual_electives": "no-total"}),
        WayOut("To add up what they took", {"unusual_electives": "keep"}),
    ]
    if as_usual < MOST * sum(each.students for each in everyone):
        ways_out.reverse()
    return Message(
        "some totals would hold more or fewer subjects than the others. If a student was absent, write so in the cell.",
        *ways_out,
        kind="unusual_electives",
        details=unusual_choices(everyone, usual),
    )


def blank_patterns(marks: Marks, scheme: Scheme) -> Counter[bytes]:
    """How many students have each pattern of blanks in the subjects that their cohort sat, packed into bits."""
    blank = ((marks.points == BLANK) & sat_by_cohort(marks.students, scheme).T)[_have_marks(marks)]
    packed = np.ascontiguousarray(np.packbits(blank, axis=1))
    patterns, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_counts=True)
    return Counter(dict(zip(patterns.tolist(), counts.tolist(), strict=True)))


class Blanks:
    """Blanks that leave most students with no total."""

    def __init__(self, patterns: Counter[bytes], scheme: Scheme) -> None:
        packed = np.frombuffer(b"".join(patterns), np.uint8).reshape(len(patterns), -1)
        self._subjects = np.array(scheme.on_the_sheet)
        self._blank = np.unpackbits(packed, axis=1, count=len(self._subjects)).astype(bool)
        self._students = np.array(list(patterns.values()))
        self._declared = np.isin(self._subjects, scheme.electives)
        self._likely = _like_electives(self._blank, self._students) | self._declared
        self._took_as_many = _took_as_many(self._blank[:, self._likely], self._students)

    def _without_total(self, optional: Booleans) -> int:
        return int(self._students[self._blank[:, ~optional].any(axis=1)].sum())

    def _leave_most(self, optional: Booleans) -> bool:
        return bool(2 * self._without_total(optional) > self._students.sum())

    @property
    def _are_electives(self) -> bool:
        """Students choose as many electives as each other, while missing work is scattered."""
        is_usual = self._took_as_many >= MOST * self._students.sum()
        return bool(is_usual) and not self._leave_most(self._likely)

    def settled_by(self, optional: Collection[str]) -> list[str]:
        """The electives, if nearly all took as many and the sheet's own total passes over the others.

        Any sum passes over blanks, even in a subject that is half entered, so that alone settles nothing.
        """
        passed_over = np.isin(self._subjects, list(optional)) | self._declared
        is_even = self._are_electives and self._took_as_many >= NEARLY_ALL * self._students.sum()
        if is_even and self._leave_most(self._declared) and passed_over[self._likely].all():
            return list(self._subjects[self._likely].tolist())
        return []

    def questions(self) -> Iterator[Message]:
        if not self._leave_most(self._declared):
            return
        ways_out = [
            WayOut("To add up whatever marks there are", {"total_rule": "sum-present"}),
            WayOut("If they are absences, and those students get no total", {"blanks": "absent"}),
        ]
        if (self._likely & ~self._declared).any():
            electives = WayOut("If a blank there means not taken", {"electives": self._subjects[self._likely].tolist()})
            ways_out.insert(0 if self._are_electives else 1, electives)
        yield Message(
            "{count} of {students} students would have no total, since a blank counts as an absence.",
            *ways_out,
            kind="missing_totals",
            count=self._without_total(self._declared),
            students=self._students.sum(),
        )


def settled_blanks(scheme: Scheme, options: ScoreOptions) -> Iterator[Message]:
    """Says so where the sheet's own total, and no flag, has settled what a blank means."""
    if len(scheme.electives) > len(options.electives) and not options.norms:
        yield Message("as in the sheet's own total, a blank means not taken in {subjects}", subjects=scheme.electives)


def _like_electives(blank: Booleans, students: Integers) -> Booleans:
    """A subject is often blank, or just those who lack it have another instead. `blank` has a row per pattern."""
    lacking, having = students @ blank, students @ ~blank
    instead = (blank.T * students.astype(float)) @ ~blank
    swapped = (instead > 0) & (instead >= NEARLY_ALL * np.maximum(lacking[:, None], having))
    likely = np.asarray((lacking > 0) & (swapped.any(axis=1) | (lacking >= OFTEN_BLANK * students.sum())))
    # One that most choose is seldom blank. It belongs if nearly all have then taken the same number.
    widest = likely
    for subject in np.flatnonzero((lacking > 0) & ~likely):
        wider = widest | (np.arange(len(likely)) == subject)
        if _took_as_many(blank[:, wider], students) > _took_as_many(blank[:, widest], students):
            widest = wider
    is_even = _took_as_many(blank[:, widest], students) >= NEARLY_ALL * students.sum()
    return widest if likely.any() and is_even else likely


def _took_as_many(blank: Booleans, students: Integers) -> int:
    """The most students who have one number of these subjects, other than none."""
    return int(np.bincount((~blank).sum(axis=1), students)[1:].max(initial=0))
