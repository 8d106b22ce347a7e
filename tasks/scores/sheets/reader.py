"""From a file to batches of marks: plan from the top of the sheet, parse its blocks, keep the students' rows."""

from collections.abc import Iterator, Mapping
from functools import partial

from tasks.core.engines import BlockMap, Progress
from tasks.core.errors import BadInput
from tasks.core.messages import Message, first_few
from tasks.core.storage import Location
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.reading import RowAside, SheetReading
from tasks.scores.schemas import POINT, Marks
from tasks.scores.sheets.columns.plan import Plan, Planner
from tasks.scores.sheets.files import SheetFile
from tasks.scores.sheets.grid import Grid
from tasks.scores.sheets.questions import Questions, Refusal, listed
from tasks.scores.sheets.rows.checks import RowChecks
from tasks.scores.sheets.rows.full_marks import StatedScales
from tasks.scores.sheets.rows.long import LongSheet
from tasks.scores.sheets.rows.outliers import KeptMarks, Spread, ask_about_marks
from tasks.scores.sheets.rows.parsing import ParsedRows, parse_rows
from tasks.scores.sheets.rows.students import StudentFilter
from tasks.scores.sheets.rows.wide import WideSheet
from tasks.scores.sheets.vocabulary import is_traditional, language_of


class SheetReader:
    reading: SheetReading
    """There once the batches are exhausted."""

    def __init__(
        self,
        source: Location,
        options: SheetOptions,
        is_part: bool = False,
        grid: Grid | None = None,
        marked: Mapping[str, int] | None = None,
    ) -> None:
        """One part of an exam may be a roster, and may lack a column that a flag names.

        `grid` holds the source's cells, for a caller that has opened it already. `marked` gives the full marks of the
        columns in it whose points were worked out from answers.
        """
        self._source, self._options, self._is_part, self._grid = source, options, is_part, grid
        self._marked = marked or {}
        self._questions = Questions(options)

    def batches(self, map: BlockMap, progress: Progress) -> Iterator[Marks]:
        """One or more, in the sheet's order. They count only if no BadInput follows them."""
        plan = None
        try:
            grid = self._grid or SheetFile(self._source).grid(self._options)
            planner = Planner(self._options, self._questions, self._is_part)
            plan = planner.plan(grid, self._marked)
            yield from self._batches(grid, plan, planner.notes, map, progress)
        except BadInput as refusal:
            refusal.message = refusal.message.at(file=str(self._source))
            refusal.args = (refusal.message,)
            if plan and isinstance(refusal, Refusal):
                refusal.columns, refusal.verdicts = plan.columns, plan.verdicts
            raise

    def _batches(
        self, grid: Grid, plan: Plan, notes: list[Message], map: BlockMap, progress: Progress
    ) -> Iterator[Marks]:
        """After a doubt it reads on, only to ask about the others with it."""
        options, questions = self._options, self._questions
        scales = StatedScales(plan, options, questions)
        rows, checks = StudentFilter(plan, grid, options, questions, scales), RowChecks(plan, options, questions)
        sheet = (
            LongSheet(plan, options, questions, self._is_part)
            if plan.subject_key
            else WideSheet(plan, options, questions)
        )

        def students() -> Iterator[ParsedRows]:
            for lines, parsed in grid.read_body(plan.body, partial(parse_rows, plan), map, progress):
                block = parsed.moved(lines)
                block = block.where(rows.students(block))
                if len(block):
                    checks.see(block)
                    yield block

        for batch in sheet.batches(students()):
            if not questions:
                yield batch
        rows.finish()
        checks.finish()
        grid.ask(plan.body, questions, rows.settled)
        subjects = [spread.subject for spread in sheet.spreads]
        full_marks = scales.full_marks(subjects, self._is_part)
        self._ask_about_marks(plan, sheet.spreads, full_marks)
        questions.refuse_if_any()
        if not sheet.students or (plan.marks and not any(spread.has_marks for spread in sheet.spreads)):
            raise Refusal("it has no student with a mark.")
        titles, names = [*plan.header.titles, *subjects], [name for f in plan.identity.names for name in f.values]
        language, weights = language_of(titles), plan.total_weights or {}
        self.reading = SheetReading(
            form=grid.form,
            layout=sheet.layout,
            header_line=plan.header.line,
            language=language,
            is_traditional=language == "zh" and is_traditional([*titles, *names]),
            columns=plan.columns,
            subjects=subjects,
            students=sheet.students,
            ids=sheet.ids,
            notes=[*grid.notes, *notes, *sheet.notes, *_notes(rows.aside, sheet.spreads)],
            warnings=[],
            verdicts=plan.verdicts,
            rows_aside=rows.aside,
            full_marks={subject: full / POINT for subject, full in full_marks.items()},
            weights=scales.weights,
            total_weights={name: weights[field] for name, field in scales.columns(subjects) if field in weights},
            optional=[name for name, field in scales.columns(subjects) if field in plan.optional],
            in_percent=[subject for subject, field in scales.columns(subjects) if field.notation.scale == "%"],
        )

    def _ask_about_marks(self, plan: Plan, spreads: list[Spread], full_marks: dict[str, int]) -> None:
        if not self._is_part:
            subjects = [spread.subject for spread in spreads]
            KeptMarks(self._options).refuse_unknown([*subjects, *(total.label for total in plan.totals)])
        for spread in spreads:
            if spread.subject not in self._marked:
                column = plan.marks[0].label if plan.subject_key else spread.subject
                ask_about_marks(spread, full_marks.get(spread.subject), bool(plan.system), column, self._questions)


def _notes(aside: list[RowAside], spreads: list[Spread]) -> list[Message]:
    """A comment is passed over without a word."""
    rows = [row for row in aside if not row.label.startswith("#")]
    told = []
    for row in rows:
        note = Message("{label} is not a student, and is set aside", kind="row_set_aside", label=row.label)
        told.append(note.at(line=row.line))
    notes = [Message.of(note) for note in first_few(told)]
    if empty := [spread.subject for spread in spreads if not spread.has_marks]:
        notes.append(Message("nobody has a mark in {subjects}", kind="nobody_sat", subjects=listed(empty)))
    return notes
