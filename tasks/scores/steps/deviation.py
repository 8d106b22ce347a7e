"""The steps from records to 偏差値."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tasks.core.errors import BadInput
from tasks.core.messages import Place, WayOut
from tasks.core.runtime import FileTarget, Source, Work
from tasks.core.storage import Location
from tasks.scores.options import ScoreOptions, SheetSource
from tasks.scores.options.scoring import NORM_FILES
from tasks.scores.steps.base import ScoreStep
from tasks.scores.steps.split import SplitScores

if TYPE_CHECKING:
    from tasks.scores.jobs.scores import SplitSheet
    from tasks.scores.scoring.results import Results
    from tasks.scores.scoring.scheme import Scheme


class Norms(Source):
    """An earlier run's results"""

    def files(self) -> dict[str, Location]:
        return {name: file for name in NORM_FILES.values() if (file := self.location / name).exists()}

    def refuse_unless_usable(self, output: Location) -> None:
        if self.location.is_same_file(output):
            raise BadInput(
                "this run would write over {folder}.",
                WayOut("Write somewhere else", {"output_dir": None}),
                place=Place(flag="norms"),
                folder=self.location,
            )
        if not self.files().keys() >= {NORM_FILES["tally"], NORM_FILES["sigma"]}:
            raise BadInput(
                "{folder} is not the output folder of a finished run, with its steps/.",
                place=Place(flag="norms"),
                folder=self.location,
            )


def _norms(step: ScoreStep) -> list[Norms]:
    return [Norms(source=folder)] if (folder := step.options(ScoreOptions).norms) else []


class SubjectTotals(ScoreStep):
    """Count and total per subject"""

    ignores = ("sigma",)

    def check(self) -> None:
        super().check()
        for norms in _norms(self):
            norms.refuse_unless_usable(self.folder.location)

    def requires(self) -> SplitScores | list[SplitScores | Norms]:
        return [self.like(SplitScores), *norms] if (norms := _norms(self)) else self.like(SplitScores)

    def output(self) -> dict[str, FileTarget]:
        return {
            "totals": self.target("steps/subject_totals.csv"),
            "tally": self.target("steps/score_tally.parquet"),
            "scheme": self.target("steps/scheme.json"),
        }

    def scheme(self) -> Scheme:
        from tasks.scores.scoring.scheme import Scheme

        return Scheme.from_json(self.output()["scheme"].location.read_bytes())

    def split_sheet(self, scheme: Scheme) -> SplitSheet:
        from tasks.scores.jobs.scores import SplitSheet

        files = self.like(SplitScores).output()
        return SplitSheet.open(files["students"].location, files["records"].location, scheme)

    def build(self, work: Work) -> None:
        from tasks.scores.jobs.scores import tallied
        from tasks.scores.jobs.step_tables import write_marks_table
        from tasks.scores.scoring.deviation import subject_totals
        from tasks.scores.scoring.electives import settled_blanks

        split, out = self.like(SplitScores).output(), self.output()
        students, records = split["students"].location, split["records"].location
        sheet, tally, warnings = tallied(students, records, self.reading(), self.options(ScoreOptions), work.engine)
        with work.create(out["tally"]) as file:
            write_marks_table(file, [tally])
        work.write(out["scheme"], sheet.scheme.to_json())
        work.rows = work.write_table(out["totals"], subject_totals(tally, sheet.scheme.names))
        work.say(settled_blanks(sheet.scheme, self.options(ScoreOptions)))
        work.warn(warnings)


class Averages(ScoreStep):
    """Average per subject"""

    def requires(self) -> SubjectTotals:
        return self.like(SubjectTotals)

    def output(self) -> FileTarget:
        return self.target("steps/averages.csv")

    def build(self, work: Work) -> None:
        from tasks.scores.jobs.step_tables import read_step_table
        from tasks.scores.scoring.deviation import averages

        work.rows = work.write_table(self.output(), averages(read_step_table(self.input()["totals"].location)))


class Sigma(ScoreStep):
    """Sigma, and each mark's worth"""

    def requires(self) -> tuple[SubjectTotals | Averages | Norms, ...]:
        return self.like(SubjectTotals), self.like(Averages), *_norms(self)

    def output(self) -> dict[str, FileTarget]:
        return {"sigma": self.target("steps/sigma.csv"), "standings": self.target("steps/standings.parquet")}

    def build(self, work: Work) -> None:
        from tasks.scores.jobs.scores import reference_of
        from tasks.scores.jobs.step_tables import read_marks_table, read_step_table, write_marks_table
        from tasks.scores.scoring.deviation import sigmas
        from tasks.scores.scoring.standings import standings

        totals, options = self.like(SubjectTotals), self.options(ScoreOptions)
        tally, scheme = read_marks_table(totals.output()["tally"].location), totals.scheme()
        reference = reference_of(tally, scheme, options)
        with work.create(self.output()["standings"]) as file:
            write_marks_table(file, standings(tally, reference, scheme, options, work.local_engine.map))
        averages = read_step_table(self.like(Averages).output().location)
        work.rows = work.write_table(self.output()["sigma"], sigmas(averages, reference.norms))


class DeviationScores(ScoreStep):
    """Every student's 偏差値 and rank"""

    def requires(self) -> tuple[SplitScores, Sigma]:
        return self.like(SplitScores), self.like(Sigma)

    def output(self) -> FileTarget:
        return self.target(f"deviation_scores.{self.extension}")

    def build(self, work: Work) -> None:
        from tasks.scores.jobs.scores import write_scores
        from tasks.scores.jobs.step_tables import read_marks_table, read_step_table
        from tasks.scores.scoring.lookup import StandingsLookup

        totals, format = self.like(SubjectTotals), self.options(SheetSource).format
        sheet, worth = totals.split_sheet(totals.scheme()), self.like(Sigma).output()
        figures = read_step_table(worth["sigma"].location)
        lookup = StandingsLookup(read_marks_table(worth["standings"].location), sheet.scheme.names, figures)
        with work.create(self.output()) as file:
            work.rows = write_scores(file, sheet, lookup, format, work.engine, work.progress)

    def results(self, work: Work) -> Results:
        """For a later step: the whole result, whatever format it was written in, with no apostrophe added to a name."""
        from tasks.scores.jobs.scores import reference_of, results
        from tasks.scores.jobs.step_tables import read_marks_table

        totals = self.like(SubjectTotals)
        tally, scheme = read_marks_table(totals.output()["tally"].location), totals.scheme()
        standings = [read_marks_table(self.like(Sigma).output()["standings"].location)]
        options = self.options(ScoreOptions)
        reference = reference_of(tally, scheme, options)
        return results(totals.split_sheet(scheme), standings, reference, options, work.local_engine)
