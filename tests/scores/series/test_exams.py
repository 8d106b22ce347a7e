"""Which files, subfolders and worksheets are exams, and the flags that reach each."""

import pytest

from tasks.core.errors import BadInput
from tasks.core.storage import locate
from tasks.scores.series.exams import ExamFolder

MIDTERM = "id,math,english|a,40,50|b,60,70"
FINAL = "id,english,math,art,music|a,50,40,10,20|b,70,60,30,40"
FIRST, SECOND = "番号,氏名,数学|1,青木,40|2,井上,欠", "番号,氏名,数学|1,上田,60|2,江口,70"


def checked(source, **flags):
    """The exams, and the flags of each way out if there is a question."""
    folder = ExamFolder.at(locate(source), **flags)
    try:
        folder.check()
    except BadInput as question:
        return list(folder.exams), [way.flags for way in question.message.ways_out]
    return list(folder.exams), None


def named(exam, *names):
    return exam.files({f"{name}.csv": "" for name in names}).folder


def test_months_that_may_run_past_december_are_asked_about(exam):
    folder = named(exam, "4月", "10月", "1月")
    assert checked(folder)[1] == [{"first_month": month} for month in "491"] + [{"exams": None}]
    assert checked(folder, first_month=4) == (["4月", "10月", "1月"], None)
    assert checked(folder, first_month=1) == (["1月", "4月", "10月"], None)


def test_an_order_that_rests_on_the_alphabet_offers_nothing_to_paste(exam, build):
    folder = named(exam, "spring", "autumn", "old")
    assert checked(folder)[1] == [{"exams": None}]
    assert checked(folder, exams="spring,autumn") == (["spring", "autumn"], None)
    build("ExamSeries", folder, exams="summer").refused("--exams", "summer", "spring")
    build("ExamSeries", folder, first_month="13").refused("--first-month")


@pytest.mark.parametrize("names", ["1組,2組", "中間_1組,中間_2組", "Class A,Class B", "2-1,2-2", "国語,数学"])
def test_exams_that_are_named_like_the_parts_of_one(exam, names):
    folder = named(exam, *names.split(","))
    assert checked(folder)[1] == checked(folder, exams=names)[1] == [{"keep_parts": None}]
    assert checked(folder, exams=names, keep_parts=names)[1] is None


@pytest.mark.parametrize("names", ["1年,2年", "1年3組,2年1組", "1組_中間,1組_期末", "数学 中間,数学 期末"])
def test_exams_of_one_class_or_of_one_year_after_another(exam, names):
    assert checked(named(exam, *names.split(","))) == (names.split(","), None)


def test_roll_numbers_never_join_two_classes(exam, build, product):
    exam.files({"1組.csv": "出席番号,数学|1,41|2,63", "2組.csv": "出席番号,数学|1,55|2,75"})
    assert "no student is in both" in build("ExamSeries", exam.folder, keep_parts="1組,2組").ok().stderr
    assert "1組" not in (product.out / "2組/slips.html").read_text("utf-8")


def test_sheets_that_are_not_read(exam):
    exam.files({"1.csv": "", "old/0.csv": ""})
    assert checked(exam.folder)[1] == [{"leave_out": "old"}]
    assert checked(exam.files({"2.numbers": ""}).folder, leave_out="old")[1] == [{"leave_out": "old,2.numbers"}]
    assert checked(exam.folder, leave_out="old,2.numbers") == (["1"], None)


def test_a_copy_of_an_exam(exam):
    folder = exam.workbook({"中間": FIRST, "中間 (2)": FIRST, "期末": FIRST}).source
    assert checked(folder)[1] == [{"leave_out": None}, {"keep_parts": None}]
    assert checked(folder, leave_out="中間 (2)") == (["中間", "期末"], None)


@pytest.mark.parametrize(
    "name",
    ["1学期", "前期成績", "評定", "学年", "まとめ", "名簿", "成績", "Sheet3", "总评", "Final grades", "Promedio"],
)
def test_a_term_a_summary_or_a_roster_is_no_exam_unasked(exam, name):
    book = exam.workbook({"中間": FIRST, "期末": FIRST, name: FIRST}).source
    left_out, kept = checked(book)[1]
    assert checked(book, **left_out) == (["中間", "期末"], None)
    assert checked(book, **kept) == checked(book, exams=f"中間,期末,{name}") == (["中間", "期末", name], None)


def test_a_file_of_grades_among_the_exams(exam):
    assert checked(named(exam, "1_中間", "2_期末", "3_評定"))[1][0] == {"leave_out": "3_評定"}


@pytest.mark.parametrize(
    "names",
    ["1学期,2学期,3学期", "1学期,2学期中間", "中間集計,期末集計", "中間 成績,期末,学年末,実力", "Sheet1,Sheet2"],
)
def test_a_teachers_own_way_to_name_exams(exam, names):
    assert checked(exam.workbook(dict.fromkeys(names.split(","), FIRST)).source) == (names.split(","), None)


def test_a_term_takes_the_place_of_the_worksheet_of_its_name(exam, build, product):
    exam.workbook({"中間": SECOND, "期末": SECOND, "1学期": FIRST})
    build("ExamSeries", exam.source, terms="1学期=中間+期末").refused("--leave-out '1学期'")
    build("ExamSeries", exam.source, terms="1学期=中間+期末", leave_out="1学期").ok()
    assert [row["exam"] for row in product.table("trend.csv")] == ["中間"] * 2 + ["期末"] * 2


def test_a_make_up_in_a_file_of_its_own_is_no_exam_unasked(exam):
    folder = named(exam, "1_中間", "2_期末", "3_期末追試")
    assert checked(folder)[1] == [{"keep_parts": None}, {"leave_out": None}]
    assert checked(folder, keep_parts="3_期末追試")[1] is None


def test_workbooks_of_classes_do_not_hide_the_subfolders_that_are_exams(exam):
    exam.files({"1組.xlsx": {"中間": FIRST}, "2組.xlsx": {"中間": SECOND}, "June/a.csv": FIRST})
    folder = exam.files({"June.tallyflow.toml": ""}).folder
    assert checked(folder, exams="June") == (["June"], None)
    assert checked(folder)[1] == [{"keep_parts": None}]


def test_a_part_is_left_out_of_one_exam_alone(exam, build, product):
    exam.files({"1/a.csv": MIDTERM, "1/a (1).csv": MIDTERM, "2/a (1).csv": MIDTERM})
    exam.files({"1.tallyflow.toml": "", "2.tallyflow.toml": ""})
    build("ExamSeries", exam.folder).refused("--leave-out '1/a (1).csv'")
    build("ExamSeries", exam.folder, leave_out="1/a (1).csv").ok()
    assert len(product.table("trend.csv")) == 12


def test_the_worksheets_with_marks_are_the_exams(exam):
    tabs = {"表紙": "2026|成績", "名簿": "番号,氏名|1,青木|2,井上", "Beta": FIRST, "Alpha": FIRST}
    tabs |= {"平均": "組,数学|1組,45|2組,65", "未実施": "番号,氏名,数学|1,青木,|2,井上,"}
    tabs |= {"記入例": SECOND, "まとめ": "番号,氏名,Alpha,Beta|1,青木,40,40|2,井上,50,60"}
    assert checked(exam.workbook(tabs).source) == (["Beta", "Alpha"], None)
    assert checked(exam.workbook({"1組": FIRST, "2組": SECOND}).source)[1] == [{"keep_parts": None}]


@pytest.mark.parametrize("tabs", [["Sheet1"], ["1組", "2組"]])
def test_a_glob_of_workbooks_that_are_each_an_exam(exam, tabs):
    exam.files(dict.fromkeys(["中間.xlsx", "期末.xlsx"], dict.fromkeys(tabs, FIRST)))
    assert checked(exam.folder / "*.xlsx") == (["中間", "期末"], None)


def test_a_workbook_per_class_with_a_make_up_in_one(exam, build, product):
    exam.files({"東.xlsx": {"中間": FIRST, "期末": FIRST, "追試": "番号,氏名,数学|2,井上,55"}})
    exam.files({"西.xlsx": {"中間": SECOND, "期末": SECOND}})
    build("ExamSeries", exam.folder / "*.xlsx", group_by="sheet").ok()
    marks = [(row["exam"], row["group"], row["points"]) for row in product.table("trend.csv")]
    assert marks[1::4] == [("中間", "東", ""), ("期末", "東", "55")]
    assert "期末" in (product.out / "期末/slips.html").read_text("utf-8")
    exam.files({"西.xlsx": {"中間": SECOND}})
    build("ExamSeries", exam.folder / "*.xlsx").refused("西.xlsx", "期末")


def test_a_way_out_for_one_exam_leaves_the_others_alone(exam, build, product):
    exam.workbook({"中間": SECOND + "|,,65", "期末": SECOND + "|3,加藤,80"})
    build("ExamSeries", exam.source).refused("book/中間: skip-rows=4")
    build("ExamSeries", exam.source, per_part="book/中間: skip-rows=4").ok()
    assert [row["points"] for row in product.table("trend.csv")] == ["60", "70", "60", "70", "80"]


def test_exams_with_other_subjects_and_in_several_sheets(exam, build, product):
    exam.files({"1.csv": MIDTERM, "2/A.csv": FINAL, "2/B.csv": FINAL.replace("|a,", "|c,").replace("|b,", "|d,")})
    exam.files({"2.tallyflow.toml": 'group_by = "sheet"'})
    flags = {"totals": "Arts=art+music", "electives": "music", "full_marks": "art=50"}
    warning = build("ExamSeries", exam.folder, **flags).ok().stderr
    assert "Total does not hold the same" in warning
    assert "--totals 'Common=math+english; Arts=art+music'" in warning
    trend = product.table("trend.csv")
    assert [(row["exam"], row["group"], row["points"]) for row in trend if row["subject"] == "Arts"] == [
        ("2", group, points) for group in "AB" for points in ("30", "70")
    ]
    assert {row["group"] for row in trend if row["exam"] == "1"} == {""}


@pytest.mark.parametrize(
    "flags",
    [{"totals": "Arts=art+musik"}, {"electives": "musik"}, {"full_marks": "musik=50"}, {"bands": "musik: A=60,B"}],
)
def test_a_subject_that_no_exam_has(exam, build, flags):
    build("ExamSeries", exam.files({"1.csv": FINAL}).folder, **flags).refused("musik", "music")
