"""Turns a template into the bytes of a page that needs no other file."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from tasks.core.messages import Message, translated
from tasks.core.reports import formats

FILTERS = ("fixed", "percent", "plain", "thousands", "width")


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Kept beside Python's own compiled modules, where that is allowed. Compiling is a third of a small report."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


def render(package: str, template: str, language: str, **context: object) -> bytes:
    return environment(package, language).get_template(template).render(context).encode()


def translator(language: str) -> Callable[..., str]:
    """The `_` of the templates: `_("In {group}", group=name)` gives that sentence in the language."""

    def translate(template: str, **facts: Any) -> str:
        return Message(template, **facts).sentence(language) if facts else translated(template, language)

    return translate


@cache
def environment(package: str, language: str) -> jinja2.Environment:
    """Finds the templates of that package, and then those that all pages share."""
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("tasks.core.reports")]),
        bytecode_cache=_CompiledTemplates(str(Path(__file__).with_name("__pycache__"))),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(language=language, NOTHING=formats.NOTHING, _=translator(language))
    made.filters.update({name: getattr(formats, name) for name in FILTERS})
    made.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":"), "default": vars}
    return made
