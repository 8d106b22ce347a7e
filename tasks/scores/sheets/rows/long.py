"""A sheet with a row per student and subject, turned into a row per student."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.messages import Message, WayOut
from tasks.core.stats.integers import BLANK
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.schemas import Marks
from tasks.scores.sheets.columns.fields import RESULTS
from tasks.scores.sheets.columns.identity import columns_called
from tasks.scores.sheets.columns.layout import AS_WIDE
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.grid import MAX_COLUMNS, Mask, as_mask, is_filled
from tasks.scores.sheets.questions import CAUSES_KEPT, Answer, Questions, Refusal, clipped, listed
from tasks.scores.sheets.rows.numbering import Numbering, as_first_spelled
from tasks.scores.sheets.rows.outliers import KeptMarks, Spread, no_such_subject
from tasks.scores.sheets.rows.parsing import ParsedRows
from tasks.scores.sheets.rows.repeats import divisions
from tasks.scores.sheets.rows.wide import batch_ranges, numbered, student_table
from tasks.scores.sheets.vocabulary import kind_of
from tasks.scores.subject_names import find_subject

LONGEST_RESULT = 18
"""In bytes."""


class LongSheet:
    layout: Literal["long"] = "long"

    def __init__(self, plan: Plan, options: SheetOptions, questions: Questions, is_part: bool) -> None:
        self._plan, self._options, self._questions, self._is_part = plan, options, questions, is_part
        self.spreads: list[Spread] = []
        self.students = 0
        self.ids = plan.identity.ids
        self.notes: list[Message] = []

    def batches(self, blocks: Iterable[ParsedRows]) -> Iterator[Marks]:
        tables = [_records(block) for block in blocks]
        records = self._scored(as_first_spelled(pa.concat_tables(tables))) if tables else None
        if not records:
            return
        subjects = Numbering.of(records["subject"])
        students = self._students(records, subjects)
        self._check(records, students, subjects)
        self.spreads = _spreads(records, subjects, KeptMarks(self._options) if self._options.keep_marks else None)
        people = records.take(students.first_rows)
        self.students = len(people)
        people = student_table(numbered(people, 0) if self.ids == "generated" else people, people["line"].to_numpy())
        yield from _pivoted(people, records, students, subjects)

    def _scored(self, records: pa.Table) -> pa.Table:
        """Without the rows of subjects that were not asked for, or that are totals and ranks."""
        found = [subject for subject in pc.unique(records["subject"]).to_pylist() if subject]
        asked, also, left_out = (self._named(flag, found) for flag in ("subjects", "also_subjects", "not_subjects"))
        if len(asked or found) > MAX_COLUMNS:
            raise Refusal("it has over {limit:,} subjects, which is the limit.", AS_WIDE, limit=MAX_COLUMNS)
        derived = [subject for subject in found if not asked and subject not in also and _is_result(subject)]
        wanted = [subject for subject in asked or found if subject not in derived and subject not in left_out]
        if found and not wanted:
            raise Refusal("it has no subject to score.", WayOut("To score a total or a rank", {"subjects": found[:1]}))
        if derived:
            self.notes.append(
                Message(
                    "the rows for {subjects} are worked out from others, and are set aside",
                    kind="subject_set_aside",
                    subjects=listed(derived),
                )
            )
        scored = as_mask(pc.is_in(records["subject"], pa.array(wanted, pa.string())))
        return _with_listed_only(records, scored) if wanted else records.filter(scored)

    def _named(self, flag: str, found: list[str]) -> list[str]:
        """The subjects that a flag names. One that names a column instead has been followed already."""
        subjects = []
        for name in self._options.read(flag):
            if subject := find_subject(name, found):
                subjects.append(subject)
            elif flag == "subjects" or not (self._is_part or columns_called(name, self._plan.fields)):
                raise no_such_subject(name, flag, found)
        return subjects

    def _students(self, records: pa.Table, subjects: Numbering) -> Numbering:
        """By id or else by name, and by class too where that alone tells two students apart."""
        identity = self._plan.identity
        by_id = Numbering.of(records["id"])
        numbers_rows = len(by_id.first_rows) == len(records) and len(pc.unique(records["name"])) < len(records)
        if identity.id and identity.names and numbers_rows and identity.id.counts_up and not self._options.id_column:
            self.ids = "generated"
        key = [records["name"]] if self.ids == "generated" else [records["id"], _name_without_id(records)]
        students = Numbering.of(*key)
        classes = [records[name] for name in divisions(records)]
        clashes = _repeats(students, subjects).any() or students.differing(records["name"]).any()
        if classes and clashes and not _are_same_people(students, Numbering.of(*key, *classes), records, self.ids):
            self.ids = "counter" if self.ids == "key" else self.ids
            return Numbering.of(*key, *classes)
        return students

    def _check(self, records: pa.Table, students: Numbering, subjects: Numbering) -> None:
        for row in np.flatnonzero(_repeats(students, subjects))[:CAUSES_KEPT]:
            same = (students.numbers == students.numbers[row]) & (subjects.numbers == subjects.numbers[row])
            self._ask_about_second_mark(*records.take([same.argmax(), row]).to_pylist())
        identity = self._plan.identity
        for key, fields in {"name": identity.names, **identity.asked}.items():
            for row in np.flatnonzero(students.differing(records[key]))[:CAUSES_KEPT]:
                first, this = records.take([students.first_rows[students.numbers[row]], row]).to_pylist()
                self._ask_about_change(first, this, key, " ".join(field.label for field in fields))

    def _ask_about_second_mark(self, first: dict[str, Any], this: dict[str, Any]) -> None:
        cause = Message(
            "{student!r} has a second mark in {subject!r}, after line {first}",
            student=clipped(this["id"] or this["name"]),
            subject=clipped(this["subject"]),
            first=first["line"],
        )
        self._questions.ask(
            Message("Which mark counts?", kind="second_mark"),
            cause.at(line=this["line"]),
            Answer(Message("To keep the earlier mark"), {"skip_rows": [this["line"]]}),
            Answer(Message("To keep the later mark"), {"skip_rows": [first["line"]]}),
        )

    def _ask_about_change(self, first: dict[str, Any], this: dict[str, Any], key: str, title: str) -> None:
        cause = Message(
            "{student!r} has {cell!r} here, but {other!r} on line {first}",
            student=clipped(this["id"] or this["name"]),
            cell=clipped(this[key]),
            other=clipped(first[key]),
            first=first["line"],
        )
        self._questions.ask(
            Message("Are these rows one student's?", kind="student_differs"),
            cause.at(line=this["line"], column=title),
            Answer(Message("Make each student's rows agree.")),
            Answer(Message("If another column tells the students apart"), {"id_column": None}),
        )


def _records(block: ParsedRows) -> pa.Table:
    records = block.people.append_column("line", [block.lines]).append_column("points", [block.points[:, 0]])
    words = pa.array(block.words[:, 0], pa.string()) if block.words.size else pa.nulls(len(block), pa.string())
    records = records.append_column("word", words)
    return records.append_column("provisional", [block.provisional[:, 0]]) if block.provisional.size else records


def _with_listed_only(records: pa.Table, scored: Mask) -> pa.Table:
    """The scored rows. A student who has an id and a name, but no row with a subject, gets a blank in the first."""
    listed = ~is_filled(records["subject"]) & is_filled(records["id"]) & is_filled(records["name"])
    listed &= records["points"].to_numpy() == BLANK
    if not listed.any():
        return records.filter(scored)
    for students in Numbering.of(records["id"]), Numbering.of(records["name"]):  # The id may only number the rows.
        is_first = np.isin(np.arange(len(listed)), students.first_rows)
        listed &= is_first & ~np.isin(students.numbers, students.numbers[scored])
    subjects = pc.if_else(listed, records["subject"][int(scored.argmax())], records["subject"])
    return records.set_column(records.column_names.index("subject"), "subject", subjects).filter(scored | listed)


def _is_result(subject: str) -> bool:
    """Total or Rank, but not a course whose long title happens to hold such a word."""
    return kind_of(subject) in RESULTS and len(subject.encode()) <= LONGEST_RESULT


def _spreads(records: pa.Table, subjects: Numbering, kept: KeptMarks | None) -> list[Spread]:
    names = records["subject"].take(subjects.first_rows).to_pylist()
    spreads = [Spread(name, names, kept) for name in names]
    lines, points = records["line"].to_numpy(), records["points"].to_numpy()
    by_subject = np.argsort(subjects.numbers.astype(np.int16), kind="stable")
    ends = np.cumsum(np.bincount(subjects.numbers))
    for spread, rows in zip(spreads, np.split(by_subject, ends[:-1]), strict=True):
        spread.see(lines[rows], points[rows])
    return spreads


def _name_without_id(records: pa.Table) -> pa.ChunkedArray:
    """Keeps apart the students who have no id."""
    return pc.if_else(pc.equal(records["id"], ""), records["name"], "")


def _are_same_people(students: Numbering, by_class: Numbering, records: pa.Table, ids: str) -> bool:
    """Ids that keep their names from class to class are not roll numbers."""
    has_names = ids != "generated" and is_filled(records["name"]).any()
    same_count = len(by_class.first_rows) == len(students.first_rows)
    return bool(same_count or (has_names and not students.differing(records["name"]).any()))


def _repeats(students: Numbering, subjects: Numbering) -> Mask:
    """The rows whose student and subject have been seen above."""
    pairs = students.numbers * len(subjects.first_rows) + subjects.numbers
    order = np.argsort(pairs, kind="stable")
    seen = np.zeros(len(pairs), bool)
    seen[order[1:][np.diff(pairs[order]) == 0]] = True
    return seen


def _pivoted(people: pa.Table, records: pa.Table, students: Numbering, subjects: Numbering) -> Iterator[Marks]:
    """A row that is missing is a blank."""
    order = np.argsort(students.numbers, kind="stable")
    starts = np.concatenate([[0], np.cumsum(np.bincount(students.numbers))])
    points = records["points"].to_numpy()
    signed = records["provisional"].to_numpy() if "provisional" in records.column_names else None
    for batch in batch_ranges(len(people), len(subjects.first_rows)):
        rows = order[starts[batch.start] : starts[batch.stop]]
        cells = students.numbers[rows] - batch.start, subjects.numbers[rows]
        table, provisional = np.full((batch.stop - batch.start, len(subjects.first_rows)), BLANK), None
        table[cells] = points[rows]
        if signed is not None:
            provisional = np.zeros(table.shape, bool)
            provisional[cells] = signed[rows]
        words = None
        if records["word"].null_count < len(records):
            words = np.full(table.shape, None, object)
            words[cells] = records["word"].take(rows).to_numpy()
        yield Marks(people[batch], table, provisional, words)
