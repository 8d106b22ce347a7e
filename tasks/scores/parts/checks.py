"""Who is in one part and not in another: what has to be asked about that, and what only has to be told."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from statistics import mode

from tasks.core.messages import Message, WayOut, first_few
from tasks.core.stats.integers import ABSENT, BLANK, Integers
from tasks.scores.parts.listing import names_results
from tasks.scores.parts.matching import NAMES_SHOWN, ExamFlags, Matching, Part, unlikely
from tasks.scores.parts.subjects import Subjects, are_two_subjects, is_among
from tasks.scores.sheets.part_names import subject_in
from tasks.scores.sheets.vocabulary import kind_of
from tasks.scores.students.keys import mostly_shared
from tasks.scores.students.register import AS_OTHERS, BY_ID, BY_NAME, Identity, MatchBy, pairs_shown, two_ids
from tasks.scores.titles import ELECTIVE, LAST_YEAR, LEAVERS, class_in, is_example, occasions_in, summed_up_terms

UNMATCHED = "unmatched"
FEWEST_WHO_OPT_OUT = 0.2
"""A subject that this share of students lack may be an elective. Fewer are more likely absent."""
SMALLEST_CLASS = 5
NO_MARKS = "-marks"
MOST_COMPARED = 300
"""Among more students who each lack a part, some names or ids are alike by chance."""
ALIKE = 0.75
"""One letter of four may differ, as in 山田太郎 and 山田太朗."""

Gaps = dict[tuple[tuple[Part, ...], tuple[str, ...]], list[int]]
"""Students, by the parts that should have had them and the subjects that they lack for it."""


def unusable_parts(parts: Sequence[Part], flags: ExamFlags) -> Iterator[Message]:
    """A subject's sheet with no marks yet would pass for a roster, and a table of averages for students."""
    anonymous = [part for part in parts if part.reading.ids == "generated" and not part.listed.name_keys]
    strays = [part for part in parts if is_example(part.name) or LAST_YEAR.search(part.name)]
    strays += _named_like_no_marks([part for part in parts if not part.is_roster and part not in strays])
    for part in parts:
        leave_out = flags.leaving_out(Message("Leave out {part}", part=part.label), part)
        headers = [each.header for each in part.reading.columns if kind_of(each.header) in ("points", "subject")]
        if part in strays and len(strays) < len(parts) and not flags.keeps(part):
            yield Message(
                "{part} is named like a sheet of something else: an example, another year, results or a roster.",
                leave_out,
                flags.keeping(Message("If it belongs to this exam"), part.key),
                part=part.label,
            )
        elif part.is_roster and headers and not flags.keeps(part):
            yield Message(
                "{part} has no marks under {header}. Fill them in, or leave it out.",
                WayOut("Name the one to leave out", {"leave_out": None}),
                part=part.label,
                header=headers[0],
            )
        elif part in anonymous and len(anonymous) < len(parts) and not flags.stack:
            yield Message(
                "{part} has no ids or names, as the other sheets do. Add them, or leave it out.",
                leave_out,
                AS_OTHERS,
                part=part.label,
            )


def _named_like_no_marks(parts: Sequence[Part]) -> list[Part]:
    """評定 or 数学_偏差値 would be one more subject. 1組_集計 is all that its class has, and so is its marks."""
    uses = Counter((class_in(part.name), subject_in(part.name)) for part in parts)
    terms, found = summed_up_terms([part.name for part in parts]), []
    for part in parts:
        named = class_in(part.name), subject_in(part.name)
        is_the_only_one = any(named) and uses[named] == 1
        has_subjects = any(kind_of(header) == "subject" for header in part.reading.subjects)
        may_be_results = not (is_the_only_one or has_subjects)
        if LEAVERS.search(part.name) or (may_be_results and (part.name in terms or names_results(part.name))):
            found.append(part)
    return found if len(found) < len(parts) else []


def other_exams(subjects: Subjects, cohorts: list[str], matching: Matching, flags: ExamFlags) -> Iterator[Message]:
    """1組_中間 and 2組_期末 would be ranked together, and 国語_中間 and 数学_期末 added up."""
    occasions = {part: occasions_in(part.heading) | occasions_in(part.name) for part in subjects}
    together: dict[tuple[str, str], list[Part]] = defaultdict(list)
    for part, names in subjects.items():
        cohort = cohorts[matching.students[part][0]]
        for name in names:
            together[cohort, name].append(part)
    by_subject = defaultdict(list)
    for part in subjects:
        by_subject[subject_in(part.name)].append(part)
    if len(set(cohorts)) == 1 and "" not in by_subject and all(len(parts) == 1 for parts in by_subject.values()):
        together["", ""] = list(subjects)
    odd: dict[Part, Part] = {}
    for parts in together.values():
        for aspect in {aspect for part in parts for aspect in occasions[part]}:
            said = {part: occasions[part][aspect] for part in parts if aspect in occasions[part]}
            [(usual, _)] = Counter(number for numbers in said.values() for number in numbers).most_common(1)
            like_most = next(part for part in said if usual in said[part])
            odd |= {part: like_most for part in said if usual not in said[part] and not flags.keeps(part)}
    if odd:
        asked = [part for part in subjects if part in odd]
        yield Message(
            "by their names or titles, {parts} and {other} are of different exams. Keep one exam's sheets together.",
            WayOut("Name the one to leave out", {"leave_out": None}),
            unlikely(flags.keeping(Message("If it belongs to this exam"), *(part.key for part in asked))),
            kind="other_exam",
            parts=[part.label for part in asked],
            other=odd[asked[0]].label,
        )


def not_on_the_roster(matching: Matching) -> Iterator[Message]:
    """Who has marks must be on the roster, if there is one."""
    strangers = [student for student, (part, _) in enumerate(matching.first_rows) if not part.is_roster]
    if not matching.rosters or not strangers:
        return
    enrolled = {matching.identities[at].name: at for roster in matching.rosters for at in matching.members[roster]}
    enrolled.pop("", None)
    lines = []
    for student in strangers[:NAMES_SHOWN]:
        line, name = matching.first_row(student).shown, matching.identities[student].name
        if name in enrolled:
            line = Message("{student}; the roster has {listed}", student=line, listed=matching.who(enrolled[name]))
        lines.append(line)
    ways_out = []
    if all(matching.identities[student].name in enrolled for student in strangers):
        pairs = [
            (matching.first_row(at), matching.first_row(enrolled[matching.identities[at].name])) for at in strangers
        ]
        ways_out.append(matching.by.way_out(BY_NAME, "name", pairs))
    yield Message(
        "some students have marks, but are not on the roster, {rosters}. Correct the id or name, or add them to it.",
        *ways_out,
        kind=UNMATCHED,
        details=map(Message.of, first_few(lines, NAMES_SHOWN, len(strangers))),
        rosters=[roster.label for roster in matching.rosters],
    )


def unrelated(subjects: Subjects, cohorts: list[str], matching: Matching, flags: ExamFlags) -> Iterator[Message]:
    """Parts of one cohort with no student and no subject in common would each be scored alone."""
    by_cohort = defaultdict(list)
    for part, names in subjects.items():
        if not all(is_among(name, flags.electives) for name in names):
            by_cohort[cohorts[matching.students[part][0]]].append(part)
    for parts in by_cohort.values():
        related, rest = parts[:1], parts[1:] + matching.rosters
        for part in related:
            ours = set(subjects.get(part, ()))
            near = [each for each in rest if ours & {*subjects.get(each, ())} or matching.are_joined(part, each)]
            related += near
            rest = [each for each in rest if each not in near]
        if apart := [part for part in rest if not part.is_roster]:
            yield _unrelated(parts[0], apart[0], subjects, matching.by)


def _unrelated(first: Part, second: Part, subjects: Subjects, by: MatchBy) -> Message:
    ways_out = [by.way_out(BY_NAME, "name") if first.listed.name_keys & second.listed.name_keys else AS_OTHERS]
    ours, theirs = set(first.listed.cells("student_id")), set(second.listed.cells("student_id"))
    if first.reading.ids == "key" and mostly_shared(ours, theirs):
        ways_out.insert(0, by.way_out(BY_ID, "id"))
    return Message(
        "{first} ({ours}) and {second} ({theirs}) have neither their subjects nor most of their students in common. "
        "Spell a subject alike in every sheet, and give every sheet the same ids or names.",
        *ways_out,
        kind=UNMATCHED,
        first=first.label,
        ours=subjects[first],
        second=second.label,
        theirs=subjects[second],
    )


class Attendance:
    def __init__(
        self, subjects: Subjects, late: Collection[Part], cohorts: list[str], matching: Matching, flags: ExamFlags
    ) -> None:
        """`late` are the make-ups, which nobody is expected in."""
        self._subjects, self._late, self._matching, self._flags = subjects, late, matching, flags
        self._parts_of: list[list[Part]] = [[] for _ in cohorts]
        self._cohorts_subjects: dict[str, dict[str, None]] = defaultdict(dict)
        for part in subjects:
            for student in matching.members[part]:
                self._parts_of[student].append(part)
            for cohort in {cohorts[student] for student in matching.members[part]}:
                self._cohorts_subjects[cohort] |= dict.fromkeys(subjects[part])
        self._gaps = self._find_gaps(cohorts)

    def _find_gaps(self, cohorts: list[str]) -> Gaps:
        alike = defaultdict(list)
        for student, cohort in enumerate(cohorts):
            alike[cohort, tuple(self._parts_of[student])].append(student)
        gaps: Gaps = defaultdict(list)
        for (cohort, parts), students in alike.items():
            had = {subject for part in parts for subject in self._subjects[part]}
            missed = defaultdict(list)
            for subject in self._cohorts_subjects[cohort]:
                if subject not in had and not is_among(subject, self._flags.electives):
                    missed[self._holders(subject, parts)].append(subject)
            for lacking, subjects in missed.items():
                gaps[lacking, tuple(subjects)] += students
        return gaps

    def _holders(self, subject: str, own_parts: Sequence[Part]) -> tuple[Part, ...]:
        """The parts in which the classmates of a student of `own_parts` have the subject."""
        holders = []
        for part, subjects in self._subjects.items():
            has_it = subject in subjects and part not in self._late
            if has_it and any(self._matching.are_joined(part, own) for own in own_parts):
                holders.append(part)
        return tuple(holders)

    def halves(self, points: Integers) -> Iterator[Message]:
        """Two students with marks in no subject in common, and one name or nearly one id, may be one, mistyped."""
        if self._flags.stack or self._matching.rosters:
            return
        suspects = {student for students in self._gaps.values() for student in students}
        suspects.update(at for at, parts in enumerate(self._parts_of) if len(parts) == 1 and parts[0] in self._late)
        by, by_name = self._matching.by, defaultdict(list)
        for student, identity in enumerate(self._matching.identities):
            by_name[identity.name].append(student)

        def are_halves(first: int, second: int) -> bool:
            if not suspects & {first, second} or ((points[first] > BLANK) & (points[second] > BLANK)).any():
                return False
            if by.between(self._matching.identities[first], self._matching.identities[second]):
                return False
            ours, theirs = self._parts_of[first], self._parts_of[second]
            is_late = any(part in self._late for part in ours + theirs)
            are_classmates = any(self._matching.are_joined(own, other) for own in ours for other in theirs)
            return not set(ours) & set(theirs) and (is_late or are_classmates)

        namesakes = []
        for name in {self._matching.identities[student].name for student in suspects} - {""}:
            namesakes += [pair for pair in combinations(by_name[name][:NAMES_SHOWN], 2) if are_halves(*pair)]
        rows = self._matching.first_row
        if namesakes:
            yield two_ids([(rows(first), rows(second)) for first, second in sorted(namesakes)], by)
        alike = []
        for first, second in combinations(sorted(suspects) if len(suspects) <= MOST_COMPARED else [], 2):
            if _look_alike(*(self._matching.identities[at] for at in (first, second))) and are_halves(first, second):
                alike.append((rows(first), rows(second)))
        if alike:
            yield Message(
                "each of these is in sheets that lack the other. If they are one student, correct the name or id.",
                by.way_out(Message("If they are two students"), "id" if alike[0][0].listed.ids[0] else "name", alike),
                kind="alike",
                details=pairs_shown(alike),
            )

    def unknown_late_takers(self, names: list[str], points: Integers) -> Iterator[Message]:
        """Somebody whom only a make-up has, while an absence is left that they could have filled."""
        for part in self._late:
            unknown = [student for student in self._matching.members[part] if self._parts_of[student] == [part]]
            unknown = [at for at in unknown if not self._flags.keeps(part, about=self._matching.who(at))]
            items = [f"{part.key}={self._matching.who(student)}" for student in sorted(unknown)]
            is_unfilled = (points[:, [names.index(name) for name in self._subjects[part]]] == ABSENT).any()
            if unknown and is_unfilled and not self._matching.rosters:
                yield Message(
                    "{part} has students whom no other sheet has: {students}. If one is listed elsewhere as absent, "
                    "write their id and name alike.",
                    self._flags.keeping(Message("If they are further students"), *items),
                    part=part.label,
                    students=self._matching.named(sorted(unknown)),
                )

    def classes_without_a_subject(self) -> Iterator[Message]:
        """A file that was forgotten, or a subject that is spelled in two ways, looks like a whole class's absence."""
        asked: dict[tuple[Part, str], dict[str, None]] = defaultdict(dict)
        for (lacking, subjects), students in self._gaps.items():
            for student in self._in_whole_classes(students) if lacking else students:
                parts = [part for part in self._parts_of[student] if part not in self._late]
                room = "-".join(self._matching.identities[student].room) if lacking else ""
                for subject in subjects if parts else ():
                    if not self._flags.keeps(*parts, about=f"{room}-{subject}"):
                        asked[parts[0], room][subject] = None
        if not asked:
            return
        missed = list(dict.fromkeys(subject for subjects in asked.values() for subject in subjects))
        items = [f"{part.key}={room}-{subject}" for (part, room), subjects in asked.items() for subject in subjects]
        are_electives = len(missed) > 1 and all(are_two_subjects(*pair) for pair in combinations(missed, 2))
        electives = WayOut("If each is a subject that only some take", {"electives": [*self._flags.electives, *missed]})
        absent = self._flags.keeping(Message("If they were all absent"), *items)
        ways_out = [electives if are_electives else unlikely(electives), unlikely(absent)]
        lines = []
        for (part, room), lacked in asked.items():
            label = Message("{part}, class {room}", part=part.label, room=room) if room else part.label
            lines.append(Message("{part}: no sheet has {subjects} for its students", part=label, subjects=lacked))
        yield Message(
            "some classes lack a subject that others have. Add the sheet, or spell the subject alike in all.",
            *ways_out,
            kind="class_without_subject",
            details=lines,
        )

    def seeming_electives(self) -> Iterator[Message]:
        """A subject's sheet that lacks students, of any class, may be an elective's. The total depends on it."""
        missed: dict[tuple[Part, str], list[int]] = defaultdict(list)
        for (lacking, subjects), students in self._gaps.items():
            scattered = set(students) - set(self._in_whole_classes(students))
            for subject in subjects if lacking and scattered else ():
                missed[lacking[0], subject] += scattered
        asked = []
        for (part, subject), students in missed.items():
            is_named_so = ELECTIVE.search(f"{part.name} {subject}")
            is_likely = is_named_so or self._are_many(students) or self._took_another(students, part)
            if is_likely and not self._flags.keeps(part, about=f"-{subject}"):
                asked.append((part, subject))
        if asked:
            names = list(dict.fromkeys(subject for _, subject in asked))
            yield Message(
                "some students have no row for {subjects}. Did they not take it, or were they absent?",
                WayOut("If each is a subject that only some take", {"electives": [*self._flags.electives, *names]}),
                self._flags.keeping(Message("If they were all absent"), *(f"{part.key}=-{of}" for part, of in asked)),
                subjects=names,
            )

    def _are_many(self, students: list[int]) -> bool:
        """More than are away on a day."""
        everyone = len(self._matching)
        is_half = len(students) > 1 and 2 * len(students) >= everyone
        return is_half or len(students) >= max(SMALLEST_CLASS, FEWEST_WHO_OPT_OUT * everyone)

    def _took_another(self, students: list[int], part: Part) -> bool:
        """Whether most of those whom the part lacks have as many subjects as its own students, all the same."""
        usual = mode(map(self._subject_count, self._matching.members[part]))
        return 2 * sum(self._subject_count(student) >= usual for student in students) > len(students)

    def _subject_count(self, student: int) -> int:
        return len({subject for part in self._parts_of[student] for subject in self._subjects[part]})

    def enrolled_without_marks(self) -> Iterator[Message]:
        """Many on the roster whom no other part has, as when a class's sheet was forgotten."""
        members = self._matching.members
        for roster in self._matching.rosters:
            lost = sorted(members[roster].difference(*(members[part] for part in members if not part.is_roster)))
            rooms = {at: "-".join(self._matching.identities[at].room) for at in lost}
            lost = [at for at in lost if not self._flags.keeps(roster, about=rooms[at] + NO_MARKS)]
            asked = lost if self._are_many(lost) else self._in_whole_classes(lost)
            if asked:
                items = [f"{roster.key}={rooms[student]}{NO_MARKS}" for student in asked]
                yield Message(
                    "{part} lists students whom no sheet of marks has: {students}. Add their sheet.",
                    unlikely(self._flags.keeping(Message("If they were all absent"), *items)),
                    part=roster.label,
                    students=self._matching.named(asked),
                )

    def _in_whole_classes(self, students: list[int]) -> list[int]:
        """Those whose classmates are all among them."""
        rooms = [identity.room for identity in self._matching.identities]
        sizes, found = Counter(rooms), Counter(rooms[student] for student in students)
        whole = {room for room, count in found.items() if room and count == sizes[room] >= SMALLEST_CLASS}
        return [student for student in students if rooms[student] in whole]

    def notes(self) -> Iterator[Message]:
        for part in self._matching.students:
            if part.is_roster:
                note = Message("{part}: the roster, with {count:,} students", part=part.label, count=len(part))
            elif part not in self._subjects:
                note = Message("{part}: none of the subjects that were asked for", part=part.label)
            elif part in self._late:
                students = self._matching.students[part][(part.marks.points > BLANK).any(axis=1)].tolist()
                note = Message(
                    "{part}: a make-up in {subjects}, which fills the absences of {students}",
                    part=part.label,
                    subjects=self._subjects[part],
                    students=self._matching.named(students),
                )
            else:
                note = Message(
                    "{part}: {subjects} of {count:,} students",
                    part=part.label,
                    subjects=self._subjects[part],
                    count=len(part),
                )
            yield Message(note.template, kind="part", **note.facts)

    def warnings(self) -> Iterator[Message]:
        """Who is absent in a subject because its sheet has no row for them."""
        for (lacking, subjects), students in self._gaps.items():
            named = self._matching.named(sorted(students))
            if lacking:
                parts = [part.label for part in lacking]
                yield Message(
                    "not in {parts}, and so absent in {subjects}: {students}",
                    kind="missing_from_part",
                    parts=parts,
                    subjects=subjects,
                    students=named,
                )
            else:
                yield Message(
                    "in no sheet that has {subjects}, and so absent there: {students}",
                    kind="missing_from_part",
                    subjects=subjects,
                    students=named,
                )


def _look_alike(first: Identity, second: Identity) -> bool:
    """Whether one's name is nearly the other's, or with no names, whether two digits of the id have changed places."""
    if first.id and second.id:
        differing = [pair for pair in zip(first.id, second.id, strict=False) if pair[0] != pair[1]]
        return not (first.name and second.name) and sorted(first.id) == sorted(second.id) and len(differing) == 2
    if not first.name or first.name == second.name or (first.number and second.number):
        return False
    digits = [[letter for letter in name if letter.isdigit()] for name in (first.name, second.name)]
    return digits[0] == digits[1] and SequenceMatcher(None, first.name, second.name).ratio() >= ALIKE
