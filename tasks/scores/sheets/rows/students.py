"""Tells students from the rows around them, by putting each row that stands out to the policy."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tasks.core.messages import Message
from tasks.core.stats.integers import BLANK, Integers
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.reading import RowAside
from tasks.scores.schemas import POINT
from tasks.scores.sheets import rules
from tasks.scores.sheets.columns.fields import VALUES_SEEN, Field
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.formulas import summing_cells
from tasks.scores.sheets.grid import Grid, Mask, Row
from tasks.scores.sheets.marks import BAD, as_text
from tasks.scores.sheets.questions import CAUSES_SHOWN, Answer, Questions, clipped
from tasks.scores.sheets.rows import policy
from tasks.scores.sheets.rows.facts import OddRow, id_patterns, is_phrase, pattern_of
from tasks.scores.sheets.rows.figures import ROWS_KEPT, Student, StudentsAbove
from tasks.scores.sheets.rows.full_marks import StatedScales
from tasks.scores.sheets.rows.parsing import ParsedRows
from tasks.scores.sheets.rows.policy import Ruling
from tasks.scores.sheets.rules import Fate

ROWS_ASIDE_KEPT = 1000
COPIES_JUDGED = ROWS_ASIDE_KEPT
"""Of a row that is filled down the sheet. The rest, which may be a million, follow those."""
SHORT_ID = 100
LONG_NUMBER = re.compile(r"\w?\d{7,}\w?")
"""A student's id, even where the others have no letter."""


class Doubted(NamedTuple):
    """Rows that follow each other, and are in doubt for one reason."""

    lines: list[int]
    title: str
    ruling: Ruling

    def ask(self, questions: Questions) -> None:
        rule = self.ruling.rule
        cause = Message("{label!r} {reason}", kind=rule.name, label=clipped(self.title), reason=rule.verdict().reason)
        keep = Answer(Message("To score them as they stand"), {"keep_rows": self.lines})
        skip = Answer(Message("To leave them out"), {"skip_rows": self.lines})
        answers = (keep, skip) if self.ruling.guess else (skip, keep)
        text = Message("Do these rows count as students?", kind="doubtful_rows")
        questions.ask(text, cause.at(line=self.lines[0]), *answers, count=len(self.lines))


class Copies:
    """Counts how many lines in a row have been the same."""

    def __init__(self) -> None:
        self._line = self._first_line = 0
        self._contents: object = None

    def count(self, line: int, contents: object) -> int:
        if line != self._line + 1 or contents != self._contents:
            self._first_line, self._contents = line, contents
        self._line = line
        return line - self._first_line + 1


def _labels_at(block: ParsedRows, indices: list[int]) -> Iterator[tuple[int, str, str]]:
    """The line, id and name of each."""
    rows = np.array(indices, np.int64)
    ids, names = (block.people[column].take(rows).to_pylist() for column in ("id", "name"))
    return zip(block.lines[rows].tolist(), ids, names, strict=True)


def _is_placeholder(id: str, ids: Field | None) -> bool:
    """0 among long numbers, as a row of full marks or a scanner's key has."""
    if not ids or not id or id.strip("0"):
        return False
    return not ((ids.marks > 0) & (ids.marks < SHORT_ID)).any()


class StudentFilter:
    """Sees the blocks in order, since what a row is can depend on the students above it."""

    def __init__(self, plan: Plan, grid: Grid, options: SheetOptions, questions: Questions, scales: StatedScales):
        self._plan, self._grid, self._options, self._questions, self._scales = plan, grid, options, questions, scales
        self._kept, self._skipped = set(options.keep_rows), set(options.skip_rows)
        self._summing = summing_cells(grid.formulas)
        self._above = StudentsAbove(len(plan.marks))
        self._first: Student | None = None
        self._footers: list[OddRow] = []
        self._fractional: list[Student] = []
        self._rows_seen = 0
        self._asked: Counter[Ruling] = Counter()
        self._runs: list[Doubted] = []
        self._copies, self._was_student = Copies(), False
        self.aside: list[RowAside] = []
        self.settled: set[int] = set()
        """The lines that are no students', or have been asked about."""
        for row in plan.header.passed_over:
            points = np.array([field.notation.read(row.cell(field.index)) for field in plan.marks], np.int64)
            self._is_student(OddRow(row, points, self._above, plan))

    def students(self, block: ParsedRows) -> Mask:
        grid = self._grid
        unseen = [*self._skipped, *grid.hidden_lines, *grid.struck_lines, *grid.unshown_zero_lines, *self._summing]
        further = [at for at in np.flatnonzero(np.isin(block.lines, unseen)).tolist() if at not in block.odd_rows]
        odd = dict(zip(further, self._rows_at(block, further), strict=True)) | block.odd_rows
        wanted, start = np.ones(len(block), bool), 0
        for index, row in sorted(odd.items()):
            seen = row.line in grid.hidden_lines, row.line in grid.struck_lines, row.line in grid.unshown_zero_lines
            points, is_summing = block.points[index], self._has_summing_formulas(row.line, block.points[index])
            is_told = row.line in self._kept, row.line in self._skipped
            if self._copies.count(row.line, (row.cells, points.tobytes(), seen, is_summing, is_told)) <= COPIES_JUDGED:
                self._admit(block, start, index)
                start = index
                wanted[index] = self._is_student(OddRow(row, points, self._above, self._plan, *seen, is_summing))
                self._was_student = bool(wanted[index])
            else:
                wanted[index] = self._follow(row.line)
            start = start if wanted[index] else index + 1
        self._admit(block, start, len(block))
        top = block.points[: max(VALUES_SEEN - self._rows_seen, 0)]
        fractional = np.flatnonzero(((top > BAD) & (top % POINT > 0)).any(axis=1) & wanted[: len(top)]).tolist()
        self._fractional += [row for row in self._students_at(block, fractional) if not row.is_identified]
        self._rows_seen += len(block)
        return wanted

    def finish(self) -> None:
        if self._plan.marks and not self._plan.subject_key:
            self._look_again()
        for run in self._runs:
            run.ask(self._questions)

    def _look_again(self) -> None:
        """At the rows that stand where summaries do. One class's average may stand anywhere at the top."""
        for student in policy.is_table_below(self._above):
            self._ask_again(student, Ruling(rules.APART))
        self._end_run()
        if self._first:
            ruling = policy.decide_first(self._first, self._above.count, self._plan, self._scales.has_full_marks)
            self._ask_again(self._first, ruling)
        for student in self._fractional:
            if (student.label or len(student.points) > 1) and policy.has_rare_fractions(student.points, self._plan):
                self._ask_again(student, Ruling(rules.SUMMARY_FIGURES))

    def _has_summing_formulas(self, line: int, points: Integers) -> bool:
        if line not in self._summing:
            return False
        filled = {field.index for field, mark in zip(self._plan.marks, points, strict=True) if mark != BLANK}
        return 2 * len(filled & self._summing[line]) > len(filled)

    def _rows_at(self, block: ParsedRows, indices: list[int]) -> Iterator[Row]:
        """As much of an ordinary row as a block keeps: its id and name."""
        identity = self._plan.identity
        for line, id, name in _labels_at(block, indices):
            cells = [""] * len(self._plan.fields)
            if identity.id:
                cells[identity.id.index] = id
            if identity.names:
                cells[identity.names[0].index] = name
            yield Row(line, cells)

    def _admit(self, block: ParsedRows, start: int, end: int) -> None:
        """Takes these rows for students."""
        if start == end:
            return
        for row in self._footers:
            self._ask(row.row.line, row.title, Ruling(rules.UNCLEAR_LABEL, guess=row.is_within_scales))
        self._footers.clear()
        first, *last_few = self._students_at(block, [start, *range(max(start, end - ROWS_KEPT), end)])
        self._above.add(first, block.points[start:end], last_few)
        self._first = self._first or first

    def _students_at(self, block: ParsedRows, indices: list[int]) -> Iterator[Student]:
        identity = self._plan.identity
        usual = id_patterns(identity.id)
        for index, (line, id, name), points in zip(
            indices, _labels_at(block, indices), block.points[indices], strict=True
        ):
            has_odd_id = (
                bool(id and usual and not name) and pattern_of(id) not in usual and not LONG_NUMBER.fullmatch(id)
            )
            has_odd_id = has_odd_id or (not name and _is_placeholder(id, identity.id))
            has_id = bool(id) and not is_phrase(id, usual)
            may_be_a_year = identity.has_both and not name and policy.has_rare_fractions(points, self._plan)
            id_suffices = identity.has_numbered_ids and not has_odd_id and not may_be_a_year
            is_identified = has_id and (bool(name) or id_suffices)
            lacks_id = identity.id is not None and identity.id.fill > 0.9 and not id
            yield Student(line, name or id, is_identified, has_odd_id, lacks_id, points, line - self._rows_seen - index)

    def _follow(self, line: int) -> bool:
        """Gives a copy the fate of the line above."""
        if line - 1 in self.settled:
            self.settled.add(line)
        if self._runs and self._runs[-1].lines[-1] == line - 1:
            self._runs[-1].lines.append(line)
        return self._was_student

    def _is_student(self, odd: OddRow) -> bool:
        line = odd.row.line
        if line in self._skipped:
            ruling: Ruling | None = Ruling(rules.SKIPPED)
        else:
            ruling = None if line in self._kept and not odd.is_above_header else policy.decide(odd)
        if not ruling:
            return True
        rule = ruling.rule
        if rule is rules.ANSWER_KEY and not self._options.subjects:
            self._ask_about_key(odd)
            return False
        if rule.fate is Fate.ASKED and rule is not rules.ANSWER_KEY:
            self._ask(line, odd.title, ruling)
            return ruling.guess
        self.settled.add(line)
        if len(self.aside) < ROWS_ASIDE_KEPT:
            self.aside.append(RowAside(line, clipped(odd.title), rule.verdict()))
        if rule is not rules.SKIPPED:
            self._scales.see(odd.row, is_full_marks=rule is rules.FULL_MARKS)
        if rule.fate in (Fate.SUMMARY, Fate.FOOTER):
            self._end_run()
        if rule.fate is Fate.FOOTER:
            self._footers.append(odd)
        return False

    def _end_run(self) -> None:
        if not self._above.in_run:
            return
        if self._plan.marks and not self._plan.subject_key:
            ends_table = True
            for student in reversed(self._above.last_few[-policy.LONGEST_FOOTER :]):
                ruling = policy.decide_last(student, self._above, self._plan, ends_table)
                self._ask_again(student, ruling)
                ends_table = ends_table and (ruling is not None or student.points.max() <= BAD)
        self._above.end_run()

    def _ask_again(self, student: Student, ruling: Ruling | None) -> None:
        """About a row that had passed for a student's."""
        if ruling and student.line not in self._kept and student.line not in self.settled:
            title = student.label or ", ".join(as_text(mark) for mark in student.points if mark > BAD)
            self._ask(student.line, title, ruling)

    def _ask(self, line: int, title: str, ruling: Ruling) -> None:
        """The first few one by one, and then by the run, so that one answer covers all that a filter hides."""
        self.settled.add(line)
        self._asked[ruling] += 1
        last = self._runs[-1] if self._runs else None
        if self._asked[ruling] <= CAUSES_SHOWN:
            Doubted([line], title, ruling).ask(self._questions)
        elif last and last.ruling == ruling and last.lines[-1] == line - 1:
            last.lines.append(line)
        else:
            self._runs.append(Doubted([line], title, ruling))

    def _ask_about_key(self, key: OddRow) -> None:
        line, columns = key.row.line, tuple(field.flag_name for field in self._plan.marks)
        answers = [Answer(Message("To mark them, give a key"), {"key": None})]
        if key.is_labelled("also_names"):
            answers.append(Answer(Message("If that row is a student's"), {"keep_rows": [line]}))
        answers.append(
            Answer(Message("If they are points already"), {"subjects": None if self._plan.subject_key else columns})
        )
        cause = Message("{label!r} {reason}", label=clipped(key.title), reason=rules.ANSWER_KEY.verdict().reason)
        text = Message("Are these the answers that students chose?", kind="chosen_answers")
        self._questions.ask(text, cause.at(line=line), *answers)
        self.settled.add(line)
