"""The fast path: cuts a block into pieces, and reads at once all the rows that the scanner can prove plain.

A row about which there is any doubt is left to lxml, which has the last word. So are all the rows of a small dump.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.comments.options import DumpOptions
from tasks.comments.reader.arrays import ARROW_TYPES, arrow_schema
from tasks.comments.reader.markup import MAX_PIECE_BYTES, ROW_START
from tasks.comments.reader.odd_rows import TAG_LIST
from tasks.comments.reader.schemas import SCHEMAS, BadRow, Column, TableSchema, WrongTable
from tasks.core.stats.integers import Booleans, Integers

if TYPE_CHECKING:
    from tasks.comments.reader.scanner import Attributes, Found

WORTH_LOADING_BYTES = 2 << 20
"""lxml reads about this much in the time that the scanner takes to load."""
PIECES_AT_ONCE = 20_000
SHORT_ROW_BYTES = 64
MOST_ATTRIBUTES = 63
ROUNDS_OF_DISCOVERY = 4
NAME = re.compile(rb'[ \t\r\n]((?!xml)[A-Za-z]\w{0,63})="[^"]*"')

_bytes_seen = 0


@dataclass(frozen=True)
class Pieces:
    """A block, cut before each row."""

    edges: Integers
    """Where each piece starts, and then the block's end."""
    plain: Booleans
    rows: pa.Table
    """One for every piece. It means nothing where that is not plain, and neither do the lines."""
    lines: Integers
    was_scanned: bool


def read_pieces(data: bytes | memoryview, schema: TableSchema, options: DumpOptions) -> Pieces:
    if not _is_worth_scanning(len(data)):
        edges = np.array(sorted({0, *(row.start() for row in ROW_START.finditer(data)), len(data)}))
        columns = arrow_schema(schema.columns(options))
        rows = pa.table([pa.nulls(len(edges) - 1, column.type) for column in columns], schema=columns)
        return Pieces(edges, np.zeros(len(rows), bool), rows, np.zeros(len(rows), np.int64), was_scanned=False)

    # An attribute that the schema lacks is mostly in every row. Rarer ones show in the rows that the scan gave up.
    first_row = bytes(data[:4096]).partition(b"<row")[2].partition(b"/>")[0]
    names = _with_new_names(schema, tuple(schema.attributes), [first_row])
    for _ in range(ROUNDS_OF_DISCOVERY):
        pieces, unknown = _scanned(data, schema, options, names)
        samples = [bytes(data[pieces.edges[piece] : pieces.edges[piece + 1]]) for piece in unknown[:20]]
        known, names = names, _with_new_names(schema, names, samples)
        if names == known:
            break
    return pieces


def _with_new_names(schema: TableSchema, names: tuple[str, ...], rows: Sequence[bytes]) -> tuple[str, ...]:
    """Adds the attributes of these rows, but none that could be taken for another."""
    for name in map(bytes.decode, NAME.findall(b" ".join(rows))):
        if name not in names and len(names) < MOST_ATTRIBUTES and _can_be_a_row(schema.name, (*names, name)):
            names = (*names, name)
    return names


def _is_worth_scanning(size: int) -> bool:
    """It counts all that this process has read, so that many small sites are scanned too."""
    global _bytes_seen
    _bytes_seen += size
    return size > 0 and _bytes_seen > WORTH_LOADING_BYTES and _has_numba()


@cache
def _has_numba() -> bool:
    return find_spec("numba") is not None


def _scanned(
    data: bytes | memoryview, schema: TableSchema, options: DumpOptions, names: tuple[str, ...]
) -> tuple[Pieces, Integers]:
    """Also gives the pieces that have an attribute of another name."""
    from tasks.comments.reader import scanner

    columns = schema.columns(options) + schema.further_columns(sorted(names), options)
    attributes = _attributes(schema, names, columns)
    measured = names.index(schema.measured) if schema.measured else -1
    block = np.frombuffer(data, np.uint8)
    block.flags.writeable = False  # Numba would compile once more for each kind of array.

    ends, layouts, lines, tables = [np.zeros(1, np.int64)], [], [], []
    while ends[-1][-1] < len(block):
        found = _room(attributes, len(block))
        count = scanner.scan(block, int(ends[-1][-1]), attributes, measured, found)
        tables.append(pa.table({each.name: _column(each, found, names, count) for each in columns}))
        ends.append(found.ends[:count])
        layouts.append(found.layouts[:count])
        lines.append(found.lines[:count])

    edges, layout, rows = np.concatenate(ends), np.concatenate(layouts), pa.concat_tables(tables)
    plain = (layout > 0) & (np.diff(edges) <= MAX_PIECE_BYTES)
    for each in pc.unique(layout).to_pylist():
        if each > 0 and not _can_be_a_row(schema.name, _names_in(each, names)):
            plain &= layout != each
    for place, column in enumerate(columns):
        if column.kind == "tags":
            plain &= pc.match_substring_regex(rows[place], f"^(?:{TAG_LIST})$").fill_null(True).to_numpy()
            rows = rows.set_column(place, column.name, _tags(rows[place]))
    pieces = Pieces(edges, plain, rows, np.concatenate(lines), was_scanned=True)
    return pieces, np.flatnonzero(layout == scanner.UNKNOWN_NAME)


def _attributes(schema: TableSchema, names: Sequence[str], columns: Sequence[Column]) -> Attributes:
    from tasks.comments.reader import scanner

    kinds = {
        "int32": scanner.INT32,
        "int64": scanner.INT64,
        "timestamp": scanner.TIMESTAMP,
        "date": scanner.DATE,
        "boolean": scanner.BOOLEAN,
        "text": scanner.TEXT,
        "tags": scanner.TEXT,
    }
    kept = {column.attribute: kinds[column.kind] for column in columns if column.kind in kinds}
    spellings = [f'{name}="'.encode() for name in names]
    padded = np.array([spelling.ljust(scanner.STRIDE) for spelling in spellings])
    return scanner.Attributes(
        spellings=padded.view(np.uint8).reshape(len(names), -1),
        sizes=np.array([len(spelling) for spelling in spellings], np.int64),
        kinds=np.array([kept.get(name, scanner.SKIPPED) for name in names], np.int64),
        needed=sum(1 << names.index(name) for name in schema.needed),
        follows=np.zeros(len(names) + 1, np.int64),
    )


def _room(attributes: Attributes, size: int) -> Found:
    from tasks.comments.reader import scanner

    def array(*shape: int, kind: type = np.int64) -> np.ndarray:
        """From Arrow's pool, which does not hand the pages back to the system after each block."""
        return np.frombuffer(pa.allocate_buffer(int(np.prod(shape)) * np.dtype(kind).itemsize), kind).reshape(shape)

    pieces = min(PIECES_AT_ONCE, size // SHORT_ROW_BYTES + 1)
    is_kept, room = attributes.kinds == scanner.TEXT, size + scanner.STRIDE
    text_ends = array(len(is_kept), pieces + 1, kind=np.int32)
    text_ends[:, 0] = np.where(is_kept, is_kept.cumsum(), 0) * room  # The texts that are not kept share the first.
    return scanner.Found(
        ends=array(pieces),
        layouts=array(pieces),
        lines=array(pieces),
        values=array(len(is_kept), pieces),
        lengths=array(2, pieces),
        text=array((is_kept.sum() + 1) * room, kind=np.uint8),
        text_ends=text_ends,
    )


def _column(column: Column, found: Found, names: Sequence[str], count: int) -> pa.Array:
    """A copy, so that the scanner's room is freed. Tags are still text."""
    from tasks.comments.reader.scanner import NULL

    if column.kind in ("length", "raw length"):
        return pa.array(found.lengths[int(column.kind == "raw length"), :count].astype(np.int32))
    which = names.index(column.attribute)
    values = found.values[which, :count]
    valid = values != NULL
    bitmap = None if valid.all() else _bits(valid)
    if column.kind == "boolean":
        return pa.Array.from_buffers(pa.bool_(), count, [bitmap, _bits(values == 1)])
    if column.kind not in ("text", "tags"):
        numbers = values.astype(np.int32 if column.kind == "int32" else np.int64)
        return pa.Array.from_buffers(ARROW_TYPES[column.kind], count, [bitmap, pa.py_buffer(numbers)])
    edges = found.text_ends[which, : count + 1]
    offsets, content = edges - edges[0], found.text[edges[0] : edges[-1]].copy()
    return pa.Array.from_buffers(pa.string(), count, [bitmap, pa.py_buffer(offsets), pa.py_buffer(content)])


def _bits(flags: Booleans) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _tags(written: pa.ChunkedArray) -> pa.ChunkedArray:
    joined = pc.replace_substring(pc.ascii_trim(written, "<>|"), "><", "|")
    return pc.if_else(pc.equal(joined, ""), pa.scalar([], ARROW_TYPES["tags"]), pc.split_pattern(joined, "|"))


@lru_cache(maxsize=4096)
def _names_in(layout: int, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(names) if layout >> bit & 1)


@lru_cache(maxsize=4096)
def _can_be_a_row(table: str, names: tuple[str, ...]) -> bool:
    """A dump has few layouts, so each is checked once, however many rows have it."""
    try:
        SCHEMAS[table].check(names)
    except (BadRow, WrongTable):
        return False
    return True
