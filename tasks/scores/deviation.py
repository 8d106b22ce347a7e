"""The steps from records to 偏差値."""

from tasks.options import ScoreOptions, SheetSource
from tasks.runtime import FileTarget, Work
from tasks.scores.split import SplitScores
from tasks.scores.step import ScoreStep


class SubjectTotals(ScoreStep):
    """Count and total per subject"""

    def requires(self) -> SplitScores:
        return self.like(SplitScores)

    def output(self) -> dict[str, FileTarget]:
        return {"totals": self.target("steps/subject_totals.csv"), "tally": self.target("steps/score_tally.parquet")}

    def build(self, work: Work) -> None:
        from tasks.jobs.scores import tally_sheet
        from tasks.stats.deviation import subject_totals

        tally = tally_sheet(self.split_sheet(), work.engine)
        work.write_table(self.output()["tally"], tally)
        work.rows = work.write_table(self.output()["totals"], subject_totals(tally))


class Averages(ScoreStep):
    """Average per subject"""

    def requires(self) -> SubjectTotals:
        return self.like(SubjectTotals)

    def output(self) -> FileTarget:
        return self.target("steps/averages.csv")

    def build(self, work: Work) -> None:
        from tasks.jobs.scores import read_step_table
        from tasks.stats.deviation import averages

        work.rows = work.write_table(self.output(), averages(read_step_table(self.input()["totals"].location)))


class Sigma(ScoreStep):
    """Sigma, and each mark's worth"""

    def requires(self) -> tuple[SubjectTotals, Averages]:
        return self.like(SubjectTotals), self.like(Averages)

    def output(self) -> dict[str, FileTarget]:
        return {"sigma": self.target("steps/sigma.csv"), "standings": self.target("steps/standings.parquet")}

    def build(self, work: Work) -> None:
        from tasks.jobs.row_groups import read_parquet
        from tasks.jobs.scores import read_step_table
        from tasks.stats.deviation import sigmas, standings

        totals, averages = self.input()
        tally = read_parquet(totals["tally"].location)
        table = sigmas(read_step_table(averages.location), tally, sample=self.options(ScoreOptions).sigma == "sample")
        work.rows = work.write_table(self.output()["sigma"], table)
        work.write_table(self.output()["standings"], standings(table, tally))


class DeviationScores(ScoreStep):
    """Every student's 偏差値 and rank"""

    def requires(self) -> tuple[SplitScores, Sigma]:
        return self.like(SplitScores), self.like(Sigma)

    def output(self) -> FileTarget:
        return self.target(f"deviation_scores.{self.extension}")

    def build(self, work: Work) -> None:
        from tasks.jobs.row_groups import read_parquet
        from tasks.jobs.scores import write_scores

        standings = read_parquet(self.like(Sigma).output()["standings"].location)
        with work.create(self.output()) as file:
            work.rows = write_scores(
                file, self.split_sheet(), standings, self.options(SheetSource).format, work.engine, work.progress
            )
