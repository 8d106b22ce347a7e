"""The steps that write what people read of an exam."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from tasks.options import ScoreOptions, SheetOptions
from tasks.runtime import FileTarget, Node, Work
from tasks.scores.deviation import DeviationScores, Sigma
from tasks.scores.split import SplitScores
from tasks.scores.step import ScoreStep

if TYPE_CHECKING:
    import pyarrow as pa

    from tasks.reports.exam import Exam


class ScoreReport(ScoreStep):
    """Report, slips and workbook"""

    @property
    def exam_name(self) -> str:
        return PurePosixPath(self.source_name).stem

    def settings(self) -> dict[str, Any]:
        return {"the sheet's name": self.exam_name}

    def requires(self) -> DeviationScores:
        return self.like(DeviationScores)

    def reads(self) -> list[Node]:
        return [self.like(SplitScores), self.like(Sigma)]

    def output(self) -> dict[str, FileTarget]:
        return {
            "report": self.target("report.html"),
            "slips": self.target("slips.html"),
            "workbook": self.target("deviation_scores.xlsx"),
        }

    def scores(self, work: Work) -> pa.Table:
        """The result, whatever format it was written in, and with no apostrophe added to a name."""
        return self.like(DeviationScores).results(work).table()

    def exam(self, scores: pa.Table) -> Exam:
        from tasks.reports.exam import Exam

        return Exam(
            self.exam_name, scores, self.reading(), self.options(ScoreOptions), self.options(SheetOptions).cohort_by
        )

    def build(self, work: Work) -> None:
        from tasks.reports.score_page import score_page
        from tasks.reports.slips import slip_pages
        from tasks.reports.workbook import workbook

        exam = self.exam(self.scores(work))
        work.write(self.output()["workbook"], workbook(exam))
        work.write(self.output()["report"], score_page(exam))
        for name, page in slip_pages(exam, work.progress):
            work.write(self.target(name), page)
        work.rows = exam.size
