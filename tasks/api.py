"""For a notebook: a DataFrame or a path in, a DataFrame out. The same code as the tasks, with no files left behind.

Keyword arguments are the tasks' flags, such as `sigma="sample"` or `subjects=["国語", "数学"]`.
"""

from __future__ import annotations

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasks.errors import BadInput, SourceMissing
from tasks.options import DumpOptions, Options, PartOptions, PeriodOptions, ScoreOptions, SheetOptions
from tasks.options.declare import OneOf
from tasks.options.dump import TABLES
from tasks.storage import Location, locate

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from tasks.engines import Engine
    from tasks.stats.results import Results

    Input = pd.DataFrame | str | os.PathLike[str]


class InputWarning(UserWarning):
    """Something in the input that the command line would warn about."""


def deviation_scores(source: Input | None = None, /, **flags: Any) -> pd.DataFrame:
    """The rows of deviation_scores.csv. `.attrs["reading"]` says how the sheet was read."""
    results, sigmas = _scored(source, flags)
    frame = _frame(results.table())
    frame.attrs = sigmas.attrs
    return frame


def subject_statistics(source: Input | None = None, /, **flags: Any) -> pd.DataFrame:
    """The count, average and sigma of each subject and total."""
    return _scored(source, flags)[1]


def read_comments(dump: str | os.PathLike[str], **flags: Any) -> pd.DataFrame:
    """The rows of comments.parquet, all in memory. The three functions below take this frame, or the path."""
    from tasks.jobs.row_groups import read_parquet

    _refuse_unknown(flags, DumpOptions)
    with _parsed(dump, flags) as comments:
        return _frame(read_parquet(comments))


def read_table(dump: str | os.PathLike[str], table: str, **flags: Any) -> pd.DataFrame:
    """The rows of one table of a site's dump, such as `posts`, all in memory."""
    from tasks.jobs.row_groups import read_parquet

    _refuse_unknown(flags, DumpOptions)
    table = OneOf(*TABLES)(table.lower())
    with _parsed_table(dump, table, flags) as parsed:
        return _frame(read_parquet(parsed))


def tag_stats(dump: str | os.PathLike[str], **flags: Any) -> pd.DataFrame:
    """The rows of tag_stats.csv: the comments on each tag's questions and on their answers."""
    from tasks.jobs.tags import tag_figures

    options = PeriodOptions.of(flags)
    with _parsed(dump, flags) as comments, _parsed_table(dump, "posts", flags) as posts:
        return tag_figures(comments, posts, options, Path(comments.parent.url), _no_progress).table


def min_max_count(comments: Input, **flags: Any) -> pd.DataFrame:
    """Each user's first and last comment, and their count."""
    import pyarrow as pa

    from tasks.jobs.comments import per_user

    options = PeriodOptions.of(flags)
    with _parsed(comments, flags) as parsed:
        return _frame(pa.concat_tables(per_user(parsed, options, _engine())))


def average_length(comments: Input, **flags: Any) -> pd.DataFrame:
    """The count and average length of comments per hour, or per the period that `by` names."""
    from tasks.stats import activity

    return activity.average_length(*_length_tally(comments, flags))


def median_std_dev(comments: Input, **flags: Any) -> pd.DataFrame:
    """The median and sample standard deviation of comment length per hour, or per the period that `by` names."""
    from tasks.stats import activity

    return activity.median_std_dev(*_length_tally(comments, flags))


def _scored(given: Input | None, flags: dict[str, Any]) -> tuple[Results, pd.DataFrame]:
    from tasks.jobs.scores import scored_in_one_go
    from tasks.jobs.split import split_sheet

    # Beside a source, `sheet` is the flag. Alone, it is the source, as in the first release.
    if (sheet := flags.pop("sheet", None) if given is None else given) is None:
        raise TypeError("a DataFrame or a path is needed")
    _refuse_unknown(flags, SheetOptions, PartOptions, ScoreOptions)
    options = ScoreOptions.of(flags)
    with tempfile.TemporaryDirectory() as scratch:
        students, records, saved = (locate(scratch) / name for name in ("students", "records", "DataFrame"))
        if isinstance(sheet, str | os.PathLike):
            source = locate(sheet)
        else:
            source, flags = _saved_as_csv(sheet, saved), {"encoding": "utf-8", "delimiter": ",", **flags}
        with students.create() as people, records.create() as marks:
            reading = split_sheet(source, lambda kind: kind.of(flags), _engine(), _no_progress, people, marks)
        results, sigmas, of_sums = scored_in_one_go(students, records, reading, options, _engine())
    for warning in (*reading.warnings, *of_sums):
        warnings.warn(str(warning), InputWarning, stacklevel=3)
    sigmas.attrs["reading"] = "\n".join(map(str, reading.summary()))
    return results, sigmas


def _saved_as_csv(sheet: pd.DataFrame, location: Location) -> Location:
    """Read as a file is, so that its columns' roles are decided by the same rules. Bare row numbers are no ids."""
    has_ids = any(sheet.index.names) or sheet.index.dtype.kind not in "iu"
    with location.create() as file:
        sheet.to_csv(file, index=has_ids)
    return location


def _length_tally(comments: Input, flags: dict[str, Any]) -> tuple[pa.Table, str]:
    from tasks.jobs.comments import tally_lengths

    options = PeriodOptions.of(flags)
    with _parsed(comments, flags) as parsed:
        return tally_lengths(parsed, options, _engine()), options.by


@contextmanager
def _parsed(comments: Input, flags: dict[str, Any]) -> Iterator[Location]:
    from tasks.tables import write_table

    if isinstance(comments, str | os.PathLike):
        _refuse_unknown(flags, PeriodOptions, DumpOptions)
        with _parsed_table(comments, "comments", flags, stacklevel=6) as location:
            yield location
        return
    _refuse_unknown(flags, PeriodOptions)
    with tempfile.TemporaryDirectory() as scratch:
        with (location := locate(scratch) / "comments").create() as file:
            write_table(file, _comment_table(comments), "parquet")
        yield location


@contextmanager
def _parsed_table(
    dump: str | os.PathLike[str], table: str, flags: dict[str, Any], stacklevel: int = 4
) -> Iterator[Location]:
    from tasks.jobs.dump_tables import DumpParser

    with tempfile.TemporaryDirectory() as scratch:
        folder = locate(scratch)
        parser = DumpParser(_existing(dump), DumpOptions.of(flags), _engine(), lambda name: (folder / name).create())
        reading = parser.parse_comments() if table == "comments" else parser.parse([table])[table]
        for warning in reading.warnings():
            warnings.warn(str(warning), InputWarning, stacklevel=stacklevel)
        yield folder / f"{table}.parquet"


def _comment_table(comments: pd.DataFrame) -> pa.Table:
    import pyarrow as pa

    from tasks.stats.schemas import COMMENTS

    needed = pa.schema([COMMENTS.field(name) for name in ("user_id", "creation_date", "length")])
    try:
        table = pa.Table.from_pandas(comments[needed.names], preserve_index=False).cast(needed)
    except (KeyError, pa.ArrowException) as error:
        raise BadInput(
            f"comments need user_id, creation_date and length, as read_comments gives them: {error}"
        ) from None
    if table["creation_date"].null_count or table["length"].null_count:
        raise BadInput("every comment needs a creation_date and a length.")
    return table


def _refuse_unknown(flags: dict[str, Any], *kinds: type[Options]) -> None:
    known = [name for kind in kinds for name in kind.flags()]
    if unknown := flags.keys() - set(known):
        raise TypeError(f"unexpected keyword {', '.join(sorted(unknown))}; choose from {', '.join(known)}")


def _existing(path: str | os.PathLike[str]) -> Location:
    if not (location := locate(path)).exists():
        raise SourceMissing(f"{location} does not exist.")
    return location


def _engine() -> Engine:
    from tasks.engines.local import LocalEngine

    return LocalEngine()


def _no_progress(done: int, total: int) -> None:
    pass


def _frame(table: pa.Table) -> pd.DataFrame:
    """Whole numbers stay whole where some are missing."""
    import pandas as pd
    import pyarrow as pa

    frame: pd.DataFrame = table.to_pandas(types_mapper=dict.fromkeys((pa.int32(), pa.int64()), pd.Int64Dtype()).get)
    return frame
