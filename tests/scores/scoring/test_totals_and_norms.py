"""Electives and --norms through the steps and the Python functions."""

import json
import warnings

import pandas as pd
import pytest

import tasks
from tasks import BadInput, InputWarning

SCIENCE = "name,math,physics,biology\nAnn,70,60,\nBo,80,,70\nCy,60,,40\nDi,90,80,\nEd,50,absent,\n"
ISSUED = "id,class,math,art\na,X,40,10\nb,X,60,30\nc,Y,50,20\n"
EXAM = {"electives": "physics,biology,history", "full_marks": "100,math=200,history=60"}


@pytest.fixture
def sheet(tmp_path):
    def write(text, name="sheet.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def scores(source, **flags):
    """The result, and what was warned of."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", InputWarning)
        frame = tasks.deviation_scores(source, **flags)
    return frame.astype(object).where(frame.notna(), None), "\n".join(str(each.message) for each in warned)


def column(frame, subject, name="points"):
    return frame[frame.subject == subject][name].tolist()


def offers(source, **flags):
    """The flags of each way out of the one question that is asked."""
    with pytest.raises(BadInput) as asked:
        tasks.deviation_scores(source, **flags)
    return [way.flags for way in asked.value.message.ways_out]


def test_blanks_that_leave_most_without_a_total_are_asked_about(sheet):
    answers = [{"electives": "physics,biology"}, {"total_rule": "sum-present"}, {"blanks": "absent"}]
    assert offers(sheet(SCIENCE + "Flo,,55,\n")) == answers
    rare = "id,math,physics,biology\n" + "".join(f"s{n},{50 + n},{60 - n},\n" for n in range(9)) + "s9,55,,48\n"
    assert offers(sheet(rare)) == answers
    assert column(scores(sheet(SCIENCE), total_rule="sum-present")[0], "Total") == [130, 150, 100, 170, 50]
    assert column(scores(sheet(SCIENCE), blanks="absent")[0], "Total") == [None] * 5


def test_scattered_blanks_are_likelier_missing_work_than_electives(sheet):
    work = "id,Quiz 1,Quiz 2,Quiz 3\na,5,,\nb,7,8,\nc,,,6\nd,4,9,7\ne,,3,8\nf,6,5,9\n"
    assert offers(sheet(work))[0] == {"total_rule": "sum-present"}


def with_totals(text):
    header, *rows = (line.split(",") for line in text.splitlines())
    totals = [sum(int(cell) for cell in row[1:] if cell.isdigit()) for row in rows]
    lines = [[*header, "Total"], *([*row, str(total)] for row, total in zip(rows, totals, strict=True))]
    return "".join(",".join(line) + "\n" for line in lines), totals


CHOICES = "id,math,physics,biology\n" + "".join(
    f"s{n},{50 + n},{f'{70 - 2 * n},' if n % 3 else f',{40 + 3 * n}'}\n" for n in range(12)
)


def test_the_sheets_own_total_settles_electives(sheet):
    text, totals = with_totals(CHOICES)
    frame, _ = scores(sheet(text))
    assert column(frame, "Total") == totals and column(frame, "biology", "student_id") == ["s0", "s3", "s6", "s9"]
    assert column(scores(sheet(text), blanks="absent")[0], "Total") == [None] * 12
    assert offers(sheet(CHOICES))[0] == {"electives": "physics,biology"}


def test_under_settled_electives_one_fewer_or_one_more_is_a_question(sheet):
    fewer = sheet(with_totals(CHOICES + "s12,75,,\n")[0])
    assert offers(fewer)[0] == {"unusual_electives": "no-total"}
    frame, warned = scores(fewer, unusual_electives="no-total")
    assert column(frame, "Total")[-1] is None and "s12" in warned
    assert column(scores(fewer, unusual_electives="keep")[0], "Total")[-1] == 75
    assert offers(sheet(with_totals(CHOICES + "s12,65,50,50\n")[0]))[0] == {"unusual_electives": "no-total"}


@pytest.mark.parametrize(
    "text",
    [
        "id,Quiz 1,Quiz 2,Quiz 3\na,5,,\nb,7,8,\nc,,,6\nd,4,9,7\ne,,3,8\nf,6,5,9\ng,2,,4\n",
        "id,math,art,music\na,50,61,72\nb,73,48,55\nc,66,90,\nd,41,57,\ne,88,35,\n",
        CHOICES + "s12,75,,\ns13,62,,\ns14,58,,\ns15,81,,\n",
    ],
    ids=["missing work", "a subject half entered", "many with no elective"],
)
def test_a_total_that_passes_over_uneven_blanks_settles_nothing(sheet, text):
    assert {"blanks": "absent"} in offers(sheet(with_totals(text)[0]))


def test_an_elective_that_nearly_all_take_is_offered_with_the_others(sheet):
    choices = ["{},{},", "{},,{}"] * 5 + [",{},{}"] * 2
    rows = (f"s{n},{50 + n},{choice.format(40 + 3 * n, 90 - 2 * n)}\n" for n, choice in enumerate(choices))
    assert offers(sheet("id,math,biology,physics,history\n" + "".join(rows)))[0] == {
        "electives": "biology,physics,history"
    }


def test_an_elective_not_taken_has_no_row_and_an_unusual_choice_is_asked_about(sheet):
    source, flags = sheet(SCIENCE + "Flo,75,,\nGus,65,50,50\n"), {"electives": ["physics", "biology"]}
    with pytest.raises(BadInput, match=r"(?s)1 took 0: Flo \(6\).*1 took 2: Gus \(7\)"):
        scores(source, **flags)
    assert offers(source, **flags) == [{"unusual_electives": "no-total"}, {"unusual_electives": "keep"}]
    frame, warned = scores(source, unusual_electives="keep", **flags)
    assert column(frame, "physics", "student_name") == ["Ann", "Di", "Ed", "Gus"]
    assert (column(frame, "Total"), warned) == ([130, 150, 100, 170, None, 75, 165], "")
    frame, warned = scores(source, unusual_electives="no-total", **flags)
    assert column(frame, "Total") == [130, 150, 100, 170, None, None, None] and "Gus" in warned and "Ed" not in warned
    frame, _ = scores(source, totals="Total=math+best(1, physics, biology)", **flags)
    assert column(frame, "Total") == [130, 150, 100, 170, None, None, 115]


def test_a_row_of_weights_is_asked_about_with_all_else(sheet):
    source = sheet("Name,Quiz,Exam\nWeight,10%,90%\nAnn,100,50\nBo,40,90\nCy,60,70\n")
    weighted, plain = offers(source, totals="Gap=Exam-Quiz")
    assert [column(scores(source, **weighted)[0], name) for name in ("Total", "Gap")] == [[55, 85, 69], [-50, 50, 10]]
    assert column(scores(source, **plain)[0], "Total") == [150, 130, 130]
    with pytest.raises(BadInput, match=r"(?s)row of weights.*seldom 90"):
        scores(source, bands="A=90,B")


COURSEWORK = [(72, 65, 90), (55, 81, 48), (93, 70, 77), (40, 58, 64), (86, 99, 52), (67, 44, 83), (78, 62, 35)]


@pytest.mark.parametrize("source", ["one sheet", "two classes"])
def test_a_total_that_the_sheet_weights_is_asked_about(sheet, source):
    def class_of(letter, marks):
        lines = (f"{letter}{a},{a},{b},{(a + b) / 2},{c},{(a + b + 3 * c) / 5}\n" for a, b, c in marks)
        return sheet("id,Quiz 1,Quiz 2,Average,Exam,Total\n" + "".join(lines), f"Class {letter}.csv")

    path, totals = class_of("A", COURSEWORK), [(a + b + 3 * c) / 5 for a, b, c in COURSEWORK]
    if source == "two classes":
        path = class_of("B", [(c, a, b) for a, b, c in COURSEWORK]).parent
    weighted, plain = offers(path)
    assert weighted == {"totals": "Total=0.2*Quiz 1+0.2*Quiz 2+0.6*Exam"}
    assert column(scores(path, **weighted)[0], "Total")[:7] == totals
    assert column(scores(path, **plain)[0], "Total")[:7] == list(map(sum, COURSEWORK))


def test_weights_are_offered_as_the_fractions_that_they_are_and_only_for_all_marks(sheet):
    marks = [*COURSEWORK, *((b, c, a) for a, b, c in COURSEWORK)]
    rows = "".join(f"s{n},{a},{b},{c},{round((a + 2 * b + 3 * c) / 6)}\n" for n, (a, b, c) in enumerate(marks))
    assert offers(sheet("id,Homework,Midterm,Exam,Total\n" + rows))[0] == {
        "totals": "Total=0.16666667*Homework+0.33333333*Midterm+0.5*Exam"
    }
    rows = "".join(f"s{n},{a},{b},{(3 * a + 7 * b) / 10},{c}\n" for n, (a, b, c) in enumerate(marks))
    frame, _ = scores(sheet("id,Quiz,Midterm,Internal Total,Exam\n" + rows))
    assert column(frame, "Total") == list(map(sum, marks))


def test_classes_whose_totals_weight_differently_are_offered_no_formula(sheet):
    for letter, share, test in ("A", 3, 1), ("B", 6, 2):
        marks = [(row[test - 1], row[test]) for row in COURSEWORK]
        rows = (f"{letter}{a},{a},{b},{(share * a + (10 - share) * b) / 10}\n" for a, b in marks)
        path = sheet("id,Quiz,Exam,Total\n" + "".join(rows), f"Class {letter}.csv")
    assert offers(path.parent) == [{"totals": None}, {"weights": "ignore"}]


def test_a_weighted_total_beside_the_plain_one_is_not_asked_about(sheet):
    rows = (f"s{n},{a},{b},{a + b},{a + 2 * b}\n" for n, (a, b, _) in enumerate(COURSEWORK))
    frame, _ = scores(sheet("番号,国語,数学,合計,傾斜合計\n" + "".join(rows)))
    assert column(frame, "合計") == [a + b for a, b, _ in COURSEWORK]


def test_a_total_that_is_the_mean_moves_nobody_and_is_not_asked_about(sheet):
    rows = (f"s{n},{a},{b},{(a + b) / 2}\n" for n, (a, b, _) in enumerate(COURSEWORK))
    frame, _ = scores(sheet("id,Quiz,Exam,Total\n" + "".join(rows)))
    assert column(frame, "Total") == [a + b for a, b, _ in COURSEWORK]


def test_students_with_no_mark_at_all_raise_no_doubt_about_blanks(sheet):
    frame, _ = scores(sheet("id,math,art\na,50,60\nb,70,40\nc,,\nd,,\ne,,\n"))
    assert column(frame, "Total") == [110, 110, None, None, None]
    frame, _ = scores(sheet(CHOICES + "s12,,,\n"), electives="physics,biology")
    assert column(frame, "Total")[-2:] == [109, None]


@pytest.fixture
def issued(build, sheet, tmp_path):
    flags = {"sigma": "sample", "group_by": "class", "totals": "W=2*math+art"}
    assert build("Sigma", sheet(ISSUED, "issued.csv"), output_dir=tmp_path / "issued", **flags).code == 0
    return tmp_path / "issued"


def test_late_takers_get_the_earlier_runs_figures(issued, sheet):
    late = sheet("id,class,art,math\nd,X,20,55\ne,Z,35,70\nf,Y,,50\n")
    frame, warned = scores(late, norms=issued, group_by="class", totals="W=art+math*2")
    assert [column(frame, "math", name) for name in ("score", "rank", "group_rank")] == [
        [55, 70, 50],
        [2, 1, 2],
        [2, None, 1],
    ]
    assert (column(frame, "Total", "score"), column(frame, "W", "rank")) == ([52.5, 67.5, None], [2, 1, None])
    assert "--norms" not in warned


@pytest.mark.parametrize("late", ["id,math,art\nd,55,\ne,70,\n", "id,math\nd,55\ne,70\n"])
def test_part_of_an_exam_is_not_scored_against_the_total_of_the_whole(issued, sheet, late):
    frame, _ = scores(sheet(late), norms=issued)
    assert column(frame, "math", "score") == [55, 70] and not any(column(frame, "Total", "score"))


@pytest.mark.parametrize(
    ("late", "flags", "words"),
    [
        ("id,math,music\nd,55,1\n", {}, "no marks in music"),
        ("id,math,art\nd,55,1\n", {"totals": "V=math+art"}, "no marks in V"),
        ("id,math,art\nd,55,1\n", {"totals": "W=math+art"}, r"W is 2\*math\+art"),
        ("id,math,art\nd,55,1\n", {"totals": "Total=math"}, r"Total is math\+art"),
        ("id,class,math\nd,X,55\n", {"cohort_by": "class"}, "cohorts"),
    ],
)
def test_what_the_norms_lack_is_refused(issued, sheet, late, flags, words):
    with pytest.raises(BadInput, match=words):
        scores(sheet(late), norms=issued, **flags)


@pytest.fixture
def with_electives(build, sheet, tmp_path):
    """Everyone took two of the three, and the totals are 140, 150 and 160."""
    exam = sheet("id,math,physics,biology,history\na,40,50,50,\nb,50,,40,60\nc,60,60,,40\n", "issued.csv")
    assert build("Sigma", exam, output_dir=tmp_path / "issued", sigma="sample", **EXAM).code == 0
    return tmp_path / "issued"


@pytest.mark.parametrize("flags", [{}, EXAM])
def test_late_takers_are_held_to_the_earlier_runs_electives(with_electives, sheet, flags):
    late = sheet("id,math,physics,biology\nd,55,50,50\ne,55,50,\nf,55,,50\n")
    assert offers(late, norms=with_electives, **flags)
    frame, warned = scores(late, norms=with_electives, unusual_electives="no-total", **flags)
    assert column(frame, "Total", "score") == [55, None, None] and column(frame, "physics", "student_id") == ["d", "e"]
    assert "most students took 2 of the electives, but 2 took 1: e, f" in warned


@pytest.mark.parametrize("late", ["id,math,physics\nd,55,50\n", "id,physics,biology\nd,55,50\n"])
def test_a_late_sheet_with_too_few_subjects_has_no_total(with_electives, sheet, late):
    frame, warned = scores(sheet(late), norms=with_electives)
    assert column(frame, "Total") == [] and "there is no total" in warned


def test_late_takers_blanks_are_not_taken_for_electives(issued, sheet):
    assert "--electives" not in scores(sheet("id,math,art\nd,55,\ne,,20\n"), norms=issued)[1]


@pytest.mark.parametrize(
    ("late", "flags", "words"),
    [
        ("id,math\nd,55\n", {"full_marks": "100"}, "out of 100 here, but out of 200"),
        ("id,math\nd,55%\n", {}, "out of 100 here, but out of 200"),
        ("id,math,physics\nd,55,1\n", {"electives": "math"}, "everyone had to sit math"),
        ("id,math,physics\nd,55,1\n", {"total_rule": "sum-present"}, "--total-rule all-subjects"),
    ],
)
def test_marks_under_other_rules_are_not_scored_against_norms(with_electives, sheet, late, flags, words):
    with pytest.raises(BadInput, match=words):
        scores(sheet(late), norms=with_electives, **flags)


def test_norms_from_the_first_release(issued, sheet):
    (issued / "steps/scheme.json").unlink()
    (issued / "steps/sheet.json").write_text(json.dumps({"format": 1, "reading": {"subjects": ["math", "art"]}}))
    (issued / ".state/receipts/SubjectTotals.csv.json").unlink()
    late = sheet("id,math,art\nd,55,20\n")
    assert column(scores(late, norms=issued)[0], "Total", "score") == [52.5]
    with pytest.raises(BadInput, match="does not say what W added up"):
        scores(late, norms=issued, totals="W=2*math+art")


def test_late_takers_are_told_of_a_sum_that_is_left_out_unless_that_is_to_be_refused(issued, sheet):
    late, flags = sheet("id,math\nd,55\n"), {"norms": issued, "totals": "W=2*math+art"}
    assert "there is no W" in scores(late, **flags)[1]
    with pytest.raises(BadInput, match="art is none"):
        scores(late, unknown_subjects="refuse", **flags)


def test_the_steps_follow_their_norms_and_never_write_to_them(build, issued, sheet, product, tmp_path):
    def score():
        assert build("DeviationScores", late, norms=issued).code == 0
        return pd.read_csv(product.out / "deviation_scores.csv").score.tolist()

    late = sheet("id,math\nd,55\n")
    assert score() == [55]
    assert "write over" in build("Sigma", late, norms=issued, output_dir=issued).stderr
    assert "scored against norms" in build("Sigma", late, norms=product.out, output_dir=tmp_path / "third").stderr
    assert "not the output folder" in build("Sigma", late, norms=tmp_path / "nowhere").stderr
    build("Sigma", sheet("id,math\na,50\nb,60\n", "issued.csv"), output_dir=issued)
    assert score() == [50]


def test_a_formula_finds_moodles_items_by_their_titles(tmp_path):
    (sheet := tmp_path / "moodle.csv").write_text(
        "Email address,Quiz: Quiz 1 (Real),Quiz: Quiz 2 (Real),Assignment: Essay (Real)\n"
        "a@x.org,8,-,80\nc@x.org,7,9,60\n"
    )
    scores = tasks.deviation_scores(sheet, total_rule="sum-present", totals="Total=4*best(1,Quiz 1,Quiz 2)+0.6*Essay")
    assert list(scores[scores.subject == "Total"].points) == [80, 72]


def test_small_blocks_and_names_that_look_like_formulas_change_no_figure(build, sheet, product, monkeypatch):
    rows = "".join(f"s{n},{'=-'[n % 2]}x,{n * 7 % 31},{n * 11 % 23}\n" for n in range(40))
    source, flags = sheet("id,class,math,art\n" + rows), {"cohort_by": "class", "totals": "D=drop(1, math, art)"}
    whole = tasks.deviation_scores(source, **flags)
    monkeypatch.setattr("tasks.scores.jobs.scores.LINES_PER_BLOCK", 28)
    monkeypatch.setattr("tasks.scores.scoring.deviation.ROWS_AT_ONCE", 30)
    pd.testing.assert_frame_equal(tasks.deviation_scores(source, **flags), whole)
    build("DeviationScores", source, **flags).ok()
    assert [float(row["sigma"]) for row in product.table()] == list(whole.sigma)
