"""The comments under each tag: comment to post, answer to question, question to tags.

Both sides of each join go through buckets on disk, so memory holds the tags' names and one bucket.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tasks.intake import Progress
from tasks.jobs.buckets import Buckets
from tasks.jobs.row_groups import RowGroups
from tasks.options import PeriodOptions
from tasks.stats import activity
from tasks.stats.merge import Merge
from tasks.storage import Location

ROWS_PER_BUCKET = 300_000
"""Of comments or posts. A comment becomes up to five rows, one for each tag."""
QUESTION = 1
BY_TAG_AND_LENGTH = Merge(("tag", "length"), sums=("count",), minimums=("first",), maximums=("last",))


@dataclass(frozen=True)
class TagFigures:
    table: pd.DataFrame
    comments: int
    tagged: int
    """The comments that count under a tag."""


def tag_figures(
    comments: Location, posts: Location, options: PeriodOptions, scratch: Path, progress: Progress
) -> TagFigures:
    comment_groups, post_groups = RowGroups.of(comments), RowGroups.of(posts)
    count = max(comment_groups.metadata.num_rows, post_groups.metadata.num_rows) // ROWS_PER_BUCKET + 1
    join = _TagJoin(scratch, count, progress, reads=len(comment_groups.indices) + 3 * len(post_groups.indices))
    names = join.tag_names(post_groups)
    tags = join.question_tags(post_groups, names)
    by_question = join.comments_by_question(comment_groups, post_groups, options)
    table = join.summary(by_question, tags, names)
    return TagFigures(table, join.comments, join.tagged)


class _TagJoin:
    def __init__(self, scratch: Path, count: int, progress: Progress, reads: int) -> None:
        self.comments = self.tagged = 0
        self._scratch, self._count = scratch, count
        self._progress, self._done, self._total = progress, 0, reads + 5 * count

    def tag_names(self, posts: RowGroups) -> pa.Array:
        """In text order. A tag goes by its place here."""
        names: set[str] = set()
        for rows in self._read(posts, "tags"):
            names.update(pc.list_flatten(rows["tags"]).unique().to_pylist())
        return pa.array(sorted(names), pa.string())

    def question_tags(self, posts: RowGroups, names: pa.Array) -> Buckets:
        """(question, tag). A tag's wiki may carry that tag, but is no question."""

        def pairs(rows: pa.Table) -> pa.Table:
            rows = rows.filter(pc.equal(rows["post_type_id"].fill_null(QUESTION), QUESTION))
            tags = rows["tags"].combine_chunks()
            found = {"question": rows["id"].take(tags.value_parent_indices()), "tag": tags.flatten()}
            return pa.table(found)

        def numbered(rows: pa.Table) -> pa.Table:
            return rows.set_column(1, "tag", pc.index_in(rows["tag"], names))

        return self._buckets(
            "tags", "question", map(numbered, map(pairs, self._read(posts, "id", "post_type_id", "tags")))
        )

    def comments_by_question(self, comments: RowGroups, posts: RowGroups, options: PeriodOptions) -> Buckets:
        def counted(rows: pa.Table) -> pa.Table:
            self.comments += len(rows := activity.within(rows, options))
            return rows.filter(rows["post_id"].is_valid())

        by_post = self._buckets(
            "comments", "post_id", map(counted, self._read(comments, "post_id", "user_id", "creation_date", "length"))
        )
        answers = self._buckets("answers", "id", (rows.drop_null() for rows in self._read(posts, "id", "parent_id")))

        def asked_under(bucket: int) -> pa.Table:
            rows, parents = by_post[bucket], answers[bucket]
            parent = parents["parent_id"].take(pc.index_in(rows["post_id"], parents["id"].combine_chunks()))
            return rows.set_column(0, "question", pc.coalesce(parent, rows["post_id"]))

        return self._buckets("questions", "question", map(asked_under, self._each_bucket()))

    def summary(self, comments: Buckets, tags: Buckets, names: pa.Array) -> pd.DataFrame:
        def with_tags(bucket: int) -> pa.Table:
            return comments[bucket].join(_distinct(tags[bucket]), "question", join_type="inner", use_threads=False)

        def tally(bucket: int) -> pa.Table:
            self.tagged += (
                pc.is_in(comments[bucket]["question"], tags[bucket]["question"].combine_chunks()).to_numpy().sum()
            )
            rows = with_tags(bucket)
            return BY_TAG_AND_LENGTH(activity.counted(rows, tag=rows["tag"], length=rows["length"]))

        # By user, since the users of one large tag would not fit a bucket.
        pairs = (_distinct(with_tags(bucket).select(["tag", "user_id"]).drop_null()) for bucket in self._each_bucket())
        by_user, users = self._buckets("users", "user_id", pairs), np.zeros(len(names), np.int64)
        for bucket in self._each_bucket():
            users += np.bincount(_distinct(by_user[bucket])["tag"].to_numpy(), minlength=len(names))

        by_tag = self._buckets("lengths", "tag", map(tally, self._each_bucket()))
        table = pd.concat(activity.summaries(by_tag[bucket], "tag") for bucket in self._each_bucket()).sort_values(
            "tag", ignore_index=True
        )
        numbers = table["tag"].to_numpy(np.int64)
        table.insert(2, "users", users[numbers])
        return table.assign(tag=names.take(numbers).to_pandas())

    def _buckets(self, name: str, key: str, tables: Iterator[pa.Table]) -> Buckets:
        return Buckets(self._scratch / name, key, self._count, tables)

    def _read(self, groups: RowGroups, *columns: str) -> Iterator[pa.Table]:
        return map(partial(groups.read, columns=columns), self._counting(groups.indices))

    def _each_bucket(self) -> Iterator[int]:
        return self._counting(range(self._count))

    def _counting(self, numbers: range) -> Iterator[int]:
        for number in numbers:
            yield number
            self._done += 1
            self._progress(self._done, self._total)


def _distinct(rows: pa.Table) -> pa.Table:
    return rows.group_by(rows.column_names, use_threads=False).aggregate([])
