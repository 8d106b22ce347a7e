"""The one writer of tables, so that every step and engine spells a value the same way."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

if TYPE_CHECKING:
    import pandas as pd

DELIMITERS = {"csv": ",", "tsv": "\t", "hadoop": "\t"}
BOM = "\ufeff"
STEP_FILE_FORMAT = {"tallyflow.format": "1"}
ROWS_PER_WRITE = 100_000
CELLS_PER_WRITE = 1_000_000
MANY_NUMBERS = 1000
TEXT_COLUMNS = ("student_id", "student_name", "subject", "group", "cohort", "band", "exam", "site", "tag", "text")
"""Text even where they look like numbers."""

# Japanese Excel also runs the full-width signs.
_FORMULA = r"^[=+\-@\t\r＝＋－＠]"
_HARMLESS = r"^-?\d*\.?\d*$"


class _Part(NamedTuple):
    """A stretch of each line: the texts that it can be, and which one each row has."""

    texts: pa.Array
    picks: npt.NDArray[np.integer[Any]] | int


def write_table(
    file: BinaryIO, table: pa.Table | pd.DataFrame | pd.Series, format: str = "csv", bom: bool = False
) -> int:
    """Writes a small table, and returns its rows. Excel needs `bom` to read text that is not ASCII."""
    if not isinstance(table, pa.Table):
        import pandas as pd

        frame = pd.DataFrame(table)
        # groupby leaves its keys in the index, and the figures mean nothing without them.
        keys = [name for name in frame.index.names if name is not None and name not in frame.columns]
        table = pa.Table.from_pandas(frame.reset_index(keys), preserve_index=False).replace_schema_metadata()
    return write_tables(file, [table], format, bom)


def write_tables(file: BinaryIO, tables: Iterable[pa.Table], format: str = "csv", bom: bool = False) -> int:
    """Streams one or more tables of one schema into a file, and returns the rows."""
    tables = iter(tables)
    first = next(tables)
    rows = 0
    if format == "parquet":
        with parquet_writer(file, with_durations(first).schema) as writer:
            for table in chain([first], tables):
                writer.write_table(with_durations(table))
                rows += len(table)
        return rows
    if format != "hadoop":
        file.write(header(first.column_names, format, bom))
    step = min(ROWS_PER_WRITE, CELLS_PER_WRITE // max(first.num_columns, 1))
    for table in chain([first], tables):
        for start in range(0, len(table), step):
            text = lines(table.slice(start, step), format)
            if table.num_columns == 1:  # Readers skip a blank line.
                text = pc.if_else(pc.equal(text, "\n"), '""\n', text)
            file.write(as_bytes(text))
        rows += len(table)
    return rows


def table_of(rows: Iterable[Sequence[object]], schema: pa.Schema) -> pa.Table:
    """A table of these rows. A NaN, which stands for a figure that is undefined, becomes a null."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    arrays = [pa.array(values, kind) for values, kind in zip(columns, schema.types, strict=True)]
    arrays = [pc.if_else(pc.is_nan(each), None, each) if pa.types.is_floating(each.type) else each for each in arrays]
    return pa.table(arrays, schema=schema)


def read_table(file: BinaryIO, format: str) -> pd.DataFrame:
    """Digit for digit as it was written."""
    import pandas as pd

    if format == "parquet":
        return pd.read_parquet(file)
    text = dict.fromkeys(TEXT_COLUMNS, "str")
    return pd.read_csv(file, sep=DELIMITERS[format], dtype=text, keep_default_na=False, na_values=[""])


def parquet_writer(file: BinaryIO, schema: pa.Schema, **settings: object) -> pq.ParquetWriter:
    return pq.ParquetWriter(file, schema.with_metadata(STEP_FILE_FORMAT), **settings)


def with_durations(table: pa.Table) -> pa.Table:
    """Turns SQL's intervals into durations, since neither Parquet nor pandas has them. A month is 30 days."""
    for index, column in enumerate(table.columns):
        if pa.types.is_interval(column.type):
            table = table.set_column(index, table.column_names[index], _durations(column.combine_chunks()))
    return table


def as_text(column: pa.Array) -> pa.Array:
    """Spells each value of a column of any type. A list or a record is JSON, and a span of time is H:MM:SS."""
    if pa.types.is_dictionary(column.type):
        return as_text(column.dictionary_decode())
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring(column.cast(pa.string()), " ", "T", max_replacements=1)
    if pa.types.is_interval(column.type):
        return as_text(_durations(column))
    spell: Callable[[Any], str]
    if pa.types.is_duration(column.type):
        column, spell = column.cast(pa.duration("us"), safe=False), _clock
    elif pa.types.is_nested(column.type):
        spell = partial(json.dumps, ensure_ascii=False, default=_in_json)
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        spell = bytes.hex
    else:
        return column.cast(pa.string())
    return pa.array([None if value is None else spell(value) for value in column.to_pylist()], pa.string())


def header(names: list[str], format: str, bom: bool) -> bytes:
    """A name may be a user's, so it is kept as text just as a cell is."""
    cells = _as_plain_text(pa.array(names, pa.string()), DELIMITERS[format]).to_pylist()
    return (BOM * bom + DELIMITERS[format].join(cells) + "\n").encode()


def lines(table: pa.Table, format: str, end: str = "\n") -> pa.Array:
    """Each row as a line of text. `end` is one ASCII character."""
    groups = _in_step(table)
    parts = []
    for columns in groups:
        parts += _parts(columns, format, end if columns is groups[-1] else DELIMITERS[format])
    # One `take` from all the texts copies them into place in half the time of Arrow's join.
    order, first = np.empty((len(table), len(parts)), np.int32), 0
    for place, part in enumerate(parts):
        order[:, place] = part.picks + np.int32(first)
        first += len(part.texts)
    texts = pa.concat_arrays([part.texts for part in parts])
    _, offsets, content = pc.take(texts, order.ravel(), boundscheck=False).buffers()
    return _strings(content, np.frombuffer(offsets, np.int32, order.size + 1)[:: len(parts)])


def as_bytes(strings: pa.Array) -> pa.Buffer:
    """The strings end to end, without a copy."""
    _, offsets, content = strings.buffers()
    start, stop = np.frombuffer(offsets, np.int32)[[strings.offset, strings.offset + len(strings)]].tolist()
    return content[start:stop]


def joined(pieces: pa.Array, orders: Iterable[npt.NDArray[np.int32]]) -> list[pa.Buffer]:
    """Each `as_bytes(pieces.take(order))` in half the time: picking 16-byte views lets the text be copied once."""
    _, views, *content = pieces.cast(pa.string_view()).buffers()
    picked = (np.frombuffer(views, "V16", len(pieces)).take(order) for order in orders)
    texts = (
        pa.Array.from_buffers(pa.string_view(), len(each), [None, pa.py_buffer(each), *content]) for each in picked
    )
    return [as_bytes(text.cast(pa.string())) for text in texts]


def _in_step(table: pa.Table) -> list[list[pa.Array]]:
    """The columns, with neighbouring dictionaries together where each row picks the same entry of both."""
    found: list[list[pa.Array]] = []
    earlier = None
    for column in map(_in_one_piece, table.columns):
        picks = (len(column.dictionary), column.indices) if pa.types.is_dictionary(column.type) else None
        if picks is None or picks != earlier:
            found.append([])
        found[-1].append(column)
        earlier = picks
    return found


def _in_one_piece(chunked: pa.ChunkedArray) -> pa.Array:
    """With no dictionary that is more work to format than the rows themselves."""
    column = chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()
    is_outsized = pa.types.is_dictionary(column.type) and len(column.dictionary) > len(column)
    return column.dictionary_decode() if is_outsized else column


def _parts(columns: list[pa.Array], format: str, end: str) -> list[_Part]:
    """The cells of one column, or of dictionaries that are in step, and then `end`."""
    column, delimiter = columns[0], DELIMITERS[format]
    if pa.types.is_dictionary(column.type):
        entries = pa.table([each.dictionary for each in columns], names=[""] * len(columns))
        texts, picks = lines(entries, format, end), column.indices
        if picks.null_count:
            texts = pa.concat_arrays([texts, pa.array([delimiter * (len(columns) - 1) + end])])
            picks = picks.cast(pa.int32()).fill_null(len(entries))
        return [_Part(texts, picks.to_numpy())]
    is_number = pa.types.is_signed_integer(column.type) or (pa.types.is_float64(column.type) and format != "hadoop")
    if is_number and len(column) >= MANY_NUMBERS:
        return [_numbers(column, end)]
    return [_Part(_cells(column, format), np.arange(len(column), dtype=np.int32)), _Part(pa.array([end]), 0)]


def _cells(column: pa.Array, format: str) -> pa.Array:
    if format == "hadoop" and pa.types.is_floating(column.type):
        return pa.array([_java_float(value) for value in column.to_numpy(zero_copy_only=False)], pa.string())
    kind = column.type
    holds_no_text = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return as_text(column) if holds_no_text else _as_plain_text(as_text(column), DELIMITERS[format])


def _numbers(column: pa.Array, end: str) -> _Part:
    """As Arrow's cast spells them, in a fifth of its time. orjson finds the same shortest digits, but gives a whole
    float a decimal place, and spells exponents otherwise."""
    values = (column.fill_null(0) if column.null_count else column).to_numpy()
    texts, picks = [_listed(values, end)], np.arange(len(values), dtype=np.int32)

    def respell(rows: npt.NDArray[np.intp], spelled: pa.Array) -> None:
        picks[rows] = np.arange(len(rows)) + sum(map(len, texts))
        texts.append(spelled)

    is_odd = np.array(column.is_null()) if column.null_count else np.zeros(len(values), bool)
    if pa.types.is_floating(column.type):
        with np.errstate(invalid="ignore"):
            sizes = abs(values)
            is_odd |= ~((sizes >= 1e-4) & (sizes < 1e9))
            whole = np.flatnonzero((sizes == np.floor(sizes)) & ~is_odd)
        if len(whole):
            respell(whole, _listed(values[whole].astype(np.int64), end))
    if len(odd := np.flatnonzero(is_odd)):
        respell(odd, pc.binary_join_element_wise(column.take(odd).cast(pa.string()), end, "", null_handling="replace"))
    return _Part(pa.concat_arrays(texts) if len(texts) > 1 else texts[0], picks)


def _listed(numbers: npt.NDArray[Any], end: str) -> pa.Array:
    """One or more numbers as JSON has them, each followed by `end`."""
    import orjson

    listed = np.frombuffer(orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8).copy()
    listed[[0, -1]] = ord(",")  # For the brackets.
    commas = np.flatnonzero(listed == ord(","))
    listed[commas] = ord(end)
    return _strings(pa.py_buffer(listed), commas + 1)


def _strings(content: pa.Buffer, offsets: npt.NDArray[np.integer[Any]]) -> pa.Array:
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets.astype(np.int32)), content)


def _durations(intervals: pa.Array) -> pa.Array:
    layout = np.dtype([("months", np.int32), ("days", np.int32), ("nanoseconds", np.int64)])
    parts = np.frombuffer(intervals.buffers()[1] or b"", layout)[intervals.offset :][: len(intervals)]
    days = parts["months"].astype(np.int64) * 30 + parts["days"]
    spans = days.astype("timedelta64[D]") + (parts["nanoseconds"] // 1000).astype("timedelta64[us]")
    return pa.array(spans, mask=intervals.is_null().to_numpy(zero_copy_only=False))


def _clock(span: timedelta) -> str:
    """Hours go past 24, as spreadsheets, pandas and databases all read them."""
    minutes, rest = divmod(abs(span), timedelta(minutes=1))
    sign = "-" if span < timedelta(0) else ""
    fraction = f".{rest.microseconds:06}".rstrip("0.")
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{rest.seconds:02}{fraction}"


def _in_json(value: object) -> object:
    """Stands in for a value inside a list that JSON has no type for."""
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral() else float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return _clock(value) if isinstance(value, timedelta) else str(value)


def _java_float(value: float) -> str:
    """The Hadoop jobs keep 32 bits. A whole number stays whole, so that a large count loses nothing."""
    return "NaN" if np.isnan(value) else f"{value:.1f}" if value.is_integer() else str(np.float32(value))


def _as_plain_text(text: pa.Array, delimiter: str) -> pa.Array:
    """Puts an apostrophe before what a spreadsheet would run, and quotes around what would break the row."""
    # Searching all the bytes at once is far faster than a pattern per value, and nearly always finds nothing.
    content = as_bytes(text).to_pybytes() if len(text) else b""
    if any(sign.encode()[0] in content for sign in "=+-@\t\r＝"):
        risky = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    if any(sign.encode() in content for sign in f'{delimiter}"\r\n'):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, f'[{delimiter}"\r\n]'), quoted, text)
    return text
