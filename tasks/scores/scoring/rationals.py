"""Exact arithmetic on a column of numbers: in 64 bits while it is sure to fit, and in Python's own numbers beyond."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, lcm
from typing import Any

import numpy as np
import numpy.typing as npt

from tasks.core.stats.integers import Booleans, Integers
from tasks.scores.schemas import POINT

FITS = 2**62
FEW_DIVISORS = 64
"""With more than this, a common denominator would have more digits than is worth it."""
FEW_CHOICES = 50
"""Up to this many, comparing every pair is quicker than sorting each student's."""


@dataclass(frozen=True)
class Rationals:
    """A numerator per student, or one for all, over a common denominator."""

    numerators: npt.NDArray[Any]
    denominator: int
    bound: int
    """No numerator is larger than this, on either side of 0, where they are held in 64 bits."""

    @classmethod
    def of_millionths(cls, points: Integers) -> Rationals:
        return cls(points, POINT, max(int(points.max(initial=1)), -int(points.min(initial=0))))

    @classmethod
    def of_number(cls, number: Fraction | int) -> Rationals:
        return cls._of_numbers([Fraction(number)], np.zeros(1, np.int64))

    @classmethod
    def _of_numbers(cls, numbers: Sequence[Fraction], picks: Integers) -> Rationals:
        denominator = lcm(*(number.denominator for number in numbers))
        numerators = [int(number * denominator) for number in numbers]
        bound = max(1, *map(abs, numerators))
        return cls(np.array(numerators, np.int64 if bound < FITS else object)[picks], denominator, bound)

    def __add__(self, other: Rationals) -> Rationals:
        (left, right), denominator, bound = _alike([self, other])
        return Rationals(left + right, denominator, bound)

    def __sub__(self, other: Rationals) -> Rationals:
        (left, right), denominator, bound = _alike([self, other])
        return Rationals(left - right, denominator, bound)

    def __mul__(self, other: Rationals) -> Rationals:
        bound = self.bound * other.bound
        return Rationals(self._roomy(bound) * other._roomy(bound), self.denominator * other.denominator, bound)

    def __truediv__(self, other: Rationals) -> Rationals:
        """Where the divisor is 0, the result stands for nothing."""
        divisors, picks = np.unique(other.numerators, return_inverse=True)
        inverses = [Fraction(other.denominator, divisor or 1) for divisor in divisors.tolist()]
        if len(inverses) <= FEW_DIVISORS:
            return self * Rationals._of_numbers(inverses, picks)
        return self * Rationals(np.array(inverses)[picks], 1, FITS)

    def only(self, kept: Booleans) -> Rationals:
        """0 for the students who are not kept."""
        if kept.all():
            return self
        return Rationals(np.where(kept, self.numerators, 0), self.denominator, self.bound)

    def rounded(self, places: int) -> Rationals:
        """Half up: halves go away from zero, as in a spreadsheet's ROUND."""
        unit = 10**places
        if unit == self.denominator and self.numerators.dtype != object:
            return self
        common = gcd(unit, self.denominator)
        scale, denominator = unit // common, self.denominator // common
        numerators = self._roomy(2 * (self.bound * scale + denominator))
        steps = (2 * scale * abs(numerators) + denominator) // (2 * denominator)
        bound = int(steps.max(initial=1))
        signed = np.where(numerators < 0, -steps, steps)
        return Rationals(signed.astype(np.int64) if bound < FITS else signed, unit, bound)

    def floored(self) -> npt.NDArray[Any]:
        """The whole number at or below each."""
        return np.asarray(self._roomy(max(self.bound, self.denominator)) // self.denominator)

    def _roomy(self, bound: int) -> npt.NDArray[Any]:
        """The numerators, in a type that can hold a result of that size."""
        return self.numerators if bound < FITS else np.array(self.numerators, object)


def either(chosen: Booleans, these: Rationals, others: Rationals) -> Rationals:
    (left, right), denominator, bound = _alike([these, others])
    return Rationals(np.where(chosen, left, right), denominator, bound)


def highest(how_many: Integers, choices: Sequence[Rationals], usable: Booleans) -> tuple[Rationals, Booleans]:
    """For each student, the sum of the highest usable choices, and which those are. Of equals, the earlier is kept."""
    columns, denominator, bound = _alike(choices)
    _, *rows = np.broadcast_arrays(how_many, *columns, *usable)
    values, usable = np.array(rows[: len(columns)]), np.array(rows[len(columns) :])
    kept = usable & (_places(np.where(usable, values, values.min() - 1)) < how_many)
    return Rationals(np.where(kept, values, 0).sum(axis=0), denominator, bound), kept


def _places(values: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """Within each column, how many values are higher, or equal and earlier."""
    if len(values) > FEW_CHOICES:
        return np.argsort(-values, axis=0, kind="stable").argsort(axis=0)
    places = np.zeros(values.shape, np.int8)
    for row, value in enumerate(values):
        places[:row] += value > values[:row]
        places[row + 1 :] += value >= values[row + 1 :]
    return places


def _alike(columns: Sequence[Rationals]) -> tuple[list[npt.NDArray[Any]], int, int]:
    """The columns over one denominator, with room for their sum; that denominator; and the bound of the sum."""
    denominator = lcm(*(column.denominator for column in columns))
    bound = sum(column.bound * (denominator // column.denominator) for column in columns)
    scaled = []
    for column in columns:
        factor = denominator // column.denominator
        numerators = column._roomy(bound)
        scaled.append(numerators * factor if factor > 1 else numerators)
    return scaled, denominator, bound
