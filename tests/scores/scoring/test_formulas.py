"""Formulas, electives, provisional marks and bands on seeded sheets, against plain fractions student by student."""

import math
import random
import statistics
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from scoring import AWAY, Estimate, scored

from tasks import BadInput
from tasks.core.stats.integers import ABSENT, BLANK
from tasks.scores.scoring import rationals

SUBJECTS = ["a", "b", "c", "d", "e"]
NUMBERS = ["2", "3", "0.1", "1.5", "7", "0.333", "100", "0.000001", "123456.789"]


def random_formula(rng, depth=3):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(SUBJECTS)
    parts = [random_formula(rng, depth - 1) for _ in range(rng.randint(2, 3))]
    match rng.choice(["+", "+", "-", "scale", "scale", "best", "best", "*", "/"]):
        case "best":
            return ("best", rng.randint(1, len(parts)), *parts)
        case "scale":
            return (rng.choice("*/+-"), parts[0], rng.choice(NUMBERS))
        case sign:
            return (sign, *parts[:2])


def spelled(formula):
    if isinstance(formula, str):
        return formula
    if formula[0] == "best":
        return f"best({formula[1]}, {', '.join(map(spelled, formula[2:]))})"
    return f"({spelled(formula[1])} {formula[0]} {spelled(formula[2])})"


def leaves(formula):
    if isinstance(formula, tuple):
        return [leaf for part in formula[1:] for leaf in leaves(part)]
    return [formula] if formula in SUBJECTS else []


def value(formula, marks, needed, strict):
    """The amount, or None where there can be none; whether it holds a mark; and whether it holds an estimate."""
    if isinstance(formula, str) and formula not in SUBJECTS:
        return Fraction(formula), False, False
    if isinstance(formula, str):
        if isinstance(mark := marks[formula], Fraction):
            return Fraction(mark), True, isinstance(mark, Estimate)
        return None if strict and formula in needed else Fraction(0), False, False
    if formula[0] == "best":
        choices = [value(part, marks, needed, strict) for part in formula[2:]]
        usable = [(-amount, estimate) for amount, marked, estimate in choices if marked and amount is not None]
        picked = sorted(usable)[: formula[1]]
        amount = None if strict and len(picked) < formula[1] else -sum((pick[0] for pick in picked), Fraction(0))
        return amount, bool(picked), any(pick[1] for pick in picked)
    (left, *ours), (right, *theirs) = (value(part, marks, needed, strict) for part in formula[1:])
    amount = None
    if left is not None and right is not None and (formula[0] != "/" or right):
        amount = {"+": left + right, "-": left - right, "*": left * right, "/": left / (right or 1)}[formula[0]]
    return amount, ours[0] or theirs[0], ours[1] or theirs[1]


def millionths(amount):
    return math.floor(abs(amount) * 10**6 + Fraction(1, 2)) * (1 if amount > 0 else -1)


def random_sheet(rng, students=14):
    def mark():
        number = Fraction(rng.choice([rng.randint(0, 4) * 10**6, rng.randint(-(10**7), 10**8)]), 10**6)
        return rng.choices([number, Estimate(number), None, AWAY], [14, 2, 3, 1])[0]

    return [{name: mark() for name in SUBJECTS} for _ in range(students)]


def expected_sum(formula, marks, sat, electives, strict):
    """The points, and whether they are provisional."""
    not_taken = {name for name in electives if marks[name] is None}
    if not_taken.issuperset(leaves(formula)):
        return BLANK, False
    amount, marked, estimate = value(formula, marks, (sat | set(electives)) - not_taken, strict)
    return (millionths(amount), estimate) if marked and amount is not None else (ABSENT, False)


@pytest.mark.parametrize("seed", range(40))
def test_a_formula_gives_what_fractions_give(seed, monkeypatch):
    rng = random.Random(seed)
    sheet, formula, electives = random_sheet(rng), random_formula(rng), rng.sample(SUBJECTS, rng.randint(0, 3))
    rule = rng.choice(["all-subjects", "sum-present"])
    if seed % 4 == 0:
        monkeypatch.setattr(rationals, "FITS", 1)  # Python's own numbers throughout.
        monkeypatch.setattr(rationals, "FEW_CHOICES", 0)
    sat = {name for marks in sheet for name, mark in marks.items() if isinstance(mark, Fraction)}
    expected = [expected_sum(formula, marks, sat, electives, rule == "all-subjects") for marks in sheet]
    flags = {"totals": f"X={spelled(formula)}", "electives": electives, "total_rule": rule}
    if any(points not in (ABSENT, BLANK) and abs(points) >= 2**61 for points, _ in expected):
        with pytest.raises(BadInput, match="too large"):
            scored(sheet, **flags)
        return
    result = scored(sheet, batch=5, **flags)
    assert list(zip(result.points[:, -1].tolist(), result.provisional[:, -1].tolist(), strict=True)) == expected


def shown_score(mark, firm):
    with localcontext(prec=60):
        mean, variance = statistics.mean(firm), statistics.pvariance(firm)
        distance, spread = (Decimal(x.numerator) / x.denominator for x in (mark - mean, variance))
        return (50 + (10 * distance / spread.sqrt() if spread else Decimal(0))).quantize(Decimal("0.1"), ROUND_HALF_UP)


@pytest.mark.parametrize("seed", range(12))
def test_bands_passes_and_ranks_are_those_of_the_firm_marks(seed):
    rng = random.Random(seed)
    column = [marks["a"] for marks in random_sheet(rng, 20)]
    firm = [mark for mark in column if type(mark) is Fraction]
    on = ["score", "points", "percent"][seed % 3]
    figure = {"score": lambda mark: shown_score(mark, firm), "points": Fraction, "percent": lambda mark: mark * 2}[on]
    # Floors on which students stand exactly.
    floors = sorted({figure(mark) for mark in rng.sample(firm, 3)}, reverse=True)
    bands = [f"{name}={float(floor):.6f}" for name, floor in zip("ABC", floors, strict=False)]
    flags = {"bands": bands, "bands_on": on, "pass_mark": "average/2"}
    rows = scored([{"a": mark} for mark in column], full_marks={"a": 50}, **flags).rows("a")
    for mark, row in zip(column, rows, strict=True):
        expected = (None, None, None)
        if isinstance(mark, Fraction):
            band = next((name for name, floor in zip("ABC", floors, strict=False) if figure(mark) >= floor), None)
            rank = None if isinstance(mark, Estimate) else 1 + sum(other > mark for other in firm)
            expected = (band, mark >= statistics.mean(firm) / 2, rank)
        assert (row["band"], row["passed"], row["rank"]) == expected
        assert row["average"] == float(statistics.mean(firm))


@pytest.mark.parametrize(
    ("formula", "points"),
    [
        ("国語＋１．５×Quiz 1", 25),
        ('"a-b" - -2 * (国語 - 4) / 3', 7),
        ("20% * 国語 + quiz1/10", 3),
        ('"1" + 1', 6),
        ("数学 + 3科目", 15),
        ("BEST(2, 国語, 12, 3科目) + best(2, 2, 3)", 27),
        ("合計/6", 7.166667),
        ("-国語/20000000", -0.000001),
    ],
)
def test_formulas_as_people_type_them(formula, points):
    sheet = [{"国語": 10, "Quiz 1": 10, "a-b": 3, "1": 5, "数学(100)": 7, "3科目": 8}]
    assert scored(sheet, totals=f"X ＝ {formula};", language="ja").column("X") == [points]


def test_a_number_that_is_also_a_subject_is_not_guessed_at():
    sheet = [{"essay": 10, "1": 3, "2": 5}]
    with pytest.raises(BadInput, match='write "2" for the subject'):
        scored(sheet, totals="X=essay+2")
    assert [scored(sheet, totals=f"X={sum}").column("X") for sum in ("essay+02", '("1"+"2")/2')] == [[12], [4]]


def test_a_sum_of_sums_is_rounded_once():
    result = scored([{"a": 1, "b": 1}], totals="third=a/3; Total=3*third+b")
    assert [(row["subject"], row["points"]) for row in result.rows()][2:] == [("Total", 2), ("third", 0.333333)]


@pytest.mark.parametrize(
    ("totals", "points"),
    [({"X": ["a", "b"]}, 3), ({"X": {"a": 0.1, "b": Fraction(1, 3)}}, 0.766667)],
)
def test_sums_as_json(totals, points):
    assert scored([{"a": 1, "b": 2}], totals=totals).column("X") == [points]


@pytest.mark.parametrize(
    ("totals", "words"),
    [
        ("X=a+z", "z is none of these: a, b"),
        ("X=a+", "ends too early"),
        ("X=(a", "ends too early"),
        ("X=a/(2-2)", "divides by zero"),
        ("X=open('f')", "open is none of the functions"),
        ("X=a**2", "out of place"),
        ('X="a', "not closed"),
        ("X=1+2", "names no subject"),
        ("X=X+a", "X is none"),
        ("X=best(3, a, b)", "best does not take"),
        ("X=drop(2, a, b)", "drop does not take"),
        ("X=round(a, 7)", "round does not take"),
        ("X=ifabsent(a)", "ifabsent does not take"),
        ("X=max(1, 2)", "names no subject"),
        ("X=best(a, b)", "best does not take"),
        ("X=" + "(" * 999 + "a" + ")" * 999, "deep"),
        ("X=a*10000000000000000000000", "too large"),
        ("a=b", "has that name"),
        ("a+b", "not a name and a formula"),
        ("X=a; X=b", "twice"),
        ({"X": ["a", "a"]}, "twice"),
        ({"X": {"a": True}}, "does not name"),
        ({"X": {"a": "two"}}, "does not name"),
        ({"X": [["a"]]}, "does not name"),
        ({"X": "a, b"}, "does not name"),
        ({"X": []}, "does not name"),
        ("[1]", "does not name"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_sum_that_makes_no_sense(totals, words):
    with pytest.raises(BadInput, match=f"--totals.*{words}"):
        scored([{"a": 1, "b": 2}], totals=totals)


def test_a_sums_full_marks_follow_the_electives_taken():
    sheet = [{"a": 50, "b": 50, "c": None}, {"a": 50, "b": None, "c": 50}, {"a": 50, "b": AWAY, "c": None}]
    flags = {"electives": "b,c", "totals": "W=2*a+best(1,b,c); gap=a-b", "bands": "A=60,B", "bands_on": "percent"}
    result = scored(sheet, full_marks={"a": 100, "b": 100, "c": 50}, **flags)
    assert (result.full_marks[:, 3:5] // 10**6).tolist() == [[200, 300], [150, 250], [200, 300]]
    assert np.all(result.full_marks[:, 5] < 0)
    assert [result.column(name, "band") for name in ("Total", "gap")] == [["B", "A", None], [None] * 3]


@pytest.mark.parametrize(
    ("pass_mark", "passed"),
    [
        ("30", "-++"),
        ("３０．５点", "--+"),
        ("20%", "-++"),
        ("平均/2", "+++"),
        ("平均点÷2", "+++"),
        ("平均×80%", "--+"),
        ("average-10", "-++"),
        ("average*1.5", "--+"),
    ],
)
def test_pass_marks(pass_mark, passed):
    sheet = [{"a": mark, "b": 1} for mark in (Fraction("29.9"), 30, Fraction("59.9"))]
    result = scored(sheet, full_marks={"a": 150, "b": 1}, pass_mark=pass_mark)
    assert result.column("a", "passed") == [sign == "+" for sign in passed]
    assert result.column("Total", "passed") == [None] * 3


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"bands": "C=45,B=55"}, "nobody could get B"),
        ({"bands": "A,B=55"}, "nobody could get B"),
        ({"bands": "A=high"}, "not a band"),
        ({"bands": "A=80%,B=60,C"}, "floor of B has no %"),
        ({"bands": "A<=60,B"}, "not a band"),
        ({"bands": "A=60;B"}, "two scales"),
        ({"bands": "z: A=60,B"}, "--bands: z is none"),
        ({"bands": "a: A=60,B; a,b: C=50"}, "a is given twice"),
        ({"bands": "A=90,B=80,C"}, "seldom 90"),
        ({"bands": "A=4,B=3,C"}, "seldom 4"),
        ({"bands": "Total: A=80%,B"}, "none are given for a, b"),
        ({"pass_mark": "average/0"}, "not a pass mark"),
        ({"pass_mark": "40%"}, "--full-marks"),
        ({"bands": "A=80,B", "bands_on": "percent"}, "--full-marks"),
        ({"electives": "z"}, "--electives: z is none"),
    ],
)
def test_flags_that_make_no_sense(flags, words):
    with pytest.raises(BadInput, match=words):
        scored([{"a": 1, "b": 2}], **flags)


def test_a_sum_can_be_left_out_where_its_subjects_are_lacking():
    flags = {"totals": "X=a+z; Y=2*X; W=a; Total=z", "electives": "b,z", "unknown_subjects": "skip"}
    assert scored([{"a": 1, "b": 2}], **flags).scheme.names == ["a", "b", "W"]
