"""Writes small dumps, reads them with the product, and reads them again with the standard library."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass, field
from datetime import datetime

from tasks.errors import BadInput
from tasks.intake.dumps.blocks import BLOCK_BYTES
from tasks.intake.dumps.reader import DumpReader
from tasks.options import DumpOptions
from tasks.readings import DumpReading
from tasks.storage import locate

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'


def row(text="hello", **changes):
    """Values are written as given, unescaped. None leaves an attribute out."""
    usual = {"Id": 1, "PostId": 2, "Score": 3, "Text": text, "CreationDate": "2020-01-02T03:04:05.060", "UserId": 7}
    attributes = " ".join(f'{name}="{value}"' for name, value in (usual | changes).items() if value is not None)
    return f"  <row {attributes} />\n"


def dump(*rows):
    """The first row is on line 3."""
    return f"{DECLARATION}<comments>\n{''.join(rows)}</comments>"


def comment_of(attributes):
    numbers = {"id": "Id", "post_id": "PostId", "score": "Score", "user_id": "UserId"}
    filled = {name for name, value in attributes.items() if value.strip()}
    return {
        **{column: int(attributes[name]) if name in filled else None for column, name in numbers.items()},
        "creation_date": datetime.fromisoformat(attributes["CreationDate"].strip()),
        "length": len(attributes["Text"]),
        "text": attributes["Text"],
    }


def by_expat(xml):
    return [comment_of(element.attrib) for element in ET.fromstring(xml).iter("row")]


@dataclass
class Result:
    """Equal results are the same to a user."""

    comments: list = field(default_factory=list)
    problems: list = field(default_factory=list)
    reading: DumpReading | None = None
    refusal: str = ""
    blocks: int = field(default=0, compare=False)
    slow_blocks: int = field(default=0, compare=False)

    def column(self, name):
        assert not self.refusal
        return [comment[name] for comment in self.comments]

    def refused(self, *words):
        assert self.refusal, self.reading
        assert [word for word in words if word not in self.refusal] == [], self.refusal


def read_file(path, block_bytes=BLOCK_BYTES, map_blocks=map, table="comments", **options):
    reader = DumpReader(
        locate(str(path)), [table], DumpOptions(**{"keep_text": True} | options), block_bytes=block_bytes
    )
    try:
        batches = list(reader.batches(map_blocks))
    except BadInput as error:
        return Result(refusal=str(error))
    comments = [comment for batch in batches for comment in batch.rows.to_pylist()]
    problems = [problem for batch in batches for problem in batch.problems.to_pylist()]
    return Result(comments, problems, reader.readings[table], "", reader.blocks, reader.slow_blocks)


def reader_in(folder):
    def read(content, **settings):
        path = folder / "dump.xml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, **settings)

    return read
