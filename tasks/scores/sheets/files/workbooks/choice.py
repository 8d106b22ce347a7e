"""Which of a workbook's worksheets hold marks of their own, and which of those belong to one exam."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import islice, pairwise

from tasks.core.errors import BadInput
from tasks.scores.options import SheetOptions
from tasks.scores.schemas import POINT
from tasks.scores.sheets.columns.fields import GENERAL, LETTER_GRADE, MOST, NAMED_FOR_MARKS, OPEN, PROOF, RESULTS
from tasks.scores.sheets.columns.header import find_header
from tasks.scores.sheets.columns.relations import NEARLY_ALL
from tasks.scores.sheets.files.workbooks.grid import WorksheetGrid
from tasks.scores.sheets.marks import BAD, Notation, looks_numeric
from tasks.scores.sheets.part_names import is_helper, subject_in
from tasks.scores.sheets.vocabulary import PERSONAL, Kind, folded, is_listed, kind_of, labels_row
from tasks.scores.titles import LEAVERS, MAKE_UP

MOST_ROWS = 5000
"""Longer worksheets are not compared row by row."""
MOST_UNKNOWN_WORDS = 2
"""More may be students' names."""
FEW_BESIDE = 0.2
"""A first worksheet with less than this share of another's students is a report card, or a list of the best."""
MOST_LABELS = 3
"""Of one student: an id, and both halves of a name."""
FEWEST_ON_A_CARD = 3
WORDS = re.compile(r"\D{3,}")
"""Neither a number nor a grade."""
WHO = PERSONAL - {"counter"}
ABOUT_STUDENTS = PERSONAL | {"group", "code", "other"}


class Contents:
    """What a worksheet holds, as far as it takes to compare it with the others."""

    def __init__(self, grid: WorksheetGrid) -> None:
        self._grid, self.has_formulas = grid, bool(grid.formulas)
        self._columns: list[tuple[str, Kind]] = []
        self._rows = list(islice(grid.filled_rows(), MOST_ROWS))
        self._body, self.is_cut_short = self._rows, len(self._rows) == MOST_ROWS
        try:
            header = find_header(grid.head, SheetOptions())
        except BadInput:
            return
        if header.line:
            self._columns = list(zip(header.titles, header.kinds, strict=True))
            self._body = [row for row in self._rows if row.line > header.last_line]

    @cached_property
    def table(self) -> list[list[str]]:
        """The filled cells of each row but the titles, which have one cell of text."""
        cells = (list(filter(None, row.cells)) for row in self._rows)
        return [row for row in cells if len(row) > 1 or any(map(looks_numeric, row))]

    @cached_property
    def statements(self) -> list[list[str]]:
        """`table`, or where a header tells them, just the ids, names and marks. Ranks differ from list to list."""
        if not self.students or not self.subjects:
            return self.table
        ranks = {index for index in self._numbers if is_listed(self._columns[index][0], "one_is_best")}
        told = [index for index, (_, kind) in enumerate(self._columns) if kind in WHO or index in self._numbers]
        told = [index for index in told if index not in ranks or self._columns[index][1] != "derived"]
        rows = ([row.cell(index) for index in told] + row.cells[len(self._columns) :] for row in self._body)
        return [cells for row in rows if (cells := list(filter(None, row)))]

    @cached_property
    def words(self) -> set[str]:
        return {cell for row in self.table for cell in row if not looks_numeric(cell)}

    @cached_property
    def lone_words(self) -> set[str]:
        """Titles, or the header of a worksheet with one column."""
        return {"".join(row.cells) for row in self._rows if sum(map(bool, row.cells)) == 1}

    @cached_property
    def students(self) -> set[str]:
        """Its ids and names. Empty unless a header says whose the rows are."""
        return {folded(row.cell(index)) for row in self._body for index in self._labels} - {""}

    @cached_property
    def _labels(self) -> list[int]:
        return [index for index, (_, kind) in enumerate(self._columns) if kind in WHO]

    @cached_property
    def subjects(self) -> set[str]:
        """The headers of the columns that may hold marks."""
        return {folded(self._columns[index][0]) for index in self._numbers}

    @cached_property
    def _numbers(self) -> dict[int, list[int]]:
        """For each column that may hold marks, the lines on which it has a number."""
        may_be_marks = [index for index, (_, kind) in enumerate(self._columns) if kind in (*OPEN, *RESULTS)]
        found = {index: [row.line for row in self._body if looks_numeric(row.cell(index))] for index in may_be_marks}
        return {index: lines for index, lines in found.items() if lines}

    @property
    def fewest_marks(self) -> int:
        """How many numbers a row of another class would have at least: those that are known to be no results."""
        return sum(self._columns[index][1] in NAMED_FOR_MARKS for index in self._numbers)

    @property
    def has_called_marks(self) -> bool:
        """Whether any of its numbers are under a header for marks, and not just for results or something unknown."""
        return any(self._columns[index][1] in (*NAMED_FOR_MARKS, *GENERAL) for index in self._numbers)

    @property
    def is_roster(self) -> bool:
        """Whether all that it says of its students is under headers that are known for no mark, or is in words."""
        cells = [(index, cell) for row in self._body for index, cell in enumerate(row.cells) if cell]
        if not self.students or max(index for index, _ in cells) >= len(self._columns):
            return False
        unlike_words = {index for index, cell in cells if not WORDS.fullmatch(cell)}
        for index in {index for index, _ in cells}:
            title, kind = self._columns[index]
            is_words = kind == "unknown" and index not in unlike_words
            if not is_words and (kind not in ABOUT_STUDENTS or is_listed(title, "attendance")):
                return False
        return True

    @property
    def awaits_marks(self) -> bool:
        """As a class does whose marks have not been typed yet."""
        return any(kind in OPEN and kind != "unknown" for _, kind in self._columns)

    @cached_property
    def is_worked_out(self) -> bool:
        """Whether formulas give nearly all its figures."""
        cells = [(line, index) for index, lines in self._numbers.items() for line in lines]
        return sum(cell in self._grid.formulas for cell in cells) > NEARLY_ALL * len(cells)

    @cached_property
    def shape(self) -> tuple[int, int]:
        """How many rows have numbers, and how many cells most of those have."""
        widths = Counter(len(row) for row in self.table if any(map(looks_numeric, row)))
        return widths.total(), max(widths, key=widths.__getitem__, default=0)

    @cached_property
    def highest_mark(self) -> float:
        marks = [index for index in self._numbers if self._columns[index][1] in OPEN]
        return max((_number(row.cell(index)) for row in self._body for index in marks), default=0)

    def marks_of(self, student: str) -> list[str]:
        """Those on the one row that has this name or id, without the sheet's results."""
        rows = [row for row in self._body if any(folded(row.cell(index)) == student for index in self._labels)]
        marks = [index for index in self._numbers if self._columns[index][1] in NAMED_FOR_MARKS]
        return list(filter(looks_numeric, map(rows[0].cell, marks))) if len(rows) == 1 else []

    @cached_property
    def typed_figures(self) -> set[str]:
        """The numbers that no formula gives, but for columns that count the rows or repeat the full marks."""
        columns = defaultdict(list)
        for row in self._rows:
            for index, cell in enumerate(row.cells):
                if looks_numeric(cell) and (row.line, index) not in self._grid.formulas:
                    columns[index].append(cell)
        is_list = bool(self.students and self.subjects)  # There a 5 for everybody is a bonus.
        irregular = (cells for cells in columns.values() if not _are_regular(cells) or (is_list and cells[0] != "1"))
        return {cell for cells in irregular for cell in cells}

    @cached_property
    def _marks(self) -> list[tuple[set[str], set[str]]]:
        """The labels and the marks of each row that has both."""
        columns = [index for index in self._numbers if self._columns[index][1] in OPEN]
        labels = ({folded(row.cell(index)) for index in self._labels} - {""} for row in self._body)
        marks = (set(filter(looks_numeric, map(row.cell, columns))) for row in self._body)
        return list(filter(all, zip(labels, marks, strict=True)))

    def repeats(self, other: "Contents") -> bool:
        """Whether nearly all its students have the same marks there, under whatever headers."""
        theirs = {label: marks for labels, marks in other._marks for label in labels}
        same = sum(any(marks <= theirs.get(label, set()) for label in labels) for labels, marks in self._marks)
        return same > NEARLY_ALL * len(self._marks)

    def share_in(self, other: "Contents") -> float:
        """How many of its students the other lists too."""
        return len(self.students & other.students) / max(len(self.students), 1)


def _are_regular(cells: list[str]) -> bool:
    steps = {_number(later) - _number(earlier) for earlier, later in pairwise(cells)}
    return len(cells) >= FEWEST_ON_A_CARD and (steps == {0} or (steps == {1} and cells[0] == "1"))


def whole_worksheet(sheets: Mapping[str, Contents]) -> str | None:
    """The one that holds all the marks. None unless it is plain of every other that it has none of its own."""
    marked = [name for name, sheet in sheets.items() if sheet.students and sheet.subjects]
    if not marked:
        return None
    name = max(marked, key=lambda name: sum(map(len, sheets[name].table)))
    whole = sheets[name]
    if any(_tells_of_absence(tab, sheet, whole) for tab, sheet in sheets.items() if tab != name):
        return None
    rest = [sheet for tab, sheet in sheets.items() if tab != name and not _adds_nothing(tab, sheet, whole)]
    if rest and any(sheet.is_cut_short for sheet in (whole, *rest)):
        return None
    return name if not rest or _are_the_same_students(rest, whole) else None


def worksheets_of_one_exam(sheets: Mapping[str, Contents]) -> list[str]:
    """The likeliest: the first with students' marks, with its other classes and its students' other subjects."""
    marked = {name: sheet for name, sheet in sheets.items() if sheet.students and sheet.subjects}
    marked = {name: sheet for name, sheet in marked.items() if not is_helper(name)} or marked
    called = [sheet for sheet in marked.values() if sheet.has_called_marks]
    marked = {
        name: sheet for name, sheet in marked.items() if sheet in called or any(c.repeats(sheet) for c in called)
    } or marked
    typed = {name: sheet for name, sheet in marked.items() if not sheet.is_worked_out} or marked
    exam: list[str] = []
    most = max((len(sheet.students) for sheet in typed.values()), default=0)
    for name, sheet in typed.items():
        chosen = [typed[each] for each in exam]
        if any(map(sheet.repeats, chosen)) or (not exam and len(sheet.students) < FEW_BESIDE * most):
            continue
        if len(chosen) > 1 and sum(other.repeats(sheet) for other in chosen) > MOST * len(
            chosen
        ):  # Everybody, after the classes.
            exam = [name]
            continue
        same_students = [other for other in chosen if max(sheet.share_in(other), other.share_in(sheet)) > MOST]
        same_subjects = [other for other in chosen if _have_like_subjects(sheet, other)]
        is_repeat = any(sheet.share_in(other) > NEARLY_ALL and len(other.subjects) > 1 for other in same_subjects)
        is_further_subject = subject_in(name) not in ("", *map(subject_in, exam))
        if not exam or ((same_students or same_subjects) and (is_further_subject or not is_repeat)):
            exam.append(name)
    return exam


def _have_like_subjects(one: Contents, other: Contents) -> bool:
    return len(one.subjects & other.subjects) >= MOST * min(len(one.subjects), len(other.subjects))


def _tells_of_absence(tab: str, sheet: Contents, whole: Contents) -> bool:
    """Whether it says of some students that they left or did not sit, which the whole one does not."""
    if not sheet.share_in(whole):
        return False
    return bool(LEAVERS.search(tab)) or any(labels_row(word, "absence_note") for word in sheet.words - whole.words)


def _adds_nothing(tab: str, sheet: Contents, whole: Contents) -> bool:
    """Weights, full marks and keys would bear on the figures. Among settings, full marks are usually just noted."""
    if _is_report_card(sheet, whole) or (_is_a_view(sheet, whole) and not MAKE_UP.search(tab)):
        return True
    if sheet.students:
        return sheet.is_roster and (sheet.share_in(whole) > MOST or not sheet.awaits_marks)
    bearing = ("weights", "answer_key") if is_helper(tab) else ("weights", "answer_key", "full_marks")
    if any(labels_row(word, name) for word in (tab, *sheet.words) for name in bearing):
        return False
    return is_helper(tab) or _is_summary(sheet, whole) or _is_key_to_grades(sheet) or _is_unrelated(sheet, whole)


def _is_a_view(sheet: Contents, whole: Contents) -> bool:
    """Formulas give its figures, about the subjects or a few of the students, as on a card or a dashboard."""
    words = set(map(folded, sheet.words))
    named = words & whole.students
    bearing = ("weights", "answer_key") if named else ("weights", "answer_key", "full_marks")
    if sheet.typed_figures - whole.students or any(labels_row(word, name) for word in sheet.words for name in bearing):
        return False
    for row in sheet.table:
        labels = [cell for cell in row if not looks_numeric(cell)]
        is_strangers = labels and labels[0] not in whole.words and not _labels_a_figure(labels[0])
        if is_strangers and (sheet.students or len(row) - len(labels) > 1):
            return False
    few = max(MOST_LABELS, FEW_BESIDE * len(whole.students))
    return bool(named or words & whole.subjects) and len(named) <= few and sheet.has_formulas


def _is_report_card(sheet: Contents, whole: Contents) -> bool:
    """It names one student, with no other beside her, and only repeats her marks."""
    named = [word for word in sheet.words if folded(word) in whole.students]
    if len(named) > MOST_LABELS or any(labels_row(word, "weights") for word in sheet.words):
        return False
    for name in named:
        beside = {cell for row in sheet.table if name in row for cell in row if not looks_numeric(cell)}
        is_alone = all(cell in whole.words or kind_of(cell) != "unknown" or cell == ":" for cell in beside)
        if is_alone and _lists_only(sheet, whole.marks_of(folded(name))):
            return True
    return False


def _lists_only(card: Contents, marks: list[str]) -> bool:
    """A row for each mark. Other numbers there are the same all the way down, as full marks are and retakes are not."""
    beside = []
    for row in card.table:
        numbers = list(filter(looks_numeric, row))
        label = next((cell for cell in row if cell not in numbers), "")
        if numbers and kind_of(label) in ("unknown", *NAMED_FOR_MARKS) and not labels_row(label, "summary"):
            mark = next((mark for mark in marks if mark in numbers), None)
            if mark is None:
                return False
            marks.remove(mark)
            numbers.remove(mark)
            beside.append(numbers)
    return not marks and len(beside) >= FEWEST_ON_A_CARD and all(numbers == beside[0] for numbers in beside)


def _is_summary(sheet: Contents, whole: Contents) -> bool:
    """Each row is about a subject, a grade or a statistic."""
    if sheet.shape[0] > 2 * whole.shape[0] + len(whole.subjects) or any(
        all(map(looks_numeric, r)) for r in sheet.table
    ):
        return False
    unknown = {word for word in sheet.words if not _labels_a_figure(word) and folded(word) not in whole.subjects}
    is_labelled = all(row[0] not in unknown for row in sheet.table if any(map(looks_numeric, row)))
    has_statistics = any(labels_row(word, "summary") or LETTER_GRADE.fullmatch(word) for word in sheet.words)
    return is_labelled and has_statistics and len(unknown) <= MOST_UNKNOWN_WORDS


def _labels_a_figure(word: str) -> bool:
    return kind_of(word) != "unknown" or labels_row(word, "summary") or bool(LETTER_GRADE.fullmatch(word))


def _is_unrelated(sheet: Contents, whole: Contents) -> bool:
    """It is too narrow for a class, and neither its words, its students nor its length would make it a subject."""
    words = sheet.words | sheet.lone_words
    if any(folded(word) in whole.subjects or kind_of(word) in ("subject", "points") for word in words):
        return False
    cells = {folded(cell) for row in sheet.table for cell in row[:2]}
    if len(cells & whole.students) > MOST * sheet.shape[0]:
        return False
    (rows, width), (students, _) = sheet.shape, whole.shape
    highest = whole.highest_mark
    like_marks = max((sum(0 < _number(cell) <= 2 * highest for cell in row) for row in sheet.table), default=0)
    is_narrow = width <= whole.fewest_marks or not like_marks or 2 * like_marks < whole.fewest_marks
    return is_narrow and abs(rows - students) > 1


def _is_key_to_grades(sheet: Contents) -> bool:
    """Each row of numbers has a letter of its own, and no other word."""
    rows = [row for row in sheet.table if any(map(looks_numeric, row))]
    letters = [" ".join(cell for cell in row if not looks_numeric(cell)) for row in rows]
    return len(set(letters)) == len(letters) >= PROOF and all(map(LETTER_GRADE.fullmatch, letters))


def _number(cell: str) -> float:
    """1 for a number that only another notation can read, such as 85% or 78/100."""
    points = Notation(takes_commas=True).read(cell)
    return points / POINT if points > BAD else float(cell[:1].isdigit() and len(cell) < 8)


def _are_the_same_students(sheets: list[Contents], whole: Contents) -> bool:
    """Sorted, split by class or cut down to a subject. With a few missing, they may be the list that counts."""
    holding = defaultdict(list)
    for number, row in enumerate(whole.table):
        for cell in set(row):
            holding[cell].append(number)
    everyone = {number for number, row in enumerate(whole.table) if any(map(looks_numeric, row))}
    unseen = set(everyone)
    for cells in dict.fromkeys(tuple(row) for sheet in sheets for row in sheet.statements):
        likely = min((holding[cell] for cell in cells), key=len)
        found = [number for number in likely if _is_within(cells, whole.table[number])]
        if not found:
            return False
        unseen.difference_update(found)
    are_extracts = len(unseen) > MOST * len(everyone) and all(sheet.subjects <= whole.subjects for sheet in sheets)
    return not unseen or (are_extracts and all(sheet.shape[0] > 1 for sheet in sheets))


def _is_within(part: tuple[str, ...], row: list[str]) -> bool:
    """Whether the row has these cells, in this order."""
    rest = iter(row)
    return all(cell in rest for cell in part)
