"""What the last word of a header says beside its neighbours', where alone it says nothing: the F of Português F."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator

from tasks.scores.sheets.columns.fields import NAMED_FOR_MARKS, PROOF, Field
from tasks.scores.sheets.vocabulary import Kind, folded, is_listed, is_term, kind_of

NUMBERING = re.compile(r".*\d.*|[ivx]+")
LONGEST_RUN = 4


def kinds_by_neighbours(fields: list[Field]) -> dict[Field, Kind]:
    """For days of absence by their kind, and for counts of right and wrong answers before the mark that they give."""
    kinds: dict[Field, Kind] = {}
    for run in _runs(fields):
        words = " ".join(_subhead(field) if field.title != run[0].heading else "marks" for field in run)
        if is_listed(words, "absence_letters"):
            kinds |= dict.fromkeys(run, "other")
        elif is_listed(words, "answer_counts"):
            kinds |= dict.fromkeys(run[:-1], "other")
            kinds[run[-1]] = "assessment"
    return kinds


def kinds_by_subhead(fields: list[Field]) -> dict[Field, Kind]:
    """Where subjects are split alike, a subject's name says whose a column is, and not that it holds marks."""
    split = [field for field in fields if field.is_named_for_marks and kind_of(field.heading) in NAMED_FOR_MARKS]
    widths = Counter([*(field.heading for field in split), *(field.title for field in fields)])
    alike = defaultdict(list)
    for field in split:
        if widths[field.heading] > 1:
            alike[_subhead(field)].append(field)
    kinds: dict[Field, Kind] = {}
    for word, columns in alike.items():
        if len(columns) > 1 and is_listed(word, "absence_subhead") and not _is_lettered(word, alike):
            kinds |= dict.fromkeys(columns, "other")
        elif len(columns) > 1 and not _is_known(word) and not _is_lettered(word, alike):
            are_limits = all(
                field.is_constant and len(field.values) >= PROOF for field in columns
            )  # Full or pass marks.
            kinds |= dict.fromkeys(columns, "other" if are_limits else "unknown")
    return kinds


def _is_known(word: str) -> bool:
    is_word = is_term(word) or is_listed(word, "mark_subhead") or kind_of(word) != "unknown"
    return is_word or bool(NUMBERING.fullmatch(word))


def _is_lettered(word: str, others: Container[str]) -> bool:
    """As papers A and B are."""
    return len(word) == 1 and any(chr(max(ord(word) + step, 0)) in others for step in (-1, 1))


def _runs(fields: list[Field]) -> Iterator[list[Field]]:
    for length in range(3, LONGEST_RUN + 1):
        for start in range(len(fields) - length + 1):
            run = fields[start : start + length]
            if len({field.heading for field in run[:-1]}) == 1 and not any(field.is_text for field in run):
                yield run


def _subhead(field: Field) -> str:
    return folded(field.title.rpartition(" ")[2])
