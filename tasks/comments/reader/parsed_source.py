"""A Parquet file that an earlier run wrote, read as a dump is. Many runs can then share one parse."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial

import pyarrow as pa

from tasks.comments.options import DumpOptions
from tasks.comments.reader.arrays import arrow_schema
from tasks.comments.reader.blocks import size_of
from tasks.comments.reader.joined_parquet import MAGIC
from tasks.comments.reader.reader import PROBLEMS, Batch
from tasks.comments.reader.schemas import SCHEMAS
from tasks.comments.reading import DumpReading
from tasks.core.engines import BlockMap, Progress
from tasks.core.errors import BadInput
from tasks.core.messages import WayOut
from tasks.core.row_groups import RowGroups
from tasks.core.storage import Location
from tasks.core.tables import STEP_FILE_FORMAT
from tasks.core.unpacking import damage_named

LENGTH_KEY = "tallyflow.length"
"""The --length that a file of comments was parsed with. The first release did not note it."""
ADDED_TO_COMMENTS = ("user_display_name", "content_license")
"""A file of an earlier release lacks them. They stay out, since nulls would say that the dump had none."""


def is_parquet(file: Location) -> bool:
    return file.read_range(0, len(MAGIC)) == MAGIC


class ParquetReader:
    def __init__(self, source: Location, table: str, options: DumpOptions) -> None:
        self._source, self._schema, self._options = source, SCHEMAS[table], options
        with _damage_named(source):
            self._groups = RowGroups.of(source)
        self._columns = self._checked_columns()
        self.readings = {table: DumpReading("Parquet", self._groups.metadata.num_rows, 0, 0, has_root=True)}

    def batches(self, map_blocks: BlockMap, progress: Progress) -> Generator[Batch, None, None]:
        size, no_problems = size_of(self._source), PROBLEMS.empty_table()
        needed = [
            column.name for column in self._schema.columns(self._options) if column.attribute in self._schema.needed
        ]
        for done, rows in enumerate(map_blocks(partial(_read, self._groups, self._columns), self._groups.indices), 1):
            if gaps := [name for name in needed if rows[name].null_count]:
                raise BadInput("{source} has rows with no {columns}.", source=self._source, columns=gaps)
            progress(size * done // len(self._groups.indices), size)
            yield Batch(self._schema.name, rows, no_problems)

    def _checked_columns(self) -> pa.Schema:
        """The columns to read, in our order."""
        stored = self._groups.metadata.schema.to_arrow_schema()
        notes = {key.decode(errors="replace"): note for key, note in (self._groups.metadata.metadata or {}).items()}
        if any(notes.get(key, b"") not in (b"", version.encode()) for key, version in STEP_FILE_FORMAT.items()):
            raise BadInput("{source} was written by a later release. Parse the dump again.", source=self._source)

        known = arrow_schema(self._schema.columns(self._options))
        types = dict(zip(stored.names, stored.types, strict=True))
        lacking = [column.name for column in known if types.get(column.name) != column.type]
        if self._schema.measured:
            self._check_length(notes.get(LENGTH_KEY, b"").decode(errors="replace"))
            lacking = [name for name in lacking if name not in ADDED_TO_COMMENTS]
            if lacking == ["text"]:
                raise BadInput(
                    "{source} was parsed without --keep-text, so it has no text to keep.", source=self._source
                )
        if lacking:
            raise BadInput(
                "{source} is not a {table}.parquet as we write it. Missing, or of another type: {columns}.",
                source=self._source,
                table=self._schema.name,
                columns=lacking,
            )

        columns = [column for column in known if types.get(column.name) == column.type]
        if self._schema.is_whole(self._options):
            columns += [column for column in stored if column.name not in known.names and column.type == pa.string()]
        return pa.schema(columns)

    def _check_length(self, length: str) -> None:
        if length not in ("", self._options.length):
            raise BadInput(
                "{source} was parsed with --length {length}. Only the dump itself can be measured another way.",
                WayOut("Take its lengths as they are", {"length": length}),
                source=self._source,
                length=length,
            )


def _read(groups: RowGroups, columns: pa.Schema, index: int) -> pa.Table:
    with _damage_named(groups.location):
        return groups.read(index, columns.names).cast(columns)


@contextmanager
def _damage_named(source: Location) -> Iterator[None]:
    try:
        with damage_named("Parquet"):
            yield
    except BadInput as error:
        raise BadInput(error.message.at(file=str(source))) from None
