"""A number as its cell's format shows it: with the format's scale, words and leading zeros, but never rounded.

The libraries that render these formats round as a spreadsheet does, which would change marks.
"""

import math
import operator
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|G/標準|G/通用格式|G/표준|E[+-]|.', re.IGNORECASE | re.DOTALL)
DIGIT = re.compile(r"[0#?@]|General|G/.+", re.IGNORECASE)
OTHER_NOTATION = re.compile(r"[ymdhseg/]|E[+-]|\[[hms]+\]", re.IGNORECASE)
"""The unquoted signs of a date, a time, a fraction or an exponent."""
IN_WHITE = re.compile(r"\[(white|color ?2)\]", re.IGNORECASE)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d*)?)\]")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
UNSTATED_CONDITIONS = {2: [(">=", 0.0)], 3: [(">", 0.0), ("<", 0.0)]}
"""By the number of sections. The last section takes what is left."""
MAX_CODE_LENGTH = 1000
REMEMBERED = 1 << 12
"""Marks repeat."""


@dataclass(frozen=True)
class Section:
    """One of a format's parts between semicolons."""

    condition: tuple[str, float] | None = None
    words: tuple[str, ...] = ("", "")
    """What stands before each place of the whole number, and last what follows the number."""
    least_digits: int = 1
    power_of_ten: int = 0
    is_accounting: bool = False

    @property
    def has_digits(self) -> bool:
        return len(self.words) > 1

    def takes(self, number: float) -> bool:
        return not self.condition or COMPARISONS[self.condition[0]](number, self.condition[1])

    def show(self, number: float, decimal: str) -> str:
        if not self.has_digits:
            return self.words[0].strip()
        exact = Decimal(f"{abs(number):.15g}").scaleb(self.power_of_ten).normalize()
        whole, _, fraction = f"{exact:f}".partition(".")
        digits = list(whole.zfill(self.least_digits))
        first, *between, last = self.words
        right = "".join(reversed([word + (digits.pop() if digits else "") for word in reversed(between)]))
        text = first + "".join(digits) + right + (decimal + fraction if fraction else "") + last
        return "-" * (number < 0) + text.strip()


@lru_cache(REMEMBERED)
def plain(number: float, decimal: str = ".") -> str:
    """To a spreadsheet's 15 digits, which hide the error in 0.1 + 0.2."""
    return str(int(number)) if number.is_integer() else f"{number:.15g}".replace(".", decimal)


@lru_cache(REMEMBERED)
def formatted(number: float, code: str, decimal: str = ".") -> str:
    sections = _sections(code)
    section = next((section for section in sections if section.takes(number)), None)
    if not section or not math.isfinite(number):
        return plain(number, decimal)
    # (5) and ▲5 are ways to write -5, and an accountant's dash is a way to write 0.
    if sections[0].has_digits and (section.is_accounting or (number < 0 and section.has_digits)):
        section = sections[0]
    return section.show(number, decimal)


@lru_cache(1024)
def changes_meaning(code: str) -> bool:
    """Whether any number shows otherwise than plainly, rounding aside."""
    limits = [section.condition[1] for section in _sections(code) if section.condition]
    trials = {limit + step for limit in (0.0, *limits) for step in (-1, 0, 0.5, 1)}
    return any(formatted(number, code) != plain(number) for number in trials)


@lru_cache(1024)
def _sections(code: str) -> list[Section]:
    parts: list[list[str]] = [[]]
    for token in TOKEN.findall(code[:MAX_CODE_LENGTH] or "General"):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    if len(parts) > 3 or (len(parts) > 1 and "@" in parts[-1]):
        parts.pop()  # It is for text.
    unstated = dict(enumerate(UNSTATED_CONDITIONS.get(len(parts), [])))
    return [_section(tokens, unstated.get(position)) for position, tokens in enumerate(parts)]


def _section(tokens: list[str], condition: tuple[str, float] | None) -> Section:
    if stated := next(filter(None, map(CONDITION.fullmatch, tokens)), None):
        condition = stated[1], float(stated[2])
    if any(map(OTHER_NOTATION.fullmatch, tokens)):
        return Section(condition)
    if any(map(IN_WHITE.fullmatch, tokens)):
        return Section(condition, words=("",))
    signs = "".join("0" if token == "0" else "#" if DIGIT.fullmatch(token) else token[0] for token in tokens)
    whole = signs.partition(".")[0] if re.search("[0#]", signs) else signs
    words = [""]
    for position, (token, sign) in enumerate(zip(tokens, signs, strict=True)):
        if sign not in "0#":
            words[-1] += _literal(token)
        elif position < len(whole) or len(words) == 1:
            words.append("")
    if len(words) > 1:
        words[-1] = re.sub(r"^ ?/ ?(?=\d)", " / ", words[-1])  # The spelling of 8/10 that no one takes for a date.
    thousands = re.search(r"[0#](,*)[^0#]*$", signs)
    return Section(
        condition,
        tuple(words),
        least_digits=whole.count("0"),
        power_of_ten=2 * ("%" in signs) - 3 * len(thousands[1] if thousands else ""),
        is_accounting="*" in signs and "".join(words).strip(" $€£¥₩") == "-",
    )


def _literal(token: str) -> str:
    """What a token prints. Padding, colours, conditions and locales print nothing."""
    if token[0] in "_*[.,":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
