"""The first step: from the user's sheets to one record per student and subject."""

from tasks.options import SheetOptions
from tasks.runtime import FileTarget, Source, Work
from tasks.scores.step import ScoreStep


class ScoreSheet(Source):
    """The score sheet"""


class SplitScores(ScoreStep):
    """One record per student and subject"""

    def requires(self) -> ScoreSheet:
        return self.like(ScoreSheet)

    def output(self) -> dict[str, FileTarget]:
        return {
            "records": self.target("steps/records.parquet"),
            "students": self.target("steps/students.parquet"),
            "reading": self.target("steps/sheet.json"),
        }

    def build(self, work: Work) -> None:
        from tasks.jobs.split import split_sheet

        out, options = self.output(), self.options(SheetOptions)
        with work.create(out["students"]) as students, work.create(out["records"]) as records:
            reading = split_sheet(self.source_file, options, work.engine, work.progress, students, records)
        work.write(out["reading"], reading.to_json())
        work.rows = reading.students * len(reading.subjects)
        work.say(reading.summary())
        work.warn(reading.warnings)
