"""Turns one block of rows into students and points, on any thread or machine. It works in bulk, and decides nothing."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.stats.integers import ABSENT, BLANK, Integers
from tasks.scores.schemas import OWN
from tasks.scores.sheets.columns.fields import Field
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.grid import Mask, Row, Rows, as_mask, is_filled, matches, rare_matches, trimmed
from tasks.scores.sheets.marks import BAD, ERROR, Words
from tasks.scores.sheets.rows.facts import SUMMARY_WORDS, are_groups
from tasks.scores.sheets.rows.repeats import Hashes, row_hashes
from tasks.scores.sheets.vocabulary import row_pattern

ODD_WORDS = (*SUMMARY_WORDS, "dummy", "answer_key", "staff_name")
NO_DIGIT = "[^0-9０-９]+"
NO_LETTER_OR_DIGIT = r"[^\pL\pN]+"


class BadCells(NamedTuple):
    """The cells of one column that cannot be read."""

    column: int
    lines: Integers
    texts: pa.Array


@dataclass(frozen=True)
class ParsedRows:
    lines: Integers
    people: pa.Table
    """Trimmed text: id and name, then what the sheet has of group, cohort, year, class, number and subject.

    The columns that tell apart students with one roll number are division0, division1 and so on. The
    sheet's other ids, names and groups follow, each as OWN and its label.
    """
    hashes: Hashes
    points: Integers
    stated: Integers
    """The sheet's own totals."""
    provisional: Mask
    """Like `points`, but with no columns unless --provisional is given."""
    words: Words
    """Like `points`, but with no columns unless somebody is absent."""
    overlong: Mask
    """The rows with more cells than the header, if only empty ones."""
    odd_rows: dict[int, Row]
    """By their index, the rows that may be no student's."""
    bad: list[BadCells]

    def __len__(self) -> int:
        return len(self.lines)

    def moved(self, lines: int) -> "ParsedRows":
        odd_rows = {index: row._replace(line=row.line + lines) for index, row in self.odd_rows.items()}
        bad = [cells._replace(lines=cells.lines + lines) for cells in self.bad]
        return replace(self, lines=self.lines + lines, odd_rows=odd_rows, bad=bad)

    def where(self, wanted: Mask) -> "ParsedRows":
        if wanted.all():
            return self
        kept = [np.isin(cells.lines, self.lines[wanted]) for cells in self.bad]
        bad = [BadCells(c.column, c.lines[keep], c.texts.filter(keep)) for c, keep in zip(self.bad, kept, strict=True)]
        arrays = {name: array[wanted] for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return ParsedRows(people=self.people.filter(wanted), odd_rows={}, bad=bad, **arrays)


def parse_rows(plan: Plan, rows: Rows) -> ParsedRows:
    labels = {field.index: trimmed(rows.columns[field.index]) for field in plan.labels}
    unlabelled = ~np.any([is_filled(cells) for cells in (labels.values() or [trimmed(rows.columns[0])])], axis=0)
    if (blank := _blank_rows(rows, unlabelled)).any():
        return parse_rows(plan, rows.where(~blank))
    people = _people(plan, rows, labels)
    points = _matrix([field.notation.read_all(rows.columns[field.index]) for field in plan.marks], len(rows))
    if plan.system and plan.system.skipped_is_zero:
        points[(points == BLANK) & (points > BAD).any(axis=1, keepdims=True)] = 0
    stated = [total.notation.read_all(rows.columns[total.index]) for total in plan.totals]
    provisional = [f.notation.are_provisional(rows.columns[f.index]) for f in plan.marks if f.notation.provisional]
    odd = _odd_rows(plan, rows, labels, points) | (unlabelled & bool(plan.identity.labels))
    return ParsedRows(
        rows.lines,
        people,
        row_hashes(plan, people, points),
        points,
        _matrix(stated, len(rows)),
        _matrix(provisional, len(rows)).astype(bool),
        _words(plan, rows, points),
        rows.overlong,
        dict(zip(np.flatnonzero(odd).tolist(), rows.where(odd).as_list(), strict=True)) if odd.any() else {},
        _bad_cells(plan, rows, people, points),
    )


def _matrix(columns: list[Integers] | list[Mask], height: int) -> Integers:
    """Column by column in memory, as the records are written."""
    return np.array(columns, np.int64).reshape(len(columns), height).T


def _words(plan: Plan, rows: Rows, points: Integers) -> Words:
    absent = points == ABSENT
    if not absent.any():
        return np.empty((len(rows), 0), object)
    words = np.empty(points.shape, object)  # Of None.
    for number in np.flatnonzero(absent.any(axis=0)):
        field = plan.marks[number]
        words[absent[:, number], number] = field.notation.words(rows.columns[field.index].filter(absent[:, number]))
    return words


def _blank_rows(rows: Rows, maybe: Mask) -> Mask:
    blank = maybe.copy()
    if maybe.any():
        blank[maybe] = ~np.any([is_filled(trimmed(column)) for column in rows.where(maybe).columns], axis=0)
    return blank


def _people(plan: Plan, rows: Rows, labels: dict[int, pa.Array]) -> pa.Table:
    identity = plan.identity
    single = identity.carried | {f"division{number}": field for number, field in enumerate(identity.groups)}
    single |= {"subject": plan.subject_key} if plan.subject_key else {}
    wanted = {"id": [identity.id] if identity.id else [], "name": identity.names, **identity.asked}
    wanted |= {name: [field] for name, field in single.items()}
    wanted |= {OWN + field.flag_name: [field] for field in _other_identity_columns(plan)}
    others = {field.index for fields in wanted.values() for field in fields} - labels.keys()
    cells = labels | {index: trimmed(rows.columns[index]) for index in others}
    return pa.table({name: _joined([cells[f.index] for f in fields], len(rows)) for name, fields in wanted.items()})


def _other_identity_columns(plan: Plan) -> list[Field]:
    """The ids, names and groups that would otherwise be dropped, or joined to another."""
    identity = plan.identity
    alone = [fields[0] for fields in (identity.names, *identity.asked.values()) if len(fields) == 1]
    kept = (identity.id, *alone, *identity.carried.values())
    columns = zip(plan.fields, plan.columns, strict=True)
    return [field for field, column in columns if column.role in ("id", "name", "group") and field not in kept]


def _joined(columns: list[pa.Array], height: int) -> pa.Array:
    if len(columns) > 1:
        return trimmed(pc.binary_join_element_wise(*columns, " "))
    return columns[0] if columns else pa.repeat("", height)


def _odd_rows(plan: Plan, rows: Rows, labels: dict[int, pa.Array], points: Integers) -> Mask:
    """Errs on the side of too many, each of which then gets a closer look."""
    first = labels[0] if 0 in labels else trimmed(rows.columns[0])
    odd = as_mask(pc.starts_with(first, "#")) & plan.header.has_comments
    highest = points.max(axis=1, initial=BAD)
    unmarked, idle = highest == BAD, highest <= 0
    if plan.is_short:
        odd |= idle
        usual = plan.identity.labels[: 2 if plan.identity.has_both else 1]
        for field in usual if not plan.subject_key else ():
            odd |= ~is_filled(labels[field.index])
    elif idle.any() and plan.identity.id and plan.identity.names:
        odd[idle] |= ~np.any([is_filled(labels[field.index].filter(idle)) for field in plan.identity.names], axis=0)
    for field in plan.remarks:
        has_zero = (points == 0).any(axis=1)
        odd[has_zero] |= rare_matches(trimmed(rows.columns[field.index].filter(has_zero)), row_pattern("absence_note"))
    may_start_with_label = unmarked if plan.labels else (points == BAD).any(axis=1) | unmarked
    if may_start_with_label.any():
        odd[may_start_with_label] |= matches(first.filter(may_start_with_label), row_pattern(*SUMMARY_WORDS))
    for field in plan.labels:
        if not pc.all(pc.ascii_is_decimal(labels[field.index])).as_py():
            odd |= _odd_labels(plan, field, labels[field.index], unmarked)
    for field in plan.roles:
        odd |= rare_matches(trimmed(rows.columns[field.index]), row_pattern("staff"))
    return odd


def _odd_labels(plan: Plan, field: Field, cells: pa.Array, unmarked: Mask) -> Mask:
    titles = (_literal(row.cell(field.index)) for row in plan.header.rows if row.cell(field.index))
    words = ODD_WORDS if are_groups(field) else (*ODD_WORDS, "group")
    odd = rare_matches(cells, *map(row_pattern, words), ERROR, *titles).copy()
    if unmarked.any():
        odd[unmarked] |= matches(cells.filter(unmarked), f"{row_pattern('note')}|{NO_LETTER_OR_DIGIT}")
    if field is plan.identity.id and plan.identity.has_numbered_ids:
        odd |= rare_matches(cells, NO_DIGIT)
    return odd


def _literal(text: str) -> str:
    """Arrow refuses some of the escapes that re.escape writes."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text[:200])


def _bad_cells(plan: Plan, rows: Rows, people: pa.Table, points: Integers) -> list[BadCells]:
    bad = {field.index: points[:, number] == BAD for number, field in enumerate(plan.marks)}
    bad |= {field.index: field.notation.read_all(rows.columns[field.index]) > BAD for field in plan.watched}
    if plan.subject_key:
        bad[plan.subject_key.index] = ~is_filled(people["subject"].chunk(0)) & (points[:, 0] > BAD)
    for field in plan.identity.asked.get("cohort", ()):
        bad[field.index] = ~is_filled(trimmed(rows.columns[field.index]))
    if plan.cells_can_slip:
        bad[len(plan.fields)] = is_filled(trimmed(rows.columns[-1]))
    return [
        BadCells(column, rows.lines[mask], trimmed(rows.columns[column].filter(mask)))
        for column, mask in bad.items()
        if mask.any()
    ]
