"""What a sheet settles is read with no question, and its near neighbour that settles nothing is still asked about."""

import io

import pytest
import xlsxwriter
from openpyxl.pivot.cache import CacheDefinition, CacheSource
from openpyxl.pivot.table import Location, TableDefinition

from tasks.core.errors import BadInput
from tasks.scores.options import SheetOptions

NAMES = ["Al", "Bo", "Cy", "Di", "Ed", "Flo"]
MARKS = [
    [62, 85, 47, 91, 58, 73],
    [71, 40, 88, 65, 93, 52],
    [48, 90, 76, 54, 67, 81],
    [55, 61, 94, 78, 43, 69],
    [80, 77, 59, 46, 86, 95],
    [96, 52, 63, 83, 72, 44],
]
HEADER = ["Name", "Math", "Art"]
ROWS = [[name, *marks[:2]] for name, marks in zip(NAMES, MARKS, strict=True)]


def text(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def under(header):
    titles = header.split(",")
    return text(titles, *([name, *marks[: len(titles) - 1]] for name, marks in zip(NAMES, MARKS, strict=True)))


def beside(sheets, *tables):
    def add(sheet):
        for table in tables:
            other = sheet.parent.create_sheet()
            for row in table:
                other.append(row)

    return sheets.workbook(HEADER, *ROWS, edit=add)


MADE_FROM_IT = {
    "sorted": [[HEADER, *reversed(ROWS)]],
    "by class": [[HEADER, *ROWS[:3]], [HEADER, *ROWS[3:]]],
    "by subject": [[[row[0], row[column]] for row in [HEADER, *ROWS]] for column in (1, 2)],
    "statistics": [[["Subject", "Average", "Highest"], ["Math", 68.7, 96], ["Art", 67.5, 90]]],
    "grades": [[["Grade", "Count"], ["A", 1], ["B", 3], ["C", 2]]],
    "a chart's figures": [[[40, 1], [60, 3], [80, 2]]],
    "a roster": [[["Name", "Age"], *([name, 15] for name in NAMES)]],
    "ranks in one subject": [
        [["Name", "Art", "Rank"], *([r[0], r[2], 6 - n] for n, r in enumerate(sorted(ROWS, key=lambda r: r[2])))]
    ],
    "the best two": [[HEADER, *ROWS[4:]]],
    "sales": [[["Kaupunki", "Myynti", "Kulut"], *([city, 1200, 800] for city in ("Oulu", "Turku", "Pori"))]],
    "a key to the grades": [
        [["Marks", "Grade", "Point"], *([90 - 10 * n, letter, 4 - n] for n, letter in enumerate("ABCDF"))]
    ],
    "other people": [[["Name", "Age", "Lempiruoka"], ["Gus", 40, "soup"], ["Hal", 52, "bread"]]],
}
MAY_COUNT = {
    "one student fewer": [HEADER, *ROWS[1:]],
    "a corrected mark": [HEADER, ["Al", 63, 85], *ROWS[1:]],
    "a class with no header": [["Gus", 50, 60], ["Max", 70, 80]],
    "bare numbers, one for each student": [[number, 50 + number] for number in range(6)],
    "a late student on a worksheet of his own": [["Gus", 50, 60, "joined in May"]],
    "marks as fractions": [["Name", "Music"], *([name, "78/100"] for name in NAMES)],
    "points for attendance": [["Name", "Attendance"], *([name, 8] for name in NAMES)],
    "one column of marks": [["Music"], [50], [60]],
    "weights": [["Subject", "Weight"], ["Math", 70], ["Art", 30]],
    "a class whose marks are to come": [HEADER, ["Gus"], ["Hal"], ["Average", 0, 0]],
    "another exam's totals": [["Name", "Total"], *([name, 120 + n] for n, name in enumerate(NAMES))],
    "a class under other words": [["Child", "Gender", "Sums", "Words"], ["Gus", "m", 50, 60], ["Hal", "m", 70, 80]],
    "a retake that matches another mark": [["Name", "Math"], ["Al", 85]],
    "two who have left": [[*HEADER, "Note"], *([*row, "withdrawn"] for row in ROWS[:2])],
    "a retake by two": [HEADER, ["Al", 70, 85], ["Cy", 60, 90]],
    "a class on its side": [["Subject", "Gus", "Hal"], ["Math", 50, 60], ["Art", 70, 80]],
}


@pytest.mark.parametrize("tables", MADE_FROM_IT.values(), ids=MADE_FROM_IT)
def test_worksheets_made_from_the_whole_one_are_left_out(sheets, tables):
    read = sheets.read(beside(sheets, *tables))
    assert read.points == [row[1:] for row in ROWS] and read.facts("worksheets_set_aside")


@pytest.mark.parametrize("table", MAY_COUNT.values(), ids=MAY_COUNT)
def test_a_worksheet_that_may_count_is_asked_about(sheets, table):
    sheets.refused(beside(sheets, table), "several worksheets")


def test_short_forms_amid_known_ones_are_subjects(sheets):
    assert sheets.read(under("Name,PSQ,DS,FAIDS,DLD,COA,WAD")).points == MARKS
    sheets.refused(under("Name,DS,DLD,COA,PSQ,FAIDS,WAD"), "FAIDS")
    sheets.refused(under("Name,DS,ATN,DLD,COA"), "ATN")


def test_columns_with_no_header_on_one_scale_are_marks(sheets):
    assert sheets.read(text(*MARKS)).points == MARKS
    sheets.refused(text(*([*marks, 100 + marks[0] % 7 * 12] for marks in MARKS)), "column 7")


OUT_OF_20 = [[round(mark / 5, 1) for mark in marks[:4]] for marks in MARKS]


@pytest.mark.parametrize("header", [[], ["Name", "QX", "PZ", "DS", "DBMS"], ["Name", "QX", "PZ", "VV", "WQ"]])
def test_like_columns_under_short_forms_or_no_header_are_marks(sheets, header):
    rows = [[name, *marks] for name, marks in zip(NAMES, OUT_OF_20, strict=True)]
    assert sheets.read(text(*filter(None, [header]), *rows)).points == OUT_OF_20
    aged = ([row[0], 17 + number % 3, *row[2:]] for number, row in enumerate(rows))
    sheets.refused(text(*filter(None, [header]), *aged), "Are these columns marks?")


@pytest.mark.parametrize("title", ["Chemisty", "Englsih", "Mathemathics"])
def test_a_misspelt_subject_beside_others_is_one(sheets, title):
    assert sheets.read(under(f"Name,Physics,{title}")).subjects == ["Physics", title]


@pytest.mark.parametrize("title", ["Altitude", "Waiting", "Letters", "Marking", "Healthy", "N Agronomy", "Agronomy %"])
def test_a_word_that_is_only_near_a_subject_is_asked_about(sheets, title):
    sheets.refused(under(f"Name,Physics,{title}"), title)


def test_telephone_numbers_are_not_telugu(sheets):
    rows = ([name, 5550140 + 17 * number, math] for number, (name, math, _) in enumerate(ROWS))
    assert sheets.read(text(["Name", "Tel", "Math"], *rows)).subjects == ["Math"]
    assert sheets.read(under("Name,Tel,Math")).subjects == ["Tel", "Math"]


def test_a_word_is_taken_in_the_language_of_the_other_headers(sheets):
    assert sheets.read(under("Họ tên,Toán,Văn,Địa")).subjects == ["Toán", "Văn", "Địa"]
    assert sheets.read(under("Nombre,Matemáticas,Lengua,Día")).subjects == ["Matemáticas", "Lengua"]


@pytest.mark.parametrize("header", ["Nom,Physique,Maths Note", "Name,Physik,Deutsch Note"])
def test_a_note_after_a_subject_is_its_mark(sheets, header):
    assert sheets.read(under(header)).subjects == header.split(",")[1:]
    assert sheets.read(under("Name,Physics,Reading Notes")).subjects == ["Physics"]


@pytest.mark.parametrize("title", ["Quarterly Grade", "Final Term Grade", "Quiz Converted Marks"])
def test_what_may_be_a_test_or_a_result_is_asked_about(sheets, title):
    sheets.refused(under(f"Name,Essay,Midterm,{title}"), title)


@pytest.mark.parametrize("grades", [[1.25, 2.75, 1, 5, 2.5, 1.75], [1.3, 2.7, 2, 5, 1.7, 3.3]])
def test_the_steps_of_a_scale_show_that_one_is_best(sheets, grades):
    sheets.refused(text(["Name", "Exam"], *zip(NAMES, grades, strict=True)), "Is 1 the best mark?")
    assert sheets.read(text(["Name", "Exam (5 pts)"], *zip(NAMES, grades, strict=True))).names == NAMES


@pytest.mark.parametrize("grades", [[3.7, 4, 3.3, 2.7, 3, 4], [1.5, 2, 3, 2.5, 1, 3], [4.25, 2.75, 1, 5, 2.5, 1.75]])
def test_other_small_marks_are_good_when_high(sheets, grades):
    assert sheets.read(text(["Name", "Exam"], *zip(NAMES, grades, strict=True))).points == [[each] for each in grades]


def test_tests_within_a_point_of_each_other_are_two_tests(sheets):
    rows = ([f"s{n}", 8 + n, 8 + n + (1 if n % 2 else -1)] for n in range(12))
    assert sheets.read(text(["ID", "DS1", "DS2"], *rows)).subjects == ["DS1", "DS2"]


def test_a_password_is_never_taken_for_the_id(sheets):
    rows = ([name, f"7rT{number}z", math] for number, (name, math, _) in enumerate(ROWS))
    read = sheets.read(text(["Name", "Password", "Math"], *rows))
    assert "7rT" not in str(read.students)


def test_long_numbers_in_no_order_under_a_counters_header_are_ids(sheets):
    numbers = [25683, 30966, 28998, 27138, 25683, 24604, 27996, 28946, 26543, 25022]
    rows = ([id, f"Class {line % 3}", f"Kim {id}{line}", 40 + line * 5, id % 97] for line, id in enumerate(numbers))
    sheets.refused(text(["No.", "Class", *HEADER], *rows), "id 25683")


@pytest.mark.parametrize(("best", "subjects"), [(10, ["Kehadiran", "UTS", "UAS"]), (16, ["UTS", "UAS"])])
def test_attendance_is_offered_as_a_mark_if_it_is_out_of_a_round_number(sheets, best, subjects):
    rows = ([name, best - line % 3, *marks] for line, (name, *marks) in enumerate(ROWS))
    assert sheets.as_advised(text(["Nama", "Kehadiran", "UTS", "UAS"], *rows), "Kehadiran").subjects == subjects


def test_the_only_mark_is_not_dropped_for_following_an_unknown_column(sheets):
    hours = [5, 2, 4, 1, 3.5, 2.5, 4.5, 1.5, 3, 0.5]
    sheet = text(["Opiskelu", "Score"], *([each, min(10, round(2.4 * each))] for each in hours))
    assert sheets.as_advised(sheet, "Score").subjects == ["Score"]


def test_a_stray_cell_beside_a_sheet_with_no_header_is_no_subject(sheets):
    book = sheets.workbook([*MARKS[0], None, None, 31], *MARKS[1:])
    assert sheets.read(book).points == MARKS


def test_the_grade_credit_is_no_label_of_weights(sheets):
    rows = ([name, 15 + line % 3, math, art, "Credit"] for line, (name, math, art) in enumerate(ROWS))
    assert sheets.read(text(["Name", "Age", "Math", "Art", "Grade"], *rows)).subjects == ["Math", "Art"]


def test_a_test_that_repeats_another_in_a_small_class_is_asked_about(sheets):
    sheet = text(["Name", "Midterm", "Exam", "Final"], *([*row, row[2]] for row in ROWS))
    assert sheets.as_advised(sheet, "Final").subjects == ["Midterm", "Exam"]


def test_a_small_figure_that_is_named_after_a_test_is_asked_about(sheets):
    rows = ([*row, round(row[2] / row[1] - 1, 2)] for row in ROWS)
    sheet = text(["Name", "Pre Test", "Post Test", "Kasvu Post Test"], *rows)
    assert sheets.as_advised(sheet, "Kasvu Post Test").subjects == ["Pre Test", "Post Test"]


def test_marks_in_several_subjects_are_not_pooled_under_an_unknown_header(sheets):
    rows = ([name, ["Math", "Physics"][line % 2], math] for line, (name, math, _) in enumerate(ROWS))
    sheet = text(["Name", "Aine", "Score"], *rows)
    assert sheets.as_advised(sheet, "a row per student and subject").subjects == ["Math", "Physics"]
    assert sheets.read(sheet, layout="wide").subjects == ["Score"]


def test_an_unknown_column_is_not_scored_in_place_of_the_only_average(sheets):
    rows = ([name, 1 + line % 4, math] for line, (name, math, _) in enumerate(ROWS))
    assert sheets.as_advised(text(["Name", "Vuosi", "Average"], *rows), "Vuosi").subjects == ["Average"]


def test_names_that_are_merged_over_a_long_sheets_rows(sheets):
    rows = [row for name, math, art in ROWS for row in ([name, "Math", math], [None, "Art", art])]

    def merge(sheet):
        for line in range(2, len(rows) + 2, 2):
            sheet.merge_cells(f"A{line}:A{line + 1}")

    read = sheets.read(sheets.workbook(["Name", "Subject", "Score"], *rows, edit=merge))
    assert (read.names, read.points) == (NAMES, [row[1:] for row in ROWS])


def test_fractions_under_a_subject_are_marks_and_their_full_marks(sheets):
    rows = [[name, f"{math}/100", f"{art}/120", f"{1 + math % 28}/10"] for name, math, art in ROWS]
    read = sheets.read(text([*HEADER, "Palautettu"], *rows))
    assert (read.points, read.reading.full_marks) == ([row[1:] for row in ROWS], {"Math": 100, "Art": 120})
    sheets.refused(text(HEADER, *(row[:3] for row in rows), ["Gus", "31/50", "60/120"]), "31/50", "one scale")
    sheets.refused(text(HEADER, *(row[:3] for row in rows), ["Gus", "31", "60/120"]), "line 8")


def test_fractions_under_an_unknown_header_are_asked_about_as_other_numbers_are(sheets):
    sheet = text(["Name", "Math", "Surds"], *([name, f"{math}/100", f"{art}/100"] for name, math, art in ROWS))
    assert sheets.as_advised(sheet, "Surds").points == [row[1:] for row in ROWS]


def test_two_days_under_a_tests_header_are_asked_about(sheets):
    rows = ([*row, f"{9 + line % 2}/12"] for line, row in enumerate(ROWS))
    sheets.refused(text([*HEADER, "Essay"], *rows), "--not-subjects Essay")


def test_a_slash_for_a_decimal_point_is_not_read_as_full_marks(sheets):
    sheets.refused(text(["Name", "Math"], ["Al", "19/5"], ["Bo", "17/5"], ["Cy", "12/5"]), "line 2")


def test_students_whose_marks_are_all_unreadable_are_not_offered_for_leaving_out(sheets):
    rows = ([name, f"{math}:100", f"{art}:100"] for name, math, art in ROWS)
    assert "--skip-rows" not in sheets.refused(text(HEADER, *rows), "62:100")


def test_a_first_student_who_lacks_one_of_two_ids_is_a_student(sheets):
    rows = [[f"8380{n}" if n else "", 1700 + 3 * n, *row] for n, row in enumerate(ROWS)]
    assert sheets.read(text(["NISN", "NIS", *HEADER], *rows)).names == NAMES
    sheets.refused(text(["NISN", "NIS", *HEADER], ["", "", *ROWS[0]], *rows[1:]), "line 2")


def test_a_rating_in_a_survey_is_not_taken_for_its_subject(sheets):
    rows = ([15 + n % 3, "f", n % 4, n % 2, 1 + n % 5, a // 5, b // 5] for n, (_, a, b) in enumerate(ROWS))
    sheet = text(["age", "sex", "siblings", "failures", "health", "G1", "G2"], *rows)
    assert sheets.as_advised(sheet, "health").subjects == ["G1", "G2"]
    rows = ([15 + n % 3, "f", n % 4, n % 2, n // 3, n % 3 // 2, a / 25] for n, (_, a, _) in enumerate(ROWS))
    sheet = text(["age", "sex", "siblings", "failures", "Sports", "Music", "GPA"], *rows)
    assert sheets.as_advised(sheet, "Sports").subjects == ["GPA"]


def test_a_long_id_with_a_letter_is_a_students(sheets):
    ids = ["Ç19056064", *(str(20028606 + 7 * number) for number in range(5))]
    assert sheets.read(text(["ID", "Math"], *([id, row[1]] for id, row in zip(ids, ROWS, strict=True)))).ids == ids


def test_a_counter_whose_formulas_have_no_saved_values_is_no_id(sheets):
    rows = ([f"=A{line - 1}+1" if line > 2 else 1, *row] for line, row in enumerate(ROWS, 2))
    assert sheets.read(sheets.workbook(["No", *HEADER], *rows)).names == NAMES


def test_a_student_whom_a_long_sheet_only_lists_has_no_marks(sheets):
    rows = [[7, "Al", "Math", 50], [7, "Al", "Art", 60], [7, "Al", "", ""], [8, "Bo", "", ""], [9, "Cy", "Art", 40]]
    read = sheets.read(text(["ID", "Name", "Subject", "Score"], *rows))
    assert (read.names, read.points) == (["Al", "Bo", "Cy"], [[50, 60], [None, None], [None, 40]])


def test_a_column_that_is_named_like_a_series_belongs_to_it(sheets):
    rows = [["Al", 4, 5, 2], ["Bo", 5, 0, 4], ["Cy", 2, 2, 5]]
    assert len(sheets.read(text(["Name", "kata-intro", "kata-1", "kata-2"], *rows)).subjects) == 3
    sheets.refused(text(["Name", "kata-desk", "kata-1", "kata-2"], ["Di", 9, 1, 1], *rows), "kata-desk")


def test_a_register_of_dates_is_never_scored_unasked(sheets):
    header = ["Name", "Exam", "17/03/2025", "18/03/2025", "20/03/2025"]
    rows = [["Al", 8, 1, 0, 1], ["Bo", 6, 1, 1, 0], ["Cy", 9, 0, 0, 1], ["Di", 4, 0, 1, 1]]
    assert sheets.as_advised(text(header, *rows), "17/03/2025").subjects == ["Exam"]
    counted = text([*header, "Absences"], *([*row, row[2:].count(0)] for row in rows))
    assert sheets.read(counted).subjects == ["Exam"]


def test_weights_that_the_marks_are_out_of_are_applied_already(sheets):
    rows = "Al,15,70,85\nBo,20,41,61\nCy,8,66,74\n"
    assert not sheets.read("Name,Quiz,Exam,Total\nWeight,20,80,100\n" + rows).reading.weights
    assert sheets.read("Name,Quiz,Exam,Total\nWeight,10,90,100\n" + rows).reading.weights == {"Quiz": 0.1, "Exam": 0.9}


@pytest.mark.parametrize(
    "header",
    [
        "Naam,Wiskunde,Toets 1,Leeftijd",
        "Nume si prenume,Limba română,Laborator,Absențe",
        "Ime i prezime,Fizika,Kolokvij 1,Izostanci",
        "Ονοματεπώνυμο,Μαθηματικά,Εργασία 1,Απουσίες",
        "नाम,गणित,विज्ञान,उपस्थिति",
        "নাম,বাংলা,গণিত,জিপিএ",
        "Name,mid,Organic Chemistry,Class Pos",
    ],
)
def test_two_marks_and_another_number_in_further_languages(sheets, header):
    assert sheets.read(under(header)).subjects == header.split(",")[1:3]


def test_a_doubtful_column_that_is_given_full_marks_is_a_subject(sheets):
    read = sheets.read("id,Essay,Bonus\na,40,2\nb,35,\n", full_marks="Essay=50,Bonus=0")
    assert read.reading.full_marks == {"Essay": 50, "Bonus": 0}


def test_an_unfilled_templates_formula_is_not_taken_for_its_marks(sheets):
    sheets.refused("Name,Math,Art,Total,Sija\nAl,,,0,1\nBo,,,0,1\nCy,,,0,1\n", "Sija")


def test_a_series_after_the_total_is_not_vouched_for_by_its_own_mean(sheets):
    rows = [[a, b, c, a + b + c, d, e, (d + e) / 2] for a, b, c, d, e, _ in MARKS]
    sheet = text(["Quiz", "Lab", "Exam", "Total", "peer-1", "peer-2", "peer-3"], *rows)
    sheets.refused(sheet, "peer-1")


@pytest.mark.parametrize("last", [4, 7])
@pytest.mark.parametrize("names", [["Al", "Bo", "Cy", "Al"], [""] * 4])
def test_a_form_sent_twice_is_asked_about(sheets, last, names):
    rows = zip([1, 2, 3, last], ["a@x.org", "b@x.org", "c@x.org", "a@x.org"], names, [1, 0, 2, 2], strict=True)
    sheets.refused(text(["ID", "Email", "Name", "Points - Why?"], *rows), "a@x.org is also on line 2")


CLASS = [["ID", *HEADER], *([2401 + number, *row] for number, row in enumerate(ROWS))]
AVERAGE = ["Average", "", 68.7, 67.5]
SCHEME = [["1) Layout", 10], ["2) Late work", "Two off a day"], ["Copying", "Shared out"], ["Part 4", -5]]


@pytest.mark.parametrize("between", [[AVERAGE], [[]], [AVERAGE, []]])
def test_a_marking_scheme_below_the_students_holds_none(sheets, between):
    assert sheets.read(sheets.workbook(*CLASS, *between, *SCHEME)).names == NAMES
    with_points = [["1) Layout", "Margins", 10], ["2) Style", "Names", 20]]
    assert sheets.as_advised(sheets.workbook(*CLASS, *between, *with_points), "line").names == NAMES


@pytest.mark.parametrize("id", [2499, "B 12", "X7"])
def test_a_student_with_no_marks_below_the_average_is_kept(sheets, id):
    assert sheets.read(sheets.workbook(*CLASS, AVERAGE, [id, "Gus"])).names == [*NAMES, "Gus"]


@pytest.mark.parametrize("name", ["Ann", "ann", ""])
def test_ids_that_differ_only_in_case_are_one_students(sheets, name):
    rows = [["Ann@x.org", name and "Ann", 1], ["bo@x.org", name and "Bo", 0], ["ann@x.org", name, 2]]
    sheets.refused(text(["Email", "Name", "Quiz"], *rows), "ann@x.org is also on line 2")
    responses = text(["ID", "Email", "Name", "Quiz"], *([number, *row] for number, row in enumerate(rows, 1)))
    sheets.refused(responses, "ann@x.org is also on line 2")
    assert sheets.read(responses, keep_rows="4").ids == ["Ann@x.org", "bo@x.org", "ann@x.org"]


def test_averages_of_work_that_is_not_in_the_sheet_are_offered_and_what_comes_from_them_is_not(sheets):
    header = ["Name", "Rerata A", "Rerata B", "Rerata C", "Rerata", "Koe", "Tulos"]
    rows = []
    for number, (a, b, c, exam, *_) in enumerate([*MARKS, *zip(*MARKS, strict=True)]):
        mean = round((a + b + c) / 3, 2)
        rows.append([f"Kim {'ABCDEFGHIJKL'[number]}", a, b, c, mean, exam, round((mean + exam) / 2, 3)])
    assert sheets.as_advised(text(header, *rows), "Rerata A", "Tulos").subjects == [*header[1:4], "Koe"]


def test_a_penalty_of_zeros_is_not_vouched_for_by_the_total(sheets):
    rows = ([*row, 0, row[1] + row[2]] for row in ROWS)
    assert sheets.read(text([*HEADER, "Late Penalty", "Total"], *rows)).subjects == HEADER[1:]


def test_weights_that_a_subtotal_adds_up_as_they_are_are_applied_already(sheets):
    rows = "Al,15,30,45,62\nBo,20,11,31,85\nCy,8,26,34,47\n"
    assert not sheets.read("Name,Lab 1,Lab 2,Total,Exam\nWeight,20,30,,\n" + rows).reading.weights
    assert sheets.read("Name,Lab 1,Lab 2,Total,Exam\nWeight,20,30,,50\n" + rows).reading.weights


def test_days_under_a_heading_of_attendance_are_a_register(sheets):
    rows = [["Al", 1, 0, 1, 8], ["Bo", 1, 1, 0, 6], ["Cy", 0, 0, 1, 9], ["Di", 0, 1, 1, 4]]
    sheet = text(["姓名", "考勤", "", "", "作业"], ["", "2025-03-17", "2025-03-18", "2025-03-20", ""], *rows)
    assert sheets.as_advised(sheet, "2025-03-17").subjects == ["作业"]


def test_a_register_that_the_total_counts_in_part_is_asked_about_whole(sheets):
    days = [[1, 0, 1], [1, 1, 0], [0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 1]]
    header = [*HEADER, "17/03/2025", "18/03/2025", "20/03/2025", "Total"]

    def counting(count):
        return text(header, *([*row, *own, sum(row[1:] + own[:count])] for row, own in zip(ROWS, days, strict=True)))

    assert sheets.read(counting(3)).subjects == header[1:-1]
    sheets.refused(counting(2), "column 17/03/2025", "column 20/03/2025")


def test_a_longer_paper_amid_a_series_is_offered_as_a_mark(sheets):
    rows = ([name, a, 2 * b, c] for name, (a, b, c, *_) in zip(NAMES, MARKS, strict=True))
    header = ["Name", "aine_1", "aine_2", "aine_3"]
    assert sheets.as_advised(text(header, *rows), "aine_2").subjects == header[1:]


@pytest.mark.parametrize("title", ["Quiz 0 (not counted)", "Ungraded quiz", "作业(不计分)", "小テスト(成績対象外)"])
def test_a_column_that_says_it_does_not_count_is_not_scored_unasked(sheets, title):
    assert sheets.as_advised(under(f"Name,Quiz 1,{title},Quiz 2"), "does not count").subjects == ["Quiz 1", "Quiz 2"]


def test_numbered_questions_are_no_results_of_those_in_their_tens(sheets):
    rows = (
        [name, *(mark * question % 7 for question in range(1, 13))]
        for name, (mark, *_) in zip(NAMES, MARKS, strict=True)
    )
    assert len(sheets.read(text(["Name", *range(1, 13)], *rows)).subjects) == 12


def test_numbers_in_brackets_after_several_headers_are_full_marks(sheets):
    read = sheets.read(under("Name,Koe[100],Essee[100],Lesson Note[100]"))
    assert list(read.reading.full_marks.values()) == [100] * 3


def test_an_unlabelled_row_of_percentages_holds_the_weights(sheets):
    read = sheets.read(text(["Name", "Quiz", "Koe"], ["", "30%", "70%"], *ROWS))
    assert read.reading.weights == {"Quiz": 0.3, "Koe": 0.7}


def test_unlabelled_full_marks_need_not_be_round(sheets):
    rows = ([name, *marks[:3]] for name, marks in zip(NAMES, MARKS, strict=True))
    read = sheets.read(text(["Name", "Quiz", "Lab", "Exam"], ["", 96, 92, 112], *rows))
    assert (read.names, read.reading.full_marks) == (NAMES, {"Quiz": 96, "Lab": 92, "Exam": 112})


def test_a_later_intake_with_ids_of_its_own_pattern_is_no_footer(sheets):
    ids = [f"21A7PS{number:03}" for number in range(60)] + [f"24ADPS{number:03}" for number in range(8)]
    rows = ([id, 30 + number * 7 % 60, 20 + number * 11 % 70] for number, id in enumerate(ids))
    assert sheets.read(text(["ID", "Math", "Art"], *rows)).ids == ids


def test_one_name_twice_in_a_form_is_asked_about(sheets):
    rows = [["2025-03-17 9:01", "Al Poe", 4], ["2025-03-17 9:02", "Bo Roe", 6], ["2025-03-17 9:07", "al poe", 9]]
    form = text(["Timestamp", "Name", "Quiz"], *rows)
    sheets.refused(form, "line 4", "also on line 2")
    assert len(sheets.read(form, keep_rows="4").names) == 3
    sheets.refused(form.replace("Timestamp", "Aikaleima"), "line 4", "also on line 2")
    assert len(sheets.read(form.replace("Timestamp", "Date").replace(" 9:0", " 00:00:0")).names) == 3


def test_what_splits_a_students_lone_marks_is_offered_as_the_subjects(sheets):
    rows = (
        [name, task, marks[number]]
        for name, marks in zip(NAMES, MARKS, strict=True)
        for number, task in enumerate(["Kettu", "Susi"])
    )
    assert sheets.as_advised(text(["Name", "Tehtävä", "Quiz"], *rows), "Tehtävä").subjects == ["Kettu", "Susi"]


def test_a_student_whom_a_look_up_does_not_find_may_be_absent(sheets):
    read = sheets.as_advised(text(HEADER, *ROWS, ["Gus", "#N/A", "#N/A"], ["Hal", 50, "#N/A"]), "#N/A", "Mend")
    assert read.points[-2:] == [[None, None], [50, None]]


def test_a_header_that_lacks_the_first_column_is_refused(sheets):
    book = sheets.workbook(["Name", "Math", "Art", "Music"], *([number, *row] for number, row in enumerate(ROWS, 1)))
    sheets.refused(book, "a column short", "--columns")
    assert sheets.read(book, header_row=1, columns="No,Name,Math,Art").points == [row[1:] for row in ROWS]


def test_a_column_that_mostly_repeats_its_namesake_is_not_dropped(sheets):
    marks = [number * 7 % 31 for number in range(30)]
    rows = ([f"s{number}", mark, mark + (number == 3)] for number, mark in enumerate(marks))
    sheets.refused(text(["ID", "Quiz", "Quiz"], *rows), "column 3")


def test_a_class_with_no_header_and_no_total_column_is_not_passed_over(sheets):
    def add(sheet):
        other = sheet.parent.create_sheet()
        for row in ["Gus", 50, 60], ["Hal", 70, 80], ["Ida", 65, 45]:
            other.append(row)

    book = sheets.workbook([*HEADER, "Total"], *([*row, sum(row[1:])] for row in ROWS), edit=add)
    sheets.refused(book, "several worksheets")


def test_a_student_whose_mark_has_a_note_is_not_offered_for_leaving_out(sheets):
    message = sheets.refused(text(["Name", "Math"], *(row[:2] for row in ROWS), ["Gus", "55 (late)"]), "line 8")
    assert "--skip-rows" not in message


def test_logins_with_a_tests_name_in_them_are_no_subjects(sheets):
    rows = ([f"kim{number}_mock", number * 7 % 25, number * 11 % 25] for number in range(50))
    assert len(sheets.as_advised(text(["Student", "sort", "parse"], *rows), "sort").names) == 50


def test_attendance_that_is_out_of_something_is_a_mark(sheets):
    assert len(sheets.read(under("이름,출석(100점),중간(100점)")).subjects) == 2


def test_marks_after_the_name_under_a_counters_header(sheets):
    rows = ([number, name, 80 + number % 3 * 5] for number, name in enumerate(NAMES, 1))
    assert sheets.read(text(["No", "Nama", "nr"], *rows)).subjects == ["nr"]


def test_the_grade_ab_is_no_note_of_absence(sheets):
    sheet = text(["Name", "Quiz", "Exam", "Letter"], ["Al", 0, 91, "AB"], ["Bo", 7, 70, "BC"], ["Cy", 9, 95, "A"])
    assert sheets.read(sheet).points[0] == [0, 91]
    sheets.refused(sheet.replace("BC", "B"), "line 2")


def with_card(sheets, *card):
    def add(sheet):
        other = sheet.parent.create_sheet("Bo")
        for row in card:
            other.append(row)

    rows = ([name, *marks[:3]] for name, marks in zip(NAMES, MARKS, strict=True))
    return sheets.workbook([*HEADER, "Music"], *rows, edit=add)


def test_one_students_report_card_is_left_out(sheets):
    card = with_card(sheets, ["Name", "Bo"], ["Subject", "Marks"], ["Math", 71], ["Art", 40], ["Music", 88])
    assert sheets.read(card).points == [marks[:3] for marks in MARKS]


@pytest.mark.parametrize(
    "card",
    [
        [["Name", "Bo"], ["Subject", "Marks"], ["Math", 71], ["Art", 60], ["Music", 88]],
        [["Subject", "Bo", "Gus"], ["Math", 71, 50], ["Art", 40, 60], ["Music", 88, 70]],
        [["Name", "Bo"], ["Subject", "Marks", "Weight"], ["Math", 71, 50], ["Art", 40, 30], ["Music", 88, 20]],
        [["Name", "Bo"], ["Subject", "Was", "Now"], ["Math", 71, 75], ["Art", 40, 52], ["Music", 88, 88]],
        [["Name", "Bo"], ["Subject", "Marks"], ["Math", 71], ["Art", 40], ["Music", 88], ["Robotics", 64]],
    ],
    ids=["a corrected mark", "another student", "weights", "a retake", "a further subject"],
)
def test_a_card_that_says_more_is_asked_about(sheets, card):
    sheets.refused(with_card(sheets, *card), "several worksheets")


def test_a_pivot_table_holds_no_marks_of_its_own(sheets):
    def add(sheet, place):
        other = sheet.parent.create_sheet()
        for row in [["Row Labels", "Sum of Math"], ["Al", 60], ["Bo", 71], ["Grand Total", 131]]:
            other.append(row)
        location = Location(ref=place, firstHeaderRow=1, firstDataRow=1, firstDataCol=1)
        pivot = TableDefinition(name="Pivot", cacheId=1, dataCaption="Values", location=location)
        pivot.cache = CacheDefinition(cacheSource=CacheSource(type="worksheet"))
        other.add_pivot(pivot)

    book = sheets.workbook(HEADER, *ROWS, edit=lambda sheet: add(sheet, "A1:B4"))
    assert sheets.read(book).points == [row[1:] for row in ROWS]
    sheets.refused(sheets.workbook(HEADER, *ROWS, edit=lambda sheet: add(sheet, "E1:F4")), "several worksheets")


def test_a_final_exam_that_follows_the_coursework_closely_is_a_subject(sheets):
    marks = [(40 + 2 * n, 45 + n * 7 % 41, 43 + n + n * 7 % 41 // 2 + n % 3) for n in range(24)]
    rows = [[f"s{n}", *each] for n, each in enumerate(marks)]
    assert sheets.read(text(["ID", "Essay", "Quiz", "Final Exam"], *rows)).subjects == ["Essay", "Quiz", "Final Exam"]
    sheets.refused(text(["ID", "Essay", "Quiz", "Final"], *rows), "Final")


def test_working_beside_a_long_sheet_is_no_column_of_marks(sheets):
    rows = [
        [name, subject, mark]
        for name, marks in zip(NAMES, MARKS, strict=True)
        for subject, mark in zip(["Math", "Art", "Music"], marks, strict=False)
    ]
    book = sheets.workbook(["Name", "Subject", "Marks"], [*rows[0], None, 71], *rows[1:])
    assert sheets.read(book).points == [marks[:3] for marks in MARKS]


@pytest.mark.parametrize(
    ("header", "choices"),
    [
        ("Name,Math,Elective,Elective Marks", ["Art", "Music"]),
        ("Name,Marks1,Subject2,Marks2", ["Art", "Music"]),
        ("Name,Marks1,Sub2,Marks2", [42, 43]),
        ("Name,Math,Second Language,Marks", ["Hindi", "French"]),
        ("Name,Math,Elective,Theory", ["Art", "Music"]),
        ("Alumno,Nota 1,Materia 2,Nota 2", ["Taller", "Huerto"]),
        ("氏名,国語,選択科目,得点", ["物理", "生物"]),
        ("氏名,国語,理科科目,理科得点", ["物理", "生物"]),
        ("姓名,语文,选考科目,选考成绩", ["物理", "历史"]),
        ("姓名,语文,外语语种,外语", ["英语", "日语"]),
    ],
)
def test_marks_whose_subject_differs_from_row_to_row_are_asked_about(sheets, header, choices):
    rows = ([name, first, choices[line % 2], second] for line, (name, first, second) in enumerate(ROWS))
    read = sheets.as_advised(text(header.split(","), *rows), "mixes the marks of several subjects")
    assert read.points == [row[1:] for row in ROWS]


def test_an_elective_may_be_named_after_its_marks(sheets):
    rows = ([*row, ("Music", "Latin")[line % 2]] for line, row in enumerate(ROWS))
    sheets.refused(text(["Name", "Math", "Marks 2", "Elective"], *rows), "column Marks 2: mixes the marks")


@pytest.mark.parametrize(
    ("header", "choices"),
    [
        ("Name,Math,Favourite subject,Art", ["Art", "Music"]),
        ("Name,Marks1,Subject2,Marks2", ["Art", "art"]),
        ("Name,Marks1,Sub2,Marks2", [42, 42]),
        ("Name,Quiz,Department,Exam", ["Physics", "History"]),
    ],
)
def test_marks_in_one_subject_may_follow_the_names_of_subjects(sheets, header, choices):
    rows = ([name, first, choices[line % 2], second] for line, (name, first, second) in enumerate(ROWS))
    assert sheets.read(text(header.split(","), *rows)).points == [row[1:] for row in ROWS]


def test_one_answer_covers_all_the_rows_that_a_filter_hides(sheets):
    def hide(sheet):
        for line in (*range(2, 900), *range(950, 1202)):
            sheet.row_dimensions[line].hidden = True

    rows = [[f"s{number}", 30 + number * 7 % 61] for number in range(1200)]
    book = sheets.workbook(["ID", "Math"], *rows, edit=hide)
    sheets.refused(book, "and 1,130 more", "--keep-rows 2..899,950..1201", "--skip-rows 2..899,950..1201")
    assert sheets.read(book, keep_rows="2..899,950..1201").points == [row[1:] for row in rows]
    assert sheets.read(book, skip_rows="2..899,950..1201").points == [row[1:] for row in rows[898:948]]


def test_a_row_that_is_filled_down_the_sheet_has_one_fate(sheets):
    top = "ID,Name,Math,Art\n1,Al,51,62\n2,Bo,73,48\n3,Cy,66,91\n"
    assert sheets.read(top + "#N/A,#N/A,0,0\n" * 1500 + "4,Di,38,57\n").names == ["Al", "Bo", "Cy", "Di"]
    unclear = top + "#N/A,#N/A,41,52\n" * 1500
    sheets.refused(unclear, "--skip-rows 5..1504")
    sheets.refused(unclear, "line 1300", skip_rows="5..1299")
    assert sheets.read(unclear, skip_rows="5..1504").names == ["Al", "Bo", "Cy"]


@pytest.mark.parametrize("lines", ["9..3", "3..", "1..9999999999999999999999", "3..4..5", "..5", "1..9999999"])
def test_a_run_of_lines_that_is_none_is_refused(lines):
    with pytest.raises(BadInput, match="keep-rows"):
        SheetOptions(keep_rows=lines)


def test_days_of_absence_by_their_letters_are_no_marks(sheets):
    rows = [[*row, line % 2, line % 3, line % 4] for line, row in enumerate(ROWS)]
    assert sheets.read(text(["Nama", "UH1", "UH2", "S", "I", "A"], *rows)).subjects == ["UH1", "UH2"]


def test_boys_and_girls_are_summaries_below_the_names_and_students_in_a_column_of_their_own(sheets):
    marks = [row[1:] for row in ROWS]
    assert sheets.read(text(HEADER, *ROWS, ["Boys", 60, 64], ["Girls", 71, 69])).points == marks
    rows = [[("Boys", "Girls")[line % 2], *row] for line, row in enumerate(ROWS)]
    assert sheets.read(text(["Gender", *HEADER], *rows)).points == marks
    assert sheets.read(text(["Gender", "Math", "Art"], *([row[0], *row[2:]] for row in rows * 3))).points == marks * 3


def with_column(title, *cells):
    return text([*HEADER, title], *([*row, cell] for row, cell in zip(ROWS, cells, strict=True)))


def test_a_column_of_zeros_under_an_unknown_header_is_set_aside(sheets):
    assert sheets.read(with_column("Vähennys", *[0] * 6)).subjects == HEADER[1:]
    sheets.refused(with_column("Vähennys", 0, 0, 0, 0, 0, 40), "Vähennys")


def test_the_number_of_the_term_is_no_test(sheets):
    assert sheets.read(with_column("Bimestre", *[4] * 6)).subjects == HEADER[1:]


def test_grades_under_a_subject_that_few_take_are_no_marks(sheets):
    assert sheets.read(with_column("Biology Grades", "A1", "", "", "B2", "", "")).subjects == HEADER[1:]


def test_who_takes_a_subject_is_not_a_mark_in_it(sheets):
    rows = ([f"s{n}", 2 + n % 9 / 4, 3 + n % 8 / 4, n % 2] for n in range(12))
    assert sheets.as_advised(text(["ID", "Math", "Art", "Electronics"], *rows), "Electronics").subjects == HEADER[1:]


def test_several_tests_under_one_header_are_scored(sheets):
    assert sheets.read(under("Name,Quiz,Quiz,Quiz")).points == [marks[:3] for marks in MARKS]
    sheets.refused(under("Name,Quiz 1,Quiz 1,Quiz 1"), "same header")
    sheets.refused(text(["Name", *["Quiz"] * 3], *([*row, max(row[1:])] for row in ROWS)), "column 4")


def test_a_header_may_say_what_a_column_adds_up(sheets):
    rows = ([*row, row[1] + row[2]] for row in ROWS)
    assert sheets.read(text(["Name", "Math A", "Math B", "Math C (A+B)"], *rows)).subjects == ["Math A", "Math B"]


def test_a_later_test_beyond_a_blank_column_is_no_scribble(sheets):
    rows = ([*row, "", 70 if row[0] == "Al" else ""] for row in ROWS)
    assert sheets.read(text(["Name", "Kierros 1", "Kierros 2", "", "Kierros 3"], *rows)).subjects[-1] == "Kierros 3"


def test_the_full_marks_of_a_heading_are_not_those_of_its_parts(sheets):
    sheet = text(["姓名", "学业（70分）", ""], ["", "语文（100分）", "数学（90分）"], *ROWS)
    assert list(sheets.read(sheet).reading.full_marks.values()) == [100, 90]


def test_last_years_averages_under_the_ids_are_no_student(sheets):
    rows = ([20480 + number, *row] for number, row in enumerate(ROWS))
    footers = [[], [2025, "", 68.67, 67.5], [2024, "", 61.58, 70.21], ["Change", "", 7.09, -2.71]]
    assert sheets.read(text(["ID", *HEADER], *rows, *footers)).names == NAMES


@pytest.mark.parametrize("header", ["Subject,Marks", "No.,Aine,Quiz,Exam"])
def test_one_students_report_is_no_class(sheets, header):
    rows = ([number, subject, 60 + number, 81 - number] for number, subject in enumerate(("Math", "Art", "Biology"), 1))
    rows = (row if header.startswith("No.") else row[1:3] for row in rows)
    sheets.refused(text(header.split(","), *rows), "a row per subject ('Math')")


def test_ids_like_the_codes_of_courses_are_students(sheets):
    assert sheets.read("Tunnus,Marks\nCS101,50\nCS102,61\nCS103,72\n").ids == ["CS101", "CS102", "CS103"]


def test_a_title_is_no_header_for_the_ranks_below_it(sheets):
    rows = ([rank, 300 - 7 * rank * rank, name, "3A"] for rank, name in enumerate(NAMES, 1))
    assert sheets.as_advised(text(["TOTAL 2024"], *rows), "no header").points[0] == [293]


def test_an_absentee_may_come_first_in_a_sheet_with_no_header(sheets):
    rows = ([20480 + number, *row] for number, row in enumerate(ROWS))
    assert sheets.as_advised(text([20479, "Gus"], *rows), "column 3").names == ["Gus", *NAMES]


def test_all_four_parts_of_a_name_are_kept(sheets):
    header = "Primer Apellido,Segundo Apellido,Primer Nombre,Segundo Nombre,Nota"
    assert sheets.read(f"{header}\nRuiz,Gil,Ana,Luz,7\nPaz,Mora,Juan,,8\n").names == [
        "Ruiz Gil Ana Luz",
        "Paz Mora Juan",
    ]


def test_a_long_sheet_passes_over_a_term_of_zeros(sheets):
    rows = ([name, subject, mark, 0] for name, *marks in ROWS for subject, mark in zip(HEADER[1:], marks, strict=True))
    assert sheets.read(text(["Name", "Subject", "Term 1", "Term 2"], *rows)).points == [row[1:] for row in ROWS]


def test_a_few_students_with_several_tests_each_are_not_counted_twice(sheets):
    sheet = "Nome,Atividade,Nota\nAl,Prova 1,7\nAl,Prova 2,8\nBo,Prova 1,6\nCy,Prova 1,9\nDi,Prova 2,5\n"
    assert sheets.as_advised(sheet, "--subject-column Atividade").names == NAMES[:4]


@pytest.mark.parametrize("cell", ["#DIV/0!", "0.00(未交)", "0 (absent)"])
def test_a_cell_that_may_be_an_absence_does_not_cost_the_student_her_row(sheets, cell):
    assert sheets.as_advised(f"Name,Math\nAl,50\nBo,{cell}\nCy,72\n").points == [[50], [None], [72]]


def test_a_dashboard_of_formulas_raises_no_question(sheets):
    def book(figure):
        file = io.BytesIO()
        with xlsxwriter.Workbook(file) as workbook:
            marks, card = workbook.add_worksheet("Marks"), workbook.add_worksheet("Card")
            for line, row in enumerate([HEADER, *ROWS]):
                marks.write_row(line, 0, row)
            for line, (label, value) in enumerate([("Math", 62), ("Art", 85), ("Paras", 96), ("Ero", 23), ("Sija", 4)]):
                card.write(line, 0, label)
                figure(card, line, value)
        return file.getvalue()

    worked_out = book(lambda card, line, value: card.write_formula(line, 3, "=Marks!B2", None, value))
    assert sheets.read(worked_out).subjects == HEADER[1:]
    sheets.refused(book(lambda card, line, value: card.write(line, 3, value)), "several worksheets")


@pytest.mark.parametrize("rows", [[["Al", 70, 81]], [["Gus", 50, 60], ["Hal", 70, 80]]], ids=["a retake", "latecomers"])
def test_typed_marks_beside_a_formula_are_no_dashboard(sheets, rows):
    other = [[*HEADER, "Total"], *([*row, f"=B{line}+C{line}"] for line, row in enumerate(rows, 2))]
    sheets.refused(beside(sheets, other), "several worksheets")


def test_a_latecomer_with_only_an_id_is_a_student(sheets):
    rows = ([20480 + number, *row] for number, row in enumerate(ROWS))
    assert len(sheets.read(text(["ID", *HEADER], *rows, ["", "Average", 68.67, 67.5], [20486, "", 55, 60])).ids) == 7


@pytest.mark.parametrize("title", ["Sem", "Major", "Ket"])
def test_marks_under_a_word_for_something_else_are_not_dropped(sheets, title):
    assert sheets.as_advised(under(f"Name,Test 1,Test 2,{title}"), title).points == [marks[:3] for marks in MARKS]


def test_a_class_that_differs_in_every_row_is_an_id(sheets):
    rows = ([number * 3, f"s{number % 9}", 30 + number] for number in range(1, 25))
    assert sheets.read(text(["FormNumber", "Name", "Math"], *rows)).ids[:2] == ["3", "6"]


def test_a_fact_above_the_table_is_no_header(sheets):
    sheet = text(["Semester", "FIRST"], ["", 100, 100, 100], ["Name", "Math", "Art", "Music"])
    assert sheets.read(sheet + under("Name,a,b,c").partition("\n")[2]).subjects == ["Math", "Art", "Music"]


def test_questions_that_most_answer_alike_come_from_no_other(sheets):
    rows = [[f"s{number}", *[number] * 3] for number in range(20)] + [["s20", 3, 9, 1]]
    assert sheets.read(text(["ID", "Q1", "Q2", "Q3"], *rows)).subjects == ["Q1", "Q2", "Q3"]
