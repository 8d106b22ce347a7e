"""An OpenDocument spreadsheet. Its repeated rows and cells stay counts, so that a far cell costs nothing."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count, product
from typing import Any, NamedTuple
from zipfile import ZipFile

from lxml import etree

from tasks.core.unpacking import protected
from tasks.scores.sheets.files.workbooks.formulas import LAST_LINE, areas_read
from tasks.scores.sheets.files.workbooks.worksheet import (
    PLAIN,
    WHITE,
    Area,
    Cells,
    Look,
    Style,
    Worksheet,
    check_width,
    colour_name,
    nearly_empty,
    styled,
)
from tasks.scores.sheets.grid import MAX_COLUMNS
from tasks.scores.sheets.marks import UNSAVED

OFFICE, TABLE, TEXT, STYLE, NUMBER, FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "datastyle", "xsl-fo-compatible")
)
NUMBER_STYLES = tuple(f"{NUMBER}{kind}-style" for kind in ("number", "percentage", "currency", "text"))
STYLE_TAGS = (STYLE + "style", *NUMBER_STYLES)
RGB = re.compile("#([0-9A-Fa-f]{6})")
REFERENCE = re.compile(r"\[\$?([^\[\]]*?)\.([$A-Z\d]+)(?::[^\[\]]*\.([$A-Z\d]+))?\]")
MAX_ANCESTORS = 20
MAX_DIGITS = 40
CONTENT = "content.xml"
SETTINGS = "settings.xml"
ZEROS_NOT_SHOWN = re.compile(rb'"ShowZeroValues"[^<>]*>false')
MANIFEST = "META-INF/manifest.xml"
SHEET, COLUMN, ROW = (TABLE + name for name in ("table", "table-column", "table-row"))
CONDITIONAL_FORMATS = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}conditional-formats"
TAGS = (SHEET, COLUMN, ROW, CONDITIONAL_FORMATS, *STYLE_TAGS)
COLUMNS_REPEATED, ROWS_REPEATED, COLUMNS_SPANNED, ROWS_SPANNED = (
    f"{TABLE}number-{what}" for what in ("columns-repeated", "rows-repeated", "columns-spanned", "rows-spanned")
)
STYLE_NAME, DEFAULT_STYLE, FORMULA = (TABLE + name for name in ("style-name", "default-cell-style-name", "formula"))
CELLS, PARAGRAPH = (TABLE + "table-cell", TABLE + "covered-table-cell"), TEXT + "p"
VALUE, VALUE_TYPE = OFFICE + "value", OFFICE + "value-type"
MAX_LINES = 1 << 24
"""LibreOffice's own limit."""
MAX_IMPLIED_CELLS = 8_000_000
"""A cell of a repeated row counts four times, as it costs more than a blank does."""
MAX_REPEATS = 100_000
"""Of one filled row. More are a cell that was filled down to the end of the sheet."""
REMEMBERED = 1 << 12
CHUNK_BYTES = 1 << 20
PLAIN_CELL = re.compile(
    r'<table:table-cell((?: (?!table:formula)[a-z:-]++="[^"<&]*+")*+)'
    r"(?:/>|><text:p>([^<&\x00-\x1f]*+)</text:p></table:table-cell>)"
)
PLAIN_RUN = re.compile(f"(?:{PLAIN_CELL.pattern})+".encode())
ATTRIBUTE = re.compile(r' ([a-z]+):([a-z-]+)="([^"]*)"')
PREFIXES = {"office": OFFICE, "table": TABLE}
RUN = "plain-cells"
"""The element that stands for a run of them."""


class Stated(NamedTuple):
    """What a cell's attributes say."""

    repeats: int
    value: object
    """None where its text is its value."""
    style: str
    is_percentage: bool
    span: tuple[int, int] | None
    """The rows and columns that it is merged over."""
    formula: str = ""


class Styles:
    """The workbook's styles, with their number formats respelled as Excel's."""

    def __init__(self) -> None:
        self._styles: dict[str | None, etree._Element] = {}
        self._number_styles: dict[str | None, etree._Element] = {}
        self._known: dict[tuple[str, bool], Style] = {}

    def add(self, style: etree._Element) -> None:
        (self._number_styles if style.tag in NUMBER_STYLES else self._styles)[style.get(STYLE + "name", "")] = style

    @cached_property
    def any_matters(self) -> bool:
        """Asked once all the styles are there, which is before the first cell."""
        return any(self.of(name or "", False) != PLAIN for name in self._styles)

    def is_displayed(self, table_style: str) -> bool:
        return all(part.get(TABLE + "display") != "false" for part in self._styles.get(table_style, ()))

    def of(self, cell_style: str, is_percentage: bool) -> Style:
        key = cell_style, is_percentage
        if key not in self._known:
            conditions = [part for part in self._styles.get(cell_style, ()) if part.tag == STYLE + "map"]
            hides_zero = any(self._look(part.get(STYLE + "apply-style-name"), "").hides_zero for part in conditions)
            style = self._look(cell_style, "0%" if is_percentage else "").style
            self._known[key] = style._replace(hides_zero=hides_zero)
        return self._known[key]

    def _look(self, name: str | None, code: str) -> Look:
        """`code` holds where the style has no number format."""
        number_style = self._number_styles.get(self._inherited(name, STYLE + "data-style-name"))
        if number_style is not None:
            code = ";".join([*self._cases(number_style), _section(number_style)])
        return Look(
            code,
            self._inherited(name, STYLE + "text-line-through-style") not in (None, "none"),
            _colour(self._inherited(name, STYLE + "use-window-font-color", FO + "color")),
            _colour(self._inherited(name, FO + "background-color")),
        )

    def _inherited(self, name: str | None, *attributes: str) -> str | None:
        """One of these attributes of the style or of its properties, or else of its nearest ancestor that has one."""
        for _ in range(MAX_ANCESTORS):
            style = self._styles.get(name)
            if style is None:
                break
            for attribute, part in product(attributes, (style, *style)):
                value: str = part.get(attribute, "false")
                if value != "false":
                    return value
            name = style.get(STYLE + "parent-style-name")
        return None

    def _cases(self, style: etree._Element) -> list[str]:
        sections = []
        for case in style.iterchildren(STYLE + "map"):
            if (applied := self._number_styles.get(case.get(STYLE + "apply-style-name"))) is not None:
                condition = case.get(STYLE + "condition", "").removeprefix("value()").replace("!=", "<>")
                sections.append(f"[{condition}]{_section(applied)}")
        return sections


@dataclass
class Table:
    """A worksheet, gathered element by element."""

    styles: Styles
    rows: list[tuple[range, list[object]]] = field(default_factory=list)
    merges: list[Area] = field(default_factory=list)
    hidden_lines: list[range] = field(default_factory=list)
    hidden_columns: set[int] = field(default_factory=set)
    column_styles: dict[int, str] = field(default_factory=dict)
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    has_conditional_formats: bool = False
    next_line: int = 1
    width: int = 0
    implied_cells: int = 0
    """Those that come of a count, and so cost the file next to nothing."""

    def add_column(self, column: etree._Element) -> None:
        start = len(self.column_styles)
        columns = range(start, min(start + _count(column.get(COLUMNS_REPEATED)), MAX_COLUMNS))
        self.column_styles |= dict.fromkeys(columns, column.get(DEFAULT_STYLE, ""))
        if _is_hidden(column):
            self.hidden_columns.update(columns)

    def add_row(self, row: etree._Element, stated: list[tuple[Stated, str]]) -> None:
        lines = range(self.next_line, self.next_line + _count(row.get(ROWS_REPEATED)))
        self.next_line = lines.stop
        if self.implied_cells > MAX_IMPLIED_CELLS:
            return
        if cells := self._cells(stated, row.get(DEFAULT_STYLE), lines.start):
            self.rows.append((lines, cells))
            self.implied_cells += max(len(cells) - 4 * len(stated), 0) + 4 * (lines.stop - lines.start - 1) * len(cells)
            if _is_hidden(row):
                self.hidden_lines.append(lines)

    def _cells(self, stated: list[tuple[Stated, str]], row_style: str | None, line: int) -> list[object]:
        """Up to the last that is filled."""
        cells: list[object] = []
        end = 0
        for (repeats, value, style, is_percentage, span, formula), text in stated:
            column, end = end, end + repeats
            if formula and line <= LAST_LINE:
                self.formulas |= {(line, at): formula for at in range(column, min(end, MAX_COLUMNS))}
            if value is None:
                value = text
            if value == "":
                continue
            if end > MAX_COLUMNS:
                self.width = end
                break
            if is_percentage or self.styles.any_matters:
                style = style or row_style or self.column_styles.get(column, "")
                value = styled(value, self.styles.of(style, is_percentage))
            if column > len(cells):
                cells += [""] * (column - len(cells))
            cells += [value] * repeats
            if span:
                self.merges += [Area(range(line, line + span[0]), range(at, at + span[1])) for at in range(column, end)]
        return cells

    def expanded(self) -> Iterator[Cells]:
        for lines, cells in self.rows:
            for line in lines:
                yield line, cells


class Ods:
    form = "ods"

    def __init__(self, archive: ZipFile) -> None:
        if MANIFEST in archive.namelist() and b"encryption-data" in archive.read(MANIFEST):
            raise protected()
        self._shows_zeros = SETTINGS not in archive.namelist() or not ZEROS_NOT_SHOWN.search(archive.read(SETTINGS))
        self._tables: dict[str, Table] = {}
        self.is_visible: dict[str, bool] = {}
        table = Table(styles := Styles())
        parser = Parser()
        for element in parser.elements(archive):
            if element.tag == ROW:
                table.add_row(element, parser.cells(element))
                element.clear()
            elif element.tag == COLUMN:
                table.add_column(element)
            elif element.tag == CONDITIONAL_FORMATS:
                table.has_conditional_formats = True
            elif element.tag == SHEET:
                name = element.get(TABLE + "name", "")
                self._tables[name], table = table, Table(styles)
                self.is_visible[name] = bool(name) and styles.is_displayed(element.get(STYLE_NAME, ""))
            else:
                styles.add(element)

    def worksheet(self, name: str) -> Worksheet:
        table = self._tables[name]
        check_width(name, table.width)
        last_line = table.rows[-1][0].stop - 1 if table.rows else 0
        is_filled_down = any(lines.stop - lines.start > MAX_REPEATS for lines, _ in table.rows)
        if table.implied_cells > MAX_IMPLIED_CELLS or last_line > MAX_LINES or is_filled_down:
            raise nearly_empty(name, last_line)
        hidden_lines = {line for lines in table.hidden_lines for line in lines}
        sheet = Worksheet(name, table.expanded, table.merges, hidden_lines, table.hidden_columns, self._shows_zeros)
        sheet.has_conditional_formats = table.has_conditional_formats
        sheet.formulas = lambda: {cell: areas_read(_as_in_excel(text), name) for cell, text in table.formulas.items()}
        return sheet


class Parser:
    """Cuts runs of plain cells out of the XML before lxml sees it, since an element for each is twice the work."""

    def __init__(self) -> None:
        self._runs: dict[str, bytes] = {}
        self._numbers = count()

    def elements(self, archive: ZipFile) -> Iterator[etree._Element]:
        """Styles, columns, rows and worksheets, each once it is complete."""
        for name in ["styles.xml", CONTENT] if "styles.xml" in archive.namelist() else [CONTENT]:
            parser: Any = etree.XMLPullParser(tag=TAGS, resolve_entities=False)
            with archive.open(name) as part:
                while chunk := part.read(CHUNK_BYTES):
                    parser.feed(PLAIN_RUN.sub(self._cut_out, chunk))
                    yield from (element for _, element in parser.read_events())
            parser.close()

    def _cut_out(self, run: re.Match[bytes]) -> bytes:
        number = str(next(self._numbers))
        self._runs[number] = run[0]
        return f"<{RUN}>{number}</{RUN}>".encode()

    def cells(self, row: etree._Element) -> list[tuple[Stated, str]]:
        """The attributes and the text of each."""
        cells = []
        for child in row:
            if child.tag == RUN:
                run = self._runs.pop(child.text or "").decode()
                cells += [(_stated_plainly(attributes), text) for attributes, text in PLAIN_CELL.findall(run)]
            elif child.tag in CELLS:
                cells.append(_cell(child))
        return cells


@lru_cache(REMEMBERED)
def _stated_plainly(attributes: str) -> Stated:
    named = ATTRIBUTE.findall(attributes)
    return _stated(*((PREFIXES.get(prefix, prefix) + name, value) for prefix, name, value in named))


@lru_cache(REMEMBERED)
def _stated(*attributes: tuple[str, str]) -> Stated:
    """Marks repeat, so most cells' attributes have been seen before."""
    stated = dict(attributes)
    kind = stated.get(VALUE_TYPE)
    value: object = stated.get(OFFICE + "string-value") or None
    if kind in ("float", "currency", "percentage") and stated.get(VALUE):
        value = float(stated[VALUE])
    elif kind == "date":
        value = stated.get(OFFICE + "date-value", "").replace("T", " ")
    elif kind == "boolean":
        value = stated.get(OFFICE + "boolean-value") == "true"
    span = None
    if ROWS_SPANNED in stated or COLUMNS_SPANNED in stated:
        span = _count(stated.get(ROWS_SPANNED)), _count(stated.get(COLUMNS_SPANNED))
    repeats, style = _count(stated.get(COLUMNS_REPEATED)), stated.get(STYLE_NAME, "")
    return Stated(repeats, value, style, kind == "percentage", span, stated.get(FORMULA, ""))


def _cell(cell: etree._Element) -> tuple[Stated, str]:
    stated, text = _stated(*cell.items()), "\n".join(map(_spelled_out, cell.iterchildren(PARAGRAPH)))
    if not stated.formula:
        return stated, text
    # LibreOffice marks an error in an attribute of its own. Its forerunners only show the error, and store 0.
    if "error" in cell.values() or (stated.value == 0 and text.startswith(("#", "Err:"))):
        return stated._replace(value=None), text or "#VALUE!"
    return stated, UNSAVED if cell.get(VALUE_TYPE) is None and not len(cell) else text


def _as_in_excel(formula: str) -> str:
    """[.A1:.B2] is A1:B2, and [$Other.A1] is Other!A1."""

    def respelled(reference: re.Match[str]) -> str:
        sheet, first, last = reference.groups()
        return f"{sheet}!{first}:{last or first}".removeprefix("!")

    return REFERENCE.sub(respelled, formula)


def _count(stated: str | None) -> int:
    return max(int(stated), 1) if stated else 1


def _colour(stated: str | None) -> str:
    rgb = RGB.fullmatch(stated or "")
    return colour_name(*bytes.fromhex(rgb[1])) if rgb else ""


def _is_hidden(element: etree._Element) -> bool:
    return element.get(TABLE + "visibility", "visible") != "visible"


def _spelled_out(element: etree._Element) -> str:
    """The text of a paragraph, where runs of spaces and line breaks are elements and furigana is left out."""
    if element.tag == PARAGRAPH and not len(element):
        return element.text or ""
    match str(element.tag).removeprefix(TEXT):
        case "s":
            return " " * min(int(element.get(TEXT + "c", 1)), 100)
        case "tab" | "line-break" as kind:
            return "\t" if kind == "tab" else "\n"
        case "ruby-text":
            return ""
    return (element.text or "") + "".join(_spelled_out(child) + (child.tail or "") for child in element)


def _section(style: etree._Element) -> str:
    code = ""
    for part in style:
        match etree.QName(part).localname if isinstance(part.tag, str) else "":
            case "number":
                code += _digits(part)
            case "text" if style.tag == NUMBER + "percentage-style":
                code += "%".join(map(_escaped, (part.text or "").split("%")))
            case "text":
                code += _escaped(part.text or "")
            case "text-properties" if _colour(part.get(FO + "color")) == WHITE:
                code += "[White]"
            case "text-content":
                code += "@"
            case "fill-character":
                code += "* "
            case "fraction" | "scientific-number":
                return "General"
    return code or '""'


def _digits(number: etree._Element) -> str:
    zeros = min(int(number.get(NUMBER + "min-integer-digits", 1)), MAX_DIGITS)
    words = {int(word.get(NUMBER + "position", 0)): word.text or "" for word in number}
    places = range(min(max(zeros, max(words, default=0) + 1), MAX_DIGITS))
    digits = (("0" if place < zeros else "#") + _escaped(words.get(place, "")) for place in reversed(places))
    return "".join(digits) + "," * round(math.log(float(number.get(NUMBER + "display-factor", 1)), 1000))


def _escaped(text: str) -> str:
    return "".join(f"\\{letter}" for letter in text)
