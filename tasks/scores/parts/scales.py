"""Whether the parts that share a subject mark it out of the same."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from tasks.core.messages import Message, WayOut
from tasks.core.stats.integers import BLANK, Integers
from tasks.scores.options.parts import SHEET
from tasks.scores.options.sheet import KEPT_MARK
from tasks.scores.parts.matching import ExamFlags, Matching, Part, unlikely
from tasks.scores.parts.subjects import Subjects, is_among
from tasks.scores.schemas import POINT
from tasks.scores.sheets.marks import as_text

PERCENT = 100
FEWEST_COMPARED = 5
ENOUGH_FOR_A_MEDIAN = 10
NARROWER = 0.6
"""A part whose marks are no more than this share of another's may be out of less, as 50 is beside 100."""


class Paper(NamedTuple):
    """One subject in one part."""

    part: Part
    marks: Integers
    full: float | None
    is_percent: bool


class Scales:
    def __init__(self, subjects: Subjects, flags: ExamFlags) -> None:
        self._flags = flags
        self._papers: dict[str, list[Paper]] = defaultdict(list)
        for part, columns in subjects.items():
            for name, column in columns.items():
                header, points = part.reading.subjects[column], part.marks.points[:, column]
                full, is_percent = part.reading.full_marks.get(header), header in part.reading.in_percent
                self._papers[name].append(Paper(part, points[points > BLANK], full, is_percent))
        self.full_marks: dict[str, float] = {}
        """What one part states holds for all."""
        for subject, papers in self._papers.items():
            for paper in papers:
                if paper.full is not None:
                    self.full_marks.setdefault(subject, paper.full)

    def questions(self, late: Collection[Part], cohorts: list[str], matching: Matching) -> Iterator[Message]:
        for subject, papers in self._papers.items():
            if question := self._other_full_marks(subject, papers) or _percent_beside_points(subject, papers):
                yield question
                continue
            yield from self._above_full_marks(subject, papers)
            by_cohort = defaultdict(list)
            for paper in papers:
                if len(paper.marks) >= FEWEST_COMPARED and paper.part not in late:
                    by_cohort[cohorts[matching.students[paper.part][0]]].append(paper)
            for compared in by_cohort.values():
                yield from self._far_below_the_rest(subject, compared)

    def _other_full_marks(self, subject: str, papers: list[Paper]) -> Message | None:
        stated = [paper for paper in papers if paper.full is not None]
        for paper in stated:
            if paper.full != self.full_marks[subject]:
                return Message(
                    "{subject} is out of {one:g} in {first}, but out of {other:g} in {second}, so the marks do not "
                    "compare. Correct one, or give the two subjects different names.",
                    kind="other_scale",
                    subject=subject,
                    one=self.full_marks[subject],
                    first=stated[0].part.label,
                    other=paper.full,
                    second=paper.part.label,
                )
        return None

    def _above_full_marks(self, subject: str, papers: list[Paper]) -> Iterator[Message]:
        """A part that states its full marks has been asked about its own."""
        full = self.full_marks.get(subject)
        for paper in papers:
            if not full or paper.full:
                continue
            marks = np.unique(paper.marks[paper.marks > full * POINT]).tolist()
            if over := [as_text(mark) for mark in marks if not self._is_kept(subject, mark)]:
                kept = [*self._flags.keep_marks, *(f"{subject}={mark}" for mark in over)]
                question = Message(
                    "{value} is above the full marks of {full}, which another sheet states. Correct the one that is "
                    "wrong.",
                    WayOut("If the marks are right", {"keep_marks": kept}),
                    kind="other_scale",
                    value=over[::-1][:5],
                    full=f"{full:g}",
                )
                yield question.at(file=paper.part.label, column=subject)

    def _is_kept(self, subject: str, mark: int) -> bool:
        for kept in filter(None, map(KEPT_MARK.fullmatch, self._flags.keep_marks)):
            least, most = Decimal(kept["least"]), Decimal(kept["most"] or kept["least"])
            if is_among(kept["subject"], [subject]) and least * POINT <= mark <= most * POINT:
                return True
        return False

    def _far_below_the_rest(self, subject: str, papers: list[Paper]) -> Iterator[Message]:
        high = max(papers, key=lambda paper: paper.marks.max())
        low = [paper for paper in papers if _is_far_below(paper, high)]
        low = [paper for paper in low if not self._flags.keeps(paper.part, about=subject)]
        if not low:
            return
        # Where one part stands out above all the others, that is the one to keep.
        odd = [high] if len(low) > 1 and len(low) == len(papers) - 1 else low
        if self._flags.keeps(*(paper.part for paper in odd), about=subject):
            return
        items = [f"{paper.part.key}={subject}" for paper in odd]
        ways_out = [self._flags.keeping(Message("If all are out of the same"), *items)]
        if not self._flags.cohort_by:
            ways_out.append(WayOut("To score each sheet by itself", {"cohort_by": SHEET}))
        yield Message(
            "{subject} goes up to {low} in {first}, but to {high} in {second}. If they are out of different totals, "
            "convert one.",
            *map(unlikely, ways_out),
            kind="other_scale",
            subject=subject,
            low=as_text(max(int(paper.marks.max()) for paper in low)),
            first=[paper.part.label for paper in low],
            high=as_text(int(high.marks.max())),
            second=high.part.label,
        )


def _is_far_below(low: Paper, high: Paper) -> bool:
    best, median = low.marks.max(), np.median(high.marks)
    if best <= 0:  # As a form has it before the marks are typed.
        return bool(best == 0 < median)
    if (low.full and high.full) or best > NARROWER * high.marks.max():
        return False
    are_many = min(len(low.marks), len(high.marks)) >= ENOUGH_FOR_A_MEDIAN
    return bool(best < median or (are_many and np.median(low.marks) <= NARROWER * median))


def _percent_beside_points(subject: str, papers: list[Paper]) -> Message | None:
    percent = [paper for paper in papers if paper.is_percent]
    points = [paper for paper in papers if not paper.is_percent and paper.full != PERCENT and len(paper.marks)]
    if not percent or not points:
        return None
    question = Message(
        "{subject} is in percent in {first}, but in points in {second}. Write both the same way.",
        kind="other_scale",
        subject=subject,
        first=percent[0].part.label,
        second=points[0].part.label,
    )
    out_of_100 = WayOut("If the points are out of 100", {"full_marks": PERCENT})
    return question if points[0].full else question.offering(out_of_100)
