"""The grand total and the named sums, each of which becomes one more subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.errors import BadInput
from tasks.options import ScoreOptions
from tasks.stats.schemas import ABSENT, BLANK, Integers, Marks

TOTAL_NAMES = {"ja": "合計", "zh": "总分", "en": "Total"}


def subjects_sat(marks: Marks) -> dict[str, set[int]]:
    """For each cohort, the subjects in which any of these students has a mark. With no cohorts, the key is ''."""
    present = marks.points > BLANK
    if "cohort" not in marks.students.column_names:
        return {"": set(np.flatnonzero(present.any(axis=0)).tolist())}
    cohorts = marks.students["cohort"].combine_chunks().dictionary_encode()
    sat = np.zeros((len(cohorts.dictionary), present.shape[1]), bool)
    students, subjects = np.nonzero(present)
    sat[cohorts.indices.to_numpy()[students], subjects] = True
    return {
        name: set(np.flatnonzero(row).tolist()) for name, row in zip(cohorts.dictionary.to_pylist(), sat, strict=True)
    }


@dataclass(frozen=True)
class Totals:
    subjects: list[str]
    """The sheet's subjects, then the sums; a subject's id is its position here."""
    parts: list[list[int]]
    """The subjects that make up each sum."""
    cohorts: pa.Array
    excused: np.ndarray[tuple[int, int], np.dtype[np.bool_]]
    """By cohort and subject: whether a student without that mark still gets a sum."""

    @classmethod
    def plan(
        cls, subjects: Sequence[str], language: str, sat: Mapping[str, Sequence[int]], options: ScoreOptions
    ) -> Self:
        names, parts = list(subjects), []
        if len(subjects) > 1:
            if (total := TOTAL_NAMES[options.language or language]) in names:
                raise BadInput(f"a subject is called {total}, as the sum is. Rename it, or leave it out of --subjects.")
            names.append(total)
            parts.append(list(range(len(subjects))))
        for name, members in options.totals.items():
            _check_sum(name, members, subjects, taken=names)
            names.append(name)
            parts.append([subjects.index(member) for member in members])
        excused = np.ones((len(sat), len(subjects)), bool)
        if options.total_rule != "sum-present":
            for row, required in zip(excused, sat.values(), strict=True):
                row[list(required)] = False
        return cls(names, parts, pa.array(list(sat), pa.string()), excused)

    def added_to(self, marks: Marks) -> Integers:
        """The points, with a further column for each sum."""
        students, subjects = marks.points.shape
        # A row per subject, so that the sums run along memory.
        points = np.empty((len(self.subjects), students), np.int64)
        points[:subjects] = marks.points.T
        absent = points[:subjects] == ABSENT
        earned = np.where(absent, 0, points[:subjects])
        missed = absent & ~self.excused[self._cohort_of(marks.students)].T
        for total, parts in zip(points[subjects:], self.parts, strict=True):
            earned[parts].sum(axis=0, out=total)
            total[missed[parts].any(axis=0) | absent[parts].all(axis=0)] = ABSENT
        return points.T

    def _cohort_of(self, students: pa.Table) -> Integers:
        if "cohort" not in students.column_names:
            return np.zeros(1, np.int64)
        return np.asarray(pc.index_in(students["cohort"], self.cohorts))


def _check_sum(name: str, members: Sequence[str], subjects: Sequence[str], taken: Sequence[str]) -> None:
    if name in taken:
        raise BadInput(f"--totals: {name} is already the name of a subject or the total. Give the sum another name.")
    for member in members:
        if member not in subjects:
            raise BadInput(f"--totals: {name} has {member}, which is none of the subjects: {', '.join(subjects)}")
        if members.count(member) > 1:
            raise BadInput(f"--totals: {name} has {member} twice.")
