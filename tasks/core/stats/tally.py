"""A tally: how often each value occurs. Every statistic follows from it exactly, and is rounded once."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import isqrt, prod
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from tasks.core.stats.integers import BLANK, Integers
from tasks.core.stats.merge import SortingMerge
from tasks.core.stats.runs import keyed_runs

_ROOT_SCALE = 10**50
_FEW_ROWS = 200


@dataclass(frozen=True)
class Tally:
    """Statistics are in whole units (points, characters), and NaN where there are too few values to have them."""

    values: Integers
    """Distinct and ascending, in parts of which `unit` make one."""
    counts: Integers
    unit: int = 1

    @classmethod
    def of(cls, values: npt.ArrayLike, unit: int = 1) -> Self:
        every = np.asarray(values, np.int64)
        return cls(*np.unique(every[every > BLANK], return_counts=True), unit)

    @cached_property
    def count(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def total(self) -> Fraction:
        return Fraction(_dot(self.values, self.counts), self.unit)

    @cached_property
    def exact_mean(self) -> Fraction:
        """For rounding. As a float, 51.15 is 51.1499…, and would round down."""
        return self.total / self.count

    @property
    def mean(self) -> float:
        return float(self.exact_mean) if self.count else np.nan

    def exact_sigma(self, sample: bool = False) -> Fraction | None:
        """Exact wherever it is rational. Where it is not, neither it nor a score made with it lies on a half."""
        divisor = self.count - 1 if sample else self.count
        if divisor < 1:
            return None
        numerator, denominator = ((self._squares - self.total * self.exact_mean) / divisor).as_integer_ratio()
        return Fraction(isqrt(numerator * denominator * _ROOT_SCALE**2), denominator * _ROOT_SCALE)

    def sigma(self, sample: bool = False) -> float:
        exact = self.exact_sigma(sample)
        return np.nan if exact is None else float(exact)

    @cached_property
    def _squares(self) -> Fraction:
        return Fraction(_dot(self.values, self.values, self.counts), self.unit**2)

    def deviations(self, values: Integers) -> npt.NDArray[np.float64]:
        """Distances from the mean. The whole parts are subtracted as integers, so close values lose no digits."""
        whole, rest = divmod(self.exact_mean * self.unit, 1)
        return ((values - whole) - float(rest)) / self.unit

    def ranks(self, values: Integers) -> Integers:
        """For each value, one more than the count of higher ones here: 1, 2, 2, 4."""
        up_to: Integers = np.concatenate([[0], self.counts.cumsum()])
        # Its own values need no search. In a table's rows they follow the absences.
        others = len(values) - len(self.values)
        if others >= 0 and np.array_equal(values[others:], self.values):
            counted = np.concatenate([up_to[np.searchsorted(self.values, values[:others], "right")], up_to[1:]])
        else:
            counted = up_to[np.searchsorted(self.values, values, "right")]
        return 1 + self.count - counted

    def quantile(self, share: float) -> float:
        """Interpolates between neighbours, as spreadsheets do."""
        if not self.count:
            return np.nan
        position, between = divmod(Fraction(str(share)) * (self.count - 1), 1)
        neighbours = np.searchsorted(self.counts.cumsum(), [position, min(position + 1, self.count - 1)], "right")
        low, high = self.values[neighbours].tolist()
        return float((low + (high - low) * between) / self.unit)

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    @property
    def minimum(self) -> float:
        return self.quantile(0)

    @property
    def maximum(self) -> float:
        return self.quantile(1)

    def histogram(self, edges: npt.ArrayLike) -> Integers:
        """Counts from each edge up to the next; the last bin includes its upper edge."""
        counts, _ = np.histogram(self.values, np.round(np.asarray(edges) * self.unit), weights=self.counts)
        return counts.astype(np.int64)


def _dot(*factors: Integers) -> int:
    """The sum of the rows' products, exactly: wrapping integers give its low 64 bits, and floats the rest."""
    if len(factors[0]) <= _FEW_ROWS:
        return sum(map(prod, zip(*(factor.tolist() for factor in factors), strict=True)))
    sizes = [max(int(factor.max(initial=1)), -int(factor.min(initial=0))) for factor in factors]
    rows, each_row = len(factors[0]), ",".join("i" * len(factors)) + "->"
    # Each conversion, product and addition of floats is off by at most a 2**53rd of the largest possible sum.
    if prod(sizes) * rows * (rows + 2 * len(factors)) >> 53 < 2**61:
        low = int(np.einsum(each_row, *factors, dtype=np.uint64, casting="unsafe"))
        rough = int(np.einsum(each_row, *factors, dtype=float))
        return low + ((rough - low + 2**63) >> 64 << 64)
    size, largest = max((size, place) for place, size in enumerate(sizes))
    bits, others = size.bit_length() // 2, factors[:largest] + factors[largest + 1 :]
    return (_dot(factors[largest] >> bits, *others) << bits) + _dot(factors[largest] & (2**bits - 1), *others)


def tallies(table: pa.Table, keys: Sequence[str], value_column: str, unit: int = 1) -> dict[tuple[Any, ...], Tally]:
    """Splits rows of (keys, value, count) into a Tally per key, in order of key. Absences are left out of each."""
    return merged_tallies(SortingMerge((*keys, value_column), sums=("count",))(table), keys, value_column, unit)


def merged_tallies(table: pa.Table, keys: Sequence[str], value_column: str, unit: int) -> dict[tuple[Any, ...], Tally]:
    """The same for a table in which each key's rows lie together, with distinct values in order."""
    values, counts = table[value_column].to_numpy(), table["count"].to_numpy()
    counted = (values > BLANK) & (counts > 0)
    found = {}
    for key, rows in keyed_runs(table, keys):
        kept = slice(None) if counted[rows].all() else counted[rows]
        found[key] = Tally(values[rows][kept], counts[rows][kept], unit)
    return found
