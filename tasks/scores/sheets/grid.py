"""Cells as text, whichever kind of file they came from."""

import re
from collections.abc import Callable, Container, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.engines import BlockMap, Progress
from tasks.core.errors import BadInput
from tasks.core.messages import Message
from tasks.core.stats.integers import Integers
from tasks.scores.sheets.formulas import Formulas
from tasks.scores.sheets.questions import Questions

MAX_COLUMNS = 2000
MAX_UNPACKED_BYTES = 1 << 30
HEAD_ROWS = 100
"""The header is looked for among this many rows that are not blank."""
STREAMED_BLOCK_CELLS = 400_000
FEW_BYTES = 4000
FEW_CELLS = 5000
"""Searching fewer than these takes less time than compiling the pattern."""

Mask = npt.NDArray[np.bool_]
Result = TypeVar("Result")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def tidied(self) -> "Row":
        """Without spaces around its cells, or blank cells at its end."""
        cells = [cell.strip() for cell in self.cells]
        while cells and not cells[-1]:
            cells.pop()
        return Row(self.line, cells)

    @property
    def is_comment(self) -> bool:
        return self.cell(0).startswith("#")


@dataclass(frozen=True)
class Rows:
    lines: Integers
    columns: list[pa.Array]
    """One per header cell, then one with whatever lies beyond the header. Cells may have spaces around them."""
    overlong: Mask
    """Lines of delimited text that have more cells than the header, even if those are empty."""

    @classmethod
    def of(cls, rows: Sequence[Row], width: int) -> Self:
        fitted = (cells if len(cells) <= width else [*cells[:width], " ".join(cells[width:])] for _, cells in rows)
        columns = [pa.array(column, pa.string()) for column in zip_longest(*fitted, fillvalue="")]
        return cls.padded(np.array([row.line for row in rows], np.int64), columns, width)

    @classmethod
    def padded(cls, lines: Integers, columns: list[pa.Array], width: int) -> Self:
        return cls(
            lines, columns + [pa.repeat("", len(lines))] * (width + 1 - len(columns)), np.zeros(len(lines), bool)
        )

    @classmethod
    def fitted(cls, lines: Integers, columns: list[pa.Array], width: int) -> Self:
        """From any number of columns."""
        if beyond := columns[width:]:
            columns = [*columns[:width], pc.binary_join_element_wise(*beyond, " ")]
        return cls.padded(lines, columns, width)

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, wanted: Mask) -> "Rows":
        if wanted.all():
            return self
        return Rows(self.lines[wanted], [column.filter(wanted) for column in self.columns], self.overlong[wanted])

    def as_list(self) -> list[Row]:
        cells = zip(*(column.to_pylist() for column in self.columns), strict=True)
        return [Row(line, list(row)).tidied() for line, row in zip(self.lines.tolist(), cells, strict=True)]


class Body(NamedTuple):
    """Where the rows below the header are."""

    after_line: int
    width: int
    carried_down: tuple[int, ...] = ()
    """Columns in which a cell that is merged over several rows belongs to each of them."""
    marks: tuple[int, ...] = ()
    """The columns that are scored."""


class Grid(Protocol):
    form: str
    encoding: str
    delimiter: str
    """Empty, as is the encoding, for a workbook."""
    hidden_columns: frozenset[int]
    hidden_lines: Set[int]
    """Hidden by hand or by a filter."""
    notes: list[Message]
    """Complete once the body is read."""
    head: list[Row]
    """The first rows that are not blank, tidied."""

    @property
    def formulas(self) -> Formulas:
        """Those of the first few hundred lines."""

    @property
    def struck_lines(self) -> Set[int]:
        """Those with a cell that is struck through. Complete once the body is read, as are the next."""

    @property
    def unshown_zero_lines(self) -> Set[int]:
        """Those with a 0 that the sheet does not show, in a column that is scored. Such a cell reads as 0."""

    def sample(self, body: Body) -> Rows:
        """The top of the body, which for all but huge sheets is the whole of it."""

    def read_body(
        self, body: Body, read: Callable[[Rows], Result], map: BlockMap, progress: Progress
    ) -> Iterator[tuple[int, Result]]:
        """Reads the body block by block. Each result comes with the number to add to its rows' lines."""

    def ask(self, body: Body, questions: Questions, aside: Container[int] = ()) -> None:
        """Adds the doubts about cells that only the file can raise, once the body is read.

        `aside` holds the lines that are no students', or that are asked about already.
        """


class NothingUnseen:
    """The part of a Grid that only a workbook has a use for."""

    hidden_columns: frozenset[int] = frozenset()
    hidden_lines: Set[int] = frozenset()
    struck_lines: Set[int] = frozenset()
    unshown_zero_lines: Set[int] = frozenset()

    @property
    def formulas(self) -> Formulas:
        return {}

    def ask(self, body: Body, questions: Questions, aside: Container[int] = ()) -> None:
        pass


class StreamedGrid(NothingUnseen):
    """A grid that is read from top to bottom, in one process. A subclass sets `head`, and gives `_blocks`."""

    encoding = delimiter = ""
    head: list[Row]

    def __init__(self, form: str, size: int) -> None:
        self.form, self._size = form, size
        self.notes: list[Message] = []

    def sample(self, body: Body) -> Rows:
        return next(self._blocks(body), Rows.of([], body.width))

    def read_body(
        self, body: Body, read: Callable[[Rows], Result], map: BlockMap, progress: Progress
    ) -> Iterator[tuple[int, Result]]:
        # The list's iterator can be pickled, and tells the engine that this input cannot be split.
        blocks = list(self._blocks(body))
        for done, result in enumerate(map(read, iter(blocks)), 1):
            yield 0, result
            progress(self._size * done // len(blocks), self._size)

    def _blocks(self, body: Body) -> Iterator[Rows]:
        raise NotImplementedError


def too_wide() -> Message:
    return Message("it has over {limit:,} columns, which is the limit.", limit=MAX_COLUMNS)


def too_large() -> BadInput:
    return BadInput("it unpacks to over 1 GB, which is the limit. Give the sheet as plain CSV.")


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells)


def as_mask(truths: pa.Array) -> Mask:
    mask: Mask = truths.to_numpy(zero_copy_only=False)
    return mask


def is_filled(trimmed_cells: pa.Array) -> Mask:
    mask: Mask = pc.binary_length(trimmed_cells).to_numpy() > 0
    return mask


def rare_matches(cells: pa.Array, *patterns: str) -> Mask:
    """The same as `matches` with any of the patterns, and twice as quick where there are none."""
    # Arrow compiles the pattern at every call, which for one class takes ten times as long as Python's search.
    if cells.nbytes < FEW_BYTES and not any(_fits(cell, patterns) for cell in cells.to_pylist()):
        return np.zeros(len(cells), bool)
    pattern = "|".join(patterns)
    if len(cells) < FEW_CELLS:
        return matches(cells, pattern)
    lines = pc.binary_join(pa.ListArray.from_arrays([0, len(cells)], cells), "\n")
    if pc.match_substring_regex(lines, f"(?ims)^(?:{pattern})$")[0].as_py():
        return matches(cells, pattern)
    return np.zeros(len(cells), bool)


@lru_cache(4096)
def _fits(cell: str, patterns: tuple[str, ...]) -> bool:
    """One pattern at a time, since `re` has compiled most of them already."""
    return any(re.fullmatch(pattern, cell, re.IGNORECASE | re.DOTALL) for pattern in patterns)


def matches(cells: pa.Array, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(cells, f"(?is)^(?:{pattern})$"))
