"""Answers that name a line or a part. Line 7 was a footer in the old file, and may be a student in the new one."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from tasks.core.flags import names
from tasks.core.messages import WayOut, typed
from tasks.scores.options.parts import FlagsByPart, typed_by_part
from tasks.scores.options.sheet import BY_LINE, as_runs
from tasks.scores.page.preview import parts_of, rows_of
from tasks.scores.page.shelf import FLAGS, KeptExam
from tasks.scores.parts.listing import stem
from tasks.scores.parts.opening import OpenPart


class NamedLine(NamedTuple):
    part: str
    flag: str
    cells: tuple[str, ...]
    alike: int
    """How many rows of the part have these cells."""
    place: int
    """Which of them it is."""


def per_part(exam: KeptExam) -> FlagsByPart:
    return dict(FLAGS["per_part"].value_of(exam.settings().get("per_part")))


def for_one_part(exam: KeptExam, part: OpenPart, way: WayOut) -> WayOut:
    given = per_part(exam)
    given[part.name] = given.get(part.name, {}) | {flag: str(value) for flag, value in way.flags.items()}
    return WayOut(way.label, {"per_part": typed_by_part(given)})


def _lines_by_cells(part: OpenPart) -> dict[tuple[str, ...], list[int]]:
    found = defaultdict(list)
    for row in rows_of(part):
        found[tuple(row.cells)].append(row.line)
    return found


def lines_named(exam: KeptExam) -> list[NamedLine]:
    if not exam.settings().keys() & {*BY_LINE, "per_part"}:
        return []
    found = []
    for part in parts_of(exam):
        named = {flag: set(part.options.read(flag)) for flag in BY_LINE}
        for flag, (cells, alike) in product(BY_LINE, _lines_by_cells(part).items()):
            places = (place for place, line in enumerate(alike) if line in named[flag])
            found += [NamedLine(part.name, flag, cells, len(alike), place) for place in places]
    return found


def follow(exam: KeptExam, lines: list[NamedLine], changed_file: str) -> None:
    """Once a file has changed, an answer about a line moves with that line, or is taken back if the line changed."""
    settings, given = exam.settings(), per_part(exam)
    _forget_the_file(exam, changed_file)
    if not settings.keys() & {*BY_LINE, "per_part"}:
        return
    # The reader refuses flags for a part that is gone, so the parts are found without any.
    exam.change(dict.fromkeys([*BY_LINE, "per_part"], ""))
    known = {part.name for part in parts_of(exam)} | set(map(stem, exam.files()))
    kept: FlagsByPart = {}
    for name in filter(known.__contains__, given):
        kept[name] = {flag: value for flag, value in given[name].items() if flag not in BY_LINE}
    exam.change({"per_part": typed_by_part(kept)})

    parts = {part.name: _lines_by_cells(part) for part in parts_of(exam)}
    moved = defaultdict(list)
    for line in lines:
        alike = parts.get(line.part, {}).get(line.cells, [])
        if len(alike) == line.alike:  # If she has deleted one of two equal rows, the other is a student.
            moved[line.part, line.flag].append(alike[line.place])
    for (name, flag), numbers in moved.items():
        kept.setdefault(name, {})[flag] = typed(as_runs(sorted(numbers)))
    if len(parts) == 1:
        exam.change(kept.pop(next(iter(parts)), {}))
    exam.change({"per_part": typed_by_part(kept)})


def _forget_the_file(exam: KeptExam, name: str) -> None:
    """She said that the old file was right as it stood, or was to be left out, and not this one."""
    settings, stems = exam.settings(), [stem(file) for file in (name, *exam.files())]

    def is_of_another_file(part: str) -> bool:
        """A part's name starts with its file's, and 国語2 is no part of 国語."""
        return max(filter(part.startswith, stems), key=len, default="") != stem(name)

    for flag in settings.keys() & {"keep_parts", "leave_out"}:
        exam.change({flag: typed(list(filter(is_of_another_file, names(settings[flag]))))})
