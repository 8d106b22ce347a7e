"""From dropped files to printed slips, in Chromium against a real `tallyflow open`."""

import io
import os
import unicodedata
from pathlib import Path

import pytest
from browser import chromium  # noqa: F401
from product import SAMPLES, wait_until
from scores.page.sheets import ANSWERS, OTHER_CLASSES, SHEET, workbook

pytestmark = pytest.mark.browser

WORDS = {
    "ja": {
        "exam": "期末",
        "header": "生徒番号,クラス,氏名,国語,数学",
        "names": ["安藤", "井上", "上田", "江藤", "小川", "加藤"],
        "ill": "入院",
        "absence": "欠席",
        "choose": "合計や評価などを設定する",
        "school": "学校名",
        "saved": "保存しました",
        "make": "成績票を作る",
        "print": "成績票を印刷する",
        "reprint": "変わった成績票だけ印刷する",
    },
    "en": {
        "exam": "Finals",
        "header": "Student ID,Class,Name,English,Math",
        "names": ["Abbott", "Baker", "Chen", "Diaz", "Evans", "Fisher"],
        "ill": "hospital",
        "absence": "absence",
        "choose": "Choose totals, bands and more",
        "school": "School",
        "saved": "Saved",
        "make": "Make the slips",
        "print": "Print the slips",
        "reprint": "Print only these slips",
    },
}


@pytest.fixture
def visit(chromium, address):  # noqa: F811
    """Opens the page in a browser of that language. No tab may log an error, or ask for anything from elsewhere."""
    contexts, errors, requests = [], [], []

    def open_page(language):
        contexts.append(context := chromium.new_context(locale=language))
        context.set_default_timeout(90_000)
        context.add_init_script("print = () => (window.printed = true)")  # No dialog opens in a headless browser.
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        (page := context.new_page()).goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
    assert [url for url in requests if not url.startswith(address)] == []


def drop(page, *paths):
    """As from a file manager."""
    browser = page.context.new_cdp_session(page)
    dragged = {"x": 300, "y": 200, "data": {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}}
    page.wait_for_load_state()
    with page.expect_navigation():
        for moment in ("dragEnter", "dragOver", "drop"):
            browser.send("Input.dispatchDragEvent", {"type": moment, **dragged})


def printed(page, button):
    """The text of each page of the PDF."""
    from pypdf import PdfReader

    with page.expect_popup() as popup:
        page.get_by_text(button).click()
    popup.value.wait_for_selector("article")
    popup.value.wait_for_function("() => window.printed")
    pages = PdfReader(io.BytesIO(popup.value.pdf(prefer_css_page_size=True))).pages
    return [unicodedata.normalize("NFKC", each.extract_text()) for each in pages]


def tab_to(page, text):
    for _ in range(60):
        if page.evaluate(
            "text => document.activeElement.matches('a, button') && document.activeElement.innerText.includes(text)",
            text,
        ):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {text}")


@pytest.mark.parametrize("language", WORDS)
def test_from_dropped_files_through_a_refusal_and_a_correction_to_a_pdf(visit, product, language):
    words, page = WORDS[language], visit(language)
    names, marks = words["names"], [(50, 80), (70, 60), (65, 72), (41, 45), (90, words["ill"]), (58, 66)]

    def sheet(group):
        rows = [f"S{n},{group},{names[n]},{marks[n][0]},{marks[n][1]}" for n in range(6) if n // 3 + 1 == group]
        return product.write(f"{words['exam']}_{group}.csv", "\n".join([words["header"], *rows]))

    drop(page, sheet(1), sheet(2))
    assert page.locator("td.refused").inner_text() == words["ill"]
    page.get_by_role("button", name=words["absence"]).click()
    page.get_by_role("link", name=words["choose"]).click()
    page.get_by_role("textbox", name=words["school"], exact=True).fill("Hillside")
    page.keyboard.press("Tab")
    page.get_by_text(f"✓ {words['saved']}").wait_for()
    page.reload()
    page.get_by_role("button", name=words["make"]).click()
    slips = printed(page, words["print"])
    assert [[name for name in names if name in slip] for slip in slips] == [[name] for name in names]
    assert all("Hillside" in slip and words["exam"] in slip for slip in slips)

    # Two students' marks were swapped, so no average moves and nobody else's slip changes.
    marks[0], marks[1] = marks[1], marks[0]
    drop(page, sheet(1))
    page.get_by_role("button", name=words["make"]).click()
    slips = printed(page, words["reprint"])
    assert [[name for name in names if name in slip] for slip in slips] == [[name] for name in names[:2]]


@pytest.mark.parametrize(
    ("answers", "is_absent"),
    [
        (["If each is a subject that only some take: Art", "To add up what they took"], False),
        (["If they were all absent: Art"], True),
    ],
)
def test_a_subject_whose_sheet_lacks_many_students_is_settled_by_a_button(visit, product, answers, is_absent):
    def sheet(subject, students):
        rows = [f"S{n},Pupil {n},{40 + n * len(subject)}" for n in range(students)]
        return product.write(f"June/{subject}.csv", "\n".join([f"Student ID,Name,{subject}", *rows]))

    drop(page := visit("en"), sheet("Math", 12), sheet("Art", 7))
    assert "no row for Art" in page.get_by_role("alert").inner_text()
    for answer in answers:
        page.get_by_role("button", name=answer, exact=True).click()
    page.get_by_placeholder("Autumn finals").fill("June")
    page.get_by_role("button", name="Make the slips").click()
    slips = printed(page, "Print the slips")
    assert ["Absent" in slip for slip in slips] == [False] * 7 + [is_absent] * 5


def test_the_sample_by_keyboard_alone_in_a_language_that_was_switched_to(visit):
    page = visit("en")
    for text in ("中文", "试用示例"):
        with page.expect_navigation():
            tab_to(page, text)
    tab_to(page, "化学")
    with page.expect_navigation():
        tab_to(page, "不使用此列")
    assert page.locator("dd").last.inner_text() == "语文、数学、英语、物理"
    tab_to(page, "生成成绩单")
    page.get_by_text("成绩单已生成").wait_for()
    with page.expect_download() as download:
        tab_to(page, "Excel")
    assert download.value.path().read_bytes().startswith(b"PK")


def test_a_trend_of_chosen_exams_and_a_deletion_fit_a_phone(visit):
    page = visit("en")
    page.set_viewport_size({"width": 375, "height": 700})
    home, exams = page.url, sorted((SAMPLES / "exams").glob("*.csv"))

    def fits():
        return page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")

    for exam in exams:
        with page.expect_navigation():
            page.get_by_label("Choose files").set_input_files(exam)
        assert fits()
        page.get_by_role("link", name="Choose").click()
        assert fits()
        page.goto(home)
    for exam in (exams[0], exams[2]):
        page.get_by_label(f"Tick {exam.stem}").check()
    page.get_by_role("button", name="See the trend").click()
    with page.expect_popup() as trend:
        page.get_by_role("link", name="Open the trend").click()
    assert [exam.stem in trend.value.inner_text("body") for exam in exams] == [True, False, True]
    page.goto(home)
    assert fits()
    page.get_by_role("button", name=f"Delete {exams[0].stem}").click()
    page.get_by_text("is now in the bin").wait_for()
    assert page.locator("a.name").count() == 2


def test_a_name_that_was_typed_is_kept_by_going_on(visit, product):
    sheets = [product.write(f"{name}.csv", f"Name,{name}\nAva,50\nBen,70\nCleo,65\n") for name in ("Math", "English")]
    drop(page := visit("en"), *sheets)
    page.get_by_label("What is this exam called?").fill("Finals")
    page.get_by_role("button", name="Make the slips").click()
    assert all("Finals" in slip for slip in printed(page, "Print the slips"))


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def test_folders_and_files_dropped_together_are_all_taken_or_named(visit, product):
    product.write("June/Math.csv", "Name,Math\nAva,50\nBen,70\nCleo,65\n")
    product.write("June/English.csv", "Name,English\nBen,60\nAva,80\nCleo,70\n")
    product.write("June/~$Math.xlsx", "Excel's lock")
    product.write("July/9A.csv", SHEET)
    product.write("July/9B.numbers", "as Numbers saves it")
    product.write("July/late/9C.csv", OTHER_CLASSES)
    drop(page := visit("en"), product.write("May.csv", SHEET), product.home / "June", product.home / "July")
    assert sorted(page.locator("a.name").all_inner_texts()) == ["July", "June", "May"]
    page.locator("li", has_text="July").get_by_text("Has a question").wait_for()
    home = page.url
    page.get_by_role("link", name="June").click()
    assert page.locator("dd").all_inner_texts() == ["3", "English, Math"]
    page.goto(home + "exams/July/")
    asked = " ".join(page.get_by_role("alert").all_inner_texts())
    assert "late 9C.csv" in asked and "9B.numbers" in asked


def test_a_drop_never_destroys(visit, product):
    page = visit("en")
    page.get_by_role("button", name="Try the sample").dblclick()
    page.get_by_role("button", name="Make the slips").click()
    page.get_by_text("The slips are ready").wait_for()
    [sheet] = (product.home / "exams").glob("*/*.csv")
    marks = sheet.read_bytes()
    drop(page, product.write(sheet.name, ""))
    assert "it is empty" in page.get_by_role("alert").inner_text() and sheet.read_bytes() == marks
    page.get_by_role("link", name="日本語").click()
    page.get_by_role("link", name="English").click()

    drop(page, product.write("fixed.csv", SHEET))
    page.get_by_role("link", name="Print").click()
    assert "fixed.csv" in page.get_by_role("alert").inner_text()
    page.get_by_role("alert").get_by_role("link").click()
    press(page, "It replaces")
    assert sheet.read_text() == SHEET
    press(page, "Undo")
    assert sheet.read_bytes() == marks


def test_what_she_chose_is_what_is_printed(visit, product):
    from playwright.sync_api import expect

    drop(page := visit("en"), product.write("June.csv", SHEET))
    page.get_by_role("link", name="Choose totals").click()
    (other_tab := page.context.new_page()).goto(page.url)

    # Each save is held up, so that she clicks and goes on while one is under way.
    held = []
    page.route("**/choices/*", lambda route: held.append(route))
    rank = page.get_by_label("Rank", exact=True)
    for _ in range(3):
        rank.click()
    page.get_by_role("link", name="Print").click()
    with page.expect_navigation():
        for _ in range(3):
            while not held:
                page.wait_for_timeout(20)
            held.pop().continue_()

    other_tab.get_by_label("Chart", exact=True).uncheck()
    expect(other_tab.get_by_label("Rank", exact=True)).not_to_be_checked()
    other_tab.get_by_role("textbox", name="Pass mark").fill("half")
    other_tab.get_by_role("link", name="Print").click()
    other_tab.get_by_text("check your choice of “Pass mark”").wait_for()
    other_tab.get_by_role("link", name="Change the choices").click()
    other_tab.get_by_role("textbox", name="Pass mark").fill("平均点÷2")
    other_tab.get_by_role("button", name="Make the slips").click()
    slips = printed(other_tab, "Print the slips")
    assert len(slips) == 4 and not any("Rank" in slip for slip in slips)


def test_a_japanese_term_from_workbooks_to_the_class_lists(visit, product):
    header = "学籍番号,氏名,国語,数学\n"
    first = {"中間": header + "11,青木,70,50\n12,井上,80,60\n", "期末": header + "11,青木,65,70\n12,井上,85,欠\n"}
    second = {"中間": header + "21,上田,60,90\n22,江口,55,41\n", "期末": header + "21,上田,75,80\n22,江口,50,46\n"}
    page = visit("ja")
    drop(page, product.write("1組.xlsx", workbook(first)), product.write("2組.xlsx", workbook(second)))
    press(page, "それぞれテストにする")
    for exam in ("中間", "期末"):
        page.get_by_label(f"{exam} を選ぶ").check()
    press(page, "学期の成績を出す")
    typed = {"学期の名前": "1学期", "中間 の比重": "40", "期末 の比重": "60", "期末 の見込み点": "80"}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    press(page, "合計や評価などを設定する")
    page.get_by_label("全教科共通").fill("100")
    page.get_by_label("段階評価を付ける").check()
    page.get_by_label("下限は得点率").first.check()
    page.get_by_role("button", name="成績票を作る").click()
    slips = printed(page, "成績票を印刷する")
    assert "井上" in slips[1] and "53" in slips[1] and "1学期" in slips[1]
    with page.expect_popup() as lists:
        page.get_by_role("link", name="成績一覧表を開く").click()
    assert "江口" in lists.value.inner_text("body")


def test_a_key_is_typed_by_keyboard(visit, product):
    drop(page := visit("en"), product.write("Mock.csv", ANSWERS))
    page.get_by_role("link", name="Type or drop the answer key").first.click()
    for item, answer in {"Q1": "b", "Q2": "Ｄ"}.items():
        page.get_by_label(f"{item} Right answer").fill(answer)
    press(page, "Mark with this key")
    assert page.locator("tr.refused input[name=item]").input_value() == "Q3"
    page.get_by_label("Q3 Right answer").fill("A")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.locator("dd").first.inner_text() == "4"


MATH = "ID,Name,Math\ns1,Ava,40\ns2,Ben,60\n"


def test_a_make_up_follows_its_exam_through_a_renaming_and_a_correction(visit, product):
    product.write("exams/June.csv", MATH)
    product.write("exams/Late.csv", "ID,Name,Math\ns3,Cleo,74\n")
    home = (page := visit("en")).url
    page.goto(home + "exams/Late/choices")
    page.get_by_text("More choices").click()
    page.get_by_role("radio", name="June").check()
    page.get_by_text("✓ Saved").wait_for()
    page.goto(home + "exams/June/")
    page.get_by_role("button", name="Rename").click()
    page.get_by_label("Name of the exam").fill("Finals")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    drop(page, product.write("June.csv", MATH.replace("60", "80")))
    page.goto(home)
    press(page, "Delete Finals")
    assert "worked out from it: Late" in page.get_by_role("alert").inner_text()
    page.goto(home + "exams/Late/results")
    press(page, "Make the slips")
    [slip] = printed(page, "Print the slips")
    assert "57.0" in slip  # 50 + 10 * (74 - 60) / 20


def test_her_order_of_a_trend_is_remembered(visit, product):
    for name in ("Elm", "Oak"):
        product.write(f"exams/{name}.csv", MATH)
    home = (page := visit("en")).url
    for is_asked in (True, False):
        page.goto(home)
        for name in ("Elm", "Oak"):
            page.get_by_label(f"Tick {name}").check()
        press(page, "See the trend")
        if is_asked:
            page.get_by_label("Elm").fill("3")
            press(page, "See the trend")
        page.get_by_text("Oak → Elm").wait_for()


def test_a_workbook_of_classes_shows_its_bad_cell_and_is_printed_by_class(visit, product):
    classes = {"1組": "氏名,数学\n青木,50\n井上,70\n上田,61\n", "2組": "氏名,数学\n江口,7o\n小川,40\n加藤,55\n"}
    drop(page := visit("ja"), product.write("期末.xlsx", workbook(classes)))
    assert page.locator("td.refused").inner_text() == "7o"
    drop(page, product.write("期末.xlsx", workbook(classes | {"2組": classes["2組"].replace("7o", "70")})))
    with page.expect_navigation():
        page.locator("[role=alert] form:has(input[value=all]) button").first.click()
    page.get_by_role("link", name=WORDS["ja"]["choose"]).click()
    page.locator("[name=group_by]").uncheck()
    page.locator("[name=slips_by][value=group]").check()
    page.get_by_role("button", name=WORDS["ja"]["make"]).click()
    slips = printed(page, "2組 を印刷")
    assert len(slips) == 3 and "江口" in slips[0] and all("2組" in slip for slip in slips)


@pytest.fixture
def pdf_browser(product):
    """Where the page's runs look for the browser that prints PDFs. Nothing is there until a test writes it."""
    product.env["TALLYFLOW_BROWSER"] = str(product.home / "browser")
    return product.home / "browser"


def test_slips_are_reached_past_a_browser_that_is_missing_or_hangs(pdf_browser, visit, product):
    drop(page := visit("en"), product.write("June.csv", SHEET))
    page.get_by_role("link", name="Choose totals").click()
    page.locator("[name=pdf]").check()
    page.get_by_role("button", name="Make the slips").click()
    assert "browser" in page.get_by_role("alert").inner_text()

    pid = product.home / "pid"
    pdf_browser.write_text(f"#!/bin/sh\ntrap '' TERM\necho $$ > {pid}\nexec sleep 300\n")
    pdf_browser.chmod(0o755)
    press(page, "Try again")
    hanging = Path("/proc", wait_until(lambda: pid.exists() and pid.read_text().strip()), "cwd")
    assert hanging.exists()
    press(page, "Cancel")
    wait_until(lambda: not hanging.exists(), 10)
    press(page, "Go on without PDF")
    assert len(printed(page, "Print the slips")) == 4


@pytest.fixture
def scripts_as_plain_text(product):
    """The server starts with the types that Windows' registry has on some machines."""
    stand_in = "import mimetypes\nfor kind in ('.js', '.css'):\n    mimetypes.add_type('text/plain', kind)\n"
    folders = [product.write("site/sitecustomize.py", stand_in).parent, product.env.get("PYTHONPATH")]
    product.env["PYTHONPATH"] = os.pathsep.join(map(str, filter(None, folders)))


def test_choosing_a_file_works_whatever_types_the_system_has(scripts_as_plain_text, visit, product):
    with (page := visit("en")).expect_navigation():
        page.get_by_label("Choose files").set_input_files(product.write("June.csv", SHEET))
    assert page.locator("dd").first.inner_text() == "4"


def test_a_choice_that_cannot_be_saved_does_not_look_chosen(visit, product):
    drop(page := visit("en"), product.write("June.csv", SHEET))
    page.get_by_role("link", name="Choose totals").click()
    (product.home / "exams/.draft").mkdir()  # Where the settings file is written first.
    with page.expect_navigation():
        page.get_by_label("Rank", exact=True).click()
    page.get_by_text("cannot be used").wait_for()
    assert page.get_by_label("Rank", exact=True).is_checked()
