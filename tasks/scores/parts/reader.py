"""From a source to batches of marks. One sheet streams; several are read whole, and then combined."""

import builtins
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa

from tasks.core.engines import BlockMap, Progress
from tasks.core.errors import BadInput, ask
from tasks.core.flags import Options
from tasks.core.messages import Message, WayOut
from tasks.core.stats.integers import BLANK
from tasks.core.storage import Location
from tasks.scores.options import PartOptions, ScoreOptions, SheetOptions
from tasks.scores.options.parts import SHEET
from tasks.scores.parts.checks import UNMATCHED
from tasks.scores.parts.combine import EMPTY_CELLS, Exam, combine
from tasks.scores.parts.copies import COUNTED_TWICE, NEARLY_ALL, copies
from tasks.scores.parts.flags import (
    answering_all,
    for_this_part,
    is_in_names,
    is_to_be_mended,
    likeliest,
    options_for,
    still_to_tell,
    with_each_way_out,
    with_ways_out,
)
from tasks.scores.parts.listing import Listing, named_among, names_results
from tasks.scores.parts.matching import ExamFlags, Part, match
from tasks.scores.parts.opening import ALL, OpenPart, open_parts
from tasks.scores.parts.subjects import has_general_header, is_among, refuse_unknown
from tasks.scores.reading import SheetReading
from tasks.scores.schemas import Marks
from tasks.scores.sheets.part_names import is_helper, subject_in, whole_subject_in
from tasks.scores.sheets.reader import SheetReader
from tasks.scores.sheets.rows.wide import batch_ranges
from tasks.scores.sheets.vocabulary import kind_of
from tasks.scores.students import id_key
from tasks.scores.titles import MAKE_UP, are_different_classes, class_in, with_make_ups

AnyOptions = TypeVar("AnyOptions", bound=Options)
ReadSheet = Callable[[OpenPart, SheetOptions, bool], SheetReader]
"""Makes the reader of one sheet. Its last argument says whether the sheet may be a roster, or lack a subject."""
SMALL_BYTES = 2 << 20
"""A part up to this size is one block, which is not worth an engine's while."""


class Flags(Protocol):
    """A task's `options`."""

    def __call__(self, kind: type[AnyOptions], /) -> AnyOptions: ...


def plain_reader(part: OpenPart, options: SheetOptions, is_part: bool) -> SheetReader:
    return SheetReader(part.file.source, options, is_part, part.grid)


class ExamReader:
    reading: SheetReading
    """There once the batches are exhausted."""

    def __init__(
        self, source: Location, flags: Flags, read_sheet: ReadSheet = plain_reader, leave_out: Location | None = None
    ) -> None:
        """`leave_out` is a file, such as the key, that is no part although it may lie among them."""
        self._flags, self._read_sheet = flags, read_sheet
        self._options, self._part_options = flags(SheetOptions), flags(PartOptions)
        self._in_series = flags(ScoreOptions).unknown_subjects == "skip"
        listing = Listing.of(source, self._part_options.leave_out)
        sheets = dict(listing.sheets)
        for name, file in listing.sheets.items():
            if name and leave_out and file.is_same_file(leave_out):
                del sheets[name]
        self._listing = replace(listing, sheets=sheets)
        self._map: BlockMap = builtins.map

    def batches(self, map: BlockMap, progress: Progress) -> Iterator[Marks]:
        """One or more, in the exam's order. They count only if no BadInput follows them."""
        if missing := self._listing.missing():
            raise missing
        self._map, questions = map, self._unread_sheets()
        try:
            parts = self._open(self._options)
            questions += [*self._unread_make_ups(parts), *self._hidden_parts(parts)]
            yield from self._batches(parts, progress)
        except BadInput as refusal:
            if refusal.message.kind == "several_worksheets":
                if self._are_subjects(refusal.message.facts["names"], progress):
                    self._options = self._options.replace(sheet=ALL)
                    yield from self.batches(map, progress)
                    return
                questions += [self._offering_all(refusal.message, progress)]
            elif questions:
                questions += _each_question(refusal.message)
            else:
                raise
        _ask_together(questions)
        self.reading = replace(self.reading, warnings=self.reading.warnings + self._listing.warnings())

    def _open(self, options: SheetOptions) -> list[OpenPart]:
        return open_parts(self._listing, options, self._part_options, self._in_series)

    def _unread_sheets(self) -> list[Message]:
        given, prefix = self._part_options.leave_out, f"{self._listing.source.name}/" if self._in_series else ""
        questions = self._listing.questions(given, prefix)
        if folders := self._listing.folders_of_sheets:
            question = Message(
                "subfolders are not read, and these hold sheets: {folders}. Move up those that belong to the exam.",
                WayOut("If they hold none that count", {"leave_out": [*given, *(prefix + name for name in folders)]}),
                kind="unread_sheets",
                folders=folders,
            )
            questions.append(question.at(file=str(self._listing.source)))
        return questions

    def _unread_make_ups(self, parts: list[OpenPart]) -> list[Message]:
        """A question, if --sheet names an exam and not its make-up."""
        if self._in_series or self._options.sheet in ("", ALL):
            return []
        read = list(dict.fromkeys(part.options.sheet.strip() for part in parts))
        unread: dict[str, None] = {}
        for part in parts:
            tabs = [tab.strip() for tab, is_visible in part.file.worksheets.items() if is_visible]
            for tab in with_make_ups(tabs).get(part.options.sheet.strip(), []):
                if tab not in read and not named_among(self._part_options.leave_out, tab):
                    unread[tab] = None
        question = Message(
            "{worksheets} is not read, and is named like a make-up of this exam.",
            WayOut("To fill the absences from it", {"sheet": [*read, *unread]}),
            WayOut("If they hold none that count", {"leave_out": [*self._part_options.leave_out, *unread]}),
            kind="unread_sheets",
            worksheets=unread,
        )
        return [question.at(file=str(self._listing.source))] if unread else []

    def _hidden_parts(self, parts: list[OpenPart]) -> list[Message]:
        """A question, if --sheet all passes over a hidden worksheet of a class or a subject that no other has."""
        if self._options.sheet != ALL:
            return []
        hidden: dict[str, None] = {}
        for file, named_in in product(dict.fromkeys(part.file for part in parts), (class_in, subject_in)):
            read = {named_in(tab) for tab, is_visible in file.worksheets.items() if is_visible} - {""}
            for tab in file.worksheets if read else ():
                is_further = named_in(tab) not in ("", *read) and file.holds_numbers(tab)
                if is_further and not named_among(self._part_options.leave_out, tab.strip()):
                    hidden[tab.strip()] = None
        question = Message(
            "{worksheets} is hidden, and so is not read. Unhide it if it belongs to this exam.",
            WayOut("If they hold none that count", {"leave_out": [*self._part_options.leave_out, *hidden]}),
            kind="unread_sheets",
            worksheets=hidden,
        )
        return [question.at(file=str(self._listing.source))] if hidden else []

    def _batches(self, parts: list[OpenPart], progress: Progress) -> Iterator[Marks]:
        if len(parts) == 1 and not self._exam_flags(parts).in_names:
            yield from self._streamed(parts[0], progress)
            return
        marks, self.reading = self._exam(parts, progress)
        yield from in_batches(marks)

    def _streamed(self, part: OpenPart, progress: Progress) -> Iterator[Marks]:
        reader = self._read_sheet(part, part.options, self._may_lack_subjects)
        try:
            for marks in reader.batches(self._map, progress):
                if not marks.points.size:
                    raise BadInput("none of {parts} has any marks.", parts=[part.label])
                yield marks
        except BadInput as refusal:
            if self._in_series:
                message = for_this_part(refusal.message, part, self._part_options.per_part)
                raise BadInput(message.at(sheet=part.options.sheet)) from None
            raise
        self.reading = reader.reading

    def _exam(self, opened: list[OpenPart], progress: Progress) -> Exam:
        aside = [part for part in opened if part.is_optional and not part.lists_students]
        opened = [part for part in opened if part not in aside] or opened
        parts, flags = self._read_all(opened, progress), self._exam_flags(opened)
        try:
            marks, reading = combine(list(parts.values()), flags)
        except BadInput as refusal:
            message = refusal.message
            if message.kind == UNMATCHED and not self._options.id_column:
                message = with_ways_out(message, *self._other_ids(parts, flags), *message.ways_out)
            if flags.is_one_workbook:
                message = _offering_fewer(message, parts, flags)
            if message.kind == "questions" and not message.ways_out:
                message = message.offering(*answering_all(message.details))
            is_placed = message.place.file or message.place.flag
            raise BadInput(message if is_placed else message.at(file=str(self._listing.source))) from None
        if not self._may_lack_subjects:
            headers = [subject for part in parts.values() for subject in part.reading.subjects]
            refuse_unknown(filter(None, self._options.full_marks), {*reading.subjects, *headers}, "full_marks")
        if aside:
            note = Message("worksheets not read, having no students: {names}", names=[part.label for part in aside])
            reading = replace(reading, notes=[*reading.notes, note])
        return Exam(marks, reading)

    def _read_all(self, opened: list[OpenPart], progress: Progress) -> dict[OpenPart, Part]:
        """Reads on after a refusal, so as to ask about every part at once, and about copies among the good ones."""
        parts, questions = {}, []
        for done, part in enumerate(opened, 1):
            try:
                parts[part] = self._read(part, opened)
            except BadInput as refusal:
                if refusal.message.kind == "several_worksheets":
                    raise
                questions.append(refusal.message)
            progress(done, len(opened))
        marked, flags = [part for part in parts.values() if not part.is_roster], self._exam_flags(opened)
        if questions and len(marked) > 1:
            matching = match(marked, flags)
            questions += copies(marked, matching, flags).values()
            questions += [question for question in matching.questions if question.kind == "two_names"]
        _ask_together(questions)
        return parts

    def _read(self, part: OpenPart, opened: Sequence[OpenPart]) -> Part:
        given, stat = self._part_options.per_part, part.file.source.stat()
        is_small = stat and stat.size <= SMALL_BYTES
        try:
            reader = self._read_sheet(part, options_for(part, opened), True)
            batches = list(reader.batches(builtins.map if is_small else self._map, lambda done, total: None))
        except BadInput as refusal:
            message = for_this_part(refusal.message, part, given).at(sheet=part.options.sheet)
            others = [each.name for each in opened if each.lists_students and each is not part]
            is_stray = not part.lists_students or is_helper(part.name)
            if others and is_stray and not (class_in(part.name) or subject_in(part.name)):
                way_out = _reading_only(others)
                if len(self._listing.sheets) > 1:
                    names = [*self._part_options.leave_out, part.key]
                    way_out = WayOut("Leave out {part}", {"leave_out": names}, part=part.label)
                message = with_ways_out(message, way_out, *message.ways_out)
            raise BadInput(message) from None
        reading = reader.reading
        notes, warnings = still_to_tell(reading.notes, part, given), still_to_tell(reading.warnings, part, given)
        reading = replace(reading, notes=notes, warnings=warnings)
        titles = [cell for row in part.grid.head if row.line < reading.header_line for cell in row.cells]
        return Part(part.name, part.label, part.key, reading, whole(batches), "; ".join([reading.form, *titles]))

    def _other_ids(self, parts: dict[OpenPart, Part], flags: ExamFlags) -> Iterator[WayOut]:
        """An export has several ids for each student, and the other sheets may use any of them."""
        columns = [column for part in parts.values() for column in part.reading.columns]
        spare = [column.label for column in columns if column.role == "id" and not (column.used or column.kind)]
        for header in dict.fromkeys(spare):
            others = [replace(part, options=part.options.replace(id_column=header)) for part in parts]
            with suppress(BadInput):
                combine([self._read(part, others) for part in others], flags)
                yield WayOut("Match them by {column}", {"id_column": header}, column=header)

    def _are_subjects(self, tabs: Sequence[str], progress: Progress) -> bool:
        """Whether each worksheet is named for a subject of its own, and all list the same students."""
        subjects = {tab for tab in tabs if whole_subject_in(tab) == " ".join(tab.split()) and not names_results(tab)}
        if len(self._listing.sheets) > 1 or len(subjects) < len(tabs):
            return False
        try:
            reading = self._exam(self._open(self._options.replace(sheet=ALL)), progress).reading
        except BadInput:
            return False
        are_marks = all(kind_of(name) != "doubtful" for part in reading.parts.values() for name in part.subjects)
        return are_marks and all(part.students == reading.students for part in reading.parts.values())

    def _offering_all(self, refusal: Message, progress: Progress) -> Message:
        """For a workbook with no --sheet. One worksheet would be one class alone, so the offer is the whole exam."""
        tabs, of_one_exam = ([tab.strip() for tab in refusal.facts[fact]] for fact in ("names", "likeliest"))
        as_one = WayOut("Score them as one exam", {"sheet": ALL})
        try:
            reading = self._exam(self._open(self._options.replace(sheet=ALL)), progress).reading
        except BadInput as failure:
            ways = failure.message.ways_out
            each_exam = sorted(with_make_ups(tabs).values(), key=lambda exam: is_helper(exam[0]))
            singly = [] if any(map(class_in, tabs)) else list(map(_reading_only, each_exam))
            if singly and _are_several_exams(failure.message):
                return with_ways_out(refusal, *singly, details=[Message("To score them all, run ExamSeries.")])
            if ways and failure.message.kind != "questions" and all(way.flags.keys() == {"sheet"} for way in ways):
                return with_ways_out(refusal, *ways)
            if singly and of_one_exam not in ([], tabs) and len(self._listing.sheets) == 1:
                exams = [own for tab, own in with_make_ups(tabs).items() if tab in of_one_exam]
                first = _reading_only([tab for own in exams for tab in own] or of_one_exam)
                return with_ways_out(refusal, first, as_one, *(way for way in singly if way.flags != first.flags))
            if ways and all("sheet" in way.flags for way in ways):
                return with_ways_out(refusal, *ways)
            cause = with_each_way_out(failure.message, lambda way: WayOut(way.label, {"sheet": ALL} | way.flags))
            details = [Message("as one exam, they leave this to settle:"), with_ways_out(cause)]
            # Alone, --sheet all would only end in those questions again.
            answer = None if any(map(is_to_be_mended, _each_question(cause))) else likeliest(cause)
            first = WayOut("To take the likeliest answers together", answer.flags) if answer else as_one
            first_ways = [] if cause.ways_out else [first]
            return with_ways_out(refusal, *first_ways, *cause.ways_out, *singly, details=details)
        offers = [as_one]
        sheets = [part for label, part in reading.parts.items() if part.subjects and not MAKE_UP.search(label)]
        are_classes = reading.students == sum(part.students for part in sheets)
        if are_classes and not self._options.group_by:
            offers.append(WayOut("The same, with ranks within each worksheet", {"sheet": ALL, "group_by": SHEET}))
        if are_classes and not self._options.cohort_by:
            offers.append(WayOut("If each worksheet sat an exam of its own", {"sheet": ALL, "cohort_by": SHEET}))
        return with_ways_out(refusal, *offers)

    @property
    def _may_lack_subjects(self) -> bool:
        """Whether --full-marks may name a subject that only another exam of a series has, or only the norms."""
        return any(self._options.full_marks) and self._flags(ScoreOptions).skips_unknown_subjects

    def _exam_flags(self, parts: Sequence[OpenPart]) -> ExamFlags:
        options, given = self._options, self._part_options
        cohort_by = [options.cohort_by] if options.cohort_by else []
        return ExamFlags(
            stack=given.combine == "stack",
            match_by=given.match_by,
            subjects=options.subjects,
            electives=self._flags(ScoreOptions).electives,
            group_by=options.group_by,
            cohort_by=cohort_by,
            in_names=[level for level in (*options.group_by, *cohort_by) if is_in_names(level, parts)],
            pool=options.pool,
            keep_marks=options.keep_marks,
            keep_parts=given.keep_parts,
            leave_out=given.leave_out,
            is_one_workbook=len(self._listing.sheets) == 1,
        )


def _each_question(message: Message) -> list[Message]:
    """The questions that were raised as one. A sheet's own stay together, under its name."""
    return list(message.details) if message.kind == "questions" and not message.place.file else [message]


def _are_several_exams(refusal: Message) -> bool:
    """Whether all that is wrong with the worksheets is that they give the same students the same subjects."""
    questions = refusal.details if refusal.kind == "questions" else [refusal]
    return all(question.kind == COUNTED_TWICE and not likeliest(question) for question in questions)


def _ask_together(questions: Sequence[Message]) -> None:
    try:
        ask(questions)
    except BadInput as refusal:
        raise BadInput(refusal.message.offering(*answering_all(questions))) from None


def in_batches(marks: Marks) -> Iterator[Marks]:
    matrices = {kind: getattr(marks, kind) for kind in EMPTY_CELLS}
    for rows in batch_ranges(*marks.points.shape):
        batch = {kind: cells[rows] for kind, cells in matrices.items() if cells is not None}
        yield Marks(marks.students[rows], **batch)


def whole(batches: list[Marks]) -> Marks:
    """The batches as one."""
    matrices = {}
    for kind, empty in EMPTY_CELLS.items():
        if any(getattr(marks, kind) is not None for marks in batches):
            cells = []
            for marks in batches:
                own = getattr(marks, kind)
                cells.append(np.full(marks.points.shape, empty) if own is None else own)
            matrices[kind] = np.concatenate(cells)
    return Marks(pa.concat_tables(marks.students for marks in batches), **matrices)


def _offering_fewer(refusal: Message, worksheets: dict[OpenPart, Part], flags: ExamFlags) -> Message:
    """Offers to leave out statistics, and to read a sheet for everyone or the sheets that it repeats, but not both."""
    parts = [part for worksheet, part in worksheets.items() if worksheet.lists_students]
    if len(parts) < len(worksheets) and _fit(parts, flags):
        return with_ways_out(refusal, _reading_only([part.name for part in parts]))
    marked = [part for part in parts if not part.is_roster and not MAKE_UP.search(part.name)]
    if are_different_classes([part.name for part in marked]):  # One of them would be one class alone.
        return refusal
    if len(marked) < 2 or any("leave_out" in way.flags for way in refusal.ways_out):
        return refusal
    covering = [part for part in marked if all(_covers(part, other) for other in marked if other is not part)]
    choices = [[part, *_its_make_ups(part, parts)] for part in covering]
    for left_out in covering:
        rest = [part for part in parts if part is not left_out]
        if len(rest) > 1 and sum(map(_mark_count, rest)) >= _mark_count(left_out) and _fit(rest, flags):
            choices.insert(0, rest)
    offers = [_reading_only([part.name for part in choice]) for choice in choices]
    return with_ways_out(refusal, *offers) if offers else refusal


def _its_make_ups(exam: Part, parts: list[Part]) -> list[Part]:
    tabs = with_make_ups([part.name for part in parts])[exam.name][1:]
    return [part for part in parts if part.name in tabs]


def _reading_only(worksheets: list[str]) -> WayOut:
    value = worksheets[0] if len(worksheets) == 1 else worksheets
    return WayOut("Read only {worksheets}", {"sheet": value}, worksheets=worksheets)


def _covers(whole: Part, other: Part) -> bool:
    """Whether it has all the other's subjects, and nearly all its students."""
    if has_general_header(other):
        has_subjects = len(whole.reading.subjects) > 1 or len(other) < NEARLY_ALL * len(whole)
    else:
        has_subjects = all(is_among(subject, whole.reading.subjects) for subject in other.reading.subjects)
    ours, theirs = whole.listed.name_keys, other.listed.name_keys
    if not (ours and theirs):
        ours, theirs = (set(map(id_key, part.listed.cells("student_id"))) for part in (whole, other))
    return has_subjects and len(ours & theirs) >= NEARLY_ALL * len(theirs)


def _mark_count(part: Part) -> int:
    return int((part.marks.points > BLANK).sum())


def _fit(parts: Sequence[Part], flags: ExamFlags) -> bool:
    try:
        combine(parts, flags)
    except BadInput:
        return False
    return True
