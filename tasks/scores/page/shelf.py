"""The page's folder. An exam is its sheets and their settings file, so the command line reads it as the page does."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import tomli_w
from xxhash import xxh3_128

from tasks.core import settings_file
from tasks.core.errors import BadInput
from tasks.core.flags import flags_of, names
from tasks.core.messages import typed
from tasks.core.options import RunOptions
from tasks.core.storage import locate
from tasks.core.text import file_name
from tasks.scores.options import SCORE_OPTIONS, SeriesOptions
from tasks.scores.page.notes import Bin, Binned, KeptNotes, Label, Recipe, ShelfNotes, move, remove, write_whole
from tasks.scores.parts.listing import HIDDEN, SHEET_SUFFIX, stem
from tasks.scores.parts.opening import ALL
from tasks.scores.series.exams import ExamFolder

RESULTS, PRIVATE = "results", ".page"
TEMPORARY = "." + "[a-z0-9_]" * 8
"""As `tempfile` names a hidden folder."""
FLAGS = flags_of([RunOptions, SeriesOptions, *SCORE_OPTIONS])
CUSTOMS = ("school", "slip_hide", "seal", "paper")
"""A school that gives no ranks must not have to say so for every exam."""


@dataclass(frozen=True)
class Kept:
    """An exam or a term: it has a name, choices and slips."""

    name: str
    source: Path
    """A folder of sheets, or one sheet that was put on the shelf by hand. A term has nothing there."""

    section = ""

    @property
    def results(self) -> Path:
        return self.source.parent / RESULTS / self.section / self.name

    @property
    def private(self) -> Path:
        """Holds what only the page reads."""
        return self.source.parent / PRIVATE / self.section / self.name

    @property
    def settings_path(self) -> Path:
        return self.source.with_name(self.source.name + settings_file.SUFFIX)

    @property
    def paths(self) -> list[Path]:
        return [self.source, self.private, self.results, self.settings_path]

    @property
    def title(self) -> str:
        """Its name as she typed it, with the signs that no folder's name may hold."""
        with suppress(BadInput):  # Its own screen tells of a damaged settings file.
            if file_name(title := self.settings().get("title", self.name)) == self.name:
                return title
        return self.name

    def settings(self) -> dict[str, str]:
        return settings_file.read_settings(settings_file.settings_file(locate(str(self.source))), FLAGS)

    def change(self, flags: Mapping[str, str]) -> None:
        """Checks and saves flags as they would be typed. Empty text takes one away, and the others stay."""
        check_flags(flags)
        self.save({**self.settings(), **flags})

    def save(self, flags: Mapping[str, str]) -> None:
        stored: dict[str, object] = {"tallyflow_format": settings_file.FORMAT}
        for name, value in flags.items():
            if FLAGS[name].is_path and Path(value).is_relative_to(self.source.parent):
                stored[name] = Path(value).relative_to(self.source.parent).as_posix()  # The shelf may be moved.
            elif value:
                stored[name] = value
        write_whole(self.settings_path, tomli_w.dumps(stored))

    def notes(self) -> KeptNotes:
        return KeptNotes.read(self.private / "notes.json")

    def noting(self) -> AbstractContextManager[KeptNotes]:
        return KeptNotes.changing(self.private / "notes.json")

    def waiting(self) -> dict[str, Path]:
        """Dropped files of which she has yet to say what they are."""
        return _files_in(self.private / "waiting")

    def has_open_question(self) -> bool:
        return bool(self.waiting() or self.notes().unread)

    def inputs(self) -> list[Path]:
        return [self.settings_path]

    def revision(self) -> str:
        """Differs once a file or a setting has changed."""
        digest = xxh3_128()
        for path in filter(Path.is_file, self.inputs()):
            digest.update(ascii(path.name).encode() + xxh3_128(path.read_bytes()).digest())
        return digest.hexdigest()


class KeptExam(Kept):
    section = "exams"

    @property
    def bin(self) -> Bin:
        return Bin(self.private / "bin")

    def files(self) -> dict[str, Path]:
        return {self.source.name: self.source} if self.source.is_file() else _files_in(self.source)

    def key(self) -> Path | None:
        key = self.settings().get("key")
        return Path(key) if key and Path(key).is_file() else None

    def inputs(self) -> list[Path]:
        return [*self.files().values(), *_files_in(self.private / "key").values(), self.settings_path]

    def as_folder(self) -> KeptExam:
        """Moves a lone sheet into a folder of its own."""
        if self.source.is_dir():
            return self
        gathered = KeptExam(self.name, self.source.with_name(self.name))
        gathered.source.mkdir()
        gathered.save(self.settings())
        self.source.replace(gathered.source / self.source.name)
        self.settings_path.unlink(missing_ok=True)
        return gathered


class KeptTerm(Kept):
    section = "terms"

    @property
    def recipe_path(self) -> Path:
        return self.private / "recipe.json"

    def recipe(self) -> Recipe:
        return Recipe.read(self.recipe_path)

    def inputs(self) -> list[Path]:
        return [self.recipe_path, self.settings_path]


@dataclass(frozen=True)
class Shelf:
    folder: Path

    @property
    def private(self) -> Path:
        return self.folder / PRIVATE

    @property
    def incoming(self) -> Path:
        """For files on their way in. Each start clears it."""
        return self.private / "incoming"

    @property
    def trend(self) -> Path:
        return self.folder / RESULTS / "trend"

    @property
    def bin(self) -> Bin:
        return Bin(self.private / "bin")

    def clear_unfinished(self) -> None:
        """Removes what an upload left when the page was killed.

        A hidden temporary folder of sheets in the shelf itself may hold the only copy of one, so that goes to the bin.
        """
        for path in self.incoming.iterdir():
            with suppress(OSError):  # On Windows, a second page may have it open.
                remove(path)
        for folder in self.folder.glob(TEMPORARY):
            files = [] if folder.is_symlink() else sorted(folder.glob("*"))
            if files and all(file.is_file() and SHEET_SUFFIX.search(file.name) for file in files):
                name = stem(files[0].name)
                with suppress(OSError):
                    move(folder, self.bin.make_room(Label("exam", name)).content / name)

    def notes(self) -> ShelfNotes:
        return ShelfNotes.read(self.private / "shelf.json")

    def noting(self) -> AbstractContextManager[ShelfNotes]:
        return ShelfNotes.changing(self.private / "shelf.json")

    def exams(self) -> dict[str, KeptExam]:
        """Whatever ExamSeries would take for exams, in its order, but never the worksheets of workbooks here."""
        found = ExamFolder.at(locate(str(self.folder)), sheet=ALL).exams
        return {name: KeptExam(name, Path(source.url)) for name, source in found.items()}

    def terms(self) -> dict[str, KeptTerm]:
        found = sorted(recipe.parent.name for recipe in (self.private / KeptTerm.section).glob("*/recipe.json"))
        return {name: KeptTerm(name, self.folder / name) for name in found}

    def everything(self) -> dict[str, Kept]:
        return {**self.exams(), **self.terms()}

    def exams_in(self, kept: Kept) -> list[KeptExam]:
        """The exam itself, or those of a term."""
        if isinstance(kept, KeptTerm):
            exams = self.exams()
            return [exams[name] for name in kept.recipe().weights if name in exams]
        return [kept] if isinstance(kept, KeptExam) else []

    def norms_of(self, kept: Kept) -> KeptExam | None:
        """The exam that it is scored against."""
        with suppress(BadInput):
            if (norms := kept.settings().get("norms")) and (exam := self.exams().get(Path(norms).name)):
                return exam if Path(norms) == exam.results else None
        return None

    def customs(self) -> dict[str, str]:
        """Until she has chosen any on the page, what some exam's slips hide stays hidden."""
        if (customs := self.notes().customs) is not None:
            return customs
        customs, hidden = {}, set[str]()
        for exam in self.exams().values():
            with suppress(BadInput):
                customs |= {name: value for name, value in exam.settings().items() if name in CUSTOMS}
                hidden.update(names(customs.get("slip_hide", "")))
        return customs | {"slip_hide": typed(sorted(hidden))}

    def vacant(self, title: str, for_renaming: Kept | None = None) -> str:
        """A name for a folder, with a number if it is taken."""
        taken = {RESULTS, *self.everything(), *(path.name for path in self.folder.iterdir())}
        if for_renaming:
            taken.discard(for_renaming.name)
        folded = {name.casefold() for name in taken}
        numbered = (file_name(title) + (f" ({number})" if number > 1 else "") for number in count(1))
        return next(name for name in numbered if name.casefold() not in folded and not HIDDEN.match(name))

    def add_exam(self, title: str, folder: Path, flags: Mapping[str, str]) -> KeptExam:
        """Moves in a whole folder of sheets, so that no exam is ever there in part."""
        exam = KeptExam(name := self.vacant(title), self.folder / name)
        self._start(exam, flags)
        folder.rename(exam.source)
        return exam

    def add_term(self, title: str, recipe: Recipe, flags: Mapping[str, str]) -> KeptTerm:
        term = KeptTerm(name := self.vacant(title), self.folder / name)
        self._start(term, {**flags, "title": "" if file_name(title) == title else title})
        recipe.write(term.recipe_path)
        return term

    def _start(self, kept: Kept, flags: Mapping[str, str]) -> None:
        self._clear_for(kept)
        kept.save({**self.customs(), **flags})

    def _clear_for(self, kept: Kept) -> None:
        """A namesake that was deleted by hand may have left results, and files that only the page held."""
        remove(kept.results)
        if kept.private.exists():
            self._to_bin(kept)

    def rename(self, kept: Kept, title: str) -> Kept:
        """All that belongs to it moves along, and all that names it follows."""
        if isinstance(kept, KeptExam):
            kept = kept.as_folder()
        name = self.vacant(title, for_renaming=kept)
        renamed = replace(kept, name=name, source=self.folder / name)
        old_title = kept.settings().get("title", "")
        if file_name(title) != title:
            kept.change({"title": title})
        elif is_named_after(kept.name, old_title):
            kept.change({"title": ""})
        if name != kept.name:
            self._drop_copies_of(kept)
            if name.casefold() != kept.name.casefold():  # Else Windows and macOS see one folder.
                self._clear_for(renamed)
                shutil.copyfile(kept.settings_path, renamed.settings_path)  # A folder without one is not listed.
            self._move(kept, renamed)
            self._follow(kept, renamed)
        with renamed.noting() as notes:
            notes.is_unnamed = False
        return renamed

    def _move(self, kept: Kept, to: Kept) -> None:
        """All of it or none: Windows moves no folder in which some program has a file open."""
        moves = list(zip(kept.paths, to.paths, strict=True))
        if isinstance(kept, KeptTerm):
            moves.insert(0, (kept.results / kept.name, kept.results / to.name))
        with ExitStack() as undoing:
            for path, new_path in moves:
                if path.exists():
                    move(path, new_path)
                    undoing.callback(move, new_path, path)
            undoing.pop_all()

    def _follow(self, old: Kept, new: Kept) -> None:
        """Points make-ups, terms and the trend at the new name."""

        def renamed(name: str) -> str:
            return new.name if name == old.name else name

        for kept in self.everything().values():
            with suppress(BadInput):
                _repoint(kept, old, new)
        for term in self.terms().values():
            recipe = term.recipe()
            recipe.weights = {renamed(name): weight for name, weight in recipe.weights.items()}
            recipe.estimates = {renamed(name): share for name, share in recipe.estimates.items()}
            recipe.write(term.recipe_path)
        with self.noting() as notes:
            notes.orders = [list(map(renamed, order)) for order in notes.orders]
            notes.trend = list(map(renamed, notes.trend))

    def delete(self, kept: Kept) -> Binned:
        users = [other for other in self.everything().values() if other != kept and self._needs(other, kept)]
        if users:
            raise BadInput(
                "{name} stays, since these are worked out from it: {others}. Change or delete them first.",
                name=kept.title,
                others=[other.title for other in users],
            )
        self._drop_copies_of(kept)
        with self.noting() as notes:
            for listed in (*notes.orders, notes.trend):
                if kept.name in listed:
                    listed.remove(kept.name)
        return self._to_bin(kept)

    def _needs(self, user: Kept, kept: Kept) -> bool:
        return kept in self.exams_in(user) or kept == self.norms_of(user)

    def _to_bin(self, kept: Kept) -> Binned:
        item = self.bin.make_room(Label("term" if isinstance(kept, KeptTerm) else "exam", kept.name))
        try:
            self._move(kept, replace(kept, source=item.content / kept.source.name))
        except OSError:
            if not any(path.is_file() for path in item.content.rglob("*")):
                remove(item.folder)
            raise
        return item

    def bring_back(self, item: Binned) -> Kept:
        """Under another name, if its own has been taken since."""
        label = item.label
        kind = KeptTerm if label.kind == "term" else KeptExam
        binned = Shelf(item.content).everything().get(label.name) or kind(label.name, item.content / label.name)
        name = self.vacant(label.name)
        kept = kind(name, self.folder / (name + binned.source.name.removeprefix(label.name)))
        self._clear_for(kept)
        if isinstance(kept, KeptExam) and not binned.source.exists():
            kept.source.mkdir()
        kept.save({})
        self._move(binned, kept)
        remove(item.folder)
        with suppress(BadInput):
            _repoint(kept, kind(label.name, self.folder / label.name), kept)
        return kept

    def _drop_copies_of(self, kept: Kept) -> None:
        """The trend and the terms score each exam once more, in folders of their own."""
        if (self.trend / kept.name).exists():
            remove(self.trend)
        for term in self.terms().values():
            if term != kept:
                remove(term.results / kept.name)


def check_flags(flags: Mapping[str, str]) -> None:
    for name, value in flags.items():
        if not may_be_set(name):
            raise BadInput(settings_file.no_such_flag(name, FLAGS))
        FLAGS[name].value_of(value)


def may_be_set(flag: str) -> bool:
    return flag in FLAGS and FLAGS[flag].from_file


def is_named_after(name: str, title: str) -> bool:
    return re.fullmatch(rf"{re.escape(file_name(title))}( \(\d+\))?", name) is not None


def _repoint(kept: Kept, old: Kept, new: Kept) -> None:
    """Mends the paths in its settings, such as a key or norms, that led into what has moved."""
    for flag, value in kept.settings().items():
        for before, after in zip(old.paths, new.paths, strict=True):
            if FLAGS[flag].is_path and Path(value).is_relative_to(before):
                kept.change({flag: str(after / Path(value).relative_to(before))})


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in sorted(folder.glob("*")) if path.is_file() and not HIDDEN.match(path.name)}
