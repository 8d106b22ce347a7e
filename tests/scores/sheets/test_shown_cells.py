"""A cell means what it shows, in xlsx, xls, xlsb and ods alike."""

import io
import shutil
import struct
import subprocess
import zipfile

import pytest
import xlsxwriter
import xlwt
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table
from scores.sheets.writers import cells_of, ods, ods_row, xls, xlsb, xlsx
from xlsxwriter.utility import xl_range

from tasks.core.storage import locate
from tasks.scores.options import SheetOptions
from tasks.scores.sheets.files import SheetFile
from tasks.scores.sheets.files.workbooks.number_formats import changes_meaning, formatted
from tasks.scores.sheets.grid import Body, Rows
from tasks.scores.sheets.questions import Questions, Refusal

SHOWN = [
    (0.625, "0%", "62.5%"),
    (0.07, "0.00%", "7%"),
    (-0.5, "0%;[Red]\\(0%\\)", "-50%"),
    (62, '0"%"', "62%"),
    (0, '0;-0;"欠"', "欠"),
    (5, '0;-0;"欠"', "5"),
    (-1, '[=-1]"absent";General', "absent"),
    (59.5, '[>=60]"pass";"fail"', "fail"),
    (0, "0;-0;;@", "0"),
    (0, "#", "0"),
    (7, "000", "007"),
    (101, '"A"000', "A101"),
    (240017, '00"-"0000', "24-0017"),
    (72.46, '0.0"点"', "72.46点"),
    (8, '0"/10"', "8 / 10"),
    (65, '"("0")"', "(65)"),
    (-3, '0;"▲ "0', "-3"),
    (1234.5, "#,##0", "1234.5"),
    (72000, "0,", "72"),
    (0, '_(* #,##0_);_(* \\(#,##0\\);_(* "-"_);_(@_)', "0"),
    (0, '_-* #,##0.00_-;\\-* #,##0.00_-;_-* "-"??_-;_-@_-', "0"),
    (1.5, "# ?/?", "1.5"),
    (1200, "0.00E+00", "1200"),
    (12, "@", "12"),
]
ROWS = [["id", "math", "art", "music"], ["a", 50, 61, 70], ["b", 40, None, 75], ["c", 45, 80, 90]]


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")

    def converted(content, given, to):
        (folder / f"in.{given}").write_bytes(content)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [shutil.which("soffice"), profile, "--headless", "--convert-to", to, f"in.{given}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return (folder / f"in.{to}").read_bytes()

    return converted


# LibreOffice makes the ods from our xlsb, and so also confirms that the xlsb says what it is meant to.
CONVERTED = {"LibreOffice ods": (xlsb, "xlsb", "ods"), "LibreOffice xls": (xlsx, "xlsx", "xls")}


@pytest.fixture(params=["xlsx", "xls", "xlsb", *(pytest.param(name, marks=pytest.mark.browser) for name in CONVERTED)])
def saved(request, libreoffice):
    if request.param not in CONVERTED:
        return {"xlsx": xlsx, "xls": xls, "xlsb": xlsb}[request.param]
    write, given, to = CONVERTED[request.param]
    return lambda *rows, **changes: libreoffice(write(*rows, **changes), given, to)


def grid_of(sheets, content):
    return SheetFile(locate(sheets.save(content))).grid(SheetOptions())


def test_a_format_gives_scale_and_words_and_never_rounds(sheets, saved):
    grid = grid_of(sheets, saved([[code, (number, code)] for number, code, _ in SHOWN]))
    assert [(row.cell(0), row.cell(1)) for row in grid.head] == [(code, shown) for _, code, shown in SHOWN]


@pytest.mark.parametrize("code", ["General", "0.0_ ", "#,##0.00_);[Red]\\(#,##0.00\\)", "yyyy\\-mm\\-dd", "[h]:mm"])
def test_everyday_formats_need_no_second_look(code):
    assert not changes_meaning(code)


def test_the_users_decimal_mark_is_used():
    assert formatted(0.625, "0%", ",") == "62,5%"


def test_percent_cells_are_scored_as_in_text(sheets, saved):
    rows = [["id", "math", "art"], ["a", 50, (0.624, "0%")], ["b", 40, (0.9, "0%")]]
    assert sheets.read(saved(rows)).points == [[50, 62.4], [40, 90]]


def read_and_asked(sheets, content, **flags):
    """The grid once its body is read, the rows, and each question's kind with its lines."""
    options, body = SheetOptions.of(flags), Body(1, 4, marks=(1, 2, 3))
    grid, questions = SheetFile(locate(sheets.save(content))).grid(options), Questions(options)
    [(_, rows)] = grid.read_body(body, Rows.as_list, map, lambda *_: None)
    grid.ask(body, questions)
    try:
        questions.refuse_if_any()
    except Refusal as refusal:
        lines = {one.kind: [cause.place.line for cause in one.details] for one in refusal.message.details}
        return grid, rows, {kind: [line for line in found if line] for kind, found in lines.items()}
    return grid, rows, {}


def test_a_number_that_its_format_hides_is_asked_about(sheets, saved):
    book = saved([*ROWS, ["d", (0, "0;-0;"), 70, 60], ["e", 0, (55, ";;;"), 60]])
    grid, rows, asked = read_and_asked(sheets, book)
    assert [row.cells[1:3] for row in rows[3:]] == [["0", "70"], ["0", "55"]]
    assert (grid.unshown_zero_lines, asked) == ({5}, {"unshown_zero": [5], "unshown_number": [6]})
    assert read_and_asked(sheets, book, absent="0", keep_rows="6")[2] == {}


def test_each_answer_about_an_unshown_zero_gives_its_figures(sheets):
    book = xlsx([*ROWS, ["d", (0, "0;-0;"), 70, 60]])
    sheets.refused(book, "line 5", "--keep-rows 5", "--absent 0")
    assert sheets.read(book, keep_rows="5").points[3] == [0, 70, 60]
    assert sheets.read(book, absent="0").points[3] == [None, 70, 60]


def test_what_the_teacher_does_not_see_is_known(sheets, saved):
    grid, rows, _ = read_and_asked(sheets, saved([*ROWS, ["d", 0, 70, 60], [0, 1, 2, 3]], hide=True))
    assert (grid.hidden_columns, grid.hidden_lines) == ({3}, {3})
    assert (grid.struck_lines, grid.unshown_zero_lines, rows[2].cells) == ({4}, {5}, ["c", "45", "80", "90"])


ZEROS = [ROWS[0], ["a", 0, 61, 70], ["b", 40, 0, 75], ROWS[3]]
UNSEEN = [
    {"font_color": "#FFFFFF"},
    {"font_color": "#FFFFFF", "bg_color": "#FFFFFF"},
    {"font_color": "#FFFFFF", "num_format": "0%"},
    {"font_color": "#FFFFCC"},
    {"font_color": "#808080", "bg_color": "#808080"},
    {"num_format": ";;;"},
    {"num_format": "0;-0;[White]0"},
    {"font_strikeout": True},
]
SEEN = [{"font_color": "#FFFFFF", "bg_color": "#FF0000"}, {"font_color": "#FF0000"}, {"bg_color": "#FFFFCC"}]
LOOKS = [(look, is_conditional) for look in UNSEEN + SEEN for is_conditional in (False, True)]


def a_worksheet_per_look():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for number, (look, is_conditional) in enumerate(LOOKS):
            sheet, form = book.add_worksheet(str(number)), book.add_format(look)
            for line, row in enumerate(ZEROS):
                sheet.write_row(line, 0, row)
            if is_conditional:
                sheet.conditional_format("C2:D9", {"type": "cell", "criteria": "==", "value": 0, "format": form})
            else:
                sheet.write("C3", 0, form)
    return file.getvalue()


def doubted_lines(sheets, content, **flags):
    grid = read_and_asked(sheets, content, **flags)[0]
    return grid.unshown_zero_lines | grid.struck_lines


@pytest.mark.parametrize("form", ["xlsx", *(pytest.param(form, marks=pytest.mark.browser) for form in ("ods", "xls"))])
def test_a_zero_that_its_colour_or_a_conditional_format_hides(sheets, libreoffice, form):
    book = a_worksheet_per_look() if form == "xlsx" else libreoffice(a_worksheet_per_look(), "xlsx", form)
    for number, (look, is_conditional) in enumerate(LOOKS):
        # LibreOffice writes no conditional number format to xls, so there the 0 shows.
        shows = look in SEEN or (form == "xls" and is_conditional and list(look) == ["num_format"])
        assert doubted_lines(sheets, book, sheet=str(number)) == (set() if shows else {3}), (look, is_conditional)


@pytest.mark.parametrize("form", ["xlsx", pytest.param("ods", marks=pytest.mark.browser)])
def test_a_white_mark_is_seen_on_a_scale_of_colours(sheets, libreoffice, form):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for sheet in map(book.add_worksheet, ["plain", "scale"]):
            sheet.write_row("A1", ROWS[0])
            sheet.write_row("A2", ROWS[1], book.add_format(UNSEEN[0]))
        sheet.conditional_format("B2:D9", {"type": "3_color_scale"})
    content = file.getvalue() if form == "xlsx" else libreoffice(file.getvalue(), "xlsx", form)
    assert read_and_asked(sheets, content, sheet="plain")[2] == {"unshown_number": [2]}
    assert read_and_asked(sheets, content, sheet="scale")[2] == {}


@pytest.mark.parametrize(("look", "is_conditional"), LOOKS)
def test_the_same_in_xlsb(sheets, look, is_conditional):
    book = xlsb(ZEROS, look=look, is_conditional=is_conditional)
    assert doubted_lines(sheets, book) == (set() if look in SEEN else {3})


@pytest.mark.browser
@pytest.mark.parametrize(("look", "lines"), [(UNSEEN[4], {3}), (SEEN[0], set())])
@pytest.mark.parametrize("is_conditional", [False, True])
def test_libreoffice_sees_those_colours_in_our_xlsb(sheets, libreoffice, look, lines, is_conditional):
    book = libreoffice(xlsb(ZEROS, look=look, is_conditional=is_conditional), "xlsb", "ods")
    assert doubted_lines(sheets, book) == lines


@pytest.mark.parametrize(("code", "lines"), [(";;;", {3}), ("0.0", set())])
def test_a_conditional_number_format_in_xls(sheets, code, lines):
    assert doubted_lines(sheets, xls(ZEROS, code=code)) == lines


def test_styles_with_no_space_between_attributes(sheets):
    good = zipfile.ZipFile(io.BytesIO(xlsx([ROWS[0], ["a", (0.5, "0%"), 1, 2]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b'" fontId', b'"fontId'))
    assert grid_of(sheets, file.getvalue()).head[1].cells == ["a", "50%", "1", "2"]


def test_a_merged_mark_belongs_to_each_student(sheets, saved):
    grid, rows, asked = read_and_asked(sheets, saved(ROWS, merge=(1, 2, 2, 2)))
    assert ([row.cell(2) for row in rows], asked) == (["61", "61", "80"], {})
    assert [note.facts for note in grid.notes] == [{"lines": ["3"]}]


def test_a_mark_merged_across_subjects_is_asked_about(sheets, saved):
    book = saved(ROWS, merge=(2, 2, 1, 2))
    assert read_and_asked(sheets, book)[2] == {"merged_subjects": [3]}
    assert read_and_asked(sheets, book, keep_rows="3")[1][1].cells == ["b", "40", "40", "75"]


def test_an_absence_merged_across_subjects_holds_for_each(sheets, saved):
    book = saved([*ROWS, ["d", "absent"]], merge=(4, 4, 1, 3))
    assert sheets.read(book).facts("merged_marks") == []
    assert sheets.read(book).exact == sheets.read(saved([*ROWS, ["d", *["absent"] * 3]])).exact


@pytest.mark.browser
def test_a_formula_whose_text_libreoffice_saves_as_zero(sheets, libreoffice):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, tenths = book.add_worksheet(), book.add_format({"num_format": "0.0"})
        sheet.write_row(0, 0, ROWS[0])
        for line, formula in enumerate(['=IF(B2=0,"absent",B2)', "=B3*2", "=SUM(B4:B4)", "=C2"], 1):
            sheet.write_row(line, 0, [f"s{line}", 0])
            sheet.write_formula(line, 2, formula, tenths, "")
    assert read_and_asked(sheets, libreoffice(file.getvalue(), "xlsx", "xls"))[2] == {"doubtful_zero": [2, 5]}
    _, rows, asked = read_and_asked(sheets, libreoffice(file.getvalue(), "xlsx", "ods"))
    assert ([row.cell(2) for row in rows], asked) == (["absent", "0", "0", "absent"], {})


READ = {
    "=SUM(B2:C2)": ["B2:C2"],
    '=IF($B$2="A1",LOG10(C3),8+25)': ["B2", "C3"],
    "=VLOOKUP(A5,'Other one'!$A$1:$C$9,2)+Other!B2": ["A5"],
    "=S!B3*2": ["B3"],
    "=8+25": [],
}


@pytest.mark.parametrize("form", ["xlsx", *(pytest.param(form, marks=pytest.mark.browser) for form in ("ods", "xls"))])
def test_the_cells_that_a_formula_reads(sheets, libreoffice, form):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, *_ = map(book.add_worksheet, ["S", "Other", "Other one"])
        sheet.write_column("B1", range(30))
        sheet.write_column("F1", READ)
        sheet.write_column("G1", [f"=B{line}*B$1" for line in range(1, 31)])  # LibreOffice shares these in xls.
        sheet.write("H1", "=MAX(B:B)")
        sheet.write("H601", "=B1")
    content = file.getvalue() if form == "xlsx" else libreoffice(file.getvalue(), "xlsx", form)
    formulas = grid_of(sheets, content).formulas
    assert [spelled(formulas[line, 5]) for line in range(1, 6)] == list(READ.values())
    assert (spelled(formulas[30, 6]), len(formulas)) == (["B30", "B1"], 36)
    [(lines, columns)] = formulas[1, 7]
    assert (lines.start, 60_000 in lines, columns) == (1, True, range(1, 2))


def spelled(areas):
    return [xl_range(lines[0] - 1, columns[0], lines[-1] - 1, columns[-1]) for lines, columns in areas]


def test_shared_formulas_and_tables_in_xlsx(sheets):
    def add(sheet):
        sheet.add_table(Table(displayName="Marks", ref="A1:D4"))
        sheet["F2"], sheet["F3"] = "=SUM(Marks[[#This Row],[math]:[art]])", "=MAX(Marks[music])"
        sheet["G2"], sheet["H4"] = (ArrayFormula("G2:H4", text) for text in ("=B2+$C2+D$2", "="))

    good = zipfile.ZipFile(io.BytesIO(sheets.workbook(*ROWS, edit=add)))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        for name in good.namelist():
            book.writestr(name, good.read(name).replace(b't="array"', b't="shared" si="0"'))
    formulas = grid_of(sheets, file.getvalue()).formulas
    assert list(map(spelled, formulas.values())) == [["B2:C2"], ["B2", "C2", "D2"], ["D2:D4"], ["C4", "C4", "E2"]]


def test_an_xls_formula_that_was_never_worked_out_is_no_absence(sheets):
    book = xls([*ROWS, ["d", 1, xlwt.Formula("B5+1"), 3]])
    sheets.refused(book, "line 5", "no saved value")
    # As Apache POI saves it: with 0, and the flag that asks for it to be worked out on opening.
    book = book.replace(b"\x03\0\0\0\0\0\xff\xff\0", bytes(8) + b"\x02")
    assert read_and_asked(sheets, book)[2] == {"doubtful_zero": [5]}


def test_ods_styles_hidden_parts_and_merges(sheets):
    styles = """
        <number:percentage-style style:name="P"><number:number/><number:text>%</number:text></number:percentage-style>
        <number:number-style style:name="N"><number:text>欠</number:text>
            <style:map style:condition="value()&gt;0" style:apply-style-name="P"/></number:number-style>
        <style:style style:name="base" style:data-style-name="N"/>
        <style:style style:name="ce1" style:parent-style-name="base"/>"""
    rows = [
        '<table:table-column table:number-columns-repeated="2"/>',
        '<table:table-column table:default-cell-style-name="ce1"/>',
        ods_row("id", "math", "art"),
        ods_row("a", (50, 'table:number-rows-spanned="2"'), 0.615),
        ods_row("b", None, 0),
        ods_row("c", 45, 0.8, attributes='table:visibility="filter"'),
    ]
    assert grid_of(sheets, ods(rows, styles)).hidden_lines == {4}
    read = sheets.read(ods(rows, styles), keep_rows="4")
    assert (read.reading.form, read.points) == ("ods, S", [[50, 61.5], [50, None], [45, 80]])


@pytest.mark.parametrize("chunk_bytes", [7, 300, 1 << 20])
def test_ods_cells_read_alike_whether_or_not_they_are_cut_out(sheets, monkeypatch, chunk_bytes):
    """No cell fits in the smallest chunk, so lxml then reads them all."""
    monkeypatch.setattr("tasks.scores.sheets.files.workbooks.ods.CHUNK_BYTES", chunk_bytes)
    twice, formula = 'table:number-columns-repeated="2"', 'table:formula="of:=A1"'
    rows = [
        ods_row("名前", "R&amp;D", (None, twice), "a<text:s/>b", (1.5, twice)),
        f"<!-- {ods_row('gone')} -->",
        ods_row("x > y", ("", formula), (None, formula), (7, formula), 0),
    ]
    assert [row.cells for row in grid_of(sheets, ods(rows)).head] == [
        ["名前", "R&D", "", "", "a b", "1.5", "1.5"],
        ["x > y", "", "#UNSAVED!", "7", "0"],
    ]


def test_an_error_is_no_absence_in_ods_xls_or_xlsb(sheets):
    sheets.refused(xlsb([*ROWS, ["d", "#DIV/0!", 1, 2]]), "line 5", "#DIV/0!")
    error = ("#DIV/0!", 'table:formula="of:=1/0" office:value-type="string" office:string-value="" kind="error"')
    sheets.refused(ods([*(ods_row(*row) for row in ROWS), ods_row("d", error, 1, 2)]), "line 5", "#DIV/0!")
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for at, cell in cells_of(ROWS):
        sheet.write(*at, cell[0])
    sheet.row(2).set_cell_error(2, "#DIV/0!")
    book.save(file := io.BytesIO())
    sheets.refused(file.getvalue(), "line 3", "#DIV/0!")


def test_a_far_cell_in_ods_keeps_its_line(sheets):
    gap = ods_row((None, 'table:number-columns-repeated="16384"'), attributes='table:number-rows-repeated="1048000"')
    far = ods_row((None, 'table:number-columns-repeated="60"'), "x")
    assert grid_of(sheets, ods([ods_row("id", "math"), gap, far])).head[1] == (1048002, [""] * 60 + ["x"])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (ods_row("a", 1, attributes='table:number-rows-repeated="999999999999"'), "stray cells"),
        (ods_row("a", attributes='table:number-rows-repeated="100001"'), "stray cells"),
        (ods_row("a", (1, 'table:number-columns-repeated="999999999999"')), "2,000 columns"),
    ],
)
def test_repeats_in_ods_are_not_spelled_out_past_the_limits(sheets, row, words):
    sheets.refused(ods([ods_row("id", "math"), row]), words)


def test_a_password_is_named(sheets):
    with zipfile.ZipFile(file := io.BytesIO(ods([])), "a") as archive:
        archive.writestr("META-INF/manifest.xml", "<manifest><manifest:encryption-data/></manifest>")
    sheets.refused(file.getvalue(), "password")
    # The record after the first says that the rest is encrypted.
    sheets.refused(xls(ROWS).replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00", 1), "password")


def test_an_xls_whose_chain_of_small_sectors_loops_is_refused(sheets):
    book = bytearray(xls(ROWS))
    entry = book.index("Workbook".encode("utf-16-le"))
    root, first_sector = entry - 128, 512
    # The workbook becomes a small stream at small sector 0, and the table of small sectors says that 0 follows 0.
    struct.pack_into("<ii", book, entry + 116, 0, 64)
    struct.pack_into("<ii", book, root + 116, 1, 64)
    struct.pack_into("<ii", book, 60, 0, 1)
    struct.pack_into("<i", book, first_sector, 0)
    struct.pack_into("<i", book, root - 512, -2)
    sheets.refused(bytes(book), "damaged", "(xls: 0)")


def test_a_line_of_nothing_but_errors_is_not_lost(sheets):
    book = sheets.workbook(["id", "math"], ["#N/A", "#REF!"], ["a", 1], [], ["#N/A"])
    assert grid_of(sheets, book).head[1:] == [(2, ["#N/A", "#REF!"]), (3, ["a", "1"]), (5, ["#N/A"])]


def test_a_zip_whose_headers_disagree_as_excel_allows(sheets):
    book = bytearray(xlsx(ROWS))
    book[book.index(b"xl/workbook.xml") - 20] ^= 1
    assert sheets.read(bytes(book)).ids == ["a", "b", "c"]
