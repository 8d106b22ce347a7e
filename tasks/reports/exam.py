"""One exam's result, arranged for showing: by cohort, by paper, and by student."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from tasks.options import ScoreOptions
from tasks.ordering import natural
from tasks.readings import SheetReading
from tasks.reports import exact, figures
from tasks.reports.labels import labels
from tasks.stats.deviation import MEAN_SCORE, SCORE_PER_SIGMA
from tasks.stats.schemas import ABSENT, POINT, Integers
from tasks.stats.tally import Tally

SMALL_COHORT = 30


@dataclass(frozen=True)
class Subject:
    id: int
    name: str
    kind: Literal["subject", "total", "sum"]

    @property
    def is_sum(self) -> bool:
        return self.kind != "subject"


class Paper:
    """One subject as one cohort sat it."""

    def __init__(self, subject: Subject, marks: Tally, absent: int, groups: dict[str, Tally], sample: bool) -> None:
        self.subject, self.marks, self.absent = subject, marks, absent
        self.groups = {group: sat for group, sat in groups.items() if sat.count}
        self.mean, self.sigma = exact.mean(marks), exact.sigma(marks, sample)
        self.places = min(1 - math.floor(math.log10(self.sigma)), 6) if self.sigma and self.sigma < 1 else 1
        """Decimals for the average and sigma. Marks on a small scale need more than one to show a spread."""
        self.average = figures.fixed(self.mean, self.places)

    @cached_property
    def scores(self) -> dict[int, Decimal]:
        """By each distinct mark, in millionths."""
        return {points: self._score(Fraction(points, POINT)) for points in self.marks.values.tolist()}

    def group_average(self, group: str) -> str:
        return figures.fixed(exact.mean(self.groups[group]), self.places)

    def group_score(self, group: str) -> Decimal:
        return self._score(exact.mean(self.groups[group]))

    def _score(self, points: Fraction) -> Decimal:
        sigmas = (points - self.mean) / self.sigma if self.sigma else Fraction(0)
        return figures.half_up(MEAN_SCORE + SCORE_PER_SIGMA * sigmas)


@dataclass(frozen=True)
class Cohort:
    name: str
    groups: dict[str, int]
    """The size of each."""
    papers: list[Paper]
    """Only those that someone sat."""

    @property
    def headline(self) -> Paper | None:
        """The paper that stands for the whole exam: the total, or the only subject."""
        totals = [paper for paper in self.papers if paper.subject.kind == "total"]
        subjects = [paper for paper in self.papers if not paper.subject.is_sum]
        return totals[0] if totals else subjects[0] if len(subjects) == 1 else None


@dataclass(frozen=True, slots=True, eq=False)
class Standing:
    """What one mark on one paper is worth. Everyone with that mark shares it."""

    paper: Paper | None
    """None where the subject is not one of the cohort's."""
    shown_points: str
    points: float | None = None
    score: Decimal | None = None
    """Rounded as it is shown."""
    rank: int | None = None

    @property
    def sat(self) -> bool:
        return self.score is not None

    @property
    def shown_score(self) -> str:
        return "" if self.score is None else str(self.score)


@dataclass(frozen=True)
class Division:
    """Students divided into classes or cohorts."""

    names: list[str]
    codes: Integers

    @classmethod
    def of(cls, values: Sequence[str]) -> Self:
        names = sorted(set(values), key=natural)
        code = {name: place for place, name in enumerate(names)}
        return cls(names, np.array([code[value] for value in values], np.int64))

    def name_of(self, student: int) -> str:
        return self.names[int(self.codes[student])]

    def split(self, students: Integers) -> Iterator[tuple[str, Integers]]:
        """The given students, part by part, keeping their order within each."""
        ordered = students[np.argsort(self.codes[students], kind="stable")]
        codes, starts = np.unique(self.codes[ordered], return_index=True)
        return zip([self.names[code] for code in codes], np.split(ordered, starts[1:]), strict=True)


class Exam:
    """`scores` is the result table, which has a row for every student and subject, student by student."""

    def __init__(
        self, title: str, scores: pa.Table, reading: SheetReading, options: ScoreOptions, cohort_label: str = ""
    ) -> None:
        self.title, self.reading, self.options, self.cohort_label = title, reading, options, cohort_label
        self.language: str = options.language or reading.language
        self.size = reading.students
        width = len(scores) // self.size
        self.subjects = _subjects(scores["subject"][:width].to_pylist(), len(reading.subjects))

        students = scores.take(np.arange(0, len(scores), width))
        self.ids, self.names = _texts(students, "student_id"), _texts(students, "student_name")
        self.by_group, self.by_cohort = Division.of(_texts(students, "group")), Division.of(_texts(students, "cohort"))
        self.has_groups, self.has_cohorts = ("group" in scores.column_names), ("cohort" in scores.column_names)
        self.has_names = any(self.names)

        # Each of these has a row per student and a column per subject.
        self._points = _millionths(scores["points"]).reshape(-1, width)
        self._ranks = scores["rank"].fill_null(0).to_numpy().reshape(-1, width)
        self.group_ranks = (
            scores["group_rank" if self.has_groups else "rank"].fill_null(0).to_numpy().reshape(-1, width)
        )
        self.picks: Integers = np.empty((self.size, width), np.int64)
        """The place in that subject's `standings`."""

        self.standings: list[list[Standing]] = [[] for _ in self.subjects]
        everyone = self.by_cohort.split(np.arange(self.size))
        self.cohorts = {name: self._add_cohort(name, members) for name, members in everyone}

    @property
    def group_count(self) -> int:
        return sum(len(cohort.groups) for cohort in self.cohorts.values()) if self.has_groups else 0

    def standings_of(self, student: int) -> list[Standing]:
        return [of_subject[pick] for of_subject, pick in zip(self.standings, self.picks[student].tolist(), strict=True)]

    def _add_cohort(self, name: str, members: Integers) -> Cohort:
        groups = dict(self.by_group.split(members))
        papers = [self._paper(subject, members, groups) for subject in self.subjects]
        for subject, paper in zip(self.subjects, papers, strict=True):
            points, first, picks = np.unique(self._points[members, subject.id], return_index=True, return_inverse=True)
            self.picks[members, subject.id] = len(self.standings[subject.id]) + picks
            distinct = zip(points.tolist(), self._ranks[members[first], subject.id].tolist(), strict=True)
            self.standings[subject.id] += [self._standing(paper, *mark) for mark in distinct]
        return Cohort(name, {group: len(students) for group, students in groups.items()}, list(filter(None, papers)))

    def _paper(self, subject: Subject, members: Integers, groups: dict[str, Integers]) -> Paper | None:
        points = self._points[:, subject.id]
        if not (marks := Tally.of(points[members], POINT)).count:
            return None
        by_group = {group: Tally.of(points[students], POINT) for group, students in groups.items()}
        return Paper(subject, marks, len(members) - marks.count, by_group, sample=self.options.sigma == "sample")

    def _standing(self, paper: Paper | None, points: int, rank: int) -> Standing:
        if paper is None:
            return Standing(None, "")
        if points == ABSENT:
            return Standing(paper, figures.NOTHING if paper.subject.is_sum else labels(self.language)["absent"])
        return Standing(paper, figures.plain(points / POINT), points / POINT, paper.scores[points], rank)


def _subjects(names: list[str], on_the_sheet: int) -> list[Subject]:
    total = on_the_sheet if on_the_sheet > 1 else None
    return [
        Subject(id, name, "subject" if id < on_the_sheet else "total" if id == total else "sum")
        for id, name in enumerate(names)
    ]


def _texts(students: pa.Table, column: str) -> list[str]:
    return list(students[column].to_pylist()) if column in students.column_names else [""] * len(students)


def _millionths(points: pa.ChunkedArray) -> Integers:
    scaled: Integers = np.nan_to_num(np.round(points.to_numpy() * POINT), nan=ABSENT).astype(np.int64)
    return scaled
