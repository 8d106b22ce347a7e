"""Joins the rows of a header into a title and a kind for each column."""

import re
from itertools import takewhile

from tasks.scores.sheets.grid import Row
from tasks.scores.sheets.vocabulary import PERSONAL, WIDE_LETTER, Kind, is_listed, kind_of

BREAK_IN_WORD = re.compile(f"(?<={WIDE_LETTER})[\r\n]+(?={WIDE_LETTER})")
"""Narrow columns have their headers written downwards."""


def stacked(rows: list[Row]) -> list[list[str]]:
    """Each column's header cells from the top down. An upper cell also covers the blank ones to its right."""
    columns: list[list[str]] = []
    spanning = [""] * len(rows)
    for index in range(max(len(row.cells) for row in rows)):
        cells = [" ".join(BREAK_IN_WORD.sub("", row.cell(index)).split()) for row in rows]
        covered = len(list(takewhile(lambda cell: not cell, cells)))
        spanning = [*spanning[:covered], *cells[covered:]] if any(cells) else cells
        columns.append(list(dict.fromkeys(filter(None, spanning))))
        if cells[-1] in ("", cells[0]):  # Merged downwards, and so not to the right.
            spanning = [""] * len(rows)
    return columns


def joined_title(parts: list[str]) -> str:
    """教科 over 国語 over 得点 is 国語. A title over the student's own columns is no part of their names."""
    if parts and kind_of(parts[-1]) in PERSONAL | {"group"}:
        return parts[-1]
    return " ".join([part for part in parts if kind_of(part) not in ("points", "subject_key")] or parts)


def joined_kind(parts: list[str]) -> Kind:
    kinds = [kind_of(part) for part in parts]
    if kinds[-1:] == ["other"] and kinds[0] in ("derived", "total"):  # Average over Attendance.
        return "derived"
    if kinds[-1:] == ["total"] and is_listed(parts[0], "absence_count"):
        return "other"
    if kinds and kinds[-1] not in ("unknown", "points", "doubtful", "subject", "assessment"):
        return kinds[-1]
    if "total" in kinds and kinds[-1] == "subject":  # 5教科 over 国語 may be a heading, and 合計 over it a sum.
        return "doubtful"
    deciding: tuple[Kind, ...] = ("derived", "total", "other", "doubtful", "subject", "assessment")
    return next((kind for kind in deciding if kind in kinds), kind_of(joined_title(parts)))
