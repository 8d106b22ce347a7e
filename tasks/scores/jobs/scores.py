"""The passes over the split sheet: tally its marks, look at its blanks, and score it."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from math import ceil
from typing import BinaryIO, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core import tables
from tasks.core.engines import Engine, Progress
from tasks.core.errors import BadInput, ask
from tasks.core.messages import Message
from tasks.core.row_groups import RowGroups
from tasks.core.stats.integers import ABSENT
from tasks.core.storage import Location, locate
from tasks.scores.jobs.norms import EarlierRun
from tasks.scores.options.scoring import ScoreOptions, typed_formulas
from tasks.scores.reading import SheetReading
from tasks.scores.schemas import POINT, Marks
from tasks.scores.scoring import deviation, electives, grades, weights
from tasks.scores.scoring.lookup import StandingsLookup
from tasks.scores.scoring.records import CELL_COLUMNS, SUBJECTS_SAT, as_marks
from tasks.scores.scoring.results import NOT_TAKEN, STUDENT_COLUMNS, Remarks, Results, Scored, result_columns
from tasks.scores.scoring.scheme import Scheme
from tasks.scores.scoring.standings import Reference
from tasks.scores.scoring.totals import Totalled, totalled

Result = TypeVar("Result")
LINES_AT_ONCE = 32_000
"""So many stay in the processor's cache while they are put together."""
FORMATTED_AT_ONCE = 100_000
"""Of lines that share no ending. Formatting a batch costs a millisecond, however short it is."""
LINES_PER_BLOCK = 500_000


class Block(NamedTuple):
    """Some neighbouring students."""

    row_group: int
    start: int
    stop: int


@dataclass(frozen=True)
class SplitSheet:
    """What SplitScores wrote, read back block by block, and the scheme that it is added up by."""

    students: RowGroups
    records: RowGroups
    scheme: Scheme

    @classmethod
    def open(cls, students: Location, records: Location, scheme: Scheme) -> Self:
        return cls(RowGroups.of(students), RowGroups.of(records), scheme)

    @property
    def strata(self) -> list[str]:
        return deviation.strata(self.students.metadata.schema.names)

    @property
    def size(self) -> int:
        return int(self.students.metadata.num_rows)

    @property
    def blocks(self) -> list[Block]:
        """The row groups, cut further where many sums would make one too large."""
        most = max(LINES_PER_BLOCK // len(self.scheme.subjects), 1)
        found = []
        for index in self.students.indices:
            size = self.students.metadata.row_group(index).num_rows
            step = ceil(size / ceil(size / most))
            found += [Block(index, start, start + step) for start in range(0, size, step)]
        return found

    def marks(self, block: Block, student_columns: Sequence[str] | None) -> Marks:
        """With the strata, and the other columns of students that are asked for. None asks for all."""
        names = None if student_columns is None else [*student_columns, *self.strata]
        cells = [name for name in CELL_COLUMNS if name in self.records.metadata.schema.names]
        whole = as_marks(self.students.read(block.row_group, names), self.records.read(block.row_group, cells))
        rows = slice(block.start, block.stop)
        return Marks(**{name: part[rows] for name, part in vars(whole).items() if part is not None})

    def totalled(self, block: Block, student_columns: Sequence[str] | None) -> Totalled:
        return totalled(self.marks(block, student_columns), self.scheme)


def tallied(
    students: Location, records: Location, reading: SheetReading, options: ScoreOptions, engine: Engine
) -> tuple[SplitSheet, pa.Table, list[Message]]:
    """Plans how the sheet is added up, and tallies it. Gives the warnings too, or raises all its questions at once."""
    scheme, warnings = _planned(records, reading, options)
    sheet = SplitSheet.open(students, records, scheme)
    questions = [*weights.questions(reading, scheme, options), *grades.questions(scheme, options)]

    if scheme.total_adds_electives or (scheme.usual_electives and scheme.has_plain_total):
        takers = electives.gathered(_over_marks(electives.takers, sheet, engine))
        usual = electives.usual_choices(takers) | scheme.usual_electives
        strict = options.unusual_electives == "no-total"
        sheet = replace(sheet, scheme=replace(scheme, usual_electives=usual, needs_usual_electives=strict))
        unusual = electives.unusual_choices(takers, usual)
        if unusual and scheme.needs_all and not options.unusual_electives:
            questions.append(electives.unusual_totals(takers, usual))
        elif strict:
            warnings += unusual

    try:
        tally = _tally(sheet, engine)
    except BadInput as error:
        ask([*questions, error.message])
    # Late takers often sit only a part of the exam.
    if scheme.needs_all and not (options.blanks or options.norms) and _most_lack_a_total(sheet, tally):
        patterns = sum(_over_marks(electives.blank_patterns, sheet, engine), Counter[bytes]())
        blanks = electives.Blanks(patterns, scheme)
        if chosen := blanks.settled_by(reading.optional):
            return tallied(students, records, reading, options.replace(electives=chosen), engine)
        questions += blanks.questions()
    ask(questions)
    return sheet, tally, warnings


def _planned(records: Location, reading: SheetReading, options: ScoreOptions) -> tuple[Scheme, list[Message]]:
    sat = {}
    for cohort, ids in json.loads(RowGroups.of(records).metadata.metadata[SUBJECTS_SAT.encode()]).items():
        sat[cohort] = [reading.subjects[id] for id in ids]
    full_marks = {name: round(Decimal(str(full)) * POINT) for name, full in reading.full_marks.items()}
    language = options.language or reading.language
    if language == "zh" and reading.is_traditional and "总分" not in typed_formulas(options.totals):
        language = "zh_hant"  # Unless the user's own formulas spell the total the other way.
    scheme = Scheme.plan(reading.subjects, language, full_marks, sat, options)
    if not options.norms:
        return scheme, []
    scheme, warnings = EarlierRun.at(locate(options.norms)).fitted(scheme)
    if skipped := [name for name in options.totals if name not in scheme.sums]:
        warnings.append(Message("there is no {names}, since the sheet lacks some of its subjects.", names=skipped))
    return scheme, warnings


def _tally(sheet: SplitSheet, engine: Engine) -> pa.Table:
    """Rows of (the deviation.KEYS that are in use, count, subject)."""
    columns = [*sheet.strata, *sheet.records.metadata.schema.names]
    if sheet.scheme.full_marks:
        columns += ["full_marks", "percent"]
    pieces = engine.aggregate(partial(_tally_block, sheet), sheet.blocks, deviation.tally_merge(columns))
    return deviation.finished(pa.concat_tables(pieces), sheet.scheme.names)


def _tally_block(sheet: SplitSheet, block: Block) -> pa.Table:
    marks = sheet.marks(block, [] if sheet.scheme.needs_all else STUDENT_COLUMNS)  # Scaling may ask about a student.
    return deviation.tally_marks(totalled(marks, sheet.scheme))


def _most_lack_a_total(sheet: SplitSheet, tally: pa.Table) -> bool:
    if sheet.scheme.total not in sheet.scheme.sums:
        return False
    absences = tally.filter(pc.equal(tally["points"], ABSENT))
    of_the_total = absences["subject_id"].to_numpy() == len(sheet.scheme.on_the_sheet)
    return bool(2 * absences["count"].to_numpy()[of_the_total].sum() > sheet.size)


def _over_marks(work: Callable[[Marks, Scheme], Result], sheet: SplitSheet, engine: Engine) -> Iterator[Result]:
    return engine.map(partial(_marks_block, work, sheet), sheet.blocks)


def _marks_block(work: Callable[[Marks, Scheme], Result], sheet: SplitSheet, block: Block) -> Result:
    return work(sheet.marks(block, STUDENT_COLUMNS), sheet.scheme)


def reference_of(tally: pa.Table, scheme: Scheme, options: ScoreOptions) -> Reference:
    if options.norms:
        return EarlierRun.at(locate(options.norms)).reference_for(scheme)
    return Reference(tally, sample=options.sigma == "sample")


def results(
    sheet: SplitSheet, standings: Iterable[pa.Table], reference: Reference, options: ScoreOptions, engine: Engine
) -> Results:
    """The whole result in memory, for reports and notebooks."""
    worth = pa.concat_tables(standings)
    lookup = StandingsLookup(worth, sheet.scheme.names, deviation.figures_of(worth, reference.norms))
    blocks = engine.map(partial(_picks_block, sheet, lookup), sheet.blocks)
    students, picks, remarks = zip(*blocks, strict=True)
    return Results(
        pa.concat_tables(students),
        lookup.standings,
        np.concatenate(picks),
        sheet.scheme,
        reference.norms,
        grades.scales_by_line(sheet.scheme, options),
        Remarks.joined(remarks),
        reference.tally,
    )


def _picks_block(sheet: SplitSheet, lookup: StandingsLookup, block: Block) -> tuple[pa.Table, np.ndarray, Remarks]:
    marks = sheet.totalled(block, None)
    return marks.students, lookup.score(marks).picks, Remarks.on(marks)


def write_scores(
    file: BinaryIO, sheet: SplitSheet, lookup: StandingsLookup, format: str, engine: Engine, progress: Progress
) -> int:
    """Returns the rows written."""
    blocks = sheet.blocks
    if format == "parquet":
        scored = engine.map(partial(_table_block, sheet, lookup), blocks)
        return tables.write_tables(file, _told(progress, scored, len(blocks)), format)
    file.write(tables.header(result_columns(lookup.standings), format, bom=True))
    written = 0
    for text, rows in _told(progress, engine.map(partial(_text_block, sheet, lookup, format), blocks), len(blocks)):
        for piece in text:
            file.write(piece)
        written += rows
    return written


def _told(progress: Progress, results: Iterator[Result], total: int) -> Iterator[Result]:
    for done, result in enumerate(results, 1):
        yield result
        progress(done, total)


def _table_block(sheet: SplitSheet, lookup: StandingsLookup, block: Block) -> pa.Table:
    return lookup.score(sheet.totalled(block, STUDENT_COLUMNS)).table()


def _text_block(sheet: SplitSheet, lookup: StandingsLookup, format: str, block: Block) -> tuple[list[pa.Buffer], int]:
    scored = lookup.score(sheet.totalled(block, STUDENT_COLUMNS))
    return scored_text(scored, format), int(np.count_nonzero(scored.picks != NOT_TAKEN))


def scored_text(scored: Scored, format: str) -> list[pa.Buffer]:
    """The lines of `scored.table()`. Formatting floats is the cost, so each distinct ending is formatted once."""
    # Shorter standings are quick to format whole, and longer ones show that the marks seldom repeat.
    if 0.02 < len(scored.standings) / scored.picks.size < 4:
        scored = scored.narrowed()
    if 2 * len(scored.standings) > scored.picks.size:
        batches = _batches(scored, FORMATTED_AT_ONCE)
        return [tables.as_bytes(tables.lines(scored.encoded_table(students), format)) for students in batches]
    batches = _batches(scored, LINES_AT_ONCE)
    beginnings = tables.lines(scored.students.select(STUDENT_COLUMNS), format, end=tables.DELIMITERS[format])
    pieces = pa.concat_arrays([tables.lines(scored.endings(), format), beginnings])
    order = np.empty((*scored.picks.shape, 2), np.int32)
    order[:, :, 0] = np.arange(len(scored.standings), len(pieces), dtype=np.int32)[:, None]
    order[:, :, 1] = scored.picks
    taken = scored.picks != NOT_TAKEN
    orders = (order[rows] if taken[rows].all() else order[rows][taken[rows]] for rows in batches)
    return tables.joined(pieces, map(np.ravel, orders))


def _batches(scored: Scored, lines: int) -> list[slice]:
    """The students, cut so that each batch has about that many lines."""
    count, subjects = scored.picks.shape
    step = max(lines // subjects, 1)
    return [slice(start, start + step) for start in range(0, count, step)]
