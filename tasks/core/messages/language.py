"""The user's language, and the translations into it."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("ja", "zh", "en")
TRADITIONAL = "zh-Hant"
"""Chinese for a sheet in Traditional characters. It is converted from zh, and has no catalogue of its own."""
WINDOWS_LANGUAGES = {0x11: "ja", 0x04: "zh"}


def users_language() -> str:
    """Goes by the variables that gettext reads, and by Windows' display language where none is set."""
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if wishes := os.environ.get(variable):
            return next((wish[:2] for wish in wishes.lower().split(":") if wish[:2] in LANGUAGES), "en")
    if sys.platform == "win32":
        import ctypes

        return WINDOWS_LANGUAGES.get(ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF, "en")
    return "en"


def translated(template: str, language: str) -> str:
    """Text that is not in the catalogue, such as a warning from a user's own step, stays as it is."""
    if language == "en":
        return template
    texts = catalogue().get(template, {})
    if language == TRADITIONAL and "zh" in texts:
        return _in_traditional(texts["zh"])
    return texts.get(language, template)


@cache
def _in_traditional(text: str) -> str:
    return str(_converter().convert(text))


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("s2tw")


@cache
def catalogue() -> dict[str, dict[str, str]]:
    import rtoml  # Seven times as quick as tomllib, which would take a thirtieth of a small run.

    parts = sorted(Path(__file__).parents[2].glob("*/messages/*.toml"))
    return {template: texts for file in parts for template, texts in rtoml.loads(file.read_text("utf-8")).items()}
