"""Which rows are students, and which are asked about."""

import pytest

NUMBERED = "番号,氏名,国語,数学\n1,佐藤,62,85\n2,鈴木,71,40\n3,高橋,48,90\n"
NAMED = "name,math,art\nAl,62,85\nBo,71,40\nCy,48,90\n"
POINTS = [[62, 85], [71, 40], [48, 90]]


@pytest.mark.parametrize(
    ("sheet", "footer"),
    [
        (NUMBERED, ",平　均,60.3,71.7\n,最高点,71,90\n,受験者数,3,3\n"),
        (NUMBERED, "1組平均,,60.3,71.7\n"),
        (NUMBERED, "4,平均,60.3,71.7\n"),
        (NUMBERED, ",,60.3,71.7\n,,181,215\n"),
        (NUMBERED, "Keskiarvo,,60.3,71.7\n"),
        (NUMBERED, ",標準偏差,#DIV/0!,±3\n"),
        (NUMBERED, "例,山田,80,80\n"),
        (NUMBERED, "※欠は欠席\n担任 山田\n"),
        (NUMBERED, "番号,氏名,国語,数学\n"),
        (NAMED, "Class Average:,60.3,71.7\nMax,71,90\nMin,48,40\nStd. Dev.,9.5,22.5\n"),
        (NUMBERED, "得点分布\n80〜100,,0,2\n60-79,,2,0\n0-59点,,1,1\n"),
        (NAMED, "90分以上,0,1\n高一三班\n"),
        (NAMED, "学分,4,2\n各科最高,71,90\nFailed,1,1\n"),
        (NAMED, "Max,71,90\nMin,48,40\n"),
        (NAMED, "```\n"),
        (NAMED, "Top Student,71,90\nAverage marks of class,60,72\nGirls average,55,87\n"),
        (NAMED, "Full\xa0marks,100,100\nStandard\u3000deviation,9,20\n"),
        (NAMED, "Note: marks are provisional\n"),
    ],
)
def test_footers_are_set_aside_and_told(sheets, sheet, footer):
    read = sheets.read(sheet + footer)
    assert (read.points, read.lines_set_aside) == (POINTS, list(range(5, 5 + footer.count("\n"))))


@pytest.mark.parametrize(
    ("sheet", "row"),
    [
        (NUMBERED, "4,Max,71,90"),
        (NUMBERED, "4,平井 均,60,72"),
        (NUMBERED, "4,田中,,"),
        (NAMED, "Max,66,91"),
        (NAMED, "Min,50,39"),
        (NAMED, "Max Total,60,72"),
        (NAMED, "Di,,"),
    ],
)
def test_students_are_never_taken_for_footers(sheets, sheet, row):
    read = sheets.read(sheet + row)
    assert (read.reading.students, read.reading.notes) == (4, [])


@pytest.mark.parametrize(
    ("sheet", "rows"),
    [
        (NUMBERED, ",,55,60"),
        (NUMBERED, "4,平均,55,60"),
        (NUMBERED, "Ziel,,55,60"),
        (NUMBERED, ",平均,60.3,71.7\n,度数,2,1"),
        (NAMED, "Max,100,100"),
        (NAMED, "Date,45100,45107"),
        (NAMED, "Ave,60,72"),
        (NAMED, "N,3,3"),
        (NUMBERED, ",Tavoite,70,70"),
        (NAMED, "Keskiarvo,60.33,71.67"),
        (NAMED, "Yhteensä,181,215"),
    ],
)
def test_a_doubtful_row_is_asked_about(sheets, sheet, rows):
    content, line = sheet + rows, 5 + rows.count("\n")
    assert sheets.as_advised(content, f"line {line}", f"--keep-rows {line}").points == POINTS
    assert sheets.read(content, keep_rows=str(line), full_marks="50000").reading.students == 4


MANY = "name,math,art\n" + "".join(
    f"{name},{len(name) * 13},{ord(name[0])}\n" for name in ["Al", "Bea", "Cyd", "Dora", "Ed", "Fay", "Gil"]
)


@pytest.mark.parametrize("row", ["#4,田中,55,61", "4,#REF!,55,61", ",転入 太郎,55,61"])
def test_a_doubtful_row_that_is_likely_a_students(sheets, row):
    assert sheets.as_advised(NUMBERED + row, "line 5", "--skip-rows 5").points == [*POINTS, [55, 61]]


@pytest.mark.parametrize(
    ("row", "reason"), [("\nBest,52,71", "stands apart"), ("Juniors,43.3,67.67", "figures of a summary")]
)
def test_an_unknown_footer_is_asked_about(sheets, row, reason):
    assert sheets.as_advised(MANY + row, reason).reading.students == 7


@pytest.mark.parametrize(
    ("content", "students"),
    [
        (MANY + "Average,39,68\n" + "".join(f"{band},1,2\n" for band in "ABCDEF"), 7),
        (MANY.replace("Dora", "Keskiarvo,34.7,66.1\nDora") + "Hal,50,50\nIvy,60,61\nJo,70,71\n", 10),
        ("id,math\n101,62\n102,71\n103,48\n104,55\nn=4,59\n", 4),
    ],
    ids=["a table below the average", "one class's average", "an odd id"],
)
def test_a_row_that_may_be_no_student_is_asked_about_once(sheets, content, students):
    [question] = sheets.questions(content)
    skip, keep = (sheets.read(content, **way.flags).reading for way in question.ways_out)
    assert keep.students > skip.students == students


def test_footers_under_unknown_labels_follow_a_known_one(sheets):
    read = sheets.read("id,exam\n1,8.5\n2,1.5\n3,5\n4,2\n5,8\n\nAVERAGE,5\nCOUNTIFS,3\nProportion fails,50\n")
    assert (read.points, read.lines_set_aside) == ([[8.5], [1.5], [5], [2], [8]], [8, 9, 10])


def test_a_login_without_a_digit_is_a_student(sheets):
    read = sheets.read("username,math\nal1,50\nbo22,61\ncy3,40\ndi4,75\ned,66\n")
    assert read.reading.students == 5


def test_full_marks_on_small_tasks_are_no_average(sheets):
    rows = "".join(f"s{n},Al {n},5,{1 - (n == 3)},4\n" for n in range(9))
    assert sheets.read("id,name,Task 1,Task 2,Task 3\n" + rows).reading.students == 9


def test_answers_under_a_key_are_scored_only_on_request(sheets):
    content = "氏名,問1,問2\n正答,2,4\n青木,2,4\n井上,4,4\n"
    assert "--skip-rows" not in sheets.refused(content, "line 2", "正答", "--key")
    assert sheets.as_advised(content, "--subjects").names == ["青木", "井上"]


def test_key_may_be_a_surname(sheets):
    assert sheets.read("last name,first name,Q1,Q2\nKey,Al,2,4\nRoe,Bo,1,3\n").names == ["Key Al", "Roe Bo"]


NOTED = "name,math,art,notes\nAl,62,85,late\nBo,71,40,\nCy,48,90,\nDi,5,6,\n"


def test_a_cell_too_many_before_an_empty_column(sheets):
    sheets.refused(NOTED.replace("71", "71,5"), "line 3", "cell too many", "--keep-rows 3")
    assert sheets.read(NOTED.replace("71", "71,5"), keep_rows="3").points[1] == [71, 5]


def test_a_cell_too_many_before_an_absence(sheets):
    sheets.refused(NAMED + "Di,71,5,\n", "line 5: it has a cell too many")


def test_a_delimiter_after_every_row_moves_nothing(sheets):
    header, rows = NOTED.replace("late", "3").split("\n", 1)
    assert sheets.read(f"{header}\n" + rows.replace("\n", ",\n")).reading.students == 4


def test_blank_lines_between_all_students_set_none_apart(sheets):
    assert sheets.read(MANY.replace("\n", "\n\n") + "Hal,43.5,67.25").reading.students == 8


def test_a_remark_that_starts_left_of_the_id(sheets):
    read = sheets.read("序号,学号,姓名,语文\n1,701,王,50\n2,702,李,95\n90分以上,1人,50%,\n")
    assert (read.ids, read.lines_set_aside) == (["701", "702"], [4])


def test_marks_out_of_one_are_not_taken_for_their_average(sheets):
    assert sheets.read("name,math,art\nAl,0.714,0.659\nBo,0.795,0.802\nCy,0.792,0.747\n").reading.students == 3


def test_max_with_the_top_marks_amid_the_students_is_asked_about(sheets):
    sheets.refused(NAMED + "Max,71,90\nEd,30,35\nFay,9,80\n", "line 5: 'Max'", "--keep-rows 5")


def test_several_rows_for_each_student(sheets):
    content = "名前,種別,国語,数学\n佐藤,前期,50,60\n佐藤,後期,2,1\n鈴木,前期,70,40\n鈴木,後期,1,2\n"
    assert sheets.as_advised(content, "--pool").column("cohort") == ["前期", "後期"] * 2
    sheets.refused(content.replace("後期", "順位"), "順位", "--skip-rows")


def test_classes_with_their_own_headers_and_footers(sheets):
    second = "\n2組\n番号,氏名,国語,数学\n4,田中,50,61\n5,伊藤,70,20\n,平均,60,40.5\n"
    read = sheets.read(NUMBERED + ",平均,60.3,71.7\n" + second)
    assert (read.ids, read.lines_set_aside) == (["1", "2", "3", "4", "5"], [5, 7, 8, 11])


def test_a_canvas_export(sheets):
    read = sheets.read(
        "Student,ID,SIS User ID,Section,Deadline Time (41),Vectors (42),Tutti Punteggio,Final Score\n"
        ",,,,Manual Posting,,,\n"
        "    Points Possible,,,,10.00,100.00,(sola lettura),(sola lettura)\n"
        '"Doe, Jo",71,s1,A,4.00,EX,40,40\n"Roe, Al",72,s2,A,6.00,88.00,85,85\n"Student, Test",99,,A,0,0,0,0\n'
    )
    assert (read.ids, read.names, read.points) == (["71", "72"], ["Doe, Jo", "Roe, Al"], [[4, None], [6, 88]])


def test_a_classroom_export(sheets):
    read = sheets.read(
        "Last Name,First Name,Email Address,Volcanoes,Rivers\nDate,,,Sep 1,Sep 8\nPoints,,,100,10\n"
        "Low,Max,ml@example.org,88,7\nRoe,Al,ar@example.org,61,\n"
    )
    assert (read.names, read.points) == (["Low Max", "Roe Al"], [[88, 7], [61, None]])


def test_an_answer_is_no_footer_in_a_sheet_without_names(sheets):
    content = "effort,gender,math score\nAverage,f,50\nLow,m,60\nHigh,f,70\nAverage,m,80\n"
    assert sheets.read(content).points == [[50], [60], [70], [80]]
    assert sheets.read("gender,math score\nf,50\nm,60\nf,70\nAverage,60\n").lines_set_aside == [5]


def test_skip_rows_leaves_out_a_student_and_its_bad_cells(sheets):
    assert sheets.read(NAMED + "Di,?,?,?\n", skip_rows="2,5").names == ["Bo", "Cy"]


def test_a_repeated_id(sheets):
    read = sheets.as_advised(NUMBERED + "2,田中,50,50\n", "line 5: id 2 is also on line 3")
    assert (read.reading.students, read.reading.ids) == (4, "key")


def test_roll_numbers_start_again_in_each_class(sheets):
    content = "組,出席番号,国語\nA,1,50\nA,2,60\nB,1,70\nB,2,45\n"
    read = sheets.read(content)
    assert read.reading.ids == "counter"
    sheets.refused(content + "B,2,33\n", "line 6: id 2 is also on line 5")


def test_one_id_in_two_classes_is_a_slip(sheets):
    rows = "".join(f"{'AB'[n % 2]},s{n},{n * 7 % 31}\n" for n in range(30))
    sheets.refused(f"class,id,math\n{rows}A,s1,5\n", "line 32: id s1 is also on line 3")


def test_subtotals_are_held_against_their_own_parts(sheets):
    [question] = sheets.questions("id,国語,数学,2科計,理科,合計\na,10,20,30,5,35\nb,30,11,41,9,50\nc,40,15,54,2,57\n")
    assert [(cause.place.line, cause.place.column) for cause in question.details[:-1]] == [(4, "2科計")]


def test_a_question_is_kept_to_a_screenful_and_its_answer_covers_the_rest(sheets):
    content = "id,math\n" + "".join(f"s{n},{n}\n" for n in range(60)) + "".join(f"s{n},{n}\n" for n in range(25))
    [question] = sheets.questions(content)
    assert (len(question.details), str(question.details[-1])) == (21, "and 5 more")
    assert sheets.as_advised(content).reading.students == 60


def test_zeros_and_absences_count_in_a_sheet_without_names(sheets):
    assert sheets.read("math,art\n50,60\n0,0\nabsent,absent\n70,45\n").points[1:3] == [[0, 0], [None, None]]


def test_a_first_row_with_the_id_0_among_long_ones_is_asked_about(sheets):
    marks = [[11, 5], [3, 1], [6, 2], [10, 6], [7, 4], [9, 3]]

    def sheet(first_id):
        return "id,Q1 (pts),Essay\n0,13,6\n" + "".join(f"{first_id + n},{a},{b}\n" for n, (a, b) in enumerate(marks))

    assert sheets.as_advised(sheet(300012), "line 2").points == marks
    assert sheets.read(sheet(1)).points == [[13, 6], *marks]


TEAMS = "Name,Report,Exam\n{}Al Poe,21,44\nBo Ray,27,31\nCy Lee,18,48\n{}Di Fox,24,37\nEd Kim,29,40\nFlo Day,16,33\n"


@pytest.mark.parametrize("team", ["Team {}", "GROUP-{}", "Grupo {}", "第{}组", "{}組", "Группа {}"])
def test_a_team_among_the_names_is_no_student(sheets, team):
    headings = TEAMS.format(*(team.format(number) + ",,\n" for number in (1, 2)))
    assert len(sheets.read(headings).points) == 6
    with_marks = TEAMS.format(*(team.format(number) + f",2{number},36\n" for number in (1, 2)))
    assert len(sheets.as_advised(with_marks, "--skip-rows 2,6").points) == 6


def test_teams_are_scored_where_they_are_all_there_is(sheets):
    assert sheets.read("Name,Report\nTeam 1,21\nTeam 2,27\nTeam 3,18\n").points == [[21], [27], [18]]
