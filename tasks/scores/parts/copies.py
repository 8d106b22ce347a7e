"""Parts that give a student the same subject again: make-ups, which fill absences, and copies, which are questions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from tasks.core.errors import BadInput
from tasks.core.messages import Message, WayOut
from tasks.core.stats.integers import ABSENT, BLANK, Booleans, Integers
from tasks.core.text import squeezed
from tasks.scores.parts.matching import ExamFlags, Matching, Part, unlikely
from tasks.scores.parts.subjects import Subjects, has_general_header, is_among, subject_key
from tasks.scores.schemas import POINT
from tasks.scores.sheets.part_names import subject_in
from tasks.scores.sheets.vocabulary import kind_of
from tasks.scores.students.keys import mostly_shared
from tasks.scores.students.register import AS_OTHERS
from tasks.scores.titles import MAKE_UP, are_different_classes, class_in, kind_of_copy, original_of

COUNTED_TWICE = "counted_twice"
PROOF_OF_A_COPY = 4
"""How many different marks must agree before that is no chance."""
PROOF_OF_HALF_A_COPY = 10
HALF, MOSTLY, NEARLY_ALL = 0.5, 0.8, 0.9
COARSE_SCALE, MANY_ROWS = 10 * POINT, 20
"""A few marks out of 5 or 10 often agree by chance."""
ROWS_COMPARED = 40


def copies(parts: Sequence[Part], matching: Matching, flags: ExamFlags) -> dict[Part, Message]:
    """Each part that looks like a copy of another, by its name or by its marks, with the question."""
    found: dict[Part, Message] = {}
    in_order = sorted(parts, key=lambda part: (bool(kind_of_copy(part.name)), len(part.name)))
    for first, second in combinations(in_order, 2):
        if first in found or second in found or not matching.are_joined(first, second):
            continue
        ours, theirs = _shared_marks(first, second, matching)
        if not ours.size or MAKE_UP.search(second.name):
            continue
        are_lone = _are_lone_marks(first, second)
        if are_lone and flags.keeps(first, second):
            continue
        # Quiz (1) and Quiz (2) are two quizzes.
        is_named_so = original_of(first.name) == original_of(second.name) and kind_of_copy(first.name) != "numbered"
        has_both_marks = ((ours > BLANK) & (theirs > BLANK)).any()
        if has_both_marks and (is_named_so or (are_lone and _mostly_agree(ours, theirs))):
            found[second] = _copy_question(first, second, int((ours != theirs).sum()), is_named_so, flags)
    return found


def _are_lone_marks(first: Part, second: Part) -> bool:
    """Whether each has one column, which would be a subject of its own."""
    ours, theirs = first.reading.subjects, second.reading.subjects
    if has_general_header(first) or has_general_header(second):
        return has_general_header(first) and has_general_header(second)
    return len(ours) == len(theirs) == 1 and subject_key(ours[0]) != subject_key(theirs[0])


def _shared_marks(first: Part, second: Part, matching: Matching) -> tuple[Integers, Integers]:
    """The marks of the students that both have, under the headers that both have."""
    _, our_rows, their_rows = np.intersect1d(matching.students[first], matching.students[second], return_indices=True)
    our_columns, their_columns = [0], [0]
    if not _are_lone_marks(first, second):
        ours, theirs = (list(map(subject_key, part.reading.subjects)) for part in (first, second))
        our_columns = [at for at, header in enumerate(ours) if header in theirs]
        their_columns = [theirs.index(ours[at]) for at in our_columns]
    return first.marks.points[our_rows][:, our_columns], second.marks.points[their_rows][:, their_columns]


def _mostly_agree(ours: Integers, theirs: Integers) -> bool:
    """The commonest mark proves nothing, as when most students have full marks in both."""
    both = (ours > BLANK) & (theirs > BLANK)
    ours, theirs = ours[both], theirs[both]
    [(commonest, _)] = Counter(ours.tolist()).most_common(1)
    is_same = ours == theirs
    agreed = ours[is_same]
    different = len(set(agreed.tolist()))
    if different < PROOF_OF_A_COPY:
        return False
    if np.ptp(agreed) <= COARSE_SCALE and len(agreed) < MANY_ROWS:
        return bool(is_same.all())
    enough = HALF if different >= PROOF_OF_HALF_A_COPY else MOSTLY
    return bool(is_same[ours != commonest].mean() >= enough)


def _copy_question(first: Part, second: Part, differing: int, is_named_so: bool, flags: ExamFlags) -> Message:
    def leaving_out(part: Part) -> WayOut:
        return flags.leaving_out(Message("Leave out {part}", part=part.label), part)

    kind = kind_of_copy(second.name)
    is_identical = not differing and len(second) <= len(first)
    ways_out = []
    if is_named_so and (kind == "superseded" or is_identical):
        ways_out = [leaving_out(second), leaving_out(first)]
    elif is_named_so and kind == "corrected" and len(second) >= NEARLY_ALL * len(first):
        ways_out = [leaving_out(first), leaving_out(second)]
    elif is_identical and subject_in(second.name) in ("", subject_in(first.name)):
        ways_out = [leaving_out(second)]
    may_keep = _are_lone_marks(first, second) and first.name != second.name
    keep = Message("If they are two subjects")
    if ways_out:
        ways_out += [flags.keeping(keep, second.key)] if may_keep else []
    else:  # Only the teacher knows which of the two is right.
        ways_out = [WayOut("Name the one to leave out", {"leave_out": None})]
        ways_out += [WayOut(keep, {"keep_parts": None})] if may_keep else []
    return Message(
        "{second} looks like a copy of {first}, and would count twice. Marks that differ: {count:,}. Keep one of them, "
        "with every student's right mark.",
        *ways_out,
        kind=COUNTED_TWICE,
        first=first.label,
        second=second.label,
        count=differing,
    )


def sat_again(part: Part, others: Collection[Part], matching: Matching) -> bool:
    """Whether a part with a general header is a second sitting of some subject, and not a subject of its own."""
    if not has_general_header(part) or all(MAKE_UP.search(other.name) for other in others):
        return False
    if MAKE_UP.search(part.name):
        return True
    for other in others:
        if has_general_header(other) and other.name != part.name and squeezed(other.name) in squeezed(part.name):
            absent = matching.students[other][other.marks.points[:, 0] == ABSENT]
            if set(_marked(part, 0, matching).tolist()) <= set(absent.tolist()):
                return True
    return False


def subject_sat_again(part: Part, subjects: Subjects, matching: Matching) -> str:
    """The subject in the part's name, or else the only one that none of its students has a mark in."""
    names = list(dict.fromkeys(name for named in subjects.values() for name in named))
    in_its_name = [name for name in names if subject_key(name) in squeezed(part.name)]
    if in_its_name:
        return max(in_its_name, key=len)
    students = set(_marked(part, 0, matching).tolist())
    missed = set(names)
    for other, columns in subjects.items():
        missed -= {name for name, at in columns.items() if students & set(_marked(other, at, matching).tolist())}
    if len(names) == 1 or (len(missed) == 1 and not subject_in(part.name)):
        return missed.pop() if missed else names[0]
    raise BadInput(
        "{part} does not say which subject it makes up. Put one of these in its header or its name: {subjects}",
        part=part.label,
        subjects=names,
    )


def _marked(part: Part, column: int, matching: Matching) -> Integers:
    """The students who have a mark in one of the part's columns."""
    return np.asarray(matching.students[part][part.marks.points[:, column] > BLANK])


def make_ups(subjects: Subjects, matching: Matching) -> list[Part]:
    """The parts whose marks only fill what others lack. One that is named so may also bring students of its own."""
    rows: dict[str, Integers] = {}
    marks: dict[str, Integers] = {}
    for part, columns in subjects.items():
        for name, column in columns.items():
            rows.setdefault(name, np.zeros(len(matching), np.int64))[matching.students[part]] += 1
            marks.setdefault(name, np.zeros(len(matching), np.int64))[_marked(part, column, matching)] += 1
    found = []
    for part in sorted(subjects, key=lambda part: (not MAKE_UP.search(part.name), (part.marks.points > BLANK).sum())):
        fills: list[Booleans] = []
        for name, column in subjects[part].items():
            students = _marked(part, column, matching)
            is_sat_by_others = bool(MAKE_UP.search(part.name)) and rows[name].sum() > len(part)
            fills.append((marks[name][students] == 1) & ((rows[name][students] > 1) | is_sat_by_others))
        if np.concatenate(fills).all() and (MAKE_UP.search(part.name) or not _is_a_whole_class(part, subjects)):
            found.append(part)
            for name in subjects[part]:
                rows[name][matching.students[part]] -= 1
    return found


def unknown_subjects(subjects: Subjects, flags: ExamFlags) -> Iterator[Message]:
    """A make-up that spells a subject otherwise would add one, and leave the absence unfilled."""
    late = [part for part in subjects if MAKE_UP.search(part.name)]
    sat = list(dict.fromkeys(name for part in subjects if part not in late for name in subjects[part]))
    for part in late if sat else ():
        marked = [name for name, at in subjects[part].items() if (part.marks.points[:, at] > BLANK).any()]
        unknown = [name for name in marked if name not in sat and not flags.keeps(part, about=name)]
        if unknown:
            items = [f"{part.key}={name}" for name in unknown]
            yield Message(
                "{part} is named like a make-up, but no other sheet has {unknown}. Spell it as they do: {subjects}",
                unlikely(flags.keeping(Message("If it is a subject of its own"), *items)),
                part=part.label,
                unknown=unknown,
                subjects=sat,
            )


def _is_a_whole_class(part: Part, parts: Collection[Part]) -> bool:
    """Whether it is the only part that is named after its class."""
    return bool(class_in(part.name)) and sum(class_in(other.name) == class_in(part.name) for other in parts) == 1


def second_marks(subjects: Subjects, late: Collection[Part], matching: Matching, flags: ExamFlags) -> Iterator[Message]:
    """A question for each part that lists a student in a subject again. A make-up may, since it only fills gaps."""
    asked: set[Part] = set()
    for first, second in combinations([part for part in subjects if part not in late], 2):
        shared = matching.members[first] & matching.members[second]
        both = [subject for subject in subjects[first] if subject in subjects[second]]
        if not shared or not both or asked & {first, second}:
            continue
        asked |= {first, second}
        marked = (set(_marked(part, subjects[part][both[0]], matching).tolist()) for part in (first, second))
        student = min(set.intersection(*marked) or shared)
        id, _, _, name = matching.identities[student]
        retakes = [part for part in (first, second) if MAKE_UP.search(part.name)]
        are_classes = are_different_classes([first.name, second.name])
        is_named = name or id.isalpha()  # Numbers may start again in each sheet.
        if retakes:
            ways_out = [flags.leaving_out(Message("To keep the first marks"), retakes[0])]
        elif matching.rosters or (name and id) or (is_named and matching.are_joined(first, second) and not are_classes):
            ways_out = []
        else:
            ways_out = [AS_OTHERS]
        yield Message(
            "{student} has {subject} twice: in {first} and in {second}. Students in both: {count:,}. Leave out a "
            "sheet that is a copy or another exam, or keep one row of each student.",
            *(_totals_alone(first, second) or ways_out),
            kind=COUNTED_TWICE,
            student=matching.who(student),
            subject=both[0],
            first=first.listed.where(matching.row_of(student, first)),
            second=second.listed.where(matching.row_of(student, second)),
            count=len(shared),
        )


def _totals_alone(first: Part, second: Part) -> list[WayOut]:
    """For sheets of two subjects that each have 問1, 問2 and so on, and a total."""
    ours, theirs = _totals_of(first), _totals_of(second)
    if len(ours) != 1 or ours != theirs or subject_in(first.name) == subject_in(second.name):
        return []
    return [WayOut("To score each sheet's {column} as a subject", {"subjects": ours}, column=ours[0])]


def _totals_of(part: Part) -> list[str]:
    return [column.header for column in part.reading.columns if kind_of(column.header) == "total"]


def renumbered(subjects: Subjects, matching: Matching, flags: ExamFlags) -> Iterator[Message]:
    """The same marks for most names, roll numbers or nameless rows are the same students again."""
    rows: dict[Part, set[str]] = {part: set() for part in subjects}
    for part in subjects:
        is_telling = part.marks.points.size >= PROOF_OF_A_COPY
        for row, points in enumerate(part.marks.points.tolist()):
            id, _, number, name = matching.identities[matching.students[part][row]]
            if max(points) > BLANK and (name or (is_telling and not id)):
                rows[part].add(f"{name or number or row} {sorted(points)}")
    for first, second in combinations(subjects, 2):
        if subjects[first].keys() & subjects[second].keys() and mostly_shared(rows[first], rows[second]):
            first, second = sorted((first, second), key=lambda part: bool(kind_of_copy(part.name)))
            yield Message(
                "{first} and {second} have the same students and marks under other ids, which would count twice. "
                "Leave one out.",
                flags.leaving_out(Message("Leave out {part}", part=second.label), second),
                AS_OTHERS,
                kind=COUNTED_TWICE,
                first=first.label,
                second=second.label,
            )


def left_over_marks(subjects: Subjects, flags: ExamFlags) -> Iterator[Message]:
    """Other students with the same marks row by row, as where one class's sheet was made from another's."""
    columns: dict[str, dict[Part, Integers]] = defaultdict(dict)
    for part, named in subjects.items():
        for name, column in named.items():
            marks = part.marks.points[:ROWS_COMPARED, column]
            steps = np.diff(marks[marks > BLANK])
            if (steps > 0).any() and (steps < 0).any():  # Sorted marks agree by chance.
                columns[name][part] = np.append(marks, np.full(ROWS_COMPARED - len(marks), BLANK))
    copied: dict[tuple[Part, Part], list[str]] = defaultdict(list)
    for name, of_parts in columns.items():
        parts, table = list(of_parts), np.array(list(of_parts.values()))
        for at, second in enumerate(parts):
            agreeing = ((table[:at] == table[at]) & (table[at] > BLANK)).sum(axis=1)
            first = parts[agreeing.argmax()] if agreeing.any() else None
            if first and _mostly_agree(of_parts[first], table[at]) and not flags.keeps(first, second):
                copied[first, second].append(name)
    for (first, second), names in copied.items():
        yield Message(
            "{second} has the marks of {first} in {subjects}, row by row, for other students. If it was made from a "
            "copy, type its own marks.",
            unlikely(flags.keeping(Message("If the marks are right"), second.key)),
            kind="copied_marks",
            first=first.label,
            second=second.label,
            subjects=names,
        )


def repeats(
    subjects: Subjects, names: list[str], points: Integers, matching: Matching, flags: ExamFlags
) -> Iterator[Message]:
    """A part with a general header may only repeat another's column, or add up all the others."""
    under_own_header = [name for part in subjects if not has_general_header(part) for name in subjects[part]]
    for part in subjects:
        if not has_general_header(part) or flags.keeps(part):
            continue
        marks, others = part.marks.points[:, 0], [name for name in names if name not in subjects[part]]
        theirs = points[matching.students[part]][:, [names.index(name) for name in others]]
        repeated = [name for at, name in enumerate(others) if _agree(marks, theirs[:, at])]
        repeated = [name for name in repeated if is_among(name, under_own_header)][:1]
        if not repeated and len(others) > 1 and _agree(marks, np.where(theirs > BLANK, theirs, 0).sum(axis=1)):
            repeated = others
        if repeated:
            yield Message(
                "{part} only repeats {subjects}, which would count twice. Leave it out.",
                flags.leaving_out(Message("Leave out {part}", part=part.label), part),
                flags.keeping(Message("If it is a subject of its own"), part.key),
                kind=COUNTED_TWICE,
                part=part.label,
                subjects=" + ".join(repeated),
            )


def _agree(marks: Integers, others: Integers) -> bool:
    sat = marks > BLANK
    return bool((marks[sat] == others[sat]).all()) and len(set(marks[sat].tolist())) >= PROOF_OF_A_COPY
