"""The doubts about a sheet. They are gathered as it is read, so that one run asks them all."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tasks.core.errors import BadInput
from tasks.core.messages import Message, WayOut, first_few
from tasks.scores.options.sheet import BY_LINE, SheetOptions, as_runs
from tasks.scores.reading import Column, Verdict

CAUSES_SHOWN = 20
CAUSES_KEPT = 500
"""A question's answers cover this many of its causes."""
MOST_LISTED = 40
LONGEST_SHOWN = 60


class Refusal(BadInput):
    """A sheet that cannot be read for certain. The reader adds the file's name, and what it had decided by then."""

    columns: Sequence[Column] = ()
    verdicts: Sequence[Verdict] = ()


@dataclass(frozen=True)
class Answer:
    label: Message
    flags: Mapping[str, object] = field(default_factory=dict)
    """A list is added to what the flag holds already. With no flags, the answer is to mend the sheet."""


@dataclass(frozen=True)
class Doubt:
    cause: Message
    """With its place."""
    answers: Sequence[Answer]
    """The likeliest first."""


@dataclass
class Question:
    """Doubts of one kind that have the same likeliest answer."""

    text: Message
    doubts: list[Doubt] = field(default_factory=list)
    count: int = 0


class Questions:
    def __init__(self, options: SheetOptions) -> None:
        self._options = options
        self._questions: dict[tuple[str, str], Question] = {}

    def __bool__(self) -> bool:
        return bool(self._questions)

    def ask(self, text: Message, cause: Message, *answers: Answer, count: int = 1) -> None:
        """Adds a doubt. `count` is for one that stands for further ones of its kind."""
        likeliest = answers[0].label.template if answers else ""
        question = self._questions.setdefault((text.template, likeliest), Question(text))
        question.doubts.append(Doubt(cause, answers))
        question.count += count
        if len(question.doubts) > 2 * CAUSES_KEPT:
            question.doubts = _earliest(question.doubts)

    def refuse_if_any(self) -> None:
        """Each question is a detail with its own ways out. Those that are likeliest are also offered as one."""
        if not self._questions:
            return
        for question in self._questions.values():
            question.doubts = _earliest(question.doubts)
        questions = sorted(self._questions.values(), key=lambda question: _place(question.doubts[0]))
        details = [self._worded(question) for question in questions]
        if len(questions) == 1:
            raise Refusal("it leaves a question:", kind="questions", details=details)
        firsts = [doubt.answers[0] for question in questions for doubt in question.doubts if doubt.answers]
        flags = self._merged(firsts)
        ways_out = [WayOut("To take the likeliest answers together", flags)] if flags else []
        raise Refusal("it leaves {count} questions:", *ways_out, kind="questions", details=details, count=len(details))

    def _worded(self, question: Question) -> Message:
        by_label: dict[Message, list[Answer]] = {}
        for doubt in question.doubts:
            for answer in doubt.answers:
                by_label.setdefault(answer.label, []).append(answer)
        causes = first_few([doubt.cause for doubt in question.doubts], CAUSES_SHOWN, question.count)
        details, ways_out = [Message.of(cause) for cause in causes], []
        for label, answers in by_label.items():
            if answers[0].flags:
                ways_out.append(WayOut(label, self._merged(answers)))
            else:
                details.append(label)
        text = question.text
        return Message(text.template, *ways_out, kind=text.kind, details=details, **text.facts)

    def _merged(self, answers: Iterable[Answer]) -> dict[str, object]:
        """A list keeps what the user gave before, since the flag that is pasted replaces it."""
        single: dict[str, object] = {}
        lists: dict[str, list[Any]] = {}
        for answer in answers:
            for flag, value in answer.flags.items():
                if isinstance(value, list):
                    lists.setdefault(flag, self._given(flag)).extend(value)
                else:
                    single.setdefault(flag, value)
        distinct = {flag: list(dict.fromkeys(items)) for flag, items in lists.items()}
        return single | {flag: as_runs(items) if flag in BY_LINE else items for flag, items in distinct.items()}

    def _given(self, flag: str) -> list[object]:
        if flag == "full_marks":
            return [f"{name}={full}" if name else full for name, full in self._options.full_marks.items()]
        return list(self._options.read(flag))


def _place(doubt: Doubt) -> tuple[int, str]:
    """Puts doubts in an order that no size of block changes. Those about whole columns keep theirs, and come first."""
    place = doubt.cause.place
    return place.line, place.column if place.line else ""


def _earliest(doubts: list[Doubt]) -> list[Doubt]:
    return sorted(doubts, key=_place)[:CAUSES_KEPT]


def clipped(cell: str) -> str:
    """A cell for a message: short, and on one line."""
    text = "".join(letter if letter.isprintable() else " " for letter in cell[: LONGEST_SHOWN + 1])
    return text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "..."


def listed(cells: Iterable[str]) -> list[str | Message]:
    """Cells for a message: the first few in quotes, and a count of the rest."""
    return first_few([repr(clipped(cell)) for cell in cells], MOST_LISTED)
