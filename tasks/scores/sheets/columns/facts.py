"""The facts about each column of a wide sheet that its fate depends on: its relation to the others, and its place."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from statistics import median

import numpy as np

from tasks.scores.sheets.columns.fields import GENERAL, MOST, NAMED_FOR_MARKS, OPEN, PROOF, RESULTS, VALUES_SEEN, Field
from tasks.scores.sheets.columns.identity import Identity, holds_codes
from tasks.scores.sheets.columns.mixed_subjects import mixed_subjects, subject_codes
from tasks.scores.sheets.columns.relations import NEARLY_ALL, SPARE_ROWS, Relation, find_relations
from tasks.scores.sheets.vocabulary import (
    BRACKETS,
    LANGUAGES,
    ends_unknown,
    folded,
    is_listed,
    is_misspelt_subject,
    kind_of,
    labels_row,
)

USUAL_SUBJECT = 40
"""A school subject's best mark is at least this, unless it is on a scale of grades."""
USUAL_FULL_MARKS = 100
HIGHEST_LEVEL = 6
SAME_SCALE = 3
"""Two columns are on one scale where neither is out of this many times the other."""
TOGETHER = 0.3
"""Marks in one exam go with the sum of the others by at least this correlation."""
MOST_UNCOUNTED = 3
NEAR = 0.1
SURVEY = 4
"""A sheet with this many columns about the students' lives is a survey, in which few numbers are marks."""
COURSE_CODE = re.compile(r"[a-z]{2,5} ?-?\d{3,4}\w?")
ABBREVIATION = re.compile(r"[A-Z][A-Z&]{1,5}(?:[ -]?(?:\d|I+))?")
DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[/.-]\d\d?[/.-]\d{2,4}|\d\d?/\d\d?|\d\d?月\d\d?日")
FEWEST_ALIKE = 3
FIRST_YEAR = 1900


class ColumnFacts:
    """Each is measured once, from what the columns hold, and never from what has been decided."""

    def __init__(self, fields: list[Field], identity: Identity) -> None:
        self.fields, self._names = fields, identity.names
        self.subject_codes = subject_codes(fields)
        free = [field for field in fields if field not in identity.columns and field not in self.subject_codes]
        numbers = [field for field in free if field.holds_marks and len(field.marks) and not self.is_in_margin(field)]
        numbers = [field for field in numbers if field.kind in (*OPEN, *RESULTS, "other") and not self.is_code(field)]
        numbers = [field for field in numbers if not _is_unused_penalty(field)]
        self.relations: dict[Field, Relation] = find_relations(numbers)
        self.results = [field for field in numbers if field.kind in RESULTS]
        self.candidates = [field for field in numbers if self._may_be_mark(field)]
        """The columns of numbers that nothing rules out."""
        self.known = [field for field in self.candidates if field.is_named_for_marks]
        self.awaits_marks = any(field.kind == "subject" and field.is_empty for field in free)
        """As a template does, whose formulas may give numbers already."""
        topics = {_pattern(field) or field.position for field in free if field.kind == "other" and not field.is_empty}
        self.is_survey = len(topics) >= SURVEY

    def _may_be_mark(self, field: Field) -> bool:
        relation = self.relations.get(field)
        if field.kind not in OPEN or field.is_hidden or is_listed(field.title, "another_exam"):
            return False
        return not (relation and relation.is_proved)

    @cached_property
    def counted(self) -> set[Field]:
        """The columns that a result of the sheet's own is proved to add up or to average."""
        proved = {
            field: relation.parts
            for field, relation in self.relations.items()
            if relation.is_proved and relation.kind in ("sum", "mean", "weighted")
        }
        last_total = max((field.index for field in proved if field.kind == "total"), default=len(self.fields))
        parts: set[Field] = set()
        for field, own in proved.items():
            # After the total, an unknown result of further columns says nothing of whether those are marks.
            if field.kind != "unknown" or own[0].index < last_total:
                parts.update(part for part in own if self._is_seen_in(field, part))
        # A result that takes some days of a register and not others, or weights them, does not make each a subject.
        register = set(filter(self.is_register, self.candidates))
        is_added = any(register <= set(own) and self.relations[field].kind == "sum" for field, own in proved.items())
        return parts if is_added else parts - register

    def _is_seen_in(self, result: Field, part: Field) -> bool:
        """A sum fits nearly all rows even where it takes away a penalty that few have, but not those few."""
        relation = self.relations[result]
        rows = (np.nan_to_num(part.numbers) != 0) & ~np.isnan(result.numbers)
        if relation.kind != "sum" or part.is_named_for_marks or not rows.any():
            return True
        sums = np.nansum([each.numbers for each in relation.parts], axis=0)
        return bool((abs(sums - result.numbers)[rows] < 1).mean() > MOST)

    @cached_property
    def subtotals(self) -> dict[Field, Field]:
        """The marks that the sheet's total leaves out, where they too add up to it. Each with that total."""
        named = dict.fromkeys(field for field in (*self.known, *self.relations) if field.is_named_for_marks)
        rest = [field for field in named if field not in self.counted]
        if len(rest) > 1:
            sums = np.nansum([field.numbers for field in rest], axis=0)
            for total, relation in self.relations.items():
                is_sum = relation.kind == "sum" and relation.is_proved and total.variety > 2 and total not in rest
                if is_sum and np.isclose(sums, total.numbers).mean() >= NEARLY_ALL:
                    return dict.fromkeys(rest, total)
        return {}

    def is_passed_over(self, field: Field) -> bool:
        """By a total that adds up marks after it, as it would an essay that is part of the language's mark."""
        totals = (each for total, each in self.relations.items() if total.kind == "total" and each.kind == "sum")
        is_amid = any(each.is_proved and field.index < each.parts[-1].index for each in totals)
        is_used = any(field in each.parts for each in self.relations.values() if each.is_proved)
        return is_amid and not is_used and bool(field.marks.any()) and not self._is_before_a_subtotal(field)

    def _is_before_a_subtotal(self, field: Field) -> bool:
        """One that need not be proved, between it and the next mark that counts."""
        following = min((other.index for other in self.counted if other.index > field.index), default=0)
        return any(field.index < result.index < following for result in self.results)

    def varying_full_marks(self, field: Field) -> Field | None:
        """The column beside the sheet's only marks, where it gives some rows other full marks than others."""
        beside = self.fields[max(field.index - 1, 0) : field.index + 2] if self.candidates == [field] else []
        return next(
            (f for f in beside if labels_row(f.title, "full_marks") and f is not field and len(set(f.marks)) > 1), None
        )

    def has_counted_fellow(self, field: Field) -> bool:
        """Whether the sheet's results take another column of the same subject or test."""
        is_split = kind_of(field.heading) in NAMED_FOR_MARKS
        return is_split and any(map(field.shares_heading_with, self.counted))

    def is_counted_rescaled(self, field: Field) -> bool:
        """Whether the sheet's total takes a column that is worked out from it alone."""
        return any(each.parts == (field,) and result in self.counted for result, each in self.relations.items())

    def is_read_by_a_result(self, field: Field) -> bool:
        """With other marks. It may be one of them, or what they are out of, a factor or a target."""
        return any(field in each.parts and len(each.parts) > 1 for each in self.relations.values() if each.is_proved)

    def stands_in_for(self, field: Field) -> Field | None:
        """The one column that a formula turns into it, where the sheet's total counts it and not that."""
        relation = self.relations.get(field)
        if not relation or relation.is_proved or relation.kind != "formula" or len(relation.parts) > 1:
            return None
        return relation.parts[0] if field in self.counted and relation.parts[0] not in self.counted else None

    def is_added_to(self, field: Field, others: tuple[Field, ...]) -> bool:
        """Whether one result counts both it and them, which it would not if it were only those again."""
        wanted = {field, *others}
        return not field.sources and any(
            wanted <= set(each.parts) for each in self.relations.values() if each.is_proved
        )

    @cached_property
    def has_own_total(self) -> bool:
        """Whether the sheet's results count every known mark and most others, and so show what does not count."""
        uncounted = [field for field in self.candidates if field not in self.counted and field not in self.conversions]
        is_most = 2 * len(uncounted) <= len(self.counted) + 1 and len(uncounted) <= MOST_UNCOUNTED
        return bool(self.counted) and is_most and not any(field.is_named_for_marks for field in uncounted)

    @cached_property
    def optional(self) -> frozenset[Field]:
        """The columns with blanks that a sum of the sheet's own is proved to take for nothing."""
        optional = set()
        for total, relation in self.relations.items():
            if not relation.is_proved or relation.kind != "sum":
                continue
            marks = np.nan_to_num([part.numbers for part in relation.parts])
            has_marks, has_total = marks.any(axis=0), np.nan_to_num(total.numbers) != 0
            for part in relation.parts:
                lacks_it = np.isnan(part.numbers) & has_marks
                if lacks_it.any() and has_total[lacks_it].mean() >= NEARLY_ALL:
                    optional.add(part)
        return frozenset(optional)

    def total_weights(self, marks: list[Field]) -> dict[Field, float]:
        """What each mark counts for in the sheet's total of them all. Empty where one such total is even."""
        totals = (own for field, own in self._weights_in_results(marks).items() if field.kind == "total")
        whole = [weights for weights in totals if weights.keys() == {mark for mark in marks if len(mark.marks)}]
        are_uneven = all(len({round(weight, 6) for weight in weights.values()}) > 1 for weights in whole)
        return whole[-1] if whole and are_uneven else {}

    def _weights_in_results(self, marks: list[Field]) -> dict[Field, dict[Field, float]]:
        """For each column that is a sum, mean or weighting of the marks, or of other such columns."""
        found = {mark: {mark: 1.0} for mark in marks}
        for result, relation in [*self.relations.items()] * 2:  # Twice, since a total may stand before its subtotals.
            is_linear = relation.is_proved and (relation.kind in ("sum", "mean") or relation.weights)
            if result in found or not is_linear or not all(part in found for part in relation.parts):
                continue
            count, weights = len(relation.parts), defaultdict[Field, float](float)
            shares = relation.weights or [1 / count if relation.kind == "mean" else 1] * count
            for part, share in zip(relation.parts, shares, strict=True):
                for mark, weight in found[part].items():
                    weights[mark] += share * weight
            found[result] = weights
        return found

    @cached_property
    def conversions(self) -> dict[Field, Field]:
        """Each raw mark that has a converted one beside it, with that, and the other way round."""
        pairs = {field: relation.parts[0] for field, relation in self.relations.items() if relation.kind == "converted"}
        return pairs | {raw: converted for converted, raw in pairs.items()}

    @cached_property
    def counts_converted(self) -> bool:
        """Whether the sheet's own totals take the converted marks, and not the raw ones."""
        counted = [field in self.relations for field in self.conversions if field in self.counted]
        return bool(counted) and all(counted)

    def is_in_margin(self, field: Field) -> bool:
        """Scribbles, a key to the grades or a few statistics, beyond a blank column beside the table."""
        if field.index < self._first_gap or (field.title and field.fill >= MOST):
            return False
        if (pattern := _pattern(field)) and not field.has_twin and pattern in self._patterns_before_gap:
            return False  # A later test, which few have sat.
        is_scribble = all(other.is_untitled for other in self.fields[field.index :])
        return is_scribble or (field.fill < MOST and (field.has_twin or not field.is_named_for_marks))

    @cached_property
    def _patterns_before_gap(self) -> set[str]:
        return set(map(_pattern, self.fields[: self._first_gap]))

    @cached_property
    def _first_gap(self) -> int:
        """The first column with no header and no cells that comes after some marks."""
        has_marks = False
        for field in self.fields:
            if has_marks and field.is_untitled and not field.values:
                return field.index
            has_marks = has_marks or (bool(field.title) and field.kind in (*OPEN, "total") and field.number_share > 0)
        return len(self.fields)

    def is_code(self, field: Field) -> bool:
        """Under an unknown header: long numbers, a count of the rows, or an index with no header. Or years."""
        if field.kind == "doubtful" and field.is_whole and field.marks.min() >= FIRST_YEAR:
            return True
        if field.kind == "subject":  # Tel is Telugu, and a telephone too.
            return field.is_whole and field.is_distinct and bool(field.marks.min() >= FIRST_YEAR)
        if field.kind != "unknown" or not field.values:
            return False
        is_index = not field.title and not field.index and field.is_whole and field.is_distinct
        is_count = field.counts_up and len(field.marks) > PROOF and not self._is_amid_numbers(field)
        return is_index or holds_codes(field) or is_count

    def _is_amid_numbers(self, field: Field) -> bool:
        before = self.fields[field.index - 1]
        return field.index > 1 and field.marks[0] > 1 and before.kind in OPEN and before.number_share > MOST

    def is_rank(self, field: Field) -> bool:
        """1, 2, 2, 4 in some order."""
        ranks = np.sort(field.marks)
        return field.variety > 2 and bool((np.searchsorted(ranks, ranks) + 1 == ranks).all())

    def is_level(self, field: Field) -> bool:
        """A few small whole numbers beside school subjects, as a set or an answer of yes or no would be."""
        if len(field.marks) < PROOF or not field.is_whole or field.highest > HIGHEST_LEVEL:
            return False
        if field.kind in ("subject", "unknown") and field.is_yes_or_no and self._has_fine_marks and not _pattern(field):
            return True
        if field.kind == "subject" and (field.is_yes_or_no or self.is_survey):  # Health, from 1 to 5.
            return (field.is_yes_or_no and self.is_survey) or any(other.scale > HIGHEST_LEVEL for other in self.known)
        is_numbered_work = field.kind != "subject" and any(map(str.isdigit, field.title))
        beside_subjects = any(other.kind == "subject" and other.scale >= USUAL_SUBJECT for other in self.known)
        return beside_subjects and not is_numbered_work and not field.full_marks

    @cached_property
    def _has_fine_marks(self) -> bool:
        return any(field.kind == "subject" and field.variety > HIGHEST_LEVEL for field in self.known)

    def is_idle(self, field: Field) -> bool:
        """Beside marks, it has 0 for everybody, and so would change no total."""
        is_zero = field.is_constant and PROOF <= len(field.values) < VALUES_SEEN and not field.marks.any()
        return is_zero and self.candidates != [field] and not self.is_in_series(field)

    def is_near_the_sum(self, field: Field) -> bool:
        """Of the known marks, in most rows."""
        if len(self.known) < 2:
            return False
        sums = np.nansum([other.numbers for other in self.known], axis=0)
        return bool((abs(sums - field.numbers) <= NEAR * sums).mean() > MOST)

    @cached_property
    def mixed_subjects(self) -> dict[Field, Field]:
        return mixed_subjects(self.fields, self.candidates, self.subject_codes)

    def has_namesake(self, field: Field) -> bool:
        """Whether another column that may hold marks has the same header."""
        return field.has_twin and any(other is not field and other.title == field.title for other in self.candidates)

    def is_one_of_many_alike(self, field: Field) -> bool:
        """Quiz, Quiz and Quiz are three tests. Quiz 1 twice may be a copy, and Math twice two terms."""
        if field.kind != "assessment" or _pattern(field) or (field.is_constant and not field.full_marks):
            return False
        alike = [other for other in self.candidates if other.title == field.title]
        if len(alike) < FEWEST_ALIKE or not all(_is_alike(other, field) for other in alike):
            return False
        others = np.nan_to_num([other.numbers for other in alike[:-1]])
        is_outside = (field.numbers < others.min(axis=0)) | (field.numbers > others.max(axis=0))
        return field is not alike[-1] or bool(is_outside.any())  # The last may be the best of the others.

    def is_among_marks(self, field: Field) -> bool:
        return bool(self.known) and self.known[0].index < field.index < self.known[-1].index

    def is_before_name(self, field: Field) -> bool:
        """While some numbers stand after it."""
        return any(field.index < name.index < self.candidates[-1].index for name in self._names if self.candidates)

    def is_half_known(self, field: Field) -> bool:
        """Reading Speed starts like a subject. Amid other marks, or other such titles, it is one."""
        if field not in self._half_known or field.full_marks or self.is_among_marks(field):
            return False
        return len(self._half_known) == 1 and len(self.candidates) > 1

    @cached_property
    def _half_known(self) -> list[Field]:
        by_words = [field for field in self.known if field.kind != "item" and field.kind == kind_of(field.title)]
        return [field for field in by_words if ends_unknown(field.title)]

    def is_misspelt(self, field: Field) -> bool:
        """Chemisty, beside other subjects."""
        subjects = [other.title for other in self.known if other.kind == "subject"]
        languages = [each for each in LANGUAGES if any(kind_of(title, (each,)) == "subject" for title in subjects)]
        return is_misspelt_subject(field.title, languages)

    def is_in_series(self, field: Field) -> bool:
        """Whether other headers differ from its own only in their numbers, as H1 to H10 and CS101 and MA102 do."""
        pattern = _pattern(field)
        beside_subjects = any(other.kind == "subject" and _pattern(other) != pattern for other in self.known)
        return bool(pattern) and self._patterns[pattern] >= (3 if beside_subjects else 2)

    def is_longer_paper(self, field: Field) -> bool:
        """Between two others of its series, and out of more than they are, though not by far."""
        series = [other for other in self.candidates if other is not field and _pattern(other) == _pattern(field)]
        if not self.is_in_series(field) or not series or not series[0].index < field.index < series[-1].index:
            return False
        greatest = max(other.scale for other in series)
        return greatest < field.scale <= SAME_SCALE * greatest

    def is_weighted_with_a_result(self, field: Field) -> bool:
        """As an exam is with the average of the coursework, to give a later column."""
        parts = (relation.parts for relation in self.relations.values() if relation.kind in ("sum", "weighted"))
        return any(field in own and own[0].kind in RESULTS for own in parts)

    def is_named_like_a_series(self, field: Field) -> bool:
        """Kata intro, beside Kata 1 and Kata 2 and with the same best mark."""
        series = [other for other in self.candidates if other.stem == field.stem and self.is_in_series(other)]
        return len(field.stem) > 2 and len(series) > 1 and all(other.highest == field.highest for other in series)

    def is_register(self, field: Field) -> bool:
        """Under a date, or Attendance and a date, with no more values than present and absent take."""
        heading, _, rest = field.title.partition(" ")
        is_day = DATE.fullmatch(field.title) or (DATE.fullmatch(rest) and is_listed(heading, "attendance"))
        return bool(is_day) and len(set(field.marks.tolist())) <= 2 and field.highest <= 2

    def may_be_days(self, field: Field) -> bool:
        """6/15 and 7/15, and nothing else, may say when the work was handed in."""
        are_dates = bool(field.notation.scale) and all(map(DATE.fullmatch, field.values))
        return are_dates and field.variety <= 2 and len(field.values) >= PROOF

    @cached_property
    def counts_absences(self) -> bool:
        return any(is_listed(field.title, "absence_count") for field in self.fields)

    @cached_property
    def _patterns(self) -> Counter[str]:
        return Counter(_pattern(field) for field in self.candidates if not self.has_namesake(field))

    @cached_property
    def is_one_block(self) -> bool:
        """Whether the numbers stand side by side on one scale, and nothing sets those under unknown headers apart."""
        block = self.candidates
        if len(block) < 2 or any(field.kind in GENERAL or field in self.relations for field in block):
            return False
        if block[-1].index - block[0].index >= len(block):
            return False
        scales = [field.scale for field in block]
        if not 0 < max(scales) <= 1.5 * min(scales):
            return False
        # On a short scale, ages and counts pass for marks, but they have no fractions.
        is_unlike_counts = min(scales) >= USUAL_SUBJECT or not any(field.is_whole for field in block)
        is_like_subjects = len(block) >= FEWEST_ALIKE and is_unlike_counts
        short_forms = {field for field in block if ABBREVIATION.fullmatch(field.title)}
        if not self.known:
            are_unnamed = all(field.is_untitled for field in block) or len(short_forms) == len(block)
            return (is_like_subjects and are_unnamed) or _rise_together(block)
        # A few known headers, with others amid them: the sheet's own short forms, or cognates in another language.
        unknown = [field for field in block if field.kind == "unknown"]
        if len(unknown) < 2 or unknown[0].index > self.known[-1].index:
            return False
        if is_like_subjects and short_forms > set(unknown):
            return True
        return len(unknown) > len(self.known) and any(map(self.is_among_marks, unknown)) and _rise_together(block)

    def is_apart(self, field: Field) -> bool:
        """Whether a column of text, other than remarks and results, parts it from known marks that none parts."""
        if not self.known or self.is_among_marks(field):
            return False
        first, last = self.known[0].index, self.known[-1].index
        between = self.fields[field.index + 1 : first] or self.fields[last + 1 : field.index]
        return _has_text(between) and not _has_text(self.fields[first:last])

    def is_final_exam(self, field: Field) -> bool:
        """Final Score beside Midterm Score, in a sheet with no other final exam."""
        finals = [other for other in self.candidates if is_listed(other.title, "final_exam")]
        return finals == [field] and any(is_listed(other.title, "midterm") for other in self.known)

    @cached_property
    def likely_marks(self) -> list[Field]:
        """The known marks, and unknown ones that are counted, in a series, or several on the scale of a Grade."""
        unknown = [field for field in self.candidates if field.kind == "unknown"]
        likely = [field for field in unknown if field in self.counted or self.is_in_series(field)]
        for overall in [field for field in self.candidates if field.kind in ("grade", "doubtful")][-1:]:
            alike = [field for field in unknown if field.index < overall.index and _is_alike(field, overall)]
            if len(alike) > 1 and not self.is_survey:
                likely += alike
        return [field for field in self.candidates if field.is_named_for_marks or field in likely]

    def is_the_only_mark(self, field: Field) -> bool:
        """Whether it is the one column that is called a mark, and nothing speaks for the others."""
        called = [other for other in self.candidates if other.kind in GENERAL]
        plain = [other for other in called if other.kind == "points"]
        return not self.likely_marks and [field] in (called, plain)

    @cached_property
    def rival_results(self) -> list[Field]:
        """The totals and averages that owe nothing to the other numbers, where those are levels or one unknown."""
        if [field.kind for field in self.candidates if not self.is_level(field)] not in ([], ["unknown"]):
            return []
        return [field for field in self.results if field not in self.relations and is_overall_mark(field)]

    def lacks_its_parts(self, field: Field) -> bool:
        """Quiz Average, with no quizzes beside it, is the only mark for them that there is."""
        if field in self.relations or field.is_computed:
            return False
        if field in self.rival_results:
            return True
        if field in self.counted:
            return self.counted.issuperset(self.candidates) or field.index < self.candidates[-1].index
        topic, _, word = field.title.replace("_", " ").rpartition(" ")
        if not topic:
            topic, word = word[:-2], word[-2:]
        if labels_row(topic, "summary"):
            topic, word = word, topic
        if kind_of(topic) not in ("subject", "assessment") or not labels_row(word, "summary"):
            return False
        return not any(folded(topic)[:3] in folded(other.title) for other in self.candidates)

    def behaves_as_marks(self, field: Field) -> bool:
        """The best guess from its values and its place alone, which decides the first answer to a question."""
        marks = field.marks
        if field.is_constant and len(marks) >= PROOF:
            return self.is_among_marks(field) or self.is_in_series(field)
        if field.is_first and field.is_distinct and field.is_whole and self.known:  # Like a roll number.
            return False
        is_sorted = len(marks) > 2 * PROOF and field.is_whole and bool((np.diff(marks) >= 0).all())
        if is_sorted or self.is_rank(field) or self.is_before_name(field) or self.is_apart(field):
            return False
        peers = self.known or [other for other in self.candidates if other.kind in GENERAL] or self.candidates
        peers = [other for other in peers if other is not field]
        if not peers:
            return True
        if field.notation.scale == "%" and any(other.notation.scale != "%" for other in peers):
            return False
        scales = [other.scale for other in peers]
        if field.scale > max(USUAL_FULL_MARKS, 1.25 * max(scales)):
            return False
        if not self.known:
            return self.is_in_series(field) or SAME_SCALE * field.scale >= median(scales) / SAME_SCALE
        if any(other.kind != "subject" for other in peers):
            return field.scale <= max(SAME_SCALE * max(scales), USUAL_FULL_MARKS if self.is_among_marks(field) else 0)
        return any(scale / SAME_SCALE <= field.scale <= scale * SAME_SCALE for scale in scales)


def is_overall_mark(field: Field) -> bool:
    """Unlike a rank."""
    is_summary = labels_row(field.title.replace("_", " "), "summary")
    return field.highest > 0 and (field.kind == "total" or is_summary or is_listed(field.title, "overall_mark"))


def _rise_together(block: list[Field]) -> bool:
    rows = np.column_stack([field.numbers for field in block])
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(rows) <= len(block) + SPARE_ROWS or not rows.std(axis=0).all():
        return False
    least = max(TOGETHER, 2 / np.sqrt(len(rows)))
    return all(np.corrcoef(marks, rows.sum(axis=1) - marks)[0, 1] >= least for marks in rows.T)


def _has_text(fields: list[Field]) -> bool:
    return any(field.is_text and field.kind not in ("derived", "other") for field in fields)


def _is_unused_penalty(field: Field) -> bool:
    """Its zeros fit any sum, which so does not show that it is added."""
    return field.kind == "doubtful" and is_listed(field.title, "penalty") and not field.marks.any()


def _is_alike(field: Field, other: Field) -> bool:
    return other.scale / 1.5 <= field.scale <= other.scale * 1.5


def _pattern(field: Field) -> str:
    """Its header with # for each number. Empty where it has none."""
    title = folded(BRACKETS.sub("", field.title))
    if field.is_untitled or title.startswith("unnamed") or not re.search(r"\d", title):
        return ""
    return "course #" if COURSE_CODE.fullmatch(title) else re.sub(r" ?\d+", "#", title)
