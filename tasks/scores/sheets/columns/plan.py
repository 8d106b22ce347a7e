"""Everything that is decided from the top of a sheet, and then holds for all of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from tasks.core.messages import Message
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.reading import Column, Role, Verdict
from tasks.scores.sheets import rules
from tasks.scores.sheets.columns import doubts
from tasks.scores.sheets.columns.facts import ColumnFacts
from tasks.scores.sheets.columns.fields import MOST, OPEN, Field, survey
from tasks.scores.sheets.columns.header import Header, find_header
from tasks.scores.sheets.columns.identity import Identity, columns_called, find_identity, flagged, no_such_column
from tasks.scores.sheets.columns.layout import Shape
from tasks.scores.sheets.columns.meanings import Meanings
from tasks.scores.sheets.columns.policy import Decision, decide
from tasks.scores.sheets.columns.systems import CourseSystem
from tasks.scores.sheets.grid import Body, Grid
from tasks.scores.sheets.marks import Notation
from tasks.scores.sheets.questions import Questions
from tasks.scores.sheets.vocabulary import is_listed

SHORT_SHEET = 2000
"""Up to this many rows, it costs little to look closely at each one that lacks an id, a name or marks."""


@dataclass(frozen=True)
class Plan:
    header: Header
    fields: list[Field]
    identity: Identity
    decisions: dict[Field, Decision]
    """For the columns that do not say who a student is."""
    subject_key: Field | None
    """The column that names the subject, in a long sheet."""
    totals: dict[Field, list[int]]
    """The columns in which the sheet states a sum, each with the subjects that it adds up, by number."""
    system: CourseSystem | None
    cells_can_slip: bool
    """In text, a stray delimiter moves the rest of its row, so a cell beyond the header is an error."""
    marked: list[Field]
    """The subjects whose points were worked out from answers, and so hold no slips."""
    students_repeat: bool = False
    """Whether the students' several rows have been asked about, or are pooled."""
    optional: frozenset[Field] = frozenset()
    """The subjects whose blanks the sheet's own total passes over."""
    total_weights: Mapping[Field, float] | None = None
    """Where the sheet's own total weights the marks."""

    @cached_property
    def marks(self) -> list[Field]:
        """The subjects of a wide sheet, or the one column of points in a long one."""
        return [
            field for field, decision in self.decisions.items() if decision.is_scored and field is not self.subject_key
        ]

    @cached_property
    def subjects(self) -> list[str]:
        """A name for each of `marks`. Results tell subjects apart by name: Quiz, Quiz 2."""
        labels, names = {field.label for field in self.marks}, dict[str, None]()
        for field in self.marks:
            name, number = field.label, 1
            while name in names or (number > 1 and name in labels):
                number += 1
                name = f"{field.label} {number}"
            names[name] = None
        return list(names)

    @cached_property
    def watched(self) -> list[Field]:
        """Set aside for being blank at the top, which a number further down would prove wrong."""
        empty = [field for field, decision in self.decisions.items() if decision.rule is rules.EMPTY]
        return [field for field in empty if field.kind in OPEN and not field.is_hidden]

    @cached_property
    def roles(self) -> list[Field]:
        """The columns that tell staff from students."""
        return [field for field in self.fields if field.is_text and is_listed(field.title, "role")]

    @cached_property
    def is_form(self) -> bool:
        """Whether each row is what somebody sent in, so that one name twice is likelier one student than two."""
        return any(field.holds_moments or (field.values and is_listed(field.title, "sent_at")) for field in self.fields)

    @cached_property
    def remarks(self) -> list[Field]:
        """The columns of text that say something else about a student."""
        unscored = [field for field, decision in self.decisions.items() if not decision.is_scored]
        return [field for field in unscored if field.values and field.number_share < MOST]

    @property
    def is_short(self) -> bool:
        return len(self.fields[0].cells) <= min(SHORT_SHEET, 100_000 // len(self.fields))

    @property
    def body(self) -> Body:
        merged = list(self.identity.groups)
        if self.subject_key:
            merged += [*self.identity.labels, self.subject_key]
        carried_down, marks = tuple(field.index for field in merged), tuple(field.index for field in self.marks)
        return Body(self.header.last_line, len(self.fields), carried_down, marks)

    @cached_property
    def labels(self) -> list[Field]:
        """The columns in which a row says whose it is. Failing an id or a name, the first may still say Average."""
        return self.identity.labels or [field for field in self.fields[:1] if field not in self.marks]

    @cached_property
    def columns(self) -> list[Column]:
        identity, columns = self.identity, []
        kinds = {field: kind for kind, field in identity.carried.items()}
        for field in self.fields:
            role: Role
            if field in self.decisions:
                decision = self.decisions[field]
                role, verdict = decision.role(field), decision.verdict()
                is_used = role == "subject"
            else:
                role = "id" if field is identity.id else "name" if field in identity.names else "group"
                verdict, is_used = identity.reasons[field].verdict(), identity.reasons[field] is not rules.GROUP
            columns.append(Column(field.title, role, is_used, verdict, field.flag_name, kinds.get(field, "")))
        return columns

    @property
    def verdicts(self) -> list[Verdict]:
        """On the header and the layout."""
        verdicts = [self.header.rule.verdict(), (rules.LONG if self.subject_key else rules.WIDE).verdict()]
        if self.system:
            verdicts.insert(1, rules.COURSE_SYSTEM.verdict([self.system.name]))
        return verdicts


class Planner:
    """Measures the columns, and decides on them. Doubts go to `questions`; what stops the reading is raised."""

    def __init__(self, options: SheetOptions, questions: Questions, is_part: bool) -> None:
        self._options, self._questions, self._is_part = options, questions, is_part
        self.notes: list[Message] = []

    def plan(self, grid: Grid, marked: Mapping[str, int]) -> Plan:
        options = self._options
        header = _widened(find_header(grid.head, options), grid)
        meanings = Meanings(survey(header, grid, options), [row for row in grid.head if row.line > header.last_line])
        fields = [_as_marked(field, marked) for field in meanings.settled()]
        doubts.refuse_shifted_header(fields, options)
        are_columns = bool(options.subjects) and all(columns_called(name, fields) for name in options.subjects)
        told = flagged("subject_column", fields, options) + flagged("points_column", fields, options)
        if not told and options.layout != "long":
            told = flagged("subjects", fields, options) if are_columns else []
            told += self._named("also_subjects", fields, may_lack=True)
        identity = find_identity(fields, told, options)
        shape = Shape(fields, identity, options)
        free = [field for field in fields if field not in identity.reasons or field in told]
        plan = Plan(header, fields, identity, {}, None, {}, meanings.system, bool(grid.delimiter), [])
        self.notes += doubts.unused_classes(identity)
        if long := shape.long_columns(are_columns):
            free = [field for field in fields if field in free or field is long.subject]
            identity = replace(identity, groups=[field for field in identity.groups if field is not long.subject])
            decisions = {field: Decision(rules.LONG if field in long else _unused(field)) for field in free}
            return replace(plan, identity=identity, decisions=decisions, subject_key=long.subject)
        return self._wide(replace(plan, marked=[field for field in free if field.title in marked]), free, shape)

    def _wide(self, plan: Plan, free: list[Field], shape: Shape) -> Plan:
        options, fields = self._options, plan.fields
        left_out = self._named("not_subjects", fields, self._is_part)
        named = flagged("subjects", fields, options) + self._named("also_subjects", fields, self._is_part)
        out_of = [field for name in options.full_marks if name for field in columns_called(name, fields)]
        sheet = ColumnFacts(fields, plan.identity)
        decisions = {}
        for field in free:
            if field in named and field not in left_out:
                decisions[field] = Decision(rules.FLAG)
            elif field in left_out or options.subjects:
                decisions[field] = Decision(rules.NOT_NAMED)
            else:
                decision = decide(field, sheet)
                is_told = decision.is_asked and field in out_of  # Only marks have full marks.
                decisions[field] = Decision(rules.FLAG) if is_told else decision
        if not any(decision.is_scored and not field.is_empty for field, decision in decisions.items()):
            decisions |= {field: each._replace(guess=True) for field, each in decisions.items() if each.is_asked}
        if self._is_part and not options.subjects and not any(len(field.marks) for field in sheet.candidates):
            decisions |= {field: Decision(rules.EMPTY) for field in free if not field.values}  # An unfilled template.
        plan = replace(plan, decisions=decisions)
        doubts.refuse_without_marks(decisions, plan.identity, options, may_be_roster=self._is_part)
        doubts.refuse_second_table(fields, plan.identity, plan.marks)
        doubts.ask_about_columns(decisions, self._questions)
        typed = [field for field in plan.marks if field not in plan.marked]
        doubts.ask_about_chosen_answers(
            [f for f in typed if f not in named and f not in sheet.counted], self._questions
        )
        kept = self._named("keep_scale", fields, self._is_part)
        doubts.ask_which_end_is_best([field for field in typed if field not in kept], self._questions)
        pooled = self._named("pool", fields, may_lack=True)
        students_repeat = doubts.ask_about_terms(shape, plan.identity, decisions, pooled, self._questions)
        if not options.subjects:
            doubts.ask_about_the_total(sheet, decisions, self._questions)
        self.notes += doubts.subjects_in_words(decisions)
        totals = {}
        for field, relation in sheet.relations.items():
            is_sum = relation.kind == "sum" and relation.is_proved and set(relation.parts) <= set(plan.marks)
            if is_sum and field not in left_out and field not in plan.marks:
                # A subject that only the later classes take has no marks yet in the rows that were compared.
                first, last = relation.parts[0].index, relation.parts[-1].index
                later = [
                    m for m in plan.marks if not len(m.marks) and (first < m.index < last or m.index in field.sources)
                ]
                totals[field] = [plan.marks.index(part) for part in (*relation.parts, *later)]
        return replace(
            plan,
            totals=totals,
            students_repeat=students_repeat,
            optional=sheet.optional,
            total_weights=sheet.total_weights(plan.marks),
        )

    def _named(self, flag: str, fields: list[Field], may_lack: bool) -> list[Field]:
        """All the columns that go by the flag's names. One part of an exam may lack what another has."""
        columns = []
        for name in self._options.read(flag):
            found = columns_called(name, fields)
            if not found and not may_lack:
                raise no_such_column(name, flag, fields)
            columns += found
        return columns


def _widened(header: Header, grid: Grid) -> Header:
    """In a workbook, cells beyond the header are columns without one."""
    below = [len(row.cells) for row in grid.head if row.line > header.last_line]
    extra = 0 if grid.delimiter else max(max(below, default=0) - len(header.titles), 0)
    return replace(header, titles=header.titles + [""] * extra, kinds=header.kinds + ["unknown"] * extra)


def _as_marked(field: Field, marked: Mapping[str, int]) -> Field:
    if field.title not in marked:
        return field
    notation = Notation(absent=field.notation.absent)
    return replace(field, kind="item", is_computed=False, full_marks=marked[field.title], notation=notation)


def _unused(field: Field) -> rules.Rule:
    """Why a long sheet's further column is set aside."""
    if field.is_empty:
        return rules.EMPTY
    if field.is_text:
        return rules.TEXT
    if field.kind in OPEN:
        return rules.NOT_LIKE_MARKS if field.is_constant else rules.NOT_NAMED
    return rules.RESULT if field.kind in ("total", "derived") else rules.NO_MARK
