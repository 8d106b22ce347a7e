"""Which columns come from others, and how sure that is.

Evidence is counted in bits. Each different value that a formula gets right earns as many as it took to tell that value
from the column's others, and each formula that was tried or weight that was fitted costs some.
"""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from itertools import pairwise
from math import lgamma, log
from typing import Literal

import numpy as np

from tasks.scores.sheets.columns.fields import GENERAL, MOST, OPEN, PROOF, RESULTS, Field, Floats
from tasks.scores.sheets.grid import Mask
from tasks.scores.sheets.vocabulary import BRACKETS, folded, is_listed, is_term, kind_of, words_of

PROVED, LIKELY = 22, 8
"""In bits."""
NEARLY_ALL = 0.9
"""A result may be mistyped in some rows."""
MOST_COMPARED = 60
"""Of more columns than this, only the results and the last are held against the others, and only as sums or means."""
PROBES = 12
"""The rows on which every run of columns is tried."""
WEIGHT_STEP = 0.05
DENOMINATORS = (10, 20, *range(3, 10), 11, 12, 15, 30, 40, 60, 100, 200)
"""Of the weights that people type, the commonest first."""
SPARE_ROWS = 8
"""A fit that is only close takes this many more rows than weights."""
NUMBERED = re.compile(r"(.*?[^\d _#-])[ _#-]*0?(\d+)")
PAPER = re.compile(r"(\w{3,}) (?:pp?|paper) ?(\d)")
MANY_MARKS = 12
"""Two tests do not give the same mark to everybody where they have this many different ones. Final may be no test."""


RelationKind = Literal["sum", "mean", "weighted", "rescaled", "graded", "formula", "close", "converted", "named"]
"""`graded` follows the order of its parts' sum, as a grade does. `formula` is any other that the workbook has. The last
two are seen in the headers: 化学赋分 after 化学, and Best Quiz or Math Band."""


@dataclass(frozen=True)
class Relation:
    kind: RelationKind
    parts: tuple[Field, ...]
    is_proved: bool = False
    weights: tuple[float, ...] = ()
    """Of the parts, where they are such as somebody would type."""


def find_relations(columns: list[Field]) -> dict[Field, Relation]:
    """For those of the columns of numbers that have one. It goes from the left, as sheets are worked out."""
    found = _conversions(columns)
    results = [column for column in columns if column.kind in RESULTS and not column.is_computed]
    tried = {*results[-MOST_COMPARED:], *columns[-MOST_COMPARED:]}
    for column in columns:
        if column in found or column.is_computed or column.kind in ("item", "other"):
            continue
        others = [other for other in columns if other is not column and not other.is_computed]
        relation = None
        if column in tried:
            # What a formula works out from this column is no source of it.
            relation = _by_figures(column, [other for other in others if column.index not in other.sources], found)
        relation = _by_formula(column, others, relation, found.keys())
        if column in tried and not (relation and relation.is_proved) and (named := _by_title(column, others)):
            relation = replace(named, is_proved=True) if Target(column).is_made_of(named.parts) else relation or named
        if relation:
            found[column] = relation
    return found


def _by_formula(column: Field, others: list[Field], seen: Relation | None, derived: Set[Field]) -> Relation | None:
    """The workbook's own formula outweighs what was `seen` in the figures, though they may tell its kind."""
    parts = tuple(other for other in others if other.index in column.sources)
    if all(part.kind == "other" for part in parts):
        return seen
    stated = Target(column).combination_of(parts)
    # A sum that was seen names the marks, where the formula may name their subtotals, or differ from row to row.
    is_seen_sum = seen is not None and seen.kind == "sum" and seen.is_proved
    if seen and is_seen_sum and (stated.kind != "sum" or set(seen.parts) <= _read_by(column, others)):
        return seen
    if len(parts) == 1 and parts[0] in derived and parts[0].sources:  # Its marks are in the sheet already.
        return replace(stated, is_proved=True)
    # A subject may be wanted in place of its papers, and a test on another scale in place of its points.
    may_be_wanted = column.kind == "subject" or (column.is_named_for_marks and len(parts) == 1)
    is_named_so = _words(parts[0]) == _words(column) or _by_title(column, list(parts)) is not None
    is_proved = not may_be_wanted or bool(seen and seen.is_proved) or is_named_so or _says_sum(column, stated.kind)
    return replace(stated, is_proved=is_proved)


def _read_by(column: Field, others: list[Field]) -> set[Field]:
    """The columns that its formula reads, those that theirs read, and so on."""
    read: set[Field] = set()
    places = column.sources
    while further := {other for other in others if other.index in places} - read:
        read |= further
        places = frozenset().union(*(other.sources for other in further))
    return read


def _conversions(columns: list[Field]) -> dict[Field, Relation]:
    found = {}
    for raw, column in pairwise(columns):
        stem = folded(raw.title.partition(" ")[0])
        if raw.is_named_for_marks and is_listed(column.title, "converted") and folded(column.title).startswith(stem):
            found[column] = Relation("converted", (raw,))
    return found


def _by_figures(column: Field, others: list[Field], found: dict[Field, Relation]) -> Relation | None:
    target = Target(column)
    results = {field for field, each in found.items() if each.is_proved or each.kind not in ("close", "named")}
    marks = [other for other in others if other.kind in OPEN and other not in results]
    pools = [marks, [other for other in marks if other.is_named_for_marks and other not in found]]
    if column.kind in RESULTS:
        converted = {each.parts[0]: field for field, each in found.items() if each.kind == "converted"}
        pools.append([converted.get(other, other) for other in marks])
        pools.append([other for other in others if other in marks or other.kind == "other"])
        pools.append([other for other in others if other not in results and other.index < column.index])
    for pool in dict.fromkeys(map(tuple, pools)):
        if relation := target.run_among(pool):
            return relation
    earlier = tuple(other for other in others if other.index < column.index)
    before = tuple(other for other in marks if other.index < column.index)
    if relation := target.rescaling_of(earlier):
        return relation
    if column.kind == "subject" or len(others) > MOST_COMPARED:
        return None
    pools_to_fit = [before if before or column.kind == "unknown" else tuple(marks)]
    if column.kind in RESULTS:
        pools_to_fit = [before, tuple(marks), earlier]
    last_result = max((other.index for other in earlier if other in results or other.kind in RESULTS), default=-1)
    pools_to_fit.append(tuple(other for other in before if other.index > last_result))
    for pool in dict.fromkeys(pools_to_fit):
        if relation := target.weighting_of(pool):
            return relation
    subtotals = [other for other in earlier if other.index == last_result]
    if column.kind == "unknown" and subtotals:
        relation = target.weighting_of((*subtotals, *pools_to_fit[-1]))
        if relation:  # Asked about, and so no evidence that its parts are marks.
            return Relation(relation.kind, relation.parts)
    if not column.is_named_for_marks:
        singly = [(other,) for other in reversed(earlier) if other.kind in ("total", *GENERAL) or other in results]
        for pool in (*singly, before) if len(before) > 1 else singly:
            if relation := target.grading_of(pool):
                return relation
    return target.closeness_to(before, is_last=len(before) == len(marks))


class Target:
    """A column that may come from others, on the rows where it has a number."""

    def __init__(self, column: Field) -> None:
        self._column = column
        self._rows = ~np.isnan(column.numbers)
        self._stated = column.marks
        self._is_result = column.kind in RESULTS
        step = next(
            (step for step in (1, 0.5, 0.1) if np.allclose(np.round(column.marks / step) * step, column.marks)), 0
        )
        self._rounding = (step or 0.02) / 2 + 1e-6

    def run_among(self, pool: tuple[Field, ...]) -> Relation | None:
        """The adjacent columns whose sum or mean it is. A blank counts as 0, or in a mean may not count."""
        starts, ends = self._runs(pool)
        if not len(starts):
            return None
        cells = self._cells(pool)
        sums = np.pad(np.nancumsum(cells, axis=1), ((0, 0), (1, 0)))
        counts = np.pad(np.cumsum(~np.isnan(cells), axis=1), ((0, 0), (1, 0)))
        places = np.broadcast_to(np.arange(len(pool) + 1), sums.shape)
        probes = np.argsort(-self._stated)[np.linspace(0, len(cells) / 2, PROBES).astype(int)]
        for divisors in None, counts, places:
            hits = self._agree(_of_runs(sums[probes], divisors, probes, starts, ends), probes).mean(axis=0)
            best = int(hits.argmax())
            everyone = np.arange(len(cells))
            agree = self._agree(_of_runs(sums, divisors, everyone, starts[[best]], ends[[best]]), everyone)[:, 0]
            parts, is_sum = pool[starts[best] : ends[best]], divisors is None
            vary = np.nan_to_num(cells[:, starts[best] : ends[best]]).any(axis=0).sum() > 1
            if vary and agree.mean() >= (MOST if is_sum and self._column.kind == "total" else NEARLY_ALL):
                bits = self._bits(agree, self._rounding) - np.log2(len(starts))
                is_plain = self._is_result and (is_sum or bits > 0)
                if relation := self._relation("sum" if is_sum else "mean", parts, PROVED if is_plain else bits):
                    return relation
        return None

    def _runs(self, pool: tuple[Field, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Of two columns or more, the longest first. Only a result's parts may lie on both its sides."""
        place = sum(other.index < self._column.index for other in pool)
        if len(pool) > MOST_COMPARED:
            others = np.arange(len(pool) + 1)
            starts, ends = np.append(np.minimum(others, place), 0), np.append(np.maximum(others, place), len(pool))
        else:
            starts, ends = np.triu_indices(len(pool) + 1)
        wanted = (ends - starts > 1) & ((ends <= place) | (starts == place) | self._is_result)
        order = np.argsort((starts - ends)[wanted], kind="stable")
        return starts[wanted][order], ends[wanted][order]

    def rescaling_of(self, earlier: tuple[Field, ...]) -> Relation | None:
        """An earlier column again, or on another scale. Two tests may well give the same few marks, so that is none."""
        column, stated = self._column, self._stated
        least_variety = PROOF if is_listed(column.title, "final_exam") else MANY_MARKS
        for other in reversed(earlier[-MOST_COMPARED:]):
            source = np.nan_to_num(other.numbers[self._rows])
            if not np.ptp(source) or other.kind == "other":
                continue
            is_twin, same = other.title == column.title, (source == stated).mean()
            if same > MOST and other.kind in RESULTS and column.variety > 2:
                return Relation("close", (other,), is_proved=same == 1 and column.variety > 4)
            is_copy = same == 1 and column.variety >= least_variety
            if is_copy and column.kind not in (*GENERAL, *RESULTS) and not is_twin:
                return Relation("rescaled", (other,), is_proved=column.kind == "unknown")
            if same > MOST and column.kind not in (*GENERAL, *RESULTS) and not (is_twin and same == 1):
                continue
            if _distinct_rows(np.column_stack([source, stated])) * NEARLY_ALL > len(np.unique(source)) + 1:
                continue  # Equal marks would stay equal on any scale.
            slope = np.ptp(stated) / np.ptp(source)
            offset = stated.max() - slope * source.max()
            is_proportional = abs(offset) <= 2 * self._rounding
            # Two tests on one scale are often within a point of each other.
            limit = self._rounding if 2 / 3 < slope < 3 / 2 else 2 * self._rounding
            agree = abs(source * slope + offset - stated) <= limit
            if agree.all() and is_twin and is_proportional and same <= MOST and len(source) > 2:
                return self._relation("rescaled", (other,), PROVED)
            if agree.mean() >= NEARLY_ALL and (is_proportional or not column.is_named_for_marks):
                bits = self._bits(agree, 2 * self._rounding, fitted=1 if is_proportional else 3)
                if relation := self._relation("rescaled", (other,), bits):
                    return relation
        return None

    def weighting_of(self, pool: tuple[Field, ...]) -> Relation | None:
        """By any positive weights. Round ones, such as 0.3 and 0.7, take fewer rows to tell."""
        cells = np.nan_to_num(self._cells(pool))
        if len(pool) < 2 or len(cells) <= len(pool):
            return None
        weights = fitted_weights(cells, self._stated)
        if len(cells) > len(pool) + 2 * SPARE_ROWS:
            usual = np.argsort(abs(cells @ weights - self._stated))[: int(NEARLY_ALL * len(cells))]
            weights = fitted_weights(cells[usual], self._stated[usual])
        rounded = np.round(weights / WEIGHT_STEP) * WEIGHT_STEP
        agree = abs(cells @ rounded - self._stated) <= self._rounding
        if agree.mean() >= NEARLY_ALL:
            weights, bits = rounded, self._bits(agree, self._rounding) + len(pool) * np.log2(WEIGHT_STEP)
        else:
            limit = max(1.5 * self._rounding, np.ptp(self._stated) / 500)
            agree = abs(cells @ weights - self._stated) <= limit
            bits = self._bits(agree, limit, fitted=len(pool) + len(cells) - _distinct_rows(cells))
        effects = weights * cells.std(axis=0) / max(float(self._stated.std()), 1e-9)
        parts = tuple(other for other, effect in zip(pool, effects, strict=True) if effect > 0.01)
        if agree.mean() < NEARLY_ALL or len(parts) < 2 or effects.min() < -0.05:
            return None
        is_sum = bool(np.isin(weights, (0, 1)).all())
        relation = self._relation("sum" if is_sum else "weighted", parts, bits)
        return relation and replace(relation, weights=self._as_typed(parts, weights[effects > 0.01]))

    def _as_typed(self, parts: tuple[Field, ...], fitted: Floats) -> tuple[float, ...]:
        """The simplest fractions near the fitted weights that give its figures."""
        cells = np.nan_to_num(self._cells(parts))
        typed = (np.round(fitted * whole) / whole for whole in DENOMINATORS)
        return next((tuple(each.tolist()) for each in typed if each.all() and self._is_nearly(cells @ each)), ())

    def combination_of(self, parts: tuple[Field, ...]) -> Relation:
        """What a formula that is known to read these does with them."""
        if len(parts) == 1:
            return Relation("formula", parts)
        cells = self._cells(parts)
        sums, counts = np.nansum(cells, axis=1), np.maximum((~np.isnan(cells)).sum(axis=1), 1)
        if self._is_nearly(sums):
            return Relation("sum", parts)
        if self._is_nearly(sums / len(parts)) or self._is_nearly(sums / counts):
            return Relation("mean", parts)
        weighting = self.weighting_of(parts)
        if weighting and weighting.parts == parts:
            return replace(weighting, kind="weighted")
        return Relation("formula", parts)

    def is_made_of(self, parts: tuple[Field, ...]) -> bool:
        """Whether the figures bear out a header that says so: it grades one part, or takes the best few of several."""
        if len(parts) == 1:
            return self._ruled_out(self._cells(parts)[:, 0]) >= LIKELY
        best = -np.sort(-np.nan_to_num(self._cells(parts)), axis=1).cumsum(axis=1)
        ways = np.column_stack([best, best / np.arange(1, len(parts) + 1)])
        return self._column.variety >= PROOF and any(map(self._is_nearly, ways.T))

    def _is_nearly(self, worked_out: Floats) -> bool:
        return bool((abs(worked_out - self._stated) <= self._rounding).mean() >= NEARLY_ALL)

    def grading_of(self, pool: tuple[Field, ...]) -> Relation | None:
        """Two tests go together too, so half of the evidence counts unless the header says Grade."""
        bits = self._ruled_out(np.nansum(self._cells(pool), axis=1))
        return self._relation("graded", pool, bits if self._column.kind == "grade" else bits / 2)

    def _ruled_out(self, source: Floats) -> float:
        """Where it goes one way, in steps, as the source goes up: the bits of all the orders that it might have had."""
        pairs = np.unique(np.column_stack([np.round(np.nan_to_num(source), 6), self._stated]), axis=0)
        steps = np.diff(pairs[:, 1])
        if not np.diff(pairs[:, 0]).all() or steps.all() or ((steps > 0).any() and (steps < 0).any()):
            return 0
        _, sizes = np.unique(pairs[:, 1], return_counts=True)
        return (lgamma(len(pairs) + 1) - sum(lgamma(size + 1) for size in sizes.tolist())) / log(2)

    def closeness_to(self, before: tuple[Field, ...], is_last: bool) -> Relation | None:
        """Whether the marks before it leave less of it unexplained than they would of one more test."""
        column, cells = self._column, np.nan_to_num(self._cells(before))
        spare = _distinct_rows(cells) - len(before) - 1 if before else 0
        is_a_test = _is_numbered_test(column) or is_listed(column.title, "written_exam")
        if spare < SPARE_ROWS or column.variety < 3 or is_a_test:
            return None
        centred, stated = cells - cells.mean(axis=0), self._stated - self._stated.mean()
        errors = centred @ fitted_weights(centred, stated) - stated
        unexplained = np.sqrt((errors**2).mean() * (1 + (len(before) + 1) / spare)) / max(float(stated.std()), 1e-9)
        if len(before) > 1 and _is_called_overall(column, before):
            return Relation("close", before, is_proved=True) if unexplained < 0.6 else None
        ends_the_marks = column.kind == "unknown" and is_last and len(before) > 1
        may_be_result = column.kind in (*GENERAL, *RESULTS) or ends_the_marks
        return Relation("close", before) if unexplained < (0.3 if may_be_result else 0.15) else None

    def _cells(self, pool: tuple[Field, ...]) -> Floats:
        return np.array([other.numbers[self._rows] for other in pool]).reshape(len(pool), len(self._stated)).T

    def _agree(self, worked_out: Floats, rows: np.ndarray) -> Mask:
        agree: Mask = abs(worked_out - self._stated[rows, None]) <= self._rounding
        return agree

    def _bits(self, agree: Mask, limit: float, fitted: int = 0) -> float:
        right = self._stated[agree]
        values = len(set(right.tolist()))
        if values > 2 and agree.all():  # Rows that repeat a value tell something too, where none is wrong.
            values += int(np.log2(len(right) / values))
        values = min(values, len(right) - fitted)
        return float(values * np.log2(1 + np.ptp(right) / (2 * limit))) if values > 1 else 0

    def _relation(self, kind: RelationKind, parts: tuple[Field, ...], bits: float) -> Relation | None:
        """A header that names a mark takes more evidence. A subject may even be wanted in place of its papers."""
        column = self._column
        if column.kind == "subject" or _is_numbered_test(column):
            is_in_series = _is_numbered_test(column) and all(part.stem == column.stem for part in parts)
            if (
                is_in_series
                and kind in ("mean", "weighted")
                and (np.ptp(self._cells(parts), axis=1) == 0).mean() > MOST
            ):
                return None  # Most have one mark throughout, which any mean fits.
            own = [word for word in _words(column) if kind_of(word) != "points" or word in _words(parts[0])]
            is_again = kind == "rescaled" and _words(parts[0]) == own
            return Relation(kind, parts, is_proved=is_again or _says_sum(column, kind)) if bits >= PROVED else None
        if column.kind == "points" and [part.kind for part in parts] == ["unknown"]:  # Perhaps from hours of study.
            return Relation(kind, parts) if bits >= LIKELY else None
        if self._is_result or (column.kind in GENERAL and (kind == "sum" or bits >= PROVED / 2)):
            return Relation(kind, parts, is_proved=True) if bits >= LIKELY else None
        is_proved = bits >= PROVED and (kind != "rescaled" or not column.is_named_for_marks or column.has_twin)
        return Relation(kind, parts, is_proved) if bits >= LIKELY else None


def fitted_weights(cells: Floats, stated: Floats) -> Floats:
    """The weights of least squares. `lstsq` starts threads, which for so few numbers cost far more than they save."""
    products = np.einsum("ij,ik->jk", cells, cells)
    steadied = products + np.diag(np.diag(products) * 1e-11 + 1e-9)  # Columns may repeat each other.
    return np.asarray(np.linalg.solve(steadied, np.einsum("ij,i->j", cells, stated)), float)


def _distinct_rows(cells: Floats) -> int:
    """Students who work in a team share their marks, and so tell no more than one of them."""
    return len({row.tobytes() for row in cells})


def _of_runs(
    sums: Floats, divisors: np.ndarray | None, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> Floats:
    """A column per run, from running sums. With running counts for divisors, they are means."""
    totals: Floats = sums[:, ends] - sums[:, starts]
    if divisors is None:
        return totals
    means: Floats = totals / np.maximum(divisors[rows][:, ends] - divisors[rows][:, starts], 1)
    return means


def _words(column: Field) -> list[str]:
    """Math (50), Math % and Math have the same."""
    return re.findall(r"\w+", folded(BRACKETS.sub("", column.title)))


def _says_sum(column: Field, kind: RelationKind) -> bool:
    """As C (A+B) does, and C++ does not."""
    return kind == "sum" and bool(re.search(r"\w ?\+ ?\w", column.title))


def _is_numbered_test(column: Field) -> bool:
    """Unlike Final, which is an exam in one sheet and the course's result in the next."""
    return column.kind == "assessment" and any(map(str.isdigit, BRACKETS.sub("", column.title)))


def _is_called_overall(column: Field, before: tuple[Field, ...]) -> bool:
    """Final Grade, but not Bonus. Final Score may be that of a final exam, unless the sheet has one already."""
    if column.kind not in ("doubtful", "grade") or is_listed(column.title, "adjustment"):
        return False
    if is_listed(column.title, "attendance") or is_listed(column.title, "another_exam"):
        return False
    return not is_listed(column.title, "final_exam") or any(is_listed(other.title, "final_exam") for other in before)


def _by_title(column: Field, others: list[Field]) -> Relation | None:
    """Best Quiz beside Quiz 1 and Quiz 2, Biology beside Bio P1, and Math Band beside Math. Math Lab has none."""
    if column.kind not in ("subject", "assessment"):
        return None
    title, series = folded(BRACKETS.sub("", column.title)), {}
    name = words_of("result_word").sub("", title).strip(" _")
    for other in others[-MOST_COMPARED:]:
        stem = folded(BRACKETS.sub("", other.title))
        numbered = NUMBERED.fullmatch(stem)
        if numbered and name in (numbered[1], numbered[1] + "s", numbered[1] + "zes"):
            series[numbered[2]] = other
        elif (paper := PAPER.fullmatch(stem)) and name.startswith(paper[1]) and name.isalpha():
            series[paper[2]] = other
        is_extended = other.is_named_for_marks and len(stem) > 1 and title.startswith(stem)
        may_be_derived = column.kind == "subject" or is_listed(column.title, "graded")
        if is_extended and may_be_derived and _adds_no_mark(title[len(stem) :]):
            return Relation("named", (other,))
        is_qualified = other.is_named_for_marks and title.endswith(f" {stem}") and column.scale < other.scale / 10
        if is_qualified and _adds_no_mark(title.removesuffix(stem)):  # Gain Post Test.
            return Relation("named", (other,))
    return Relation("named", tuple(series.values())) if len(series) > 1 and "1" in series else None


def _adds_no_mark(ending: str) -> bool:
    ending = ending.strip(" _-")
    is_numbering = re.fullmatch(r"[\divx.]*.?", ending)
    return not is_numbering and not is_term(ending) and kind_of(ending) not in ("subject", "assessment")
