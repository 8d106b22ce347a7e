"""Why a sheet cannot be read for certain, and the flag that settles it."""

import shlex
from collections.abc import Iterable, Sequence

from tasks.errors import BadInput
from tasks.readings.sheet import Column, Verdict

SCREENFUL = 20


class Refusal(BadInput):
    """The reader adds the file's name, and what it had decided by then."""

    columns: Sequence[Column] = ()
    verdicts: Sequence[Verdict] = ()


def flag(name: str, value: object) -> str:
    """Safe to paste into a shell."""
    text = str(value)
    return f"--{name}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def list_flag(name: str, items: Iterable[object]) -> str:
    texts = map(str, items)
    return flag(name, ",".join('"' + t.replace('"', '""') + '"' if "," in t or '"' in t else t for t in texts))


def shown(text: str) -> str:
    """A cell in a message: short, and with no control character."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Iterable[str]) -> str:
    names = [shown(text) for text in texts]
    rest = len(names) - 2 * SCREENFUL
    return ", ".join(names[: 2 * SCREENFUL]) + (f" and {rest:,} more" if rest > 0 else "")
