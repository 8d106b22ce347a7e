"""One compiled loop over the bytes of a block, which reads the rows that are written in the usual way.

It never rejects or repairs: at the first doubt it leaves the row to lxml. Each `_read_…` takes the place at which
something starts and returns the place after it, or DOUBT. Single bytes are read only through `_byte`, which gives 0
beyond the end, and no plain row holds a 0. A stretch of STRIDE bytes is read only where that many are left.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
import numpy.typing as npt
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

Bytes = npt.NDArray[np.uint8]
Integers = npt.NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

INT32, INT64, TIMESTAMP, DATE, BOOLEAN, TEXT, SKIPPED = range(7)
"""How a value is read. A SKIPPED one is checked and measured, but not kept."""
DOUBT, UNKNOWN_NAME = -1, -2
NULL = np.iinfo(np.int64).min
STRIDE = 32
STRETCH = ir.VectorType(ir.IntType(8), STRIDE)

TAB, LF, CR, SPACE, QUOTE, HASH, AMPERSAND, MINUS, DOT, SLASH, ZERO, SEMICOLON, LESS, EQUALS, GREATER = (
    b'\t\n\r "#&-./0;<=>'
)
ROW, ROW_END, TRUE, FALSE, MOMENT = (
    np.frombuffer(text, np.uint8) for text in (b"<row", b"></row>", b"True", b"False", b"0000-00-00T00:00:00")
)
LT, GT, AMP, QUOT, APOS = (np.frombuffer(text, np.uint8) for text in (b"&lt;", b"&gt;", b"&amp;", b"&quot;", b"&apos;"))
DAYS_BEFORE_MONTH = np.array([0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365])
DAYS_BEFORE_1970 = 719_162


class Attributes(NamedTuple):
    """What to look for in a row. There are at most 63, so that a row's set of them fits in one number."""

    spellings: Bytes
    """A row for each, with its name and `="`, padded to STRIDE at least."""
    sizes: Integers
    kinds: Integers
    needed: int
    """A bit for each that may not be empty."""
    follows: Integers
    """Which came next last time: after each, and at a row's start. Rows mostly keep one order, so it is tried first."""


class Found(NamedTuple):
    """What `scan` fills in. A piece is a row with whatever follows it, up to the next."""

    ends: Integers
    """Where each piece ends."""
    layouts: Integers
    """For a plain piece, a bit for each attribute that it has. Else DOUBT or UNKNOWN_NAME."""
    lines: Integers
    values: Integers
    """By attribute and piece: a number, milliseconds, 0 for a text, or NULL."""
    lengths: Integers
    """Of the `measured` attribute by piece: a row in characters, and one in UTF-16 units as written."""
    text: Bytes
    """Each attribute's decoded texts end to end, in room for the block and STRIDE more. No text grows in decoding."""
    text_ends: npt.NDArray[np.int32]
    """By attribute: where its room starts, which the caller sets, and then where its text ends after each piece."""


class _MachineCode(FunctionCache):  # type: ignore[misc]
    """Numba's cache, but it loads a function without first setting up the compiler, which takes a quarter second."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compiled(function: Function) -> Function:
    """It makes no array, so it needs neither Numba's allocator nor its counting of references."""
    compiled = numba.njit(function, nogil=True, _nrt=False)
    with suppress(RuntimeError):  # There is no folder to keep the machine code in, so each run compiles it.
        compiled._cache = _MachineCode(function)
    return cast(Function, compiled)


def _inner(function: Function) -> Function:
    """Inlined into `scan`."""
    return cast(Function, numba.njit(function, _nrt=False, forceinline=True, no_cpython_wrapper=True))


@_compiled
def scan(data: Bytes, start: int, attributes: Attributes, measured: int, found: Found) -> int:
    """Reads pieces from `start` until the data or the room ends, and returns their number."""
    at = start
    pieces = 0
    while at < len(data) and pieces < len(found.ends):
        _clear(found, pieces)
        end = _read_piece(data, at, attributes, measured, found, pieces)
        if end < 0:
            found.layouts[pieces] = end
            _clear(found, pieces)
            end = at + 1
            while end < len(data) and not _starts_row(data, end):
                end += 1
        found.ends[pieces] = at = end
        pieces += 1
    return pieces


@_inner
def _clear(found: Found, piece: int) -> None:
    for which in range(len(found.values)):
        found.values[which, piece] = NULL
        found.text_ends[which, piece + 1] = found.text_ends[which, piece]


@_inner
def _read_piece(data: Bytes, at: int, attributes: Attributes, measured: int, found: Found, piece: int) -> int:
    if not _has(data, at, ROW):
        return DOUBT
    at += len(ROW)
    layout = lines = 0
    previous = len(attributes.kinds)

    while True:
        spaced_from = at
        at, line_ends = _read_space(data, at)
        lines += line_ends
        if _byte(data, at) in (SLASH, GREATER):
            break
        which = _attribute_at(data, at, attributes, attributes.follows[previous])
        if which < 0:
            return UNKNOWN_NAME
        if at == spaced_from or layout >> which & 1:
            return DOUBT
        layout |= 1 << which
        attributes.follows[previous] = which
        previous = which
        at += attributes.sizes[which]

        kind, value = attributes.kinds[which], NULL
        if kind in (TEXT, SKIPPED):
            at, size, characters, units, line_ends = _read_text(data, at, found.text, found.text_ends[which, piece])
            lines += line_ends
            if which == measured:
                found.lengths[0, piece], found.lengths[1, piece] = characters, units
            if kind == TEXT:
                value, found.text_ends[which, piece + 1] = 0, size
        elif _byte(data, at) == QUOTE:
            at = DOUBT if attributes.needed >> which & 1 else at
        elif kind in (INT32, INT64):
            at, value = _read_integer(data, at, 2**31 - 1 if kind == INT32 else 2**63 - 1)
        elif kind == BOOLEAN:
            at, value = _read_boolean(data, at)
        else:
            at, value = _read_moment(data, at, kind == DATE)
        if at < 0 or _byte(data, at) != QUOTE:
            return DOUBT
        found.values[which, piece] = value
        at += 1

    if _byte(data, at) == SLASH and _byte(data, at + 1) == GREATER:
        at += 2
    elif _has(data, at, ROW_END):
        at += len(ROW_END)
    else:
        return DOUBT
    at, line_ends = _read_space(data, at)
    if layout == 0 or not (at == len(data) or _starts_row(data, at)):
        return DOUBT
    found.layouts[piece], found.lines[piece] = layout, lines + line_ends
    return at


@_inner
def _attribute_at(data: Bytes, at: int, attributes: Attributes, likeliest: int) -> int:
    which = likeliest
    for _ in range(len(attributes.kinds)):
        spelling, size = attributes.spellings[which], attributes.sizes[which]
        matched = _count_alike(data, at, spelling) if at + STRIDE <= len(data) else 0
        while matched < size and _byte(data, at + matched) == spelling[matched]:
            matched += 1
        if matched >= size:
            return which
        which = which + 1 if which + 1 < len(attributes.kinds) else 0
    return -1


@_inner
def _read_text(data: Bytes, at: int, out: Bytes, size: int) -> tuple[int, int, int, int, int]:
    """Decodes a value into `out` from `size` on. Gives the place of its closing quote, the new size, its length in
    characters and in UTF-16 units as written, and its line ends."""
    start = at
    surplus_bytes = surplus_for_utf16 = lines = 0
    while True:
        if at + STRIDE <= len(data) and size + STRIDE <= len(out):
            ordinary = _copy_ordinary(data, at, out, size)
            if ordinary >= STRIDE:  # With a constant step, the next stretch need not wait for this one's count.
                at, size = at + STRIDE, size + STRIDE
                continue
            at, size = at + ordinary, size + ordinary
        byte = _byte(data, at)
        if byte == QUOTE:
            return at, size, at - start - surplus_bytes, at - start - surplus_for_utf16, lines
        if byte == AMPERSAND:
            end, code = _read_entity(data, at)
        elif byte >= 0x80:
            end, code = _read_utf8(data, at)
            surplus_for_utf16 += end - at - (2 if code > 0xFFFF else 1)
        elif byte in (TAB, LF):  # XML reads each as a space. A CR goes to lxml, since CR LF is one space.
            end, code = at + 1, SPACE
            lines += byte == LF
        else:
            end, code = DOUBT if byte < SPACE or byte == LESS else at + 1, byte
        if end < 0 or not _is_xml_character(code):
            return DOUBT, size, 0, 0, 0
        surplus_bytes += end - at - 1
        at, size = end, _write_utf8(out, size, code)


@intrinsic  # type: ignore[untyped-decorator]
def _copy_ordinary(_types: Any, data: Any, at: Any, out: Any, size: Any) -> Any:
    """Copies STRIDE bytes in one instruction, and counts those before the first `"`, `&`, `<`, control or
    non-ASCII byte."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stretch = builder.load(_stretch_at(context, builder, signature.args[0], *arguments[:2]), align=1)
        builder.store(stretch, _stretch_at(context, builder, signature.args[2], *arguments[2:]), align=1)
        special = builder.icmp_signed("<", stretch, STRETCH([SPACE] * STRIDE))  # As signed bytes, non-ASCII is below 0.
        for byte in (QUOTE, AMPERSAND, LESS):
            special = builder.or_(special, builder.icmp_signed("==", stretch, STRETCH([byte] * STRIDE)))
        return _count_before(builder, special)

    return numba.int64(data, numba.int64, out, numba.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _count_alike(_types: Any, data: Any, at: Any, text: Any) -> Any:
    """Compares STRIDE bytes with the start of `text` in one instruction, and counts those before a difference."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ours = _stretch_at(context, builder, signature.args[0], *arguments[:2])
        theirs = _stretch_at(context, builder, signature.args[2], arguments[2], ir.IntType(64)(0))
        differs = builder.icmp_signed("!=", builder.load(ours, align=1), builder.load(theirs, align=1))
        return _count_before(builder, differs)

    return numba.int64(data, numba.int64, text), generate


def _stretch_at(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    """LLVM's pointer to STRIDE bytes of an array."""
    first = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [at]), STRETCH.as_pointer())


def _count_before(builder: Any, flags: Any) -> Any:
    """LLVM's count of the flags before the first that is set."""
    count = builder.cttz(builder.bitcast(flags, ir.IntType(STRIDE)), ir.IntType(1)(0))
    return builder.zext(count, ir.IntType(64))


@_inner
def _read_entity(data: Bytes, at: int) -> tuple[int, int]:
    if _has(data, at, LT):
        return at + len(LT), LESS
    if _has(data, at, GT):
        return at + len(GT), GREATER
    if _has(data, at, QUOT):
        return at + len(QUOT), QUOTE
    if _has(data, at, AMP):
        return at + len(AMP), AMPERSAND
    if _has(data, at, APOS):
        return at + len(APOS), ord("'")
    if _byte(data, at + 1) != HASH:
        return DOUBT, 0
    is_hex = _byte(data, at + 2) == ord("x")
    first = at + 2 + is_hex
    code = 0
    for place in range(first, first + 8):
        byte = _byte(data, place)
        if byte == SEMICOLON:
            return place + 1, code
        if ZERO <= byte <= ord("9"):
            code = code * (16 if is_hex else 10) + byte - ZERO
        elif is_hex and ord("a") <= byte | 0x20 <= ord("f"):
            code = code * 16 + (byte | 0x20) - ord("a") + 10
        else:
            break
    return DOUBT, 0


@_inner
def _read_utf8(data: Bytes, at: int) -> tuple[int, int]:
    lead = _byte(data, at)
    if not 0xC0 <= lead < 0xF8:
        return DOUBT, 0
    size, least = (2, 0x80) if lead < 0xE0 else (3, 0x800) if lead < 0xF0 else (4, 0x10000)
    code = lead & (0x7F >> size)
    for place in range(at + 1, at + size):
        if _byte(data, place) & 0xC0 != 0x80:
            return DOUBT, 0
        code = code << 6 | _byte(data, place) & 0x3F
    return at + size if code >= least else DOUBT, code


@_inner
def _write_utf8(out: Bytes, at: int, code: int) -> int:
    if code < 0x80:
        out[at] = code
        return at + 1
    size, lead = (2, 0xC0) if code < 0x800 else (3, 0xE0) if code < 0x10000 else (4, 0xF0)
    out[at] = lead | code >> 6 * (size - 1)
    for place in range(1, size):
        out[at + place] = 0x80 | code >> 6 * (size - 1 - place) & 0x3F
    return at + size


@_inner
def _is_xml_character(code: int) -> bool:
    return 0x20 <= code < 0xD800 or code in (TAB, LF, CR) or 0xE000 <= code < 0xFFFE or 0x10000 <= code < 0x110000


@_inner
def _read_integer(data: Bytes, at: int, largest: int) -> tuple[int, int]:
    is_negative = _byte(data, at) == MINUS
    first = at = at + is_negative
    number = 0
    while ZERO <= _byte(data, at) <= ord("9"):
        digit = _byte(data, at) - ZERO
        if number >= largest // 10 and (number > largest // 10 or digit > largest % 10):
            return DOUBT, 0
        number = number * 10 + digit
        at += 1
    return at if at > first else DOUBT, -number if is_negative else number


@_inner
def _read_boolean(data: Bytes, at: int) -> tuple[int, int]:
    if _has(data, at, TRUE):
        return at + len(TRUE), 1
    return at + len(FALSE) if _has(data, at, FALSE) else DOUBT, 0


@_inner
def _read_moment(data: Bytes, at: int, may_be_a_day: bool) -> tuple[int, int]:
    """2020-01-31T09:00:00, with up to three decimals, as milliseconds since 1970."""
    is_a_day = may_be_a_day and _byte(data, at + 10) == QUOTE
    for place in range(10 if is_a_day else len(MOMENT)):
        byte = _byte(data, at + place)
        if not (ZERO <= byte <= ord("9") if MOMENT[place] == ZERO else byte == MOMENT[place]):
            return DOUBT, 0

    year, month, day = 100 * _pair(data, at) + _pair(data, at + 2), _pair(data, at + 5), _pair(data, at + 8)
    if year == 0 or not 1 <= month <= 12:
        return DOUBT, 0
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not 1 <= day <= DAYS_BEFORE_MONTH[month] - DAYS_BEFORE_MONTH[month - 1] + (is_leap and month == 2):
        return DOUBT, 0
    years = year - 1
    days = 365 * years + years // 4 - years // 100 + years // 400 - DAYS_BEFORE_1970
    days += DAYS_BEFORE_MONTH[month - 1] + (is_leap and month > 2) + day - 1
    if is_a_day:
        return at + 10, days * 86_400_000

    hour, minute, second = _pair(data, at + 11), _pair(data, at + 14), _pair(data, at + 17)
    if hour > 23 or minute > 59 or second > 59:
        return DOUBT, 0
    milliseconds = (((days * 24 + hour) * 60 + minute) * 60 + second) * 1000
    at += len(MOMENT)
    if _byte(data, at) == DOT and ZERO <= _byte(data, at + 1) <= ord("9"):
        at += 1
        for worth in (100, 10, 1):
            if ZERO <= _byte(data, at) <= ord("9"):
                milliseconds += worth * (_byte(data, at) - ZERO)
                at += 1
    return at, milliseconds


@_inner
def _pair(data: Bytes, at: int) -> int:
    return 10 * (_byte(data, at) - ZERO) + _byte(data, at + 1) - ZERO


@_inner
def _read_space(data: Bytes, at: int) -> tuple[int, int]:
    """Also gives the line ends in it."""
    lines = 0
    while _byte(data, at) in (SPACE, LF, CR, TAB):
        lines += _byte(data, at) == LF or (_byte(data, at) == CR and _byte(data, at + 1) != LF)
        at += 1
    return at, lines


@_inner
def _starts_row(data: Bytes, at: int) -> bool:
    """As markup.ROW_START."""
    return _has(data, at, ROW) and _byte(data, at + len(ROW)) in (SPACE, LF, CR, TAB, SLASH, GREATER)


@_inner
def _has(data: Bytes, at: int, text: Bytes) -> bool:
    place = 0
    while place < len(text) and _byte(data, at + place) == text[place]:
        place += 1
    return place == len(text)


@_inner
def _byte(data: Bytes, at: int) -> int:
    place = np.uint64(at)  # Unsigned, or Numba would check for an index that counts from the end.
    return int(np.int64(data[place])) if place < np.uint64(len(data)) else 0
