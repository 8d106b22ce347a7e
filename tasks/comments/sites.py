"""A folder of sites: each one's own tables and report, and then all of them together."""

from tasks.comments.report import CommentReport
from tasks.comments.statistics import LengthTally, MinMaxCount
from tasks.comments.step import CommentStep
from tasks.intake.dumps.sites import NoComments, sites_in
from tasks.messages import Message
from tasks.options import LanguageOptions, PeriodOptions
from tasks.options.dump import NetworkSource
from tasks.runtime import FileTarget, Work
from tasks.runtime.side_by_side import SideBySide
from tasks.storage import Location

TABLES = ("sites", "min_max_count", "average_length", "median_std_dev")


class SiteStats(CommentStep, SideBySide):
    """Every site of a folder, compared"""

    option_kinds = (NetworkSource,)
    member_kind = CommentReport
    nothing_there = NoComments

    def find_members(self) -> dict[str, Location]:
        return dict(sites_in(self.source_location))

    def nothing_found(self) -> Message:
        return Message("{source} holds no archive, dump or subfolder with comments.", source=self.source_location)

    def output(self) -> dict[str, FileTarget]:
        tables = {name: self.target(f"{name}.{self.extension}") for name in TABLES}
        return tables | {"report": self.target("report.html"), "left_out": self.account_file}

    def build(self, work: Work) -> None:
        from tasks.jobs.sites import Network, SiteFiles
        from tasks.reports.sites_page import sites_page
        from tasks.tables import write_tables

        files = {
            name: SiteFiles(
                site.like(LengthTally).output().location,
                (users := site.like(MinMaxCount)).output().location,
                users.table_format,
            )
            for name, site in self.included().items()
        }
        periods = {site.options(PeriodOptions).by for site in self.included().values()}
        network, out = Network(files, periods, self.table_format), self.output()
        for name, tables in network.tables().items():
            with work.create(out[name]) as file:
                write_tables(file, tables, self.table_format)
        work.rows = work.write_table(out["sites"], summary := network.summary(), self.table_format)
        language = self.options(LanguageOptions).language or "en"
        work.write(out["report"], sites_page(self.source_name, summary, self.options(PeriodOptions), language))
        self.give_account(work)
