"""How a number is written, decided once so that the page, the slip and the workbook agree."""

import unicodedata
from decimal import Decimal
from fractions import Fraction

from tasks.stats.norm import MEAN_SCORE, half_up

NOTHING = "–"
COUNTERS = ("年", "組", "班")
"""Headers that are read after their value: 年 2 組 1 would be taken for 2組."""


def fixed(value: Fraction | None, places: int = 1) -> str:
    return NOTHING if value is None else f"{half_up(value, places):f}"


def plain(value: float) -> str:
    """A mark as it was typed: no exponent and no trailing zeros."""
    return f"{Decimal(str(value)).normalize():f}"


def signed(change: Decimal) -> str:
    return f"{change:+f}".replace("-", "−") if change else "±0.0"


def thousands(count: int) -> str:
    return f"{count:,}"


def percent(part: int, whole: int) -> str:
    return f"{fixed(Fraction(100 * part, whole))}%"


def tone(score: Decimal | None, step: int = 5) -> str:
    """The tint of a deviation score: a light one from one `step` off the mean, a deep one from three."""
    distance = Decimal(0) if score is None else score - MEAN_SCORE
    if abs(distance) < step:
        return ""
    light, deep = ("high", "top") if distance > 0 else ("low", "bottom")
    return deep if abs(distance) >= 3 * step else light


def group_title(name: str, header: str) -> str:
    """A class's name where no header stands above it, so that it is not a bare number among figures."""
    if header in COUNTERS:
        return name + header if name and header not in name else name
    return f"{header} {name}" if name.isdecimal() else name


def width(text: str) -> int:
    """In half-width characters."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in text)


def shortened(text: str, most: int) -> str:
    """To that width, with an ellipsis."""
    if width(text) <= most:
        return text
    return max((text[:end] for end in range(most) if width(text[:end]) <= most - 2), key=len).rstrip() + "…"
