"""The big tables, declared once."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa

Integers = npt.NDArray[np.int64]
Booleans = npt.NDArray[np.bool_]

POINT = 1_000_000
"""Points are held as whole millionths, so sums and ties are exact."""
MAX_POINTS = 10**9
"""Marks stay below this in size, so that a total over 2,000 subjects fits in 64 bits."""
ABSENT = np.iinfo(np.int64).min
"""A word for an absence."""
BLANK = ABSENT + 1
"""An empty cell or a missing row: not taken in an elective, and absent elsewhere. Every mark is greater."""

OWN = "own:"
"""In a table of students, this and its label name a column of the source that is only carried along."""

RECORDS = pa.schema(
    [
        pa.field("student", pa.int32(), nullable=False),  # The row of students.parquet, from 1.
        pa.field("subject_id", pa.int32(), nullable=False),
        ("points", pa.int64()),
        pa.field("blank", pa.bool_(), nullable=False),  # Tells BLANK from ABSENT, where there are no points.
    ]
)
COMMENTS = pa.schema(
    [
        ("id", pa.int64()),
        ("post_id", pa.int64()),
        ("score", pa.int32()),
        ("user_id", pa.int64()),
        ("creation_date", pa.timestamp("ms")),
        ("length", pa.int32()),
    ]
)
COMMENTS_WITH_TEXT = COMMENTS.append(pa.field("text", pa.string()))
PROBLEMS = pa.schema([("line", pa.int64()), ("problem", pa.string()), ("row", pa.string())])


@dataclass(frozen=True)
class Marks:
    """A batch of students, in the sheet's order."""

    students: pa.Table
    """Strings, never null: student_id, student_name, then group and cohort where they were asked for."""
    points: Integers
    """A row per student and a column per subject, in millionths, or ABSENT, or BLANK."""
    provisional: Booleans | None = None
    """Which of the points are estimates (見込み点). With --provisional every batch has this; without it, none."""
