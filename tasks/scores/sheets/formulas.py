"""What a workbook's formulas tell, in any language: which columns come from others, and which rows sum up the rest."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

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
                read.update(columns[:width])
        if read - {column}:
            readings[frozenset(read - {column})] += 1
    return readings.most_common(1)[0][0] if 2 * readings.total() > len(lines) else frozenset()


def sums_up(formulas: Formulas, line: int, columns: Collection[int]) -> bool:
    """Whether most of these cells of the line are worked out from many others in their own columns."""
    summing = [column for column in columns if _reads_its_column(formulas.get((line, column), ()), line, column)]
    return 2 * len(summing) > len(columns)


def summing_lines(formulas: Formulas) -> set[int]:
    """Those on which some cell is worked out from many others in its own column."""
    return {line for (line, column), areas in formulas.items() if _reads_its_column(areas, line, column)}


def _reads_its_column(areas: Iterable[tuple[range, range]], line: int, column: int) -> bool:
    """A count of the rows so far, or a sum that runs down the column, reads its own row too."""
    reads_others = any(column in columns and len(lines) >= FEWEST_SUMMED for lines, columns in areas)
    return reads_others and not any(line in lines and column in columns for lines, columns in areas)
