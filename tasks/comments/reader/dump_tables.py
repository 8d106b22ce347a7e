"""From a site's dump to a Parquet file for each table, with one pass over each archive."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from tasks.comments.options import TABLES, DumpOptions
from tasks.comments.reader.archives import tables_in
from tasks.comments.reader.arrays import arrow_schema
from tasks.comments.reader.blocks import size_of
from tasks.comments.reader.document import LET_EMPTY_PASS
from tasks.comments.reader.joined_parquet import JoinedParquet
from tasks.comments.reader.parsed_source import LENGTH_KEY, ParquetReader, is_parquet
from tasks.comments.reader.reader import PROBLEMS, Batch, DumpReader
from tasks.comments.reader.schemas import MAX_FURTHER_COLUMNS, SCHEMAS, TOO_WIDE
from tasks.comments.reader.sites import NoComments, file_of, missing, table_inside
from tasks.comments.reading import DumpReading
from tasks.core import tables
from tasks.core.engines import Engine, Progress
from tasks.core.engines.local import LocalEngine
from tasks.core.errors import BadInput
from tasks.core.storage import Location
from tasks.core.storage.block_digests import BlockDigests

ROW_GROUP_BYTES = 8 << 20


@dataclass
class DumpParser:
    source: Location
    options: DumpOptions
    engine: Engine
    create: Callable[[str, str], AbstractContextManager[BinaryIO]]
    """Given a table and a name, starts that output file, afresh if it was started before."""
    progress: Progress = lambda done, total: None
    threads: int = 0
    block_digests: BlockDigests = field(default_factory=dict)
    """Gets those of each file that is read by range."""
    counters: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter), init=False)
    """For each table, its `blocks` and the `fallback_blocks` among them, which needed lxml."""
    _further: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set), init=False)
    """Each table's columns for attributes that its schema lacks."""
    _written_further: dict[str, set[str]] = field(default_factory=dict, init=False)
    """Those of them that its Parquet file has."""

    def parse_comments(self) -> DumpReading:
        reading = self.parse(["comments"])["comments"]
        refuse_no_comments(reading, self.source, self.options)
        return reading

    def parse(self, wanted: Sequence[str]) -> dict[str, DumpReading]:
        """A missing table is refused before any is parsed."""
        files = _files_holding(wanted, self.source)
        for table in wanted:
            if not any(table in held for held in files.values()):
                raise missing(table, self.source)
        readings: dict[str, DumpReading] = {}
        done, total = 0, sum(map(size_of, files))
        for file, held in files.items():
            readings |= self._parse_file(file, held, partial(self._tell_progress, done, total))
            done += size_of(file)
        return {
            table: replace(reading, is_whole=SCHEMAS[table].is_whole(self.options))
            for table, reading in readings.items()
        }

    def _tell_progress(self, before: int, total: int, done: int, _size: int) -> None:
        self.progress(before + done, total)

    def _parse_file(self, file: Location, held: Sequence[str], progress: Progress) -> dict[str, DumpReading]:
        """Parquet fixes its columns with its first rows, so a table whose attribute turns up later is read again."""
        reader: ParquetReader | DumpReader
        if is_parquet(file):
            reader = ParquetReader(file, held[0], self.options)
        else:
            reader = DumpReader(file, held, self.options, self.threads)
        again = []
        with closing(reader.batches(self.engine.map, progress)) as batches:
            for table, own in groupby(batches, attrgetter("table")):
                if not self._write(table, self._counted(own)):
                    again.append(table)
        if not isinstance(reader, ParquetReader):
            self.block_digests[file] = reader.digests
        return reader.readings | (self._parse_file(file, again, progress) if again else {})

    def _counted(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self.counters[batch.table].update(blocks=1, fallback_blocks=int(batch.needed_lxml))
            yield batch

    def _write(self, table: str, batches: Iterable[Batch]) -> bool:
        """Writes a table's files. Returns False if the Parquet lacks a column that came late."""
        schema = SCHEMAS[table]
        notes = {LENGTH_KEY: self.options.length} if schema.measured else {}
        with ExitStack() as files:
            parquet = JoinedParquet(files.enter_context(self.create(table, f"{table}.parquet")))
            problems = None
            if self.options.on_bad_row == "skip":
                problems = files.enter_context(self.create(table, schema.problems_file))
                problems.write(tables.header(PROBLEMS.names, "csv", bom=True))
            groups = self._with_same_columns(table, _row_groups(batches, problems))
            for encoded in LocalEngine(self.threads).map(partial(_as_parquet, notes), groups):
                parquet.add(encoded)
            parquet.finish()
        return self._further[table] == self._written_further[table]

    def _with_same_columns(self, table: str, groups: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Gives each group the columns of the first. After a new one, the rest are only searched for more."""
        known, further = arrow_schema(SCHEMAS[table].columns(self.options)), self._further[table]
        columns = None
        for rows in groups:
            further.update(name for name in rows.column_names if name not in known.names)
            if len(further) > MAX_FURTHER_COLUMNS:
                raise BadInput(TOO_WIDE.at(file=str(self.source)))
            if columns is None:
                self._written_further[table] = set(further)
                columns = pa.schema(
                    [column for column in known if column.name in rows.column_names]
                    + [(name, pa.string()) for name in sorted(further)]
                )
            if further == self._written_further[table]:
                yield pa.concat_tables([columns.empty_table(), rows], promote_options="default")


def tables_of(source: Location) -> list[str]:
    """The tables that a site's dump has."""
    return sorted(table for held in _files_holding(TABLES, source).values() for table in held)


def refuse_no_comments(reading: DumpReading, source: Location, options: DumpOptions) -> None:
    """Statistics of nothing are more often a mistake than a result, so it takes a flag to have no comments."""
    if not reading.read and not options.allow_empty:
        raise NoComments("{source} holds no comments.", LET_EMPTY_PASS, source=source)


def _files_holding(wanted: Sequence[str], source: Location) -> dict[Location, list[str]]:
    """Each of the site's files that has some of these tables, with those tables."""
    size_of(source)  # Raises if it is missing.
    candidates = defaultdict(list)
    for table in wanted:
        if file := file_of(table, source):
            candidates[file].append(table)
    files = {}
    for file, names in candidates.items():
        held = tables_in(file, names)
        if not held:  # A plain file of any name goes by its root.
            held = list({table_inside(file)}.intersection(names))
        if held:
            files[file] = held
    return files


def _row_groups(batches: Iterable[Batch], problems: BinaryIO | None) -> Iterator[pa.Table]:
    """Joins small batches into row groups that are worth a thread's while, and lists the bad rows on the way."""
    waiting, size = [], 0
    for batch in batches:
        if problems and len(batch.problems):
            problems.write(tables.as_bytes(tables.lines(batch.problems, "csv")))
        waiting.append(batch.rows)
        size += _size(batch.rows)
        if size >= ROW_GROUP_BYTES:
            yield pa.concat_tables(waiting, promote_options="default")
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting, promote_options="default")


def _size(rows: pa.Table) -> int:
    """From the values alone. `nbytes` changes on a trip through Spark, and the file's bytes would with it."""
    texts = (column for column in rows.columns if pa.types.is_string(column.type))
    text_bytes = sum(pc.sum(pc.binary_length(text)).as_py() or 0 for text in texts)
    return int(8 * rows.num_rows * rows.num_columns + text_bytes)


def _as_parquet(notes: dict[str, str], rows: pa.Table) -> pa.Buffer:
    """Deltas are quicker to write than dictionaries, and smaller for ids and times that climb."""
    numbers = [each.name for each in rows.schema if pa.types.is_integer(each.type) or pa.types.is_timestamp(each.type)]
    file = pa.BufferOutputStream()
    with tables.parquet_writer(
        file,
        rows.schema,
        use_dictionary=False,
        column_encoding=dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
        write_statistics=numbers,
        write_page_index=False,
    ) as writer:
        if len(rows):
            writer.write_table(rows)
        writer.add_key_value_metadata(notes)
    return file.getvalue()
