"""The big tables behind the reports: the trend going out, and the users coming in."""

from collections.abc import Iterator, Mapping
from typing import BinaryIO

import pyarrow as pa
import pyarrow.csv

from tasks import tables
from tasks.jobs.row_groups import RowGroups
from tasks.storage import Location

PIECE_BYTES = 4 << 20
USERS = pa.schema(
    [("user_id", pa.int64()), ("first", pa.timestamp("ms")), ("last", pa.timestamp("ms")), ("count", pa.int64())]
)


def write_trend(file: BinaryIO, scores: Mapping[str, pa.Table], format: str) -> int:
    """Each exam's result under its name. A column that only some exams have is empty in the others."""
    named = [table.add_column(0, "exam", pa.repeat(exam, len(table))) for exam, table in scores.items()]
    return tables.write_tables(file, [pa.concat_tables(named, promote_options="default")], format, bom=True)


def commenters(min_max_count: Location, format: str) -> Iterator[pa.Table]:
    """Reads MinMaxCount's table back piece by piece, since a site can have millions of users."""
    if format == "parquet":
        groups = RowGroups.of(min_max_count)
        yield from map(groups.read, groups.indices)
        return
    with min_max_count.open() as file:
        if format != "hadoop":
            file.readline()
        while piece := file.read(PIECE_BYTES) + file.readline():
            yield pyarrow.csv.read_csv(
                pa.BufferReader(piece),
                pyarrow.csv.ReadOptions(column_names=USERS.names, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=tables.DELIMITERS[format]),
                pyarrow.csv.ConvertOptions(column_types=USERS),
            )
