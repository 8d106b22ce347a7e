"""What the page keeps besides flags: small JSON files with a format version, and the bins of what she threw away."""

import json
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from xxhash import xxh3_128_hexdigest

from tasks.core.errors import BadInput

FORMAT = 1


@dataclass
class Notes:
    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.exists():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") != FORMAT:
                raise BadInput("{file} was written by a later release of tallyflow.", file=path)
            return cls(**stored)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BadInput("{file} is damaged. Restore it from a backup, or delete it.", file=path) from None

    def write(self, path: Path) -> None:
        write_whole(path, json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=1))

    @classmethod
    @contextmanager
    def changing(cls, path: Path) -> Iterator[Self]:
        notes = cls.read(path)
        yield notes
        notes.write(path)


@dataclass
class ShelfNotes(Notes):
    customs: dict[str, str] | None = None
    """The school's customs as she last chose them, which a new exam starts with."""
    orders: list[list[str]] = field(default_factory=list)
    """Each list of exams that she has put in the order of time, the latest first."""
    trend: list[str] = field(default_factory=list)
    """The exams that she ticked for the trend."""
    trend_flags: dict[str, str] = field(default_factory=dict)


@dataclass
class KeptNotes(Notes):
    """About one exam or term."""

    is_unnamed: bool = False
    unread: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By flag, a choice that cannot be used as it stands: the `problem` as a stored message, and its form `fields`."""
    pressed: dict[str, Any] = field(default_factory=dict)
    """By `flag=value`, the label of the button that set it, as a stored message."""
    printed: dict[str, str] = field(default_factory=dict)
    """When she last printed or downloaded each file of slips. All at once are under the empty name."""


@dataclass
class Recipe(Notes):
    """How a term follows from exams. Numbers are percentages, as typed."""

    weights: dict[str, str] = field(default_factory=dict)
    estimates: dict[str, str] = field(default_factory=dict)
    """By exam, the share of the other exams' marks that stands in for an absence."""
    in_percent: bool = False
    """Whether each mark is first taken as a percentage of its full marks."""
    rounds: bool = True

    @property
    def revision(self) -> str:
        """Differs once it has changed."""
        return xxh3_128_hexdigest(json.dumps(asdict(self)).encode())


def write_whole(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_text(text, "utf-8")
    draft.replace(path)


def move(path: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    if path.name != to.name and to.exists() and path.samefile(to):  # Not every disk takes a change of case alone.
        path = path.replace(path.with_name(f"{secrets.token_hex(4)} {path.name}"))
    path.replace(to)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@dataclass
class Label(Notes):
    kind: Literal["sheet", "key", "waiting", "exam", "term"] = "sheet"
    name: str = ""
    when: str = field(default_factory=lambda: datetime.now().strftime("%Y-%m-%d %H:%M"))
    was_replaced: bool = False
    answers: dict[str, list[str]] = field(default_factory=dict)
    """Each flag that changed when it went, as it was before and after."""


@dataclass(frozen=True)
class Binned:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def content(self) -> Path:
        """The file, or a folder laid out as the shelf is."""
        return self.folder / "content"

    @property
    def label(self) -> Label:
        return Label.read(self.folder / "label.json")

    def relabel(self, label: Label) -> None:
        label.write(self.folder / "label.json")


@dataclass(frozen=True)
class Bin:
    """Holds what was replaced, removed or deleted until she empties it.

    The shelf has one for exams and terms, and each exam one for its files.
    """

    folder: Path

    def items(self) -> dict[str, Binned]:
        """By id, the latest first."""
        found = [Binned(content.parent) for content in sorted(self.folder.glob("*/content"), reverse=True)]
        return {item.id: item for item in found}

    def make_room(self, label: Label) -> Binned:
        """The caller puts the content in. The label is there first, so that nothing lies in the bin unlisted."""
        numbers = [int(id.partition("-")[0]) for id in self.items()]
        # The random end keeps a button in an old tab from meaning a later item.
        item = Binned(self.folder / f"{max(numbers, default=0) + 1:06}-{secrets.token_hex(3)}")
        item.relabel(label)
        return item

    def empty(self, ids: Collection[str]) -> None:
        for folder in self.folder.glob("*"):
            if folder.name in ids or not Binned(folder).content.exists():
                remove(folder)
