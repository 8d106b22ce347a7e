"""Who is who across the parts of an exam."""

import random

import pytest

ROSTER = "学籍番号,組,番号,氏名|S3,1組,1,青木|S1,1組,2,井上|S4,2組,1,上田|S2,2組,2,江口"


@pytest.mark.parametrize("seed", range(7))
def test_an_exam_cut_up_in_any_way_is_the_same_exam(exam, seed):
    chance, subjects = random.Random(seed), ["国語", "数学", "英語"]
    year = [
        {
            "学籍番号": f"S{room}{number}",
            "組": f"{room}組",
            "番号": number,
            "氏名": f"生徒{chr(0x4E00 + 9 * room + number)}",
        }
        | {subject: chance.randint(20, 99) for subject in subjects}
        for room in (1, 2, 3)
        for number in range(1, 5)
    ]
    keys = [["学籍番号"], ["組", "番号"], ["氏名"], ["番号", "氏名"], ["学籍番号", "氏名"]]

    def sheet(students, columns):
        return "|".join([",".join(columns), *(",".join(str(each[name]) for name in columns) for each in students)])

    sheets = {"名簿.csv": sheet(year, ["学籍番号", "組", "番号", "氏名"])}
    for subject in subjects:
        for room in chance.choice([[""], ["1組", "2組", "3組"]]):
            students = [student for student in year if room in student["組"]]
            key = chance.choice(keys if room else keys[:3])
            content = sheet(chance.sample(students, len(students)), [*key, subject])
            sheets[f"{room}{subject}.csv"] = content.replace(subject, chance.choice([subject, "得点"]))
    read = exam.files(sheets).read(group_by="組")
    assert read.marks == [{subject: student[subject] for subject in subjects} for student in year]
    assert [(s["student_id"], s["student_name"], s["group"]) for s in read.students] == [
        (student["学籍番号"], student["氏名"], student["組"]) for student in year
    ]
    assert read.warnings == ""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("id,math|007,40|012,60", "id,art|12,75|7,55"),
        ("name,math|Ann Lee,40|Ben,60", "name,art|BEN,75|Ａnn　Lee,55"),
        ('name,math|"Lee, Zoe",40|Ben,60', "name,art|Ben,75|Zoe Lee,55"),
        ("No,name,math|1,Ann,40|2,Ben,60", "No,name,art|1,Ben,75|2,Ann,55"),
        ("組,番号,数学|1,1,40|2,1,60", "組,番号,美術|2組,01,75|1組,01,55"),
        ("番号,数学|1,40|2,60", "番号,氏名,美術|2,井上,75|1,青木,55"),
        ("組,氏名,数学|1,佐藤,40|2,佐藤,60", "組,氏名,美術|2,佐藤,75|1,佐藤,55"),
        ("id,math|101,40|205,60", "id,art|205.0,75|101.0,55"),
        ("name,math|Zoé O'Moe,40|髙橋 蓮,60", "name,art|高橋蓮,75|Zoe O’Moe,55"),
    ],
    ids=["lost zeros", "name", "surname first", "counter", "class and number", "number", "namesakes", "floats", "ways"],
)
def test_the_same_students_are_joined(exam, first, second):
    read = exam.files({"a.csv": first, "b.csv": second}).read()
    assert [list(marks.values()) for marks in read.marks] == [[40, 55], [60, 75]]


@pytest.mark.parametrize("key", ["番号,氏名|1,{}|2,{}", "学籍番号,氏名|1101,{}|1102,{}", "組,番号,氏名|1,1,{}|1,2,{}"])
def test_numbers_that_start_again_under_other_names_are_other_students(exam, key):
    def sheet(subject, *students):
        return key.replace("氏名", f"氏名,{subject}").format(*students)

    exam.files({"東_1.csv": sheet("国語", "青木,40", "井上,50"), "西_1.csv": sheet("国語", "上田,60", "江口,70")})
    exam.files({"東_2.csv": sheet("数学", "青木,45", "井上,55"), "西_2.csv": sheet("数学", "上田,65", "江口,75")})
    read = exam.read(group_by="sheet")
    assert (read.subject("国語"), read.subject("数学")) == ([40, 50, 60, 70], [45, 55, 65, 75])
    assert (read.column("group"), read.reading.ids) == (["東", "東", "西", "西"], "counter")


def test_students_are_never_matched_by_position(exam):
    exam.files({"a.csv": "No,math|1,40|2,60", "b.csv": "No,art|1,75|2,55"}).refusal("a.csv", "b.csv", "ids or names")


def test_numbers_alone_are_no_key_across_classes(exam):
    read = exam.files({"1組.csv": "番号,得点|1,40|2,60", "2組.csv": "番号,得点|1,75|2,55"}).read()
    assert (read.subject("得点"), read.column("class")) == ([40, 60, 75, 55], ["1組", "1組", "2組", "2組"])


def test_numbers_alone_are_stacked_only_when_asked(exam):
    exam.files({"a.csv": "番号,数学|1,40|2,60", "b.csv": "番号,数学|1,75|2,55"})
    [flags] = exam.refusal("a.csv, line 2", "b.csv, line 2", "twice")
    assert exam.read(**flags).subject("数学") == [40, 60, 75, 55]


def test_a_year_in_a_name_is_no_class(exam):
    exam.files({"2年_国語.csv": "氏名,得点|青木,40|上田,60", "2年_数学.csv": "組,氏名,得点|1,青木,45|2,上田,65"})
    assert [list(marks.values()) for marks in exam.read().marks] == [[40, 45], [60, 65]]


def test_sections_of_one_paper_are_no_classes(exam):
    read = exam.files({"Section A.csv": "Name,Essay|Al,4|Bo,6", "Section B.csv": "Name,Quiz|Bo,7|Al,5"}).read()
    assert read.marks == [{"Essay": 4, "Quiz": 5}, {"Essay": 6, "Quiz": 7}]


def test_one_key_with_two_names(exam):
    exam.files({"a.csv": "id,name,math|a,Ann,40|b,Ben,60|c,Cat,50", "b.csv": "id,name,art|a,Anne,1|b,Ben,2|c,Cat,3"})
    by_id, by_name = exam.refusal("a Ann (a.csv, line 2)", "a Anne (b.csv, line 2)")
    assert exam.read(**by_id).subject("art") == [1, 2, 3]
    assert exam.read(**by_name).subject("art") == [None, 2, 3, 1]


def test_names_that_are_all_written_otherwise(exam):
    exam.files(
        {"a.csv": "学籍番号,氏名,国語|11,青木,40|12,井上,60", "b.csv": "学籍番号,氏名,数学|11,アオキ,70|12,イノウエ,80"}
    )
    assert exam.read(**exam.refusal("a.csv", "b.csv")[0]).marks == [{"国語": 40, "数学": 70}, {"国語": 60, "数学": 80}]


def test_numbers_that_slipped_by_a_row_are_not_other_students(exam):
    exam.files({"a.csv": "番号,氏名,国語|1,青木,40|2,井上,60|3,上田,50", "b.csv": "番号,氏名,数学|1,井上,70|2,上田,80"})
    assert exam.read(**exam.refusal("1 青木", "1 井上")[0]).subject("数学") == [None, 70, 80]


def test_the_id_that_the_other_sheets_use_is_offered(exam):
    export = "ID,Email,Student,Quiz|901,ann@example.org,Ann,4|914,ben@example.org,Ben,6"
    exam.files({"export.csv": export, "Final.csv": "Email,Score|ben@example.org,70|ann@example.org,50"})
    assert exam.read(**exam.refusal("in common")[0]).marks == [{"Quiz": 4, "Final": 50}, {"Quiz": 6, "Final": 70}]


def test_one_name_with_two_ids(exam):
    first = "id,name,math|101,Ann,40|102,Ben,60|103,Cat,50"
    exam.files({"a.csv": first, "b.csv": first.replace("math", "art").replace("103", "130")})
    one, two = exam.refusal("103 Cat (a.csv, line 4), and 130 Cat (b.csv, line 4)")
    assert exam.read(**one).subject("art") == [40, 60, 50]
    assert exam.read(**two).warnings.count(" Cat") == 2
    assert "not in b.csv, and so absent in art: 103 Cat" in exam.read(**two).warnings


@pytest.mark.parametrize(
    ("key", "one", "other", "is_asked"),
    [
        ("name", "Jon Smith", "John Smith", True),
        ("氏名", "山田太郎", "山田太朗", True),
        ("id", "S1104", "S1140", True),
        ("name", "Jon Smith", "Ida Brown", False),
        ("name", "Student 11", "Student 12", False),
        ("id", "S1104", "S1105", False),
    ],
)
def test_two_students_who_look_alike_and_each_lack_a_part(exam, key, one, other, is_asked):
    exam.files({"a.csv": f"{key},math|Al,40|Bo,60|{one},50", "b.csv": f"{key},art|Al,45|Bo,65|{other},55"})
    [flags] = exam.refusal(one, other) if is_asked else [{}]
    assert exam.read(**flags).subject("art") == [45, 65, None, 55]


def test_who_has_marks_must_be_on_the_roster(exam):
    exam.files({"名簿.csv": ROSTER, "国語.csv": "学籍番号,氏名,得点|S3,青木,40|S1,井上,50|S9,上田,60"})
    [flags] = exam.refusal("S9 上田 (国語.csv, line 4); the roster has S4 上田")
    read = exam.read(**flags)
    assert (read.column("student_id"), read.subject("国語")) == (["S3", "S1", "S4", "S2"], [40, 50, 60, None])
    assert "S2 江口" in read.warnings


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ("番号,得点|1,40|2,60", "could be any of S3 青木 (名簿.csv, line 2), S4 上田 (名簿.csv, line 4)"),
        ("氏名,得点|青木,40|井上,50|上田,55|江口,45|青木,60", "listed twice"),
    ],
)
def test_a_row_that_fits_two_students_or_a_student_with_two_rows(exam, marks, words):
    exam.files({"名簿.csv": ROSTER, "国語.csv": marks}).refusal(words)


def test_the_name_of_a_part_gives_the_class_for_its_numbers(exam):
    read = exam.files({"名簿.csv": ROSTER, "1組.csv": "番号,国語|2,50|1,40", "2組.csv": "番号,国語|1,60"}).read(
        group_by="sheet"
    )
    assert (read.subject("国語"), read.column("group")) == ([40, 50, 60, None], ["1組", "1組", "2組", "2組"])


def test_the_same_students_under_other_ids_are_not_counted_twice(exam):
    exam.files({"a.csv": "id,name,math|1,Ann,40|2,Ben,60", "b.csv": "id,name,math|s8,Ben,60|s9,Ann,40"})
    exam.refusal("a.csv and b.csv", "twice")


def test_parts_must_agree_on_a_class_unless_the_roster_gives_it(exam):
    exam.files({"a.csv": "学籍番号,組,国語|S3,1組,40|S1,1組,50", "b.csv": "学籍番号,組,数学|S3,A,60|S1,１組,70"})
    exam.refusal("S3 is in 1組 by a.csv, but in A by b.csv", group_by="組")
    [absent] = exam.files({"名簿.csv": ROSTER}).to_mend("S4 上田, S2 江口", group_by="組")
    assert exam.read(group_by="組", **absent).column("group") == ["1組", "1組", "2組", "2組"]
