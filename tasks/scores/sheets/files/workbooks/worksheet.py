"""What the reader of each workbook format gives, and the limits that all of them keep."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

from tasks.core.errors import BadInput
from tasks.core.messages import Place
from tasks.scores.sheets.files.workbooks.number_formats import changes_meaning, formatted
from tasks.scores.sheets.formulas import Formulas
from tasks.scores.sheets.grid import MAX_COLUMNS, too_wide

Cells = tuple[int, list[object]]
"""A line, and its cells from column A: text, floats, truths, times or Styled."""
WHITE = "white"
PALE = 0.9
"""The brightness from which a colour cannot be told from white."""


class Style(NamedTuple):
    """What a cell's style adds to its meaning."""

    code: str = ""
    """The number format as Excel spells it, if it changes what a number means."""
    is_struck: bool = False
    is_invisible: bool = False
    hides_zero: bool = False
    """By a conditional format that belongs to the style."""


PLAIN = Style()


class Look(NamedTuple):
    """What a style or a conditional format states. Like colours have one name, and an unstated one is empty."""

    code: str = ""
    is_struck: bool = False
    font_colour: str = ""
    fill_colour: str = ""

    @property
    def style(self) -> Style:
        is_invisible = self.font_colour == (self.fill_colour or WHITE)
        return Style(self.code if changes_meaning(self.code) else "", self.is_struck, is_invisible)

    @property
    def hides_zero(self) -> bool:
        """Whether it shows 0 as something else, struck through, or in the colour of its ground."""
        return self.is_struck or self.style.is_invisible or "0" not in formatted(0.0, self.code)


class Styled(NamedTuple):
    value: object
    style: Style


class DoubtfulZero(float):
    """A formula's saved 0, from a program that also saves 0 for some that show something else."""


class Area(NamedTuple):
    lines: range
    columns: range

    @classmethod
    def between(cls, top: int, bottom: int, left: int, right: int) -> Self:
        """From its first and last row and column, all counted from 0."""
        return cls(range(top + 1, bottom + 2), range(left, right + 1))


@dataclass
class Worksheet:
    """Lines count from 1, and columns from 0."""

    name: str
    rows: Callable[[], Iterable[Cells]]
    """Blank lines may be missing."""
    merges: list[Area] = field(default_factory=list)
    hidden_lines: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    shows_zeros: bool = True
    hiding_zeros: list[Area] = field(default_factory=list)
    """Where a conditional format may keep a 0 from being seen."""
    has_conditional_formats: bool = False
    """They may give a white number its ground, as a scale of colours does."""
    formulas: Callable[[], Formulas] = dict
    pivot_tables: Callable[[], list[Area]] = list


class Workbook(Protocol):
    form: str

    @property
    def is_visible(self) -> Mapping[str, bool]:
        """For each worksheet, in the order of the tabs."""

    def worksheet(self, name: str) -> Worksheet: ...


def colour_name(red: int, green: int, blue: int) -> str:
    brightness = (0.3 * red + 0.59 * green + 0.11 * blue) / 255
    return WHITE if brightness >= PALE else f"{red} {green} {blue}"


def styled(value: object, style: Style) -> object:
    return value if style == PLAIN or value == "" else Styled(value, style)


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise BadInput(too_wide().at(sheet=name))


def nearly_empty(name: str, last_line: int) -> BadInput:
    return BadInput(
        "it reaches line {line} with next to nothing on the way. Delete the stray cells.",
        place=Place(sheet=name),
        line=last_line,
    )
