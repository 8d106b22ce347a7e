"""What the name of a file or worksheet says: `2年1組_国語` holds a year and a class, and `国語 (1)` is a copy."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tasks.core.text import folded, squeezed
from tasks.scores.ordering import natural, number_of

_NUMERAL = "[0-9０-９一二三四五六七八九十]"
_NOT_AFTER = "(?<![0-9０-９])(?<!令和|平成)(?<![RＲ])"
CLASS = re.compile(
    rf"{_NOT_AFTER}((?:{_NUMERAL}{{1,2}}年[生级級]?)?(?:{_NUMERAL}{{1,2}}|[A-ZＡ-Ｚ])[組班]"
    rf"|{_NUMERAL}{{1,2}}年[生级級]?(?!度|{_NUMERAL}+月)"
    r"|(?<![a-z])(?:class|section)[ _-]?(?:\d{1,2}[a-z]?|[a-z])(?![a-z0-9]))",
    re.IGNORECASE,
)
_YEAR = (
    rf"(?i){_NOT_AFTER}(?:(?P<before>1[0-2]|{_NUMERAL})学?年[生级級]?(?!度|{_NUMERAL}+月)"
    rf"|(?<![\u3400-\u9fff])[小中高初](?P<after>[1-6１-６](?![0-9０-９])|[一二三](?!中))"
    r"|(?<![a-z])(?:year|grade)[ _-]?(?P<english>1[0-3]|[1-9])(?!\d)"
    r"|^(?P<first>1[0-2]|[1-9])(?=(?:-[1-9]|-?[a-h])$))"
)
"""Left as text, since it is slow to compile and one sheet has no use for it."""
SEPARATORS = re.compile(r"[\s_＿()（）\[\]【】]+|(?<!\d)-|-(?!\d)")
MAKE_UP = re.compile(
    r"(追|再)(試験?|考査|テスト)|[补補]考|(?<![a-z])(make[ _-]?ups?|re-?sits?|retakes?|late[ _-]?takers?)(?![a-z])",
    re.IGNORECASE,
)
HELPER = re.compile(
    r"(?i)平均|分布|[統统集][計计]|分析|順位|排名|設定|设置|配点|基準|グラフ|average|distribution|summary|ranking|settings"
    r"|lookup|survey$|(?<![a-z])(stats|statistics|charts?)(?![a-z])"
)
"""A worksheet of statistics or of settings, such as a workbook of marks often has beside them."""
UNNAMED_TAB = re.compile(r"(?i)(sheet|シート|工作表) ?\d+")
LAST_YEAR = re.compile(r"(?i)昨年|前年|去年|過年度|上学年|(last|previous)[ _-]?year")
LEAVERS = re.compile(r"(?i)転出|退学|除籍|转出|withdrawn|dropped|leavers")
ELECTIVE = re.compile(r"(?i)選択(?!問題|式|肢)|[选選][修考]|선택|elective|optional")
RESULTS = re.compile(
    r"(?i)まとめ|通知[表票]|要録|観点別|個票|計算用|作業用|成績処理|[汇総总][总括评]|目標|目标|前回|名簿|名列|名[单册]|花名册|出欠|出席簿|考勤"
    r"|^(学年|年間|通年|総合|全年)(成績|成绩)?$|(?<![a-z])(overall|overview|annual|report cards?|targets?|roster"
    r"|class ?list|attendance|(final|term|course|year) grades?)(?![a-z])"
)
"""A sheet that lists students with numbers that are no marks of a paper."""
_EXAMPLE = re.compile(
    r"(?i)(記入|入力)?例|見本|サンプル|原本|ひな[形型]|雛形|テンプレート?|[示样]例|模板|example|sample|template"
)
_OCCASIONS = {
    "stage": r"(?P<n1>中間|期中|중간|\bmid ?(term|year|sem))"
    r"|(?P<n2>期末|学年末|기말|\bfinals?\b|\bend ?(of )?(term|year))",
    "term": rf"(?P<n1>前期|上学期)|(?P<n2>後期|下学期)|第?({_NUMERAL})(?:学期|학기)"
    r"|\b(?:term|semester|quarter) ?(\d)\b",
    "round": rf"({_NUMERAL}+)[回次]|\b(?:quiz|test|exam|mock) ?(\d\d?)\b",
    "month": rf"({_NUMERAL}+)月(?!考|{_NUMERAL})",
    "year": r"(20\d\d)(?:年度|学年)",
    "year of an era": r"(?:令和|平成)(\d+)年(?!\d+月)",
}
"""What tells one exam from another. A group holds its number, or is named after it."""
SITTING = {"stage", "round", "month"}
"""The aspects that name one exam, and not a stretch of time."""
_CORRECTED = (
    r"(?:訂正|修正|差し?替え?|改訂?|最?新|最終|確定|調整|補正|更正|修改|订正)[版後済]?"
    r"|corrected|revised|fixed|updated|curved|adjusted|new"
)
_SUPERSEDED = r"(?:修正|訂正|調整|補正)前|の?コピー|副本|バックアップ|旧版?|copy(?: of)?|old|backup|bak"
_COPY_MARK = re.compile(
    rf"(?<![a-z])(?:(?P<superseded>{_SUPERSEDED})|(?P<corrected>{_CORRECTED}|v(?:er)?\.?\d))(?![a-z])(?: ?\d+$)?"
    r"|\(\d\)$|\d[\d-]{3,}$"
)


@lru_cache(4096)
def words_of(name: str) -> list[str]:
    """The words of a name. A class is a word of its own, even in 1組国語."""
    words = []
    for piece in CLASS.split(name):
        words += [piece] if CLASS.fullmatch(piece) else SEPARATORS.split(piece)
    return [word for word in words if word]


def class_in(name: str) -> str:
    """The class in a name, with its year: 1年2組, or just 1年."""
    return " ".join(CLASS.findall(name))


def without_class(name: str) -> list[str]:
    return [word for word in words_of(name) if not CLASS.fullmatch(word)]


def year_in(name: str) -> str:
    """The school year in a name, as it is written: 2年, 高一, Year 7, or the 2 of 2-1 and 2B."""
    found = re.search(_YEAR, name)
    return found[0] if found else ""


def year_number(year: str) -> str:
    """The form in which years are compared: 2年, 二年级 and 02 are one."""
    found = re.search(_YEAR, year)
    number = found[found.lastgroup or 0] if found else year.strip()
    return str(number_of(number)) if found or number.isdecimal() else folded(year)


def occasions_in(text: str) -> dict[str, set[int | str]]:
    """Which exam a name or a title speaks of: 2学期期末 is term 2, stage 2."""
    plain, found = " ".join(SEPARATORS.split(folded(text))), {}
    for aspect, pattern in _OCCASIONS.items():
        numbers = set()
        for mention in re.finditer(pattern, plain):
            numeral = mention.lastgroup[1:] if mention.lastgroup else mention[mention.lastindex or 0]
            numbers.add(natural(numeral)[0][1])
        if numbers:
            found[aspect] = numbers
    if MAKE_UP.search(text):  # It is sat later than its exam.
        found.pop("month", None)
    return found


def summed_up_terms(names: Sequence[str]) -> list[str]:
    """Those that name only a term, such as 1学期 or 前期成績, beside others that name exams in it."""
    sittings = [said for said in map(occasions_in, names) if said.keys() & SITTING]
    found = []
    for name in names:
        term = occasions_in(name).get("term")
        rest = re.sub(_OCCASIONS["term"], "", " ".join(without_class(folded(name))))
        is_term = term and re.fullmatch(r"[\d\s]*(の?成績|成绩|grades?|marks)?", rest)
        if is_term and any(said.get("term", term) == term for said in sittings):
            found.append(name)
    return found


def are_different_classes(names: Sequence[str]) -> bool:
    """Whether each is named after a class of its own."""
    return len(set(map(class_in, names)) - {""}) == len(names)


def is_example(name: str) -> bool:
    """Whether the whole name is that of a blank form, or of one that is filled in as an example."""
    return bool(_EXAMPLE.fullmatch("".join(words_of(name))))


def common_words(name: str, others: Iterable[str]) -> list[str]:
    """The words of `name` that all the others have too."""
    theirs = [words_of(other) for other in others]
    return [word for word in words_of(name) if all(word in words for words in theirs)]


def with_make_ups(tabs: Sequence[str]) -> dict[str, list[str]]:
    """Each worksheet, followed by its make-ups. A make-up belongs to the one in its name, or else to the one before."""
    exams = {tab: [tab] for tab in tabs if not MAKE_UP.search(tab)}
    latest = ""
    for tab in tabs:
        if MAKE_UP.search(tab):
            made_up = max((exam for exam in exams if squeezed(exam) in squeezed(tab)), key=len, default=latest)
            exams.setdefault(made_up or tab, []).append(tab)
        else:
            latest = tab
    return exams


def original_of(name: str) -> str:
    """A name without what marks a copy, in the form in which it is compared: 国語 for 国語 (1) and 国語_訂正."""
    return "".join(SEPARATORS.split(_COPY_MARK.sub("", folded(name))))


def kind_of_copy(name: str) -> str:
    """`corrected`, `superseded`, `numbered` for 国語 (1) or 国語_0712, or nothing for a name with no mark of a copy."""
    found = _COPY_MARK.search(folded(name))
    return (found.lastgroup or "numbered") if found else ""
