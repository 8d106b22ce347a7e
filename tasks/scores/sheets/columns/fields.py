"""What each column holds, measured once from the rows of the sample that are likely to be students'."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.messages import WayOut
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.schemas import POINT
from tasks.scores.sheets.columns.header import Header
from tasks.scores.sheets.columns.top_rows import NO_STUDENT
from tasks.scores.sheets.formulas import source_columns, summing_cells
from tasks.scores.sheets.grid import Body, Grid, Mask, Rows, as_mask, is_filled, rare_matches, trimmed
from tasks.scores.sheets.marks import (
    BAD,
    ERROR,
    Notation,
    as_out_of,
    decimal_marks_shown,
    is_error,
    looks_numeric,
    plain_number,
    usual_scale,
)
from tasks.scores.sheets.questions import Refusal, clipped
from tasks.scores.sheets.vocabulary import PERSONAL, Kind, folded, kind_of, row_pattern

VALUES_SEEN = 500
WORDS_SEEN = 50
SCALES_SEEN = 100
LABELS_SEEN = 20_000
LABEL_COLUMNS = 4
"""A summary row's label is looked for this far in."""
LONGEST_FOOTER = 11
"""Where more rows than this mostly have a summary's word, such as Average, the word is somebody's answer."""
MOST = 0.5
PROOF = 5
"""A pattern that holds for this many different values is no coincidence."""
EXCUSES = 1 / 3
"""Under a subject's name, this share of the students may have some word for an absence that we do not know."""
GENERAL: tuple[Kind, ...] = ("points", "grade", "doubtful")
NAMED_FOR_MARKS: tuple[Kind, ...] = ("item", "subject", "assessment")
OPEN: tuple[Kind, ...] = (*NAMED_FOR_MARKS, "unknown", *GENERAL)
"""The kinds of header under which marks may stand."""
RESULTS: tuple[Kind, ...] = ("total", "derived")
LETTER_GRADE = re.compile(r"[A-FS][+\-12]?")
MOMENT = re.compile(r"[\d/.-]{5,10}[ T](?!0?0:00)\d\d?:\d\d.{0,20}")
NEARLY_A_MARK = re.compile(r"\d{1,3}\D.{0,6}")
THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}\.\d{3}")

Floats = npt.NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Field:
    index: int
    title: str
    kind: Kind
    values: list[str]
    """The first cells that are not blank, however far down they are."""
    cells: pa.Array
    """All of the sample's, trimmed."""
    fill: float
    """The share of cells that are not blank."""
    notation: Notation
    has_twin: bool
    """Whether another column has the same header."""
    is_hidden: bool
    is_first: bool
    """Whether no column before it holds anything."""
    sources: frozenset[int]
    """The columns that its formulas read."""
    is_computed: bool = False
    """Whether the program that exported the sheet says that it worked the column out."""
    full_marks: int | None = None
    """In millionths of a point, where the header or the next column states them."""

    @property
    def position(self) -> str:
        return f"column {self.index + 1}"

    @property
    def label(self) -> str:
        """What messages and results call it."""
        return self.title or self.position

    @property
    def flag_name(self) -> str:
        """What a flag calls it."""
        return self.position if self.has_twin else self.label

    @cached_property
    def stem(self) -> str:
        """The first word of its header."""
        return re.split(r"[\W\d_]", folded(self.title))[0]

    @property
    def heading(self) -> str:
        """Its header without the last word."""
        return self.title.rpartition(" ")[0]

    @property
    def subhead(self) -> str:
        """The last word of its header."""
        return self.title.rpartition(" ")[2]

    def shares_heading_with(self, other: "Field") -> bool:
        """As Urdu T.M does with Urdu O.M, and with Urdu."""
        return self.heading in (other.heading, other.title)

    @property
    def is_untitled(self) -> bool:
        return self.label == self.position

    @property
    def is_named_for_marks(self) -> bool:
        return self.kind in NAMED_FOR_MARKS

    @property
    def top(self) -> pa.Array:
        """The first cells, blank or not, which line up with those of the other columns."""
        return self.cells[:VALUES_SEEN]

    @cached_property
    def _counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for value, times in Counter(self.values).items():
            if looks_numeric(value) or self.notation.read(value) > BAD:
                counts["number"] += times
            elif self.notation.read(value) == BAD:
                counts["error" if is_error(value) else "text"] += times
        return counts

    @cached_property
    def number_share(self) -> float:
        """A formula's error stands for a number."""
        return (self._counts["number"] + self._counts["error"]) / max(self._counts.total(), 1)

    @property
    def is_empty(self) -> bool:
        return not self._counts

    @property
    def is_text(self) -> bool:
        return not self.is_empty and self.number_share < MOST

    @cached_property
    def holds_marks(self) -> bool:
        """Under a subject's name, any sign of a mark will do: its other cells are then errors to report."""
        if not self.is_named_for_marks:
            return self.number_share >= MOST
        if self.variety > 1 and all(map(LETTER_GRADE.fullmatch, self.values)):
            return False
        excuses = len(self.top) * EXCUSES if self.kind == "subject" else 0
        if self.number_share or self._counts["text"] <= max(excuses, 1):
            return True
        return all(map(NEARLY_A_MARK.fullmatch, self.values))

    @property
    def holds_moments(self) -> bool:
        """Dates with a time of day, other than the midnight that a plain date is stored with."""
        return bool(self.values) and all(map(MOMENT.fullmatch, self.values))

    def lists(self, *kinds: Kind) -> bool:
        """Whether its cells are mostly words that would be headers of those kinds."""
        words = set(self.values[:WORDS_SEEN])
        return self.is_text and len(words) > 1 and sum(kind_of(word) in kinds for word in words) > MOST * len(words)

    @cached_property
    def variety(self) -> int:
        """How many different values it has."""
        return len(set(self.values))

    @property
    def repeats(self) -> bool:
        return self.variety < len(self.values)

    @property
    def is_distinct(self) -> bool:
        return self.fill > MOST and not self.repeats

    @property
    def is_constant(self) -> bool:
        return self.repeats and self.variety == 1

    @cached_property
    def numbers(self) -> Floats:
        """`top`, with NaN for all but numbers."""
        points = self.notation.read_all(self.top)
        return np.where(points > BAD, points / POINT, np.nan)

    @cached_property
    def marks(self) -> Floats:
        """`numbers` without the gaps."""
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def is_whole(self) -> bool:
        return bool(len(self.marks)) and not (self.marks % 1).any()

    @cached_property
    def highest(self) -> float:
        return int(self.notation.read_all(self.cells).max(initial=0)) / POINT

    @cached_property
    def scale(self) -> float:
        """About what it is out of: its highest number, unless that is a slip far above the next."""
        ordered = np.unique(self.marks)
        if len(ordered) > 2 and ordered[-1] > 3 * ordered[-2]:
            return float(ordered[-2])
        return float(ordered.max(initial=0))

    @property
    def counts_up(self) -> bool:
        return len(self.marks) > 1 and self.fill > MOST and bool((np.diff(self.marks) == 1).all())

    @property
    def is_yes_or_no(self) -> bool:
        return len(self.marks) >= PROOF and set(self.marks.tolist()) == {0, 1}


def survey(header: Header, grid: Grid, options: SheetOptions) -> list[Field]:
    """Their kinds are still those of the headers' words alone."""
    # In a long sheet, a student's name may be merged over the rows of her subjects.
    merged = [index for index, kind in enumerate(header.kinds) if kind in PERSONAL and "points" in header.kinds]
    sample = grid.sample(Body(header.last_line, len(header.titles), tuple(merged)))
    sample = _likely_students(sample, header, summing_cells(grid.formulas), options)
    notation, times = Notation.of(options), Counter(filter(None, header.titles))
    fields: list[Field] = []
    for index, (title, kind) in enumerate(zip(header.titles, header.kinds, strict=True)):
        cells = trimmed(sample.columns[index])
        filled = np.flatnonzero(is_filled(cells))
        values, fill = cells.take(filled[:VALUES_SEEN]).to_pylist(), len(filled) / max(len(cells), 1)
        is_hidden, is_first = index in grid.hidden_columns, not any(field.values for field in fields)
        lines = sample.lines[filled[filled < VALUES_SEEN]].tolist() if grid.formulas else []
        sources = source_columns(grid.formulas, index, lines, len(header.titles))
        has_twin = times[title] > 1
        fields.append(Field(index, title, kind, values, cells, fill, notation, has_twin, is_hidden, is_first, sources))
    decimal = options.decimal or (_decimal_mark(fields, grid.delimiter) if grid.delimiter else ".")
    notation = replace(notation, decimal=decimal, takes_commas=not options.decimal and not grid.delimiter)
    return [replace(field, notation=replace(notation, scale=_scale(field))) for field in fields]


def _scale(field: Field) -> str:
    """Under a header that is not known for marks, 16/10 is a date, and 3/1 beside 3/2 a class."""
    values = field.values[:SCALES_SEEN]
    scale = usual_scale(map(as_out_of, values))
    if scale.startswith("/") and field.kind not in (*NAMED_FOR_MARKS, "points", "total"):
        notation, full = Notation(scale=scale, takes_commas=True), plain_number(scale[2:]) * POINT
        points = [mark for mark in map(notation.read, values) if mark > BAD]
        within = sum(mark <= full for mark in points)
        if field.kind not in OPEN or within < max(len(points) - 1, MOST * sum("/" in value for value in values)):
            return usual_scale(values)
    return scale


def _likely_students(sample: Rows, header: Header, summing: Collection[int], options: SheetOptions) -> Rows:
    """Rough, since it serves only to keep footers, notes and unused rows from colouring the columns."""
    columns = [trimmed(column) for column in sample.columns[:-1]]
    filled = [is_filled(column) for column in columns]
    likely = np.sum(filled, axis=0) >= (2 if len(columns) > 2 else 1)
    if 2 * len(summing) < len(sample):
        likely &= ~np.isin(sample.lines, list(summing))
    if header.has_comments:
        likely &= ~as_mask(pc.starts_with(columns[0], "#"))
    firsts = [column[:LABELS_SEEN] for column in columns[:LABEL_COLUMNS]]
    # In one call, since compiling the pattern costs more than matching a class.
    found = rare_matches(pa.concat_arrays(firsts), *map(row_pattern, (*NO_STUDENT, "dummy")))
    for column, kind in zip(columns, header.kinds, strict=False):
        if kind in ("name", "name_part"):  # A look-up, filled down beyond the class.
            likely &= ~rare_matches(column, ERROR)
    for column, title, labels in zip(columns, header.titles, np.split(found, len(firsts)), strict=False):
        if column is not columns[0]:  # There 75% is somebody's attendance, and no quartile.
            labels &= ~as_mask(pc.ends_with(column[:LABELS_SEEN], "%"))
        if labels.sum() <= MOST * len(labels) or len(labels) <= LONGEST_FOOTER:
            likely[: len(labels)] &= ~labels
        if title and not looks_numeric(title):
            likely &= as_mask(pc.not_equal(column, title))
    likely = _fully_labelled(likely, filled, header.kinds)
    likely = (likely | np.isin(sample.lines, options.keep_rows)) & ~np.isin(sample.lines, options.skip_rows)
    return sample.where(likely) if likely.any() else sample


def _fully_labelled(likely: Mask, filled: list[Mask], kinds: list[Kind]) -> Mask:
    """The rows with a name, and with an id where most have one. A name that is often left out tells nothing."""
    for wanted in ("name", "name_part"), ("id", "roll", "counter"):
        columns = [cells for cells, kind in zip(filled, kinds, strict=True) if kind in wanted]
        labelled = likely & np.any(columns, axis=0)
        lacking = likely & ~labelled
        is_below = labelled.sum() > 1 and not lacking[labelled.argmax() : len(labelled) - labelled[::-1].argmax()].any()
        if is_below or labelled.sum() > 2 * lacking.sum():
            likely = labelled
    return likely


def _decimal_mark(fields: list[Field], delimiter: str) -> str:
    fields = [field for field in fields if re.search("[.,]", "".join(field.values))]
    numeric = [field for field in fields if field.holds_marks and field.kind not in ("other", "id", "roll", "group")]
    values = [value for field in numeric for value in field.values]
    others = {value for field in fields if field.kind == "other" and field.holds_marks for value in field.values}
    marks = decimal_marks_shown(set(values)) or decimal_marks_shown(others) & {","}
    if marks == {","}:
        return ","
    unclear = list(filter(THOUSANDS_OR_DECIMALS.fullmatch, values))
    if delimiter == ";" and not marks and unclear:
        raise Refusal(
            "in {value!r}, the point may mark decimals or thousands.",
            WayOut("If it marks decimals", {"decimal": "."}),
            WayOut("If it marks thousands", {"decimal": ","}),
            value=clipped(unclear[0]),
        )
    return "."
