"""The later passes over the big table of marks: tally it, and score it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from tasks import tables
from tasks.engines import Engine
from tasks.intake import Progress
from tasks.jobs.row_groups import RowGroups
from tasks.jobs.split import SUBJECTS_SAT
from tasks.options import ScoreOptions
from tasks.readings import SheetReading
from tasks.stats import deviation
from tasks.stats.lookup import Scored, StandingsLookup
from tasks.stats.schemas import ABSENT, Integers, Marks
from tasks.stats.totals import Totals
from tasks.storage import Location


@dataclass(frozen=True)
class SplitSheet:
    """What `split_sheet` wrote, read back block by block with the totals added."""

    students: RowGroups
    records: RowGroups
    totals: Totals

    @classmethod
    def open(cls, students: Location, records: Location, reading: SheetReading, options: ScoreOptions) -> Self:
        marks = RowGroups.of(records)
        sat = json.loads(marks.metadata.metadata[SUBJECTS_SAT.encode()])
        return cls(RowGroups.of(students), marks, Totals.plan(reading.subjects, reading.language, sat, options))

    @property
    def strata(self) -> list[str]:
        return deviation.strata(self.students.metadata.schema.to_arrow_schema().empty_table())

    def block(self, index: int, columns: list[str] | None = None) -> tuple[pa.Table, Integers]:
        students = self.students.read(index, columns)
        flat = self.records.read(index, ["points"])["points"].fill_null(ABSENT).to_numpy()
        return students, self.totals.added_to(Marks(students, flat.reshape(-1, len(students)).T))


def tally_sheet(sheet: SplitSheet, engine: Engine) -> pa.Table:
    """Rows of ([cohort,] [group,] subject_id, points, count, subject)."""
    merge = deviation.tally_merge(sheet.strata)
    tally = pa.concat_tables(engine.aggregate(partial(_tally_block, sheet), sheet.records.indices, merge))
    return tally.append_column("subject", pa.array(sheet.totals.subjects).take(tally["subject_id"])).combine_chunks()


def _tally_block(sheet: SplitSheet, index: int) -> pa.Table:
    return deviation.tally_marks(*sheet.block(index, sheet.strata))


def score_table(sheet: SplitSheet, standings: pa.Table, engine: Engine) -> pa.Table:
    """The whole result in memory, for reports and notebooks."""
    return pa.concat_tables(_score_tables(sheet, standings, engine))


def write_scores(
    file: BinaryIO, sheet: SplitSheet, standings: pa.Table, format: str, engine: Engine, progress: Progress
) -> int:
    """Returns the rows written."""
    blocks = sheet.records.indices
    if format == "parquet":
        return tables.write_tables(file, _told(progress, _score_tables(sheet, standings, engine), len(blocks)), format)
    file.write(tables.header(["student_id", "student_name", *standings.column_names], format, bom=True))
    texts = engine.map(partial(_text_block, sheet, StandingsLookup(standings), format), blocks)
    for text in _told(progress, texts, len(blocks)):
        file.write(text)
    return int(sheet.students.metadata.num_rows) * len(sheet.totals.subjects)


def _told(progress: Progress, results: Iterator[pa.Table], total: int) -> Iterator[pa.Table]:
    for done, result in enumerate(results, 1):
        yield result
        progress(done, total)


def _score_tables(sheet: SplitSheet, standings: pa.Table, engine: Engine) -> Iterator[pa.Table]:
    return engine.map(partial(_table_block, sheet, StandingsLookup(standings)), sheet.records.indices)


def _table_block(sheet: SplitSheet, lookup: StandingsLookup, index: int) -> pa.Table:
    return lookup.score(*sheet.block(index)).table()


def _text_block(sheet: SplitSheet, lookup: StandingsLookup, format: str, index: int) -> pa.Buffer:
    return scored_text(lookup.score(*sheet.block(index)), format)


def scored_text(scored: Scored, format: str) -> pa.Buffer:
    """The lines of `scored.table()`. Formatting floats is the cost, so each distinct ending is formatted once."""
    beginnings = tables.lines(scored.students, format, end=tables.DELIMITERS[format])
    pieces = pa.concat_arrays([tables.lines(scored.standings, format), beginnings])
    order = np.empty((*scored.picks.shape, 2), np.int32)
    order[:, :, 0] = np.arange(len(scored.standings), len(pieces), dtype=np.int32)[:, None]
    order[:, :, 1] = scored.picks
    return tables.joined(pieces, order.ravel())


def read_step_table(location: Location) -> pd.DataFrame:
    """One of the small CSV files under steps/, digit for digit as it was written."""
    text = dict.fromkeys(("subject", "cohort", "total"), "str")
    with location.open() as file:
        return pd.read_csv(file, dtype=text, na_filter=False, converters={"average": lambda cell: float(cell or "nan")})
