"""An xlsx workbook: python-calamine's values, and from the XML its errors, formats and hidden rows and columns."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from zipfile import ZipFile

from lxml import etree

from tasks.scores.sheets.files.workbooks.calamine import (
    BUILT_IN_FORMATS,
    Corrections,
    Package,
    check_size,
    corrected,
    numbered_colour,
)
from tasks.scores.sheets.files.workbooks.formulas import LAST_LINE, NamedTable, area_of, areas_read, column_number
from tasks.scores.sheets.files.workbooks.worksheet import (
    PLAIN,
    Area,
    Look,
    Style,
    Worksheet,
    check_width,
    colour_name,
    styled,
)
from tasks.scores.sheets.formulas import Formulas
from tasks.scores.sheets.grid import MAX_COLUMNS
from tasks.scores.sheets.marks import UNSAVED

WORKBOOK = "xl/workbook.xml"
FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{0,9})(\d{1,20})["'][^<>/]*>\s*<(?!/|(?:\w+:)?c\s[^<>]*\br=)""")
"""Or a row whose cells do not state their places."""
ODDITIES = {
    "an error": rb"""t=["']e["']""",
    "a formula that saved nothing, or 0": rb"f(?:>(?<=[/:]f>)|(?<=[<:]f)(?:\s[^>]*)?/>)(?!<(?:\w+:)?v>(?!0?<))",
    "a hidden row or column": rb"""hidden=["'][1t]""",
    "a column with no width": rb"""width=["']0["']""",
    "a row with no height": rb"""ht=["']0["']""",
    "zeros that are not shown": rb"""showZeros=["'][0f]""",
}
"""Without one, or a format that matters, no cell needs a closer look. Each starts with a literal, to be found fast."""
RGB = re.compile("[0-9A-Fa-f]{6}$")
UNSTATED = etree.Element("unstated")
CHUNK_BYTES = 1 << 20


class Xlsx(Package):
    form = "xlsx"

    def __init__(self, content: bytes, archive: ZipFile) -> None:
        super().__init__(content, archive)
        book = self._xml(WORKBOOK)
        linked = self._linked_parts("xl/_rels/workbook.xml.rels")
        self._parts = {}
        for sheet in book.iterfind(".//{*}sheet"):
            for attribute, link in sheet.items():
                if str(attribute).endswith("}id") and link:
                    self._parts[sheet.get("name")] = linked[str(link)]
        # Programs that cannot calculate save 0 for every formula, and ask the spreadsheet to do it on opening.
        self._never_calculated = any(_is_set(part, "fullCalcOnLoad") for part in book.iterfind("{*}calcPr"))
        styles = self._xml("xl/styles.xml") if "xl/styles.xml" in self._members else UNSTATED
        self._styles = _meaningful_styles(styles)
        conditional = enumerate(styles.iterfind("{*}dxfs/{*}dxf"))
        self._hiding_styles = {str(number) for number, style in conditional if _conditional_look(style).hides_zero}

    def worksheet(self, name: str) -> Worksheet:
        needs_parsing = self._skim(name)
        sheet = self._stored_values(name, with_merges=True)
        sheet.formulas, sheet.pivot_tables = partial(self._formulas, name), partial(self._pivot_tables, name)
        if not needs_parsing:
            return sheet
        corrections: Corrections = defaultdict(dict)
        line, tags = 0, ("{*}row", "{*}col", "{*}sheetView", "{*}conditionalFormatting")
        with self._open(self._parts[name]) as part:
            for _, element in etree.iterparse(part, tag=tags, resolve_entities=False):
                if element.tag.endswith("row"):
                    line = int(element.get("r", line + 1))
                    for column, shown in self._corrected_cells(element):
                        check_width(name, column + 1)
                        corrections[line][column] = shown
                    if _is_hidden(element, "ht"):
                        sheet.hidden_lines.add(line)
                else:
                    self._note_layout(sheet, element)
                element.clear()
        return corrected(sheet, corrections)

    def _formulas(self, name: str) -> Formulas:
        found = {}
        shared: dict[str | None, tuple[str, int, int]] = {}
        tables, line = self._tables(name), 0
        with self._open(self._parts[name]) as part:
            for _, row in etree.iterparse(part, tag="{*}row", resolve_entities=False):
                line = int(row.get("r", line + 1))
                if line > LAST_LINE:
                    break
                for column, cell in _placed(row) if _child(row, "f") is not UNSTATED else ():
                    for formula in cell.iterchildren("{*}f"):
                        if formula.text:
                            shared[formula.get("si")] = formula.text, line, column
                        text, top, left = shared.get(formula.get("si"), ("", line, column))
                        found[line, column] = areas_read(text, name, line - top, column - left, tables, line)
                row.clear()
        return found

    def _tables(self, name: str) -> dict[str, NamedTable]:
        tables = {}
        for table in self._attached(name, "table"):
            lines, columns = area_of(table.get("ref", ""))
            head, foot = int(table.get("headerRowCount", 1)), int(table.get("totalsRowCount", 0))
            headers = [each.get("name", "").replace("_x000a_", "\n") for each in table.iter("{*}tableColumn")]
            body = range(lines.start + head, lines.stop - foot)
            tables[table.get("displayName", "")] = NamedTable(body, dict(zip(headers, columns, strict=False)))
        return tables

    def _pivot_tables(self, name: str) -> list[Area]:
        places = (_child(table, "location").get("ref") for table in self._attached(name, "pivotTable"))
        return [area_of(place) for place in places if place]

    def _attached(self, name: str, kind: str) -> Iterator[etree._Element]:
        """The parts of that kind that a worksheet links to."""
        folder, file = posixpath.split(self._parts[name])
        with suppress(KeyError):  # Most worksheets link to nothing.
            for link in self._xml(f"{folder}/_rels/{file}.rels"):
                if link.get("Type", "").endswith(f"/{kind}"):
                    yield self._xml(posixpath.join(folder, link.get("Target", "")))

    def _note_layout(self, sheet: Worksheet, element: etree._Element) -> None:
        if element.tag.endswith("sheetView"):
            sheet.shows_zeros = element.get("showZeros") not in ("0", "false")
        elif element.tag.endswith("conditionalFormatting"):
            sheet.has_conditional_formats = True
            if any(rule.get("dxfId") in self._hiding_styles for rule in element):
                sheet.hiding_zeros += map(area_of, element.get("sqref", "").split())
        elif _is_hidden(element, "width"):
            first, last = (min(max(int(element.get(end, 0)), 0), MAX_COLUMNS + 1) for end in ("min", "max"))
            sheet.hidden_columns.update(range(first - 1, last))

    def _skim(self, name: str) -> bool:
        """Refuses a worksheet that is too large to load, and says whether any cell needs a closer look."""
        height = width = filled = 0
        # Style 0 is that of each cell that names none.
        needs_parsing = "0" in self._styles or bool(self._hiding_styles)
        signs = list(ODDITIES.values())
        if self._styles:
            signs.append(f"""s=["'](?:{"|".join(self._styles)})["']""".encode())
        for chunk in self._chunks(name):
            if cells := FILLED_CELL.findall(chunk):
                letters, lines = map(set, zip(*cells, strict=True))
                height = max(height, *map(int, lines))
                width = max(width, *(column_number(column.decode()) + 1 for column in letters))
                filled += len(cells)
            needs_parsing = needs_parsing or any(re.search(sign, chunk) for sign in signs)
        check_size(name, height, width, filled)
        return needs_parsing

    def _corrected_cells(self, row: etree._Element) -> Iterator[tuple[int, object]]:
        for column, cell in _placed(row):
            kind, style = cell.get("t", "n"), self._styles.get(cell.get("s", "0"))
            if not len(cell) and kind != "e":
                continue
            if not (style or kind == "e" or str(cell[0].tag).endswith("f")):
                continue
            parts = {str(part.tag).rpartition("}")[2]: part.text or "" for part in cell}
            value = parts.get("v")
            if kind == "e":
                yield column, value or "#VALUE!"
            elif "f" in parts and self._is_unsaved(kind, value):
                yield column, UNSAVED
            elif style and (style.code or style.is_invisible) and kind == "n" and value:
                yield column, styled(float(value), style)
            elif style and style.is_struck:
                yield column, style

    def _is_unsaved(self, kind: str, value: str | None) -> bool:
        if kind == "inlineStr" or (kind == "str" and value == ""):
            return False
        return not value or (value == "0" and self._never_calculated)

    def _chunks(self, name: str) -> Iterator[bytes]:
        """They overlap, so that no tag is lost in a cut."""
        with self._open(self._parts[name]) as part:
            overlap = b""
            while chunk := part.read(CHUNK_BYTES):
                yield overlap + chunk
                overlap = chunk[-200:]


def _placed(row: etree._Element) -> Iterator[tuple[int, etree._Element]]:
    """Each cell with its column, which not all state."""
    column = -1
    for cell in row.iterchildren("{*}c"):
        column = column_number(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
        yield column, cell


def _meaningful_styles(styles: etree._Element) -> dict[str, Style]:
    """By their numbers."""
    codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()}
    for form in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[form.get("numFmtId", "")] = form.get("formatCode", "")
    fonts = {str(number): font for number, font in enumerate(styles.iterfind("{*}fonts/{*}font"))}
    fills = {str(number): fill for number, fill in enumerate(styles.iterfind("{*}fills/{*}fill"))}
    meaningful = {}
    for number, stated in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        font, fill = fonts.get(stated.get("fontId", ""), UNSTATED), fills.get(stated.get("fillId", ""), UNSTATED)
        style = _look(codes.get(stated.get("numFmtId", ""), ""), font, _fill_colour(fill, "fgColor")).style
        if style != PLAIN:
            meaningful[str(number)] = style
    return meaningful


def _conditional_look(style: etree._Element) -> Look:
    code = _child(style, "numFmt").get("formatCode", "")
    return _look(code, _child(style, "font"), _fill_colour(_child(style, "fill"), "bgColor"))


def _look(code: str, font: etree._Element, fill_colour: str) -> Look:
    strike = _child(font, "strike")
    is_struck = strike is not UNSTATED and strike.get("val") not in ("0", "false")
    return Look(code, is_struck, _colour(_child(font, "color")), fill_colour)


def _fill_colour(fill: etree._Element, tag: str) -> str:
    """A cell's style states it as the pattern's foreground, and a conditional format as its background."""
    if _child(fill, "patternFill").get("patternType") == "none":
        return ""
    return _colour(_child(fill, tag)) or _colour(_child(fill, "color"))  # The second is a gradient's.


def _colour(colour: etree._Element) -> str:
    for palette in "theme", "indexed":
        if number := colour.get(palette):
            return numbered_colour(palette, int(number), float(colour.get("tint") or 0))
    rgb = RGB.search(colour.get("rgb", ""))
    return colour_name(*bytes.fromhex(rgb[0])) if rgb else ""


def _child(element: etree._Element, tag: str) -> etree._Element:
    return next(element.iter("{*}" + tag), UNSTATED)


def _is_hidden(element: etree._Element, size: str) -> bool:
    return _is_set(element, "hidden") or element.get(size) == "0"


def _is_set(element: etree._Element, attribute: str) -> bool:
    return element.get(attribute) in ("1", "true")
