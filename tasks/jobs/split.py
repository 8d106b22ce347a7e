"""The first pass over the big table of marks: from the sheet to a record per student and subject."""

import json
from collections import defaultdict
from itertools import chain
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from tasks import tables
from tasks.engines import Engine
from tasks.intake import Progress
from tasks.intake.parts.reader import ExamReader, Flags
from tasks.intake.spellings import as_first_spelled
from tasks.readings import SheetReading
from tasks.stats.schemas import BLANK, RECORDS, Integers
from tasks.stats.totals import subjects_sat
from tasks.storage import Location

SUBJECTS_SAT = "tallyflow.subjects_sat"
QUICK = {"compression": "none", "write_statistics": False, "write_batch_size": 65_536}
"""For step files that are small beside the result, and are read whole."""


def split_sheet(
    source: Location, flags: Flags, engine: Engine, progress: Progress, students: BinaryIO, records: BinaryIO
) -> SheetReading:
    """Writes each student once, and a record per student and subject, in row groups that line up."""
    reader = ExamReader(source, flags)
    batches = as_first_spelled(reader.batches(engine.map, progress))
    first = next(batches)
    sat: dict[str, set[int]] = defaultdict(set)
    seen = 0
    deltas = dict.fromkeys(("student", "subject_id"), "DELTA_BINARY_PACKED")
    with (
        tables.parquet_writer(students, first.students.schema, use_dictionary=False, **QUICK) as people,
        tables.parquet_writer(records, RECORDS, use_dictionary=["points"], column_encoding=deltas, **QUICK) as writer,
    ):
        for marks in chain([first], batches):
            people.write_table(marks.students, row_group_size=len(marks.students))
            writer.write_table(_records(marks.points, seen), row_group_size=marks.points.size)
            seen += len(marks.students)
            for cohort, subjects in subjects_sat(marks).items():
                sat[cohort] |= subjects
        writer.add_key_value_metadata({SUBJECTS_SAT: json.dumps({key: sorted(sat[key]) for key in sorted(sat)})})
    return reader.reading


def _records(points: Integers, students_before: int) -> pa.Table:
    count, subjects = points.shape
    flat = points.T.ravel()
    absent = flat <= BLANK
    student = np.tile(np.arange(students_before + 1, students_before + count + 1, dtype=np.int32), subjects)
    subject_id = np.repeat(np.arange(subjects, dtype=np.int32), count)
    return pa.table([student, subject_id, pa.array(flat, mask=absent if absent.any() else None)], schema=RECORDS)
