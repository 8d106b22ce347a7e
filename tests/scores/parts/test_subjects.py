"""What the parts' subjects are called, and who lacks which."""

import pytest

import tasks

FIRST, SECOND = "id,{}|a,40|b,50", "id,{}|c,60|d,70"
EVERYONE = "id,{}|a,45|b,55|c,65|d,75"


def general(**sheets):
    return {f"{name}.csv": content.format("得点") for name, content in sheets.items()}


@pytest.mark.parametrize(
    ("pattern", "classes", "subjects"),
    [
        ("{}_{}", ["1組", "2組"], ["国語", "数学"]),
        ("期末 {}{}", ["3年A組", "3年B組"], ["国語", "数学"]),
        ("{1}（{0}）", ["東高", "西高"], ["国語", "数学"]),
        ("{} - {}", ["Section A", "Section B"], ["Quiz 1", "Quiz 2"]),
        ("{}_{}", ["North", "South"], ["Pottery", "Weaving"]),
        ("{}/{}", ["1組", "2組"], ["国語", "数学"]),
    ],
)
def test_the_subject_is_found_in_the_names_of_a_grid(exam, pattern, classes, subjects):
    rooms = dict(zip(classes, (FIRST, SECOND), strict=True))
    exam.files(general(**{pattern.format(room, subject): rooms[room] for room in rooms for subject in subjects}))
    exam.source = exam.folder / ("*/*" if "/" in pattern else "*")
    read = exam.read(group_by="sheet")
    assert [read.subject(subject) for subject in read.reading.subjects] == [[40, 50, 60, 70]] * 2
    assert read.reading.subjects == subjects
    assert read.column("group") == [classes[0]] * 2 + [classes[1]] * 2


def test_a_grid_with_numbers_alone(exam):
    marks = {"1組": "番号,{}|1,40|2,50", "2組": "番号,{}|1,60|2,70"}
    read = exam.files(general(**{f"{room}_{name}": marks[room] for room in marks for name in ("国語", "数学")})).read()
    assert read.subject("国語") == read.subject("数学") == [40, 50, 60, 70]


@pytest.mark.parametrize("names", [["a", "b"], ["A_国語", "B_国語"], ["A_Quiz1", "A_Quiz2", "B_Quiz1", "B_Quiz2"]])
def test_numbers_alone_do_not_make_classes_into_subjects(exam, names):
    exam.files(general(**dict.fromkeys(names, "番号,{}|1,40|2,50"))).refusal("得点", "1組_国語")


def test_numbers_alone_join_parts_that_are_named_as_subjects(exam):
    read = exam.files(general(**dict.fromkeys(["国語", "数学"], "番号,{}|1,40|2,50"))).read()
    assert read.marks == [{"国語": 40, "数学": 40}, {"国語": 50, "数学": 50}]


def test_subjects_that_were_marked_question_by_question(exam):
    exam.files(
        {"国語.csv": "id,問1,問2,合計|a,10,20,30|b,20,25,45", "数学.csv": "id,問1,問2,合計|a,11,20,31|b,22,25,47"}
    )
    [flags] = exam.refusal("問1 twice")
    assert exam.read(**flags).marks == [{"国語": 30, "数学": 31}, {"国語": 45, "数学": 47}]


def test_classes_under_a_general_header_are_one_subject(exam):
    assert exam.files(general(north=FIRST, south=SECOND)).read().subject("得点") == [40, 50, 60, 70]


def test_a_student_in_two_classes_does_not_make_them_subjects(exam):
    exam.files(general(north=FIRST + "|x,1", south=SECOND + "|x,1")).refusal("x has 得点 twice")


def test_electives_are_named_by_their_parts_and_nobody_misses_them(exam):
    exam.files(general(国語=EVERYONE, 物理=FIRST, 生物=SECOND))
    read = exam.read(**exam.refusal("no row for")[0])
    assert (read.subject("物理"), read.warnings) == ([40, 50, None, None], "")


def test_two_names_that_may_be_one_subject_are_asked_about(exam):
    [flags] = exam.files(general(国語=EVERYONE, 数学A=FIRST, 数学B=SECOND)).refusal("得点", "数学A.csv")
    assert exam.read(**flags).reading.subjects == ["国語", "数学A", "数学B"]


def test_a_subject_is_one_however_it_is_spelled(exam):
    read = exam.files({"1.csv": FIRST.format("Math (100)"), "2.csv": SECOND.format("MATH")}).read()
    assert read.subject("Math (100)") == [40, 50, 60, 70]


def test_marks_out_of_different_full_marks_are_not_stacked(exam):
    exam.files({"1.csv": FIRST.format("数学(50)"), "2.csv": SECOND.format("数学(100)")}).refusal(
        "50 in 1.csv", "100 in 2.csv"
    )


def test_parts_with_nothing_in_common_need_cohorts(exam):
    exam.files({"東.csv": FIRST.format("算数"), "西.csv": SECOND.format("数学")}).refusal("算数", "数学", "neither")
    read = exam.read(cohort_by="sheet")
    assert (read.column("cohort"), read.warnings) == (["東", "東", "西", "西"], "")


def test_a_class_without_a_subject_is_asked_about(exam):
    exam.files({"1.csv": "id,math,art|a,40,45|b,50,55", "2.csv": SECOND.format("math")})
    elective, absent = exam.to_mend("2.csv: no sheet has art")
    assert exam.read(**elective).warnings == ""
    read = exam.read(**absent)
    assert read.warnings == "in no sheet that has art, and so absent there: c, d"
    assert list(map(str, read.reading.notes)) == ["1.csv: math, art of 2 students", "2.csv: math of 2 students"]


def test_a_subject_that_many_students_lack_is_asked_about(exam):
    def sheet(subject, students):
        return "|".join([f"id,{subject}", *(f"s{at},{40 + at * len(subject)}" for at in range(students))])

    assert "so absent in art: s8" in exam.files({"a.csv": sheet("math", 12), "b.csv": sheet("art", 8)}).read().warnings
    elective, absent = exam.files({"b.csv": sheet("art", 7)}).refusal("some students have no row for art")
    assert elective == {"electives": "art"}
    assert exam.read(**elective).warnings == ""
    assert "so absent in art: s7" in exam.read(**absent).warnings


def test_each_teacher_fills_in_her_own_column_of_one_template(exam):
    read = exam.files({"田中.csv": "id,国語,数学|a,40,|b,50,", "鈴木.csv": "id,国語,数学|a,,45|b,,55"}).read()
    assert read.marks == [{"国語": 40, "数学": 45}, {"国語": 50, "数学": 55}]
    assert "make-up" not in str(read.reading.notes)


def test_flags_name_a_subject_as_the_exam_does(exam):
    exam.files(general(国語=EVERYONE, 音楽="id,{}|a,40|b,50|c,60|d,70"))
    exam.files({"other.csv": "id,英語,理科|a,1,2|b,3,4|c,5,6|d,7,8"})
    read = exam.read(subjects="音楽,英語", full_marks="100,音楽=70")
    assert read.reading.full_marks == {"英語": 100, "音楽": 70}
    exam.refusal("--subjects", "no sheet has the subject 美術", subjects="美術")
    exam.refusal("--full-marks", "no sheet has the subject 美術", full_marks="美術=50")


def test_provisional_marks_come_through(exam):
    exam.files({"a.csv": "id,math|a,40|b,60|c,(65)", "b.csv": "id,art|c,10|b,20|a,30"})
    frame = tasks.deviation_scores(exam.source, provisional="()")
    assert frame[frame.subject == "math"].score.tolist() == [40, 60, 65]
