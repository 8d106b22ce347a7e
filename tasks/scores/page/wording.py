"""Messages and flags as the page shows them: in the browser's language, with no folders and nothing to type."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from flask import g

from tasks.core.flags import names
from tasks.core.messages import Message, WayOut, first_few
from tasks.core.storage import locate
from tasks.scores.options.parts import SHEET
from tasks.scores.options.sheet import BY_LINE
from tasks.scores.page.form import CONTROLS, EACH_SHEET
from tasks.scores.page.shelf import FLAGS, Kept, may_be_set
from tasks.scores.parts.checks import NO_MARKS
from tasks.scores.parts.opening import ALL

MOST_ON_A_BUTTON = 6
PARTS_AS_EXAMS = Message(
    "These exams are named like the classes or subjects of one exam. To score them as one, drop their files together."
)


def in_language(template: str, **facts: object) -> str:
    """`_` in the templates."""
    return said(Message(template, **facts))  # type: ignore[arg-type]


def said(text: str | Message) -> str:
    """Plain text is the teacher's own, and stays as it is."""
    if isinstance(text, str):
        return text
    if text.kind == "parts_as_exams":  # Its own words send her to the command line.
        text = PARTS_AS_EXAMS
    sentence = text.at(flag="").sentence(g.language)
    if text.place.flag in CONTROLS:
        sentence = f"{label_of(text.place.flag)}: {sentence}"
    sentence = re.sub(r"(?<![\w-])--([a-z-]+)", _label_in_place_of_flag, sentence)
    return _without_folders(with_columns_named(sentence))


def _label_in_place_of_flag(found: re.Match[str]) -> str:
    flag = found[1].replace("-", "_")
    return Message("“{label}”", label=label_of(flag)).sentence(g.language) if flag in FLAGS else found[0]


def with_columns_named(text: str) -> str:
    """Flags call a column with no header `column 3`, in any language."""
    return re.sub(r"column (\d+)", lambda found: Message("column {number}", number=found[1]).sentence(g.language), text)


def _without_folders(sentence: str) -> str:
    """A file of the exam in view goes by its name alone, and one of another exam by that exam's name too."""
    shelf = str(locate(str(g.shelf.folder)))
    if shelf not in sentence:
        return sentence
    slash = re.escape(os.sep)
    own = re.escape(g.kept.name) if g.kept else "(?!)"
    inside = rf"(results|\.page){slash}(exams|terms){slash}"
    return re.sub(rf"{re.escape(shelf)}{slash}({inside})?({own}{slash}((key|waiting){slash})?)?", "", sentence)


def place_of(message: Message) -> str:
    return _without_folders(message.place.render(g.language))


def label_of(flag: str) -> str:
    return _label_and_example(flag)[0]


def example_of(flag: str) -> str:
    """The example with which a flag's help ends."""
    return _label_and_example(flag)[1]


def _label_and_example(flag: str) -> tuple[str, str]:
    text = CONTROLS[flag].label if flag in CONTROLS else FLAGS[flag].help
    label, *example = re.split(r"(?:: |：)(?![^(（]*[)）]$)", text.sentence(g.language), maxsplit=1)
    return label, "".join(example)


def choice_in_words(kept: Kept, flag: str, choice: str) -> str:
    """A choice that the form has no word for goes by the button that set it."""
    if word := CONTROLS[flag].words.get(choice):
        return said(word)
    label = kept.notes().pressed.get(f"{flag}={choice}")
    return said(Message.from_json(label)) if label else choice


def value_in_words(kept: Kept, flag: str, value: str) -> str:
    declared = FLAGS[flag]
    if declared.is_switch:
        return in_language("Yes") if declared.value_of(value) else in_language("No")
    if declared.is_path:
        return Path(value).name
    if value in declared.choices or value in CONTROLS[flag].words:
        return choice_in_words(kept, flag, value)
    if flag == "totals":
        return value
    return in_language("{items}", items=[_item_in_words(flag, item) for item in names(value) or [value]])


def _item_in_words(flag: str, item: str) -> str:
    """`Art=101..110` reads as Art 101–110."""
    if flag in (*BY_LINE, "header_row"):
        return in_language("line {number}", number=item.replace("..", "–"))
    if item == SHEET:
        return said(EACH_SHEET)
    if flag == "keep_parts":  # `2組=-数学` reads as 2組 数学, and `数学=-数学` as 数学.
        part, _, about = item.partition("=")
        about = about.removesuffix(NO_MARKS).removeprefix("-")
        item = part if about in ("", part) else f"{part} {about}"
    return with_columns_named(re.sub(r"(?<=\d)\.\.(?=[-\d])", "–", item).replace("=", " "))


def spelled_out(way: WayOut, kept: Kept | None) -> str:
    """A button's label, with the words or lines that it adds, which a console shows after the flag."""
    label = said(way.label)
    given = set(_items(kept.settings())) if kept else set()
    added = [_item_in_words(flag, item) for part, flag, item in _items(way.flags) if (part, flag, item) not in given]
    unsaid = [item for item in dict.fromkeys(added) if item not in label]
    if not unsaid:
        return label
    return in_language("{label}: {items}", label=label, items=first_few(unsaid, MOST_ON_A_BUTTON))


def _items(flags: Mapping[str, object], part: str = "") -> Iterator[tuple[str, str, str]]:
    """Each word or number of the sheet that the flags name, after its part and its flag."""
    for flag, value in flags.items():
        if not isinstance(value, str) or FLAGS[flag].choices or FLAGS[flag].is_path or flag == "totals":
            continue
        if flag == "per_part":
            for name, its_flags in FLAGS[flag].value_of(value).items():
                yield from _items(its_flags, name)
        else:
            yield from ((part, flag, item) for item in names(value) if item not in (ALL, SHEET))


def answerable(message: Message, kept: Kept | None) -> list[WayOut]:
    """Its own ways out, as far as a settings file can hold them. One that leaves a part open becomes one for each."""
    below = [way.flags for each in with_details(message) if each is not message for way in each.ways_out]
    ways_out = []
    for way in message.ways_out:
        flag, value = next(iter(way.flags.items()), ("", ""))
        if value is None and "answer" in way.label.facts:  # A console leaves it open, so that it is not just pasted.
            ways_out.append(WayOut(way.label.facts["label"], {flag: way.label.facts["answer"]}))
        elif value is None and flag in ("leave_out", "keep_parts") and (candidates := _candidates(message)):
            given = names(kept.settings().get(flag, "")) if kept else ()
            ways_out += [WayOut(way.label, {flag: [*given, *parts]}) for parts in candidates]
        elif all(map(may_be_set, way.flags)) and way.flags not in below:
            ways_out.append(way)
    return ways_out


def _candidates(message: Message) -> list[list[str]]:
    """The parts that a question is about: each by itself, or all of a series' exams together."""
    facts = message.facts
    if "exams" in facts:
        return [facts["exams"]]
    parts = [facts[name] for name in ("first", "second", "part") if name in facts]
    return [[part] for part in (*parts, *facts.get("files", ())) if isinstance(part, str)]


def details_of(message: Message) -> list[Message]:
    """Less the advice to run a task, for which the screen has a button."""
    return [detail for detail in message.details if "run ExamSeries" not in detail.template]


def with_details(message: Message) -> Iterator[Message]:
    """It and its details, however deep."""
    yield message
    for detail in message.details:
        yield from with_details(detail)
