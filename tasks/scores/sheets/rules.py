"""Every reason that the reader gives for what it does with a column or a row. Run as a module, it prints docs/rules.md.

The policies that choose among them are `columns/policy.py` and `rows/policy.py`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from tasks.core.messages import Message, command_line
from tasks.scores.reading import Verdict
from tasks.scores.sheets.questions import listed


class Fate(Enum):
    """What becomes of a column or a row, as the manual puts it."""

    USED = "used"
    ASIDE = "set aside"
    SUMMARY = "set aside, and ends a run of students"
    FOOTER = "set aside, or asked about if a student follows"
    ASKED = "asked about"


@dataclass(frozen=True, eq=False)
class Rule:
    template: str
    name: str
    fate: Fate
    example: str
    """A sheet that it decides, as CSV with ` / ` between the lines."""
    flags: dict[str, str]
    """Those that the example needs."""

    def verdict(self, columns: Iterable[str] = ()) -> Verdict:
        """`columns` are those that bear it out, such as the parts of a sum."""
        reason = Message(self.template, kind=self.name)
        if titles := listed(columns):
            reason = Message("{reason}: {columns}", reason=reason, columns=titles)
        return Verdict(self.name, reason)


CHAPTERS: dict[str, list[Rule]] = {}


def chapter(title: str) -> None:
    CHAPTERS[title] = []


def rule(template: str, name: str, fate: Fate, example: str, **flags: str) -> Rule:
    """Adds a rule to the last chapter."""
    made = Rule(template, name, fate, example, flags)
    list(CHAPTERS.values())[-1].append(made)
    return made


def _with(header: str, *cells: object) -> str:
    """An example with two subjects, and a further column that holds the cells."""
    rows = ("Al,50,20", "Bo,61,35", "Cy,72,90", "Di,44,41", "Ed,90,57")
    return " / ".join([f"Name,Math,Art,{header}", *(f"{row},{cell}" for row, cell in zip(rows, cells, strict=False))])


USED, ASIDE, ASKED = Fate.USED, Fate.ASIDE, Fate.ASKED
NAMED = "Name,Math,Art / Al,62,85 / Bo,71,40 / Cy,48,90 / "
NUMBERED = "ID,Name,Math,Art / 1,Al,62,85 / 2,Bo,71,40 / 3,Cy,48,90 / "
CLASS = NAMED + "Di,55,61 / Ed,80,77 / Flo,66,52 / "

# fmt: off
chapter("The header and the layout")
GIVEN_HEADER = rule("the header is given by --header-row or --columns", "given-header", USED, "7,50 / 8,61",
                    columns="id,Math")
HEADER = rule("the header is the likeliest row above the students", "header", USED, "Term 2 / Name,Math / Al,50")
NO_HEADER = rule("there is no header, since the first row is like the others", "no-header", USED,
                 "Al,50 / Bo,61 / Cy,72 / Di,44")
STACKED_HEADER = rule("the header takes several rows", "stacked-header", USED, "Name,Quiz, / ,1,2 / Al,5,3 / Bo,4,6")
COURSE_SYSTEM = rule("the header is that of a course system's export", "course-system", USED,
                     "Username,Quiz [Total Pts: 10 Score] |71 / al,5")
WIDE = rule("each row is a student", "wide", USED, "Name,Math / Al,50 / Bo,61")
LONG = rule("each row holds one student's mark in one subject", "long", USED,
            "Name,Subject,Score / Al,Math,50 / Al,Art,20 / Bo,Math,61")

chapter("Columns that say who a student is")
FLAG = rule("is named by a flag", "flag", USED, "Name,Age / Al,15 / Bo,16", subjects="Age")
ID = rule("has the best header for ids", "id", USED, "No.,Student ID,Math / 1,S101,50 / 2,S102,61")
CODES = rule("holds a code or a number for each student", "codes", USED, "Tunnus,Math / 240017,50 / 240251,61")
NAME = rule("has a header for a name, or for a part of one", "name", USED, "First name,Last name,Math / Al,Poe,50")
VARIED_TEXT = rule("stands before the marks, and holds text that varies as names do", "varied-text", USED,
                   "Etunimi,Sukunimi,Math / Aino,Aho,50 / Eero,Elo,61")
GROUP = rule("has a header for a class, year or school", "group", ASIDE, "Class,Name,Math / A,Al,50 / B,Bo,61")

chapter("The other columns")
NOT_NAMED = rule("is left out by a flag", "left-out", ASIDE, _with("Music", 70, 64), not_subjects="Music")
EMPTY = rule("is empty", "empty", ASIDE, "Name,Spare,Math / Al,,50 / Bo,,61")
TEXT = rule("holds text", "text", ASIDE, _with("Mood", "good", "fair"))
MIXED = rule("holds both numbers and text", "mixed", ASKED, _with("Robotics", "x", "y", 50))
UNSAVED = rule("holds only errors, or formulas with no saved value", "errors", ASKED, _with("Tulos", "#REF!", "#N/A"))
ITEM = rule("is an assignment in a course system", "item", USED, "Name,Quiz: Time (Real) / Al,5 / Bo,7")
HIDDEN = rule("is hidden in the workbook", "hidden", ASKED, _with("Music (hidden)", 70, 64))
MARGIN = rule("lies in the margin, beyond a blank column", "margin", ASIDE, "Name,Math,,Cut / Al,50,,40 / Bo,61 / Cy,7")
RESULT = rule("has a header for a total, a rank, an average or the like", "result", ASIDE, _with("Total", 70, 96))
LONE_RESULT = rule("is the only total or average, in a sheet with no other marks", "lone-result", USED,
                   "Name,Total / Al,70 / Bo,96")
PARTLESS = rule("sums up marks that are not in the sheet", "partless", ASKED, _with("Quiz Average", 40, 55, 71))
WORKED_OUT = rule("is worked out from other columns", "worked-out", ASIDE, _with("Summa", 70, 96, 162, 85, 147))
CONVERTED = rule("is a subject's raw or converted mark, and the other one counts", "converted", ASIDE,
                 "姓名,语文,化学,化学赋分,总分 / 甲,102,61,78,180 / 乙,123,80,93,216")
SEEMS_WORKED_OUT = rule("seems to come from other columns", "seems-worked-out", ASKED, _with("Summa", 70, 96, 162))
SEVERAL_SUBJECTS = rule("mixes the marks of several subjects, which another column names", "several-subjects", ASKED,
                        _with("Elective,Elective Marks", "Music,70", "Latin,64", "Music,58"))
SEVERAL_SCALES = rule("is out of different full marks from row to row", "several-scales", ASKED,
                      "Name,Full Marks,Marks / Al,50,41 / Bo,100,62")
PASSED_OVER = rule("is left out of the sheet's own total", "passed-over", ASKED,
                   "Name,Essay,English,Math,Total / Al,21,62,85,147 / Bo,30,71,40,111 / Cy,12,48,90,138")
COUNTED = rule("is counted in the sheet's own total or average", "counted", USED,
               _with("Robotics,Total", "3,73", "1,97"))
NO_MARK = rule("has a header for something other than a mark", "no-mark", ASIDE, _with("Age", 15, 16))
MAY_COUNT = rule("is usually no mark, but may count as one here", "may-count", ASKED,
                 "Name,Quiz,Attendance,Exam / Al,50,8,20 / Bo,61,10,35")
NOT_COUNTED = rule("has a header which says that it does not count", "not-counted", ASKED,
                   _with("Quiz (not counted)", 70, 64))
REPEATED = rule("has the same header as another column", "repeated", ASKED, _with("Art", 70, 64))
LEVELS = rule("looks like a level or a code, beside the other marks", "levels", ASKED,
              _with("English Set", 1, 3, 2, 2, 1))
MARK = rule("has a header for a subject or a test, or has full marks", "mark", USED, "Name,Math / Al,50 / Bo,61")
ONLY_NUMBERS = rule("is the only column that can hold the marks", "only-numbers", USED, "Name,Robotics / Al,50 / Bo,61")
GENERAL = rule("may be a mark of its own, or something else", "general", ASKED, _with("Final Grade", 40, 55, 71))
NOT_LIKE_MARKS = rule("holds codes, ranks or other numbers that are unlike marks", "not-like-marks", ASIDE,
                      _with("Huoltaja", 5550142, 5550177))
SERIES = rule("is one of a block of like columns that behave as marks", "series", USED,
              "Name,H1,H2 / Al,5,2 / Bo,6,9")
UNKNOWN = rule("holds numbers under a header that is not known", "unknown", ASKED, _with("Pituus", 164, 181))

chapter("Rows that stand out")
SKIPPED = rule("is named by --skip-rows", "skipped", ASIDE, NAMED + "Di,55,60", skip_rows="5")
REPEATED_HEADER = rule("repeats the header", "repeated-header", ASIDE, NAMED + "Name,Math,Art / Di,55,60")
ABOVE_HEADER = rule("holds numbers, but stands above the header", "above-header", ASIDE, "Year,2025 / " + NAMED)
ANSWER_KEY = rule("seems to be a key, above the answers that students chose", "answer-key", ASKED,
                  "Name,Q1,Q2 / Answer key,2,4 / Al,2,4 / Bo,4,4")
PLACEHOLDER = rule("is a template's example or unused row, or a test account", "placeholder", ASIDE,
                   NUMBERED + "4,,0,0")
SUMMARY = rule("has a summary's label", "summary", Fate.SUMMARY, NAMED + "Average,60.3,71.7")
REMARK = rule("has no marks, and names no student", "remark", ASIDE, NAMED + "Note: Cy sat late")
STAFF = rule("has the role of a member of staff", "staff", ASKED, "Name,Role,Math / Al,Student,50 / Bo,Teacher,99")
UNSEEN = rule("is hidden or struck through, or its zeros are not shown", "unseen", ASKED, NAMED + "Di (hidden),0,0")
ABSENT_ZEROS = rule("has a zero beside a note of absence", "absent-zeros", ASKED,
                    "Name,Math,Notes / Al,50, / Bo,0,absent")
SUMS_UP = rule("names no student, and sums up the rows above", "sums-up", Fate.SUMMARY, NUMBERED + ",,60.3,71.7")
FULL_MARKS = rule("has no label, comes first, and holds whole numbers that nobody passes", "full-marks", ASIDE,
                  "Name,Math,Art / ,80,90 / Al,62,85")
FOOTER = rule("names no student, and stands where summaries do", "footer", Fate.FOOTER, NAMED + "Max,71,90")
UNCLEAR_LABEL = rule("has marks, but its id and name are not clearly a student's", "unclear-label", ASKED,
                     NUMBERED + "Tavoite,,55,60")

chapter("The first and last rows, where they have no id and name to vouch for them")
SUMMARY_FIGURES = rule("has the figures of a summary", "summary-figures", ASKED, CLASS + "Keskiarvo,63.7,67.5")
APART = rule("stands apart from the students", "apart", ASKED, CLASS + " / Tavoite,70,70")
# fmt: on

INTRODUCTION = """\
# The sheet reader's rules

`tallyflow explain` and `steps/sheet.json` name the rule that decided each column, and each row that was set aside.
[Score sheets](sheets.md) says how to answer a question.
In the examples, ` / ` parts the lines.

This page is made by `python -m tasks.scores.sheets.rules`.
"""


def manual() -> str:
    lines = [INTRODUCTION]
    for title, rules in CHAPTERS.items():
        lines += [f"## {title}", "", "| Rule | Says | So it is | Example |", "|---|---|---|---|"]
        for each in rules:
            example = f"`{each.example}`".replace("|", "\\|")
            if each.flags:
                example += f" with `{command_line([], each.flags, windows=False)}`"
            lines.append(f"| `{each.name}` | {each.template} | {each.fate.value} | {example} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(manual(), end="")
