"""Finds ids that are on more than one row, and rows that were pasted twice.

Sorting small hashes keeps that cheap for millions of students.
"""

from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tasks.core.messages import Message
from tasks.core.stats.integers import Integers
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.sheets.columns.identity import VARIED, columns_called
from tasks.scores.sheets.columns.plan import Plan
from tasks.scores.sheets.grid import Mask
from tasks.scores.sheets.questions import CAUSES_KEPT, Answer, Questions, clipped
from tasks.scores.sheets.rows.numbering import Numbering

Hashes = npt.NDArray[np.uint32]

WORD = 8
MOST_WORDS = 8
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(WORD + 1)], np.uint64)
MIXER = np.uint64(0x9E3779B97F4A7C15)
MANY = 1 / 8
"""Repeats in fewer rows than this share are more likely slips than numbers that start again in each class."""
REPEATS = Message("Is a student listed twice?", kind="repeated_rows")


def hashed(texts: pa.Array) -> Hashes:
    """Equal texts get equal hashes. Takes eight bytes of every text at a time."""
    _, offset_buffer, content = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[texts.offset :][: len(texts) + 1]
    padded = np.concatenate([np.frombuffer(content or b"", np.uint8), np.zeros(WORD * (MOST_WORDS + 1), np.uint8)])
    words = np.ndarray(len(padded) - WORD + 1, "<u8", padded, strides=1)
    starts, lengths = offsets[:-1], np.diff(offsets)
    mixed = np.zeros(len(texts), np.uint64)
    for skipped in range(0, min(lengths.max(initial=0), WORD * MOST_WORDS), WORD):
        word = words[starts + skipped] & FIRST_BYTES.take(lengths - skipped, mode="clip")
        # Adding keeps a short text's hash free of how long the block's longest is.
        mixed += (word ^ (word >> np.uint64(29))) * (MIXER + np.uint64(skipped << 40))
    return _shortened(mixed)


def _shortened(mixed: npt.NDArray[np.uint64]) -> Hashes:
    return ((mixed ^ (mixed >> np.uint64(32))) * MIXER >> np.uint64(32)).astype(np.uint32)


def row_hashes(plan: Plan, people: pa.Table, points: Integers) -> Hashes:
    """What a repeat shares with the row above: its id, or else its name and, except in a form, its marks."""
    if plan.subject_key or not plan.identity.labels:
        return np.zeros(len(people), np.uint32)
    if plan.identity.ids == "key":
        return hashed(pc.ascii_ltrim(pc.utf8_lower(people["id"].chunk(0)), "0"))
    if plan.is_form:
        return hashed(pc.utf8_lower(people["name"].chunk(0)))
    return hashed(people["name"].chunk(0)) ^ _digests(points)


def _digests(points: Integers) -> Hashes:
    mixed = np.zeros(len(points), np.uint64)
    for column in points.T:
        mixed = (mixed + column.view(np.uint64)) * MIXER
    return _shortened(mixed)


def divisions(people: pa.Table) -> list[str]:
    """The names of the columns that tell apart students with one roll number."""
    return [name for name in people.column_names if name.startswith("division")]


class Repeats:
    def __init__(self, plan: Plan, options: SheetOptions) -> None:
        self._plan, self._options = plan, options
        self._by_id = plan.identity.ids == "key"
        self._hashes: list[Hashes] = []
        self._rows: list[pa.Table] = []

    def see(self, lines: Integers, people: pa.Table, points: Integers, hashes: Hashes) -> None:
        """Only a short sheet keeps what tells a copy from another student with the same id."""
        if not self._by_id and not self._plan.identity.names:
            return
        rows = {"line": lines.astype(np.uint32), "label": people["id" if self._by_id else "name"]}
        if not self._by_id:
            rows["marks"] = hashes
        elif self._plan.is_short:
            rows |= {"name": people["name"], "marks": _digests(points)}
        self._rows.append(pa.table(rows | {name: people[name].dictionary_encode() for name in divisions(people)}))
        self._hashes.append(hashes)

    def ask(self, questions: Questions) -> bool:
        """Returns whether ids start again, as roll numbers do in each class, and so identify nobody."""
        rows = self._suspects() if self._rows else None
        if rows is None or not len(rows):
            return False
        classes = [rows[name] for name in divisions(rows)]
        if not self._by_id:
            self._ask_about_copies(rows, Numbering.of(pc.utf8_lower(rows["label"]), rows["marks"], *classes), questions)
            return False
        keys = [self._id_keys(rows)]
        same, in_class = Numbering.of(*keys), Numbering.of(*keys, *classes)
        explained, students = len(in_class.first_rows) - len(same.first_rows), sum(map(len, self._hashes))
        start_again = explained > (0 if "number" in self._plan.identity.carried else MANY * students)
        same = in_class if start_again else same
        is_many = len(rows) - len(same.first_rows) > max(MANY * students, 3)
        if not self._plan.students_repeat and not self._is_pooled():
            self._ask_about_ids(rows, same, is_many, questions)
        return start_again or is_many

    def _id_keys(self, rows: pa.Table) -> pa.ChunkedArray:
        """Ann@x.org is ann@x.org. 007 is 7, unless their names differ."""
        ids = pc.utf8_lower(rows["label"])
        bare = pc.ascii_ltrim(ids, "0")
        if "name" not in rows.column_names:
            return bare
        typed, named = Numbering.of(ids), Numbering.of(bare, rows["name"])
        firsts = typed.first_rows[typed.numbers][named.first_rows[named.numbers]]
        return pa.chunked_array([firsts])

    def _ask_about_ids(self, rows: pa.Table, same: Numbering, is_many: bool, questions: Questions) -> None:
        assert self._plan.identity.id
        pool = Answer(Message("To score every row as a student"), {"pool": [self._plan.identity.id.flag_name]})
        for first, row in self._pairs(rows, same):
            keep, skip = _answers(row["line"])
            is_copy = "marks" in row and (first["name"], first["marks"]) == (row["name"], row["marks"])
            is_other = first.get("name", "").casefold() != row.get("name", "").casefold()
            if is_copy:
                cause, answers = _copy(row, first), [skip, keep]
            else:
                cause = Message("id {id} is also on line {first}", id=clipped(row["label"]), first=first["line"])
                answers = [pool] if is_many else [keep, skip]
                if not is_other:
                    answers.insert(0, Answer(Message("Correct the id, or delete the row that does not count.")))
            questions.ask(REPEATS, cause.at(line=row["line"]), *answers)

    def _ask_about_copies(self, rows: pa.Table, same: Numbering, questions: Questions) -> None:
        """Where names repeat anyway, or there is one mark, two students may well be alike."""
        name = self._plan.identity.names[0]
        if self._is_pooled() or self._plan.students_repeat:
            return
        is_chance = len(name.values) > 20 and name.variety < VARIED * len(name.values) and len(self._plan.marks) < 3
        for first, row in self._pairs(rows, same):
            keep, skip = _answers(row["line"])
            cause, answers = _copy(row, first), [keep, skip] if is_chance else [skip, keep]
            if self._plan.is_form:
                cause = Message("{label!r} is also on line {first}", label=clipped(row["label"]), first=first["line"])
                answers = [Answer(Message("Delete the row that does not count.")), skip, keep]
            questions.ask(REPEATS, cause.at(line=row["line"]), *answers)

    def _pairs(self, rows: pa.Table, same: Numbering) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """Each repeat that no flag has settled, after the row that it repeats."""
        firsts = same.first_rows[same.numbers]
        is_repeat: Mask = firsts != np.arange(len(rows))
        later = np.flatnonzero(is_repeat & ~np.isin(rows["line"].to_numpy(), self._options.keep_rows))[:CAUSES_KEPT]
        return list(zip(rows.take(firsts[later]).to_pylist(), rows.take(later).to_pylist(), strict=True))

    def _is_pooled(self) -> bool:
        return any(columns_called(name, self._plan.identity.labels) for name in self._options.pool)

    def _suspects(self) -> pa.Table:
        """The rows whose hash is shared, and a few more."""
        ordered = np.concatenate(self._hashes)
        ordered.sort()
        is_shared = np.zeros(1 << 20, bool)
        is_shared[ordered[1:][ordered[1:] == ordered[:-1]] >> 12] = True
        parts = [
            rows.filter(is_shared.take(hashes >> 12)) for rows, hashes in zip(self._rows, self._hashes, strict=True)
        ]
        rows = pa.concat_tables(parts).unify_dictionaries().combine_chunks()
        return rows.filter(pc.not_equal(rows["label"], ""))


def _answers(line: int) -> tuple[Answer, Answer]:
    keep = Answer(Message("If they are different students"), {"keep_rows": [line]})
    return keep, Answer(Message("To leave out the later row"), {"skip_rows": [line]})


def _copy(row: dict[str, Any], first: dict[str, Any]) -> Message:
    return Message("{label!r} has the same marks on line {first}", label=clipped(row["label"]), first=first["line"])
