"""The account of how a dump was read."""

import json
from dataclasses import asdict, dataclass
from typing import Self

FORMAT = 1


@dataclass(frozen=True)
class DumpReading:
    form: str
    """Short and in no language: `XML, UTF-8` or `7z, Comments.xml, UTF-8`."""
    read: int
    """Rows that count in the statistics, the repaired ones included."""
    repaired: int
    rejected: int
    has_root: bool

    def summary(self) -> list[str]:
        """Lines for the console."""
        lines = [f"{self.read:,} rows read, {self.repaired:,} repaired, {self.rejected:,} rejected ({self.form})"]
        if not self.has_root:
            lines.append("it has no root element, so a cut between two rows cannot be seen")
        return lines

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, "reading": asdict(self)}, ensure_ascii=False, indent=1).encode()

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        return cls(**json.loads(content)["reading"])
