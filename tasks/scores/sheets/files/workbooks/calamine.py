"""What xlsx and xlsb share: python-calamine gives their values, and each format's reader corrects those."""

import heapq
import io
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import IO, cast
from zipfile import ZipFile

from lxml import etree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tasks.scores.sheets.files.workbooks.worksheet import (
    WHITE,
    Area,
    Cells,
    Style,
    Worksheet,
    check_width,
    colour_name,
    nearly_empty,
    styled,
)

BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}
"""The others change no number's meaning, or are dates."""
BLACK = colour_name(0, 0, 0)
NUMBERED_COLOURS = {
    "theme": {0: WHITE, 1: BLACK},
    "indexed": {0: BLACK, 1: WHITE, 8: BLACK, 9: WHITE, 64: "", 65: ""},
}
"""The last two leave the colour to the screen."""
PALEST_TINT, FAINTEST_SHADE = 0.79, -0.1
UNSPACED_ATTRIBUTE = re.compile(rb'(="[^"<]*")(?=[A-Za-z][\w:]*="[^"<]*")')
"""Some programs leave no space before the next attribute, which is ill-formed, but can mean only one thing."""
MAX_EMPTY_CELLS = 8_000_000
"""python-calamine holds every cell of the rectangle around the filled ones, at 32 bytes each."""

Corrections = dict[int, dict[int, object]]
"""By line and column: what a cell shows in place of python-calamine's value, or the Style that the value has."""


class Package:
    """A workbook that is a zip of parts."""

    def __init__(self, content: bytes, archive: ZipFile) -> None:
        self._archive, self._members = archive, members(archive)
        try:
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        except CalamineError:
            self._book = CalamineWorkbook.from_filelike(_repacked(archive))
        self.is_visible = {
            tab.name: tab.visible == SheetVisibleEnum.Visible
            for tab in self._book.sheets_metadata
            if tab.typ == SheetTypeEnum.WorkSheet
        }

    def _stored_values(self, name: str, with_merges: bool) -> Worksheet:
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=with_merges)
        check_width(name, sheet.end[1] + 1 if sheet.end else 0)
        merges = []
        if with_merges:
            for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
                merges.append(Area.between(top, bottom, left, right))
        return Worksheet(name, partial(_rows, sheet), merges)

    def _linked_parts(self, links: str) -> dict[str, str]:
        """Their paths, by the ids that the workbook knows them by."""
        targets = {link.get("Id", ""): link.get("Target", "") for link in self._xml(links)}
        return {link: posixpath.join("/xl", target.replace("\\", "/")) for link, target in targets.items()}

    def _xml(self, path: str) -> etree._Element:
        with self._open(path) as part:
            content = UNSPACED_ATTRIBUTE.sub(rb"\1 ", part.read())
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False))

    def _open(self, path: str) -> IO[bytes]:
        return self._archive.open(self._members[posixpath.normpath(path).lstrip("/").lower()])


def members(archive: ZipFile) -> dict[str, str]:
    """Each part's name as the archive spells it, by its name in lower case with forward slashes."""
    return {name.replace("\\", "/").lower(): name for name in archive.namelist()}


def numbered_colour(palette: str, number: int, tint: float) -> str:
    """The name of a colour of the theme or of the indexed palette. A tint runs from black at -1 to white at 1."""
    name = NUMBERED_COLOURS[palette].get(number, f"{palette} {number}")
    if tint >= PALEST_TINT or (name == WHITE and tint >= FAINTEST_SHADE):
        return WHITE
    return f"{name} {tint:.2f}" if tint else name


def check_size(name: str, height: int, width: int, filled: int) -> None:
    """Refuses a worksheet that is too large to load."""
    check_width(name, width)
    if height * max(width, 1) - 4 * filled > MAX_EMPTY_CELLS:
        raise nearly_empty(name, height)


def corrected(sheet: Worksheet, corrections: Corrections) -> Worksheet:
    return replace(sheet, rows=partial(_corrected_rows, sheet, corrections)) if corrections else sheet


def _corrected_rows(sheet: Worksheet, corrections: Corrections) -> Iterator[Cells]:
    """A line of nothing but errors is blank to python-calamine, so each corrected line is merged in."""
    blanks: Iterator[Cells] = ((line, []) for line in sorted(corrections))
    for line, versions in groupby(heapq.merge(sheet.rows(), blanks, key=itemgetter(0)), itemgetter(0)):
        _, cells = next(versions)
        for column, correction in corrections.get(line, {}).items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = styled(cells[column], correction) if isinstance(correction, Style) else correction
        yield line, cells


def _rows(sheet: CalamineSheet) -> Iterator[Cells]:
    if sheet.start:
        margin: list[object] = [""] * sheet.start[1]
        for line, values in enumerate(sheet.iter_rows(), 1):
            if values.count("") < len(values):
                yield line, margin + cast(list[object], values)


def _repacked(archive: ZipFile) -> io.BytesIO:
    """python-calamine is stricter than Excel about a zip's headers, such as a part's two dates that differ."""
    file = io.BytesIO()
    with ZipFile(file, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name.replace("\\", "/"), archive.read(name))
    file.seek(0)
    return file
