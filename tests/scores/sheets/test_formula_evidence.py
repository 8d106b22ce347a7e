"""What a workbook's own formulas settle, under headers and labels that the vocabulary does not know."""

import io

import xlsxwriter

NAMES = ["Al", "Bo", "Cy", "Di"]
A, B, C = [50, 61, 72, 44], [20, 35, 90, 41], [7, 3, 9, 10]


def workbook(**tabs):
    """A cell that is a pair holds a formula, in which # stands for its line, and the value that was saved."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.calc_on_load = False
        for name, rows in tabs.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write_formula(line, column, cell[0].replace("#", str(line + 1)), None, cell[1])
                    else:
                        sheet.write(line, column, cell)
    return file.getvalue()


def table(header, *columns):
    return [header.split(","), *zip(NAMES, *columns, strict=True)]


def formulas(formula, work_out, *columns):
    return [(formula, work_out(*marks)) for marks in zip(*columns, strict=True)]


def test_a_formula_shows_which_column_is_the_result_and_which_count(sheets):
    best = formulas("=MAX(B#:C#)+D#", lambda a, b, c: max(a, b) + c, A, B, C)
    assert sheets.read(workbook(Marks=table("Name,Koe,Essee,Lisä,Tulos", A, B, C, best))).points[0] == [50, 20, 7]
    typed = [value for _, value in best]
    sheets.refused(workbook(Marks=table("Name,Koe,Essee,Lisä,Tulos", A, B, C, typed)), "Tulos")


def test_a_mark_that_is_looked_up_or_typed_as_a_sum_is_a_mark(sheets):
    looked_up = formulas("=VLOOKUP(A#,Other!A:B,2,FALSE)", lambda a: a, A)
    typed = [(f"={b - 5}+5", b) for b in B]
    assert sheets.read(workbook(Marks=table("Name,Math,Art", looked_up, typed))).subjects == ["Math", "Art"]


def test_a_subject_that_sums_up_others_is_never_counted_twice(sheets):
    both = formulas("=B#+C#", lambda a, b: a + b, A, B)
    read = sheets.as_advised(workbook(Marks=table("姓名,英语,日语,外语", A, B, both)), "外语")
    assert read.subjects == ["英语", "日语"]


def test_what_a_formula_only_compares_or_subtracts_is_not_taken_for_a_mark(sheets):
    passed = formulas("=IF(D#>5,B#+C#,0)", lambda a, b, c: (a + b) * (c > 5), A, B, C)
    assert sheets.read(workbook(Marks=table("Name,Math,Art,Age,Tulos", A, B, C, passed))).subjects == ["Math", "Art"]
    ranks, earlier = [3, 2, 1, 4], [12, 1, 30, 2]
    change = formulas("=E#-D#", lambda rank, before: before - rank, ranks, earlier)
    book = workbook(Marks=table("Name,Math,Art,Rank,Ennen,Muutos", A, B, ranks, earlier, change))
    sheets.refused(book, "column Ennen")


def test_a_sum_of_columns_that_are_still_empty_is_no_subject(sheets):
    zeros = formulas("=SUM(D#:E#)", lambda _: 0, A)
    read = sheets.read(workbook(Marks=table("Name,Math,Art,Osa A,Osa B,Yht", A, B, [None] * 4, [None] * 4, zeros)))
    assert read.subjects == ["Math", "Art"]


def test_rows_that_sum_up_their_columns_are_footers_under_any_label(sheets):
    second_best = ["Toinen", ("=LARGE(B2:B5,2)", 61), ("=LARGE(C2:C5,2)", 41)]
    halved = ["Puolet", ("=INT(B6/2)", 30), ("=INT(C6/2)", 20)]
    read = sheets.read(workbook(Marks=[*table("Name,Math,Art", A, B), second_best, halved]))
    assert (read.names, read.lines_set_aside) == (NAMES, [6, 7])


def test_a_student_who_shares_a_partners_marks_is_a_student(sheets):
    partner = ["Ed", ("=B2", 50), ("=C2", 20)]
    assert sheets.read(workbook(Marks=[*table("Name,Math,Art", A, B), partner])).names == [*NAMES, "Ed"]


def test_a_worksheet_that_is_worked_out_for_the_same_students_is_passed_over(sheets):
    sums = formulas("=Marks!B#+Marks!C#", lambda a, b: a + b, A, B)
    marks, results = table("Name,Math,Art", A, B), table("Name,Tulos,Score,Points", sums, sums, sums)
    assert sheets.read(workbook(Results=results, Marks=marks)).subjects == ["Math", "Art"]
    linked_class = [["Name", "Math", "Art"], *([name, ("=[1]A!B#", 50), ("=[1]A!C#", 60)] for name in ("Ed", "Flo"))]
    sheets.refused(workbook(One=marks, Two=linked_class), "several worksheets")


def test_a_formula_may_read_beyond_the_table(sheets):
    zeros = formulas("=SUM(X#:Z#)", lambda _: 0, A)
    assert sheets.as_advised(workbook(Marks=table("Name,Math,Art,Yht", A, B, zeros)), "Yht").names == NAMES
