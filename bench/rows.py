"""What is measured: a function for each row of docs/performance.md."""

import shutil
import sys
from pathlib import Path

from bench.race import Command, Figures, Track, check, measure, ours, peer, script, show

MILLION = 1_000_000
COMMENT_BYTES = 289
"""The average size of a generated row, which is Stack Overflow's: 26 GB for 90 million."""
SITE_COMMENTS = 1000


def scores(track: Track) -> None:
    for students in (MILLION, 5 * MILLION):
        source = track.input("scores", size := track.scaled(students), "scores.csv")
        commands = {"tallyflow": ours("DeviationScores", source), "Polars": peer("scores_polars", source)}
        if students == MILLION:
            commands["DuckDB"] = peer("scores_duckdb", source)
        track.race(f"`scores`: {size:,} students", commands, "scores")


def fractions(track: Track) -> None:
    source = track.input("fractions", size := track.scaled(MILLION), "scores.csv")
    commands = {"tallyflow": ours("DeviationScores", source), "Polars": peer("scores_polars", source)}
    track.race(f"`fractions`: {size:,} students with six-decimal marks", commands, "scores")


def report(track: Track) -> None:
    for students in (200, 100_000):
        source = track.input("scores", size := track.scaled(students), "scores.csv")
        workbook = peer("report_polars", source)
        commands = {"tallyflow": ours("ScoreReport", source), "Polars, the workbook alone": workbook}
        track.race(f"`report`: {size:,} students", commands, "workbooks")


def pdfs(track: Track) -> None:
    source = track.input("scores", size := track.scaled(480), "scores.csv")
    command = ours("ScoreReport", source, "--slips-by", "student", "--pdf")
    runs = [measure(command, track.out / "0") for _ in range(track.runs)]
    if runs and len(list(track.out.glob("0/slips/*.pdf"))) != size:
        sys.exit("not every student has a PDF")
    show(f"`pdfs`: a file for each of {size} students", {"tallyflow": runs})


def series(track: Track) -> None:
    runs = {}
    for exams in (4, 40):
        command = ours("ExamSeries", track.input("series", size := track.scaled(exams), "exams"))
        runs[f"{size} exams"] = [measure(command, track.out / "0") for _ in range(track.runs)]
        if track.runs:
            check("trend", track.out / "0", size)
    show("`series`: 200 students in each exam", runs)


def answers(track: Track) -> None:
    folder = track.input("answers", size := track.scaled(500_000), "exam")
    commands = {
        "tallyflow": ours("ItemAnalysis", folder / "answers.csv", "--key", str(folder / "key.csv")),
        "Polars": lambda out: script("answers", "polars", folder, out),
    }
    track.race(f"`answers`: {size:,} candidates and 200 items", commands, "items")


def classes(track: Track) -> None:
    size = track.scaled(40)
    commands = {
        "in one file": ours("DeviationScores", track.input("scores", 40 * size, "scores.csv")),
        f"in {size} files": ours("DeviationScores", track.input("classes", size, "exam")),
    }
    track.race(f"`classes`: {size} classes of 40 students", commands, "scores")


def comments(track: Track) -> None:
    for size in (1000, 5000):
        source = _comments(track, megabytes := track.scaled(size), "Comments.xml")
        by_position = peer("comments_duckdb_split", source)
        commands = {"tallyflow": ours("CommentStats", source), "DuckDB, by position": by_position}
        if size == 1000:
            commands["DuckDB, by regex"] = peer("comments_duckdb_regex", source)
        track.race(f"`comments`: {megabytes:,} MB of XML", commands, "comments")


def archive(track: Track) -> None:
    _race_on_archive(track, "archive", "BZip2", 200)


def lzma(track: Track) -> None:
    _race_on_archive(track, "lzma", "LZMA2-blocks", 500)
    _race_on_archive(track, "lzma", "LZMA2", 200)


def _race_on_archive(track: Track, row: str, method: str, size: int) -> None:
    source = _comments(track, megabytes := track.scaled(size), f"{method}.7z")
    commands = {
        "tallyflow": ours("CommentStats", source),
        "`7z x`, then DuckDB by position": peer("archive_7z_duckdb", source),
    }
    track.race(f"`{row}`: {megabytes:,} MB of XML in a {method} .7z", commands, "comments")


def posts(track: Track) -> None:
    source = track.input("posts", megabytes := track.scaled(1000), "Posts.xml")
    commands = {"tallyflow": ours("ParseTable", source, "--table", "posts"), "lxml": peer("posts_lxml", source)}
    track.race(f"`posts`: {megabytes:,} MB of XML", commands, "posts")


def database(track: Track) -> None:
    source = track.input("posts", megabytes := track.scaled(1000), "Posts.xml")
    commands: dict[str, Command] = {
        "tallyflow": lambda out: ours("LoadDatabase", source, "--table", "posts", "--to", f"{out}/posts.sqlite")(out),
        "lxml and executemany": lambda out: script("database", "lxml_executemany", source, out),
    }
    track.race(f"`database`: {megabytes:,} MB of posts into SQLite", commands, "databases")


def tenfold(track: Track) -> None:
    megabytes = track.scaled(1000)
    sources = [track.input("posts", size, "Posts.xml") for size in (megabytes, 10 * megabytes)]
    if track.runs:
        small, large = (ours("ParseTable", source, "--table", "posts") for source in sources)
        one, ten = measure(small, track.out / "0"), measure(large, track.out / "1")
        check("tenfold_posts", track.out / "0", track.out / "1")
        show("`tenfold`: ten times the posts", {f"{megabytes:,} MB": [one], f"{10 * megabytes:,} MB": [ten]})


def sites(track: Track) -> None:
    kept = track.input("sites", size := track.scaled(200), "network")
    spare = track.input("comments", 2 * SITE_COMMENTS, "BZip2.7z")
    if not track.runs:
        return
    network, out = Path(shutil.copytree(kept, track.out / "network")), track.out / "0"
    command, changed = ours("SiteStats", network), min(network.iterdir())
    runs = {"from nothing": [first := measure(command, out)]}
    check("counts", out, size * SITE_COMMENTS)
    runs["nothing to do"] = [_rerun(command, out, rebuilt=set()) for _ in range(track.runs)]
    shutil.copy(spare, changed)
    runs["one site changed"] = [_rerun(command, out, rebuilt={changed.stem})]
    check("counts", out, (size + 1) * SITE_COMMENTS)
    show(f"`sites`: {size} archives of {SITE_COMMENTS:,} comments", runs)
    print(f"\nThat is {first.seconds / size:.3f} seconds a site.")


def idle(track: Track) -> None:
    command = ours("DeviationScores", track.input("scores", size := track.scaled(MILLION), "scores.csv"))
    if not track.runs:
        return
    measure(command, out := track.out / "0")
    runs: dict[str, list[Figures]] = {"`import luigi`": [], "tallyflow": []}
    for _ in range(5 * track.runs):
        runs["`import luigi`"].append(measure(lambda _: [sys.executable, "-c", "import luigi"], out, afresh=False))
        runs["tallyflow"].append(_rerun(command, out, rebuilt=set()))
    show(f"`idle`: {size:,} students, with nothing to do", runs)


def spark(track: Track) -> None:
    for task, agreement, source in (
        ("CommentStats", "comments", _comments(track, track.scaled(1000), "Comments.xml")),
        ("DeviationScores", "scores", track.input("scores", track.scaled(MILLION), "scores.csv")),
    ):
        on_spark = {
            f"`{master}`": ours(task, source, "--engine", "spark", "--spark-master", master)
            for master in ("local[2]", "local-cluster[2,1,1024]")
        }
        track.race(f"`spark`: {task}", {"local engine": ours(task, source), **on_spark}, agreement)


def stackoverflow(track: Track) -> None:
    source = track.input("comments", size := track.scaled(90 * MILLION), "Comments.xml.zst")
    if track.runs:
        figures = measure(ours("CommentStats", source), out := track.out / "0")
        check("counts", out, size, size // 18)
        title = f"`stackoverflow`: {size:,} comments by {size // 18:,} users, {size * COMMENT_BYTES / 1e9:.1f} GB"
        show(title, {f"tallyflow, from a .zst of {source.stat().st_size / 1e9:.1f} GB": [figures]})


def _comments(track: Track, megabytes: int, name: str) -> Path:
    return track.input("comments", megabytes * MILLION // COMMENT_BYTES, name)


def _rerun(command: Command, out: Path, rebuilt: set[str]) -> Figures:
    """Fails unless the subfolders of `out` in which a Parquet file is written are exactly those named."""
    before = {file: file.stat().st_mtime_ns for file in out.glob("*/**/*.parquet")}
    figures = measure(command, out, afresh=False)
    written = {file.relative_to(out).parts[0] for file, then in before.items() if file.stat().st_mtime_ns != then}
    if written != rebuilt:
        sys.exit(f"rebuilt {sorted(written)} in place of {sorted(rebuilt)}")
    return figures


USUAL = (scores, fractions, report, series, classes, answers, comments, archive, lzma, posts, database, sites, idle)
ON_REQUEST = (pdfs, tenfold, spark, stackoverflow)
