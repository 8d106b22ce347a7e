"""Overrides of what is otherwise worked out from a sheet. Empty means: work it out."""

import codecs
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, groupby

from tasks.core.errors import BadInput
from tasks.core.flags import Flag, OneOf, Options, names, text, whole_number

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
EVERY_SUBJECT = ""
"""The key of a bare number in --full-marks."""
BY_LINE = ("skip_rows", "keep_rows")
RUN_OF_LINES = re.compile(r"(\d{1,12})(?:(?:\.\.|-)(\d{1,12}))?")
MOST_LINES = 1 << 20
"""As many as a worksheet has."""
LONGEST_SPELT_OUT = 10
NUMBER = r"\d{1,9}(?:\.\d{1,6})?"
KEPT_MARK = re.compile(rf"(?P<subject>.+?) ?= ?(?P<least>-?{NUMBER})(?:\.\.(?P<most>-?{NUMBER}))?")


def _delimiter(value: str) -> str:
    delimiter = DELIMITER_NAMES.get(value.lower(), value)
    if len(delimiter) > 1 or delimiter in ('"', "\n", "\r"):
        raise BadInput("it takes one character, or tab, not {value!r}.", value=value)
    return delimiter


def _encoding(value: str) -> str:
    try:
        "a".encode(value or "utf-8")
    except LookupError:
        raise BadInput("{value!r} is unknown. Try utf-8, utf-16, cp932, euc-jp or gbk.", value=value) from None
    return value and codecs.lookup(value).name


def _full_marks(value: str) -> dict[str, str]:
    """Reads `100,音楽=50`, or the JSON that a mapping becomes."""
    pairs = [(name.strip(), number.strip()) for name, _, number in (item.rpartition("=") for item in names(value))]
    if value.startswith("{"):
        with suppress(ValueError):
            pairs = [(name, str(number)) for name, number in json.loads(value).items()]
    are_numbers = all(re.fullmatch(NUMBER, number) and (name or float(number)) for name, number in pairs)
    if not are_numbers or len(dict(pairs)) < len(pairs):
        raise BadInput("{value!r} does not give each subject one number, as 100,Music=50 does.", value=value)
    return dict(pairs)


def _kept_marks(value: str) -> tuple[str, ...]:
    for item in names(value):
        if not KEPT_MARK.fullmatch(item):
            raise BadInput("{value!r} is not a subject and a mark, as in Math=105 or Math=101..110.", value=item)
    return names(value)


def _lines(value: str) -> tuple[int, ...]:
    found = (RUN_OF_LINES.fullmatch(item) for item in names(value))
    runs = [range(int(run[1]), int(run[2] or run[1]) + 1) if run else range(0) for run in found]
    if not all(runs) or sum(map(len, runs)) > MOST_LINES:
        raise BadInput(
            "{value!r} does not name lines as 7,12,20..45 does, or names over {limit:,}.", value=value, limit=MOST_LINES
        )
    return tuple(chain.from_iterable(runs))


def as_runs(lines: Iterable[int]) -> list[int | str]:
    """Lines as they are typed, with 20..45 for a long run of them."""
    items: list[int | str] = []
    for _, numbered in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]):
        run = [line for _, line in numbered]
        items += [f"{run[0]}..{run[-1]}"] if len(run) > LONGEST_SPELT_OUT else run
    return items


class SheetOptions(Options):
    """Scores: reading a sheet"""

    group_by = Flag("A column, such as the class, to rank within as well, or several: a,b", names)
    cohort_by = Flag("A column, such as the year group, to compute everything within", text)
    subjects = Flag("The columns to score: a,b,c", names)
    also_subjects = Flag("Columns to score, besides those that are found: a,b", names)
    not_subjects = Flag("Columns to leave out, while the rest are still found: a,b", names)
    id_column = Flag("The column of student ids", text)
    name_column = Flag("The column of student names", text)
    sheet = Flag("The worksheet to read", text)
    encoding = Flag("The text encoding, such as cp932", _encoding)
    delimiter = Flag("The character between cells, or tab", _delimiter)
    decimal = Flag("The decimal mark", OneOf(".", ","))
    header_row = Flag("The line that holds the header, from 1", whole_number)
    columns = Flag("A header for a sheet that has none: a,b,c", names)
    layout = Flag(
        "wide has a row per student, long a row per student and subject, and transposed a column per student",
        OneOf("wide", "long", "transposed"),
    )
    subject_column = Flag("In a long sheet, the column that names the subject", text)
    points_column = Flag("In a long sheet, the column of points", text)
    absent = Flag("Further words that mean an absence: a,b,c", names)
    provisional = Flag("The signs of a mark that is scored, but not ranked or averaged: (),*", names)
    full_marks = Flag("What the subjects are out of, where the sheet does not say: 100,Music=50", _full_marks)
    skip_rows = Flag("Lines that are not students: 7,12,20..45", _lines)
    keep_rows = Flag("Lines that are students, whatever they look like: 7,12,20..45", _lines)
    keep_marks = Flag("Marks that are right, however odd they look: Math=105,Art=101..110", _kept_marks)
    keep_scale = Flag("Subjects to score as they stand, though 1 seems to be their best mark: a,b", names)
    pool = Flag("Columns, such as the school year, whose different values are scored together: a,b", names)
