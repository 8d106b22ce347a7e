"""What the word lists tell of the name of a file or worksheet."""

from functools import lru_cache

from tasks.scores.sheets.vocabulary import is_term, kind_of
from tasks.scores.titles import HELPER, MAKE_UP, without_class


@lru_cache(4096)
def subject_in(name: str) -> str:
    """The words of the name that are known as school subjects."""
    return " ".join(word for word in without_class(MAKE_UP.sub(" ", name)) if kind_of(word) == "subject")


def whole_subject_in(name: str) -> str:
    """The name, if all of it is a subject's, as Physical Education is and Reading Targets is not."""
    words = without_class(MAKE_UP.sub(" ", name))
    is_known = all(kind_of(word) == "subject" or (kind_of(word) == "unknown" and is_term(word)) for word in words)
    whole = " ".join(words)
    return whole if (is_known or is_term(whole)) and kind_of(whole) == "subject" else ""


def is_helper(name: str) -> bool:
    """Named for statistics or settings, and not for a subject, as 統計学 is."""
    return bool(HELPER.search(name)) and not subject_in(name)
