"""The page's folder. An exam is its sheets and their settings file, so the command line reads it as the page does."""

import re
import shutil
import threading
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

import tomli_w

from tasks import settings_file
from tasks.errors import BadInput
from tasks.intake.parts.listing import HIDDEN, SHEET_SUFFIX, stem
from tasks.jobs.series import ExamFolder
from tasks.options import SCORE_OPTIONS, RunOptions, SeriesOptions
from tasks.options.declare import flags_of
from tasks.runtime.stamps import digest_of
from tasks.storage import locate

RESULTS = "results"
FLAGS = flags_of([RunOptions, SeriesOptions, *SCORE_OPTIONS])
LONGEST_STEM = 60
"""In characters. Windows allows a whole path 260, and Linux a name 255 bytes."""

_editing = threading.RLock()


class Upload(NamedTuple):
    name: str
    """As the browser gave it. It is never used as a path."""
    content: IO[bytes]


@dataclass(frozen=True)
class KeptExam:
    name: str
    source: Path
    """A folder of sheets, or one sheet that was put on the shelf by hand."""

    @property
    def results(self) -> Path:
        return self.source.parent / RESULTS / "exams" / self.name

    @property
    def settings_path(self) -> Path:
        return self.source.with_name(self.source.name + settings_file.SUFFIX)

    def files(self) -> dict[str, Path]:
        paths = sorted(self.source.iterdir()) if self.source.is_dir() else [self.source]
        return {path.name: path for path in paths if path.is_file() and not HIDDEN.match(path.name)}

    def changed_at(self) -> datetime:
        return datetime.fromtimestamp(max(path.stat().st_mtime for path in self.files().values() or [self.source]))

    def revision(self) -> str:
        """Differs once a sheet or a setting has changed."""
        paths = [path for path in (*self.files().values(), self.settings_path) if path.exists()]
        return digest_of(repr([(path.name, digest_of(path.read_bytes())) for path in paths]).encode())

    def settings(self) -> dict[str, str]:
        return settings_file.read_settings(settings_file.settings_file(locate(str(self.source))), FLAGS)

    def change(self, flags: Mapping[str, str]) -> None:
        """Checks and saves flags as they would be typed. Empty text takes one away, and the others stay."""
        for name, value in flags.items():
            if name not in FLAGS or name in settings_file.NOT_FROM_A_FILE:
                raise BadInput(settings_file.no_such_flag(name, FLAGS))
            FLAGS[name].value_of(value)
        with _editing, TemporaryDirectory(prefix=".", dir=self.source.parent) as aside:
            kept = {name: value for name, value in {**self.settings(), **flags}.items() if value}
            draft = Path(aside, "settings")
            draft.write_text(tomli_w.dumps({"tallyflow_format": settings_file.FORMAT, **kept}), "utf-8")
            draft.replace(self.settings_path)

    def put(self, uploads: Sequence[Upload], instead_of: str = "") -> None:
        """Adds sheets. One takes the place of its namesake, or of the file `instead_of`, whose name it keeps."""
        names, replaced = sheet_names(uploads), self.files().get(instead_of) if len(uploads) == 1 else None
        if replaced:
            names = [stem(replaced.name) + names[0].removeprefix(stem(names[0]))]  # It may name a class or a subject.
        with _editing, TemporaryDirectory(prefix=".", dir=self.source.parent) as aside:
            for name, upload in zip(names, uploads, strict=True):
                with Path(aside, name).open("wb") as draft:
                    shutil.copyfileobj(upload.content, draft)
            folder = self._as_folder()
            for name in names:
                Path(aside, name).replace(folder / name)
            if replaced and not (folder / replaced.name).samefile(folder / names[0]):
                (folder / replaced.name).unlink()

    def _as_folder(self) -> Path:
        if self.source.is_dir():
            return self.source
        gathered = KeptExam(self.name, self.source.with_name(self.name))
        gathered.source.mkdir()
        gathered.change(self.settings())
        self.source.replace(gathered.source / self.source.name)
        self.settings_path.unlink(missing_ok=True)
        return gathered.source


@dataclass(frozen=True)
class Shelf:
    folder: Path

    @property
    def trend(self) -> Path:
        return self.folder / RESULTS / "trend"

    def exams(self) -> dict[str, KeptExam]:
        """Whatever ExamSeries would take for exams, in its order."""
        found = ExamFolder.at(locate(str(self.folder))).exams
        return {name: KeptExam(name, Path(source.url)) for name, source in found.items()}

    def add(self, uploads: Sequence[Upload], unnamed: str) -> KeptExam:
        """A new exam, called after what its files' names have in common."""
        stems = [stem(name) for name in sheet_names(uploads)]
        shared = stems[0] if len(stems) == 1 else _shared_words(stems) or unnamed
        with _editing:
            names = (RESULTS, *self.exams(), *(path.name for path in self.folder.iterdir()))
            taken = {name.casefold() for name in names}
            numbered = (f"{shared} ({number})" if number > 1 else shared for number in count(1))
            name = next(name for name in numbered if name.casefold() not in taken)
            exam = KeptExam(name, self.folder / name)
            exam.source.mkdir()
            exam.put(uploads)
            exam.change({})  # Last, since a folder is no exam until it has a settings file.
        return exam

    def delete(self, exam: KeptExam) -> None:
        """Also the trend, if that holds the exam's marks."""
        with _editing:
            in_trend = [self.trend] if (self.trend / exam.name).exists() else []
            for path in (*in_trend, exam.results, exam.source, exam.settings_path):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)


def sheet_names(uploads: Sequence[Upload]) -> list[str]:
    """Names that every file system takes, and that lead nowhere else."""
    names = [_plain_name(upload.name) for upload in uploads]
    if not names:
        raise BadInput("No file was chosen.")
    if others := [name for name in names if not SHEET_SUFFIX.search(name)]:
        raise BadInput("{files} is not a score sheet. Choose an Excel workbook or a CSV file.", files=others)
    if len({name.casefold() for name in names}) < len(names):
        raise BadInput("Two of these files have the same name. Rename one.")
    return names


def _plain_name(given: str) -> str:
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", given)[-1])
    start, dot, suffix = re.sub(r'[<>:"|?*\x00-\x1f\x7f]', "_", name).rpartition(".")
    start = start[:LONGEST_STEM].strip().lstrip(".~$ ").rstrip(". ") or "_"
    return ("_" if PureWindowsPath(start).is_reserved() else "") + start + dot + suffix


def _shared_words(stems: list[str]) -> str:
    """`期末` of 期末_1組 and 期末_2組, and of 1組 期末 and 2組 期末."""
    first, *others = (re.split(r"[\s_]+", stem) for stem in stems)
    shared = [word for word in first if all(word in words for words in others)]
    return _plain_name(" ".join(shared) + ".").removesuffix(".") if shared else ""
