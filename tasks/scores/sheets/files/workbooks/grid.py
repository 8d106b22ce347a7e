"""A worksheet's cells as the text that they show, and the doubts about those that show something else."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa

from tasks.core.errors import BadInput
from tasks.core.messages import Message, Place, first_few
from tasks.core.unpacking import damage_named
from tasks.scores.options import SheetOptions
from tasks.scores.sheets.files.workbooks.number_formats import formatted, plain
from tasks.scores.sheets.files.workbooks.worksheet import PLAIN, Area, Cells, DoubtfulZero, Styled, Worksheet
from tasks.scores.sheets.formulas import Formulas
from tasks.scores.sheets.grid import HEAD_ROWS, STREAMED_BLOCK_CELLS, Body, Row, Rows, StreamedGrid
from tasks.scores.sheets.marks import looks_numeric
from tasks.scores.sheets.questions import Answer, Questions

LINES_NAMED = 20


class WorksheetGrid(StreamedGrid):
    def __init__(self, sheet: Worksheet, form: str, size: int, options: SheetOptions) -> None:
        super().__init__(form, size)
        self.worksheet, self._options, self._decimal = sheet, options, options.decimal or "."
        self.hidden_columns = frozenset(sheet.hidden_columns)
        self.hidden_lines = sheet.hidden_lines
        self.struck_lines: set[int] = set()
        self.unshown_zero_lines: set[int] = set()
        self._unshown_numbers: set[int] = set()
        self._doubtful_zeros: set[int] = set()
        self._merged = MergedCells([], Body(0, 0))
        self.head = list(islice(self.filled_rows(), HEAD_ROWS))

    @cached_property
    def formulas(self) -> Formulas:
        if self._options.layout != "transposed":
            with suppress(BadInput), damage_named(self.form):  # The values do not depend on them.
                return self.worksheet.formulas()
        return {}

    def ask(self, body: Body, questions: Questions, aside: Container[int] = ()) -> None:
        settled = {*self._options.keep_rows, *self._options.skip_rows}

        def open_lines(lines: set[int]) -> list[int]:
            return sorted(line for line in lines - settled if line > body.after_line and line not in aside)

        if "0" not in self._options.absent:
            for line in open_lines(self.unshown_zero_lines):
                _ask_about_unshown_zero(questions, line)
        for line in open_lines(self._unshown_numbers):
            _ask_about_unshown_number(questions, line)
        for line in open_lines(self._doubtful_zeros):
            _ask_about_doubtful_zero(questions, line)
        for line in open_lines(self._merged.across_subjects):
            _ask_about_merged_mark(questions, line)
        if shared := open_lines(self._merged.across_students):
            self.notes.append(
                Message(
                    "a mark that is merged over several students was given to each, on lines {lines}",
                    kind="merged_marks",
                    lines=first_few([str(line) for line in shared], LINES_NAMED),
                )
            )

    def filled_rows(self) -> Iterator[Row]:
        for line, values in self.worksheet.rows():
            if line >= self._options.header_row:
                row = Row(line, [self._text(value, line, is_mark=False) for value in values]).tidied()
                if row.cells:
                    yield row

    def _blocks(self, body: Body) -> Iterator[Rows]:
        rows: Iterator[Cells] = (row for row in self.worksheet.rows() if row[0] > body.after_line)
        self._merged = MergedCells(self.worksheet.merges, body)
        if self._merged:
            rows = self._merged.filled(rows)
        while block := list(islice(rows, max(STREAMED_BLOCK_CELLS // body.width, 1))):
            lines, values = zip(*block, strict=True)
            columns = []
            for column, cells in enumerate(zip_longest(*values, fillvalue="")):
                columns.append(self._column(cells, lines, is_mark=column in body.marks))
                if column in body.marks:
                    self.unshown_zero_lines.update(self._zeros_not_shown(column, cells, lines))
            yield Rows.fitted(np.array(lines, np.int64), columns, body.width)

    def _zeros_not_shown(self, column: int, cells: Sequence[object], lines: Sequence[int]) -> Iterator[int]:
        """Their lines, where it is the worksheet that hides them and not their own format."""
        hides_all = not self.worksheet.shows_zeros
        areas = [area for area in self.worksheet.hiding_zeros if column in area.columns]
        if hides_all or areas:
            for line, cell in zip(lines, cells, strict=True):
                if _stored(cell) == 0 and (hides_all or any(line in area.lines for area in areas)):
                    yield line

    def _column(self, cells: Sequence[object], lines: Sequence[int], is_mark: bool) -> pa.Array:
        kinds = set(map(type, cells))
        if kinds == {str}:
            texts = cells
        elif kinds <= {str, float}:
            # Marks repeat, so each is spelled once.
            spelled = {cell: plain(cell, self._decimal) for cell in set(cells) if isinstance(cell, float)}
            texts = list(map(spelled.get, cells, cells))  # type: ignore[arg-type]
        else:
            texts = [self._text(cell, line, is_mark) for line, cell in zip(lines, cells, strict=True)]
        return pa.array(texts, pa.string())

    def _text(self, value: object, line: int, is_mark: bool) -> str:
        """What a cell shows, or the number that its format hides. Notes the line if the cell raises a doubt."""
        style = PLAIN
        if isinstance(value, Styled):
            value, style = value
            if style.is_struck:
                self.struck_lines.add(line)
        if isinstance(value, bool | timedelta):
            return str(value).upper()
        if not isinstance(value, int | float):
            return str(value)
        if is_mark and isinstance(value, DoubtfulZero):
            self._doubtful_zeros.add(line)
        shown = formatted(float(value), style.code, self._decimal)
        is_blank = not any(map(str.isalnum, shown))
        if value:
            is_unseen = style.is_invisible and not self.worksheet.has_conditional_formats
        else:
            is_unseen = style.is_invisible or style.hides_zero
        if is_mark and (is_blank or is_unseen):
            (self._unshown_numbers if value else self.unshown_zero_lines).add(line)
        return formatted(float(value), "0%" if "%" in style.code else "", self._decimal) if is_blank else shown


def _stored(cell: object) -> object:
    return cell.value if isinstance(cell, Styled) else cell


def _ask_about_unshown_zero(questions: Questions, line: int) -> None:
    questions.ask(
        Message("Is a 0 that the sheet does not show a mark?", kind="unshown_zero"),
        Message("a cell holds 0, and is set not to show it.", place=Place(line=line)),
        Answer(Message("Score it as 0"), {"keep_rows": [line]}),
        Answer(Message("Take every 0 for an absence"), {"absent": ["0"]}),
    )


def _ask_about_unshown_number(questions: Questions, line: int) -> None:
    questions.ask(
        Message("Is a number that the sheet does not show a mark?", kind="unshown_number"),
        Message("a cell's format hides its number.", place=Place(line=line)),
        Answer(Message("Score the number"), {"keep_rows": [line]}),
        Answer(Message("If it is no mark, delete it from the cell.")),
    )


def _ask_about_doubtful_zero(questions: Questions, line: int) -> None:
    questions.ask(
        Message("Does this formula show 0? In xls, some programs save 0 whatever it shows.", kind="doubtful_zero"),
        Message("a formula has 0 saved.", place=Place(line=line)),
        Answer(Message("Open the workbook, and save it as xlsx or ods.")),
        Answer(Message("Score it as 0"), {"keep_rows": [line]}),
    )


def _ask_about_merged_mark(questions: Questions, line: int) -> None:
    questions.ask(
        Message("Is a mark that is merged over several subjects the mark of each?", kind="merged_subjects"),
        Message("one mark spans several subjects.", place=Place(line=line)),
        Answer(Message("If it is their sum, unmerge the cells and type each mark.")),
        Answer(Message("Give it to each subject"), {"keep_rows": [line]}),
    )


class MergedCells:
    """Copies a merged cell into those that it covers, in the columns where it belongs to each of them."""

    def __init__(self, merges: list[Area], body: Body) -> None:
        self._marks = set(body.marks)
        self._starting: dict[int, list[Area]] = defaultdict(list)
        for merge in merges:
            if merge.columns.start in self._marks or merge.columns.start in body.carried_down:
                self._starting[merge.lines.start].append(merge)
        self.across_students: set[int] = set()
        """The lines that were given a number from the line above."""
        self.across_subjects: set[int] = set()
        """Those that were given one from the left."""

    def __bool__(self) -> bool:
        return bool(self._starting)

    def filled(self, rows: Iterable[Cells]) -> Iterator[Cells]:
        begun: list[tuple[Area, object]] = []
        for line, cells in rows:
            begun = [(merge, value) for merge, value in begun if line in merge.lines]
            for merge in self._starting.get(line, ()):
                if merge.columns.start < len(cells) and cells[merge.columns.start] != "":
                    begun.append((merge, cells[merge.columns.start]))
            if begun and any(str(cell).strip() for cell in cells):
                cells = list(cells)
                for merge, value in begun:
                    self._fill(line, cells, merge, value)
            yield line, cells

    def _fill(self, line: int, cells: list[object], merge: Area, value: object) -> None:
        first = merge.columns.start
        is_mark = first in self._marks
        for column in [mark for mark in self._marks if mark in merge.columns] if is_mark else [first]:
            cells.extend([""] * (column + 1 - len(cells)))
            if cells[column] == value:
                continue
            cells[column] = value
            if is_mark and looks_numeric(str(_stored(value))):
                (self.across_students if column == first else self.across_subjects).add(line)
