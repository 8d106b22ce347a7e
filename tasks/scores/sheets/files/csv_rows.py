"""Delimited text to rows. `CsvRows` defines the reading; `plain_rows` does the same in bulk where it can."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tasks.core.messages import Message
from tasks.core.stats.integers import Integers
from tasks.scores.sheets.grid import MAX_COLUMNS, Row, Rows, is_filled, too_wide, trimmed

MAX_ROW_BYTES = 1 << 20
LINE = re.compile(r"([^\r\n]*)(?:\r\n|\n|\r|\Z)")
FIRST_LINE = re.compile(rb"[^\r\n]+")
LINE_END = re.compile(r"\r\n|\n|\r")
NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?\s*")
GUARDED = r'^="([^"]*)"$'
"""Exports write ="007" to keep Excel from dropping the zeros."""

TOO_LONG = Message("a row of over 1 MB starts here, which is the limit. Is a closing quote missing?")
STRAY_QUOTE = Message(
    "the quotes of a cell do not pair up. If one is a ditto mark, type what it stands for. "
    'Inside a quoted cell, write a quote twice: "5"" disk".'
)
SWALLOWING_QUOTE = Message(
    "a quote here pairs with a later one, and swallows the cells between. "
    "If they are ditto marks, type what they stand for."
)


class BadLine(NamedTuple):
    """A line that nothing can be read past."""

    line: int
    problem: Message


class Grammar(NamedTuple):
    cell: re.Pattern[str]
    record: re.Pattern[str]
    cut_off: re.Pattern[str]


@cache
def _grammar(delimiter: str) -> Grammar:
    """Stricter than the csv module, in which one stray quote swallows the students up to the next."""
    mark = re.escape(delimiter)
    inside, spaces = '(?:[^"]++|"")*+', "" if delimiter == " " else " *+"
    cell = f'(?: *+"({inside})"{spaces}| *+(?!")([^{mark}\\r\\n]*+))'
    return Grammar(
        re.compile(f"{cell}{mark}"),
        re.compile(f"(?P<cells>{cell}(?:{mark}{cell})*+)(?:\\r\\n|\\n|\\r|\\Z)"),
        re.compile(f'(?:{cell}{mark})*+ *+"{inside}\\Z'),
    )


class CsvRows:
    """Iterates over the rows that are not empty lines. Afterwards, its attributes say where and why it stopped."""

    def __init__(self, text: str, delimiter: str, width: int = 0) -> None:
        self._text, self._delimiter, self._width = text, delimiter, width
        self._grammar = _grammar(delimiter)
        self.lines_read = 0
        self.unfinished = ""
        """The last row, if the text ends inside its quotes."""
        self.bad_line: BadLine | None = None

    def __iter__(self) -> Iterator[Row]:
        position = 0
        while position < len(self._text) and (found := self._record_at(position)):
            record, cells = found
            if problem := _beyond_limits(record[1], cells) or self._swallowing(record[1], cells):
                self.bad_line = BadLine(self.lines_read + 1, problem)
                return
            if record[1]:
                yield Row(
                    self.lines_read + 1, [re.sub(GUARDED, r"\1", c) for c in cells] if '="' in record[1] else cells
                )
            self.lines_read += 1 if record.re is LINE else 1 + len(LINE_END.findall(record[1]))
            position = record.end()

    def _record_at(self, position: int) -> tuple[re.Match[str], list[str]] | None:
        line = LINE.match(self._text, position)
        assert line
        is_remark = line[1].startswith("#") and not self._grammar.record.fullmatch(line[1])
        if is_remark or '"' not in line[1]:
            return line, line[1].split(self._delimiter if self._delimiter != " " else None)
        if record := self._grammar.record.match(self._text, position):
            cells = self._grammar.cell.findall(record[1] + self._delimiter)
            return record, [quoted.replace('""', '"') or bare for quoted, bare in cells]
        self._stop(self._text[position:])
        return None

    def _swallowing(self, record: str, cells: list[str]) -> Message | None:
        """Two ditto marks make a well-formed cell of all that lies between them, on one line or over several."""
        if '"' not in record:
            return None
        mark = self._delimiter
        first, *later = (line.split(mark) for line in LINE_END.split(record))
        holds_rows = len(first) >= len(cells) > 1 and any(
            len(line) >= len(cells) and any(map(NUMBER.fullmatch, line)) for line in later
        )
        holds_cells = len(cells) < self._width <= len(first) and any(cell[:1] == cell[-1:] == mark for cell in cells)
        return SWALLOWING_QUOTE if holds_rows or holds_cells else None

    def _stop(self, rest: str) -> None:
        if self._grammar.cut_off.match(rest[: MAX_ROW_BYTES + 1]) and len(rest) > MAX_ROW_BYTES:
            self.bad_line = BadLine(self.lines_read + 1, TOO_LONG)
        elif self._grammar.cut_off.match(rest):
            self.unfinished = rest
        else:
            self.bad_line = BadLine(self.lines_read + 1, STRAY_QUOTE)


def _beyond_limits(record: str, cells: list[str]) -> Message | None:
    if len(record) > MAX_ROW_BYTES // 4 and len(record.encode()) > MAX_ROW_BYTES:
        return TOO_LONG
    return too_wide() if len(cells) > MAX_COLUMNS and "".join(cells[MAX_COLUMNS:]).strip() else None


def plain_rows(utf8: bytes, delimiter: str, width: int) -> Rows | None:
    """None unless each line is one row, and nothing lies beyond the header."""
    if not _is_plain(utf8, delimiter):
        return None
    if table := _table(utf8, delimiter):
        cell_counts = np.full(len(table), table.num_columns)
    else:
        evened, cell_counts = _evened(utf8, delimiter)
        if not (table := _table(evened, delimiter)):
            return None
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    if any(is_filled(trimmed(column)).any() for column in columns[width:]):
        return None
    if b'"' in utf8 and b'="' in utf8:
        columns = [pc.replace_substring_regex(column, GUARDED, r"\1") for column in columns]
    return replace(Rows.padded(np.arange(1, len(table) + 1), columns[:width], width), overlong=cell_counts > width)


def _table(utf8: bytes, delimiter: str) -> pa.Table | None:
    """None unless all lines have as many cells as the first."""
    first_line = FIRST_LINE.match(utf8)
    first = next(iter(CsvRows(first_line[0].decode(), delimiter)), None) if first_line else None
    if not first or len(first.cells) > 2 * MAX_COLUMNS:
        return None
    names = [str(number) for number in range(len(first.cells))]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(utf8),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(utf8) + 1),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None


def _evened(utf8: bytes, delimiter: str) -> tuple[bytes, Integers]:
    """With blank cells added to the short lines, or nothing where that would swell it; and each line's cell count."""
    text = utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n")
    lines = pc.split_pattern(pa.array([text]), b"\n").values
    unquoted = pc.replace_substring_regex(lines, '"[^"]*"', "") if b'"' in text else lines
    counts = pc.count_substring(unquoted, delimiter).to_numpy()
    missing = counts.max() - counts
    if missing.sum() > 4 * len(utf8):
        return b"", counts + 1
    ends = pc.binary_repeat(pa.scalar(delimiter.encode()), missing)
    even = pc.binary_join_element_wise(lines, ends, b"\n", b"")
    return bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(even)], even), b"")[0].as_py()), counts + 1


def _is_plain(utf8: bytes, delimiter: str) -> bool:
    # Arrow would drop a byte order mark, and takes only one byte for a delimiter.
    if not utf8 or utf8.startswith(b"\xef\xbb\xbf") or delimiter == " " or not delimiter.isascii():
        return False
    # A row over the limit covers the whole of one of these stretches.
    stretch = MAX_ROW_BYTES // 2
    for start in range(0, len(utf8) - stretch + 1, stretch):
        if utf8.find(b"\n", start, start + stretch) < 0 and utf8.find(b"\r", start, start + stretch) < 0:
            return False
    if b'"' not in utf8:
        return True
    mark = f"\\x{ord(delimiter):02x}"
    cell = f'(?:"(?:(?:[^"{mark}\\r\\n]|"")(?:[^"\\r\\n]|"")*)?"|[^"{mark}\\r\\n]*|="[^"{mark}\\r\\n]*")'
    return bool(pc.match_substring_regex(pa.scalar(utf8), f"^{cell}(?:[{mark}\\r\\n]{cell})*$").as_py())
