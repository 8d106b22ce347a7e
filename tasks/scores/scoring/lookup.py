"""The join of students' marks with the standings."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tasks.core.stats.integers import BLANK
from tasks.core.stats.packing import Packing, SortedKeys
from tasks.scores.scoring.deviation import keys_among, paper_rows, strata
from tasks.scores.scoring.results import NOT_TAKEN, Scored
from tasks.scores.scoring.totals import Totalled


class StandingsLookup:
    """The standings are in order of their keys, so a batch is joined by searching one sorted array."""

    def __init__(self, standings: pa.Table, subjects: Sequence[str], figures: pa.Table) -> None:
        """`figures` has the average and sigma of each paper in turn."""
        self.standings = _with_papers(standings, subjects, figures)
        self._names = keys_among(self.standings.column_names)
        self._packing = Packing([standings[name] for name in self._names])
        self._keys = SortedKeys(self._packing.keys)

    def score(self, marks: Totalled) -> Scored:
        """Each of their marks has to be in the standings."""
        columns = {name: marks.students[name] for name in strata(marks.students.column_names)} | marks.cells()
        keys = self._packing([columns[name] for name in self._names])
        picks = np.full(keys.shape, NOT_TAKEN, np.int32)
        for subject, taken in enumerate(columns["points"] != BLANK):
            students = slice(None) if taken.all() else taken
            picks[subject, students] = self._keys.places(keys[subject, students])
        return Scored(marks.students, self.standings, picks.T)


def _with_papers(standings: pa.Table, subjects: Sequence[str], figures: pa.Table) -> pa.Table:
    """The result's columns from subject_id on. Where nearly every mark differs, the standings are as long as the
    result, so what a paper's marks share is held once."""
    papers, stretches = zip(*paper_rows(standings), strict=True)
    sizes = [rows.stop - rows.start for rows in stretches]
    paper = pa.array(np.arange(len(papers), dtype=np.min_scalar_type(-len(papers))).repeat(sizes))
    shared = {
        "subject_id": pa.array([id for _, id in papers], pa.int32()),
        "subject": pa.array([subjects[id] for _, id in papers]),
        "average": figures["average"].combine_chunks(),
        "sigma": figures["sigma"].combine_chunks(),
        "cohort": pa.array([cohort for cohort, _ in papers]),
    }
    columns = {}
    for name in dict.fromkeys(["subject_id", "subject", "points", "average", "sigma", *standings.column_names]):
        if name in shared:
            columns[name] = pa.DictionaryArray.from_arrays(paper, shared[name], safe=False)
        elif name in ("group", "band"):
            columns[name] = standings[name].combine_chunks().dictionary_encode()
        else:
            columns[name] = (
                standings[name].chunk(0) if standings[name].num_chunks == 1 else standings[name].combine_chunks()
            )
    return pa.table(columns)
