"""Several columns as one integer that sorts as they do, so that numpy can sort, merge and search rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.stats.integers import BLANK, Integers

Column: TypeAlias = npt.NDArray[Any] | pa.ChunkedArray
"""Integers or booleans, in shapes that broadcast together, or Arrow's strings."""
Coder = Callable[[Any], Integers]
FITS = 2**63
SAMPLE = 2000
KEYS_PER_BUCKET = 2
FEWEST_BUCKETS = 1 << 14


class Packing:
    """Made from some rows, it packs any rows whose values occur among those. ABSENT and BLANK pack alike."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._digits: list[tuple[Coder | None, int, Coder]] = []
        keys, size = np.zeros(1, np.int64), 1
        for column in map(_plain, columns):
            code, base = _by_place(column) if isinstance(column, pa.ChunkedArray) else _by_size(column)
            shrink = None
            if size * base >= FITS:
                shrink, size = _by_place(keys)
            if size * base >= FITS:
                code, base = _by_place(column)
            self._digits.append((shrink, base, code))
            keys, size = _appended(keys, column, shrink, base, code), size * base
        self.keys = keys
        """Those of the rows that it was made from."""

    def __call__(self, columns: Sequence[Column]) -> Integers:
        keys = np.zeros(1, np.int64)
        for column, digit in zip(map(_plain, columns), self._digits, strict=True):
            keys = _appended(keys, column, *digit)
        return keys


def packed(table: pa.Table, names: Sequence[str]) -> Integers:
    return np.broadcast_to(Packing([table[name] for name in names]).keys, len(table))


def sorted_runs(keys: Integers) -> tuple[Integers, Integers]:
    """The order that sorts the keys, and the places in it at which each distinct key starts."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)) << bits < FITS:
        # Sorting numbers is several times quicker than sorting by them, so each key carries its place along.
        ordered = keys << bits
        ordered |= np.arange(len(keys))
        ordered.sort()
        order = ordered & (2**bits - 1)
        ordered >>= bits
    else:
        ordered = keys[order := np.argsort(keys)]
    is_first = np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return order, np.flatnonzero(is_first)


class SortedKeys:
    """Finds keys as `searchsorted` does, several times sooner: a key's top bits say where to start looking."""

    def __init__(self, keys: Integers) -> None:
        """They are distinct, ascending and not negative."""
        self._keys = keys
        buckets = max(len(keys) // KEYS_PER_BUCKET, FEWEST_BUCKETS)
        self._shift = (int(keys[-1]) // buckets).bit_length()
        sizes = np.bincount(keys >> self._shift)
        self._starts = sizes.cumsum() - sizes
        self._steps = [1 << bit for bit in reversed(range(int(sizes.max() - 1).bit_length()))]

    def places(self, wanted: Integers) -> Integers:
        """Of keys that are here. It is a binary search within each one's bucket, for all of them at once."""
        places: Integers = self._starts.take(wanted >> self._shift)
        for step in self._steps:
            places += step * (self._keys[step:].take(places, mode="clip") <= wanted)
        return np.minimum(places, len(self._keys) - 1)


def counted(keys: Integers) -> tuple[Integers, Integers]:
    """For each distinct key in order, a place at which it occurs, and how often it does."""
    # Hashing is several times quicker than sorting while its table is small, and slower once it is not.
    if len(keys) <= SAMPLE or len(_counts_in_sample(keys)) > 0.75 * SAMPLE:
        order, starts = sorted_runs(keys)
        return order[starts], np.diff(starts, append=len(keys))
    encoded = pc.dictionary_encode(keys)
    codes, order = encoded.indices.to_numpy(), np.argsort(encoded.dictionary.to_numpy())
    # Keys are numbered as they first appear, so each is where the highest number so far reaches its own.
    places = np.maximum.accumulate(codes).searchsorted(np.arange(len(order), dtype=codes.dtype))
    return places[order], np.bincount(codes)[order]


def seldom_repeat(keys: Integers) -> bool:
    """Whether most keys have at most a few twins, judged as by shared birthdays. One common key does not sway it."""
    return len(keys) > SAMPLE and int((_counts_in_sample(keys) > 1).sum()) * len(keys) < 2 * SAMPLE**2


def _counts_in_sample(keys: Integers) -> Integers:
    _, starts = sorted_runs(keys[np.arange(SAMPLE) * len(keys) // SAMPLE])
    return np.diff(starts, append=SAMPLE)


def _appended(keys: Integers, column: Column, shrink: Coder | None, base: int, code: Coder) -> Integers:
    before, digit = (shrink(keys) if shrink else keys), code(column)
    before *= base
    # In place where the shapes allow, since these can be as long as the result.
    return np.add(before, digit, out=digit if digit.shape == np.broadcast(before, digit).shape else None)


def _plain(column: Column) -> Column:
    if not isinstance(column, pa.ChunkedArray):
        return column
    is_numbers = pa.types.is_primitive(column.type.value_type if pa.types.is_dictionary(column.type) else column.type)
    return np.asarray(column) if is_numbers else column


def _by_size(column: npt.NDArray[Any]) -> tuple[Coder, int]:
    """Codes a value by its distance from the lowest, which needs no search."""
    if not column.size or (high := int(column.max())) <= BLANK:
        return partial(_above, 0), 1
    if (low := int(column.min())) <= BLANK:
        low = int(column.min(initial=high, where=column > BLANK))
    return partial(_above, low - 1), high - low + 2


def _above(floor: int, column: npt.NDArray[Any]) -> Integers:
    codes: Integers = np.maximum(column, np.int64(floor))
    codes -= floor
    return codes


def _by_place(column: Column) -> tuple[Coder, int]:
    """Codes a value by its place among the distinct ones."""
    if isinstance(column, pa.ChunkedArray):
        labels = column.unique().cast(pa.string()).sort()
        return partial(_label_places, labels), len(labels)
    values = np.unique(np.maximum(column, np.int64(BLANK)))
    return values.searchsorted, len(values)


def _label_places(labels: pa.Array, column: pa.ChunkedArray) -> Integers:
    return np.array(pc.index_in(column, labels).fill_null(0), np.int64)
