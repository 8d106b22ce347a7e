"""What the words in a sheet mean, as one file of data per language. en.toml explains the lists."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, get_args

import rtoml

from tasks.core import text as forms

Language = Literal["ja", "zh", "en"]
Kind = Literal[
    "item",
    "counter",
    "id",
    "roll",
    "login",
    "name",
    "name_part",
    "group",
    "subject_key",
    "points",
    "grade",
    "doubtful",
    "other",
    "code",
    "derived",
    "total",
    "subject",
    "assessment",
    "unknown",
]
"""In order of precedence: 数学順位 is derived before it is a subject."""

KINDS: tuple[Kind, ...] = get_args(Kind)
PERSONAL: frozenset[Kind] = frozenset({"counter", "id", "roll", "login", "name", "name_part"})
LIKE_ENGLISH = ("es", "pt", "fr", "de", "it", "tr", "vi", "id", "pl", "nl", "ro", "hr")
LANGUAGES = ("ja", "zh", "en", "zh_hant", "ko", "ru", "uk", "ar", "th", "el", "hi", *LIKE_ENGLISH)
LISTS = {"group": ("year", "class", "group")}
"""The kinds whose words are in several lists."""
LONGEST_HEADER = 200
TERM_KINDS: dict[str, Kind] = {
    "doubtful": "doubtful",
    "assessment": "assessment",
    "subject": "subject",
    "neutral": "points",
}
"""The lists under [terms], in order of precedence. A neutral term says no more of a header than Score does."""
LONGEST_TERM = 6
"""In words."""
SHORTEST_MISSPELT = 6

ONE_WORD = re.compile(r"[a-z]+ ?\d*")
BETWEEN_WORDS = re.compile(r"(?:\d ?%|[\s\d,&+:;#])+")
NUMBERING = re.compile(r"[a-z]|[ivx]+")
CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
BRACKETS = re.compile(r"[(\[【〔<]([^)\]】〕>]*)[)\]】〕>]")
FULL_MARKS = re.compile(r"/ ?[\d.,]+\D{0,3}$| ?\d+[点分](満点)?$| out of \d+$| *\|\d+$")
ENDING = re.compile(r"[(（\[【<][^(（\[【<]*[)）\]】>]( ?\|\d+)?$|[/／] ?[\d.,]+$|\bout of \d+$|\d+点満点$")
AFTER_A_HEADING = re.compile(r"[)）] (?=\w)")
"""A heading may have full marks of its own."""
BARE_FULL_MARKS = range(5, 1001)
"""Quiz (2) and Math (2024) state none."""
WIDE_LETTER = r"[\u3040-\u30ff\u3400-\u9fff]"
SPACE_IN_WIDE_TEXT = re.compile(f"(?<={WIDE_LETTER}) | (?={WIDE_LETTER})")


@cache
def _words(language: str) -> dict[str, Any]:
    return rtoml.loads((files(__name__) / f"{language}.toml").read_text(encoding="utf-8"))


def _listed(table: str, name: str, languages: Iterable[str] = LANGUAGES) -> list[str]:
    return [word for language in languages for word in _words(language).get(table, {}).get(name, [])]


@cache
def _pattern(table: str, names: tuple[str, ...], *languages: str) -> re.Pattern[str]:
    return re.compile("|".join(word for name in names for word in _listed(table, name, languages)) or "(?!)")


def folded(text: str) -> str:
    """The same for text that differs in width, case or spacing."""
    text = forms.folded(text)
    return SPACE_IN_WIDE_TEXT.sub("", text) if " " in text else text


@cache
def absences() -> frozenset[str]:
    from tasks.scores.schemas import EXCUSED_WORDS  # It loads Arrow, which an idle run does without.

    return frozenset(map(folded, _listed("cells", "absences"))) | EXCUSED_WORDS | not_taken()


@cache
def not_taken() -> frozenset[str]:
    return frozenset(map(folded, _listed("cells", "not_taken")))


def _plain(header: str) -> str:
    """As the lists spell it: Matrícula_Nº is matricula no."""
    return forms.unaccented(folded(re.sub(r"[_\-./・*]", " ", header))).removesuffix(":").strip()


def _fitting(words: str, languages: tuple[str, ...] = LANGUAGES) -> tuple[str, ...]:
    """Only the lists in the script of the words are compiled."""
    if re.search(WIDE_LETTER, words):
        languages = tuple(language for language in languages if language not in LIKE_ENGLISH)
    return tuple(language for language in languages if re.search(_words(language)["script"], words))


def _is_listed(words: str, table: str, name: str) -> bool:
    return any(_pattern(table, (name,), language).fullmatch(words) for language in _fitting(words))


def _kind(header: str, languages: tuple[str, ...]) -> Kind:
    words = _plain(header)
    if len(languages) > 1 and "en" in languages and ONE_WORD.fullmatch(words):
        english = _kind(header, ("en",))  # Spares most sheets the compiling of the other lists.
        if english != "unknown":
            return english
    fitting = _fitting(words, languages)
    for kind in KINDS:
        if any(_pattern("columns", LISTS.get(kind, (kind,)), language).fullmatch(words) for language in fitting):
            return kind
    by_terms = (_kind_by_terms(words, language) for language in fitting)
    return next((kind for kind in by_terms if kind != "unknown"), "unknown")


@cache
def _terms(language: str) -> dict[str, Kind]:
    """With the English ones, which headers in every language borrow."""
    terms: dict[str, Kind] = {}
    for each in dict.fromkeys((language, "en")):
        for name, text in _words(each).get("terms", {}).items():
            terms |= dict.fromkeys(map(str.strip, text.split(",")), TERM_KINDS[name])
    return terms


def _kind_by_terms(header: str, language: str) -> Kind:
    """Applied Soil Science II is a subject, since one of its terms is and none is unknown."""
    terms, kinds = _terms(language), set[Kind]()
    words = [word for word in BETWEEN_WORDS.split(header) if word]
    while words:
        lengths = range(min(len(words), LONGEST_TERM), 0, -1)
        length = next((length for length in lengths if " ".join(words[:length]) in terms), 1)
        term, words = " ".join(words[:length]), words[length:]
        if not (kinds and NUMBERING.fullmatch(term)):  # At the start, Z or R says what was worked out.
            kinds.add(terms.get(term) or (_kind(term, ("en", language)) if term != header else "unknown"))
    if not kinds <= set(TERM_KINDS.values()) or kinds.isdisjoint(("assessment", "subject")):
        return "unknown"
    return next(kind for kind in TERM_KINDS.values() if kind in kinds)


def is_misspelt_subject(header: str, languages: Iterable[str]) -> bool:
    """A letter is dropped, added or out of place, as in Chemisty. A wrong or a last one gives other words."""
    word = _plain(_bare(header))
    if len(word) < SHORTEST_MISSPELT or not word.isalpha():
        return False
    for language in _fitting(word, tuple(languages)):
        for known in {*_terms(language), *re.findall(r"\w+", " ".join(_listed("columns", "subject", [language])))}:
            if known[0] == word[0] and _is_a_slip_for(word, known) and kind_of(known) == "subject":
                return True
    return False


def _is_a_slip_for(word: str, known: str) -> bool:
    short, long = sorted((word, known), key=len)
    if len(short) == len(long):
        return any(word[:at] + word[at + 1] + word[at] + word[at + 2 :] == known for at in range(len(word) - 1))
    return any(long[:place] + long[place + 1 :] == short for place in range(len(long))) and not long.startswith(short)


def _bare(header: str) -> str:
    """Without its brackets and full marks."""
    return FULL_MARKS.sub("", BRACKETS.sub(" ", forms.narrow(header[:LONGEST_HEADER])).strip())


@lru_cache(4096)
def kind_of(header: str, languages: tuple[str, ...] = LANGUAGES) -> Kind:
    """Brackets hold full marks or a unit, which say nothing, or a word such as rank, which says all."""
    text = forms.narrow(header[:LONGEST_HEADER])
    asides = [aside for aside in BRACKETS.findall(text) if not re.search(r"\d|%", aside)]
    if any(_kind(aside, languages) in ("derived", "total") for aside in asides):
        return "derived"
    bare = _bare(text) or " ".join(asides)
    kind = _kind(CAMEL_HUMP.sub(" ", bare), languages)
    kind = _kind(bare, languages) if kind == "unknown" else kind
    return "assessment" if kind == "unknown" and words_of("out_of").search(text.lower()) else kind


def foreign_languages(header: str) -> set[str]:
    """The languages that know it, where only some that share their letters with English do."""
    others = tuple(language for language in LANGUAGES if language not in LIKE_ENGLISH)
    if kind_of(header) == "unknown" or kind_of(header, others) != "unknown":
        return set()
    return {language for language in LIKE_ENGLISH if kind_of(header, (language,)) != "unknown"}


def words_of(name: str) -> re.Pattern[str]:
    """One of the lists under [headers]."""
    return _pattern("headers", (name,), *LANGUAGES)


def group_level(header: str) -> str:
    """`year` or `class`, or nothing for another kind of group."""
    words = _plain(CAMEL_HUMP.sub(" ", _bare(header)))
    return next((level for level in ("year", "class") if _is_listed(words, "columns", level)), "")


@lru_cache(4096)
def is_listed(header: str, name: str) -> bool:
    """In one of the lists under [headers] that are for a whole header."""
    return _is_listed(_plain(CAMEL_HUMP.sub(" ", _bare(header) or header.strip("()（）"))), "headers", name)


def ends_unknown(header: str) -> bool:
    """Whether a header in Latin letters ends in a word that says nothing to us, as Reading Speed does."""
    *earlier, last = _plain(CAMEL_HUMP.sub(" ", _bare(header))).split(" ")
    is_word = bool(earlier) and ":" not in header and re.fullmatch("[a-z]{4,}", last)
    return bool(is_word) and kind_of(last) == "unknown" and not is_term(last)


def is_term(text: str) -> bool:
    words = _plain(text)
    return any(_terms(language).get(words, "doubtful") != "doubtful" for language in _fitting(words))


def stated_full_marks(header: str, form: Literal["in_words", "bare"]) -> str:
    """The number in 数学(100点), or where the form is bare, in 数学(100)."""
    pattern, header = words_of(f"full_marks_{form}"), header[:LONGEST_HEADER]
    found = pattern.search(folded(AFTER_A_HEADING.split(header)[-1])) or pattern.search(folded(header))
    return next(filter(None, found.groups())) if found else ""


def without_full_marks(header: str) -> str:
    """A subject's name as typed, less the full marks at its end: 数学(100点) and Quiz /20 are 数学 and Quiz."""
    ending = ENDING.search(header)
    if not ending or not ending.start():
        return header
    bare = stated_full_marks(header, "bare").replace(",", ".")
    is_usual = re.fullmatch(r"\d+(\.\d+)?", bare) and int(float(bare)) in BARE_FULL_MARKS
    return header[: ending.start()].rstrip() if is_usual or stated_full_marks(ending[0], "in_words") else header


def language_of(headers: Iterable[str]) -> Language:
    """Words that both Japanese and Chinese know, such as 数学, count for neither."""
    wide = [header for header in headers if re.search(WIDE_LETTER, header)]
    if not wide:
        return "en"
    lead = 0
    for word in wide:
        lead += (kind_of(word, ("zh", "zh_hant")) != "unknown") - (kind_of(word, ("ja",)) != "unknown")
    is_simplified = _letters_in(wide, "gb2312") > _letters_in(wide, "cp932")
    return "zh" if lead > 0 or (lead == 0 and is_simplified) else "ja"


def is_traditional(texts: Iterable[str]) -> bool:
    """Whether Chinese text is in Traditional characters, which Big5 has and GB 2312 lacks."""
    texts = list(texts)
    return _letters_in(texts, "big5") > _letters_in(texts, "gb2312")


def _letters_in(texts: list[str], encoding: str) -> int:
    letters = "".join(re.findall(WIDE_LETTER, "".join(texts)))
    return len(letters.encode(encoding, "ignore").decode(encoding))


@cache
def row_pattern(*lists: str) -> str:
    """For a whole cell as it was typed, in the syntax that Python and Arrow share. 平均 also finds 平　均."""
    words = "|".join(word for name in lists for word in _listed("rows", name))
    outside_class = r"(?![^\[]*\])"
    spaced = re.sub(f"(?<={WIDE_LETTER})(?={WIDE_LETTER}){outside_class}", "[ ]*", words)
    # Any kind of space will do. With a third character in place of \s, Python takes four times as long to compile it.
    spaced = re.sub(f" {outside_class}", "[ ]", spaced).replace(" ", "\\s\xa0\u3000")
    return f"[(（【<\\[]?(?:{spaced})[)）】>\\]]?(?: ?[(（].*[)）])?[.:：]?"


@cache
def _row_words(name: str) -> re.Pattern[str]:
    return re.compile(row_pattern(name), re.IGNORECASE | re.DOTALL)


@lru_cache(4096)
def labels_row(cell: str, name: str) -> bool:
    return bool(_row_words(name).fullmatch(cell))
