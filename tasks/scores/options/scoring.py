"""The arithmetic of scores: sums, electives, bands, pass marks and norms."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from tasks.core.errors import BadInput
from tasks.core.flags import Flag, OneOf, names, text
from tasks.core.options import LanguageOptions
from tasks.core.text import squeezed
from tasks.scores.subject_names import quoted

NORM_FILES = {
    "tally": "steps/score_tally.parquet",
    "sigma": "steps/sigma.csv",
    "scheme": "steps/scheme.json",
    "sheet": "steps/sheet.json",
}
"""What --norms reads of its folder."""
NUMBER = r"-?(?:[0-9]{1,12}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})"
SCALE_EXAMPLE = "A=80%,B=50%,C"
_UP_TO_A_SEMICOLON = re.compile(r'(?:"[^"]*"?|[^";；\n])+')
_NAME_AND_FORMULA = re.compile(r'\s*(?:"((?:[^"]|"")+)"|([^"=＝\s][^"=＝]*?))\s*[=＝](.*\S.*)', re.DOTALL)
_LINES_AND_BANDS = re.compile(r'((?:"[^"]*"|[^"=＝])+)[:：](.*)', re.DOTALL)


class Band(NamedTuple):
    name: str
    floor: Fraction | None
    """None takes everyone who is left."""
    in_percent: bool = False


class Scale(NamedTuple):
    lines: tuple[str, ...]
    """The subjects and sums that it is for, as typed. With none, it is for all that no other scale names."""
    bands: tuple[Band, ...]
    """From the top."""
    on: str = ""
    """What the floors are compared with: score, points or percent. It is empty until --bands-on is taken in."""


class PassMark(NamedTuple):
    """The sum of these three."""

    points: Fraction = Fraction(0)
    share_of_full_marks: Fraction = Fraction(0)
    share_of_average: Fraction = Fraction(0)


def named_formulas(value: str) -> dict[str, str]:
    """Reads `Name=formula; Name=formula`, or JSON. scoring/formula.py parses them, once the subjects are known."""
    is_json = value.lstrip().startswith(("{", "["))
    return _named_once(list(_from_json(value) if is_json else _from_formulas(value)))


def typed_formulas(formulas: dict[str, str]) -> str:
    """As `named_formulas` takes them."""
    return "; ".join(f"{quoted(name)}={formula}" for name, formula in formulas.items())


def _pieces(value: str) -> list[str]:
    return [piece.strip() for piece in _UP_TO_A_SEMICOLON.findall(value) if piece.strip()]


def _from_formulas(value: str) -> Iterator[tuple[str, str]]:
    for piece in _pieces(value):
        found = _NAME_AND_FORMULA.fullmatch(piece)
        if not found:
            raise BadInput("{value} is not a name and a formula, as in Core=Math+1.5*English", value=piece)
        yield found[2] or found[1].replace('""', '"'), found[3].strip()


def _from_json(value: str) -> Iterator[tuple[str, str]]:
    try:
        for name, members in json.loads(value, object_pairs_hook=_named_once, parse_float=Decimal).items():
            if not (name and members and isinstance(members, list | dict)):
                raise ValueError
            if not all(type(member) in (str, int) for member in members):
                raise ValueError
            weights = members if isinstance(members, dict) else _named_once([(str(each), 1) for each in members])
            yield name, "+".join(_weighted(subject, weight) for subject, weight in weights.items())
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise BadInput(
            "{value} does not name sums and their subjects. Write {example}",
            value=value,
            example='{"3科": ["国語","数学","英語"], "傾斜": {"国語": 1, "数学": 1.5}}',
        ) from None


def _weighted(subject: str, weight: object) -> str:
    """Python's decimals and fractions arrive as text."""
    if not re.fullmatch(f"{NUMBER}(?:%|/[0-9]+)?", str(weight)):
        raise ValueError
    return quoted(subject) if weight == 1 else f"{weight}*{quoted(subject)}"


def _named_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    named = {}
    for name, value in pairs:
        if name.strip() in named:
            raise BadInput("{name} is given twice.", name=name)
        named[name.strip()] = value
    return named


def _scales(value: str) -> tuple[Scale, ...]:
    scales = []
    for piece in _pieces(re.sub("[，、]", ",", value)):
        found = _LINES_AND_BANDS.fullmatch(piece)
        lines, bands = (names(found[1]), found[2]) if found else ((), piece)
        scales.append(Scale(lines, _bands(bands)))
    if sum(not scale.lines for scale in scales) > 1:
        raise BadInput("two scales name no line. Part bands by commas, as in {example}", example=SCALE_EXAMPLE)
    return tuple(scales)


def _bands(value: str) -> tuple[Band, ...]:
    bands = [_band(item) for item in names(value) or [value]]
    for higher, lower in pairwise(bands):
        if higher.floor is None or (lower.floor is not None and lower.floor >= higher.floor):
            raise BadInput("nobody could get {name}. List the bands from the top: A=65,B=55,C", name=lower.name)
    return tuple(bands)


def _band(item: str) -> Band:
    name, has_floor, floor = re.sub("[>＞]?[=＝]|[≥≧]", "=", item).partition("=")
    number = re.fullmatch(f"({NUMBER})(%|点|分)?", squeezed(floor))
    if not name.strip() or re.search("[<>＜＞≤≦]", name) or (has_floor and not number):
        raise BadInput("{value} is not a band and its floor, as in {example}", value=item, example=SCALE_EXAMPLE)
    return Band(name.strip(), Fraction(number[1]), number[2] == "%") if number else Band(name.strip(), None)


def _pass_mark(value: str) -> PassMark | None:
    typed = squeezed(value).translate(str.maketrans("÷×−", "/*-"))
    if not typed:
        return None
    if found := re.fullmatch(f"({NUMBER})(?:(%)|点|分)?", typed):
        return PassMark(share_of_full_marks=Fraction(found[1]) / 100) if found[2] else PassMark(Fraction(found[1]))
    if found := re.fullmatch(f"(?:average|平均[点分]?)(?:([-+*/])({NUMBER})(%|点|分)?)?", typed):
        sign, number, is_percent = found[1] or "*", Fraction(found[2] or 1), found[3] == "%"
        if sign in "+-" and not is_percent:
            return PassMark(number if sign == "+" else -number, share_of_average=Fraction(1))
        if sign in "*/" and number > 0:
            factor = number / 100 if is_percent else number
            return PassMark(share_of_average=factor if sign == "*" else 1 / factor)
    raise BadInput("{value} is not a pass mark. Write 30, 40% or average/2", value=value)


class ScoreOptions(LanguageOptions):
    """Scores: arithmetic"""

    sigma = Flag("population divides by n, and sample by n - 1", OneOf("population", "sample"), "population")
    total_rule = Flag(
        "What an absence does to a sum: there is none, it adds 0, or the rest is scaled up",
        OneOf("all-subjects", "sum-present", "reweight"),
        "all-subjects",
    )
    totals = Flag(
        "Further sums, as formulas or JSON: 'Core=Math+1.5*English; Quiz=best(2, Q1, Q2, Q3)'", named_formulas
    )
    weights = Flag("ignore leaves the sheet's weights out of the total", OneOf("ignore"))
    electives = Flag("The subjects in which a blank means not taken: a,b,c", names)
    blanks = Flag("absent says that blanks are absences, even where they leave most with no total", OneOf("absent"))
    unusual_electives = Flag(
        "What becomes of the total of a student who took more or fewer electives than most", OneOf("no-total", "keep")
    )
    unknown_subjects = Flag(
        "What becomes of a sum, scale or elective that names a subject which the sheet lacks (default: refuse)",
        OneOf("refuse", "skip"),
    )
    bands = Flag("Bands and their floors, from the top: A=65,B=55,C, or for some lines 'Total: A=90%,B=80%,C'", _scales)
    bands_on = Flag("What floors with no % are compared with (default: score)", OneOf("score", "points", "percent"))
    pass_mark = Flag("The lowest mark that passes: 30, 40% (of full marks) or average/2", _pass_mark)
    norms = Flag("The output folder of an earlier run, whose averages, sigmas and ranks to use", text, is_path=True)

    @property
    def skips_unknown_subjects(self) -> bool:
        """Late takers' sheets hold a part of the exam, and take the flags of the whole."""
        return self.unknown_subjects == "skip" or bool(self.norms and not self.unknown_subjects)
