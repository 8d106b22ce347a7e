"""What a student is known by, and the forms in which ids, names and classes are compared."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple, Self

import pyarrow as pa

from tasks.core.messages import Message
from tasks.core.text import folded, squeezed, unaccented
from tasks.scores.titles import class_in

_KANJI = """
    高髙 崎﨑嵜碕 辺邊邉 斎齋齊斉 沢澤 浜濱濵 島嶋嶌 吉𠮷 徳德 広廣 国國 桜櫻 竜龍 滝瀧 真眞 恵惠 栄榮 寿壽 黒黑 瀬瀨
    柳栁 桑桒 富冨 峰峯 館舘 淵渕渊 藪薮籔 桧檜 蔵藏 関關 条條 礼禮 実實 豊豐 万萬 与與 会會 伝傳 児兒 円圓 増增 横橫
    稲稻 穂穗 緑綠 薫薰 頼賴 静靜 青靑 清淸 亜亞 弥彌 来來 学學 将將 巌巖 荘莊 曽曾 槙槇 遥遙 尭堯 凛凜 晋晉 浅淺 塩鹽
    亀龜 渋澁 県縣 寛寬 杉杦 松枩 野埜 船舩 土圡 涼凉 内內 彦彥 呉吳 歩步 温溫 郎郞 ケヶヵ
"""
"""The forms of a kanji in names, the usual one first."""
SAME_LETTERS = {form: forms[0] for forms in _KANJI.split() for form in forms[1:]}
SAME_LETTERS |= {chr(code): chr(code + 0x60) for code in range(ord("ぁ"), ord("ゖ") + 1)}  # Hiragana, as katakana.
_SAME_LETTERS = str.maketrans(SAME_LETTERS)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_APOSTROPHES = re.compile("['‘’ʼʻ`´′]")
_BETWEEN_WORDS = re.compile(r"[\s,.、・·‐-―-]+")
_WRITTEN_WITHOUT_SPACES = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"  # Slow to compile, so not on import.
_CLASS_WORDS = re.compile(r"class|section|[年組组班级級生]")

Room = tuple[str, ...]
"""A class, with its year in front where that is known: 1年2組, 1-2 and (1, 02) are all ("1", "2")."""


def plain_key(text: str) -> str:
    """An id or a name as it is written, apart from width, case, spaces and invisible characters."""
    return squeezed(_INVISIBLE.sub("", text))


def id_key(text: str) -> str:
    """The form in which ids are compared. A spreadsheet turns 007 into 7, and pandas into 7.0."""
    plain = plain_key(text)
    return plain.removesuffix(".0").lstrip("0") or plain[:1]


@lru_cache(1 << 16)
def name_key(text: str) -> str:
    """The form in which names are compared: Núñez is Nunez, 髙橋 is 高橋, and `Lee, Ann` is Ann Lee."""
    letters = unaccented(_APOSTROPHES.sub("", _INVISIBLE.sub("", text))).translate(_SAME_LETTERS)
    words = _BETWEEN_WORDS.split(letters)
    return "".join(words if re.search(_WRITTEN_WITHOUT_SPACES, letters) else sorted(words))


def room_of(text: str) -> Room:
    words = re.findall(r"\d+|[^\W\d_]+", _CLASS_WORDS.sub(" ", folded(text)))
    return tuple(word.lstrip("0") or word for word in words)


def could_be_one_room(first: Room, second: Room) -> bool:
    """Whether they agree as far as both are known. One may leave out the year, or be empty."""
    return all(ours == theirs for ours, theirs in zip(reversed(first), reversed(second), strict=False))


def mostly_shared(first: set[int] | set[str], second: set[int] | set[str]) -> bool:
    """Whether over half of the smaller is in the larger. A stray student or a namesake links no two lists."""
    return 2 * len(first & second) > min(len(first), len(second))


@dataclass(frozen=True, eq=False)
class StudentList:
    """The students of one sheet or exam."""

    label: str
    """What messages call it."""
    students: pa.Table
    """student_id and student_name, and whichever it has of year, class, number and line."""
    id_kind: str
    """The reading's `ids`. Only a key identifies anybody."""
    room: str = ""
    """Everybody's class, where no column gives it."""

    @classmethod
    def of_exam(cls, label: str, students: pa.Table, id_kind: str) -> Self:
        """A scored exam's students. With no column of classes, its groups stand in, or else the class in its title."""
        if "group" in students.column_names and "class" not in students.column_names:
            students = students.append_column("class", students["group"])
        return cls(label, students, id_kind, class_in(label))

    def __len__(self) -> int:
        return len(self.students)

    def has(self, column: str) -> bool:
        return column in self.students.column_names

    def cells(self, column: str) -> list[str]:
        """One of its columns, or blanks where it has no such column."""
        return list(self.students[column].to_pylist()) if self.has(column) else [""] * len(self)

    @cached_property
    def has_roll_numbers(self) -> bool:
        """Whether its ids are the numbers that students have within a class."""
        return self.has("number") and self.students["number"].equals(self.students["student_id"])

    @cached_property
    def ids(self) -> list[str]:
        """Blanks, unless they identify a student beyond this list."""
        return self.cells("student_id") if self.id_kind == "key" and not self.has_roll_numbers else [""] * len(self)

    @cached_property
    def names(self) -> list[str]:
        return self.cells("student_name")

    @cached_property
    def name_keys(self) -> set[str]:
        return set(map(name_key, self.names)) - {""}

    @cached_property
    def rooms(self) -> list[Room]:
        classes = self.cells("class") if self.has("class") else [self.room] * len(self)
        return list(map(cache(room_of), map(" ".join, zip(self.cells("year"), classes, strict=True))))

    @cached_property
    def is_one_class(self) -> bool:
        return len(set(self.rooms)) == 1

    def who(self, row: int) -> str:
        """A student's id and name as this list has them, or else their row."""
        id = "" if self.id_kind == "generated" else self.students["student_id"][row].as_py()
        return f"{id} {self.names[row]}".strip() or f"#{row + 1}"

    def where(self, row: int) -> Message:
        if not self.has("line"):
            return Message.of(self.label)
        return Message("{part}, line {line}", part=self.label, line=self.students["line"][row].as_py())


class Row(NamedTuple):
    """A student's place in a list."""

    listed: StudentList
    at: int

    @property
    def shown(self) -> Message:
        return Message("{student} ({where})", student=self.listed.who(self.at), where=self.listed.where(self.at))
