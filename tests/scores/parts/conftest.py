from dataclasses import dataclass

import pytest
import xlsxwriter

from tasks.core.errors import BadInput
from tasks.core.stats.integers import ABSENT, BLANK
from tasks.core.storage import locate
from tasks.scores.parts.reader import ExamReader
from tasks.scores.reading import SheetReading
from tasks.scores.schemas import POINT

NO_MARK = {ABSENT: "absent", BLANK: None}


def offers(message):
    """The flags of each way out, its own before those of its details."""
    return [way.flags for way in message.ways_out] + [flags for each in message.details for flags in offers(each)]


def typed_in(message):
    """The flags of ways out that offer nothing to paste, filled in as their labels say."""
    assert all(list(way.flags.values()) == [None] for way in message.ways_out)
    return [dict.fromkeys(way.flags, way.label.facts["answer"]) for way in message.ways_out]


@dataclass
class Read:
    students: list[dict]
    marks: list[dict]
    reading: SheetReading
    words: list

    def column(self, name):
        return [student[name] for student in self.students]

    def subject(self, name):
        return [marks[name] for marks in self.marks]

    @property
    def warnings(self):
        return "\n".join(map(str, self.reading.warnings))


class Exam:
    """Sheets are given as text, with | between their lines. A dict of them is a workbook."""

    def __init__(self, home):
        self.source = self.folder = home / "exam"
        self.folder.mkdir()

    def files(self, sheets):
        for name, content in sheets.items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                self._save(path, content)
            else:
                path.write_text(content.replace("|", "\n") + "\n", encoding="utf-8")
        return self

    def workbook(self, sheets):
        self.source = self.folder / "book.xlsx"
        return self.files({"book.xlsx": sheets})

    def _save(self, path, sheets):
        with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book:
            for name, content in sheets.items():
                sheet = book.add_worksheet(name.removeprefix("hidden "))
                if name.startswith("hidden "):
                    sheet.hide()
                for line, row in enumerate(content.split("|")):
                    sheet.write_row(line, 0, row.split(","))

    def read(self, **flags):
        reader = ExamReader(locate(self.source), lambda kind: kind.of(flags))
        batches = list(reader.batches(map, lambda *_: None))
        rows = [[NO_MARK.get(mark, mark / POINT) for mark in row] for batch in batches for row in batch.points.tolist()]
        marks = [dict(zip(reader.reading.subjects, row, strict=True)) for row in rows]
        students = [student for batch in batches for student in batch.students.to_pylist()]
        words = [row for batch in batches if batch.words is not None for row in batch.words.tolist()]
        return Read(students, marks, reader.reading, words)

    def refusal(self, *words, answers=offers, **flags):
        """The flags of each way out."""
        with pytest.raises(BadInput) as caught:
            self.read(**flags)
        assert [word for word in words if word not in str(caught.value)] == [], str(caught.value)
        return answers(caught.value.message)

    def to_mend(self, *words, **flags):
        return self.refusal(*words, answers=typed_in, **flags)


@pytest.fixture
def exam(tmp_path):
    return Exam(tmp_path)
