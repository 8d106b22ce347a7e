"""What is made of several exams: a make-up's norms, the trend and a term."""

import pytest
from product import read_table
from scores.page.client import Client
from scores.page.sheets import OTHER_CLASSES, SHEET, column, workbook

from tasks.scores.page import formulas
from tasks.scores.page.notes import Recipe

MATH = "ID,Name,Math\ns1,Ava,40\ns2,Ben,60\n"


def add(client, **sheets):
    for name, sheet in sheets.items():
        client.get("")
        client.upload({f"{name}.csv": sheet})
    return client.get("")


def test_a_make_up_follows_its_exam_through_a_renaming_and_a_correction(client, shelf):
    add(client, June=MATH, Late="ID,Name,Math\ns3,Cleo,70\n")
    client.get("exams/Late/choices")
    client.make_slips(norms=str(shelf.exams()["June"].results))
    late = shelf.exams()["Late"].results
    assert column(late, "Math", "score") == ["70"]
    client.get("exams/June/")
    client.press("Rename", name="Finals")
    client.drop({"June.csv": MATH.replace("60", "80")})
    assert "has not been made" in client.get("exams/Late/results/slips.html").text
    client.make_slips()
    assert column(late, "Math", "score") == ["55"]
    client.get("")
    assert "worked out from it: Late" in client.press("Delete Finals").question


def test_the_order_of_a_trend_is_asked_once_and_remembered(client, shelf, start):
    def order():
        return list(dict.fromkeys(row["exam"] for row in read_table(shelf.trend / "trend.csv")))

    add(client, Oak=MATH, Elm=MATH.replace("40", "45"))
    asked = client.press("See the trend", exam=["Oak", "Elm"])
    assert asked.texts("//span[@class='name']") == ["Elm", "Oak"]
    assert "The trend is ready" in client.press("See the trend", place=["2", "1"]).text
    assert order() == ["Oak", "Elm"]
    client = Client.of(start())
    client.get("exams/Oak/")
    client.press("Rename", name="Yew")
    client.get("")
    client.press("See the trend", exam=["Elm", "Yew"])
    assert order() == ["Yew", "Elm"]
    assert "Ava" in client.follow("Open the trend").text
    shelf.exams()["Elm"].change({"slip_hide": "rank"})
    assert "has not been made" in client.reload().text


def test_an_answer_about_a_trend_can_be_taken_back(client, shelf):
    add(client, **{"1": MATH, "2": MATH})
    with shelf.noting() as notes:
        notes.trend, notes.trend_flags = ["1", "2"], {"match_by": "name"}
    assert "Match students by" in client.get("trend").text
    results = client.press("Take it back")
    assert "The trend is ready" in results.text and "match" not in results.command


def test_a_trend_that_was_spoiled_behind_the_pages_back_is_not_served(client, shelf):
    add(client, **{"1": MATH, "2": MATH})
    client.press("See the trend", exam=["1", "2"])
    (shelf.trend / "trend.html").write_text("<p>Spoiled")
    assert "has not been made" in client.follow("Open the trend").text
    client.press("See the trend")
    assert "Ava" in client.follow("Open the trend").text


def test_an_older_tab_does_not_undo_a_terms_weights(app, client, shelf):
    add(client, **{"1": MATH, "2": MATH})
    client.press("Work out a term's grade", exam=["1", "2"])
    client.press("Choose totals", name="Spring")
    (older_tab := Client.of(app)).get("terms/Spring")
    client.get("terms/Spring")
    client.press("Choose totals", weight=["40", "60"])
    assert "add up to 90%" in older_tab.press("Choose totals", weight=["20", "70"]).question
    assert "another tab" in older_tab.press("Choose totals", weight=["30", "70"]).question
    assert older_tab.screen.tree.xpath("//input[@name='weight']/@value") == ["40", "60"]
    assert shelf.terms()["Spring"].recipe().weights == {"1": "40", "2": "60"}
    older_tab.press("Choose totals", weight=["30", "70"])
    assert shelf.terms()["Spring"].recipe().weights == {"1": "30", "2": "70"}


def test_months_are_in_the_order_of_the_school_year(client):
    add(client, **dict.fromkeys(["1月", "9月", "11月"], MATH))
    assert "9月 → 11月 → 1月" in client.press("See the trend", exam=["1月", "9月", "11月"]).text


@pytest.mark.browser  # No browser, but too slow for `make test`.
def test_a_term_from_a_workbook_per_class_with_a_worksheet_per_exam(client, shelf):
    header = "学籍番号,氏名,国語,数学\n"
    first = {"中間": header + "11,青木,70,50\n12,井上,80,60\n", "期末": header + "11,青木,65,70\n12,井上,85,欠\n"}
    second = {"中間": header + "21,上田,60,90\n22,江口,55,41\n", "期末": header + "21,上田,75,80\n22,江口,50,46\n"}
    client.upload({"1組.xlsx": workbook(first), "2組.xlsx": workbook(second)})
    client.press("Make exams of: 中間, 期末")
    client.press("Work out a term's grade", exam=["期末", "中間"])
    assert "add up to 110%" in client.press("Choose totals", name="1学期", weight=["50", "60"]).question
    client.press("Choose totals", weight=["40", "６０"], estimate=["", "80"])
    scale = {"bands": "1", "bands:1:key": list("321"), "bands:1:floor": ["80", "60", ""]}
    client.make_slips(**scale, full_marks=["100", "", ""])
    term = shelf.terms()["1学期"].results / "1学期"
    assert column(term, "数学") == ["62", "53", "84", "44"]
    assert column(term, "数学", "band") == list("2131")
    assert column(term, "数学", "group_rank") == list("1212")
    assert "井上" in client.follow("Print the slips").text

    client.get("exams/中間/")
    corrected = workbook(first | {"期末": first["期末"].replace("欠", "100")})
    assert "replaced in these exams too: 期末" in client.drop({"1組.xlsx": corrected}).text
    client.press("Undo")
    assert [exam.files()["1組.xlsx"].read_bytes() != corrected for exam in shelf.exams().values()] == [True, True]
    client.drop({"1組.xlsx": corrected})
    client.press("Rename", name="中間考査")
    assert "has not been made" in client.get("exams/1学期/results/slips.html").text
    assert "53 → 84" in client.make_slips().text
    assert "井上" in client.press("Print only these").text
    client.get("")
    assert "worked out from it: 1学期" in client.press("Delete 期末").question


def test_a_make_up_on_a_worksheet_that_is_added_later_fills_its_absence(app, shelf):
    marks = "学籍番号,氏名,数学\n11,青木,50\n12,井上,欠\n13,上田,71\n"
    worksheets = {"中間": marks.replace("欠", "60"), "期末": marks}
    client = Client.of(app, "ja")
    client.drop({"1組.xlsx": workbook(worksheets)})
    client.press("それぞれテストにする")
    client.get("exams/中間/")
    client.drop({"1組.xlsx": workbook(worksheets | {"期末追試": "学籍番号,氏名,数学\n12,井上,64\n"})})
    assert "期末追試" in client.get("exams/期末/").question
    client.press("", within="//*[@role='alert']//form[input/@name='sheet']")
    client.press("成績票を作る")
    assert column(shelf.exams()["期末"].results, "数学") == ["50", "64", "71"]


def test_exams_out_of_other_full_marks_are_weighed_as_percentages(client, shelf):
    add(client, Quiz="ID,Name,Math (20)\ns1,Ava,10\ns2,Ben,20\n", Final=MATH.replace("Math", "Math (100)"))
    client.press("Work out a term's grade", exam=["Quiz", "Final"])
    client.make_slips(name="Spring")
    rows = read_table(shelf.terms()["Spring"].results / "Spring/deviation_scores.csv")
    assert [row["points"] for row in rows] == ["45", "80"]


def test_a_file_that_waits_in_an_exam_holds_up_its_trend(client):
    add(client, **{"1": SHEET, "2": SHEET})
    client.get("exams/2/")
    client.drop({"more.csv": OTHER_CLASSES})
    client.get("")
    assert "2: you have yet to say what more.csv is" in client.press("See the trend", exam=["1", "2"]).question


def test_an_estimate_is_a_share_of_the_weighted_mean_of_the_other_exams():
    recipe = Recipe({"A": "20", "B": "30", "1-3": "50"}, {"1-3": "80"}, rounds=False)
    assert formulas.term_formula(recipe) == '20%*A + 30%*B + 50%*ifabsent("1-3", 80%*(20*A + 30*B)/50)'


@pytest.mark.parametrize("subjects", [("Quiz 1", "Q2"), ('a"b', "c, d (1)"), ("x+y", "1*percent(z)")])
def test_groups_are_read_back_whatever_their_subjects_are_called(subjects):
    groups = [formulas.Group("40", "1", subjects), formulas.Group("60", "", subjects)]
    assert formulas.course_groups(formulas.course_formula(groups), subjects) == groups
    assert formulas.course_groups(formulas.course_formula(groups) + "+5", subjects) == []
