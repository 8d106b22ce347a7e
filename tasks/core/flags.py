"""How a flag is declared, and the readers that turn typed text into its value."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Self, TypeVar, overload

from tasks.core.errors import BadInput
from tasks.core.messages import Message, typed

Value = TypeVar("Value")


def text(value: str) -> str:
    return value.strip()


def names(value: str) -> tuple[str, ...]:
    """Reads `a,b,c`. An item that holds a comma goes in double quotes, as in CSV."""
    items = next(csv.reader([value.replace("\r", " ").replace("\n", " ")], skipinitialspace=True))
    return tuple(filter(None, map(text, items)))


def whole_number(value: str) -> int:
    """0 where none is given."""
    if value and not value.strip().isdecimal():
        raise BadInput("{value!r} is not a whole number.", value=value)
    return int(value or 0)


def switch(value: str) -> bool:
    """A flag that takes no value on the command line."""
    if (word := value.strip().lower()) not in ("1", "yes", "true", "on", "0", "no", "false", "off", ""):
        raise BadInput("{value!r} is not true or false.", value=value)
    return word in ("1", "yes", "true", "on")


class OneOf:
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, value: str) -> str:
        if value and value not in self.choices:
            raise BadInput(
                "it cannot be {value!r}. Choose from: {choices}", value=value, choices=" ".join(self.choices)
            )
        return value


class SomeOf:
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, value: str) -> tuple[str, ...]:
        return tuple(map(OneOf(*self.choices), names(value)))


@dataclass
class Flag(Generic[Value]):
    """Gives the Luigi parameter, the check, the config key, the Python keyword, --help and the manual's row."""

    about: str
    read: Callable[[str], Value]
    """From the text as typed, which is empty where there is no default. It raises BadInput."""
    default: str = ""
    is_path: bool = False
    """In a settings file, a path starts from that file's folder."""
    from_file: bool = True
    """Whether a settings file may set it. That file may come with someone else's source, so it has no say in what is
    read, where it goes or what runs it."""
    name: str = ""

    def __set_name__(self, _owner: type, name: str) -> None:
        self.name = name
        self.from_file = self.from_file and name != "source"

    @overload
    def __get__(self, options: None, owner: type) -> Self: ...
    @overload
    def __get__(self, options: Options, owner: type) -> Value: ...
    def __get__(self, options: Options | None, owner: type) -> Any:
        return self if options is None else options.read(self.name)

    @property
    def help(self) -> Message:
        return Message.of(self.about)

    @property
    def choices(self) -> tuple[str, ...]:
        return getattr(self.read, "choices", ())

    @property
    def is_switch(self) -> bool:
        return self.read is switch

    def value_of(self, given: object) -> Value:
        """`given` is typed text or a Python value. None and empty text bring back the default."""
        try:
            return self.read(("" if given is None else typed(given)) or self.default)
        except BadInput as error:
            raise BadInput(error.message.at(flag=self.name)) from None


class Options:
    """A group of flags with checked values. A step that asks for a group is rebuilt when any of its flags changes."""

    def __init__(self, **given: object) -> None:
        if unknown := given.keys() - self.flags().keys():
            raise TypeError(f"{type(self).__name__} has no flag {', '.join(sorted(unknown))}")
        self._given = given
        self._values = {name: flag.value_of(given.get(name)) for name, flag in self.flags().items()}
        self.check()

    @classmethod
    @cache
    def flags(cls) -> dict[str, Flag[Any]]:
        declared = (item for kind in reversed(cls.__mro__) for item in vars(kind).items())
        return {name: flag for name, flag in declared if isinstance(flag, Flag)}

    @classmethod
    def of(cls, given: Mapping[str, object]) -> Self:
        """Picks this group's flags out of `given`."""
        return cls(**{name: given[name] for name in cls.flags() if name in given})

    def replace(self, **changes: object) -> Self:
        return self.of(self._given | changes)

    def check(self) -> None:
        """Raises BadInput for flags that contradict each other."""

    def read(self, name: str) -> Any:
        return self._values[name]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._given})"


def flags_of(groups: Iterable[type[Options]]) -> dict[str, Flag[Any]]:
    """A later group's flag replaces an earlier one of its name."""
    return {name: flag for group in groups for name, flag in group.flags().items()}
