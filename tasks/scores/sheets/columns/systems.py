"""Knows the export of a course system, by the profiles in vocabulary/systems.toml."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import rtoml

from tasks.core.text import folded
from tasks.scores.sheets.vocabulary import LONGEST_HEADER, Kind


@dataclass(frozen=True)
class CourseSystem:
    name: str
    signs: list[list[str]]
    items: str
    results: str
    others: str = "(?!)"
    skipped_is_zero: bool = False

    def kind_of(self, title: str) -> Kind | None:
        """None for a column that is not the system's own, such as the name."""
        patterns: dict[Kind, str] = {"derived": self.results, "other": self.others, "item": self.items}
        for kind, pattern in patterns.items():
            if re.fullmatch(pattern, folded(title[:LONGEST_HEADER])):
                return kind
        return None


@cache
def _systems() -> list[CourseSystem]:
    profiles = rtoml.loads((files("tasks.scores.sheets.vocabulary") / "systems.toml").read_text(encoding="utf-8"))
    return [CourseSystem(name, **profile) for name, profile in profiles.items()]


def system_of(titles: Iterable[str]) -> CourseSystem | None:
    headers = [folded(title[:LONGEST_HEADER]) for title in titles]

    def fits_some_header(sign: str) -> bool:
        return any(map(re.compile(sign).fullmatch, headers))

    for system in _systems():
        if any(all(map(fits_some_header, signs)) for signs in system.signs):
            return system
    return None
