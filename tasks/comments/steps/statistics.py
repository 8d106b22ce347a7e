"""The steps from parsed comments to the three tables, and the page about them."""

from collections.abc import Sequence
from typing import Any, ClassVar

from tasks.comments.options import PeriodOptions
from tasks.comments.steps.base import CommentBranch, CommentStep
from tasks.comments.steps.parse import ParseComments
from tasks.core.messages import Message
from tasks.core.runtime import Bundle, FileTarget, Node, Work


class MinMaxCount(CommentStep):
    """First, last and count per user"""

    ignores = ("by",)

    def unused_flags(self) -> Sequence[str]:
        return ["by", "language"]

    def requires(self) -> ParseComments:
        return self.like(ParseComments)

    def output(self) -> FileTarget:
        return self.target(f"min_max_count.{self.extension}")

    def build(self, work: Work) -> None:
        from tasks.comments.statistics.activity import per_user
        from tasks.core.tables import write_tables

        comments, options = self.requires().parquet().location, self.options(PeriodOptions)
        users = per_user(comments, options, work.engine, as_text=self.table_format == "hadoop")
        with work.create(self.output()) as file:
            work.rows = write_tables(file, users, self.table_format)


class LengthTally(CommentStep):
    """How often each length occurs"""

    def unused_flags(self) -> Sequence[str]:
        return ["language"] if self.flag_values["format"] == "parquet" else ["language", "format"]

    def requires(self) -> ParseComments:
        return self.like(ParseComments)

    def output(self) -> FileTarget:
        return self.target("steps/length_tally.parquet")

    def build(self, work: Work) -> None:
        from tasks.comments.statistics.activity import tally_lengths

        options = self.options(PeriodOptions)
        tally = tally_lengths(self.requires().parquet().location, options, work.engine)
        work.rows = work.write_table(self.output(), tally)
        if not work.rows and (options.since or options.until):
            work.warn([Message("no comment is within --since and --until, so the tables are empty.")])


class PeriodTable(CommentStep):
    abstract = True
    statistic: ClassVar[str]
    """The name of its file, and of its function in `statistics.activity`."""

    def unused_flags(self) -> Sequence[str]:
        return ["language"]

    def requires(self) -> LengthTally:
        return self.like(LengthTally)

    def output(self) -> FileTarget:
        return self.target(f"{self.statistic}.{self.extension}")

    def build(self, work: Work) -> None:
        from tasks.comments.statistics import activity

        figures = getattr(activity, self.statistic)
        table = activity.period_table(figures, self.input().location, self.flag("by"), self.table_format)
        work.rows = work.write_table(self.output(), table, self.table_format)


class AverageLength(PeriodTable):
    """Average length per period"""

    statistic = "average_length"


class MedianStdDev(PeriodTable):
    """Median and spread per period"""

    statistic = "median_std_dev"


class CommentStats(CommentBranch, Bundle):
    """The three comment tables"""

    def unused_flags(self) -> Sequence[str]:
        return ["language"]

    def requires(self) -> tuple[MinMaxCount, AverageLength, MedianStdDev]:
        return self.like(MinMaxCount), self.like(AverageLength), self.like(MedianStdDev)


class CommentReport(CommentStep):
    """Report on the comments"""

    def settings(self) -> dict[str, Any]:
        return {"the dump's name": self.source_name}

    def requires(self) -> CommentStats:
        return self.like(CommentStats)

    def reads(self) -> list[Node]:
        return [self.like(ParseComments), self.like(LengthTally), self.like(MinMaxCount)]

    def output(self) -> FileTarget:
        return self.target("report.html")

    def build(self, work: Work) -> None:
        from tasks.comments.reports.pages import comment_page
        from tasks.comments.statistics.activity import read_users
        from tasks.core.row_groups import read_parquet

        page = comment_page(
            title=self.source_name,
            reading=self.like(ParseComments).reading(),
            tally=read_parquet(self.like(LengthTally).output().location),
            users=read_users(self.like(MinMaxCount).output().location, self.table_format),
            options=self.options(PeriodOptions),
            length=self.flag("length"),
            language=self.flag("language") or "en",
        )
        work.write(self.output(), page)
