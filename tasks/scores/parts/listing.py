"""Which files a source stands for. Every run asks, so nothing heavy is imported here."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import Self

from tasks.core.errors import SourceMissing, StorageError
from tasks.core.messages import Message, WayOut
from tasks.core.storage import Location
from tasks.core.text import folded
from tasks.scores.ordering import natural
from tasks.scores.sheets.part_names import subject_in
from tasks.scores.sheets.vocabulary import kind_of
from tasks.scores.titles import HELPER, RESULTS, class_in, common_words, without_class, words_of, year_in

SHEET_SUFFIX = re.compile(r"(?i)\.((csv|tsv|txt)(\.(gz|bz2|xz|zst|zip))?|xls[xmb]?|ods|parquet)$")
OTHER_SHEET_SUFFIX = re.compile(
    r"(?i)\.(numbers|gsheet|et|ett|cell|fods|ots|sxc|xlt[xm]?|xml|html?|mht|dif|slk|prn|dbf|json|zip|7z|rar|lzh|gz|tar"
    r"|dat|tab|sav|icloud|crdownload|part|lnk|url)$|^(?!readme|licen[cs]e|makefile|icon)[^.]+$"
)
"""Files that are likely to hold marks, or to stand for a file that does, and that are not read."""
HIDDEN = re.compile(r"(?i)\.(?!.*\.icloud$)|~\$|(thumbs\.db|desktop\.ini|.*\.tallyflow\.toml)$")
"""Office holds a file `~$name` beside each open workbook. A settings file is no sheet, and no stranger either.
A hidden `.name.icloud` stands for a file that is not on this computer."""
WILDCARD = re.compile(r"[*?]|\[.+\]")


@dataclass(frozen=True)
class Listing:
    source: Location
    sheets: dict[str, Location]
    """In order, by their names in the folder. A source that is one file is under ''."""
    other_files: list[str]
    folders: dict[str, Location]

    left_out: list[str]
    """Those of the names in --leave-out that were found."""

    @classmethod
    def of(cls, source: Location, leave_out: Collection[str] = ()) -> Self:
        if is_glob(source):
            found = _matches(source)
        elif source.is_folder():
            found = {child.name: child for child in source.children() if not HIDDEN.match(child.name)}
        else:
            return cls(source, {"": source}, [], {}, [])
        left_out = []
        for name in list(found):
            in_series = f"{source.name}/{name}"
            if given := named_among(leave_out, name, stem(name), in_series, stem(in_series)):
                left_out += given
                del found[name]
        names = sorted(found, key=lambda name: natural(stem(name)))
        folders = {name: found[name] for name in names if found[name].is_folder()}
        # A broken link stays in, to be reported as a missing sheet.
        files = [name for name in names if name not in folders]
        sheets = {name: found[name] for name in files if SHEET_SUFFIX.search(name)}
        return cls(source, sheets, [name for name in files if name not in sheets], folders, left_out)

    def missing(self) -> SourceMissing | None:
        if not self.sheets and self.folders_of_sheets:
            way_out = WayOut("To read those as one exam", {"source": f"{self.source}/*/*"})
            return SourceMissing("{source} has sheets only in its subfolders.", way_out, source=self.source)
        if not self.sheets:
            return SourceMissing("{source} holds no sheet, such as a .csv or .xlsx file.", source=self.source)
        if gone := next((file for file in self.sheets.values() if not file.exists()), None):
            return SourceMissing("{source} does not exist. Name the file to read with --source.", source=gone)
        return None

    @property
    def folders_of_sheets(self) -> list[str]:
        return [name for name, folder in self.folders.items() if _holds_sheets(folder)]

    @property
    def unread_sheets(self) -> list[str]:
        """The other files that may hold marks, unless a sheet of their name lies beside them, as an export does."""
        exported = {folded(stem(name)) for name in self.sheets}
        unread = []
        for name in self.other_files:
            bare = stem(name.rpartition(".")[0] or name).lstrip(".")
            if folded(bare) not in exported and (OTHER_SHEET_SUFFIX.search(name) or self._is_named_like_a_part(bare)):
                unread.append(name)
        return unread

    def _is_named_like_a_part(self, name: str) -> bool:
        """理科 and 3組 are, and beside 1組_期末 so are 3組_期末 and 3組の成績. 理科の問題 is not."""
        if re.search("問題|解答|答案|试[题卷]", name):
            return False
        sheets = list(map(stem, self.sheets))
        classes = set(map(class_in, sheets)) - {""}
        room = class_in(name)
        if classes and room != year_in(name) and not any(room in each or each in room for each in classes):
            return True
        shared = common_words(name, sheets)
        own = " ".join(word for word in words_of(name) if word not in shared)
        rest = " ".join(without_class(own))
        return bool(own) and rest == subject_in(own)

    def questions(self, leave_out: Collection[str], prefix: str = "") -> list[Message]:
        """About the unread sheets. `prefix` goes before a name in a way out."""
        if not (unread := self.unread_sheets):
            return []
        is_surely_a_part = any(self._is_named_like_a_part(name.lstrip(".").partition(".")[0]) for name in unread)
        names = None if is_surely_a_part else [*leave_out, *(prefix + name for name in unread)]
        question = Message(
            "these may hold marks, and cannot be read: {files}. Save each as xlsx or CSV in this folder.",
            WayOut("If they hold none that count", {"leave_out": names}),
            kind="unread_sheets",
            files=unread,
        )
        return [question.at(file=str(self.source))]

    def warnings(self) -> list[Message]:
        if not self.other_files:
            return []
        return [Message("left out, as they are not named like sheets: {files}", files=self.other_files)]


def named_among(given: Collection[str], *names: str) -> list[str]:
    """Those of a flag's items that are one of the names, whatever their width and case."""
    wanted = set(map(folded, names)) if given else set()
    return [item for item in given if folded(item) in wanted]


def names_results(name: str) -> bool:
    """Whether a name is that of totals, grades, targets, a roster or the like, and not of a paper's marks."""
    words = re.sub(r"^\d+\.? ", "", " ".join(without_class(name)))
    return bool(RESULTS.search(words) or HELPER.search(words)) or kind_of(words) in ("total", "derived")


def stem(name: str) -> str:
    """It may name a folder, at the end of which Windows drops spaces and dots."""
    bare = SHEET_SUFFIX.sub("", name)
    return bare.rstrip(" .") or bare


def exam_name(source: Location) -> str:
    """A file's stem, a folder's name, or what a glob spells out: 期末 for both `期末/*.csv` and `期末_*.csv`."""
    if is_glob(source):
        return WILDCARD.sub("", stem(source.name)).strip(" _-.") or exam_name(source.parent)
    if source.is_folder():
        return source.name
    return stem(source.name) if SHEET_SUFFIX.search(source.name) else PurePosixPath(source.name).stem


def is_glob(source: Location) -> bool:
    """A file of exactly that name wins. The web has no folders to look through."""
    if source.url.startswith("http") or not WILDCARD.search(source.url) or _exists(source):
        return False
    return bool(WILDCARD.search(source.name)) or is_glob(source.parent)


def _matches(pattern: Location) -> dict[str, Location]:
    """By their paths from the first wildcard on."""
    if is_glob(pattern.parent):
        folders = {f"{name}/": folder for name, folder in _matches(pattern.parent).items() if folder.is_folder()}
    else:
        folders = {"": pattern.parent}
    return {
        path + child.name: child
        for path, folder in folders.items()
        for child in folder.children()
        if fnmatch(child.name, pattern.name) and not HIDDEN.match(child.name)
    }


def _holds_sheets(folder: Location) -> bool:
    """Results of ours have their `.state`, and are no sheets. A folder that we may not list is not ours to read."""
    try:
        names = [child.name for child in folder.children()]
    except (OSError, StorageError):
        return False
    return ".state" not in names and any(map(SHEET_SUFFIX.search, names))


def _exists(location: Location) -> bool:
    try:
        return location.exists()
    except OSError:  # Windows has no name with * or ? in it, and says so with an error.
        return False
