"""A few of the fuzzer's cases, and proof that it notices each kind of failure."""

import subprocess
import sys
from pathlib import Path

from fuzz.__main__ import outcome
from fuzz.cases import PACKERS, Case

FAULTY_READERS = """
import os, sys, time
from fuzz.__main__ import READERS, fuzz, parse
for number, fault in enumerate([lambda: 1 / 0, os.abort, lambda: time.sleep(60), lambda: bytearray(4 << 30)]):
    READERS["sheets"] = lambda path, flags: fault()
    fuzz(parse([sys.argv[1], "--reader", "sheets", "--case", str(number), "--case-seconds", "1"]))
"""


def test_damaged_files_are_read_or_refused(tmp_path):
    assert {outcome(Case.of(1, number), tmp_path / "input") for number in range(25)} == {"read", "refused"}


def test_every_format_and_packing_is_drawn():
    drawn = {word for number in range(200) for word in Case.of(1, number).form.split(".")}
    assert drawn == {"csv", "xlsx", "xls", "xlsb", "ods", "html", "parquet", "xml", *".".join(PACKERS).split(".")}


def test_a_traceback_an_abort_a_hang_and_runaway_memory_are_saved(tmp_path):
    subprocess.run([sys.executable, "-c", FAULTY_READERS, tmp_path], cwd=Path(__file__).parents[1], check=True)
    for number, cause in enumerate(["ZeroDivisionError", "Aborted", "Timeout", "MemoryError"]):
        assert cause in (tmp_path / f"1-{number}.txt").read_text()
        assert (tmp_path / f"1-{number}").exists()
