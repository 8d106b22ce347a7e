"""What the pages of an exam share: their heading, their templates, and how a score and a class are shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from tasks.core.reports import pages
from tasks.core.reports.formats import NOTHING
from tasks.scores.figures import Figure
from tasks.scores.scoring.norm import MEAN_SCORE
from tasks.scores.students import SAME_LETTERS

COUNTERS = ("年", "組", "班")
"""Headers that are read after their value: 年 2 組 1 would be taken for 2組."""


@dataclass(frozen=True)
class Heading:
    """What heads the pages of one exam."""

    title: str
    school: str = ""
    date: str = ""
    paper: str = "a4"
    in_series: bool = False
    """Whether there is a trend page in the folder above."""

    @property
    def occasion(self) -> str:
        return " · ".join(filter(None, (self.school, self.date)))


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


def rank_change(places_gained: int) -> str:
    if places_gained == 0:
        return "±0"
    return f"↑{places_gained}" if places_gained > 0 else f"↓{-places_gained}"


def shown(figure: Figure, texts: Mapping[str, str]) -> Markup:
    """A figure on a slip, with what it is out of. `texts` are by the figures' names."""
    return _fraction(texts[figure.name], texts.get(figure.out_of))


@lru_cache(1 << 14)
def _fraction(text: str, out_of: str | None) -> Markup:
    return Markup(f"{escape(text or NOTHING)}<i>/{escape(out_of)}</i>") if out_of else escape(text or NOTHING)


def render(template: str, language: str, **context: object) -> bytes:
    return _environment(language).get_template(template).render(context).encode()


def macros(template: str, language: str, **context: object) -> Any:
    """A template's macros and variables, as the attributes of a module."""
    return _environment(language).get_template(template).make_module(context)


@cache
def _environment(language: str) -> jinja2.Environment:
    environment = pages.environment("tasks.scores.reports", language)
    environment.globals.update(SAME_LETTERS=SAME_LETTERS, comma=", " if language == "en" else "、")
    environment.filters.update(group_title=group_title, shown=shown, tone=tone)
    return environment
