"""What the last word of a header says beside its neighbours', where alone it says nothing: the F of Português F."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator

import numpy as np

from tasks.scores.sheets.columns.fields import NAMED_FOR_MARKS, PROOF, Field
from tasks.scores.sheets.columns.relations import fitted_weights
from tasks.scores.sheets.vocabulary import Kind, folded, is_listed, is_term, kind_of

NUMBERING = re.compile(r".*\d.*|[ivx]+")
LONGEST_RUN = 4
NEVER_ABSENT = 0.08


def kinds_by_neighbours(fields: list[Field]) -> dict[Field, Kind]:
    """For days of absence by their kind, and for counts of right and wrong answers before the mark that they give."""
    kinds: dict[Field, Kind] = {}
    for run in _runs(fields):
        words = " ".join(folded(field.subhead) if field.title != run[0].heading else "marks" for field in run)
        if is_listed(words, "absence_letters") and _are_like_absences(run):
            kinds |= dict.fromkeys(run, "other")
        elif is_listed(words, "answer_counts") and _follows_from_counts(run):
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
            alike[folded(field.subhead)].append(field)
    unknown = [word for word in alike if len(alike[word]) > 1 and not _is_known(word) and not _is_lettered(word, alike)]
    constant = [word for word in unknown if all(f.is_constant and len(f.values) >= PROOF for f in alike[word])]
    has_full_marks = any(all(_is_unpassed(field, fields) for field in alike[word]) for word in constant)
    kinds: dict[Field, Kind] = {}
    for word in unknown:
        is_limit = has_full_marks and word in constant  # Beside full marks, another constant is the pass mark.
        is_absence = is_listed(word, "absence_subhead") and _are_like_absences(alike[word])
        kinds |= dict.fromkeys(alike[word], "other" if is_limit or is_absence else "unknown")
    return kinds


def _is_unpassed(field: Field, fields: list[Field]) -> bool:
    return all(other.highest <= field.highest for other in fields if field.shares_heading_with(other))


def _are_like_absences(columns: list[Field]) -> bool:
    """Many students have none, while few have no points."""
    return bool((np.nan_to_num([field.numbers for field in columns]) == 0).mean() >= NEVER_ABSENT)


def _follows_from_counts(run: list[Field]) -> bool:
    """Wrong answers earn nothing, or less. The W of reading and writing earns its points."""
    right, wrong, marks = np.nan_to_num([run[0].numbers, run[1].numbers, run[-1].numbers])
    weights = fitted_weights(np.column_stack([right, wrong]), marks)
    errors = abs(weights[0] * right + weights[1] * wrong - marks)
    return len(marks) > 2 and bool(weights[1] < weights[0] / 10 and np.median(errors) < 1)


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
