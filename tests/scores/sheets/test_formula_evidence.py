"""What a workbook's own formulas settle, under headers and labels that the vocabulary does not know."""

import io

import pytest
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
    mean = formulas("=ROUND((B#+D#)/2,0)", lambda a, b: round((a + b) / 2), A, B)
    assert sheets.read(workbook(Marks=table("Name,Koe,Age,Essee,Tulos", A, C, B, mean))).subjects == ["Koe", "Essee"]
    best = formulas("=MAX(B#:C#)+D#", lambda a, b, c: max(a, b) + c, A, B, C)
    read = sheets.as_advised(workbook(Marks=table("Name,Math,Art,Kuvis,Tulos", A, B, B[::-1], best)), "column Kuvis")
    assert read.subjects == ["Math", "Art", "Kuvis"]


@pytest.mark.parametrize(
    "header, formula, work_out",
    [
        ("目標", "=(B#+C#)/D#", lambda a, b, c: (a + b) / c),
        ("Possible", "=(B#+C#)/D#*100", lambda a, b, c: (a + b) / c * 100),
        ("減点", "=B#+C#-D#", lambda a, b, c: a + b - c),
        ("系数", "=B#+C#*D#", lambda a, b, c: a + b * c),
        ("补考", "=B#+MAX(C#,D#)", lambda a, b, c: a + max(b, 5 * c)),
    ],
)
def test_what_a_formula_reads_but_does_not_add_is_never_scored_unasked(sheets, header, formula, work_out):
    outcome = sheets.outcome(
        workbook(Marks=table(f"Name,Math,Art,{header},Tulos", A, B, C, formulas(formula, work_out, A, B, C)))
    )
    assert f"column {header}" in outcome if isinstance(outcome, str) else outcome.subjects == ["Math", "Art"]


def test_a_penalty_that_few_have_is_not_taken_for_part_of_the_sum(sheets):
    rows = [[f"s{n}", 40 + n * 7 % 50, 30 + n * 11 % 60, 5 * (n == 9)] for n in range(30)]
    rows = [[*row, ("=B#+C#-D#", row[1] + row[2] - row[3])] for row in rows]
    read = sheets.as_advised(workbook(Marks=[["ID", "Math", "Art", "Penalty", "Total"], *rows]), "column Penalty")
    assert read.subjects == ["Math", "Art"]


@pytest.mark.parametrize("raw", ["Laps", "Run test (raw)"])
def test_of_a_raw_count_and_its_mark_the_one_that_the_total_takes_is_scored(sheets, raw):
    marks = formulas("=MIN(100,C#*12)", lambda c: min(100, 12 * c), C)
    totals = formulas("=B#+D#", lambda a, mark: a + mark[1], A, marks)
    read = sheets.read(workbook(Marks=table(f"Name,Math,{raw},Fitness test,Total", A, C, marks, totals)))
    assert (read.subjects, read.points[0]) == (["Math", "Fitness test"], [50, 84])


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
    rows = [[id, *row] for id, row in zip(["ID", 11, 12, 13, 14], table("Name,Math,Art", A, B), strict=True)]
    second_best = ["", "Toinen", ("=LARGE(C2:C5,2)", 61), ("=LARGE(D2:D5,2)", 41)]
    halved = ["", "Puolet", ("=INT(C6/2)", 30), ("=INT(D6/2)", 20)]
    read = sheets.read(workbook(Marks=[*rows, second_best, halved]))
    assert (read.names, read.lines_set_aside) == (NAMES, [6, 7])


def test_among_bare_names_such_a_row_may_be_a_student_with_estimated_marks(sheets):
    estimated = ["Ed", ("=ROUND(AVERAGE(B2:B5)*0.8,0)", 45), ("=ROUND(AVERAGE(C2:C5)*0.8,0)", 37)]
    book = workbook(Marks=[*table("Name,Math,Art", A, B), estimated])
    sheets.refused(book, "line 6")
    assert sheets.read(book, keep_rows="6").names == [*NAMES, "Ed"]


def test_a_student_who_shares_a_partners_marks_is_a_student(sheets):
    partner = ["Ed", ("=B2", 50), ("=C2", 20)]
    assert sheets.read(workbook(Marks=[*table("Name,Math,Art", A, B), partner])).names == [*NAMES, "Ed"]


def test_a_worksheet_of_formulas_may_hold_marks_of_its_own(sheets):
    typed = [(f"={c}/10*100", 10 * c) for c in C]
    sheets.refused(workbook(One=table("Name,Math,Art", A, B), Two=table("Name,Music", typed)), "several worksheets")


def test_a_formula_may_read_beyond_the_table(sheets):
    zeros = formulas("=SUM(X#:Z#)", lambda _: 0, A)
    assert sheets.as_advised(workbook(Marks=table("Name,Math,Art,Yht", A, B, zeros)), "Yht").names == NAMES


def test_a_subtotal_is_checked_against_what_its_formula_adds(sheets):
    """By their figures alone, both subtotals would be the sum of the first two columns."""
    done, most = [1, 1, 1, 1], [1, 0, 1, 1]
    first = formulas("=B#+C#", lambda a, b: a + b, done, done)
    second = formulas("=E#+F#", lambda a, b: a + b, done, most)
    sheet = table("Name,Quiz 1,Quiz 2,Quiz Total,Lab 1,Lab 2,Lab Total", done, done, first, done, most, second)
    assert sheets.read(workbook(Marks=sheet)).subjects == ["Quiz 1", "Quiz 2", "Lab 1", "Lab 2"]


def test_a_test_again_by_a_formula_under_its_own_name_is_set_aside(sheets):
    sheet = table("Name,Safety test,safety test", C, formulas("=B#*10", lambda mark: mark * 10, C))
    assert sheets.read(workbook(Marks=sheet)).points == [[mark] for mark in C]


def test_what_a_formula_makes_of_a_subtotal_is_not_counted_again(sheets):
    total = formulas("=B#+C#", lambda a, b: a + b, A, B)
    percent = formulas("=D#/2", lambda a, b: (a + b) / 2, A, B)
    weighted = formulas("=E#*0.25", lambda a, b: (a + b) / 8, A, B)
    grade = formulas("=F#+G#", lambda a, b, c: (a + b) / 8 + c, A, B, C)
    header = "Name,Quiz 1,Quiz 2,Quiz Total,Quiz Percent,Quiz WS,Exam,Grade"
    book = workbook(Marks=table(header, A, B, total, percent, weighted, C, grade))
    assert sheets.read(book).subjects == ["Quiz 1", "Quiz 2", "Exam"]
