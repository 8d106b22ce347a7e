"""The arithmetic of scores and sums."""

import json
from typing import Any

from tasks.errors import BadInput
from tasks.options.declare import Flag, OneOf, names
from tasks.options.run import LanguageOptions


def _totals(value: str) -> dict[str, tuple[str, ...]]:
    try:
        sums = json.loads(value or "{}", object_pairs_hook=_named_once)
        totals = {
            name.strip(): names(parts) if isinstance(parts, str) else tuple(str(part).strip() for part in parts)
            for name, parts in sums.items()
        }
    except (ValueError, AttributeError, TypeError):
        totals = {"": ()}
    if not all(name and parts for name, parts in totals.items()):
        example = """'{"3科": ["国語","数学","英語"]}'"""
        raise BadInput(
            "{value} does not name sums and subjects. Write --totals {example}", value=value, example=example
        )
    return totals


def _named_once(sums: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(named := dict(sums)) < len(sums):
        raise BadInput("two sums have one name.")
    return named


class ScoreOptions(LanguageOptions):
    """Scores: arithmetic"""

    sigma = Flag("population divides by n, and sample by n - 1", OneOf("population", "sample"), "population")
    total_rule = Flag(
        "Who gets a total: those who sat all subjects, or anyone with a mark",
        OneOf("all-subjects", "sum-present"),
        "all-subjects",
    )
    totals = Flag("Further sums, as JSON", _totals)
