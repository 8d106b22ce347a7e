"""Changes an exam's files. Nothing is overwritten or removed before a copy of it is in the exam's bin.

Where workbooks have a worksheet per exam, each exam gets a copy of them, and reads its own worksheets.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tasks.core.errors import TallyflowError
from tasks.core.flags import names
from tasks.core.messages import Message
from tasks.core.storage import locate
from tasks.scores.page import line_answers
from tasks.scores.page.formulas import course_groups
from tasks.scores.page.notes import Binned, Label, move, remove
from tasks.scores.page.preview import first_choices, preview
from tasks.scores.page.shelf import FLAGS, KeptExam, Shelf
from tasks.scores.parts.listing import SHEET_SUFFIX, stem
from tasks.scores.parts.opening import ALL
from tasks.scores.series.worksheets import exams_in
from tasks.scores.sheets.part_names import subject_in
from tasks.scores.titles import class_in


def is_same(file: Path, other: Path | None) -> bool:
    return other is not None and file.read_bytes() == other.read_bytes()


def _copy_to_bin(exam: KeptExam, file: Path, label: Label) -> Binned:
    item = exam.bin.make_room(label)
    shutil.copyfile(file, draft := item.folder / "draft")
    draft.replace(item.content)
    return item


@contextmanager
def _answers_following(exam: KeptExam, changed_file: str) -> Iterator[list[Binned]]:
    """Around a change of sheets. What the block bins is labelled with the answers that the change took along."""
    before, lines = exam.settings(), line_answers.lines_named(exam)
    ungrouped = _in_no_group(exam)
    binned: list[Binned] = []
    yield binned
    line_answers.follow(exam, lines, changed_file)
    if new_work := [subject for subject in _in_no_group(exam) if subject not in ungrouped]:
        problem = Message("New, and in no group: {subjects}. Tick each in its group, if it counts.", subjects=new_work)
        with exam.noting() as notes:
            notes.unread["totals"] = {"problem": problem.to_json()}
    after = exam.settings()
    answers = {flag: [before.get(flag, ""), after.get(flag, "")] for flag in before | after}
    for item in binned:
        item.relabel(replace(item.label, answers={flag: pair for flag, pair in answers.items() if pair[0] != pair[1]}))


def _in_no_group(exam: KeptExam) -> list[str]:
    """The work that a grade from weighted groups leaves out. Next week's export has one more quiz."""
    for formula in FLAGS["totals"].value_of(exam.settings().get("totals")).values():
        subjects = [*preview(exam).subjects, *preview(exam).doubtful]
        if groups := course_groups(formula, subjects):
            return [subject for subject in subjects if not any(subject in group.subjects for group in groups)]
    return []


def put_sheet(exam: KeptExam, file: Path, instead_of: str = "", name: str = "") -> list[Binned]:
    """Moves a sheet in, and returns what it replaced. It takes that one's name, which may be a class or a subject."""
    exam, name = exam.as_folder(), name or file.name
    if instead_of:
        name = stem(instead_of) + name.removeprefix(stem(name))
    files = exam.files()
    name = next((each for each in files if each.casefold() == name.casefold()), name)
    with _answers_following(exam, name) as binned:
        for old in files.keys() & {name, instead_of}:
            binned.append(_copy_to_bin(exam, files[old], Label("sheet", old, was_replaced=True)))
        file.replace(exam.source / name)
        if instead_of in files and instead_of != name:
            files[instead_of].unlink()
    return binned


def remove_sheet(exam: KeptExam, name: str) -> Binned:
    exam = exam.as_folder()
    with _answers_following(exam, name) as binned:
        binned.append(_copy_to_bin(exam, exam.files()[name], Label("sheet", name)))
        exam.files()[name].unlink()
    return binned[0]


def put_waiting(exam: KeptExam, file: Path, name: str = "") -> None:
    name = name or file.name
    for other, path in exam.waiting().items():
        if other.casefold() == name.casefold() and not is_same(file, path):
            discard_waiting(exam, other)
    move(file, exam.private / "waiting" / name)


def discard_waiting(exam: KeptExam, name: str) -> Binned:
    item = exam.bin.make_room(Label("waiting", name))
    exam.waiting()[name].replace(item.content)
    return item


def put_key(exam: KeptExam, file: Path, name: str = "") -> list[Binned]:
    if is_same(file, exam.key()):
        file.unlink()
        return []
    binned = remove_key(exam, was_replaced=True)
    move(file, key := exam.private / "key" / (name or file.name))
    exam.change({"key": str(key)})
    return binned


def remove_key(exam: KeptExam, was_replaced: bool = False) -> list[Binned]:
    """A key that her settings file names elsewhere is only no longer used."""
    binned = []
    exam.change({"key": ""})
    for file in (exam.private / "key").glob("*"):
        binned.append(item := exam.bin.make_room(Label("key", file.name, was_replaced=was_replaced)))
        file.replace(item.content)
    return binned


def bring_back(shelf: Shelf, exam: KeptExam, item: Binned) -> None:
    """What has taken its place goes to the bin in turn."""
    label = item.label
    if label.kind == "waiting":
        put_waiting(exam, item.content, label.name)
    elif label.kind == "key":
        put_key(exam, item.content, label.name)
    else:
        exam = exam.as_folder()
        settings = exam.settings()
        in_its_place = [name for name in exam.files() if label.was_replaced and stem(name) == stem(label.name)]
        is_untouched = all(settings.get(flag, "") == after for flag, (_, after) in label.answers.items())
        if in_its_place:
            put_in_the_other_exams(shelf, exam, in_its_place[0], item.content, label.name)
        put_sheet(exam, item.content, in_its_place[0] if in_its_place else "", label.name)
        if is_untouched and label.answers:
            exam.change({flag: before for flag, (before, _) in label.answers.items()})
    remove(item.folder)


def put_in_the_other_exams(shelf: Shelf, exam: KeptExam, instead_of: str, file: Path, name: str) -> list[KeptExam]:
    """Before a workbook is replaced in one exam, replaces it in those that share it, and returns them."""
    others = sharing_a_workbook(shelf, exam, instead_of)
    for other in others:
        with TemporaryDirectory(dir=shelf.incoming) as aside:
            put_sheet(other, shutil.copyfile(file, Path(aside, name)), instead_of)
    return others


def sharing_a_workbook(shelf: Shelf, exam: KeptExam, name: str) -> list[KeptExam]:
    """The other exams that read other worksheets of the very same file."""
    own_worksheets, file = exam.settings().get("sheet"), exam.files()[name]
    if not own_worksheets:
        return []
    others = [other for other in shelf.exams().values() if is_same(file, other.files().get(name))]
    return [other for other in others if other.settings().get("sheet", own_worksheets) != own_worksheets]


def not_yet_exams(shelf: Shelf, exam: KeptExam) -> dict[str, str]:
    """Each exam that its worksheets could be, with its --sheet. Those that some exam reads already are left out."""
    own = exam.settings().get("sheet", "")
    if own == ALL or not (own or preview(exam).refusal):
        return {}
    found = _exams_in_worksheets(exam, exam.revision())
    if len(found) < 2 or all(name in (class_in(name), subject_in(name)) for name in found):
        return {}
    read = set(names(own))
    for other in sharing_a_workbook(shelf, exam, next(iter(exam.files()))):
        read.update(names(other.settings()["sheet"]))
    return {name: tabs for name, tabs in found.items() if read.isdisjoint(names(tabs))}


@lru_cache(maxsize=8)
def _exams_in_worksheets(exam: KeptExam, _revision: str) -> dict[str, str]:
    try:
        return exams_in([locate(str(file)) for name, file in exam.files().items() if SHEET_SUFFIX.search(name)])
    except TallyflowError:  # The exam's own refusal tells of it.
        return {}


def make_exams(shelf: Shelf, exam: KeptExam) -> list[KeptExam]:
    """An exam that has no worksheet of its own yet becomes the first of them."""
    made, wanted = [], not_yet_exams(shelf, exam)
    for name, tabs in wanted.items():
        if exam.settings().get("sheet"):
            copies = Path(mkdtemp(dir=shelf.incoming))
            for file in exam.files().values():
                shutil.copy(file, copies)
            made.append(shelf.add_exam(name, copies, {"sheet": tabs}))
        else:
            exam = KeptExam(renamed := shelf.rename(exam, name).name, shelf.folder / renamed)
            exam.change({"sheet": tabs, "group_by": ""})
            made.append(exam)
        made[-1].change(first_choices(made[-1]))
    if len(made) > 1:
        with shelf.noting() as notes:
            notes.orders.insert(0, [each.name for each in made])
    return made
