"""A folder of exams, and the trend over them."""

from typing import Any

from tasks.jobs.series import SHEET_SUFFIXES, ExamFolder
from tasks.messages import Message
from tasks.options import SeriesOptions, SheetSource
from tasks.runtime import Collection, FileTarget, Node, Work
from tasks.runtime.collection import refuse_one_subfolder
from tasks.scores.report import ScoreReport
from tasks.scores.step import ScoreStep
from tasks.storage import Location


class ExamSeries(ScoreStep, Collection):
    """Trend over a folder of exams"""

    option_kinds = (SeriesOptions,)

    def find_members(self) -> dict[str, Location]:
        return ExamFolder.at(self.source_location).exams

    def nothing_found(self) -> Message:
        return Message("{source} holds no sheet ({kinds}).", source=self.source_location, kinds=SHEET_SUFFIXES)

    def check(self) -> None:
        super().check()
        refuse_one_subfolder(ExamFolder.at(self.source_location).claims(), self.source_location)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"other files": ExamFolder.at(self.source_location).other_files}

    def requires(self) -> dict[str, ScoreReport]:
        return {name: self.sub_run(ScoreReport, name) for name in self.members}

    def reads(self) -> list[Node]:
        return [node for report in self.requires().values() for node in report.reads()]

    def output(self) -> dict[str, FileTarget]:
        return {"page": self.target("trend.html"), "table": self.target(f"trend.{self.extension}")}

    def build(self, work: Work) -> None:
        from tasks.jobs.reports import write_trend
        from tasks.reports.series import Series
        from tasks.reports.trend_page import trend_page

        reports = self.requires()
        scores = {name: report.scores(work) for name, report in reports.items()}
        series = Series(
            self.source_name,
            [reports[name].exam(scores[name]) for name in reports],
            self.options(SeriesOptions).match_by,
        )
        with work.create(self.output()["table"]) as file:
            work.rows = write_trend(file, scores, self.options(SheetSource).format)
        work.write(self.output()["page"], trend_page(series))
        work.say(series.summary())
        work.warn(notice.text for notice in series.warnings)
        work.warn([*ExamFolder.at(self.source_location).warnings(), *self.left_behind()])
