"""Cuts a table where its keys change, and copies nothing. For tables that are in order of a few keys, or nearly."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def runs(table: pa.Table, keys: Sequence[str]) -> list[slice]:
    """The stretches of neighbouring rows that share their keys."""
    ends = (pc.run_end_encode(table[name].combine_chunks()).run_ends.to_pylist() for name in keys)
    return [slice(start, stop) for start, stop in pairwise(sorted({0, len(table)}.union(*ends)))]


def keyed_runs(table: pa.Table, keys: Sequence[str]) -> list[tuple[tuple[Any, ...], slice]]:
    """Each of those stretches with its keys."""
    found = runs(table, keys)
    firsts = np.array([rows.start for rows in found], np.int64)
    columns = [table[name].take(firsts).to_pylist() for name in keys]
    return [(tuple(column[place] for column in columns), rows) for place, rows in enumerate(found)]
