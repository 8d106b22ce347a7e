"""Times whole processes, in turns. Imports nothing heavy, since a child would inherit this process's peak memory."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

Command = Callable[[Path], Sequence[str | Path]]
"""A command line, given its output folder."""
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""


def ours(task: str, source: Path, *flags: str) -> Command:
    luigi = [Path(sys.executable).with_name("luigi"), "--module", "tasks", task, "--local-scheduler"]
    return lambda out: [*luigi, "--source", source, "--output-dir", out, *flags]


def peer(name: str, source: Path) -> Command:
    return lambda out: script("peers", name, source, out)


def script(file: str, *arguments: object) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name(f"{file}.py")), *map(str, arguments)]


def check(name: str, *arguments: object) -> None:
    """Runs one of checks.py, and stops the benchmark if it fails."""
    if subprocess.run(script("checks", name, *arguments)).returncode:
        sys.exit(f"the results are not what they should be: {name} {' '.join(map(str, arguments))}")


def measure(command: Command, out: Path, afresh: bool = True) -> Figures:
    if afresh:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
    os.sync()
    started = time.perf_counter()
    with subprocess.Popen(command(out), stdout=subprocess.DEVNULL, cwd=out.parent) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command(out)}")
    seconds = time.perf_counter() - started
    return Figures(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 2**20)


def show(title: str, runs: Mapping[str, Sequence[Figures]]) -> None:
    """Prints the median times and the highest peak of each command that ran."""
    if not any(runs.values()):
        return
    print(f"\n| {title} | Seconds | CPU seconds | Peak MB | Time, against the first |\n|---|--:|--:|--:|--:|")
    first = None
    for name, figures in runs.items():
        seconds, cpu, peaks = zip(*figures, strict=True)
        first = first or statistics.median(seconds)
        times = f"{statistics.median(seconds):.2f} | {statistics.median(cpu):.2f}"
        print(f"| {name} | {times} | {max(peaks):,.0f} | {statistics.median(seconds) / first:.2f}× |", flush=True)


@dataclass(frozen=True)
class Track:
    """Where the inputs are kept and the outputs go, and how much to measure."""

    inputs: Path
    out: Path
    runs: int
    scale: float

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), 2)

    def input(self, kind: str, size: int, name: str) -> Path:
        """A file or folder made by the function `kind` of generate.py, unless it is there from an earlier run."""
        if not (folder := self.inputs / f"{kind}-{size}-{name}").exists():
            with tempfile.TemporaryDirectory(dir=self.inputs) as unfinished:
                (made := Path(unfinished, "input")).mkdir()
                subprocess.run(script("generate", kind, made / name, size), check=True)
                made.rename(folder)
        return folder / name

    def race(self, title: str, commands: Mapping[str, Command], agreement: str) -> None:
        """Each run starts from an empty folder. After the first round, the others' results must equal the first's."""
        folders = {name: self.out / str(place) for place, name in enumerate(commands)}
        runs: dict[str, list[Figures]] = {name: [] for name in commands}
        for turn in range(self.runs):
            for name, command in commands.items():
                runs[name].append(measure(command, folders[name]))
            if turn == 0:
                check(agreement, *folders.values())
        show(title, runs)
