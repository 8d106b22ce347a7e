"""A file on the desktop that opens the page on a double click."""

import re
import shlex
import sys
from pathlib import Path

import platformdirs


def put_on_desktop(folder: Path) -> Path:
    """It opens a terminal too, since closing that window is how the page is stopped."""
    command = [sys.executable, "-m", "tasks", "open", str(folder)]
    suffix, script = SCRIPTS.get(sys.platform, SCRIPTS["linux"])
    shortcut = platformdirs.user_desktop_path() / f"tallyflow{suffix}"
    shortcut.parent.mkdir(parents=True, exist_ok=True)
    shortcut.write_text(script(command), "utf-8")
    shortcut.chmod(0o755)
    return shortcut


def _batch_file(command: list[str]) -> str:
    line = " ".join(f'"{word}"'.replace("%", "%%") for word in command)
    # Code page 65001 makes cmd read the rest as UTF-8, for a user's folder that has a Japanese name.
    return f"@echo off\nchcp 65001 >nul\ntitle tallyflow\n{line}\nif errorlevel 1 pause\n"


def _shell_script(command: list[str]) -> str:
    return f"#!/bin/sh\nexec {shlex.join(command)}\n"


def _desktop_entry(command: list[str]) -> str:
    # A backslash is escaped twice: for the Exec key, and for the file's format.
    line = " ".join('"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"' for word in command)
    line = line.replace("\\", "\\\\").replace("%", "%%")
    icon = Path(__file__).parent / "static" / "icon.svg"
    return f"[Desktop Entry]\nType=Application\nName=tallyflow\nIcon={icon}\nTerminal=true\nExec={line}\n"


SCRIPTS = {"win32": (".cmd", _batch_file), "darwin": (".command", _shell_script), "linux": (".desktop", _desktop_entry)}
