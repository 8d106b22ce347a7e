"""Joins Parquet files of one schema without decoding them, so that row groups can be compressed on all cores.

Arrow's writer uses one core. It can merge footers too, but leaves their offsets as they were, so those are moved here.
A footer is in Thrift's compact protocol, and its fields are numbered in Parquet's `parquet.thrift`.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

MAGIC = b"PAR1"
TRAILER_BYTES = 8
"""The footer's size, and MAGIC again."""
OFFSETS = {
    (4, 5),  # row_groups.file_offset
    (4, 1, 3, 9),  # row_groups.columns.meta_data.data_page_offset
    (4, 1, 3, 11),  # row_groups.columns.meta_data.dictionary_page_offset
}
TRUE, FALSE, BYTE, I16, I32, I64, BINARY, LIST, STRUCT = 1, 2, 3, 4, 5, 6, 8, 9, 12

FieldPath = tuple[int, ...]


class JoinedParquet:
    """The files may have no page index or Bloom filter, which hold offsets of their own."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._joined_bytes = file, 0
        self._footer: pq.FileMetaData | None = None
        file.write(MAGIC)

    def add(self, parquet: pa.Buffer) -> None:
        content = memoryview(parquet)
        footer_bytes = int.from_bytes(content[-TRAILER_BYTES : -len(MAGIC)], "little")
        footer_start = len(content) - TRAILER_BYTES - footer_bytes
        footer = _moved(bytes(content[footer_start:-TRAILER_BYTES]), self._joined_bytes)
        if self._footer is None:
            self._footer = footer
        else:
            self._footer.append_row_groups(footer)
        self._file.write(content[len(MAGIC) : footer_start])
        self._joined_bytes += footer_start - len(MAGIC)

    def finish(self) -> None:
        assert self._footer is not None
        self._footer.write_metadata_file(alone := pa.BufferOutputStream())
        self._file.write(alone.getvalue()[len(MAGIC) :])


def _moved(footer: bytes, distance: int) -> pq.FileMetaData:
    """The footer of the same pages, so many bytes further on."""
    stream, moved, copied = io.BytesIO(footer), bytearray(), 0
    for start, offset in _offsets(stream, STRUCT, ()):
        moved += footer[copied:start] + _varint(2 * (offset + distance))
        copied = stream.tell()
    moved += footer[copied:]
    return pq.read_metadata(pa.BufferReader(MAGIC + moved + len(moved).to_bytes(4, "little") + MAGIC))


def _offsets(stream: io.BytesIO, kind: int, path: FieldPath) -> Iterator[tuple[int, int]]:
    """Reads one value of a kind. Gives where each of the OFFSETS in it starts, and what it is."""
    if kind in (I16, I32, I64):
        start, doubled = stream.tell(), _read_varint(stream)  # The lowest bit is the sign.
        if path in OFFSETS:
            yield start, doubled // 2
    elif kind == BYTE:
        stream.read(1)
    elif kind == BINARY:
        stream.read(_read_varint(stream))
    elif kind == LIST:
        length, item_kind = divmod(stream.read(1)[0], 16)
        for _ in range(_read_varint(stream) if length == 15 else length):
            yield from _offsets(stream, item_kind, path)
    elif kind == STRUCT:
        field = 0
        while header := stream.read(1)[0]:
            step, field_kind = divmod(header, 16)
            field = field + step if step else _read_varint(stream) // 2
            if field_kind not in (TRUE, FALSE):  # These are their own value.
                yield from _offsets(stream, field_kind, (*path, field))
    else:
        raise NotImplementedError(f"Thrift's type {kind} in a Parquet footer")


def _read_varint(stream: io.BytesIO) -> int:
    """Seven bits a byte, the lowest first."""
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 + (_read_varint(stream) << 7)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([0x80 | number & 0x7F]) + _varint(number >> 7)
