"""Which files of a folder are exams. Every run asks, so nothing heavy is imported here."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

from tasks.messages import Message
from tasks.ordering import natural
from tasks.storage import Location

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HIDDEN_PREFIXES = (".", "~$")
"""Office holds a file `~$name` beside each open workbook."""
HIDDEN_ON_WINDOWS = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class ExamFolder:
    location: Location
    sheets: list[Location]
    """In the order of the exams."""
    other_files: list[str]

    @classmethod
    def at(cls, location: Location) -> Self:
        files = sorted(filter(_is_visible_file, location.children()), key=lambda file: natural(_stem(file)))
        sheets = [file for file in files if file.name.lower().endswith(SHEET_SUFFIXES)]
        return cls(location, sheets, [file.name for file in files if file not in sheets])

    @property
    def exams(self) -> dict[str, Location]:
        return {_stem(sheet): sheet for sheet in self.sheets}

    def claims(self) -> list[tuple[str, str]]:
        """Each sheet's subfolder and name. Two sheets may want one."""
        return [(_stem(sheet), sheet.name) for sheet in self.sheets]

    def warnings(self) -> list[Message]:
        left_out = Message("left out, as they are not named like sheets: {files}", files=self.other_files)
        return [left_out] if self.other_files else []


def _stem(file: Location) -> str:
    return PurePosixPath(file.name).stem


def _is_visible_file(child: Location) -> bool:
    if child.name.startswith(HIDDEN_PREFIXES) or child.name.lower() in HIDDEN_ON_WINDOWS:
        return False
    # A broken link stays in, to be reported as a missing sheet.
    return not ((stat := child.stat()) and stat.is_folder)
