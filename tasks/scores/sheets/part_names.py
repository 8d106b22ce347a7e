"""What the word lists tell of the name of a file or worksheet."""

from functools import lru_cache

from tasks.scores.sheets.vocabulary import kind_of
from tasks.scores.titles import HELPER, MAKE_UP, without_class


@lru_cache(4096)
def subject_in(name: str) -> str:
    """The words of the name that are known as school subjects."""
    return " ".join(word for word in without_class(MAKE_UP.sub(" ", name)) if kind_of(word) == "subject")


def is_helper(name: str) -> bool:
    """Named for statistics or settings, and not for a subject, as 統計学 is."""
    return bool(HELPER.search(name)) and not subject_in(name)
