"""Finds the header among titles and comments, with the further rows that it takes."""

from dataclasses import dataclass
from itertools import pairwise

from tasks.core.messages import Place, WayOut
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.sheets import rules
from tasks.scores.sheets.columns.titles import joined_kind, joined_title, stacked
from tasks.scores.sheets.columns.top_rows import TopRows, is_word, known_words, names_someone, numbers_in, uncommented
from tasks.scores.sheets.grid import HEAD_ROWS, MAX_COLUMNS, Row
from tasks.scores.sheets.marks import plain_number
from tasks.scores.sheets.questions import Refusal, clipped
from tasks.scores.sheets.vocabulary import PERSONAL, Kind, kind_of, labels_row, words_of

MAX_HEADER_ROWS = 4
FEWEST_QUESTIONS = 3
FEWEST_HEADERLESS = 4
"""Fewer rows than this do not show that the first is like the others."""


@dataclass(frozen=True)
class Header:
    line: int
    """0 where the sheet has none."""
    last_line: int
    titles: list[str]
    kinds: list[Kind]
    rows: list[Row]
    passed_over: list[Row]
    """The rows above the body that hold numbers, and are no part of the titles."""
    rule: rules.Rule
    has_comments: bool
    """Whether a row that starts with # is a comment."""


def find_header(head: list[Row], options: SheetOptions) -> Header:
    # The sheet may go on below a full head, whose last row so stays to show where the body starts.
    skipped = set(options.skip_rows) - {row.line for row in head[HEAD_ROWS - 1 :]}
    head, line = [row for row in head if row.line not in skipped], options.header_row
    if not head:
        raise Refusal("there is nothing on line {line} or below.", line=line) if line else Refusal("it is empty.")
    if line and head[0].line != line:
        next_line = WayOut("Take the next line", {"header_row": head[0].line})
        raise Refusal("it is blank, and so is no header.", next_line, place=Place(line=line))
    if len(options.columns) > MAX_COLUMNS:
        raise Refusal("it names over {limit:,} columns.", limit=MAX_COLUMNS, place=Place(flag="columns"))
    head = head if options.columns else _with_index_title_raised(head)
    top = TopRows(head)
    if options.columns:
        return _supplied(top, line, list(options.columns), rules.GIVEN_HEADER)
    row = head[0] if line else _commented_header(top) or top.likeliest() or _numbered_questions(top)
    if not row:
        return _missing_header(top, options)
    rows = _with_further_rows(top, row)
    stating = [row for row in rows[:-1] if _states_full_marks(row)]
    columns = stacked([row for row in rows if row not in stating])
    above = [row for row in head if row.line < rows[0].line and not top.is_comment(row) and numbers_in(row)]
    rule = rules.GIVEN_HEADER if line else rules.HEADER
    return Header(
        line=rows[0].line,
        last_line=_line_before_body(head, _last_line(head, rows[-1])),
        titles=[joined_title(parts) for parts in columns],
        kinds=[joined_kind(parts) for parts in columns],
        rows=rows,
        passed_over=above + stating,
        rule=rules.STACKED_HEADER if len(rows) > 1 else rule,
        has_comments=top.has_comments,
    )


def _with_index_title_raised(head: list[Row]) -> list[Row]:
    """A pivot table has Name in a row of its own, under the row that names the subjects. The two become one."""
    for index, (upper, lower, first) in enumerate(zip(head[:MAX_HEADER_ROWS], head[1:], head[2:], strict=False)):
        if len(lower.cells) >= min(len(upper.cells), len(first.cells)) or numbers_in(lower) or numbers_in(upper):
            continue
        if all(kind_of(cell) in PERSONAL - {"counter"} for cell in lower.cells) and not names_someone(upper):
            joined = Row(upper.line, lower.cells + upper.cells[len(lower.cells) :])
            return [*head[:index], joined, *head[index + 2 :]]
    return head


def _supplied(top: TopRows, line: int, titles: list[str], rule: rules.Rule) -> Header:
    kinds, replaced = [kind_of(title) for title in titles], top.rows[:1] if line else []
    return Header(line, _line_before_body(top.rows, line), titles, kinds, replaced, [], rule, top.has_comments)


def _states_full_marks(row: Row) -> bool:
    return bool(numbers_in(row)) and labels_row(next(filter(None, row.cells)), "full_marks")


def _last_line(head: list[Row], last_row: Row) -> int:
    """Official forms number their columns in a row under the titles."""
    below = [row for row in head if row.line > last_row.line]
    if len(below) > 1 and _counts_along(below[0]) and len(below[0].cells) >= len(last_row.cells) - 1:
        has_names = any(map(is_word, below[1].cells))
        return below[0].line if has_names else last_row.line
    return last_row.line


def _counts_along(row: Row) -> bool:
    cells = [cell.strip("()-") for cell in row.cells if cell]
    return len(cells) >= FEWEST_QUESTIONS and cells == [str(number) for number in range(1, len(cells) + 1)]


def _line_before_body(head: list[Row], header_line: int) -> int:
    """A header may take several lines of a text file, and only the next row shows how many."""
    below = [row.line for row in head if row.line > header_line]
    if not below:
        raise Refusal("there are no students below the header on line {line}.", line=header_line)
    return below[0] - 1


def _commented_header(top: TopRows) -> Row | None:
    """The last comment above the students, unless another row is better. A title is not, nor a student with words."""
    comments = [row for row in top.above_students if top.is_comment(row) and top.can_head(row) and top.spans_table(row)]
    if not comments:
        return None
    if rival := top.likeliest():
        is_plausible = known_words(rival) > 0 or not names_someone(comments[-1])
        if names_someone(rival) or (top.spans_table(rival) and rival.cell(0) and is_plausible):
            return None
    return comments[-1]


def _numbered_questions(top: TopRows) -> Row | None:
    """A row such as ,1a,1b,2,3,Total, which has a word or a blank that a student's row would not."""
    for row in reversed([*top.above_students, top.first_student]):
        questions = list(filter(None, (words_of("question").fullmatch(row.cell(column)) for column in top.numeric)))
        numbers = [int(question[1]) for question in questions]
        are_distinct = len({question[0] for question in questions}) == len(questions)
        count_up = numbers == sorted(numbers) and set(numbers) == set(range(1, len(set(numbers)) + 1))
        stands_out = top.words_over_numbers(row) or (not row.cell(0) and top.rows[-1].cell(0))
        if len(numbers) >= FEWEST_QUESTIONS and are_distinct and count_up and stands_out:
            return row
    return None


def _with_further_rows(top: TopRows, row: Row) -> list[Row]:
    """The rows below it that split its columns, and as few rows above it as tell them apart."""
    index, rows = top.rows.index(row), [uncommented(row)]
    for below in top.rows[index + 1 : index + MAX_HEADER_ROWS]:
        if not _continues(top, rows, below):
            break
        rows.append(below)
    above = top.rows[max(index - MAX_HEADER_ROWS + len(rows), 0) : index]
    for start in range(len(above), -1, -1):
        stack = above[start:] + rows
        if not top.is_comment(stack[0]) and not _is_incomplete(top, stack):
            return stack
    return rows


def _continues(top: TopRows, rows: list[Row], below: Row) -> bool:
    """A lower row of the header leaves the student's columns blank, or repeats their titles."""
    if top.is_comment(below) or below.cells == rows[-1].cells or labels_row(below.cell(0), "summary"):
        return False
    personal = [index for index, parts in enumerate(stacked(rows)) if joined_kind(parts) in PERSONAL]
    if any(below.cell(column) not in ("", rows[0].cell(column)) for column in personal or [0]):
        return False
    if personal and _counts_along(below):
        return True
    cells = [below.cell(column) for column in top.numeric if below.cell(column)]
    if not _is_incomplete(top, rows):
        return all(map(is_word, cells)) and any(kind_of(cell) in ("derived", "subject") for cell in cells)
    words = sum(map(is_word, cells))
    return words == len(cells) or {"1", "2"} <= set(cells) or 2 * words > len(cells)


def _is_incomplete(top: TopRows, rows: list[Row]) -> bool:
    """Whether some column of numbers has no title yet, or the same as another."""
    columns = stacked(rows)
    titles = [tuple(columns[index]) if index < len(columns) else () for index in top.numeric if index]
    marks = [title for title in titles if not title or joined_kind(list(title)) not in ("derived", "other")]
    return not all(marks) or len(set(marks)) < len(marks)


def _missing_header(top: TopRows, options: SheetOptions) -> Header:
    """Calls the columns by their places where the first row is plainly a student's, and otherwise asks."""
    first = top.first_student
    titles = [f"column {index + 1}" for index in range(max(len(row.cells) for row in top.rows))]
    above = [
        row.line for row in top.above_students if not (row is first or top.is_comment(row) or _starts_alike(row, first))
    ]
    is_student = _is_like_the_others(first, top)
    if is_student and not above and len(top.rows) >= FEWEST_HEADERLESS:
        return _supplied(top, 0, titles, rules.NO_HEADER)
    skip = {"skip_rows": sorted([*options.skip_rows, *above])} if above else {}
    name_them = WayOut("If that line is a student's, name the columns", {**skip, "columns": titles})
    take_it = WayOut("If that line is the header", {"header_row": first.line})
    ways_out = (name_them, take_it) if is_student else (take_it, name_them)
    cell = clipped(next(filter(None, first.cells), ""))
    raise Refusal(
        "there is no header above line {line}, which starts with {cell!r}.", *ways_out, line=first.line, cell=cell
    )


def _starts_alike(row: Row, student: Row) -> bool:
    """With an id as long as that student's, and more after it, as an absentee's row does."""
    own, other = row.cell(0), student.cell(0)
    return own.isdecimal() and other.isdecimal() and len(own) == len(other) and len(row.cells) > 1


def _is_like_the_others(first: Row, top: TopRows) -> bool:
    """A header may hold numbers too, such as dates or questions, but those rise evenly or dwarf the marks."""
    others = [row for row in top.rows if row.line > first.line]
    if not top.numeric or top.words_over_numbers(first) or _has_titles(first, others):
        return False
    numbers = [plain_number(first.cell(column)) for column in top.numeric]
    steps = {round(right - left, 6) for left, right in pairwise(numbers)}
    if len(steps) == 1 and min(steps) > 0 and (len(numbers) > 2 or numbers in ([0, 1], [1, 2])):
        return False
    for column, number in zip(top.numeric, numbers, strict=True):
        if others and number > 2 * max(plain_number(row.cell(column)) for row in others):
            return False
    return True


def _has_titles(first: Row, others: list[Row]) -> bool:
    """Whether it lacks a first cell that the others have, or has a header's word that none of them has."""
    if not first.cell(0) and all(row.cell(0) for row in others):
        return True
    return bool(known_words(first)) and not any(map(known_words, others))
