"""Opens a workbook of any format, and chooses its worksheet."""

import io
import re
from zipfile import ZipFile

from tasks.core.errors import BadInput
from tasks.core.messages import Message, WayOut
from tasks.core.unpacking import damage_named, protected
from tasks.scores.options import SheetOptions
from tasks.scores.sheets.columns.top_rows import names_someone, numbers_in
from tasks.scores.sheets.files.workbooks.calamine import members
from tasks.scores.sheets.files.workbooks.choice import Contents, whole_worksheet, worksheets_of_one_exam
from tasks.scores.sheets.files.workbooks.grid import WorksheetGrid
from tasks.scores.sheets.files.workbooks.ods import CONTENT, Ods
from tasks.scores.sheets.files.workbooks.worksheet import Workbook, Worksheet
from tasks.scores.sheets.files.workbooks.xlsx import WORKBOOK, Xlsx
from tasks.scores.sheets.grid import MAX_UNPACKED_BYTES, Row, too_large
from tasks.scores.sheets.marks import looks_numeric

MAX_OFFERED = 12
FRACTION = re.compile(r"[\d.]+/\d*[05]")
"""A mark such as 78/100."""


class WorkbookFile:
    """An open workbook. Each worksheet is loaded once, when it is first needed."""

    def __init__(self, content: bytes) -> None:
        self._size = len(content)
        self._loaded: dict[str, Worksheet] = {}
        with damage_named("xlsx, ods" if content.startswith(b"PK") else "xls"):
            self._book = _opened(content)
        self.is_visible = self._book.is_visible

    def holds_numbers(self, name: str) -> bool:
        """Below its first row, which may be a title or a header. A lone row may be a student's.

        A pivot table only sums up another table, and goes stale when that changes.
        """
        head = self._head(name)
        if len(head) == 1:
            return len(numbers_in(head[0])) > 1 and not names_someone(head[0])
        with damage_named(self._book.form):
            pivots = self._worksheet(name).pivot_tables()
        return any(
            (looks_numeric(cell) or FRACTION.fullmatch(cell))
            and not any(row.line in pivot.lines and column in pivot.columns for pivot in pivots)
            for row in head[1:]
            for column, cell in enumerate(row.cells)
        )

    def _head(self, name: str) -> list[Row]:
        return self._plain_grid(name).head

    def _plain_grid(self, name: str) -> WorksheetGrid:
        return WorksheetGrid(self._worksheet(name), "", self._size, SheetOptions())

    def grid(self, options: SheetOptions) -> WorksheetGrid:
        name = self._named(options.sheet) if options.sheet else self._only_one()
        grid = WorksheetGrid(self._worksheet(name), f"{self._book.form}, {name}", self._size, options)
        if not options.sheet and (others := [other for other in self.is_visible if other != name]):
            text = Message(
                "worksheets not read, being hidden or with no marks of their own: {names}",
                kind="worksheets_set_aside",
                names=others,
            )
            grid.notes.append(text)
        return grid

    def _worksheet(self, name: str) -> Worksheet:
        if name not in self._loaded:
            with damage_named(self._book.form):
                self._loaded[name] = self._book.worksheet(name)
        return self._loaded[name]

    def _named(self, wanted: str) -> str:
        names = [name for name in self.is_visible if name.strip() == wanted.strip()]
        if not names:
            raise BadInput("it has no worksheet {name!r}.", *_choices(list(self.is_visible)), name=wanted)
        return wanted if wanted in names else names[0]

    def _only_one(self) -> str:
        names = [name for name, is_visible in self.is_visible.items() if is_visible]
        if len(names) > 1:
            names = list(filter(self.holds_numbers, names)) or list(filter(self._head, names)) or names
        if not names:
            raise BadInput("it has no visible worksheet.", *_choices(list(self.is_visible)))
        if len(names) == 1:
            return names[0]
        sheets = {name: Contents(self._plain_grid(name)) for name in names}
        if chosen := whole_worksheet(sheets):
            return chosen
        raise BadInput(
            "it has several worksheets that could be meant: {names}",
            *_choices(names),
            kind="several_worksheets",
            names=names,
            likeliest=worksheets_of_one_exam(sheets),
        )


def _choices(names: list[str]) -> list[WayOut]:
    return [WayOut("Read the worksheet {name}", {"sheet": name.strip()}, name=name) for name in names[:MAX_OFFERED]]


def _opened(content: bytes) -> Workbook:
    if not content.startswith(b"PK"):
        from tasks.scores.sheets.files.workbooks.xls import Xls

        return Xls(content)
    archive = ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise too_large()
    parts = members(archive)
    if "encrypted-package" in parts:
        raise protected()
    if WORKBOOK in parts:
        return Xlsx(content, archive)
    if CONTENT in parts:
        return Ods(archive)
    from tasks.scores.sheets.files.workbooks.xlsb import Xlsb

    return Xlsb(content, archive)
