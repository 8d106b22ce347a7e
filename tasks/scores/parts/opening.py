"""The parts of a source, opened: each file or worksheet with the flags that apply to it."""

from dataclasses import dataclass
from functools import cached_property

from tasks.core.errors import BadInput
from tasks.core.flags import names
from tasks.core.messages import Place, WayOut
from tasks.scores.options import PartOptions, SheetOptions
from tasks.scores.parts.listing import Listing, named_among, stem
from tasks.scores.sheets.columns.header import find_header
from tasks.scores.sheets.files import SheetFile
from tasks.scores.sheets.grid import Grid
from tasks.scores.sheets.part_names import is_helper
from tasks.scores.sheets.vocabulary import folded, group_level, kind_of
from tasks.scores.titles import MAKE_UP, UNNAMED_TAB

ALL = "all"
STUDENT_HEADERS = ("id", "roll", "login", "name", "name_part")


@dataclass(frozen=True, eq=False)
class OpenPart:
    name: str
    """The worksheet's name or the file's stem: 1組."""
    label: str
    """What messages call it: 1組.csv."""
    key: str
    """What a way out calls it. In a series, whose flags reach every exam, that tells it from the other exams' parts."""
    file: SheetFile
    options: SheetOptions
    is_optional: bool = False
    """Under --sheet all, a worksheet that counts only if it lists students: a roster does, and a cover does not."""

    @cached_property
    def grid(self) -> Grid:
        return self.file.grid(self.options)

    @cached_property
    def titles(self) -> list[str]:
        """Empty where there is no header to be found, which reading it will explain."""
        try:
            return list(find_header(self.grid.head, self.options).titles)
        except BadInput:
            return []

    @property
    def lists_students(self) -> bool:
        """Whether a header names them. A cover has no such header, and nor has a table of averages."""
        is_named = any(folded(name) in self.labels for name in (self.options.id_column, self.options.name_column))
        return is_named or any(kind_of(title) in STUDENT_HEADERS for title in self.titles)

    @cached_property
    def group_columns(self) -> dict[str, list[str]]:
        """Its headers for a `year` and for a `class`."""
        return {level: [each for each in self.titles if group_level(each) == level] for level in ("year", "class")}

    @cached_property
    def labels(self) -> set[str]:
        """What a flag may call its columns, folded."""
        positions = (f"column {number}" for number in range(1, len(self.titles) + 1))
        return {*map(folded, filter(None, self.titles)), *positions}


def open_parts(
    listing: Listing, options: SheetOptions, part_options: PartOptions, in_series: bool = False
) -> list[OpenPart]:
    """Files in the listing's order, and worksheets in the order of their tabs."""
    own, is_one_file = part_options.per_part, len(listing.sheets) == 1
    parts, known, left_out = [], set(), list(listing.left_out)
    for path, location in listing.sheets.items():
        # A lone file's name tells no parts apart, so it may be in any encoding.
        shown = (path or location.name).encode(errors="replace").decode() if is_one_file else _checked(path)
        file, file_name = SheetFile(location), stem(shown).replace("/", " ")
        for_file = options.replace(**own[file_name]) if file_name in own else options
        wanted = for_file.sheet if file.worksheets or is_one_file else ""
        tabs = _worksheets(file, wanted, is_one_file) if wanted else [""]
        known |= {file_name, *map(str.strip, file.worksheets)}  # --sheet may since have left a worksheet out.
        left_out += named_among(part_options.leave_out, *map(str.strip, file.worksheets))
        for tab in tabs:
            name, label = _names(shown, file_name, tab, tabs, is_one_file, wanted)
            key = name
            if in_series:
                folder = listing.source.name if path and listing.source.is_folder() else ""
                key = "/".join(filter(None, [folder, file_name, tab.strip()]))
            known.add(name)
            if tab and (given := named_among(part_options.leave_out, name, label, key, tab)):
                left_out += given
                continue
            flags = own.get(name, {}) | own.get(f"{file_name}/{tab.strip()}", {}) | own.get(key, {}) | {"sheet": tab}
            is_optional = wanted == ALL and len(tabs) > 1 and (is_helper(tab) or not file.holds_numbers(tab))
            parts.append(OpenPart(name, label, key, file, for_file.replace(**flags), is_optional))
    if not parts:
        raise BadInput("it leaves no sheet to read.", place=Place(flag="leave_out"))
    if not in_series:
        _refuse_unknown_parts(part_options, known, left_out, parts)
    return parts


def _refuse_unknown_parts(given: PartOptions, known: set[str], left_out: list[str], parts: list[OpenPart]) -> None:
    for flag, unknown in ("per_part", given.per_part.keys() - known), ("leave_out", {*given.leave_out} - {*left_out}):
        if unknown:
            rest = [name for name in given.leave_out if name not in unknown]
            ways_out = [WayOut("If it is gone", {flag: rest})] if flag == "leave_out" else []
            raise BadInput(
                "there is no sheet {name}. The sheets are {names}",
                *ways_out,
                place=Place(flag=flag),
                name=min(unknown),
                names=[part.name for part in parts],
            )


def _worksheets(file: SheetFile, wanted: str, is_one_file: bool) -> list[str]:
    """What --sheet stands for. A name that the file lacks stays, to be refused with the names that it has.

    Of several workbooks, only some may have a make-up.
    """
    tabs = {folded(name): name for name in file.worksheets}
    if wanted in map(str.strip, file.worksheets):
        return [wanted]
    if wanted == ALL:
        return [name for name, is_visible in file.worksheets.items() if is_visible] or [""]
    listed = {folded(name): name for name in names(wanted)}
    lacking = [name for key, name in listed.items() if key not in tabs and (is_one_file or not MAKE_UP.search(name))]
    return lacking[:1] or [name for key, name in tabs.items() if key in listed] or [wanted]


def _names(path: str, file_name: str, tab: str, tabs: list[str], is_one_file: bool, wanted: str) -> tuple[str, str]:
    """A part's name and label: as much of the file's and the worksheet's as tells it from the others."""
    if is_one_file and tab:
        return tab.strip(), tab.strip()
    is_alone = len(tabs) == 1 or [each for each in tabs if not MAKE_UP.search(each)] == [tab]
    if is_alone and (not tab or wanted != ALL or UNNAMED_TAB.fullmatch(tab) or tab in file_name):
        return file_name, path
    return f"{file_name} {tab.strip()}", f"{path} [{tab.strip()}]"


def _checked(name: str) -> str:
    try:
        return name.encode().decode()
    except UnicodeError:
        raise BadInput("the name of {file} is not UTF-8. Rename it.", file=ascii(name)) from None
