"""The top of a sheet of answers: its header, the students below that, and the rows that hold a key of its own."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from tasks.core.errors import BadInput
from tasks.core.messages import Place, WayOut, first_few
from tasks.core.text import squeezed
from tasks.scores.answers.choices import MARKED, looks_chosen, plain
from tasks.scores.answers.key import COLUMNS, Entry, Item, column_of, key_of
from tasks.scores.options import SheetOptions
from tasks.scores.schemas import POINT
from tasks.scores.sheets.columns.header import find_header
from tasks.scores.sheets.columns.titles import joined_title, stacked
from tasks.scores.sheets.grid import HEAD_ROWS, Body, Grid, Row, matches, trimmed
from tasks.scores.sheets.marks import Notation, looks_numeric
from tasks.scores.sheets.vocabulary import absences, kind_of, labels_row, row_pattern

LABEL_COLUMNS = 6
"""A row says what it is within this many cells."""
PERSONAL = ("id", "roll", "login", "name", "name_part")
MAY_BE_ITEMS = ("assessment", "item", "unknown")
"""The kinds of header that an item can have, unless a key names it."""
CHOSEN_SHARE = 0.8
FEWEST_ITEMS = FEWEST_CELLS = 3
ENOUGH_CELLS = 5
"""From this many, what a column's cells have in common is no accident."""
QUESTION = re.compile(r"(q|question|item|[設小]?問題?|第)?[\d.()-]+[a-z問题題]?")


@dataclass(frozen=True)
class KeyRow:
    holds: str
    """One of the key's COLUMNS."""
    row: Row
    label_column: int
    """The cell that says what the row is. Of several, the nearest to the items."""
    items: range

    @property
    def is_certain(self) -> bool:
        """Weight, Marks or Section may head any row. Answer is certain only above letters."""
        label = self.row.cell(self.label_column)
        if self.holds == "answer":
            return labels_row(label, "answer_key") or any(_is_letter(self.row.cells[place]) for place in self.items)
        return labels_row(label, "full_marks")

    def cell(self, column: int) -> str:
        return self.row.cell(column) if column in self.items else ""


@dataclass(frozen=True)
class Top:
    line: int
    """The header's first line, or 0 where --columns stands in for it."""
    parts: list[list[str]]
    """Each column's header cells, from the top down."""
    rows: list[Row]
    """The first rows below the header, less those of the key."""
    key_rows: list[KeyRow]
    header_rows: list[Row]
    item_columns: range = range(0)
    """Those that are items whatever they look like, since the sheet lists them as such."""

    @cached_property
    def titles(self) -> list[str]:
        return [joined_title(parts) for parts in self.parts]

    @cached_property
    def _given(self) -> list[list[str]]:
        rows = [row.cells for row in self.rows if not row.is_comment and row.cells != self.titles]
        students = [cells for cells in rows if not any(map(_is_summary, cells[:LABEL_COLUMNS]))]
        empty = {""} | {cell for cell in set().union(*students) if plain(cell) in absences()}
        return [[cell for cell in column if cell not in empty] for column in zip_longest(*students, fillvalue="")]

    def given(self, column: int) -> list[str]:
        """What the first students have there, without blanks and absences."""
        return self._given[column] if column < len(self._given) else []

    def name(self, column: int) -> str:
        """Its lowest header cell."""
        return self.parts[column][-1] if self.parts[column] else ""

    def holds_choices(self, column: int) -> bool:
        cells = self.given(column)
        is_open = bool(self.name(column)) and kind_of(self.name(column)) in MAY_BE_ITEMS
        return is_open and bool(cells) and sum(map(looks_chosen, cells)) >= CHOSEN_SHARE * len(cells)

    def key_row(self, holds: str) -> KeyRow | None:
        return next((row for row in self.key_rows if row.holds == holds), None)


def _is_summary(cell: str) -> bool:
    return not looks_chosen(cell) and labels_row(cell, "summary")


def answer_columns(grid: Grid, options: SheetOptions) -> list[str]:
    """The headers of the columns that look like chosen answers, to type a key against."""
    top = top_of(grid, options, key_rows_of(grid, options))
    titles = [title for column, title in enumerate(top.titles) if top.holds_choices(column)]
    return titles if len(titles) > 1 else []


def top_of(grid: Grid, options: SheetOptions, key_rows: list[KeyRow], items: Collection[str] = ()) -> Top:
    """`items` are the names that a key gives, squeezed. They show the header where nothing else does."""
    key_lines = {each.row.line for each in key_rows}
    head = [row for row in grid.head if row.line not in key_lines]
    cells = {cell for row in head for cell in row.cells}
    # The header is found as the words above the numbers, so choices stand in as numbers.
    letters = {cell for cell in cells if looks_chosen(cell) and not looks_numeric(cell) and not _is_word(cell)}
    as_marks = [Row(row.line, ["1" if cell in letters else cell for cell in row.cells]) for row in head]
    names = {cell for cell in cells if squeezed(cell) in items}
    try:
        header = find_header(as_marks, options)
    except BadInput:
        if not names:
            raise
        header = None

    if header and (options.columns or not names or _is_sure(header.titles, items)):
        lines = {row.line for row in header.rows}
        rows = [row for row in head if row.line in lines]
        parts = stacked(rows) if rows and not options.columns else [[title] for title in header.titles]
        return Top(header.line, parts, [row for row in head if row.line > header.last_line], key_rows, rows)
    naming = max(head, key=lambda row: len(names.intersection(row.cells)))
    return Top(naming.line, stacked([naming]), [row for row in head if row.line > naming.line], key_rows, [naming])


def _is_sure(titles: list[str], items: Collection[str]) -> bool:
    return any(squeezed(title) in items or kind_of(title) in PERSONAL for title in titles)


def _is_word(cell: str) -> bool:
    """ID and AGE are spelled with options."""
    return kind_of(cell) != "unknown"


def key_rows_of(grid: Grid, options: SheetOptions, takes_names: bool = True) -> list[KeyRow]:
    """The rows that give the items' answers or points, and with those their subjects, sections and sets.

    Key is also a surname. Without `takes_names`, a row of that label is always left for the reader to ask about.
    """
    rows = [row for row in grid.head if row.line not in (*options.keep_rows, *options.skip_rows)]
    found = [each for each in map(_key_row, rows) if each]
    if not any(each.holds == "answer" for each in found) and _may_end_in_key(grid):
        found += [each for each in map(_key_row, _labelled_further_down(grid, options)) if each]
    found = [
        each for each in found if not _may_be_student(each, rows, takes_names) and not _may_be_full_marks(each, rows)
    ]
    certain = [each for each in found if each.is_certain]
    if not certain:
        return []
    answer_lines = [each.row.line for each in certain if each.holds == "answer"]
    rows_of_key = []
    for each in found:
        is_beside_answers = any(abs(each.row.line - line) < len(COLUMNS) for line in answer_lines)
        is_heading = each.holds in ("subject", "section", "set")
        if each.is_certain or is_heading or (each.holds == "points" and is_beside_answers):
            rows_of_key.append(each)
    return rows_of_key


def _key_row(row: Row) -> KeyRow | None:
    """The items follow the label, or in a sheet that has the students' names last, come before it."""
    if found := _label(row.cells):
        return KeyRow(found[0], row, found[1], range(found[1] + 1, len(row.cells)))
    last = len(row.cells) - 1
    found = _label(row.cells[::-1], within=1)
    if found and all(looks_numeric(cell) or looks_chosen(cell) for cell in row.cells[:last] if cell):
        return KeyRow(found[0], row, last, range(last))
    return None


def _label(cells: list[str], within: int = LABEL_COLUMNS) -> tuple[str, int] | None:
    """Which of a key's columns the row stands for, and the last cell that says so. A header is no such row."""
    first = next(filter(None, cells))
    labels = {}
    for column, cell in enumerate(cells[:within]):
        if not cell or looks_numeric(cell):
            continue
        if labels_row(cell, "answer_key"):
            labels[column] = "answer"
        elif labels_row(cell, "full_marks") or labels_row(cell, "weights"):
            labels[column] = "points"
        elif cell is first and column_of(cell) not in ("", "item"):
            labels[column] = column_of(cell)
    if len(set(labels.values())) != 1:
        return None
    last = max(labels)
    rest = [cell for cell in cells[last + 1 :] if cell]
    names_students = any(kind_of(cell) in PERSONAL for cell in (*cells[:LABEL_COLUMNS], *cells[-LABEL_COLUMNS:]))
    heads_answers = any(labels_row(cell, "answer_key") or kind_of(cell) == "points" for cell in rest[:LABEL_COLUMNS])
    return (labels[last], last) if rest and not names_students and not heads_answers else None


def _may_be_student(key_row: KeyRow, rows: Sequence[Row], takes_names: bool) -> bool:
    """Key is no name among ids. Among names it is a key if it has letters and no id, and comes first or last."""
    row, label = key_row.row, key_row.row.cell(key_row.label_column)
    if not labels_row(label, "also_names"):
        return False
    beside = (cell for column, cell in enumerate(row.cells) if column not in key_row.items)
    has_id = any(cell.strip("0") and squeezed(cell) != squeezed(label) for cell in beside)
    others = [other.cell(key_row.label_column) for other in rows if other is not row]
    if 2 * sum(any(map(str.isdigit, cell)) for cell in others) > len(others) and not has_id:
        return False
    has_letters = any(_is_letter(row.cells[column]) for column in key_row.items)
    chosen = [other.line for other in rows if other is not row and any(map(_is_letter, other.cells[1:]))]
    is_among_them = bool(chosen) and min(chosen) < row.line < max(chosen)
    return not takes_names or has_id or not has_letters or is_among_them


def _may_be_full_marks(key_row: KeyRow, rows: Sequence[Row]) -> bool:
    """Numbers that nobody passes. Among chosen answers, somebody would have picked a later one than the key's."""
    read, columns = Notation().read, [column for column in key_row.items if key_row.cell(column)]
    limits = {column: read(key_row.cell(column)) for column in columns}
    if key_row.holds != "answer" or not limits or min(limits.values()) <= 0 or max(limits.values()) <= POINT:
        return False
    below = [row for row in rows if row.line > key_row.row.line]
    is_passed = any(read(row.cell(column)) > limit for row in below for column, limit in limits.items())
    return len(below) >= ENOUGH_CELLS and not is_passed


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell.isalpha()


def _may_end_in_key(grid: Grid) -> bool:
    """Whether the sheet goes on beyond its head, in rows of choices."""
    if len(grid.head) < HEAD_ROWS:
        return False
    cells = [cell for row in grid.head[-FEWEST_ITEMS:] for cell in row.cells[LABEL_COLUMNS // 2 :] if cell]
    return bool(cells) and sum(map(looks_chosen, cells)) >= CHOSEN_SHARE * len(cells)


def _labelled_further_down(grid: Grid, options: SheetOptions) -> list[Row]:
    rows = grid.sample(Body(grid.head[-1].line, max(len(row.cells) for row in grid.head)))
    pattern = row_pattern("answer_key", "full_marks")
    labelled = np.any([matches(trimmed(cells), pattern) for cells in rows.columns[:LABEL_COLUMNS]], axis=0)
    settled = (*options.keep_rows, *options.skip_rows)
    return [row for row in rows.where(labelled).as_list() if row.line not in settled]


def own_key(top: Top, options: SheetOptions) -> dict[Item, int]:
    """The items of the key in the sheet's own rows, and the column of each."""
    _refuse_second_rows(top, options)
    answers, points = top.key_row("answer"), top.key_row("points")
    if answers:
        columns = [column for column in _open_columns(top) if answers.cell(column)]
    else:
        columns = _marked_columns(top, points, options) if points else []
    if not columns:
        return {}
    entries = [_entry(top, column) for column in columns]
    repeated = Counter((entry.cells.get("subject"), entry.cells["item"]) for entry in entries)
    for column, entry in zip(columns, entries, strict=True):
        if repeated[entry.cells.get("subject"), entry.cells["item"]] > 1:
            entry.cells["item"] = top.titles[column]
    key = key_of(entries, is_marked=not answers)
    by_name = {(entry.cells["subject"], entry.cells["item"]): at for entry, at in zip(entries, columns, strict=True)}
    return {item: by_name[item.subject, item.name] for item in key.items}


def _open_columns(top: Top) -> list[int]:
    """Those that may be items. A form gives its key's row a time and a score, as it does any other."""
    kinds = (kind_of(top.name(column)) for column in range(len(top.parts)))
    closed = (*PERSONAL, "counter", "group", "points", "grade", "total", "derived")
    columns = [column for column, kind in enumerate(kinds) if kind not in closed]
    return [column for column in columns if kind_of(top.titles[column]) != "other" or _is_answered(top, column)]


def _is_answered(top: Top, column: int) -> bool:
    """An item's header may be its whole question, and end in a word such as time."""
    answers = top.key_row("answer")
    return answers is not None and looks_chosen(answers.cell(column))


def _entry(top: Top, column: int) -> Entry:
    *above, name = top.parts[column] or [f"column {column + 1}"]
    cells = {"item": name}
    for heading in above:
        is_subject = kind_of(heading) == "subject" and "subject" not in cells
        cells["subject" if is_subject else "section"] = heading
    for key_row in top.key_rows:
        cells[key_row.holds] = key_row.cell(column)
    row = top.key_row("answer") or top.key_rows[0]
    return Entry(row.row.line, cells)


def _marked_columns(top: Top, points: KeyRow, options: SheetOptions) -> list[int]:
    """Those that hold right and wrong. A flag that names a column says that it holds points."""
    named = set(map(squeezed, (*options.subjects, *options.also_subjects)))
    worths = {column: Notation().read(points.cell(column)) for column in _open_columns(top)}
    columns = [column for column, worth in worths.items() if worth > 0 and squeezed(top.titles[column]) not in named]
    filled = [column for column in columns if top.given(column)]
    marked = [column for column in filled if kind_of(top.name(column)) != "subject" and are_marked(top.given(column))]
    with_signs = [column for column in marked if not all(map(looks_numeric, top.given(column)))]
    weighted = [column for column in marked if worths[column] > POINT and column not in with_signs]

    if len(marked) < len(filled):
        if len(weighted) > 1 and all(len(top.given(column)) >= ENOUGH_CELLS for column in weighted):
            titles = [top.titles[column] for column in weighted]
            raise BadInput(
                "{columns} hold only 1 and 0, and are worth more. If 1 means right, write ○ and ×, or the points.",
                WayOut("If they hold points", {"also_subjects": [*options.also_subjects, *titles]}),
                place=Place(line=points.row.line),
                columns=first_few(titles),
            )
        return with_signs
    are_questions = all(QUESTION.fullmatch(squeezed(top.name(column))) for column in marked)
    if with_signs or (weighted and len(marked) > 1) or (are_questions and len(marked) >= FEWEST_ITEMS):
        return columns
    return []


def are_marked(cells: Iterable[str]) -> bool:
    """Whether there are cells, and each says right or wrong. Two slips of the pen are asked about later."""
    distinct = set(cells)
    others = {cell for cell in distinct if not MARKED.read(cell)}
    return len(others) < len(distinct) and len(others) <= 2 and not any(map(_is_mark_or_option, others))


def _is_mark_or_option(cell: str) -> bool:
    return looks_numeric(cell) or looks_chosen(cell)


def _refuse_second_rows(top: Top, options: SheetOptions) -> None:
    for other in top.key_rows:
        first = top.key_row(other.holds)
        if first and other.row.cells != first.row.cells:
            later = [each.row.line for each in top.key_rows if each is not top.key_row(each.holds)]
            raise BadInput(
                "it has a second key, which differs from that on line {line}. "
                "Put each version of the exam in a sheet of its own.",
                WayOut("To mark everyone by the first", {"skip_rows": [*options.skip_rows, *later]}),
                place=Place(line=other.row.line),
                line=first.row.line,
            )
