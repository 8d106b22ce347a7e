"""One exam from the readings of its parts. Parts with other students stack, and parts with other subjects join."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tasks.core.errors import BadInput, ask
from tasks.core.messages import Message, Place, first_few
from tasks.core.stats.integers import BLANK
from tasks.scores.parts import checks, copies
from tasks.scores.parts.classes import Classes
from tasks.scores.parts.matching import ExamFlags, Matching, Part, match, unlikely
from tasks.scores.parts.scales import Scales
from tasks.scores.parts.subjects import Subjects, asked_for, name_subjects, without_unfilled
from tasks.scores.reading import Column, Ids, SheetReading
from tasks.scores.schemas import Marks
from tasks.scores.sheets.vocabulary import language_of
from tasks.scores.titles import MAKE_UP, is_example

LABELS_SHOWN = 5
NO_GROUP = "-group"
EMPTY_CELLS = {"points": BLANK, "provisional": False, "words": None, "estimated": False, "origins": -1}
"""The matrices of Marks, and what each holds where no part has a cell."""


class Exam(NamedTuple):
    marks: Marks
    reading: SheetReading


def combine(parts: Sequence[Part], flags: ExamFlags) -> Exam:
    """Raises BadInput with every question, except those that only follow from another."""
    questions: list[Message] = []
    try:
        exam = _combined(parts, flags, questions)
    except BadInput as refusal:
        ask([*questions, refusal.message])
        raise
    ask(questions)
    return exam


def _combined(parts: Sequence[Part], flags: ExamFlags, questions: list[Message]) -> Exam:
    """Adds to `questions` as it goes."""
    if all(part.is_roster for part in parts):
        raise BadInput("none of {parts} has any marks.", parts=[part.label for part in parts])
    # A make-up that nobody has sat yet, or a blank form, is no roster.
    parts = [part for part in parts if not (part.is_roster and (MAKE_UP.search(part.name) or is_example(part.name)))]
    ask(list(checks.unusable_parts(parts, flags)))
    matching = match(parts, flags)
    copied = copies.copies([part for part in parts if not part.is_roster], matching, flags)
    if copied:
        questions += copied.values()
        parts = [part for part in parts if part not in copied]
        matching = match(parts, flags)
    questions += matching.questions or checks.not_on_the_roster(matching)
    is_matched = len(questions) == len(copied)

    subjects = _subjects([part for part in parts if not part.is_roster], matching, flags)
    if not copied:  # --subjects may name a copy's.
        subjects = asked_for(subjects, flags.subjects)
    ask(list(copies.unknown_subjects(subjects, flags)))
    late = copies.make_ups(subjects, matching)
    on_time = {part: names for part, names in subjects.items() if part not in late}
    names = list(dict.fromkeys(name for named in on_time.values() for name in named))
    for part in late:
        subjects[part] = {name: column for name, column in subjects[part].items() if name in names}
    twice = list(copies.second_marks(subjects, late, matching, flags))
    if twice:
        ask(twice)

    classes = Classes(list(on_time), matching, flags)
    students = _students(matching, classes, flags)
    cohorts = students["cohort"].to_pylist() if flags.cohort_by else [""] * len(matching)
    marks = Marks(students, **{kind: _joined(kind, subjects, late, names, matching) for kind in EMPTY_CELLS})
    scales, attendance = Scales(subjects, flags), checks.Attendance(subjects, late, cohorts, matching, flags)
    years = classes.several_years(cohorts)
    questions += years or scales.questions(late, cohorts, matching)
    questions += checks.other_exams(subjects, cohorts, matching, flags)
    if is_matched and not years:
        misfits = []
        if not flags.stack:
            misfits = [*copies.renumbered(on_time, matching, flags)]
            misfits = misfits or [*copies.left_over_marks(on_time, flags)]
            misfits = misfits or [*checks.unrelated(on_time, cohorts, matching, flags)]
        misfits = misfits or [*attendance.halves(marks.points), *attendance.classes_without_a_subject()]
        misfits = misfits or [*attendance.seeming_electives(), *attendance.enrolled_without_marks()]
        questions += misfits or attendance.unknown_late_takers(names, marks.points)
        questions += copies.repeats(on_time, names, marks.points, matching, flags)
        questions += _without_class(students, matching, flags)

    notes = [*attendance.notes(), *_told_once({part.label: part.reading.notes for part in parts})]
    # A make-up's own warnings are of columns that nobody had to make up.
    warnings = _told_once({part.label: part.reading.warnings for part in parts if part not in late})
    reading = _reading(parts, subjects, names, students, scales)
    return Exam(marks, replace(reading, notes=notes, warnings=[*warnings, *attendance.warnings()]))


def _subjects(parts: Sequence[Part], matching: Matching, flags: ExamFlags) -> Subjects:
    again = [part for part in parts if copies.sat_again(part, parts, matching)]
    first_sittings = name_subjects([part for part in parts if part not in again], matching, flags)
    subjects = first_sittings | {part: {copies.subject_sat_again(part, first_sittings, matching): 0} for part in again}
    return without_unfilled(subjects)


def _joined(kind: str, subjects: Subjects, late: Collection[Part], names: list[str], matching: Matching) -> Any:
    """One of the matrices of Marks, with a row per student and a column per subject. None if no part has it."""
    having = [part for part in subjects if getattr(part.marks, kind) is not None]
    if not having:
        return None
    joined = np.full((len(matching), len(names)), EMPTY_CELLS[kind])
    for part in sorted(subjects, key=lambda part: part in late):
        own = getattr(part.marks, kind)
        for name, column in subjects[part].items():
            rows = part.marks.points[:, column] > BLANK if part in late else slice(None)
            cells = EMPTY_CELLS[kind] if own is None else own[rows, column]
            joined[matching.students[part][rows], names.index(name)] = cells
    return joined


def _students(matching: Matching, classes: Classes, flags: ExamFlags) -> pa.Table:
    """Each cell from the first part that fills it."""
    parts = list(matching.students)
    columns = {"student_id": _ids(matching), "student_name": _first_filled("student_name", parts, matching)}
    for name, levels in ("group", flags.group_by), ("cohort", flags.cohort_by):
        if levels:
            columns[name] = classes.labels(name, levels)
    if not flags.in_names and (in_names := classes.in_names()):
        columns["class"] = in_names
    for part in parts:
        for name in part.marks.students.column_names:
            if name not in columns and name != "line":
                columns[name] = _first_filled(name, parts, matching)
    return pa.table({name: pa.array(cells, pa.string()) for name, cells in columns.items()})


def _ids(matching: Matching) -> list[str]:
    """A real id before a roll number, and that before a counter. Positions serve only where there is none of them."""
    with_ids = [part for part in matching.students if part.reading.ids != "generated"]
    if not with_ids:
        return [str(position) for position in range(1, len(matching) + 1)]
    ranked = sorted(with_ids, key=lambda part: (part.reading.ids != "key", part.listed.has_roll_numbers))
    return _first_filled("student_id", ranked, matching)


def _first_filled(column: str, parts: Sequence[Part], matching: Matching) -> list[str]:
    filled = [""] * len(matching)
    for part in parts:
        for student, cell in zip(matching.students[part].tolist(), part.listed.cells(column), strict=True):
            filled[student] = filled[student] or cell
    return filled


def _without_class(students: pa.Table, matching: Matching, flags: ExamFlags) -> list[Message]:
    """Questions about students whose part has no column for their cohort or group."""
    questions = []
    if flags.cohort_by and (lost := [at for at, cell in enumerate(students["cohort"].to_pylist()) if not cell]):
        place = Place(flag="cohort_by")
        questions.append(Message("no sheet gives the cohort of {students}", place=place, students=matching.named(lost)))
    lost = []
    for student, cell in enumerate(students["group"].to_pylist() if flags.group_by else []):
        part = matching.first_rows[student][0]
        if not cell and not part.listed.has("group") and not flags.keeps(part, about=NO_GROUP):
            lost.append(student)
    if lost:
        items = [f"{matching.first_rows[student][0].key}={NO_GROUP}" for student in lost]
        question = Message(
            "no sheet gives the group of {students}. Add it to their sheet.",
            unlikely(flags.keeping(Message("To rank them as a group of their own"), *items)),
            students=matching.named(lost),
        )
        questions.append(question)
    return questions


def _reading(
    parts: Sequence[Part], subjects: Subjects, names: list[str], students: pa.Table, scales: Scales
) -> SheetReading:
    columns = _columns(parts)
    forms = dict.fromkeys(part.reading.form.partition(",")[0] for part in parts)
    headers = [
        (name, part.reading, part.reading.subjects[at]) for part in subjects for name, at in subjects[part].items()
    ]
    return SheetReading(
        form=f"{' + '.join(forms)} × {len(parts)}",
        layout="long" if all(part.reading.layout == "long" for part in subjects) else "wide",
        header_line=parts[0].reading.header_line,
        language=language_of([*(column.header for column in columns), *names]),
        columns=columns,
        subjects=names,
        students=len(students),
        ids=_kind_of_ids(parts, students),
        notes=[],
        warnings=[],
        full_marks=scales.full_marks,
        weights={name: own.weights[header] for name, own, header in headers if header in own.weights},
        total_weights={name: own.total_weights[header] for name, own, header in headers if header in own.total_weights},
        parts={part.label: part.reading for part in parts},
        is_traditional=any(part.reading.is_traditional for part in parts),
    )


def _columns(parts: Sequence[Part]) -> list[Column]:
    """Each header once. A roll number is the exam's id only where no part has a better one."""
    has_ids = any(any(part.listed.ids) for part in parts)
    columns: dict[tuple[str, str], Column] = {}
    for part in parts:
        for column in part.reading.columns:
            if column.used or (column.header, column.role) not in columns:
                columns[column.header, column.role] = column
    return [replace(each, used=False) if has_ids and each.kind == "number" else each for each in columns.values()]


def _kind_of_ids(parts: Sequence[Part], students: pa.Table) -> Ids:
    kinds = {part.reading.ids for part in parts}
    ids = [id for id in students["student_id"].to_pylist() if id]
    if "key" in kinds and len(set(ids)) == len(ids):
        return "key"
    return "generated" if kinds == {"generated"} else "counter"


def _told_once(told: dict[str, list[Message]]) -> list[Message]:
    """Each part's messages, under its label. What several tell alike, as of a footer in every class, is told once."""
    labels: dict[Message, list[str]] = defaultdict(list)
    for label, messages in told.items():
        for message in messages:
            labels[message].append(label)
    placed = []
    for message, found in labels.items():
        shown = [label if isinstance(label, str) else "…" for label in first_few(found, LABELS_SHOWN)]
        placed.append(message.at(file=", ".join(shown), sheet=""))
    return placed
