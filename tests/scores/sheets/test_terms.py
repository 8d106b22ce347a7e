"""Headers that are known term by term, and the lists of those terms."""

import tomllib
from importlib.resources import files

import pytest

from tasks.core.text import unaccented
from tasks.scores.sheets import vocabulary
from tasks.scores.sheets.vocabulary import LANGUAGES, kind_of


def terms(language, *lists):
    table = tomllib.loads((files(vocabulary) / f"{language}.toml").read_text(encoding="utf-8")).get("terms", {})
    return [term.strip() for name in lists if name in table for term in table[name].split(",")]


@pytest.mark.parametrize("language", LANGUAGES)
def test_terms_are_spelled_as_headers_are_put_and_listed_once(language):
    listed = terms(language, *vocabulary.TERM_KINDS)
    misspelled = [term for term in listed if term != unaccented(term) or not term.replace(" ", "").isalpha()]
    assert misspelled == [] and len(set(listed)) == len(listed)


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_term_is_something_else_in_another_language(language):
    """Media would otherwise be a subject in Spain, where it is an average."""
    meanings = {
        (term, kind_of(term, (other,))) for term in terms(language, "subject", "assessment") for other in LANGUAGES
    }
    assert {(term, kind) for term, kind in meanings if kind not in ("subject", "assessment", "unknown")} == set()


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("Advanced Agronomy II", "subject"),
        ("Muatan Lokal Bahasa Daerah", "subject"),
        ("Proposal Draft 2", "assessment"),
        ("Agronomy Enthusiasm", "unknown"),
        ("Advanced", "unknown"),
        ("Agronomy Rank", "derived"),
        ("Physics Z", "derived"),
    ],
)
def test_a_header_is_known_only_if_all_its_terms_are(header, kind):
    assert kind_of(header) == kind
