"""The first step: from the user's dump to Parquet."""

from contextlib import nullcontext

from tasks.comments.step import CommentStep
from tasks.options import DumpOptions
from tasks.runtime import FileTarget, Source, Work


class CommentDump(Source):
    """The comment dump"""


class ParseComments(CommentStep):
    """One row per comment"""

    def requires(self) -> CommentDump:
        return self.like(CommentDump)

    def output(self) -> dict[str, FileTarget]:
        skips = self.options(DumpOptions).on_bad_row == "skip"
        problems = {"problems": self.target("problems.csv")} if skips else {}
        return {"comments": self.target("comments.parquet"), "reading": self.target("steps/dump.json"), **problems}

    def build(self, work: Work) -> None:
        from tasks.jobs.comments import parse_dump

        out, options = self.output(), self.options(DumpOptions)
        with (
            work.create(out["comments"]) as comments,
            work.create(out["problems"]) if "problems" in out else nullcontext() as problems,
        ):
            parsed = parse_dump(self.source_file, options, work.engine, work.progress, comments, problems, work.threads)
        work.write(out["reading"], parsed.reading.to_json())
        work.rows = parsed.reading.read
        work.counters = {"blocks": parsed.blocks, "fallback_blocks": parsed.slow_blocks}
        work.say(parsed.reading.summary())
        if parsed.reading.rejected:
            work.warn([f"bad rows skipped: {parsed.reading.rejected:,}. They are listed in problems.csv."])
