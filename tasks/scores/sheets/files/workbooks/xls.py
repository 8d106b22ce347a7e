"""An Excel 97-2003 workbook, read by xlrd, since python-calamine passes on neither its formats nor its errors."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from struct import iter_unpack, unpack_from
from typing import Any

import xlrd
from xlrd.biffh import unpack_unicode
from xlrd.compdoc import CompDoc
from xlrd.formula import FMLA_TYPE_CELL, FMLA_TYPE_SHARED, decompile_formula
from xlrd.sheet import Cell

from tasks.core.unpacking import protected
from tasks.scores.sheets.files.workbooks.formulas import LAST_LINE, areas_read
from tasks.scores.sheets.files.workbooks.worksheet import (
    PLAIN,
    Area,
    DoubtfulZero,
    Look,
    Worksheet,
    colour_name,
    styled,
)
from tasks.scores.sheets.formulas import Formulas
from tasks.scores.sheets.marks import UNSAVED

DAYS_TO_YEAR_9999 = 2_950_000
# The kinds of records that xlrd passes over, and their flags, as [MS-XLS] numbers them.
FORMULA, CONDITIONAL_AREAS, CONDITION, SHARED_FORMULA = 6, 432, 433, 1212
IS_SHARED = b"\x01"
NO_KIND = b"\xff\x7f"
HAS_CODE, HAS_FONT, HAS_ALIGNMENT, HAS_BORDER, HAS_FILL = (1 << bit for bit in range(25, 30))
KEEPS_FILL_COLOUR, STRIKE = 1 << 18, 1 << 7
SAVED_ZERO, SAVED_NO_TEXT = bytes(8), b"\x03\0\0\0\0\0\xff\xff"
CALCULATE_ON_LOAD = 0x02
GIVES_A_NUMBER = (b"\x03", b"\x04", b"\x05", b"\x06", b"\x19\x10\0\0")
"""How a formula ends whose last step is +, -, *, / or SUM."""
LIBREOFFICE = "Calc"
"""What it gives as the author."""
XLWT = b"\x5c\0\x70\0None "
"""The author's record of a library that saves empty text for every formula."""
PLAIN_KINDS = {xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK, xlrd.XL_CELL_TEXT, xlrd.XL_CELL_NUMBER}


class Xls:
    form = "xls"

    def __init__(self, content: bytes) -> None:
        stream = bytearray(_workbook_stream(content))
        self._is_by_xlwt = XLWT in stream[:200]
        self._records = list(_formulas_and_conditions(bytes(stream)))
        for position, kind, _ in self._records:
            if kind == CONDITION:  # xlrd makes no use of these, and fails on one that has a number format.
                stream[position : position + 2] = NO_KIND
        try:
            self._book: Any = xlrd.open_workbook(
                file_contents=bytes(stream), logfile=io.StringIO(), formatting_info=True, ragged_rows=True
            )
        except xlrd.XLRDError as error:
            if "encrypted" in str(error):
                raise protected() from None
            raise
        self._looks = [self._look(style) for style in self._book.xf_list]
        self._styles = [look.style for look in self._looks]
        self._meaningful = {number for number, style in enumerate(self._styles) if style != PLAIN}
        self.is_visible = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}

    def worksheet(self, name: str) -> Worksheet:
        sheet = self._book.sheet_by_name(name)
        rows = [self._row(sheet, index) for index in range(sheet.nrows)]
        areas: list[Area] = []
        hiding_zeros = []
        for kind, record in self._records_of(sheet):
            if kind == FORMULA:
                self._correct_formula(record, rows)
            elif kind == CONDITIONAL_AREAS:
                areas = [Area.between(*edges) for edges in iter_unpack("<4H", record[14:])]
            elif kind == CONDITION and self._conditional_look(record).hides_zero:
                hiding_zeros += areas
        filled = [(line, cells) for line, cells in enumerate(rows, 1) if cells.count("") < len(cells)]
        return Worksheet(
            name,
            partial(iter, filled),
            [Area(range(top + 1, end + 1), range(left, right)) for top, end, left, right in sheet.merged_cells],
            hidden_lines={index + 1 for index, row in sheet.rowinfo_map.items() if row.hidden},
            hidden_columns={index for index, column in sheet.colinfo_map.items() if column.hidden or not column.width},
            shows_zeros=bool(sheet.show_zero_values),
            hiding_zeros=hiding_zeros,
            has_conditional_formats=bool(areas),
            formulas=partial(self._formulas, sheet),
        )

    def _look(self, style: Any) -> Look:
        code = self._book.format_map[style.format_key].format_str or ""
        fill_colour = self._colour(style.background.pattern_colour_index) if style.background.fill_pattern else ""
        if style.font_index >= len(self._book.font_list):
            return Look(code)
        font = self._book.font_list[style.font_index]
        return Look(code, bool(font.struck_out), self._colour(font.colour_index), fill_colour)

    def _conditional_look(self, record: bytes) -> Look:
        """Its flags say which blocks follow them."""
        flags, has_own_code = unpack_from("<IH", record, 6)
        look, position = Look(), 12
        if flags & HAS_CODE and has_own_code & 1:
            look = Look(unpack_unicode(record, position + 2))
            position += unpack_from("<H", record, position)[0]
        elif flags & HAS_CODE:
            position += 2
        if flags & HAS_FONT:
            effects, colour, kept_effects = unpack_from("<68xI8xI4xI", record, position)
            look = look._replace(is_struck=bool(effects & ~kept_effects & STRIKE), font_colour=self._colour(colour))
            position += 118
        for block in HAS_ALIGNMENT, HAS_BORDER:
            if flags & block:
                position += 8
        if flags & HAS_FILL and not flags & KEEPS_FILL_COLOUR:
            [colours] = unpack_from("<2xH", record, position)
            look = look._replace(fill_colour=self._colour(colours >> 7 & 0x7F))
        return look

    def _colour(self, number: int) -> str:
        rgb = self._book.colour_map.get(number)
        return colour_name(*rgb) if rgb else ""

    def _row(self, sheet: Any, index: int) -> list[object]:
        is_plain = PLAIN_KINDS.issuperset(sheet.row_types(index))
        if is_plain and self._meaningful.isdisjoint(sheet._cell_xf_indexes[index]):
            return list(sheet.row_values(index))
        return [styled(self._value(cell), self._styles[cell.xf_index or 0]) for cell in sheet.row(index)]

    def _value(self, cell: Cell) -> object:
        match cell.ctype:
            case xlrd.XL_CELL_DATE if 0 <= float(cell.value) < DAYS_TO_YEAR_9999:
                days = float(cell.value)
                moment = xlrd.xldate_as_datetime(days, self._book.datemode)
                if days < 1:
                    return moment.time()
                return moment if days % 1 else moment.date()
            case xlrd.XL_CELL_BOOLEAN:
                return bool(cell.value)
            case xlrd.XL_CELL_ERROR:
                return xlrd.error_text_from_code.get(int(cell.value), "#VALUE!")
        return cell.value

    def _records_of(self, sheet: Any) -> list[tuple[int, bytes]]:
        start = self._book._sh_abs_posn[sheet.number]
        end = min((later for later in self._book._sh_abs_posn if later > start), default=math.inf)
        return [(kind, record) for position, kind, record in self._records if start <= position < end]

    def _formulas(self, sheet: Any) -> Formulas:
        records = self._records_of(sheet)
        # A shared formula follows the first cell that has it, and each of its cells names that one.
        shared = {}
        for (_, first), (kind, record) in pairwise(records):
            if kind == SHARED_FORMULA:
                shared[IS_SHARED + first[:4]] = record[8:]
        found = {}
        for kind, record in records:
            if kind == FORMULA:
                row, column = unpack_from("<HH", record)
                if row < LAST_LINE:
                    steps = shared.get(record[22:27], record[20:])
                    kind = FMLA_TYPE_SHARED if record[22:27] in shared else FMLA_TYPE_CELL
                    found[row + 1, column] = areas_read(self._spelled(steps, kind, row, column), sheet.name)
        return found

    def _spelled(self, steps: bytes, kind: int, row: int, column: int) -> str:
        """A formula's text, or none where xlrd does not know one of its steps, which it says in many ways."""
        with suppress(Exception):
            [length] = unpack_from("<H", steps)
            return decompile_formula(self._book, steps[2:], length, kind, row, column) or ""
        return ""

    def _correct_formula(self, record: bytes, rows: list[list[object]]) -> None:
        """Marks its cell, if the saved value may not be what it shows."""
        row, column, style, saved, flags, length = unpack_from("<3H8sH4xH", record.ljust(22))
        if saved == SAVED_NO_TEXT and self._is_by_xlwt:
            rows[row][column] = UNSAVED
        elif saved == SAVED_ZERO and (flags & CALCULATE_ON_LOAD or self._may_be_text(record[22 : 22 + length], style)):
            rows[row][column] = styled(DoubtfulZero(), self._styles[style])

    def _may_be_text(self, formula: bytes, style: int) -> bool:
        """LibreOffice saves 0 in place of a formula's text, if its cell has a number format."""
        has_format = self._looks[style].code.lower() != "general"
        return self._book.user_name == LIBREOFFICE and has_format and not formula.endswith(GIVES_A_NUMBER)


class ChainWithoutLoops(dict[int, int]):
    """Each sector's successor, given once. xlrd would follow a damaged file's loop until memory ran out."""

    def __getitem__(self, sector: int) -> int:
        return self.pop(sector)


def _formulas_and_conditions(stream: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The position, kind and content of each such record."""
    position = 0
    while position + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, position)
        if kind in (FORMULA, SHARED_FORMULA, CONDITIONAL_AREAS, CONDITION):
            yield position, kind, stream[position + 4 : position + 4 + size]
        position += 4 + size


def _workbook_stream(content: bytes) -> bytes:
    # Web systems' exports have streams that share sectors, which Excel allows.
    container = CompDoc(content, logfile=io.StringIO(), ignore_workbook_corruption=True)
    container.SSAT = ChainWithoutLoops(enumerate(container.SSAT))
    if any(entry.name == "EncryptedPackage" for entry in container.dirlist):
        raise protected()  # An xlsx file with a password comes in the same container as an xls file.
    if not (stream := container.get_named_stream("Workbook") or container.get_named_stream("Book")):
        raise ValueError("no stream called Workbook")
    return bytes(stream)
