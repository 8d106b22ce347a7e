"""Each subject's full marks and weight, from the flags, the header and the rows that state them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tasks.core.messages import Message
from tasks.scores.options.sheet import EVERY_SUBJECT, SheetOptions
from tasks.scores.schemas import POINT
from tasks.scores.sheets.columns.fields import Field
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.columns.top_rows import states_weights
from tasks.scores.sheets.grid import Row
from tasks.scores.sheets.marks import BAD, Notation, as_text
from tasks.scores.sheets.questions import Answer, Questions
from tasks.scores.sheets.rows.outliers import no_such_subject
from tasks.scores.sheets.vocabulary import folded, labels_row
from tasks.scores.subject_names import find_subject

PERCENT = 100
OUT_OF = re.compile(r"[/(] ?([^)]+)\)?")


class StatedScales:
    """Gathers what the rows that are set aside say about the subjects. Points are in millionths."""

    def __init__(self, plan: Plan, options: SheetOptions, questions: Questions) -> None:
        self._plan, self._options, self._questions = plan, options, questions
        self._full_marks: dict[str, int] = {}
        self._disagreeing: list[tuple[str, int, int]] = []
        self.weights: dict[str, float] = {}
        """Shares are fractions of one."""

    @property
    def has_full_marks(self) -> bool:
        """Whether a row has stated them."""
        return bool(self._full_marks)

    def see(self, row: Row, is_full_marks: bool) -> None:
        """`is_full_marks` where the row is known for that, whatever its label."""
        if row.line < self._plan.header.line and not all(row.cell(field.index) for field in self._plan.marks):
            return  # A fact in the title, which does not line up with the columns.
        out_of = self._without_out_of_signs(row)
        if is_full_marks or out_of or any(labels_row(cell, "full_marks") for cell in row.cells):
            for subject, full in self._numbers(out_of or row, ""):
                if self._full_marks.setdefault(subject, full) != full:
                    self._disagreeing.append((subject, row.line, full))
        elif states_weights(row):
            percents = dict(self._numbers(row, "%"))
            weights = percents or dict(self._numbers(row, ""))
            if self._are_applied(weights):
                return
            whole = PERCENT * POINT if percents or sum(weights.values()) == PERCENT * POINT else POINT
            self.weights = {subject: weight / whole for subject, weight in weights.items()} | self.weights

    def _are_applied(self, weights: dict[str, int]) -> bool:
        """Whether each mark is out of its weight already, and the sheet's own total adds them up as they are."""
        plan = self._plan
        weighted = [number for number, subject in enumerate(plan.subjects) if subject in weights]
        for parts in plan.totals.values():
            if set(parts) >= set(weighted):
                limits = {plan.marks[number]: weights.get(plan.subjects[number], 0) for number in parts}
                if all(field.highest * POINT <= limit for field, limit in limits.items()):
                    return True
        return False

    @staticmethod
    def _without_out_of_signs(row: Row) -> Row | None:
        """For a row of nothing but cells such as /50 or (50), which needs no label."""
        found = [OUT_OF.fullmatch(folded(cell)) for cell in row.cells]
        is_all = all(match or not cell for match, cell in zip(found, row.cells, strict=True))
        return Row(row.line, [match[1] if match else "" for match in found]) if is_all else None

    def _numbers(self, row: Row, scale: str) -> Iterator[tuple[str, int]]:
        key = self._plan.subject_key
        for field, subject in zip(self._plan.marks, self._plan.subjects, strict=True):
            if (number := replace(field.notation, scale=scale).read(row.cell(field.index))) >= 0:
                yield row.cell(key.index) if key else subject, number

    def full_marks(self, subjects: Sequence[str], is_part: bool) -> dict[str, int]:
        """A subject that --full-marks names comes first, then what the sheet says, then the flag's bare number."""
        given = {}
        for name, number in self._options.full_marks.items():
            subject = find_subject(name, subjects) if name else EVERY_SUBJECT
            if subject is None and not is_part:
                raise no_such_subject(name, "full_marks", subjects)
            given[subject] = Notation().read(number)
        for subject, line, full in self._disagreeing:
            if subject not in given:
                self._ask(subject, line, full)
        found: dict[str, int] = {}
        for subject, field in self.columns(subjects):
            for stated in given.get(subject), self._in_sheet(subject, field), given.get(EVERY_SUBJECT):
                if stated is not None:
                    found.setdefault(subject, stated)
        return found

    def _ask(self, subject: str, line: int, full: int) -> None:
        here, above = as_text(full), as_text(self._full_marks[subject])
        self._questions.ask(
            Message("What are the full marks?", kind="full_marks_differ"),
            Message("they are {full} here, but {first} above", full=here, first=above).at(line=line, column=subject),
            Answer(Message("To take those above"), {"full_marks": [f"{subject}={above}"]}),
            Answer(Message("To take the later ones"), {"full_marks": [f"{subject}={here}"]}),
        )

    def columns(self, subjects: Sequence[str]) -> Iterator[tuple[str, Field]]:
        """Each subject with the column that holds its marks."""
        return zip(subjects, self._plan.marks * (len(subjects) if self._plan.subject_key else 1), strict=True)

    def _in_sheet(self, subject: str, field: Field) -> int | None:
        """Marks that are written as 85% or 8 / 10 say it themselves."""
        scale = field.notation.scale
        own = PERCENT * POINT if scale == "%" else Notation().read(scale.removeprefix("/"))
        return own if own > BAD else self._full_marks.get(subject, self._full_marks.get("", field.full_marks))
