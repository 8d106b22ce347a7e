"""From marks to their tally, and from the tally to averages and sigmas."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from tasks.core.stats.integers import BLANK
from tasks.core.stats.merge import SortingMerge
from tasks.core.stats.packing import Packing, counted, seldom_repeat
from tasks.core.stats.runs import keyed_runs, runs
from tasks.core.stats.tally import Tally, merged_tallies, tallies
from tasks.scores.schemas import POINT
from tasks.scores.scoring.norm import Norm
from tasks.scores.scoring.totals import Totalled

Paper = tuple[str, int]
"""One subject as one cohort sat it: the cohort, or '' where there are none, and the subject's id."""
KEYS = ("cohort", "subject_id", "group", "provisional", "full_marks", "percent", "points")
"""What can set one mark's worth apart from another's. A tally has those that are in use, and is in their order."""
ROWS_AT_ONCE = 200_000


def strata(names: Sequence[str]) -> list[str]:
    """Which of the optional ways to divide the students are among these columns."""
    return [name for name in ("cohort", "group") if name in names]


def keys_among(names: Sequence[str]) -> list[str]:
    return [key for key in KEYS if key in names]


def paper_keys(table: pa.Table) -> list[str]:
    return [name for name in ("cohort", "subject_id") if name in table.column_names]


def tally_merge(names: Sequence[str]) -> SortingMerge:
    return SortingMerge(tuple(keys_among(names)), sums=("count",), rows_worth_merging=2**23)


def tally_marks(marks: Totalled) -> pa.Table:
    """Rows of marks with their counts, for `tally_merge`. Absences are counted too, under ABSENT."""
    labels, cells = {name: marks.students[name] for name in strata(marks.students.column_names)}, marks.cells()
    columns = labels | cells
    keys = Packing([columns[key] for key in keys_among(list(columns))]).keys.ravel()
    # ABSENT and BLANK pack alike, and only the first is counted.
    taken = cells["points"].ravel() != BLANK
    # The merge sorts them anyway. It needs only runs of its first key, which subjects are in and cohorts are not.
    if "cohort" not in labels and seldom_repeat(keys):
        places = np.flatnonzero(taken)
        counts = np.ones(len(places), np.int64)
    elif taken.all():
        places, counts = counted(keys)
    else:
        places, counts = counted(keys[taken])
        places = np.flatnonzero(taken)[places]
    table = {name: column.take(places % len(column)) for name, column in labels.items()}
    table |= {name: np.broadcast_to(matrix, cells["points"].shape).take(places) for name, matrix in cells.items()}
    return pa.table(table | {"count": counts})


def finished(tally: pa.Table, subjects: Sequence[str]) -> pa.Table:
    """With the subjects' names. A provisional mark keeps its row with a count of 0, and so moves no statistic."""
    if "provisional" in tally.column_names:
        counts = tally["count"].to_numpy() * ~tally["provisional"].to_numpy()
        tally = tally.set_column(tally.column_names.index("count"), "count", pa.array(counts))
    names = pa.array(subjects, pa.string())
    chunks = [pa.DictionaryArray.from_arrays(ids, names) for ids in tally["subject_id"].chunks]
    return tally.append_column("subject", pa.chunked_array(chunks))


def paper_rows(table: pa.Table) -> list[tuple[Paper, slice]]:
    """Each paper of a tally or of the standings, with its rows."""
    return [(_paper(key), rows) for key, rows in keyed_runs(table, paper_keys(table))]


def _paper(key: tuple[Any, ...]) -> Paper:
    return (key[0] if len(key) > 1 else ""), key[-1]


def whole_papers(tally: pa.Table) -> Iterator[pa.Table]:
    """The tally in pieces, since it can be as long as the result. No paper is cut."""
    start = 0
    for rows in runs(tally, paper_keys(tally)):
        if rows.stop - start >= ROWS_AT_ONCE or rows.stop == len(tally):
            yield tally[start : rows.stop]
            start = rows.stop


def papers(tally: pa.Table) -> dict[Paper, Tally]:
    keys = paper_keys(tally)
    has_other_keys = keys_among(tally.column_names) != [*keys, "points"]
    split = tallies if has_other_keys else merged_tallies
    found = {}
    for piece in whole_papers(tally):
        for key, marks in split(piece, keys, "points", POINT).items():
            found[_paper(key)] = marks
    return found


def subject_totals(tally: pa.Table, subjects: Sequence[str]) -> pa.Table:
    """The rows of steps/subject_totals.csv. `total` is decimal text, since a float would round it."""
    rows = []
    for (cohort, id), marks in papers(tally).items():
        total = Context(prec=50).divide(*marks.total.as_integer_ratio())
        row = {"subject_id": id, "subject": subjects[id], "count": marks.count, "total": f"{total:f}"}
        rows.append(row | {"cohort": cohort} if "cohort" in tally.column_names else row)
    return pa.Table.from_pylist(rows)


def averages(totals: pa.Table) -> pa.Table:
    """The rows of steps/averages.csv."""
    pairs = zip(totals["total"].to_pylist(), totals["count"].to_pylist(), strict=True)
    means = [float(Fraction(total) / count) if count else None for total, count in pairs]
    return totals.set_column(totals.column_names.index("total"), "average", pa.array(means, pa.float64()))


def figures_of(standings: pa.Table, norms: Mapping[Paper, Norm]) -> pa.Table:
    """The average and sigma of each paper in turn, as steps/sigma.csv has them."""
    return pa.table(_figures([paper for paper, _ in paper_rows(standings)], norms))


def sigmas(averages: pa.Table, norms: Mapping[Paper, Norm]) -> pa.Table:
    """The rows of steps/sigma.csv: what the scores are made with, which under --norms are the earlier run's figures."""
    papers = [(row.get("cohort", ""), row["subject_id"]) for row in averages.to_pylist()]
    columns = {"subject_id": averages["subject_id"], "subject": averages["subject"]} | _figures(papers, norms)
    if "cohort" in averages.column_names:
        columns["cohort"] = averages["cohort"]
    return pa.table(columns)


def _figures(papers: Sequence[Paper], norms: Mapping[Paper, Norm]) -> dict[str, pa.Array]:
    nobody = Norm(Tally.of([]))
    used = [norms.get(paper, nobody) for paper in papers]
    return {
        "count": pa.array([norm.marks.count for norm in used]),
        "average": _or_null([norm.mean if norm.marks.count else None for norm in used]),
        "sigma": _or_null([norm.sigma for norm in used]),
    }


def _or_null(figures: list[Fraction | None]) -> pa.Array:
    return pa.array([None if figure is None else float(figure) for figure in figures], pa.float64())
