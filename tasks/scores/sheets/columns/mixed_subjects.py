"""Columns that say, row by row, which subject the marks beside them are in, as Sub1 does for Marks1."""

import re
from itertools import dropwhile, pairwise, takewhile

from tasks.scores.sheets.columns.fields import OPEN, Field
from tasks.scores.sheets.vocabulary import folded, is_listed, kind_of

MOST_CODES = 20


def subject_codes(fields: list[Field]) -> set[Field]:
    """Sub1 is often a subject's marks. Not so where it has a few values, and the column that goes with it has more."""
    codes = set()
    for label, field in pairwise(fields):
        if not _is_headed_as_choice(label):
            continue
        are_few = label.is_whole and label.variety < min(field.variety, MOST_CODES, len(label.values) / 2 + 1)
        is_paired = _numbers(label) == _numbers(field) and label.stem != field.stem and field.holds_marks
        is_one_of_several = label.has_twin or _numbers(label) or kind_of(field.stem) == "points"
        may_be_its_marks = is_paired and field.kind in OPEN and field.kind != "subject"
        if are_few and is_one_of_several and may_be_its_marks:
            codes.add(label)
    return codes


def mixed_subjects(fields: list[Field], marks: list[Field], codes: set[Field]) -> dict[Field, Field]:
    """Each of the marks that are in several subjects, with the column that names those."""
    labels = [field for field in fields if field in codes or _names_subjects(field)]
    mixed: dict[Field, Field] = {}
    for label in labels:
        if len(set(map(folded, label.values))) > 1:
            mixed |= {field: label for field in _marks_of(label, fields, labels) if field in marks}
    # With one label for all the marks, the doubt is whether the sheet is long, which its layout has settled.
    return mixed if len(labels) > 1 or len(mixed) < len(marks) else {}


def _marks_of(label: Field, fields: list[Field], labels: list[Field]) -> list[Field]:
    def goes_with_it(field: Field) -> bool:
        if field in labels or field.kind not in OPEN or not field.holds_marks:
            return False
        is_numbered_alike = bool(_numbers(label)) and _numbers(label) == _numbers(field)
        if _share_a_word(label, field) or is_numbered_alike or kind_of(field.stem) == "points":
            return True
        return field.kind != "subject" and (label.lists("subject") or not label.is_text)

    after = dropwhile(lambda field: field.is_text and field not in labels, fields[label.index + 1 :])
    marks, before = list(takewhile(goes_with_it, after)), fields[: label.index][-1:]
    may_follow = not marks and _is_headed_as_choice(label) and label.lists("subject")
    return [
        field for field in before if _share_a_word(label, field) or (may_follow and kind_of(field.stem) == "points")
    ] + marks


def _names_subjects(field: Field) -> bool:
    """Physics under Department is a student's class, and no paper."""
    may_name_them = field.kind in (*OPEN, "code") and field.lists("subject")
    return field.is_text and field.repeats and (may_name_them or _is_headed_as_choice(field))


def _is_headed_as_choice(field: Field) -> bool:
    return kind_of(field.stem) == "subject_key" or is_listed(field.stem, "subject_choice")


def _share_a_word(label: Field, field: Field) -> bool:
    """Elective and Elective Marks, or 理科科目 and 理科得点."""
    letters = None if label.stem.isascii() else 2
    return bool(label.stem) and label.stem[:letters] == field.stem[:letters]


def _numbers(field: Field) -> list[str]:
    return re.findall(r"\d+", folded(field.title))
