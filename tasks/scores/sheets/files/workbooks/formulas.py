"""Which cells of its own worksheet a formula reads. That shows, in any language, what a sheet works out itself."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from tasks.scores.sheets.files.workbooks.worksheet import Area
from tasks.scores.sheets.grid import MAX_COLUMNS

LAST_LINE = 600
"""Formulas further down are not looked at."""
EVERY_LINE, EVERY_COLUMN = range(1, (1 << 20) + 1), range(MAX_COLUMNS)

_COLUMN, _LINE = r"\$?[A-Z]{1,3}", r"\$?\d{1,7}"
TOKEN = re.compile(
    r'"[^"]*"'
    r"|(?P<sheet>'(?:[^']|'')++'!|(?:\[\d+\])?[\w.]++(?::[\w.]++)?!|#REF!)?"
    rf"(?P<cells>{_COLUMN}{_LINE}(?::{_COLUMN}{_LINE})?|{_COLUMN}:{_COLUMN}|{_LINE}:{_LINE})(?![\w.(\[!])"
    r"|(?P<name>[\w.]++)(?P<fields>\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*+\])*+\])?"
)
"""Text, a reference, or a name. A table's name has its fields after it."""
FIELD = re.compile(r"\[@?((?:'.|[^\[\]'])*)\]")


class NamedTable(NamedTuple):
    """One of Excel's tables, whose columns a formula calls by their headers."""

    lines: range
    """Without those of its header and its totals."""
    columns: dict[str, int]


def areas_read(
    formula: str, sheet: str, down: int = 0, across: int = 0, tables: Mapping[str, NamedTable] = {}, line: int = 0
) -> list[Area]:
    """`down` and `across` move a shared formula from its first cell. `line` is its own, which a table may need."""
    own_names = (None, f"{sheet}!", "'{}'!".format(sheet.replace("'", "''")))
    areas = []
    for token in TOKEN.finditer(formula):
        if token["cells"] and token["sheet"] in own_names:
            areas.append(area_of(token["cells"], down, across))
        elif token["fields"] and token["name"] in tables:
            areas += _table_areas(tables[token["name"]], token["fields"], line)
    return areas


def area_of(reference: str, down: int = 0, across: int = 0) -> Area:
    """That of B2, $B$2:D9, B:D or 2:9. What has no $ is moved."""
    lines, columns = [], []
    for fixed, place in re.findall(r"(\$?)([A-Z]{1,3}|\d{1,9})", reference):
        if place.isdecimal():
            lines.append(int(place) if fixed else int(place) + down)
        else:
            columns.append(column_number(place) if fixed else column_number(place) + across)
    return Area(_span(lines) or EVERY_LINE, _span(columns) or EVERY_COLUMN)


@cache
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _table_areas(table: NamedTable, fields: str, line: int) -> list[Area]:
    names = [re.sub("'(.)", r"\1", name) for name in FIELD.findall(fields)]
    lines = table.lines
    if "#This Row" in names or fields.startswith("[@"):
        lines = range(line, line + 1)
    elif "#Headers" in names or "#Totals" in names:
        return []
    columns = _span([table.columns[name] for name in names if name in table.columns])
    return [Area(lines, columns)] if columns else []


def _span(places: list[int]) -> range:
    return range(min(places), max(places) + 1) if places else range(0)
