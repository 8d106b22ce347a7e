import csv
import io
import statistics
from decimal import Decimal
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scoring import scored

from tasks.core.tables import write_table
from tasks.scores.jobs.scores import scored_text

POINTS = st.none() | st.integers(0, 5).map(Decimal) | st.decimals(-1000, 1000, places=6)
SUBJECTS = ["a", "b", "c", "d"]


@st.composite
def students(draw):
    points = dict.fromkeys(SUBJECTS[: draw(st.integers(2, 4))], POINTS)
    student = st.fixed_dictionaries({"cohort": st.sampled_from("12"), "group": st.sampled_from("ABC"), **points})
    return [dict(sorted(row.items())) for row in draw(st.lists(student, min_size=1, max_size=25))]


def alone(points):
    return scored([{"a": Decimal(mark)} for mark in points])


@given(students(), st.sampled_from(["population", "sample"]), st.sampled_from(["all-subjects", "sum-present"]))
def test_scores_and_ranks_agree_with_the_oracle(sheet, sigma, rule):
    rows = scored(sheet, sigma=sigma, total_rule=rule).rows()

    def column(name, **where):
        return [row[name] for row in rows if where.items() <= row.items()]

    for cohort in {row["cohort"] for row in sheet}:
        groups = [row["group"] for row in sheet if row["cohort"] == cohort]
        points = [[row[name] for name in SUBJECTS if name in row] for row in sheet if row["cohort"] == cohort]
        for subject, marks in enumerate([*zip(*points, strict=True), oracle.totals(points, rule)]):
            where = {"cohort": cohort, "subject_id": subject}
            assert column("points", **where) == [mark and float(mark) for mark in marks]
            assert column("score", **where) == pytest.approx(oracle.scores(marks, sigma == "sample"), abs=1e-11)
            assert column("rank", **where) == oracle.ranks(marks)
            for group in set(groups):
                classmates = [mark for mark, theirs in zip(marks, groups, strict=True) if theirs == group]
                assert column("group_rank", group=group, **where) == oracle.ranks(classmates)


@given(st.lists(st.decimals(-(10**8), 10**8, places=6), min_size=2, max_size=40))
def test_scores_have_mean_50_and_sigma_10(points):
    assume(len(set(points)) > 1)
    scores = alone(points).column("a", "score")
    assert (statistics.fmean(scores), statistics.pstdev(scores)) == pytest.approx((50, 10), abs=1e-10)


@settings(max_examples=25)
@given(students(), st.integers(1, 7), st.randoms())
def test_batch_size_and_row_order_change_no_digit(sheet, batch, random):
    def figures(result):
        return sorted(map(repr, result.table().drop_columns(["student_id", "student_name"]).to_pylist()))

    assert figures(scored(random.sample(sheet, len(sheet)), batch)) == figures(scored(sheet))


@settings(max_examples=25)
@given(students(), st.sampled_from(["csv", "tsv"]), st.sampled_from(["", "a"]), st.sampled_from([1, 3]))
def test_lines_joined_from_shared_endings_equal_lines_written_one_by_one(sheet, format, electives, copies):
    result = scored(sheet * copies, electives=electives, bands='+=55,"B,C=45"', pass_mark=2)
    write_table(plain := io.BytesIO(), result.table(), format)
    text = b"".join(scored_text(result, format))
    assert text == plain.getvalue().partition(b"\n")[2]
    cells = csv.reader(io.StringIO(text.decode()), delimiter="," if format == "csv" else "\t")
    assert [float(row[7]) if row[7] else None for row in cells] == result.column(None, "score")


@pytest.mark.parametrize("highest", [20, 10**8])
def test_a_block_that_is_searched_and_written_in_parts(highest, monkeypatch):
    monkeypatch.setattr("tasks.scores.jobs.scores.LINES_AT_ONCE", 20)
    monkeypatch.setattr("tasks.scores.jobs.scores.FORMATTED_AT_ONCE", 20)
    marks = np.random.default_rng(1).integers(highest, size=(300, 2)).tolist()
    sheet = [
        {"a": Fraction(a, 10**6), "b": Fraction(b, 10**6) if b % 5 else None, "group": f"={a % 11}"} for a, b in marks
    ]
    result = scored(sheet, batch=70, electives="b")
    assert result.column("a", "rank") == [1 + sum(other > a for other, _ in marks) for a, _ in marks]
    assert result.column("b") == [b / 10**6 for _, b in marks if b % 5]
    write_table(plain := io.BytesIO(), result.table())
    assert b"".join(scored_text(result, "csv")) == plain.getvalue().partition(b"\n")[2]


def test_a_block_of_marks_that_seldom_repeat_is_left_for_the_merge_to_count():
    rng = np.random.default_rng(1)
    marks = rng.integers(10**8, size=(3000, 2)).clip(max=9 * 10**7).tolist()
    sheet = [{"a": Fraction(a, 10**6), "b": Fraction(b, 10**6) if b % 7 else None} for a, b in marks]
    result = scored(sheet, batch=1500, electives="b")
    highest_first = sorted((a for a, _ in marks), reverse=True)
    assert result.column("a", "rank") == [1 + highest_first.index(a) for a, _ in marks]
    assert result.column("b") == [b / 10**6 for _, b in marks if b % 7]
    write_table(plain := io.BytesIO(), result.table())
    assert b"".join(scored_text(result, "csv")) == plain.getvalue().partition(b"\n")[2]


def test_equal_marks_have_no_spread_and_equal_sums_tie():
    assert set(alone(["60.7"] * 6).column("a", "sigma")) == {0}
    pairs = [("60.3", "70.1"), ("60.4", "70.0"), ("10", "10")]
    assert scored([{"a": Decimal(a), "b": Decimal(b)} for a, b in pairs]).column("Total", "rank") == [1, 1, 3]


def test_large_marks_that_differ_by_a_millionth():
    result = alone(["999999999.000001", "999999999.000002"])
    assert result.column("a", "score") == pytest.approx([40, 60], abs=1e-11)


def test_a_named_sum_follows_the_total_and_stays_out_of_it():
    result = scored([{"a": 1, "b": 2, "c": 4}, {"a": 8, "b": 16, "c": None}], totals={"two": ("a", "b")})
    assert result.column(None, "subject", student_id="0") == ["a", "b", "c", "Total", "two"]
    assert (result.column("Total"), result.column("two")) == ([7, None], [3, 24])
