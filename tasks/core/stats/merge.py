"""Aggregation by key whose result does not depend on how the rows were split or ordered."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from tasks.core.stats.packing import packed, sorted_runs
from tasks.core.stats.runs import keyed_runs

ROWS_PER_PIECE = 200_000


@dataclass(frozen=True)
class Merge:
    """Keys are integers or strings, never null; the other columns are 64-bit integers."""

    keys: tuple[str, ...]
    sums: tuple[str, ...] = ()
    minimums: tuple[str, ...] = ()
    maximums: tuple[str, ...] = ()
    rows_worth_merging: int = 0
    """Where early merges would save little memory, an engine lets this many rows gather first."""

    def __call__(self, table: pa.Table) -> pa.Table:
        """One row per key, in no order, under the same column names: results can be joined and merged again."""
        kinds = {"sum": self.sums, "min": self.minimums, "max": self.maximums}
        measures = [(name, kind) for kind, names in kinds.items() for name in names]
        merged = table.group_by(list(self.keys), use_threads=False).aggregate(measures)
        return merged.rename_columns({f"{name}_{kind}": name for name, kind in measures})

    def sort(self, table: pa.Table) -> pa.Table:
        """Puts what was merged in order of key."""
        return table.sort_by([(key, "ascending") for key in self.keys])

    def apart(self, table: pa.Table) -> list[pa.Table]:
        """Pieces that share no key, and so can be merged side by side. In order of key."""
        return [table]


class SortingMerge(Merge):
    """For sums only. Its rows come in order of key, and far sooner than by hashing where few keys repeat."""

    def __call__(self, table: pa.Table) -> pa.Table:
        table = table.select([*self.keys, *self.sums]).combine_chunks()
        keys = packed(table, self.keys)
        if (keys[1:] > keys[:-1]).all():
            return table
        order, starts = sorted_runs(keys)
        firsts = order.take(starts)
        sums = {name: np.add.reduceat(table[name].to_numpy().take(order), starts) for name in self.sums}
        return pa.table({name: table[name].take(firsts) for name in self.keys} | sums)

    def sort(self, table: pa.Table) -> pa.Table:
        return table

    def apart(self, table: pa.Table) -> list[pa.Table]:
        """Quick where the first key comes in long runs, as it does in a table that is made of merged ones."""
        if len(table) <= ROWS_PER_PIECE:
            return [table]
        found = keyed_runs(table, self.keys[:1])
        keys = sorted({key for key, _ in found})
        keys_per_piece = max(len(keys) * ROWS_PER_PIECE // len(table), 1)
        piece_of = {key: place // keys_per_piece for place, key in enumerate(keys)}
        parts = defaultdict(list)
        for piece, neighbours in groupby(found, lambda run: piece_of[run[0]]):
            stretches = [rows for _, rows in neighbours]
            parts[piece].append(table[stretches[0].start : stretches[-1].stop])
        return [pa.concat_tables(parts[piece]) for piece in sorted(parts)]
