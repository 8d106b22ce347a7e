"""Messages as the page shows them: in the browser's language, with no folders and no flags."""

import os
import re
from collections.abc import Iterable

from flask import g

from tasks.messages import Message, WayOut
from tasks.page.controls import CONTROLS
from tasks.page.shelf import FLAGS
from tasks.settings_file import NOT_FROM_A_FILE
from tasks.storage import locate


def in_language(template: str, **facts: object) -> str:
    """`_` in the templates."""
    return Message(template, **facts).sentence(g.language)  # type: ignore[arg-type]


def said(text: str | Message) -> str:
    if isinstance(text, str):
        return text
    sentence = text.at(flag="").sentence(g.language)
    if text.place.flag in CONTROLS:
        sentence = f"{CONTROLS[text.place.flag].label.sentence(g.language)}: {sentence}"
    shelf, separator = re.escape(str(locate(str(g.shelf.folder)))), re.escape(os.sep)
    exams = "|".join(map(re.escape, g.shelf.exams())) if re.search(shelf, sentence) else ""
    return re.sub(rf"{shelf}{separator}(({exams}){separator})?", "", sentence)


def answerable(ways_out: Iterable[WayOut]) -> list[WayOut]:
    """Those that a settings file can hold."""
    return [way for way in ways_out if all(name in FLAGS and name not in NOT_FROM_A_FILE for name in way.flags)]
