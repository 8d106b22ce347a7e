"""The form of choices: a control for every flag.

A flag's declaration gives its control, so a new flag needs nothing here. Those that teachers use most get plainer ones.
"""

from typing import Any

from tasks.core.flags import Flag, SomeOf, flags_of
from tasks.core.messages import Message
from tasks.scores.figures import FIELDS
from tasks.scores.options import SCORE_OPTIONS, HandoutOptions, ScoreOptions, SeriesOptions
from tasks.scores.options.parts import SHEET
from tasks.scores.page.controls import Control, PerSubject, Scales, Sums, Ticks, Unticks
from tasks.scores.page.shelf import FLAGS, Kept, KeptTerm, may_be_set
from tasks.scores.parts.opening import ALL

EACH_SHEET = Message("Each file or worksheet")
SECTIONS: dict[Message, list[Control]] = {
    Message("Classes and subjects"): [
        Ticks(
            "group_by",
            Message("Rank within each class too"),
            Message("Scores stay year-wide."),
            words={SHEET: EACH_SHEET},
            among="groups",
        ),
        Ticks(
            "electives",
            Message("Electives"),
            Message("There, a blank means not taken, and is no absence."),
            among="subjects",
        ),
        PerSubject("full_marks", Message("Full marks"), Message("The slip then shows 72 / 100."), among="subjects"),
        Sums(
            "totals",
            Message("Further totals"),
            Message("The total of all subjects is always there. Name another, and tick its subjects."),
            among="subjects",
        ),
        Control(
            "total_rule",
            Message("A student who missed a subject"),
            words={
                "all-subjects": Message("Gets no total"),
                "sum-present": Message("Gets the total of the other subjects"),
                "reweight": Message("Gets that total, scaled up to full marks"),
            },
        ),
    ],
    Message("Bands and pass mark"): [
        Scales(
            "bands", Message("Grading scale"), Message("Each band's name, and the least that earns it."), among="lines"
        ),
        Control(
            "bands_on",
            Message("Other floors go by"),
            Message("For a scale that is not in % of full marks."),
            words={"score": Message("T-score"), "points": Message("Points"), "percent": Message("% of full marks")},
        ),
        Control("pass_mark", Message("Pass mark"), Message("Such as 30, 40% or average/2.")),
    ],
    Message("The slips"): [
        Control("title", Message("Name of the exam"), Message("If blank, the name at the top of this page.")),
        Control("school", Message("School")),
        Control("exam_date", Message("Date of the exam")),
        Unticks("slip_hide", Message("Slips show"), words=FIELDS | {"name": FIELDS["student_name"]}),
        Control("seal", Message("A box for a guardian's seal")),
        Control("paper", Message("Paper"), words={"a4": "A4", "letter": "Letter"}),
        Control(
            "language",
            Message("Language of the slips"),
            words={"": Message("As the sheet"), "ja": "日本語", "zh": "中文", "en": "English"},
        ),
        Control(
            "slips_by",
            Message("Files of slips"),
            Message("To send each class, school or home its own."),
            words={
                "": Message("One for everyone"),
                "group": Message("One per class"),
                "student": Message("One per student"),
            },
        ),
        Control("pdf", Message("Make PDF files too"), Message("This takes a little longer.")),
    ],
}
IN_SECTIONS = {control.name for section in SECTIONS.values() for control in section}
_UNDER_MORE = [
    Control("sheet", FLAGS["sheet"].help, words={ALL: Message("All of them")}),
    Control(
        "layout",
        Message("How the sheet is laid out"),
        words={
            "wide": Message("A row per student"),
            "long": Message("A row per student and subject"),
            "transposed": Message("A column per student"),
        },
    ),
    Control(
        "combine", Message("Students in several sheets"), words={"stack": Message("Each sheet has other students")}
    ),
    Control("match_by", Message("Match students by"), words={"id": Message("Student ID"), "name": Message("Name")}),
    Control("sigma", Message("The standard deviation divides by"), words={"population": "n", "sample": "n − 1"}),
    Control("weights", Message("The sheet's weighting"), words={"ignore": Message("Do not use it")}),
    Control("blanks", Message("Blanks that leave most with no total"), words={"absent": Message("They are absences")}),
    Control(
        "unusual_electives",
        FLAGS["unusual_electives"].help,
        words={"no-total": Message("Gets no total"), "keep": Message("Gets a total all the same")},
    ),
    Control(
        "unknown_subjects",
        Message("A sum, scale or elective that names a subject which the sheet lacks"),
        words={"refuse": Message("Ask me"), "skip": Message("Do not use it")},
    ),
    Control(
        "cohort_by",
        Message("Score each year group apart"),
        words={"": Message("No"), SHEET: EACH_SHEET},
        among="groups",
    ),
    Control(
        "lacking_subjects",
        Message("A subject that one of the exams lacks"),
        words={"stand-in": Message("Take it from the other exams"), "leave-out": Message("Do not use it")},
    ),
    Control("norms", Message("Score against an earlier exam"), words={"": Message("No")}, among="exams"),
]
ON_OTHER_SCREENS = {"key", "per_part", "changed_since", "exams", "first_month", "terms"}
FOR_AN_EXAM = flags_of(SCORE_OPTIONS).keys() - ON_OTHER_SCREENS
FOR_A_TERM = {*flags_of([ScoreOptions, HandoutOptions, SeriesOptions]), "group_by", "full_marks", "match_by"}
FOR_A_TERM -= {"norms", *ON_OTHER_SCREENS}


def _from_declaration(flag: Flag[Any]) -> Control:
    return (Ticks if isinstance(flag.read, SomeOf) else Control)(flag.name, flag.help)


def _all_controls() -> dict[str, Control]:
    controls = {name: _from_declaration(flag) for name, flag in FLAGS.items() if may_be_set(name)}
    for plainer in (*SECTIONS.values(), _UNDER_MORE):
        controls |= {control.name: control for control in plainer}
    return controls


CONTROLS = _all_controls()


def controls_for(kept: Kept) -> dict[str, Control]:
    """A term has no sheet of its own to read."""
    offered = FOR_A_TERM if isinstance(kept, KeptTerm) else FOR_AN_EXAM
    return {name: control for name, control in CONTROLS.items() if name in offered}
