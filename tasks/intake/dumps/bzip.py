"""Unpacks the bzip2 of a site archive on several cores. On one, it takes many times as long as the parsing.

A bzip2 stream is a run of independent blocks. Each starts with a fixed mark, but at any bit, so each is shifted
onto byte boundaries and given a header of its own. The caller checks the whole against the archive's checksum.
"""

import bz2
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

from tasks.intake.dumps.read_ahead import ReadAhead
from tasks.intake.dumps.unpackers import CHUNK_BYTES, Chunks

HEADER = b"BZh9"
MARK, MARK_BITS = 0x314159265359, 48
MARK_SPAN = 7
"""The bytes that a mark can touch."""
OVERLAP = 4
"""Bytes of the next mark that a block keeps, so that the library finishes it in one call."""
TRAILER = 10
"""The closing mark and the stream's checksum."""
MAX_BLOCK_BYTES = 4 * 2**20
"""Text comes in blocks of 900 kB. Only long runs of one byte make them larger."""


class PackedBlock(NamedTuple):
    data: bytes
    first_bit: int


class Doubt(Exception):
    """The stream is damaged or unusual, or held a mark by chance."""


def unpack(packed: Callable[[], Chunks], ahead: ReadAhead) -> Generator[bytes, None, None]:
    """`packed` starts the stream anew, for the library to read it in one piece after any doubt."""
    done = 0
    try:
        for chunk in ahead.results(partial(_unpack_block, block) for block in _blocks(packed())):
            done += len(chunk)
            yield chunk
    except Doubt:
        for chunk in _in_one_piece(packed()):
            yield chunk[done:]
            done = max(done - len(chunk), 0)


def _in_one_piece(packed: Chunks) -> Chunks:
    unpacker = bz2.BZ2Decompressor()
    for data in packed:
        while data or not (unpacker.needs_input or unpacker.eof):
            unpacker = bz2.BZ2Decompressor() if unpacker.eof else unpacker
            yield unpacker.decompress(data, CHUNK_BYTES)
            data = unpacker.unused_data


def _blocks(packed: Chunks) -> Iterator[PackedBlock]:
    rest, first_bit = b"", 0
    for chunk in packed:
        # The first mark lies right after the header, and any later `rest` starts with one.
        data, start = rest + chunk, 0 if rest else len(HEADER)
        for offset, bit in sorted(_marks(data, max(len(rest) - MARK_SPAN, start) + 1)):
            yield PackedBlock(data[start : offset + OVERLAP], first_bit)
            start, first_bit = offset, bit
        if len(rest := data[start:]) > MAX_BLOCK_BYTES:
            raise Doubt
    yield PackedBlock(rest[: OVERLAP - TRAILER], first_bit)


def _marks(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    """The byte and the bit at which each begins."""
    for bit in range(8):
        whole_bytes = (MARK << 8 - bit).to_bytes(MARK_SPAN)[1:-1]
        offset = start - 1
        while 0 <= (offset := data.find(whole_bytes, offset + 2) - 1) <= len(data) - MARK_SPAN:
            if (int.from_bytes(data[offset : offset + MARK_SPAN]) >> 8 - bit) % 2**MARK_BITS == MARK:
                yield offset, bit


def _unpack_block(block: PackedBlock) -> bytes:
    aligned = (int.from_bytes(block.data) << block.first_bit).to_bytes(len(block.data) + 1)[1:-1]
    try:
        unpacked = bz2.BZ2Decompressor().decompress(HEADER + aligned, MAX_BLOCK_BYTES)
    except OSError:
        raise Doubt from None
    if not 0 < len(unpacked) < MAX_BLOCK_BYTES:
        raise Doubt
    return unpacked
