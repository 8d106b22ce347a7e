"""The first rows of a sheet, as evidence of where its header is."""

from collections import Counter
from itertools import takewhile

from tasks.scores.schemas import POINT
from tasks.scores.sheets.grid import Row
from tasks.scores.sheets.marks import Notation, is_error, looks_numeric
from tasks.scores.sheets.vocabulary import PERSONAL, absences, folded, kind_of, labels_row

COLUMNS_COMPARED = 60
LABEL_COLUMNS = 3
"""Further in than this, a word such as Pass is a student's result."""
NO_STUDENT = ("summary", "full_marks", "weights", "answer_key")
MARKS_SHARE = 2 / 3
"""A student's row has numbers in more than this share of the columns that usually have them."""
FACT_NUMBERS = 2
"""A row with no more numbers than this may be a fact above the table, such as the year."""
MOST_LIKE_STUDENTS = 3
"""Above a plain header, this many rows may look like students': full marks, weights and the like."""


class TopRows:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.has_comments = 2 * sum(row.is_comment and bool(numbers_in(row)) for row in rows) < len(rows)
        """False where # starts the students' ids."""
        counts = Counter(column for row in rows if not self.is_comment(row) for column in numbers_in(row))
        most = max(counts.values(), default=0)
        self.numeric = sorted(column for column, count in counts.items() if 2 * count > most)
        """The columns that mostly hold numbers."""
        self.above_students = rows[: self._first_student(self._plain_header())]

    @property
    def first_student(self) -> Row:
        return self.rows[min(len(self.above_students), len(self.rows) - 1)]

    def is_comment(self, row: Row) -> bool:
        return row.is_comment and (self.has_comments or not numbers_in(row))

    def _plain_header(self) -> int:
        """The index of the first row that is plainly a header, or else 0. No student stands above it."""
        like_students, narrow = 0, []
        for index, row in enumerate(self.rows[:-1]):
            if names_someone(row) and (known_words(row) > 1 or not numbers_in(row)):
                below = self.rows[index + 1]
                if self.spans_table(row) or (below.cell(0) and self._may_be_student(below)):
                    return index
                narrow.append(index)  # It may be a fact, as Semester beside First is.
            like_students += self._is_shaped_like_marks(row)
            if like_students > MOST_LIKE_STUDENTS:
                break
        return min(narrow, default=0)

    def _first_student(self, start: int) -> int:
        """Where rows have few numbers it takes two such rows, or a header just above."""
        for index in range(start, len(self.rows)):
            row, above, below = self.rows[index], self.rows[index - 1], self.rows[index + 1 : index + 2]
            if index and names_someone(above) and not numbers_in(above) and self._may_be_student(row):
                return index
            is_no_fact = len(self.numeric) > FACT_NUMBERS or all(map(self._is_shaped_like_marks, below))
            if is_no_fact and self._is_shaped_like_marks(row):
                return index
        return len(self.rows)

    def _is_shaped_like_marks(self, row: Row) -> bool:
        has_numbers = len(numbers_in(row) & set(self.numeric)) > MARKS_SHARE * len(self.numeric)
        return has_numbers and self._may_be_student(row)

    def _may_be_student(self, row: Row) -> bool:
        if self.is_comment(row) or not numbers_in(row):
            return False
        if any(labels_row(cell, words) for cell in row.cells[:LABEL_COLUMNS] for words in NO_STUDENT):
            return False
        is_fact = kind_of(next(filter(None, row.cells))) in ("other", "group", "subject_key")
        is_header = _has_personal_word(row) and (self.words_over_numbers(row) or row is self.rows[0])
        return not is_fact and not is_header and not _has_personal_word(Row(row.line, row.cells[:1]))

    def can_head(self, row: Row) -> bool:
        if names_someone(row) or not self.numeric:
            return True
        if (
            len(row.cells) == 1
            and max(len(other.cells) for other in self.rows) > LABEL_COLUMNS
            and len(self.numeric) > 1
        ):
            return False  # A title.
        words = self.words_over_numbers(row)
        return 2 * words >= len(self.numeric) and len(numbers_in(row) & set(self.numeric)) < words

    def likeliest(self) -> Row | None:
        """Of the rows above the students that are no comments."""
        rows = [row for row in self.above_students if not self.is_comment(row) and self.can_head(row)]
        return max(rows, key=self._likelihood, default=None)

    def _likelihood(self, row: Row) -> tuple[bool, int, int]:
        return names_someone(row), self.words_over_numbers(row), known_words(row)

    def spans_table(self, row: Row) -> bool:
        return len(row.cells) > max(self.numeric, default=0)

    def words_over_numbers(self, row: Row) -> int:
        return sum(is_word(row.cell(column)) for column in self.numeric)


def numbers_in(row: Row) -> set[int]:
    return {index for index, cell in enumerate(row.cells[:COLUMNS_COMPARED]) if looks_numeric(cell) or is_error(cell)}


def states_weights(row: Row) -> bool:
    """By its label, or as a row of nothing but percentages that make 100."""
    cells = list(filter(None, row.cells))
    labels = takewhile(lambda cell: not looks_numeric(cell), cells)  # After the marks, Credit is a student's grade.
    if any(labels_row(cell, "weights") for cell in labels):
        return True
    shares = [Notation(scale="%").read(cell) for cell in cells if cell.endswith("%") and cell != "100%"]
    return all(cell.endswith("%") for cell in cells) and sum(shares) == 100 * POINT


def is_word(cell: str) -> bool:
    return bool(cell) and not looks_numeric(cell) and not is_error(cell) and folded(cell) not in absences()


def known_words(row: Row) -> int:
    return sum(kind_of(cell) != "unknown" for cell in row.cells[:COLUMNS_COMPARED] if cell)


def names_someone(row: Row) -> bool:
    return _has_personal_word(uncommented(row)) and len(row.cells) > 1


def uncommented(row: Row) -> Row:
    if row.is_comment and row.cells[0] != "#":
        return Row(row.line, [row.cells[0].lstrip("#").strip(), *row.cells[1:]])
    return row


def _has_personal_word(row: Row) -> bool:
    """Not No, which is also an answer, nor Name: with its colon, which starts a fact above the table."""
    words = (cell for cell in row.cells[:COLUMNS_COMPARED] if is_word(cell) and not cell.endswith((":", "：")))
    return any(kind_of(word) in PERSONAL - {"counter"} for word in words)
