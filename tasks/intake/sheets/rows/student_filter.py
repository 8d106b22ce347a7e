"""Tells students from the rows around them, by putting each doubtful row to the tables of rules."""

from collections.abc import Iterable

import numpy as np

from tasks.intake.sheets.columns.plan import Plan
from tasks.intake.sheets.findings import Addition, Findings, Problem, clipped
from tasks.intake.sheets.grid import Mask, Row
from tasks.intake.sheets.marks import BAD
from tasks.intake.sheets.refusal import Refusal
from tasks.intake.sheets.rows.edge_rules import FIRST_ROW_RULES, LAST_ROW_RULES
from tasks.intake.sheets.rows.evidence import LONGEST_FOOTER, EdgeRow, Fate, Student, StudentsAbove, Suspect
from tasks.intake.sheets.rows.full_marks import StatedScales
from tasks.intake.sheets.rows.label_rules import LABEL_RULES, skipped, student_or_summary
from tasks.intake.sheets.rows.parsing import ParsedRows
from tasks.intake.sheets.rules import Rule, first_to_fire
from tasks.messages import Message, Place, WayOut
from tasks.options.sheet import SheetOptions
from tasks.readings.sheet import RowAside

KEEP, SKIP = Message("For a student"), Message("For any other row")


class StudentFilter:
    """Sees the blocks in order, since what a row is can depend on the students above it."""

    def __init__(self, plan: Plan, options: SheetOptions, findings: Findings, scales: StatedScales) -> None:
        self._plan, self._options, self._findings, self._scales = plan, options, findings, scales
        self._above = StudentsAbove(len(plan.marks))
        self._first: Student | None = None
        self._footers: list[tuple[int, str]] = []
        self._rows_seen = 0
        for row in plan.header.passed_over:
            points = np.array([field.notation.read(row.cell(field.index)) for field in plan.marks], np.int64)
            self._is_student(Suspect(row, points, self._above, plan, options))

    def students(self, block: ParsedRows) -> Mask:
        named = np.flatnonzero(np.isin(block.lines, self._options.skip_rows)).tolist()
        suspects = {index: self._as_row(block, index) for index in named} | block.suspects
        wanted, start = np.ones(len(block), bool), 0
        for index, row in sorted(suspects.items()):
            self._admit(block, start, index)
            wanted[index] = self._is_student(Suspect(row, block.points[index], self._above, self._plan, self._options))
            start = index if wanted[index] else index + 1
        self._admit(block, start, len(block))
        self._rows_seen += len(block)
        return wanted

    def finish(self) -> None:
        self._end_run()
        self._judge_edge(filter(None, [self._first]), FIRST_ROW_RULES)

    def _admit(self, block: ParsedRows, start: int, end: int) -> None:
        """Takes these rows for students."""
        if start == end:
            return
        while self._footers:
            self._doubt(*self._footers.pop(0), student_or_summary.sentence, Fate.ASKED_ABOUT)
        first = self._student(block, start)
        last_few = [self._student(block, index) for index in range(max(start, end - LONGEST_FOOTER), end)]
        self._above.add(first, block.points[start:end], last_few)
        self._first = self._first or first

    def _student(self, block: ParsedRows, index: int) -> Student:
        line, (id, name) = self._as_row(block, index)
        is_identified = bool(id and name) or (self._plan.identity.has_numbered_ids and id.isascii() and bool(id))
        return Student(line, name or id, is_identified, block.points[index].copy(), line - self._rows_seen - index)

    @staticmethod
    def _as_row(block: ParsedRows, index: int) -> Row:
        return Row(int(block.lines[index]), [block.people[column][index].as_py() for column in ("id", "name")])

    def _is_student(self, suspect: Suspect) -> bool:
        if not (fired := first_to_fire(LABEL_RULES, suspect)):
            return True
        rule, line, fate = fired[0], suspect.row.line, LABEL_RULES[fired[0]]
        if fate is Fate.REFUSED:
            raise self._unmarked_answers(suspect)
        if fate in (Fate.ASKED_ABOUT, Fate.WARNED_OF):
            self._doubt(line, suspect.title, rule.sentence, fate)
        elif fate is Fate.COMMENT:
            self._findings.set_aside(RowAside(line, clipped(suspect.title), rule.verdict()))
        elif fate is not Fate.STUDENT:
            self._set_aside(line, suspect.title, rule)
            if rule is not skipped:
                self._scales.see(suspect.row)
        if fate in (Fate.SUMMARY, Fate.FOOTER):
            self._end_run()
        if fate is Fate.FOOTER:
            self._footers.append((line, suspect.title))
        return fate in (Fate.STUDENT, Fate.WARNED_OF)

    def _end_run(self) -> None:
        if self._above.in_run:
            self._judge_edge(self._above.last_few, LAST_ROW_RULES)
            self._above.end_run()

    def _judge_edge(self, students: Iterable[Student], rules: dict[Rule[[EdgeRow], bool], Fate]) -> None:
        for student in students if not self._plan.subject_key else ():
            is_open = student.line not in self._options.keep_rows and (student.points > BAD).any()
            if is_open and (fired := first_to_fire(rules, EdgeRow(student, self._above, self._plan))):
                self._doubt(student.line, student.label, fired[0].sentence, rules[fired[0]])

    def _set_aside(self, line: int, title: str, rule: Rule[..., bool]) -> None:
        label = clipped(title)
        self._findings.set_aside(RowAside(line, label, rule.verdict()))
        note = Message("{label} is not a student, and is set aside", kind="row_set_aside", label=label)
        self._findings.note(note.at(line=line))

    def _doubt(self, line: int, title: str, reason: Message, fate: Fate) -> None:
        remedies = Addition(KEEP, "keep_rows", line), Addition(SKIP, "skip_rows", line)
        facts = {"kind": "doubtful_row", "place": Place(line=line), "label": clipped(title), "reason": reason}
        if fate is Fate.ASKED_ABOUT:
            self._findings.report(Problem(Message("{label!r} {reason}", **facts), remedies))
        else:
            ways_out = self._findings.ways_out(remedies)
            self._findings.warn(Message("{label!r} is scored as a student, though it {reason}", *ways_out, **facts))

    def _unmarked_answers(self, key: Suspect) -> Refusal:
        return Refusal(
            "{label!r} is a key, so the columns hold the answers that were chosen. Answers are not marked here: "
            "give each student's points instead.",
            *self._findings.ways_out([Addition(KEEP, "keep_rows", key.row.line)] * key.is_labelled("also_names")),
            WayOut("If they are points already", {"subjects": [field.flag_name for field in self._plan.marks]}),
            kind="answer_key",
            place=Place(line=key.row.line),
            label=clipped(key.title),
        )
