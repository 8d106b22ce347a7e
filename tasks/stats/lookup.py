"""The join of students' marks with the standings."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tasks.stats.deviation import keys_among, strata
from tasks.stats.packing import Packing, distinct
from tasks.stats.results import NOT_TAKEN, Scored
from tasks.stats.schemas import BLANK, Integers
from tasks.stats.totals import Totalled

REPEATED = ("subject_id", "subject", "average", "sigma", "group", "cohort")
LAST_STEPS = 6


class StandingsLookup:
    """The standings are in order of their keys, so a batch is joined by searching one sorted array."""

    def __init__(self, standings: Iterable[pa.Table], map: Callable[..., Any] = map) -> None:
        # Where nearly every mark differs, this is as long as the result. So what repeats is held once.
        table = pa.concat_tables(map(_encoded, standings))
        names, columns = table.column_names, table.columns
        del table  # Each column's pieces go as soon as they are joined.
        table = pa.table([*map(pa.ChunkedArray.combine_chunks, (columns.pop(0) for _ in names))], names=names)
        self.standings, self._names = table, keys_among(table.column_names)
        self._packing = Packing([table[name] for name in self._names])
        self._signposts = self._packing.keys[:: 2**LAST_STEPS].copy()

    def score(self, marks: Totalled) -> Scored:
        """With only those rows of the standings that these students need."""
        rows, picks = self.find(marks)
        return Scored(marks.students, self.standings.take(rows), picks)

    def find(self, marks: Totalled) -> tuple[Integers, npt.NDArray[np.int32]]:
        """The rows of the standings that are needed, and by student and subject the place among those."""
        columns = {name: marks.students[name] for name in strata(marks.students)} | marks.cells()
        keys = self._packing([columns[name] for name in self._names])
        if (taken := columns["points"] != BLANK).all():
            keys, picks = distinct(keys)
        else:
            picks = np.full(taken.shape, NOT_TAKEN, np.int32)
            keys, picks[taken] = distinct(keys[taken])
        return self._rows_of(keys), picks.T

    def _rows_of(self, keys: Integers) -> Integers:
        """`searchsorted`, with its last steps taken for all keys at once, so that their waits for memory overlap."""
        rows: Integers = (self._signposts.searchsorted(keys, "right") - 1) << LAST_STEPS
        for step in reversed(range(LAST_STEPS)):
            rows += (self._packing.keys.take(rows + 2**step, mode="clip") <= keys) * np.uint8(2**step)
        return np.minimum(rows, len(self._packing.keys) - 1)


def _encoded(table: pa.Table) -> pa.Table:
    columns = zip(table.column_names, table.columns, strict=True)
    return pa.table({name: column.dictionary_encode() if name in REPEATED else column for name, column in columns})
