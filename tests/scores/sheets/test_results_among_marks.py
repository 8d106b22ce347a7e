"""Columns that come from the marks, under headers that do not say so, and rows that are no further students."""

import pytest

NAMES = ["Al", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kit", "Lou"]
A = [50, 61, 72, 44, 90, 33, 81, 58, 67, 95, 39, 76]
B = [20, 35, 90, 41, 57, 68, 74, 83, 29, 88, 46, 62]
C = [7, 3, 9, 10, 4, 8, 2, 6, 10, 5, 9, 1]
D = [12, 19, 11, 20, 15, 13, 18, 10, 17, 14, 16, 20]


def sheet(header, *columns):
    rows = zip(NAMES, *columns, strict=False)
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def each(formula, *columns):
    return [round(formula(*marks), 2) for marks in zip(*columns, strict=True)]


def test_subtotals_that_all_come_last(sheets):
    sums = [each(lambda x, y: x + y, *pair) for pair in ((A, B), (C, D))]
    read = sheets.read(sheet("Name,Test 1,Test 2,Lab 1,Lab 2,Written Exam,Practical", A, B, C, D, *sums))
    assert read.subjects == ["Test 1", "Test 2", "Lab 1", "Lab 2"]


def test_the_same_tests_again_in_percent(sheets):
    passed = [1, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1]
    again = [f"{mark * 5}%" for mark in D], [f"{mark * 100}%" for mark in passed]
    read = sheets.read(sheet("Name,Quiz,Drug Test,Quiz,Drug Test", D, passed, *again))
    assert (read.subjects, read.points[0]) == (["Quiz", "Drug Test"], [12, 1])


def test_a_weighted_total_vouches_for_attendance(sheets):
    total = each(lambda a, b, c: 0.3 * a + 0.5 * b + 2 * c, A, B, C)
    read = sheets.read(sheet("氏名,中間,期末,出席,合計", A, B, C, total))
    assert read.subjects == ["中間", "期末", "出席"]


@pytest.mark.parametrize(
    "header, result",
    [
        ("Name,Quiz 1,Quiz 2,Quizzes", C),
        ("Name,Quiz 1,Quiz 2,Lowest Quiz", each(min, A, B)),
        ("Name,Test 1,Test 2,Test 1 Grade", each(lambda a, c: a // 20 + c // 9, A, C)),
        ("姓名,平时,期末,期末70%", each(lambda b: round(0.7 * b), B)),
        ("Name,Math,Art,Curved", each(lambda b: 10 * b**0.5, B)),
    ],
)
def test_leaving_out_a_likely_result_is_offered_first(sheets, header, result):
    assert sheets.as_advised(sheet(header, A, B, result), "seems to come from").subjects == header.split(",")[1:3]


@pytest.mark.parametrize(
    "header, result",
    [
        ("Name,Quiz 1,Quiz 2,Quizzes", each(max, A, B)),
        ("Name,Test 1,Test 2,Test 1 Grade", each(lambda a: a // 20, A)),
        ("Name,Math,Art,Grade", each(lambda a, b: min((a + b) // 25, 6) ** 2, A, B)),
    ],
)
def test_a_result_that_the_figures_bear_out_is_set_aside(sheets, header, result):
    assert sheets.read(sheet(header, A, B, result)).subjects == header.split(",")[1:3]


def test_a_mark_is_not_taken_for_a_grade_of_its_rank(sheets):
    ranks = [sorted(A, reverse=True).index(mark) + 1 for mark in A]
    assert sheets.read(sheet("Name,Rank,Score", ranks, each(lambda a: a // 10, A))).subjects == ["Score"]


def test_a_subject_that_repeats_another_for_everybody_is_asked_about(sheets):
    read = sheets.as_advised(sheet("姓名,数学,英语,外语", A, B, B), "外语", "seems to come from")
    assert read.subjects == ["数学", "英语"]


def test_a_column_that_the_total_adds_is_never_dropped_for_its_header(sheets):
    total = each(lambda *marks: sum(marks), C, D, A)
    read = sheets.read(sheet("Name,Quiz,Per.,Exam,Total", C, D, A, total))
    assert read.subjects == ["Quiz", "Per.", "Exam"]


def test_repeated_headers_that_the_total_adds_are_marks(sheets):
    total = each(lambda *marks: sum(marks), A, C, B, D)
    assert len(sheets.read(sheet("Name,Theory,Lab,Theory,Lab,Total", A, C, B, D, total)).subjects) == 4


@pytest.mark.parametrize("header", ["Goal", "Corrections", "自己採点", "入学"])
def test_an_unknown_column_between_its_like_is_still_asked_about(sheets, header):
    like = each(lambda a, b, c: max(a, b) - 3 * c % 17, A, B, C)
    sheets.refused(sheet(f"Name,Midterm,{header},Final", A, like, B), f"column {header}")


@pytest.mark.parametrize(
    "header", ["実験班", "単元数", "创新班", "材料费", "视频观看数", "数学学时", "Minutes practice"]
)
def test_a_subjects_word_within_a_header_does_not_make_it_a_mark(sheets, header):
    outcome = sheets.outcome(sheet(f"Name,Math,Art,{header}", A, B, D))
    assert header in outcome if isinstance(outcome, str) else outcome.subjects == ["Math", "Art"]


def test_a_year_is_no_mark(sheets):
    assert sheets.read(sheet("Name,Intake Year,Grade", [2024] * 12, A)).subjects == ["Grade"]


def test_a_final_grade_that_follows_the_marks_is_their_result(sheets):
    grades = each(lambda a, b, c: (a + b) // 2 + c, A, B, C)
    assert sheets.read(sheet("Name,Math,Art,Final Grade", A, B, grades)).subjects == ["Math", "Art"]


def test_converted_marks_under_their_subjects(sheets):
    read = sheets.read(
        "姓名,总分,,语文,化学,\n,原始分,赋分,原始分,原始分,赋分\n甲,150,170,90,60,80\n乙,150,172,100,50,72\n"
    )
    assert read.points == [[90, 60], [100, 50]]


def test_converted_marks_count_where_only_they_are_in_the_total(sheets):
    assert sheets.read("姓名,语文,化学,化学赋分,总分\n甲,102,61,78,180\n乙,123,80,93,216\n").points == [
        [102, 78],
        [123, 93],
    ]


def test_a_weighted_final_mark_in_whole_points(sheets):
    final = each(lambda a, b: round(0.3 * a + 0.7 * b), A, B)
    assert sheets.read(sheet("Name,Final,Quiz,Exam", final, A, B)).subjects == ["Quiz", "Exam"]
    assert sheets.read(sheet("Name,Quiz,Exam,Final", A, B, final)).subjects == ["Quiz", "Exam"]


def test_a_final_score_may_be_an_exam(sheets):
    final = each(lambda a, b, c: (a + b) // 2 + c, A, B, C)
    sheets.refused(sheet("Name,Quiz,Midterm,Final Score", A, B, final), "Final Score")


def test_a_first_test_may_lack_its_number(sheets):
    assert sheets.read(sheet("Name,Quiz,Quiz 2,Quiz 3", A, B, D)).subjects == ["Quiz", "Quiz 2", "Quiz 3"]


@pytest.mark.parametrize("title", ["確率", "概率", "数字信号", "Summer Test", "English A Level", "Position Paper"])
def test_a_subject_that_sounds_like_a_result(sheets, title):
    assert sheets.read(sheet(f"Name,Math,{title}", A, B)).subjects == ["Math", title]


@pytest.mark.parametrize("title", ["Lab Section", "課題提出数", "数学学分", "语文Z分", "시험실"])
def test_a_fact_that_sounds_like_a_mark(sheets, title):
    assert sheets.read(sheet(f"Name,Math,{title}", A, B)).subjects == ["Math"]


def test_italian(sheets):
    read = sheets.read(sheet("Nome,Età,Italiano,Storia", D, A, B))
    assert read.subjects == ["Italiano", "Storia"]


def test_a_second_table_is_not_offered_as_more_students(sheets):
    message = sheets.refused(sheet("Name,Math,Art", A, B) + "Name,Art,Math\nZed,1,2\n", "line 14", "Another table")
    assert "--" not in message


def test_a_second_exam_below_the_first(sheets):
    assert len(sheets.as_advised(sheet("Name,Math", A) + sheet("Name,Math", B), "several terms or exams").points) == 24


def test_a_dash_for_a_footers_id(sheets):
    read = sheets.read("ID,Name,Quiz\nNaN,Points Possible,10\n1,Al,5\n2,Bo,8\n-,Average,7\n")
    assert (read.names, read.reading.full_marks) == (["Al", "Bo"], {"Quiz": 10})


def test_a_turned_sheet_keeps_its_names(sheets):
    assert sheets.read("科目,青木,井上\n国語,50,60\n数学,20,30\n", layout="transposed").names == ["青木", "井上"]
