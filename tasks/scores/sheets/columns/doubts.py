"""The questions that a wide sheet's columns raise, in the user's words and with their answers."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tasks.core.messages import Message, WayOut
from tasks.scores.options.sheet import SheetOptions
from tasks.scores.sheets import rules
from tasks.scores.sheets.columns.facts import HIGHEST_LEVEL, ColumnFacts
from tasks.scores.sheets.columns.fields import PROOF, RESULTS, WORDS_SEEN, Field
from tasks.scores.sheets.columns.identity import Identity
from tasks.scores.sheets.columns.layout import Shape
from tasks.scores.sheets.columns.policy import Decision
from tasks.scores.sheets.questions import Answer, Questions, Refusal, clipped, listed
from tasks.scores.sheets.vocabulary import folded, foreign_languages, is_listed, kind_of
from tasks.scores.subject_names import quoted

FEWEST_ITEMS = 3
UNANSWERED = 0.04
MOST_CHOICES = 9
STEPS_FROM_ONE = (
    {1, 1.3, 1.7, 2, 2.3, 2.7, 3, 3.3, 3.7, 4, 5},
    {1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75, 3, 4, 5},
)
"""The grades of German and of Philippine universities."""
CHOICE = re.compile(r"[a-eア-オ1-9]([,+ ]?[a-eア-オ1-9])?", re.IGNORECASE)
WITH_A_KEY = Message("To mark them, give a key")
Decisions = dict[Field, Decision]


def _scored(decisions: Decisions) -> list[Field]:
    return [field for field, decision in decisions.items() if decision.is_scored]


def ask_about_columns(decisions: Decisions, questions: Questions) -> None:
    likeliest = tuple(field.flag_name for field in _scored(decisions))
    for field, decision in decisions.items():
        if decision.is_asked:
            score = Answer(Message("To score them"), {"also_subjects": [field.flag_name]})
            leave = Answer(Message("To leave them out"), {"not_subjects": [field.flag_name]})
            answers = [score, leave] if decision.guess else [leave, score]
            if likeliest:
                answers.append(Answer(Message("Or name all the subjects"), {"subjects": likeliest}))
            text = Message("Are these columns marks?", kind="doubtful_columns")
            if decision.rule is rules.SEVERAL_SUBJECTS:
                text = Message("Rank different subjects as one? If not, give each a column.", kind="doubtful_columns")
            questions.ask(text, decision.verdict().reason.at(column=field.flag_name), *answers)


def ask_about_the_total(sheet: ColumnFacts, decisions: Decisions, questions: Questions) -> None:
    """A sheet's only total that is mostly more than the subjects give may count a subject that is missing."""
    totals = [field for field in sheet.results if field.kind == "total"]
    marks = [field for field in _scored(decisions) if not field.is_empty]
    if len(totals) != 1 or len(marks) < 2 or any(field.kind == "item" for field in marks):
        return
    total = totals[0]
    relation, sums = sheet.relations.get(total), np.nansum([field.numbers for field in marks], axis=0)
    is_explained = decisions[total].rule is not rules.RESULT or (relation and relation.is_proved) or total.variety < 2
    if not is_explained and 2 * (total.numbers > sums + 1).sum() > len(total.marks):
        questions.ask(
            Message("Is a subject missing?", kind="unexplained_total"),
            Message("it is more than the sum of {subjects}", subjects=listed(f.label for f in marks)).at(
                column=total.label
            ),
            Answer(Message("To score those, whatever the sheet's total says"), {"not_subjects": [total.flag_name]}),
            Answer(Message("To score the sheet's total alone"), {"subjects": (total.flag_name,)}),
        )


def ask_about_chosen_answers(marks: list[Field], questions: Questions) -> None:
    """Points for a question are often 0. The numbers of choices are not, but for the odd one left unanswered."""
    items = [field for field in marks if is_listed(field.title, "item") and len(field.marks) and not field.full_marks]
    if len(items) < FEWEST_ITEMS or len(items[0].marks) <= FEWEST_ITEMS:
        return
    cells = np.concatenate([field.marks for field in items])
    is_choices = all(field.is_whole for field in items) and 1 < cells.max() <= MOST_CHOICES
    if is_choices and (cells <= 0).mean() < (UNANSWERED if cells.max() > 2 else 1 / len(cells)):
        questions.ask(
            Message("Are these the answers that students chose?", kind="chosen_answers"),
            Message("{columns} hold small numbers, and hardly ever 0", columns=listed(field.label for field in items)),
            Answer(WITH_A_KEY, {"key": None}),
            Answer(Message("If they are points already"), {"also_subjects": [field.flag_name for field in items]}),
        )


def ask_which_end_is_best(marks: list[Field], questions: Questions) -> None:
    ranks = [field for field in marks if len(field.marks) and field.marks.min() >= 1]
    ranks = [field for field in ranks if field.kind == "derived" or field.highest <= HIGHEST_LEVEL]
    if ranks != marks or not _have_steps_from_one(marks):
        longer = {
            _series(field) for field in marks if (field.marks > HIGHEST_LEVEL).sum() > max(len(field.marks) / 3, 1)
        }
        ranks = [field for field in ranks if field.kind == "derived" or _series(field) not in longer]
        ranks = [field for field in ranks if is_listed(field.title, "one_is_best") or _is_german_subject(field)]
    if not ranks:
        return
    names = [field.flag_name for field in ranks]
    worst = max(HIGHEST_LEVEL, *(int(field.highest) for field in ranks))
    formula = f"Best first={(worst + 1) * len(ranks)}" + "".join(f"-{quoted(field.label)}" for field in ranks)
    questions.ask(
        Message("Is 1 the best mark?", kind="one_is_best"),
        Message("a high mark is scored as good, which would reverse the ranks in {columns}", columns=listed(names)),
        Answer(Message("To add a line on which the best ranks first"), {"keep_scale": names, "totals": formula}),
        Answer(Message("If a high mark is good"), {"keep_scale": names}),
    )


def _series(field: Field) -> str:
    return re.sub(r"\d+", "#", field.title)


def _is_german_subject(field: Field) -> bool:
    return field.kind == "subject" and foreign_languages(field.title) == {"de"}


def _have_steps_from_one(marks: list[Field]) -> bool:
    """Grade points of 4.0 at best take the German steps too, but have no 5 and lie higher."""
    if not marks or any(field.full_marks for field in marks):
        return False
    cells = np.concatenate([field.marks for field in marks])
    used = set(cells.tolist())
    is_stepped = sum(mark % 0.5 > 0 for mark in used) > 1 and any(used <= steps for steps in STEPS_FROM_ONE)
    return is_stepped and len(cells) >= PROOF and (5 in used or bool(np.median(cells) <= 2))


def ask_about_terms(
    shape: Shape, identity: Identity, decisions: Decisions, pooled: list[Field], questions: Questions
) -> bool:
    """Returns whether students have several rows each, as they do in a sheet of two terms or two exams."""
    unscored = [field for field, decision in decisions.items() if not decision.is_scored]
    named = [field for field in unscored if is_listed(field.title, "term") and 1 < field.variety < len(field.values)]
    splitter = shape.splitter(unscored)
    term = splitter or next(iter(named), None)
    text = Message("Does the sheet hold several terms or exams?", kind="several_rows")
    together = Message("To score every row as a student")
    if term:
        for word in term.values[:WORDS_SEEN]:
            if kind_of(word) in RESULTS:
                raise Refusal(
                    "column {column!r} shows rows of {word!r} among each student's marks. Keep only the rows of marks.",
                    WayOut("Or leave the other lines out", {"skip_rows": None}),
                    column=clipped(term.label),
                    word=clipped(word),
                )
        answers = [
            Answer(Message("To score each on its own"), {"cohort_by": term.flag_name}),
            Answer(together, {"pool": [term.flag_name]}),
        ]
        if len(_scored(decisions)) == 1 and term.is_text and term not in named:
            answers.insert(0, Answer(Message("If they are the subjects"), {"subject_column": term.flag_name}))
        if term not in pooled:
            questions.ask(
                text, Message("it holds {values}", values=listed(_values(term))).at(column=term.label), *answers
            )
        return splitter is not None
    if not shape.students_repeat or not identity.names or identity.ids == "key":
        return False
    name = identity.names[0]
    if name not in pooled:
        questions.ask(
            text,
            Message("most names are on several rows").at(column=name.label),
            Answer(Message("Give each exam a file or worksheet of its own.")),
            Answer(together, {"pool": [name.flag_name]}),
        )
    return True


def _values(field: Field) -> list[str]:
    return list(dict.fromkeys(field.values))


def refuse_without_marks(decisions: Decisions, identity: Identity, options: SheetOptions, may_be_roster: bool) -> None:
    """A roster has students and no marks. Not so a sheet that has only ranks."""
    if any(decision.is_asked or (decision.is_scored and not field.is_empty) for field, decision in decisions.items()):
        return
    results = [field for field in decisions if field.kind in RESULTS and field.highest]
    if options.subjects or (may_be_roster and identity.labels and not results and not _scored(decisions)):
        return
    choices = [field for field in decisions if field.values and all(map(CHOICE.fullmatch, field.values))]
    choices = [field for field in choices if is_listed(field.title, "item")]
    if len(choices) > 1:
        raise Refusal(
            "{columns} seem to hold the answers that students chose.",
            WayOut(WITH_A_KEY, {"key": None}),
            kind="chosen_answers",
            columns=listed(field.label for field in choices),
        )
    numbers = results + [field for field in decisions if field.kind == "other" and field.holds_marks]
    if numbers:
        raise Refusal(
            "it has numbers, but in no column that looks like a subject: {columns}",
            WayOut("Name the subjects", {"subjects": [field.flag_name for field in results] or None}),
            columns=listed(field.label for field in numbers),
        )
    fields, ways_out = sorted([*identity.reasons, *decisions], key=lambda field: field.index), []
    if len(fields) == 1 and " " in fields[0].title and not options.delimiter:
        ways_out.append(WayOut("If it has more columns, name what parts them", {"delimiter": "space"}))
    raise Refusal(
        "it has no marks. Its columns are {titles}.", *ways_out, titles=listed(field.label for field in fields)
    )


def refuse_second_table(fields: list[Field], identity: Identity, marks: list[Field]) -> None:
    """A name may be repeated among the marks for the reader's ease. One that differs heads a second table."""
    for field in fields[marks[0].index : marks[-1].index] if marks else ():
        for label in identity.labels:
            if field.has_twin and label.title == field.title and label.values != field.values:
                raise Refusal(
                    "a second table seems to start at column {number}, which is another {title!r}. "
                    "Put all students in one.",
                    number=field.index + 1,
                    title=clipped(field.title),
                )


def refuse_shifted_header(fields: list[Field], options: SheetOptions) -> None:
    """Numbers under Name, and then names under a subject, would put each subject's marks under the next one."""
    for field, following in pairwise(fields):
        has_numbers = field.kind in ("name", "name_part") and field.counts_up
        has_names = following.is_named_for_marks and not following.number_share and following.variety > PROOF
        if has_numbers and has_names and not options.columns:
            raise Refusal(
                "the header seems to be a column short: {name!r} is over numbers, and {subject!r} over text.",
                WayOut("Name the columns", {"header_row": None, "columns": None}),
                name=clipped(field.title),
                subject=clipped(following.title),
            )


def subjects_in_words(decisions: Decisions) -> Iterator[Message]:
    """Notes a subject that is graded in words, unless it only puts a scored subject's marks another way."""
    scored = [folded(field.label) for field in _scored(decisions)]
    for field, decision in decisions.items():
        if decision.rule is not rules.TEXT or not field.is_named_for_marks:
            continue
        is_graded = field.kind != "assessment" or max(map(len, field.values)) <= 2
        if is_graded and not any(label in folded(field.title) for label in scored):
            yield Message(
                "{column!r} holds text such as {value!r} and no marks, so it is not scored",
                kind="subject_in_words",
                column=clipped(field.label),
                value=clipped(field.values[0]),
            )


def unused_classes(identity: Identity) -> Iterator[Message]:
    field = identity.carried.get("class")
    if field and field.variety > 1 and identity.reasons[field] is rules.GROUP and "group" not in identity.asked:
        way_out = WayOut("To rank within each class as well", {"group_by": field.flag_name})
        yield Message(
            "the classes in {column!r} are not used", way_out, kind="unused_class", column=clipped(field.label)
        )
