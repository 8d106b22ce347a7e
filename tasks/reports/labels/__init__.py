"""The words on the pages, as one file of data per language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from tasks.messages import Message
from tasks.readings import Notice

Labels = dict[str, Any]


@cache
def labels(language: str) -> Labels:
    return tomllib.loads((files(__name__) / f"{language}.toml").read_text(encoding="utf-8"))


def translate(notice: Notice | Message, language: str) -> str:
    """A notice already carries its English, which also stands in where there is no translation."""
    if isinstance(notice, Message):
        return notice.sentence(language)
    wording: str | None = labels(language)["notices"].get(notice.kind)
    return wording.format_map(notice.facts) if wording else notice.text
