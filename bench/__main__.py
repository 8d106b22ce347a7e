"""Times the whole `luigi` command beside what a user would write instead, and prints Markdown tables."""

import argparse
import tempfile
from pathlib import Path

from bench.race import Track
from bench.rows import ON_REQUEST, USUAL

ROWS = {row.__name__: row for row in (*USUAL, *ON_REQUEST)}


def main() -> None:
    usual = [row.__name__ for row in USUAL]
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: up to {usual[-1]})")
    parser.add_argument("--runs", type=int, default=3, help="of each command; 0 only generates the inputs")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the inputs")
    parser.add_argument("--inputs", type=Path, help="a folder in which to keep the inputs for next time")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        (inputs := Path(arguments.inputs or scratch).resolve()).mkdir(parents=True, exist_ok=True)
        for name in arguments.rows or usual:
            ROWS[name](Track(inputs, Path(scratch, "out"), arguments.runs, arguments.scale))


main()
