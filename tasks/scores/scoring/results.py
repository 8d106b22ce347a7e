"""The result, with everything that repeats held once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.stats.integers import ABSENT, BLANK, Booleans, Integers
from tasks.scores.options.scoring import Scale
from tasks.scores.schemas import POINT
from tasks.scores.scoring.deviation import Paper
from tasks.scores.scoring.norm import Norm
from tasks.scores.scoring.scheme import Scheme, Subject
from tasks.scores.scoring.totals import Totalled, percent_of

NOT_TAKEN = -1
STUDENT_COLUMNS = ["student_id", "student_name"]


@dataclass(frozen=True)
class Scored:
    students: pa.Table
    standings: pa.Table
    """A row per distinct mark, with `points` and `full_marks` in millionths."""
    picks: npt.NDArray[np.int32]
    """By student and subject, the row of `standings`, or NOT_TAKEN."""

    @property
    def columns(self) -> list[str]:
        return result_columns(self.standings)

    def narrowed(self) -> "Scored":
        """With only those rows of the standings that these students have."""
        is_used = np.zeros(len(self.standings) + 1, bool)  # NOT_TAKEN picks the last.
        is_used[self.picks] = True
        rows = np.flatnonzero(is_used[:-1])
        places = np.full(len(is_used), NOT_TAKEN, np.int32)
        places[rows] = np.arange(len(rows))
        return Scored(self.students, self.standings.take(rows), places[self.picks])

    def endings(self) -> pa.Table:
        """The standings as the result has them: its columns from subject_id on."""
        return _endings(self.standings)

    def table(self) -> pa.Table:
        """Student by student, a row for each subject that they took."""
        return pa.table([decoded(column) for column in self.encoded_table().columns], names=self.columns)

    def encoded_table(self, students: slice = slice(None)) -> pa.Table:
        """The same, with dictionaries for what repeats."""
        people, picks = self.students[students], self.picks[students]
        taken = picks != NOT_TAKEN
        rows = pa.array(np.arange(len(people), dtype=np.int32).repeat(taken.sum(axis=1)))
        names = [people[name].combine_chunks() for name in STUDENT_COLUMNS]
        left = [pa.DictionaryArray.from_arrays(rows, each, safe=False) for each in names]
        right = _endings(pc.take(self.standings, picks[taken], boundscheck=False))
        return pa.table(left + right.columns, names=self.columns)


class Remarks(NamedTuple):
    """What a slip says beside a mark, though it changes nothing of what the mark is worth."""

    words: npt.NDArray[np.object_]
    estimated: Booleans
    dropped: Mapping[tuple[int, int], Booleans]

    @classmethod
    def on(cls, marks: Totalled) -> Self:
        words = np.full(marks.points.shape, None, object)
        if marks.words is not None:
            words[:, : marks.words.shape[1]] = marks.words
        estimated = np.zeros(marks.points.shape, bool) if marks.estimated is None else marks.estimated
        return cls(words, estimated, marks.dropped)

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([batch.words for batch in batches]),
            np.concatenate([batch.estimated for batch in batches]),
            {key: np.concatenate([batch.dropped[key] for batch in batches]) for key in batches[0].dropped},
        )


@dataclass(frozen=True)
class Results(Scored):
    """A whole exam. Each matrix has a row per student and a column per subject."""

    scheme: Scheme
    norms: dict[Paper, Norm]
    """What the scores were made with. A paper that nobody sat has none."""
    scales: dict[int, Scale]
    """By id, for the subjects and sums that have one."""
    remarks: Remarks
    reference: pa.Table
    """The tally that scores and ranks are measured against."""

    @property
    def subjects(self) -> list[Subject]:
        return self.scheme.subjects

    @cached_property
    def points(self) -> Integers:
        """In millionths, or ABSENT, or BLANK for a subject not taken."""
        return self.matrix("points", BLANK)

    @cached_property
    def provisional(self) -> Booleans:
        return self.matrix("provisional", False)

    @cached_property
    def full_marks(self) -> Integers:
        """In millionths, or ABSENT where they are not known."""
        return self.matrix("full_marks", ABSENT)

    @cached_property
    def percent(self) -> Integers:
        """The exact share of full marks, rounded down to millionths of a percent, or ABSENT where there is none."""
        return np.append(exact_percent(self.standings), ABSENT)[self.picks]

    @property
    def words(self) -> npt.NDArray[np.object_]:
        """The sheet's word for an absence, or None."""
        return self.remarks.words

    @property
    def estimated(self) -> Booleans:
        """Whether a formula put something in for an absence. Such a mark counts as any other does."""
        return self.remarks.estimated

    @cached_property
    def dropped(self) -> dict[int, Booleans]:
        """For each sum that has `drop`, by its id, the marks that it left out."""
        found: dict[int, Booleans] = {}
        for (sum_id, subject_id), students in self.remarks.dropped.items():
            found.setdefault(sum_id, np.zeros(self.picks.shape, bool))[:, subject_id] = students
        return found

    def matrix(self, column: str, otherwise: object) -> npt.NDArray[Any]:
        """One of the standings' columns. `otherwise` stands in where it is empty, not taken or not in use."""
        if column not in self.standings.column_names:
            return np.full(self.picks.shape, otherwise)
        values = decoded(self.standings[column])
        # NOT_TAKEN picks the last.
        values = pa.concat_arrays([*values.chunks, pa.nulls(1, values.type)])
        filled = values if otherwise is None else values.fill_null(otherwise)
        return np.asarray(filled.to_numpy(zero_copy_only=False)[self.picks])


def result_columns(standings: pa.Table) -> list[str]:
    return [*STUDENT_COLUMNS, *(name for name in standings.column_names if name not in ("full_marks", "percent"))]


def exact_percent(marks: pa.Table) -> Integers:
    """For rows of a tally or of the standings, which hold a percent only where their rounded figures give another."""
    if "full_marks" not in marks.column_names:
        return np.full(len(marks), ABSENT)
    held = marks["percent"].to_numpy()
    return np.where(held > BLANK, held, percent_of(marks["points"].to_numpy(), marks["full_marks"].to_numpy()))


def _endings(standings: pa.Table) -> pa.Table:
    points = standings["points"].to_numpy()
    endings = standings.select(result_columns(standings)[len(STUDENT_COLUMNS) :])
    whole_points = pa.array(points / POINT, mask=points == ABSENT)
    return endings.set_column(endings.column_names.index("points"), "points", whole_points)


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
