"""The account of how a sheet was read. Intake writes it; the console, the page and the reports show it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, is_dataclass
from typing import Any, Literal

from tasks.core.messages import Message

FORMAT = 2

Ids = Literal["key", "counter", "generated"]
Layout = Literal["wide", "long"]
Role = Literal["id", "name", "group", "subject", "derived", "other", "doubtful"]
"""Only a refused sheet has doubtful columns."""


@dataclass(frozen=True)
class Verdict:
    rule: str
    """Its name in docs/rules.md."""
    reason: Message


@dataclass(frozen=True)
class Column:
    header: str
    role: Role
    used: bool
    """False where the column was set aside."""
    verdict: Verdict = field(default_factory=lambda: Verdict("", Message.of("")))
    label: str = ""
    """What a flag calls it, which is `column 3` where it has no header of its own."""
    kind: str = ""
    """`year`, `class` or `number`, for the sheet's own columns of those."""

    @property
    def title(self) -> str | Message:
        return self.header or Message("(unnamed)")


@dataclass(frozen=True)
class RowAside:
    line: int
    label: str
    verdict: Verdict


ROLES: dict[Role, Message] = {
    "id": Message("id"),
    "name": Message("name"),
    "group": Message("group"),
    "subject": Message("subject"),
    "derived": Message("derived"),
    "other": Message("other"),
    "doubtful": Message("doubtful"),
}


@dataclass(frozen=True)
class SheetReading:
    """No message in it names the file, so that a step's output depends on the source's content alone."""

    form: str
    """Short and in no language: `CSV, cp932` or `xlsx, 5月成績`."""
    layout: Layout
    header_line: int
    """From 1; 0 where --columns stands in for a header."""
    language: Literal["ja", "zh", "en"]
    columns: list[Column]
    subjects: list[str]
    students: int
    ids: Ids
    """Only a key identifies a student across sheets; a counter (序号, an unnamed index) just numbers the rows."""
    notes: list[Message]
    """Decisions that need no action, such as a footer row set aside."""
    warnings: list[Message]
    verdicts: list[Verdict] = field(default_factory=list)
    """On the header, what its words mean, and the layout."""
    rows_aside: list[RowAside] = field(default_factory=list)
    full_marks: dict[str, float] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    """By subject, as are the full marks, where the sheet states them."""
    in_percent: list[str] = field(default_factory=list)
    """The subjects whose marks are written as 85%."""
    parts: dict[str, SheetReading] = field(default_factory=dict)
    """By name, where the exam is in several files or worksheets."""
    is_traditional: bool = False
    """Whether a Chinese sheet is in Traditional characters."""
    optional: list[str] = field(default_factory=list)
    """The subjects in which a blank does not keep a student from the sheet's own total, which adds up the rest."""
    total_weights: dict[str, float] = field(default_factory=dict)
    """What each subject's points are multiplied by in the sheet's own total, where that is no plain sum."""

    def summary(self) -> list[Message]:
        """Lines for the console."""
        layout = Message("wide layout") if self.layout == "wide" else Message("long layout")
        lines = [Message("{count:,} students ({form}, {layout})", count=self.students, form=self.form, layout=layout)]
        for role in ("id", "name", "group"):
            if titles := [column.title for column in self.columns if column.used and column.role == role]:
                lines.append(Message("{role}: {columns}", role=ROLES[role], columns=titles))
        lines.append(Message("subjects: {columns}", columns=self.subjects))
        unused = (column for column in self.columns if not column.used)
        if aside := [Message("{column} ({role})", column=column.title, role=ROLES[column.role]) for column in unused]:
            lines.append(Message("set aside: {columns}", columns=aside))
        return lines + self.notes

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, "reading": self}, default=_stored, ensure_ascii=False, indent=1).encode()

    @staticmethod
    def from_json(content: bytes) -> SheetReading:
        return _reading(json.loads(content)["reading"])


def _stored(value: Any) -> dict[str, Any]:
    if isinstance(value, Message):
        return value.to_json()
    if is_dataclass(value):
        return vars(value)
    raise TypeError(f"{value!r} has no place in a reading")


def _reading(stored: dict[str, Any]) -> SheetReading:
    restored: dict[str, Any] = {
        "columns": [Column(**_with_verdict(column)) for column in stored["columns"]],
        "notes": [*map(Message.from_json, stored["notes"])],
        "warnings": [*map(Message.from_json, stored["warnings"])],
        "verdicts": [*map(_verdict, stored["verdicts"])],
        "rows_aside": [RowAside(**_with_verdict(row)) for row in stored["rows_aside"]],
        "parts": {name: _reading(part) for name, part in stored["parts"].items()},
    }
    return SheetReading(**stored | restored)


def _with_verdict(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {"verdict": _verdict(stored["verdict"])}


def _verdict(stored: dict[str, Any]) -> Verdict:
    return Verdict(stored["rule"], Message.from_json(stored["reason"]))
