"""Which files and worksheets are the parts, and which flags reach each."""

import pytest
from scores.reports.reading import document, text

import tasks
from tasks.core.storage import locate
from tasks.scores.parts.listing import exam_name

FIRST, SECOND = "番号,氏名,国語,数学|1,青木,40,45|2,井上,50,58", "番号,氏名,国語,数学|1,上田,60,61|2,江口,70,79"
YEAR = "組,番号,氏名,国語,数学|1,1,青木,40,45|1,2,井上,50,58|2,1,上田,60,61|2,2,江口,70,79"
BY_SUBJECT = {"国語": "氏名,得点|青木,40|井上,50|上田,60|江口,70", "数学": "氏名,得点|青木,45|井上,58|上田,61|江口,79"}
JAPANESE = [40, 50, 60, 70]


def test_worksheets_are_offered_as_one_exam(exam):
    exam.workbook({"表紙": "期末考査|取扱注意", "B組": FIRST, "A組": SECOND, "Sheet3": ""})
    offers = exam.refusal("B組", "A組")
    assert offers[:2] == [{"sheet": "all"}, {"sheet": "all", "group_by": "sheet"}]
    assert [exam.read(**flags).subject("国語") for flags in offers] == [JAPANESE] * 3
    assert exam.read(sheet="A組,B組", group_by="sheet").column("group") == ["B組", "B組", "A組", "A組"]
    assert "表紙, Sheet3" in str(exam.read(sheet="all").reading.notes[-1])
    exam.refusal("no worksheet 'C組'", sheet="A組,C組")


def test_classes_that_only_repeat_the_sheet_for_everyone_raise_no_question(exam):
    assert exam.workbook({"全体": YEAR, "1組": FIRST, "2組": SECOND}).read().subject("国語") == JAPANESE
    corrected = FIRST.replace(f",{JAPANESE[0]},", f",{JAPANESE[0] + 1},")
    exam.workbook({"全体": YEAR, "1組": corrected, "2組": SECOND}).refusal("全体")


@pytest.mark.parametrize("others", [{"1組": FIRST, "2組": SECOND}, BY_SUBJECT])
def test_a_sheet_for_everyone_is_not_counted_again(exam, others):
    assert exam.workbook({"全体": YEAR} | others).read().subject("国語") == JAPANESE
    offers = exam.refusal(sheet="all")
    assert offers == [{"sheet": ",".join(others)}, {"sheet": "全体"}]
    assert [exam.read(**offer).subject("国語") for offer in offers] == [JAPANESE] * 2


def test_tables_of_statistics_are_no_students(exam):
    statistics = {"平均": "組,国語,数学|1組,45,51.5|2組,65,70", "分布": "得点,国語,数学|50～99,3,3|0～49,1,1"}
    read = exam.read(**exam.workbook({"1組": FIRST, "2組": SECOND} | statistics).refusal()[0])
    assert read.subject("国語") == JAPANESE
    assert "having no students: 平均, 分布" in str(read.reading.notes[-1])
    assert exam.refusal("平均 has no ids or names", sheet="1組,2組,平均") == [{"sheet": "1組,2組"}]


def test_worksheets_in_a_notebook(exam):
    frame = tasks.deviation_scores(exam.workbook({"1組": FIRST, "2組": SECOND}).source, sheet=["1組", "2組"])
    assert frame[frame.subject == "国語"].points.tolist() == JAPANESE
    assert len(tasks.subject_statistics(exam.files({"a.csv": FIRST}).folder / "a.csv")) == 3


def test_a_sheet_of_totals_is_no_further_subject(exam):
    exam.workbook(BY_SUBJECT | {"田中": "氏名,合計|青木,85|井上,108|上田,121|江口,149"})
    exam.refusal("田中 only repeats 国語 + 数学", sheet="all")
    flags = exam.refusal()[0]
    assert exam.read(**flags).reading.subjects == ["国語", "数学"]


def test_two_exams_in_one_workbook_are_offered_one_by_one(exam):
    offers = exam.workbook({"中間": FIRST, "期末": FIRST.replace("40", "90")}).refusal()
    assert offers == [{"sheet": "中間"}, {"sheet": "期末"}]


def test_classes_with_the_same_names_and_no_ids_are_never_offered_one_by_one(exam):
    classes = {"1組": "氏名,国語,数学|青木,40,45|井上,50,58", "2組": "氏名,国語,数学|青木,60,61|井上,70,79"}
    offers = exam.workbook(classes).refusal("青木")
    assert offers[0] == {"sheet": "all", "combine": "stack"} and {flags["sheet"] for flags in offers} == {"all"}
    assert exam.read(**offers[0]).subject("国語") == JAPANESE


def test_two_tests_of_the_same_students_are_not_offered_as_other_students(exam):
    first, second = "id,math,art|aoki,40,8|inoue,50,9|ueda,70,4", "id,math,music|aoki,60,5|inoue,75,7|ueda,20,6"
    offers = exam.files({"spring.csv": first, "autumn.csv": second}).refusal("aoki has math twice")
    assert all("combine" not in flags for flags in offers)


def test_a_fault_in_one_worksheet_is_told_before_a_class_is_scored_alone(exam):
    offers = exam.workbook({"1組": FIRST, "2組": SECOND.replace("60", "6O")}).refusal("2組", "6O")
    assert {flags["sheet"] for flags in offers} == {"all"}


@pytest.mark.parametrize("tabs", [("1組", "2組"), ("A", "B"), ("Period 1", "Period 2")])
def test_a_worksheet_per_class_gives_the_classes_without_ranks(exam, tabs):
    read = exam.workbook(dict(zip(tabs, (FIRST, SECOND), strict=True))).read(sheet="all")
    assert (read.column("class"), "group" in read.students[0]) == ([tabs[0]] * 2 + [tabs[1]] * 2, False)


def test_a_worksheet_per_subject_gives_no_classes(exam):
    assert "class" not in exam.workbook(BY_SUBJECT).read(sheet="all").students[0]


def test_a_name_wins_over_a_list_all_and_a_glob(exam):
    exam.workbook({"all": FIRST, "a,b": SECOND, "a": YEAR})
    assert [exam.read(sheet=name).subject("国語") for name in ("all", "a,b")] == [[40, 50], [60, 70]]
    exam.files({"[1].csv": FIRST, "1.csv": SECOND}).source = exam.folder / "[1].csv"
    assert exam.read().subject("国語") == [40, 50]


def test_a_real_column_called_sheet_wins(exam):
    exam.files({"a.csv": "id,sheet,math|a,X,40|b,Y,50", "b.csv": "id,sheet,math|c,X,60"})
    assert exam.read(group_by="sheet").column("group") == ["X", "Y", "X"]


def test_a_group_of_two_levels(exam):
    exam.files({"東高.csv": "id,組,math|a,1組,40|b,2組,50", "西高.csv": "id,クラス,math|c,1組,60"})
    assert exam.read(group_by="sheet,組").column("group") == ["東高 1組", "東高 2組", "西高 1組"]
    exam.refusal("学校", group_by="学校")
    [flags] = exam.files({"南高.csv": "id,math|d,70"}).to_mend("the group of d", group_by="sheet,組")
    assert exam.read(group_by="sheet,組", **flags).column("group").count("") == 1


def test_a_workbook_per_class_with_a_worksheet_per_subject(exam):
    first, second = (
        {name: "|".join(rows.split("|")[at] for at in lines) for name, rows in BY_SUBJECT.items()}
        for lines in ((0, 1, 2), (0, 3, 4))
    )
    exam.files({"1組.xlsx": first, "2組.xlsx": second})
    read = exam.read(**exam.refusal()[0], group_by="sheet")
    assert (read.subject("国語"), read.column("group")) == (JAPANESE, ["1組", "1組", "2組", "2組"])


def test_files_come_in_the_order_of_their_numbers_and_strangers_are_named(exam):
    exam.files({"10組.csv": SECOND, "9組.csv": FIRST, "~$9組.xlsx": "", "9組.numbers": "", "国語の問題.pdf": ""})
    read = exam.read()
    assert (read.subject("国語"), list(read.reading.parts)) == (JAPANESE, ["9組.csv", "10組.csv"])
    assert read.warnings == "left out, as they are not named like sheets: 9組.numbers, 国語の問題.pdf"


def test_a_way_out_of_one_part_leaves_the_others_alone(exam):
    exam.files({"1組.csv": FIRST + "|3,加藤,80,85", "2組.csv": SECOND + "|,,65,70"})
    skip = next(flags for flags in exam.refusal("2組.csv") if "skip" in flags["per_part"])
    assert skip == {"per_part": "2組: skip-rows=4"}
    assert exam.read(**skip).subject("国語") == [40, 50, 80, 60, 70]
    assert exam.read(per_part={"2組": {"skip_rows": [3, 4]}}).subject("国語") == [40, 50, 80, 60]


@pytest.mark.parametrize(
    "value", ["3組: skip-rows=4", "skip-rows=4", "1組: sigma=sample", "1組: skip-rows=x", '{"1組": 4}']
)
def test_a_bad_flag_for_one_part(exam, value):
    exam.files({"1組.csv": FIRST, "2組.csv": SECOND}).refusal("--per-part", per_part=value)


def test_a_sheet_that_is_not_filled_in_yet_is_no_roster(exam):
    exam.files({"国語.csv": BY_SUBJECT["国語"], "数学.csv": "氏名,得点|青木,|井上,|上田,|江口,"}).refusal("数学.csv")


@pytest.mark.parametrize(
    ("source", "name"), [("v1.2", "v1.2"), ("v1.2/*.csv", "v1.2"), ("v1.2/期末_*.csv", "期末"), ("v1.2/a.csv.gz", "a")]
)
def test_the_name_of_an_exam(exam, source, name):
    exam.files({"v1.2/a.csv.gz": ""})
    assert exam_name(locate(exam.folder / source)) == name


def test_a_run_follows_the_files_of_its_folder(exam, build, product):
    def students():
        build("DeviationScores", exam.folder / "*組.csv").ok()
        return len(product.table()) // 3

    exam.files({"1組.csv": FIRST})
    assert students() == 2
    exam.files({"2組.csv": SECOND})
    assert students() == 4
    assert build("DeviationScores", exam.folder / "*組.csv").ok().steps_run == []
    (exam.folder / "1組.csv").unlink()
    assert students() == 2
    build("DeviationScores", exam.folder, output_dir=exam.folder).refused("--output-dir")
    build("DeviationScores", exam.folder / "*.xlsx").refused("holds no sheet")


def test_the_report_says_what_each_part_gave_and_the_slips_name_the_group(exam, build, product):
    exam.files({"1組.csv": FIRST, "2組.csv": "番号,氏名,国語\n1,上田,60"})
    build("ScoreReport", exam.source, group_by="sheet", keep_parts="2組=-数学").ok()
    report, slips = (text(document(product.out / page).body) for page in ("report.html", "slips.html"))
    assert "1組.csv: 国語、数学（2人）" in report
    assert "欠席としました: 1 上田" in report
    assert ("クラス1組" in slips, "sheet" in slips) == (True, False)


def test_a_parts_columns_can_be_named_by_position(exam):
    exam.workbook({"A": "name,Quiz,Quiz|Al,5,6|Bo,7,9", "B": "name,Lab|Al,1|Bo,4"})
    flags = exam.refusal("same header", sheet="all")[0]
    assert flags == {"per_part": "A: also-subjects=column 2,column 3"}
    assert exam.read(sheet="all", **flags).marks[1] == {"Quiz": 7, "Quiz 2": 9, "Lab": 4}


def test_a_worksheet_per_subject_of_the_same_students_raises_no_question(exam):
    assert exam.workbook(BY_SUBJECT).read().marks[0] == {"国語": 40, "数学": 45}
    exam.workbook(BY_SUBJECT | {"数学": "氏名,得点|青木,45|井上,58|上田,61"}).refusal("several worksheets")
    exam.workbook(BY_SUBJECT | {"数学 (2)": BY_SUBJECT["数学"].replace("45", "54")}).refusal("several worksheets")


def test_the_same_tests_in_each_subject_take_its_name(exam):
    tests = "Name,Quiz,Exam|Al,7,{}|Bo,9,62|Cy,4,80"
    read = exam.workbook({"Math": tests.format(55), "Physical Education": tests.format(71).replace("9", "6")}).read()
    assert read.marks[1] == {
        "Math Quiz": 9,
        "Math Exam": 62,
        "Physical Education Quiz": 6,
        "Physical Education Exam": 62,
    }
    exam.workbook({"Math": tests.format(55), "Math new": tests.format(71)}).refusal("twice", sheet="all")


def test_a_worksheet_that_repeats_one_column_is_not_offered_with_the_main_one(exam):
    main = "Name,Essay,Exam|Al,41,55|Bo,36,62|Cy,48,80"
    sheets = {"Module": main, "001": "Name,Mark,Room|Al,41,3|Bo,36,3|Cy,48,4", "Weights": "Essay,30|Exam,70"}
    assert exam.workbook(sheets).refusal()[0] == {"sheet": "Module"}


@pytest.mark.parametrize("tab", ["英語 目標", "Reading Targets", "Statistics", "English 2023"])
def test_a_worksheet_with_more_than_a_subject_in_its_name_is_asked_about(exam, tab):
    exam.workbook(BY_SUBJECT | {tab: "氏名,得点|青木,70|井上,65|上田,80|江口,90"}).refusal("several worksheets")


def test_the_sheet_for_everyone_is_offered_without_its_classes(exam):
    sheets = {
        "A組": "学籍番号,氏名,国語|101,青木,40|102,井上,50",
        "B組": "学籍番号,氏名,国語|201,上田,60|202,江口,70",
        "全体": "氏名,国語|青木,40|井上,50|上田,60|江口,70",
    }
    assert exam.read(**exam.workbook(sheets).refusal()[0]).subject("国語") == JAPANESE
