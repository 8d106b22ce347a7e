"""What only workbooks have: worksheets, formulas, formats and merged cells."""

import datetime
import io

import pytest
import xlsxwriter

HEADER = ["id", "math", "art"]
ROWS = [HEADER, ["a", 50, 61], ["b", 0.1 + 0.2, None]]


def written(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        fill(sheet)
    return file.getvalue()


def test_a_table_away_from_the_corner_keeps_its_lines(sheets):
    shifted = [[], [None, "Spring test"], [], *([None, *row] for row in ROWS)]
    read = sheets.read(sheets.workbook(*shifted))
    assert (read.points, read.reading.header_line, read.reading.form) == ([[50, 61], [0.3, None]], 4, "xlsx, Sheet")
    assert read.reading.warnings == []
    sheets.refused(sheets.workbook(*shifted, [None, "c", 1, "#N/A"]), "line 7, column art")


@pytest.mark.parametrize(
    ("value", "words"),
    [("#DIV/0!", "#DIV/0!"), ("=B2+1", "no saved value"), (datetime.date(2025, 3, 5), "2025-03-05"), (True, "TRUE")],
)
def test_a_cell_that_is_no_mark_is_no_absence_either(sheets, value, words):
    sheets.refused(sheets.workbook(*ROWS, ["c", 1, value]), "line 4, column art", words)


def test_a_last_column_of_nothing_but_unsaved_formulas(sheets):
    book = sheets.workbook(["id", "math", "Robotics"], ["a", 1, "=Other!B2"], ["b", 2, "=Other!B3"])
    sheets.refused(book, "Robotics")
    sheets.refused(book, "no saved value", also_subjects="Robotics")
    assert sheets.read(sheets.workbook(["id", "math", "total"], ["a", 1, "=B2"])).subjects == ["math"]


def test_a_formulas_saved_value_is_read_unless_it_is_a_placeholder(sheets):
    assert sheets.read(written(lambda sheet: sheet.write_formula("C3", "=C2+1", value=62))).points[1] == [0.3, 62]
    sheets.refused(written(lambda sheet: sheet.write_formula("C3", "=C2+1")), "line 3", "no saved value")


def test_an_id_keeps_the_zeros_that_its_format_shows(sheets):
    def pad(sheet):
        sheet["A2"].number_format = "000"

    assert sheets.read(sheets.workbook(HEADER, [7, 1, 2], [12, 3, 5], edit=pad)).ids == ["007", "12"]


def test_a_merged_class_belongs_to_each_of_its_rows(sheets):
    def merge(sheet):
        for cells in ("A1:A2", "B1:B2", "C1:D1", "A3:A4"):
            sheet.merge_cells(cells)

    rows = [
        ["組", "氏名", "国語"],
        [None, None, "得点", "順位"],
        [1, "佐藤", 50, 2],
        [None, "鈴木", 60, 1],
        [2, "田中", 9, 3],
    ]
    read = sheets.read(sheets.workbook(*rows, edit=merge), group_by="組")
    assert (read.column("group"), read.subjects) == (["1", "1", "2"], ["国語"])


def test_scribbles_beside_the_table_are_left_alone(sheets):
    rows = [HEADER, ["a", 50, 61, None, "mean", 45], ["b", 40, 30]]
    assert sheets.read(sheets.workbook(*rows)).points == [[50, 61], [40, 30]]


def test_the_one_worksheet_with_numbers_is_chosen(sheets):
    def add(sheet):
        sheet.parent.create_sheet("Read me", 0).append(["Fill in the next sheet"])
        sheet.parent.create_sheet("Empty")
        hidden = sheet.parent.copy_worksheet(sheet)
        hidden.sheet_state = "hidden"

    read = sheets.read(sheets.workbook(*ROWS, edit=add))
    assert (read.reading.form, len(read.facts("worksheets_set_aside"))) == ("xlsx, Sheet", 1)


def test_several_worksheets_need_a_choice(sheets):
    def add(sheet):
        sheet.title = "May's test"
        sheet.parent.copy_worksheet(sheet)["B2"] = 99

    book = sheets.workbook(*ROWS, edit=add)
    assert sheets.as_advised(book, "May's test Copy").points[0] == [50, 61]
    assert sheets.read(book, sheet="May's test Copy").points[0] == [99, 61]
    sheets.refused(book, "no worksheet 'June'", sheet="June")
    sheets.refused("id,math\na,1\n", "no worksheets", sheet="June")


def test_damaged_workbooks_are_refused(sheets):
    sheets.refused(sheets.workbook(*ROWS)[:900], "damaged")
    sheets.refused(b"\xd0\xcf\x11\xe0" + bytes(600), "damaged")
    sheets.refused(sheets.workbook(), "is empty")
