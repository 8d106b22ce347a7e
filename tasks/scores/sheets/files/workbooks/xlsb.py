"""An xlsb workbook: python-calamine's values, and from its records the errors, styles and hidden parts."""

from collections import defaultdict
from collections.abc import Iterator
from struct import iter_unpack, unpack_from
from zipfile import ZipFile

from xlrd import error_text_from_code

from tasks.scores.sheets.files.workbooks.calamine import (
    BUILT_IN_FORMATS,
    Corrections,
    Package,
    check_size,
    corrected,
    numbered_colour,
)
from tasks.scores.sheets.files.workbooks.worksheet import PLAIN, Area, Look, Style, Worksheet, colour_name
from tasks.scores.sheets.grid import MAX_COLUMNS

# The kinds of records, and their flags, as [MS-XLSB] numbers them.
ROW, FONT, FORMAT, FILL, STYLE, COLUMNS, VIEW, TAB, MERGE = 0, 43, 44, 45, 47, 60, 137, 156, 176
CONDITIONAL_AREAS, CONDITION, CONDITIONAL_STYLE, CELL_STYLES = 461, 463, 507, 617
FILLED_CELLS, ERRORS = range(2, 12), (3, 11)
PLACELESS_CELLS = range(13, 19)
"""python-calamine passes over these."""
ROW_IS_HIDDEN, COLUMN_IS_HIDDEN, FONT_IS_STRUCK, VIEW_SHOWS_ZEROS = 0x10, 0x01, 0x08, 0x10
PATTERN, FILL_COLOUR, FONT_COLOUR, STRIKE, CODE = 0, 2, 5, 29, 38
"""The properties of a conditional style."""
PALETTES, RGB = {1: "indexed", 3: "theme"}, 2


class Xlsb(Package):
    form = "xlsb"

    def __init__(self, content: bytes, archive: ZipFile) -> None:
        super().__init__(content, archive)
        linked = self._linked_parts("xl/_rels/workbook.bin.rels")
        self._parts = {}
        for kind, record in self._records("xl/workbook.bin"):
            if kind == TAB and (link := _string(record, 8)):
                self._parts[_string(record, 12 + 2 * len(link))] = linked[link]
        styles = list(self._records("xl/styles.bin")) if "xl/styles.bin" in self._members else []
        self._styles = _meaningful_styles(styles)
        self._conditional = [_conditional_look(record) for kind, record in styles if kind == CONDITIONAL_STYLE]

    def worksheet(self, name: str) -> Worksheet:
        sheet = Worksheet(name, list)
        corrections: Corrections = defaultdict(dict)
        areas: list[Area] = []
        line = height = width = filled = 0
        for kind, record in self._records(self._parts[name]):
            if kind in FILLED_CELLS:
                column, style = unpack_from("<II", record)
                height, width, filled = max(height, line), max(width, column + 1), filled + 1
                if kind in ERRORS:
                    corrections[line][column] = error_text_from_code.get(record[8], "#VALUE!")
                elif (style := style & 0xFFFFFF) in self._styles:
                    corrections[line][column] = self._styles[style]
            elif kind == ROW:
                line = unpack_from("<I", record)[0] + 1
                if record[11] & ROW_IS_HIDDEN:
                    sheet.hidden_lines.add(line)
            elif kind == CONDITIONAL_AREAS:
                areas = [Area.between(*edges) for edges in iter_unpack("<4I", record[12:])]
            elif kind == CONDITION:
                sheet.has_conditional_formats = True
                [style] = unpack_from("<I", record, 8)
                if style < len(self._conditional) and self._conditional[style].hides_zero:
                    sheet.hiding_zeros += areas
            else:
                _note_layout(sheet, kind, record)
        check_size(name, height, width, filled)
        sheet.rows = self._stored_values(name, with_merges=False).rows
        return corrected(sheet, corrections)

    def _records(self, path: str) -> Iterator[tuple[int, bytes]]:
        with self._open(path) as part:
            content = part.read()
        position = 0
        while position < len(content):
            kind, position = _packed_number(content, position)
            size, position = _packed_number(content, position)
            if position + size > len(content):
                raise EOFError("it ends early")
            yield kind, content[position : position + size]
            position += size


def _meaningful_styles(records: list[tuple[int, bytes]]) -> dict[int, Style]:
    """By their numbers."""
    codes = dict(BUILT_IN_FORMATS)
    fonts: dict[int, Look] = {}
    fills: dict[int, str] = {}
    stated: list[tuple[int, ...]] = []
    for kind, record in records:
        if kind == FORMAT:
            codes[unpack_from("<H", record)[0]] = _string(record, 2)
        elif kind == FONT:
            fonts[len(fonts)] = Look(is_struck=bool(record[2] & FONT_IS_STRUCK), font_colour=_colour(record[12:]))
        elif kind == FILL:
            fills[len(fills)] = _colour(record[4:]) if record[0] else ""
        elif kind == CELL_STYLES:
            stated = []  # Those before were the named styles.
        elif kind == STYLE:
            stated.append(unpack_from("<2x3H", record))
    meaningful = {}
    for number, (code, font, fill) in enumerate(stated):
        look = fonts.get(font, Look())._replace(code=codes.get(code, ""), fill_colour=fills.get(fill, ""))
        if look.style != PLAIN:
            meaningful[number] = look.style
    return meaningful


def _conditional_look(record: bytes) -> Look:
    stated, position = {}, 6
    for _ in range(unpack_from("<H", record, 4)[0]):
        kind, size = unpack_from("<HH", record, position)
        stated[kind] = record[position + 4 : position + size]
        position += size
    return Look(
        stated.get(CODE, b"")[2:].decode("utf-16-le", "replace"),
        any(stated.get(STRIKE, b"")),
        _colour(stated.get(FONT_COLOUR, b"")),
        "" if stated.get(PATTERN) == b"\0" else _colour(stated.get(FILL_COLOUR, b"")),
    )


def _colour(stated: bytes) -> str:
    flags, number, tint, *rgb = unpack_from("<BBh3B", stated or bytes(8))
    kind = flags >> 1
    if kind in PALETTES:
        return numbered_colour(PALETTES[kind], number, tint / 0x7FFF)
    return colour_name(*rgb) if kind == RGB else ""


def _note_layout(sheet: Worksheet, kind: int, record: bytes) -> None:
    if kind == COLUMNS:
        first, last, width, flags = unpack_from("<III4xH", record)
        if flags & COLUMN_IS_HIDDEN or not width:
            sheet.hidden_columns.update(range(first, min(last + 1, MAX_COLUMNS)))
    elif kind == MERGE:
        sheet.merges.append(Area.between(*unpack_from("<4I", record)))
    elif kind == VIEW:
        sheet.shows_zeros = bool(record[0] & VIEW_SHOWS_ZEROS)
    elif kind in PLACELESS_CELLS:
        raise ValueError("cells that state no column")


def _packed_number(content: bytes, position: int) -> tuple[int, int]:
    """A number in seven bits a byte, and the position after it."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte = content[position]
        number, position = number | (byte & 0x7F) << shift, position + 1
        if byte < 0x80:
            break
    return number, position


def _string(record: bytes, position: int) -> str:
    """Its length comes first, and is -1 where there is none."""
    length = max(unpack_from("<i", record, position)[0], 0)
    return record[position + 4 : position + 4 + 2 * length].decode("utf-16-le", "replace")
