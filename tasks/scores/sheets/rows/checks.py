"""The questions that students' rows raise: cells that are no marks, totals that disagree, and years that differ."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from tasks.core.messages import Message
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.schemas import MAX_POINTS, POINT
from tasks.scores.sheets.columns.fields import MOST, Field
from tasks.scores.sheets.columns.identity import columns_called
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.grid import is_filled
from tasks.scores.sheets.marks import (
    BAD,
    UNSAVED,
    Notation,
    as_out_of,
    as_text,
    is_error,
    looks_numeric,
    provisional_sign,
)
from tasks.scores.sheets.questions import CAUSES_KEPT, MOST_LISTED, Answer, Questions, clipped, listed
from tasks.scores.sheets.rows.outliers import KeptMarks
from tasks.scores.sheets.rows.parsing import ParsedRows
from tasks.scores.sheets.vocabulary import absences, folded, kind_of, not_taken

ROUNDING = POINT // 20
YEAR_OF_CLASS = re.compile(r"[高初中小]?[1-9一二三四五六七八九](年|학년)|[高初中小][1-6一二三]")
MARK_WITH_A_NOTE = re.compile(r"[\d.]+ ?[(（*]")
NO_VALUE = ("#N/A", "#DIV/0!")
BAD_CELLS = Message("What do these cells mean?", kind="bad_cells")
BLANK_CELLS = Message("Where do these students belong?", kind="blank_cells")
EXTRA_CELLS = Message("Have cells slipped out of their columns?", kind="extra_cells")
QUOTE_IT = Answer(Message("Quote a cell that holds the delimiter, or give every column a header."))


class RowChecks:
    def __init__(self, plan: Plan, options: SheetOptions, questions: Questions) -> None:
        self._plan, self._options, self._questions = plan, options, questions
        self._kept = KeptMarks(options)
        self._students = self._overlong = 0
        self._first_overlong: list[int] = []
        self._level = next((level for level in ("year", "class") if level in plan.identity.carried), "")
        """The column that shows the school year."""
        self._years: set[str] = set()

    def see(self, block: ParsedRows) -> None:
        self._students += len(block)
        for cells in block.bad:
            texts = cells.texts[:CAUSES_KEPT].to_pylist()
            for number, (line, text) in enumerate(zip(cells.lines.tolist(), texts, strict=False)):
                untold = len(cells.lines) - len(texts) if number == 0 else 0
                self._ask_about_cell(block, line, cells.column, text, 1 + untold)
        if block.overlong.any():
            beyond = [line for cells in block.bad if cells.column == len(self._plan.fields) for line in cells.lines]
            overlong = block.lines[block.overlong & ~np.isin(block.lines, [*self._options.keep_rows, *beyond])]
            self._overlong += len(overlong)
            self._first_overlong += overlong[: CAUSES_KEPT - len(self._first_overlong)].tolist()
        if self._level and len(self._years) <= MOST_LISTED:
            cells = pc.unique(block.people[self._level]).to_pylist()
            self._years.update(cells if self._level == "year" else map(self._year_of_class, cells))
        if self._plan.totals:
            self._check_totals(block)
        self._check_groups(block)

    def finish(self) -> None:
        if self._overlong < MOST * self._students:  # Some programs end every line with a delimiter.
            for line in self._first_overlong:
                keep = Answer(Message("If the row is right"), {"keep_rows": [line]})
                self._questions.ask(EXTRA_CELLS, Message("it has a cell too many").at(line=line), QUOTE_IT, keep)
        self._check_years()

    def _ask_about_cell(self, block: ParsedRows, line: int, column: int, text: str, count: int) -> None:
        plan, cell = self._plan, clipped(text)
        if column == len(plan.fields):
            cause = Message("it has more cells than the header: {cell!r} is left over", cell=cell)
            self._questions.ask(EXTRA_CELLS, cause.at(line=line), QUOTE_IT, count=count)
            return
        field = plan.fields[column]
        if field in plan.watched:
            question = Message("Are these columns marks?", kind="doubtful_columns")
            cause = Message("{cell!r} is a number in a column that began blank", cell=cell)
            answers = [
                Answer(Message("To score them"), {"also_subjects": [field.flag_name]}),
                Answer(Message("To leave them out"), {"not_subjects": [field.flag_name]}),
            ]
        elif field not in plan.marks:
            question, cause = BLANK_CELLS, Message("it is blank")
            answers = [Answer(Message("Fill in {column} on every row.", column=field.label))]
        else:
            question, (cause, answers) = BAD_CELLS, _explained(text, field.notation)
            if block.points[np.searchsorted(block.lines, line)].max() == BAD and not MARK_WITH_A_NOTE.match(text):
                answers = self._for_row_of_text(line, field, text, answers)
        self._questions.ask(question, cause.at(line=line, column=field.label), *answers, count=count)

    def _for_row_of_text(self, line: int, field: Field, text: str, answers: list[Answer]) -> list[Answer]:
        """Skipping a row that names other subjects would put the marks below it under the wrong ones."""
        titles = {folded(mark.title) for mark in self._plan.marks}
        if folded(text) != folded(field.title) and (folded(text) in titles or kind_of(text) == "subject"):
            return [Answer(Message("Another table seems to start there. Give each a file or worksheet of its own."))]
        if len(self._plan.marks) > 1 and not is_error(text) and (kind_of(text) != "unknown" or looks_numeric(text)):
            return [Answer(Message("For a row that is no student's"), {"skip_rows": [line]}), *answers]
        if text[0].isdigit():
            return answers
        return [*answers, Answer(Message("For a row that is no student's"), {"skip_rows": [line]})]

    def _check_totals(self, block: ParsedRows) -> None:
        """Not where a provisional mark is text to a spreadsheet, nor where an absence leaves a total of 0."""
        marks = np.where(block.points > BAD, block.points, 0)
        for number, (total, parts) in enumerate(self._plan.totals.items()):
            stated, sums = block.stated[:, number], marks[:, parts].sum(axis=1)
            rows = np.flatnonzero((stated > BAD) & (abs(stated - sums) > ROUNDING))
            sat = block.points[rows][:, parts] > BAD
            is_explained = ~sat.any(axis=1) | (~sat.all(axis=1) & (stated[rows] == 0))
            is_explained |= block.provisional[rows].any(axis=1) | self._kept.holds(total.label, stated[rows])
            if total.is_whole:
                is_explained |= abs(stated - sums)[rows] < POINT
            for row in rows[~is_explained][:CAUSES_KEPT]:
                says, computed = as_text(stated[row]), as_text(sums[row])
                cause = Message(
                    "the sheet says {stated}, but the subjects add up to {computed}", stated=says, computed=computed
                )
                self._questions.ask(
                    Message("Is a mark or the total mistyped?", kind="total_disagrees"),
                    cause.at(line=int(block.lines[row]), column=total.label),
                    Answer(Message("Correct whichever is wrong.")),
                    Answer(Message("If the marks are right"), {"keep_marks": [f"{total.label}={says}"]}),
                )

    def _check_groups(self, block: ParsedRows) -> None:
        for field in self._plan.identity.asked.get("group", ())[:1]:
            blank = ~is_filled(block.people["group"]) & ~np.isin(block.lines, self._options.keep_rows)
            for line in block.lines[blank][:CAUSES_KEPT].tolist():
                self._questions.ask(
                    BLANK_CELLS,
                    Message("it is blank").at(line=line, column=field.label),
                    Answer(Message("Fill in {column} on every row.", column=field.label)),
                    Answer(Message("To rank the blanks as one group"), {"keep_rows": [line]}),
                )

    def _year_of_class(self, name: str) -> str:
        """That of 2年1組 or 高一(3)班, and under 年組 that of 2-1."""
        is_year_first = "年" in self._plan.identity.carried["class"].title
        found = YEAR_OF_CLASS.match(folded(name)) or (is_year_first and re.match(r"\d(?=\D)", folded(name)))
        return found[0] if found else ""

    def _check_years(self) -> None:
        identity, years = self._plan.identity, [year for year in self._years if year]
        if len(years) < 2 or "cohort" in identity.asked:
            return
        field = identity.carried[self._level]
        if any(field in columns_called(name, self._plan.fields) for name in self._options.pool):
            return
        apart = Answer(Message("To score each year on its own"), {"cohort_by": field.flag_name})
        if self._level == "class":
            apart = Answer(Message("To score each year on its own, give the years a column of their own."))
        together = Answer(Message("To score them together"), {"pool": [field.flag_name]})
        self._questions.ask(
            Message("Did all these years sit the same exam?", kind="several_years"),
            Message("it holds {values}", values=listed(sorted(years))).at(column=field.label),
            *((together, apart) if "" in self._years or self._plan.students_repeat else (apart, together)),
        )


def _explained(text: str, notation: Notation) -> tuple[Message, list[Answer]]:
    """What is wrong with a score cell, and what would put it right."""
    cell = clipped(text)
    if text == UNSAVED:
        recalculate = Answer(Message("Open the workbook in a spreadsheet, recalculate it and save it."))
        return Message("its formula has no saved value"), [recalculate]
    if is_error(text):
        mend = Answer(Message("Mend the formula. For an absence, leave the cell blank."))
        # A look-up gives #N/A for a student whom it does not find, and a mean of no marks is #DIV/0!.
        not_found = [Answer(Message("If it stands for an absence"), {"absent": [text]})] if text in NO_VALUE else []
        return Message("{cell!r} is a formula's error", cell=cell), [mend, *not_found]
    return Message("{cell!r} is not a mark", cell=cell), _answers(text, notation)


def _answers(text: str, notation: Notation) -> list[Answer]:
    marks = [mark for mark in ".," if replace(notation, decimal=mark, thousands=True).read(text) > BAD]
    if marks:
        ways = [Answer(Message("If the decimal mark is {mark!r}", mark=mark), {"decimal": mark}) for mark in marks]
        return [Answer(Message("Write all numbers one way.")), *ways]
    if looks_numeric(as_out_of(text) if notation.scale else text):
        limits = Message(
            "Marks are below {limit:,}, and in one column all are on one scale, such as %.", limit=MAX_POINTS
        )
        return [Answer(limits)]
    sign = provisional_sign(text)
    if sign and replace(notation, provisional=(sign,)).read(text) > BAD:
        return [Answer(Message("For provisional marks, which are scored but not ranked"), {"provisional": [sign]})]
    correct = Answer(Message("Correct the cell. For an absence, leave it blank."))
    is_noted_absence = folded(re.sub(r"[0\W]+", " ", text)) in absences() - not_taken()  # As in 0 (absent).
    if (any(map(str.isdigit, text)) and not is_noted_absence) or text != clipped(text):
        return [correct]
    return [Answer(Message("For words that mean an absence"), {"absent": [text]}), correct]
