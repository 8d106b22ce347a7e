"""What is measured: a function for each row of docs/performance.md."""

import shutil
import sys
from pathlib import Path

from bench.race import Command, Figures, Track, check, measure, ours, peer, show

MILLION = 1_000_000
COMMENT_BYTES = 289
"""The average size of a generated row, which is Stack Overflow's: 26 GB for 90 million."""
SITE_COMMENTS = 1000


def scores(track: Track) -> None:
    source = track.input("scores", size := track.scaled(MILLION), "scores.csv")
    peers = {"Polars": peer("scores_polars", source), "DuckDB": peer("scores_duckdb", source)}
    track.race(f"`scores`: {size:,} students", {"tallyflow": ours("DeviationScores", source), **peers}, "scores")


def fractions(track: Track) -> None:
    source = track.input("fractions", size := track.scaled(MILLION), "scores.csv")
    commands = {"tallyflow": ours("DeviationScores", source), "Polars": peer("scores_polars", source)}
    track.race(f"`fractions`: {size:,} students with six-decimal marks", commands, "scores")


def report(track: Track) -> None:
    source = track.input("scores", size := track.scaled(100_000), "scores.csv")
    commands = {"tallyflow": ours("ScoreReport", source), "Polars, the workbook alone": peer("report_polars", source)}
    track.race(f"`report`: {size:,} students", commands, "workbooks")
    if track.runs:
        pages = [*track.out.glob("0/slips*.html"), *track.out.glob("0/slips/**/*.html")]
        print(f"\nThe slips take {sum(page.stat().st_size for page in pages) / MILLION:,.0f} MB.")


def classes(track: Track) -> None:
    size = track.scaled(40)
    commands = {
        "in one file": ours("DeviationScores", track.input("scores", 40 * size, "scores.csv")),
        f"in {size} files": ours("DeviationScores", track.input("classes", size, "exam")),
    }
    track.race(f"`classes`: {size} classes of 40 students", commands, "scores")


def comments(track: Track) -> None:
    source = _comments(track, megabytes := track.scaled(1000), "Comments.xml")
    commands = {
        "tallyflow": ours("CommentStats", source),
        "DuckDB, by position": peer("comments_duckdb_split", source),
        "DuckDB, by regex": peer("comments_duckdb_regex", source),
    }
    track.race(f"`comments`: {megabytes:,} MB of XML", commands, "comments")


def archive(track: Track) -> None:
    for method in ("BZip2", "LZMA2", "LZMA2-blocks"):
        source = _comments(track, megabytes := track.scaled(200), f"{method}.7z")
        commands = {
            "tallyflow": ours("CommentStats", source),
            "`7z x`, then DuckDB by position": peer("archive_7z_duckdb", source),
            "`7z x` alone": _unpacking(source),
        }
        track.race(f"`archive`: {megabytes:,} MB of XML in a {method} .7z", commands, "archive")


def posts(track: Track) -> None:
    megabytes = track.scaled(1000)
    source, tenfold = (track.input("posts", size, "Posts.xml") for size in (megabytes, 10 * megabytes))
    small, large = (ours("ParseTable", file, "--table", "posts") for file in (source, tenfold))
    track.race(f"`posts`: {megabytes:,} MB of XML", {"tallyflow": small, "lxml": peer("posts_lxml", source)}, "posts")
    if track.runs:
        one, ten = measure(small, track.out / "0"), measure(large, track.out / "1")
        check("tenfold_posts", track.out / "0", track.out / "1")
        show("`posts`: ten times the input", {f"{megabytes:,} MB": [one], f"{10 * megabytes:,} MB": [ten]})
        print(f"\nThat is {ten.megabytes / one.megabytes:.2f}× the memory.")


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


def _unpacking(source: Path) -> Command:
    return lambda out: ["7z", "x", f"-o{out}", source]


def _rerun(command: Command, out: Path, rebuilt: set[str]) -> Figures:
    """Fails unless the subfolders of `out` in which a Parquet file is written are exactly those named."""
    before = {file: file.stat().st_mtime_ns for file in out.glob("*/**/*.parquet")}
    figures = measure(command, out, afresh=False)
    written = {file.relative_to(out).parts[0] for file, then in before.items() if file.stat().st_mtime_ns != then}
    if written != rebuilt:
        sys.exit(f"rebuilt {sorted(written)} in place of {sorted(rebuilt)}")
    return figures


USUAL = (scores, fractions, report, classes, comments, archive, posts, sites, idle)
ON_REQUEST = (spark, stackoverflow)
