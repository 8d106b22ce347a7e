"""A row per student and subject."""

import pytest

ROWS = "b,Bo,math,70\na,Al,art,40\nb,Bo,art,欠\na,Al,math,55\nc,Cy,math,9\n"
LONG = "id,name,subject,score\n" + ROWS
POINTS = [[70, None], [55, 40], [9, None]]


@pytest.mark.parametrize(
    "header",
    [
        "id,name,subject,score",
        "学籍番号,氏名,教科,点数",
        "学号,姓名,课程名称,成绩",
        "id,name,Fach,Punkte",
        "id,name,class,score",
        "id,name,Assignment,Grade",
    ],
)
def test_students_and_subjects_come_in_order_of_first_appearance(sheets, header):
    read = sheets.read(f"{header}\n{ROWS}")
    assert (read.reading.layout, read.ids, read.names) == ("long", ["b", "a", "c"], ["Bo", "Al", "Cy"])
    assert (read.subjects, read.points) == (["math", "art"], POINTS)


@pytest.mark.parametrize("row", ["a,Al,MATH", "a,Al,math.", "a,Al,ｍａｔｈ", "A,Al,math", "a,A l,math"])
def test_another_spelling_makes_no_other_subject_or_student(sheets, row):
    read = sheets.read(LONG.replace("a,Al,math", row), encoding="utf-8")
    assert (read.subjects, read.names, read.points) == (["math", "art"], ["Bo", "Al", "Cy"], POINTS)


def test_spellings_that_one_student_has_both_of_are_two_subjects(sheets):
    assert sheets.read("id,subject,score\ns,a,1\ns,A,2\nt,a,3\n").subjects == ["a", "A"]


def test_subjects_may_be_numbers(sheets):
    assert sheets.read("id,subject,score\na,12,50\na,7,60\nb,7,45\n").subjects == ["12", "7"]


def test_a_repeated_student_and_subject_is_an_error(sheets):
    sheets.refused(LONG + "a,Al,art,41\n", "line 7", "'a'", "'art'", "line 3")


def test_one_id_with_two_names_is_an_error(sheets):
    sheets.refused(LONG + "c,Di,art,41\n", "line 7", "'Di'", "'Cy'")


def test_a_mark_needs_a_subject(sheets):
    sheets.refused(LONG + "c,Cy,,41\n", "line 7, column subject")


@pytest.mark.parametrize("header", ["No.", "id"])
def test_a_number_for_each_row_is_no_students_id(sheets, header):
    read = sheets.read(f"{header},name,subject,score\n1,Al,math,5\n2,Al,art,6\n3,Bo,math,7\n")
    assert (read.ids, read.reading.ids, read.points) == (["1", "2"], "generated", [[5, 6], [7, None]])


def test_classes_tell_roll_numbers_apart(sheets):
    read = sheets.read("組,番号,教科,点数\nA,1,国語,5\nA,1,数学,6\nB,1,国語,7\n", group_by="組")
    assert (read.column("group"), read.points, read.reading.ids) == (["A", "B"], [[5, 6], [7, None]], "counter")


def test_rows_of_totals_are_no_subject(sheets):
    read = sheets.read(LONG + "a,Al,Total,95\n")
    assert (read.points, read.facts("subject_set_aside")) == (POINTS, [{"subjects": ["'Total'"]}])


def test_subjects_picks_among_the_rows(sheets):
    assert sheets.read(LONG, subjects="art").points == [[40], [None]]
    assert sheets.read(LONG, not_subjects="ART").subjects == ["math"]
    sheets.refused(LONG, "'music'", "'math', 'art'", subjects="music")


def test_outliers_are_judged_within_their_subject(sheets):
    rows = "".join(f"s{n},math,{900 if n == 5 else 50 + n}\ns{n},TOEIC,{800 + n}\n" for n in range(12))
    [question] = sheets.questions("id,subject,score\n" + rows)
    assert str(question.details[0]) == "line 12, column score: 900 is far from the other marks"
    assert question.ways_out[0].flags == {"keep_marks": "math=900"}


def test_unclear_columns_are_asked_for(sheets):
    several = "id,subject,midterm,final\na,math,1,2\na,art,3,4\nb,math,5,6\nb,art,7,9\n"
    assert sheets.as_advised(several, "--layout wide").points == [[2, 4], [6, 9]]
    assert sheets.read(several, layout="wide", pool="subject").subjects == ["midterm", "final"]
    unknown = "id,Teil,score\na,X,1\na,Y,2\nb,X,3\nb,Y,5\n"
    assert sheets.as_advised(unknown, "--subject-column Teil").points == [[1, 2], [3, 5]]


def test_a_long_sheet_needs_a_column_of_students(sheets):
    content = "wer,subject,score\na,math,1\na,art,2\nb,math,3\nb,art,5\n"
    assert sheets.as_advised(content, "--id-column wer").points == [[1, 2], [3, 5]]
    sheets.refused(",math\n1,3\n3,0\n", "--subject-column", points_column="math")


def test_a_course_column_does_not_make_a_sheet_long(sheets):
    assert sheets.read("name,course,math\nAl,arts,5\nBo,science,6\n").reading.layout == "wide"
    assert sheets.read("name,subject,score\nAl,art,5\nBo,art,6\n", layout="long").subjects == ["art"]


def test_one_column_is_not_both_the_subjects_and_the_points(sheets):
    sheets.refused(LONG, "cannot hold both", subject_column="score", points_column="score")


def test_a_count_of_each_students_rows_is_not_offered_as_the_subjects(sheets):
    rows = [f"{n},s{id},{paper},{30 + 7 * id + n}\n" for id in range(6) for n, paper in enumerate(["KA_1", "ZU_1"], 1)]
    read = sheets.as_advised("No,Student ID,Erä,Score\n" + "".join(rows), "a row per student and subject")
    assert read.subjects == ["KA_1", "ZU_1"]
