"""The order in which people count: 2組 before 10組, 4月 before 10月, 第二回 before 第三回."""

import re
import unicodedata

_DIGITS = "一二三四五六七八九"
_NUMBER = re.compile(rf"(\d+|[{_DIGITS}]?十[{_DIGITS}]?|[{_DIGITS}])")


def natural(text: str) -> tuple[list[str | int], str]:
    """A sort key. Splitting puts text at even places and numbers at odd ones, so like is compared with like."""
    parts = _NUMBER.split(unicodedata.normalize("NFKC", text).casefold())
    return [_value(part) if place % 2 else part for place, part in enumerate(parts)], text


def ordered_by_number(first: str, second: str) -> bool:
    """Whether a number tells the two apart. Otherwise their order is only that of the alphabet."""
    pairs = zip(natural(first)[0], natural(second)[0], strict=False)
    return next((isinstance(ours, int) for ours, theirs in pairs if ours != theirs), False)


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    tens, ten, units = number.rpartition("十")
    return (10 * (_digit(tens) or 1) if ten else 0) + _digit(units)


def _digit(character: str) -> int:
    return _DIGITS.index(character) + 1 if character else 0
