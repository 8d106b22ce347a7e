"""What the exam calls each part's subjects. A lone mark under a general header, such as 得点, takes its part's name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations

from tasks.core.errors import BadInput
from tasks.core.messages import Place, WayOut
from tasks.core.stats.integers import BLANK
from tasks.core.text import squeezed
from tasks.scores.parts.matching import ExamFlags, Matching, Part
from tasks.scores.sheets.part_names import subject_in, whole_subject_in
from tasks.scores.sheets.vocabulary import kind_of, without_full_marks
from tasks.scores.subject_names import find_subject
from tasks.scores.titles import class_in, common_words, without_class, words_of

GENERAL = ("points", "grade", "total")
Names = dict[Part, str]
Subjects = dict[Part, dict[str, int]]
"""For each part with marks, what the exam calls its subjects, and their columns in its points."""


def has_general_header(part: Part) -> bool:
    return len(part.reading.subjects) == 1 and kind_of(part.reading.subjects[0]) in GENERAL


def name_subjects(parts: Sequence[Part], matching: Matching, flags: ExamFlags) -> Subjects:
    """One subject has one name, spelled as most parts spell it."""
    general = [part for part in parts if has_general_header(part)]
    is_all = len(general) == len(parts)
    named = _Naming(general, matching, flags.electives).names(is_all, flags.stack) if general else {}
    headings = {} if flags.stack else _headings([part for part in parts if part not in named], matching)
    keys: dict[Part, list[str]] = {}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for part in parts:
        headers = [named[part]] if part in named else part.reading.subjects
        if part in headings:
            headers = [f"{headings[part]} {header}" for header in headers]
        bare = [*map(subject_key, headers)]
        keys[part] = bare if len(set(bare)) == len(bare) else headers
        for key, header in zip(keys[part], headers, strict=True):
            spellings[key][header] += 1
    return {part: {spellings[key].most_common(1)[0][0]: at for at, key in enumerate(keys[part])} for part in parts}


def _headings(parts: Sequence[Part], matching: Matching) -> Names:
    """The parts' own subjects, where those alone tell a student's Quiz in one from her Quiz in another.

    Where the parts have totals, those may be the marks that are wanted, and the clash is asked about.
    """
    if any(kind_of(column.header) == "total" for part in parts for column in part.reading.columns):
        return {}
    tests = [part for part in parts if all(kind_of(header) != "subject" for header in part.reading.subjects)]
    names = {part: name for part in tests if (name := whole_subject_in(part.name) or subject_in(part.name))}
    for first, second in combinations(names, 2):
        share_a_test = not set(first.reading.subjects).isdisjoint(second.reading.subjects)
        if names[first] != names[second] and share_a_test and matching.are_joined(first, second):
            return names
    return {}


def without_unfilled(subjects: Subjects) -> Subjects:
    """Leaves out a blank column that another part fills, as when each teacher fills in her own copy of one template."""
    filled: Subjects = {}
    for part, columns in subjects.items():
        filled[part] = {name: at for name, at in columns.items() if (part.marks.points[:, at] != BLANK).any()}
    anywhere = {name for columns in filled.values() for name in columns}
    kept: Subjects = {}
    for part, columns in subjects.items():
        kept[part] = {name: at for name, at in columns.items() if name in filled[part] or name not in anywhere}
    return {part: columns for part, columns in kept.items() if columns}


def asked_for(subjects: Subjects, wanted: Collection[str]) -> Subjects:
    """Those that --subjects names, by the exam's name for them or by a part's header."""
    if not wanted:
        return subjects
    known = {name for part, names in subjects.items() for name in (*names, *part.reading.subjects)}
    refuse_unknown(wanted, known, "subjects")
    kept: Subjects = defaultdict(dict)
    for part, names in subjects.items():
        for name, column in names.items():
            if is_among(name, wanted) or is_among(part.reading.subjects[column], wanted):
                kept[part][name] = column
    return dict(kept)


def is_among(subject: str, names: Iterable[str]) -> bool:
    """Whether any of the names is the subject's. Either may be the short form that a flag takes."""
    for name in names:
        is_short_form = find_subject(name, [subject]) or find_subject(subject, [name])
        if is_short_form or subject_key(name) == subject_key(subject):
            return True
    return False


def refuse_unknown(named: Iterable[str], subjects: Collection[str], flag: str) -> None:
    if unknown := [name for name in named if not is_among(name, subjects)]:
        raise BadInput(
            "no sheet has the subject {name}. They have {subjects}",
            place=Place(flag=flag),
            name=unknown[0],
            subjects=sorted(subjects),
        )


def subject_key(header: str) -> str:
    """The form in which subjects are compared: 数学(100点) and 数 学 are 数学."""
    return squeezed(without_full_marks(header))


class _Naming:
    """The ways to name parts with a general header, and the test that a way scores no class by itself."""

    def __init__(self, parts: Sequence[Part], matching: Matching, electives: Collection[str]) -> None:
        self._parts, self._matching, self._electives = parts, matching, electives
        self._apart = [pair for pair in combinations(parts, 2) if not matching.are_joined(*pair)]

    def names(self, are_all: bool, stack: bool) -> Names:
        parts = self._parts
        one_for_all = dict.fromkeys(parts, parts[0].reading.subjects[0])
        are_stacked = are_all and 2 * len(self._apart) == len(parts) * (len(parts) - 1)
        if are_stacked and not self._names_several_subjects():
            return dict.fromkeys(parts, subject_in(parts[0].name) or one_for_all[parts[0]])
        if not self._apart and len({class_in(part.name) for part in parts} - {""}) < 2:
            if self._may_be_classes():
                raise self._refusal([], may_stack=not self._names_several_subjects())
            return {part: self._own_name(part) for part in parts}
        ways = [names for way in self._ways() if all((names := {part: way(part) for part in parts}).values())]
        if sound := next((names for names in ways if not self._clash(names) and not self._doubts(names)), None):
            return sound
        if are_all and (stack or not (ways or self._apart)):
            return one_for_all
        if ways and not self._doubts(ways[0]):
            return ways[0]  # The clash is refused, with the student whom it concerns.
        raise self._refusal(ways, are_stacked)

    def _may_be_classes(self) -> bool:
        """Every class has a number 1, so with numbers alone it takes the names to show that parts are subjects."""
        if len(self._parts) < 2 or any(each.id or each.name or each.room for each in self._matching.identities):
            return False
        names = [part.name for part in self._parts]
        uses = Counter(word for name in names for word in words_of(name))
        known = [subject_in(name) or (name if kind_of(name) == "assessment" else "") for name in names]
        has_own_word = (any(uses[word] == 1 for word in words_of(name)) for name in names)
        return len(set(known) - {""}) < len(names) or not all(has_own_word)

    def _names_several_subjects(self) -> bool:
        return len({subject_in(part.name) for part in self._parts}) > 1

    def _own_name(self, part: Part) -> str:
        """Its name without a class, or just the subject in it, if other students have that as a header."""
        others = (other for other in self._matching.students if not self._matching.are_joined(part, other))
        if any(is_among(subject_in(part.name), other.reading.subjects) for other in others):
            return subject_in(part.name)
        return " ".join(without_class(part.name)) or part.name if class_in(part.name) else part.name

    def _ways(self) -> Iterator[Callable[[Part], str]]:
        yield lambda part: subject_in(part.name)
        yield lambda part: " ".join(without_class(part.name))
        yield self._less_what_its_students_share

    def _less_what_its_students_share(self, part: Part) -> str:
        """Beside `North_Quiz 2` and `South_Quiz 1`, `North_Quiz 1` is Quiz 1."""
        joined = (other.name for other in self._parts if self._matching.are_joined(part, other))
        shared = {*common_words(part.name, joined)} - {*common_words(part.name, (each.name for each in self._parts))}
        return " ".join(word for word in without_class(part.name) if word not in shared)

    def _clash(self, names: Names) -> bool:
        return any(names[a] == names[b] and self._matching.are_joined(a, b) for a, b in combinations(names, 2))

    def _doubts(self, names: Names) -> list[str]:
        """Subjects of one part each, for other students, that may be one subject: 数学A and 数学B."""
        counts = Counter(names.values())
        pairs = ((names[first], names[second]) for first, second in self._apart)
        alone = (pair for pair in pairs if counts[pair[0]] == counts[pair[1]] == 1)
        doubted = (
            pair
            for pair in alone
            if not all(is_among(name, self._electives) for name in pair) and not are_two_subjects(*pair)
        )
        return list(dict.fromkeys(name for pair in doubted for name in pair))

    def _refusal(self, ways: list[Names], may_stack: bool) -> BadInput:
        electives = [[*dict.fromkeys([*self._electives, *self._doubts(names)])] for names in ways[:1]]
        return BadInput(
            "{parts} each have one mark, under {header}, and their names do not show which hold the same subject. "
            "Put the subject in each header, or in each name, as in 1組_国語.",
            *(WayOut("If each is a subject that only some take", {"electives": names}) for names in electives),
            *([WayOut("If all hold the same subject", {"combine": "stack"})] if may_stack else []),
            parts=[part.label for part in self._parts],
            header=self._parts[0].reading.subjects[0],
        )


def are_two_subjects(first: str, second: str) -> bool:
    """Whether they are surely not one subject: 物理 and 生物, but not 数学A and 数学B."""
    start, _, length = SequenceMatcher(None, first, second).find_longest_match()
    common = first[start : start + length].strip()
    return kind_of(first) == kind_of(second) == "subject" and (length < 2 or kind_of(common) != "subject")
