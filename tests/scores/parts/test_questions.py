"""What has to be asked across parts: scales, copies, school years, and sheets that are not read."""

import pytest

from tasks.core.errors import SourceMissing

POINTS = "Name,Math|Al,62|Bo,71|Cy,48|Di,95|Ed,80"
HALVES = "Name,Math|Flo,31|Gus,45|Hal,28|Ida,50|Jo,38"
JAPANESE, MATH = [72, 85, 64, 91, 58, 77], [55, 61, 88, 47, 73, 95]


def marks(points, header="得点", first=1101):
    return f"学籍番号,氏名,{header}" + "".join(f"|{id},生徒{id},{mark}" for id, mark in enumerate(points, first))


def test_percent_beside_points(exam):
    exam.files({"1.csv": POINTS, "2.csv": "Name,Math|Flo,31%|Gus,90%"})
    [way_out] = exam.refusal("percent in 2.csv", "points in 1.csv")
    assert exam.read(**way_out).subject("Math") == [62, 71, 48, 95, 80, 31, 90]
    assert exam.refusal("percent", full_marks="Math=120") == []


def test_a_class_whose_marks_are_half_as_high(exam):
    keep, apart = exam.files({"1.csv": POINTS, "2.csv": HALVES}).to_mend("up to 50 in 2.csv, but to 95")
    assert exam.read(**apart).column("cohort") == ["1"] * 5 + ["2"] * 5
    assert exam.read(**keep).warnings == exam.read(full_marks="100").warnings == ""
    exam.files({"3.csv": "Name,Math|Kay,12|Lu,20|Mo,15|Ned,9|Oz,17"}).refusal("3.csv", **keep)


def test_keeping_a_part_answers_one_question(exam):
    both = "Name,Math,Art|Al,62,91|Bo,71,55|Cy,48,78|Di,95,64|Ed,80,70"
    exam.files({"1.csv": both, "2.csv": HALVES}).refusal("lack a subject", "up to 50", keep_parts="2")
    _, kept = exam.to_mend("lack a subject", keep_parts="2=Math")
    assert exam.read(**kept).subject("Art")[5:] == [None] * 5
    exam.files({"2.csv": "Name,Math,Art|Flo,31,3|Gus,45,4|Hal,28,5|Ida,50,9|Jo,38,7"}).refusal("Art goes up", **kept)


def test_a_whole_class_that_one_subjects_file_lacks(exam):
    rows = [f"|{1 + at // 6},{at},生徒{at},{mark}" for at, mark in enumerate(JAPANESE + MATH)]
    math = [f"|{1 + at // 6},{at},生徒{at},{mark}" for at, mark in enumerate(MATH + JAPANESE)]
    head = "組,番号,氏名,"
    exam.files({"国語.csv": f"{head}国語" + "".join(rows), "数学.csv": f"{head}数学" + "".join(math[:6])})
    _, absent = exam.to_mend("class 2", "数学")
    assert exam.read(**absent).subject("数学") == MATH + [None] * 6
    assert "生徒11" in exam.files({"数学.csv": f"{head}数学" + "".join(math[:11])}).read().warnings


@pytest.mark.parametrize("name", ["記入例", "Example", "1組(昨年度)", "転出者"])
def test_an_example_or_last_years_sheet_is_no_class(exam, name):
    exam.workbook({name: marks([80, 65], "数学", 1), "1組": marks(MATH, "数学"), "2組": marks(JAPANESE, "数学", 1201)})
    assert exam.read(**exam.refusal(name)[0]).subject("数学") == MATH + JAPANESE
    assert len(exam.read(sheet="all", keep_parts=name).students) == 14


def test_helper_worksheets_raise_no_question(exam):
    helpers = {"設定": "評定,下限|5,90|4,80|3,50", "度数分布": "階級,人数|0,1|50,2|80,4"}
    assert exam.workbook(helpers | {"成績": marks(MATH, "数学")}).read().subject("数学") == MATH
    classes = {"1組": marks(MATH, "数学"), "2組": marks(JAPANESE, "数学", 1201), "原本": "番号,氏名,数学|1,,|2,,"}
    assert exam.workbook(classes | helpers).read(sheet="all").subject("数学") == MATH + JAPANESE


def test_a_worksheet_of_ranks_is_left_out_first(exam):
    exam.workbook({"国語": marks(JAPANESE), "数学": marks(MATH), "順位": marks([4, 2, 5, 3, 6, 1], "順位")})
    assert exam.read(**exam.refusal(sheet="all")[0]).reading.subjects == ["国語", "数学"]


def test_matching_one_student_by_name_answers_for_no_other(exam):
    exam.files({"国語.csv": marks(JAPANESE), "数学.csv": marks(MATH).replace("|1104,", "|1140,")})
    one, _ = exam.refusal("1140")
    assert exam.read(**one).subject("数学") == MATH
    exam.files({"数学.csv": marks(MATH).replace("|1104,", "|1140,").replace("|1105,", "|1150,")})
    assert exam.read(**exam.refusal("1150", **one)[0]).subject("数学") == MATH


def test_full_marks_in_one_part_hold_for_the_others(exam):
    exam.files({"1.csv": "Name,Math|Al,62|Bo,41", "2.csv": "Name,Math|Max points,50|Flo,31|Gus,45"})
    [flags] = exam.refusal("62 is above the full marks of 50")
    assert exam.read(**flags).subject("Math") == [62, 41, 31, 45]
    exam.files({"1.csv": "Name,Math|Al,62|Bo,71"}).refusal("71", **flags)


def test_a_subfolder_of_sheets(exam):
    exam.files({"1.csv": POINTS, "late/2.csv": HALVES, "photos/a.jpg": "", "out/scores.csv": "", "out/.state/a": ""})
    assert exam.refusal("hold sheets: late.") == [{"leave_out": "late"}]
    assert exam.read(leave_out="late").warnings == ""
    assert exam.refusal("no sheet gone", leave_out="late,gone")[0] == {"leave_out": "late"}


@pytest.mark.parametrize(
    "name", ["理科.numbers", "理科.pdf", "3組.jpg", ".理科.csv.icloud", "marks.gsheet", "rest.zip", "marks"]
)
def test_a_file_that_may_hold_marks_and_cannot_be_read(exam, name):
    exam.files({"国語.csv": marks(JAPANESE), name: "?"}).refusal(name)
    assert exam.read(leave_out=name).warnings == ""


@pytest.mark.parametrize("header", ["得点", "国語"])
@pytest.mark.parametrize(
    ("name", "first_mark", "kept"),
    [
        ("国語 (1).csv", 72, 72),
        ("国語.tsv", 72, 72),
        ("国語 - コピー.csv", 10, 72),
        ("Copy of 国語.csv", 10, 72),
        ("国語_修正前.csv", 10, 72),
        ("国語_訂正.csv", 10, 10),
        ("国語 v2.csv", 10, 10),
        ("国語_新.csv", 10, 10),
        ("国語 (1).csv", 10, None),
        ("国語_0712.csv", 10, None),
    ],
)
def test_a_copy_of_a_file(exam, header, name, first_mark, kept):
    exam.files({"国語.csv": marks(JAPANESE, header), "数学.csv": marks(MATH)})
    flags = exam.files({name: marks([first_mark, *JAPANESE[1:]], header)}).refusal(name, "copy of 国語")[0]
    if kept is None:
        assert flags == {"leave_out": None}
    else:
        assert [list(row.values()) for row in exam.read(**flags).marks[:2]] == [[kept, 55], [85, 61]]


def test_a_copy_of_a_sheet_with_no_ids_or_names(exam):
    exam.files(dict.fromkeys(["a (1).csv", "a.csv"], "数学,国語|40,50|60,75|80,20"))
    assert exam.refusal("count twice")[0] == {"leave_out": "a (1).csv"}


def test_a_typo_is_not_among_the_likeliest_answers(exam):
    offers = exam.workbook({"1組": marks([720, *MATH], "数学"), "2組": marks([850, *MATH], "数学", 1201)}).refusal()
    assert offers[0] == {"sheet": "all"}


def test_a_subject_in_two_spellings_offers_nothing_to_paste(exam):
    exam.files({"1組.csv": "氏名,国語,数学|青木,60,50|井上,70,40", "2組.csv": "氏名,国語,数学I|上田,65,70|江口,55,80"})
    assert exam.refusal("数学I") == [{"electives": None}, {"keep_parts": None}]


def test_a_note_among_the_sheets(exam):
    exam.files({"国語.csv": marks(JAPANESE), "数学.csv": marks(MATH), "readme.txt": "Hand these in by Friday."})
    assert exam.read(**exam.refusal("readme.txt")[0]).reading.subjects == ["国語", "数学"]


def test_a_correction_of_a_few_rows_does_not_replace_its_original(exam):
    offers = exam.files({"国語.csv": marks(JAPANESE), "国語_訂正.csv": marks([73])}).refusal("国語_訂正.csv")
    assert [set(flags.values()) for flags in offers] == [{None}, {None}]


def test_a_copy_under_another_name_is_known_by_its_marks(exam):
    exam.files({"国語.csv": marks(JAPANESE), "田中先生.csv": marks([73, *JAPANESE[1:]])}).refusal("differ: 1")
    assert exam.read(keep_parts="田中先生").reading.subjects == ["国語", "田中先生"]


def test_numbered_quizzes_with_many_full_marks_are_no_copies(exam):
    exam.files({"Quiz (1).csv": marks([10] * 20 + [9, 8, 7, 3, 4]), "Quiz (2).csv": marks([10] * 20 + [9, 8, 7, 6, 5])})
    assert exam.read().reading.subjects == ["Quiz (1)", "Quiz (2)"]


@pytest.mark.parametrize(
    "names",
    [
        ("1年1組", "1年2組", "2年1組"),
        ("高一1班", "高一2班", "高二1班"),
        ("Year 7 a", "Year 7 b", "Year 8 a"),
        ("1-1", "1-2", "2-1"),
    ],
)
def test_school_years_in_the_names_of_parts(exam, names):
    exam.files({f"{name}.csv": marks(MATH[at:], "数学", 1101 + 100 * at) for at, name in enumerate(names)})
    apart, pooled = exam.refusal(names[2], "school years")
    cohorts = exam.read(**apart).column("cohort")
    assert [cohorts.count(cohort) for cohort in dict.fromkeys(cohorts)] == [11, 4]
    assert len(exam.read(**pooled).students) == 15


def test_school_years_in_a_column_of_each_part(exam):
    exam.files({"a.csv": "学年,氏名,数学|1,青木,40|1,井上,50", "b.csv": "学年,氏名,数学|2,上田,60|2,江口,70"})
    apart, pooled = exam.refusal("school years")
    assert (exam.read(**apart).column("cohort"), len(exam.read(**pooled).students)) == (["1", "1", "2", "2"], 4)


@pytest.mark.parametrize("names", [("2年1組", "2年2組"), ("令和7年_東", "2025年度 西")])
def test_names_that_hold_no_two_school_years(exam, names):
    exam.files({f"{name}.csv": marks(MATH[at:], "数学", 1101 + 100 * at) for at, name in enumerate(names)})
    assert len(exam.read().students) == 11


def two_classes(first, second):
    return {f"{first}.csv": marks(MATH, "数学"), f"{second}.csv": marks(JAPANESE, "数学", 1201)}


@pytest.mark.parametrize(
    "names",
    [
        ("1組_中間", "2組_期末"),
        ("1学期 1組", "2学期 2組"),
        ("第一次月考1班", "第二次月考2班"),
        ("東_6月", "西_9月"),
        ("2025年度 東", "2026年度 西"),
        ("Class A Midterm", "Class B Final"),
        ("Quiz 1 North", "Quiz 2 South"),
    ],
)
def test_classes_of_two_exams_are_not_pooled(exam, names):
    exam.files(two_classes(*names)).refusal("different exams", *names)
    assert len(exam.read(keep_parts=names[1]).students) == len(exam.read(cohort_by="sheet").students) == 12


@pytest.mark.parametrize(
    "names",
    [
        ("1組_1学期期末", "2組_前期末"),
        ("1組 6月30日", "2組 7月1日"),
        ("Class A", "Class B final"),
        ("Class A midterm", "Class B midterm final"),
        ("1組_集計", "2組"),
        ("North totals", "South totals"),
    ],
)
def test_classes_of_one_exam_under_unlike_names(exam, names):
    assert exam.files(two_classes(*names)).read().subject("数学") == MATH + JAPANESE


def test_a_title_or_a_worksheets_name_tells_of_another_exam(exam):
    exam.files({"1組.csv": "1学期中間考査|" + marks(MATH, "数学"), "2組.xlsx": {"期末": marks(JAPANESE, "数学", 1201)}})
    exam.refusal("2組.xlsx and 1組.csv are of different exams")


def test_subjects_of_two_exams_are_not_added_up_unless_each_has_both(exam):
    exam.files({"国語_中間.csv": marks(JAPANESE), "数学_期末.csv": marks(MATH)}).refusal("different exams")
    exam.files({"国語_期末.csv": marks(JAPANESE[::-1]), "数学_中間.csv": marks(MATH[::-1])})
    assert len(exam.read().reading.subjects) == 4


@pytest.mark.parametrize("retyped", [0, 10])
def test_a_class_that_still_has_the_marks_of_the_sheet_that_it_was_made_from(exam, retyped):
    points = [40 + at * 17 % 53 for at in range(30)]
    second = [*range(61, 61 + retyped), *points[retyped:]]
    exam.files({"1組.csv": marks(points, "数学"), "2組.csv": marks(second, "数学", 1201)})
    [kept] = exam.to_mend("2組.csv has the marks of 1組.csv in 数学")
    assert exam.read(**kept).subject("数学") == points + second


def test_classes_in_the_order_of_their_marks_agree_by_chance(exam):
    points = [10, 10, 9, 9, 8, 7, 7, 6, 4]
    assert len(exam.files({"1組.csv": marks(points), "2組.csv": marks(points, first=1201)}).read().students) == 18


def test_a_few_marks_out_of_five_agree_by_chance(exam):
    exam.files({"国語.csv": marks([3, 5, 3, 2, 4, 1, 3]), "数学.csv": marks([3, 5, 4, 2, 4, 1, 2])})
    assert exam.read().reading.subjects == ["国語", "数学"]


def test_a_subject_that_still_has_the_marks_of_another(exam):
    exam.files({"国語.csv": marks(JAPANESE, "国語"), "数学.csv": marks(JAPANESE, "数学")}).refusal("copy of 国語.csv")
    assert exam.read(keep_parts="数学").reading.subjects == ["国語", "数学"]


def test_a_class_whose_form_still_holds_zeros(exam):
    exam.files({"1組.csv": marks(MATH), "2組.csv": marks([0] * 6, first=1201)}).refusal("up to 0", full_marks="100")


@pytest.mark.parametrize("name", ["評定", "合計", "目標点", "数学_偏差値", "数学_前回", "1学期", "名簿", "Overall"])
def test_results_are_no_further_subject(exam, name):
    exam.workbook({"中間": marks(JAPANESE), "数学": marks(MATH), name: marks([41, 52, 63, 44, 55, 66])})
    assert exam.read(**exam.refusal(name)[0]).reading.subjects == ["中間", "数学"]
    assert len(exam.read(sheet="all", keep_parts=name).reading.subjects) == 3


def test_signs_of_an_elective_that_nearly_all_take(exam):
    points = [40 + at * 17 % 53 for at in range(30)]
    exam.files({"国語.csv": marks(points), "物理.csv": marks(points[:1:-1])})
    assert "so absent in 物理" in exam.read().warnings
    exam.files({"生物.csv": marks([50, 60], first=1129)})
    assert set(exam.refusal()[0]["electives"].split(",")) == {"物理", "生物"}
    assert exam.refusal("no row for 物理", electives="生物")[0] == {"electives": "生物,物理"}
    exam.files({"選択_化学.csv": marks(points[1:])})
    assert exam.refusal(leave_out="物理,生物")[0] == {"electives": "選択_化学"}


def test_a_class_that_is_only_on_the_roster(exam):
    roster = "学籍番号,組,氏名" + "".join(f"|{id},{id // 1107 + 1},生徒{id}" for id in range(1101, 1113))
    [absent] = exam.files({"名簿.csv": roster, "数学.csv": marks(MATH)}).to_mend("生徒1107")
    assert exam.read(**absent).subject("数学") == MATH + [None] * 6
    exam.files({"名簿.csv": roster + "".join(f"|{id},3,生徒{id}" for id in range(1301, 1306))}).refusal(
        "1301", **absent
    )


def test_a_hidden_worksheet_of_a_class(exam):
    tabs = {"1組": marks(MATH), "2組": marks(JAPANESE, first=1201), "hidden 計算": marks(MATH)}
    assert len(exam.workbook(tabs | {"hidden 1組 (2)": marks(MATH)}).read(sheet="all").students) == 12
    [flags] = exam.workbook(tabs | {"hidden 3組": marks(MATH[::-1], first=1301)}).refusal("3組 is hidden", sheet="all")
    assert len(exam.read(sheet="all", **flags).students) == 12


def test_an_unread_file_that_is_named_as_the_sheets_are(exam):
    assert (
        "1組_期末の講評.docx" in exam.files({"1組_期末.csv": marks(MATH), "1組_期末の講評.docx": "?"}).read().warnings
    )
    assert "時間割" in exam.files({"2年 時間割.pdf": "?"}).read().warnings
    exam.files({"2組_期末.pdf": "?"}).refusal("2組_期末.pdf")


def test_one_run_asks_about_every_part(exam):
    exam.files({"国語.csv": marks(["8o", *JAPANESE]), "数学.csv": marks(["7O", *MATH]), "理科.numbers": "?"})
    exam.files({"英語.csv": marks(MATH), "英語 (1).csv": marks(MATH)}).refusal("8o", "7O", "理科.numbers", "英語 (1)")


def test_the_likeliest_answers_are_offered_together(exam):
    exam.files({"国語.csv": marks(JAPANESE), "数学.csv": marks(MATH), "old/国語.csv": marks(MATH)})
    exam.files({"国語 (1).csv": marks(JAPANESE), "数学 (1).csv": marks(MATH)})
    assert exam.read(**exam.refusal()[0]).reading.subjects == ["国語", "数学"]


def test_a_folder_with_sheets_only_in_subfolders(exam):
    with pytest.raises(SourceMissing) as caught:
        exam.files({"north/1.csv": POINTS, "south/1.csv": HALVES.replace("50", "90")}).read()
    exam.source = caught.value.message.ways_out[0].flags["source"]
    assert len(exam.read().students) == 10


def test_flags_for_a_worksheet_that_is_not_read(exam):
    read = exam.workbook({"A": POINTS, "B": HALVES}).read(sheet="B", per_part="A: skip-rows=2")
    assert len(read.students) == 5
