"""A score cell's text to points."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache, partial
from typing import Self

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.stats.integers import ABSENT, BLANK, Integers
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.schemas import MAX_POINTS, POINT
from tasks.scores.sheets.grid import Mask, as_mask, matches, trimmed
from tasks.scores.sheets.vocabulary import absences, folded, not_taken

BAD = BLANK + 1
"""Neither a mark, an absence nor a blank. Every mark is greater."""
UNSAVED = "#UNSAVED!"
"""Stands for a formula with no saved value."""
ERROR = r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!|UNSAVED!)|Err:\d+"
UNITS = r"点|分|점|pts?\.?|points?|marks?|pkt\.?|punkte?|puntos?|pontos?|балл(?:а|ов)?"
NUMBER = re.compile(rf"([+-]?(?:[0-9][0-9.,]*|[.,][0-9]+)(?:e[+-][0-9]{{1,2}})?) ?(?:(%|(?<= )/ [0-9.]+)|{UNITS})?")
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
BRACKETS = ("()", "[]", "{}", "<>", "【】", "〔〕", "〈〉")
MILLIONTH = Decimal(1) / POINT
REMEMBERED = 1 << 14
SAMPLE = 2000
LONGEST_PLAIN = 38
MOST_PLAIN = 10**6 * POINT
"""Beyond this, a float is too coarse to show which way a mark rounds."""
FEW = 300
"""Up to this many distinct cells are quicker to read one by one."""

Words = npt.NDArray[np.object_]


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    thousands: bool = False
    """Whether 1,234 is a number. That is so only once the user has named the decimal mark."""
    takes_commas: bool = False
    """Whether 61,5 is a mark beside 7.5. In a workbook the first was typed as text, and the second is stored."""
    scale: str = ""
    """What follows every mark in the column: % or / 10. Marks on different scales do not compare."""
    absent: frozenset[str] = frozenset()
    """The user's own words for an absence, folded."""
    provisional: tuple[str, ...] = ()
    """The signs of a provisional mark, folded: brackets around it, or anything else before or after it."""

    @classmethod
    def of(cls, options: SheetOptions) -> Self:
        """As far as the flags give it."""
        return cls(
            thousands=bool(options.decimal),
            absent=frozenset(map(folded, options.absent)),
            provisional=tuple(map(folded, options.provisional)),
        )

    def read(self, cell: str) -> int:
        """Millionths of a point, ABSENT, BLANK or BAD."""
        return _remembering(self)(cell)

    def are_provisional(self, cells: pa.Array) -> Mask:
        encoded = pc.dictionary_encode(cells)
        signed = [self._is_provisional(cell) for cell in encoded.dictionary.to_pylist()]
        return np.asarray(np.array(signed, bool).take(encoded.indices.to_numpy()))

    def _is_provisional(self, cell: str) -> bool:
        return self.read(cell) > BAD and _without_sign(text := _normal(cell), self.provisional) != text

    def words(self, cells: pa.Array) -> Words:
        """What cells that mean an absence say, as typed. A code such as 999 is no word."""
        encoded = pc.dictionary_encode(trimmed(cells))
        words = [None if looks_numeric(cell) else cell for cell in encoded.dictionary.to_pylist()]
        return np.asarray(np.array(words, object).take(encoded.indices.to_numpy()))

    def read_all(self, cells: pa.Array) -> Integers:
        """The same for a column. Where marks repeat, as most do, each distinct cell is read once."""
        if len(cells) <= FEW:
            return np.array([*map(_remembering(self), cells.to_pylist())], np.int64)
        if 2 * len(cells[:SAMPLE].unique()) > SAMPLE and self.scale in ("", "%"):
            points, done = self._plain(cells)
            points[~done] = self._read_distinct(cells.filter(~done))
            return points
        return self._read_distinct(cells)

    def _read_distinct(self, cells: pa.Array) -> Integers:
        encoded = pc.dictionary_encode(cells)
        distinct = encoded.dictionary
        points: Integers = np.zeros(len(distinct), np.int64)
        done = np.zeros(len(distinct), bool)
        if len(distinct) > FEW and self.scale in ("", "%"):
            points, done = self._plain(distinct)
        points[~done] = [*map(_remembering(self), distinct.filter(~done).to_pylist())]
        return np.asarray(points.take(encoded.indices.to_numpy()))

    def _plain(self, cells: pa.Array) -> tuple[Integers, Mask]:
        """Reads through floats where they are sure to round as decimals do, and says which cells those were."""
        plain = np.zeros(len(cells), bool) if self.scale else self._are_unsigned(cells)
        if not plain.all():
            cells = trimmed(cells)
            number = f"-?[0-9]{{1,6}}(?:[{self.decimal}][0-9]{{1,30}})?{self.scale}"
            plain[~plain] = matches(cells.filter(~plain), number)
        numbers = cells if plain.all() else pc.if_else(plain, cells, "0")
        if self.scale or self.decimal != ".":
            numbers = pc.replace_substring(pc.ascii_rtrim(numbers, "%"), self.decimal, ".")
        scaled = numbers.cast(pa.float64()).to_numpy() * POINT
        points = np.rint(np.minimum(scaled, MOST_PLAIN))
        if self.absent:
            plain = plain & ~as_mask(pc.is_in(cells, pa.array(self.absent, pa.string())))
        return points.astype(np.int64), plain & (abs(scaled - points) < 0.499)

    def _are_unsigned(self, cells: pa.Array) -> Mask:
        """Digits, with at most one decimal mark. Trimming finds these several times sooner than a pattern."""
        rest = pc.ascii_trim(cells, "0123456789")
        length, others = (pc.binary_length(texts).to_numpy() for texts in (cells, rest))
        has_no_other_sign: Mask = others == as_mask(pc.starts_with(rest, self.decimal))
        return np.asarray(has_no_other_sign & (others < length) & (length < LONGEST_PLAIN))


@lru_cache(16)
def _remembering(notation: Notation) -> Callable[[str], int]:
    return lru_cache(REMEMBERED)(partial(_read, notation))


def _read(notation: Notation, cell: str) -> int:
    text = _normal(cell)
    if not text or (text in not_taken() and text not in notation.absent):
        return BLANK
    if text in absences() or text in notation.absent:
        return ABSENT
    text = as_out_of(text) if notation.scale.startswith("/") else text
    found = NUMBER.fullmatch(_without_sign(text, notation.provisional).replace("−", "-"))
    if not found or (found[2] or "") != notation.scale or len(text) > 60:
        return BAD
    digits = _without_thousands(found[1], notation)
    if notation.takes_commas and decimal_marks_shown([digits]) == {","}:
        digits = digits.replace(",", ".")
    if digits.count(notation.decimal) > 1 or _other_mark(notation) in digits:
        return BAD
    number = Decimal(digits.replace(",", "."))
    return int(number.quantize(MILLIONTH, ROUND_HALF_UP) * POINT) if abs(number) < MAX_POINTS - MILLIONTH / 2 else BAD


def _without_sign(text: str, signs: Iterable[str]) -> str:
    for sign in signs:
        if sign in BRACKETS:
            bare = text[1:-1] if text[0] + text[-1] == sign else text
        else:
            bare = text.removesuffix(sign) if text.endswith(sign) else text.removeprefix(sign)
        if bare != text:
            return bare.strip()
    return text


def provisional_sign(cell: str) -> str:
    """What would have to be given to --provisional for the cell to be a mark, if that is a usual sign."""
    text = _normal(cell)
    return next((sign for sign in (*BRACKETS, "*", "※") if looks_numeric(_without_sign(text, [sign]))), "")


def _normal(cell: str) -> str:
    """A superscript or a circled digit points to a footnote. Folding it would turn 8² into 82."""
    has_footnote = not cell.isascii() and any(letter.isdigit() and not letter.isdecimal() for letter in cell)
    return cell if has_footnote else folded(cell.translate(INVISIBLE))


def _other_mark(notation: Notation) -> str:
    return "," if notation.decimal == "." else "."


def _without_thousands(digits: str, notation: Notation) -> str:
    other = _other_mark(notation)
    grouped = re.fullmatch(f"[+-]?[1-9][0-9]{{0,2}}(?:[{other}][0-9]{{3}})+([{notation.decimal}][0-9]+)?", digits)
    return digits.replace(other, "") if grouped and (notation.thousands or grouped[1]) else digits


@lru_cache(REMEMBERED)
def looks_numeric(cell: str) -> bool:
    """In any notation."""
    return bool(NUMBER.fullmatch(folded(cell[:80]).replace("−", "-")))


def plain_number(cell: str) -> float:
    """With either decimal mark. 0 for anything else."""
    points = Notation().read(cell.replace(",", "."))
    return points / POINT if points > BAD else 0


def as_out_of(cell: str) -> str:
    """8/10 as 8 / 10, for where it is known to be no date."""
    return re.sub(r"(?<=\d) ?[/／] ?(?=\d)", " / ", cell)


def usual_scale(cells: Iterable[str]) -> str:
    numbers = (NUMBER.fullmatch(folded(cell)) for cell in cells if looks_numeric(cell))
    scales = Counter(number[2] or "" for number in numbers if number)
    return max(scales, key=scales.__getitem__, default="")


def is_error(cell: str) -> bool:
    return bool(re.fullmatch(ERROR, cell))


def decimal_marks_shown(cells: Iterable[str]) -> set[str]:
    """Those that cannot be separators of thousands."""
    found = (re.fullmatch(r"-?(?![1-9]\d{0,2}[.,]\d{3}$)\d*([.,])\d+ ?%?", cell) for cell in cells)
    return {number[1] for number in found if number}


def as_text(points: int) -> str:
    return f"{Decimal(int(points)) / POINT:f}"
