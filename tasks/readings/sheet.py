"""The account of how a sheet was read. Intake writes it; the console and the reports show it."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal, Self

FORMAT = 1

Role = Literal["id", "name", "group", "subject", "derived", "other"]


@dataclass(frozen=True)
class Column:
    header: str
    role: Role
    used: bool
    """False where the column was set aside."""


@dataclass(frozen=True)
class Notice:
    """Something to check. `text` says it in English; `kind` and `facts` let a report say it in another language.

    Neither names the file, so that a step's output depends on the source's content alone.
    """

    kind: str
    text: str
    facts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SheetReading:
    form: str
    """Short and in no language: `CSV, cp932` or `xlsx, 5月成績`."""
    layout: Literal["wide", "long"]
    header_line: int
    """From 1; 0 where --columns stands in for a header."""
    language: Literal["ja", "zh", "en"]
    columns: list[Column]
    subjects: list[str]
    students: int
    ids: Literal["key", "counter", "generated"]
    """Only a key identifies a student across sheets; a counter (序号, an unnamed index) just numbers the rows."""
    notes: list[Notice]
    """Decisions that need no action, such as a footer row set aside."""
    warnings: list[Notice]

    def summary(self) -> list[str]:
        """Lines for the console."""
        lines = [f"{self.students:,} students ({self.form}, {self.layout} layout)"]
        for role in ("id", "name", "group"):
            if headers := [
                column.header or "(unnamed)" for column in self.columns if column.used and column.role == role
            ]:
                lines.append(f"{role}: {', '.join(headers)}")
        lines.append(f"subjects: {', '.join(self.subjects)}")
        if aside := [f"{column.header or '(unnamed)'} ({column.role})" for column in self.columns if not column.used]:
            lines.append(f"set aside: {', '.join(aside)}")
        return lines + [note.text for note in self.notes]

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, "reading": asdict(self)}, ensure_ascii=False, indent=1).encode()

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        stored = json.loads(content)["reading"]
        stored["columns"] = [Column(**column) for column in stored["columns"]]
        for name in ("notes", "warnings"):
            stored[name] = [Notice(**notice) for notice in stored[name]]
        return cls(**stored)
