"""Turns a template into the bytes of a page that needs no other file."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache

import jinja2

from tasks.reports import figures
from tasks.reports.labels import labels

FILTERS = ("fixed", "group_title", "percent", "plain", "thousands", "tone", "width")


@dataclass(frozen=True)
class Heading:
    """What heads the pages of one exam."""

    title: str
    school: str = ""
    date: str = ""
    paper: str = "a4"
    in_series: bool = False
    """Whether there is a trend page in the folder above."""


class Pieces:
    """A template's macros, for pages that repeat themselves: `pieces.row[line]` calls `row(line)` only once."""

    def __init__(self, template: str, language: str, **context: object) -> None:
        for name, macro in vars(_environment(language).get_template(template).make_module(context)).items():
            if isinstance(macro, jinja2.runtime.Macro):
                setattr(self, name, _Written(macro))


class _Written(dict[Hashable, str]):
    def __init__(self, macro: Callable[[Hashable], str]) -> None:
        self._macro = macro

    def __missing__(self, key: Hashable) -> str:
        return self.setdefault(key, self._macro(key))


def render(template: str, language: str, **context: object) -> bytes:
    return _environment(language).get_template(template).render(context).encode()


@cache
def _environment(language: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tasks.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(language=language, t=labels(language), NOTHING=figures.NOTHING)
    environment.filters.update({name: getattr(figures, name) for name in FILTERS})
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "default": vars}
    return environment
