"""What a workbook's formulas tell, in any language: which columns come from others, and which rows sum up the rest."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

Formulas = Mapping[tuple[int, int], Sequence[tuple[range, range]]]
"""By a cell's line and column, the lines and columns of each area of its own worksheet that its formula reads."""

FEWEST_SUMMED = 3


def source_columns(formulas: Formulas, column: int, lines: Sequence[int], width: int) -> frozenset[int]:
    """The other cells of its row that most of a column's cells read. `lines` are those on which it is filled."""
    readings: Counter[frozenset[int]] = Counter()
    for line in lines:
        read: set[int] = set()
        for area_lines, columns in formulas.get((line, column), ()):
            if area_lines == range(line, line + 1):
                read.update(range(columns.start, min(columns.stop, width)))
        if read - {column}:
            readings[frozenset(read - {column})] += 1
    return readings.most_common(1)[0][0] if 2 * readings.total() > len(lines) else frozenset()


def summing_cells(formulas: Formulas) -> dict[int, set[int]]:
    """By line, the columns whose cell is worked out from many others in that column, or from one that is."""
    found: defaultdict[int, set[int]] = defaultdict(set)
    for (line, column), areas in sorted(formulas.items()):
        own = [lines for lines, columns in areas if column in columns]
        if any(line in lines for lines in own):  # As a running count does.
            continue
        if any(len(lines) >= FEWEST_SUMMED or column in found.get(lines.start, ()) for lines in own):
            found[line].add(column)
    return dict(found)
