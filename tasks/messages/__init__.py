"""Refusals, warnings and notes as values, which the console, the page and the reports each render in a language.

The files `*.toml` here hold the translations, under the English template. They are model-written.
"""

from tasks.messages.language import LANGUAGES, translated, users_language
from tasks.messages.shell import command_line, spelled, typed
from tasks.messages.values import Message, Place, WayOut

__all__ = [
    "LANGUAGES",
    "Message",
    "Place",
    "WayOut",
    "command_line",
    "spelled",
    "translated",
    "typed",
    "users_language",
]
