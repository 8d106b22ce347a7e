"""A subject's name over several columns does not make each of them marks."""

import pytest

MARKS = [(62, 85), (71, 40), (48, 90), (55, 61), (80, 77), (96, 52), (66, 33), (39, 58), (74, 69), (87, 46)]
POINTS = [list(pair) for pair in MARKS]


def table(header, cells):
    return [header.split(","), *([f"s{line}", *cells(line, *pair)] for line, pair in enumerate(MARKS, 2))]


def text(header, cells):
    return "".join(",".join(map(str, row)) + "\n" for row in table(header, cells))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("ID,Urdu T.M,Urdu O.M,Maths T.M,Maths O.M,Total", lambda n, a, b: [100, a, 100, b, a + b]),
        ("ID,Español,Español F,Historia,Historia F", lambda n, a, b: [a, n % 4, b, n % 3]),
        ("ID,Português,Português Faltas,História,História Faltas", lambda n, a, b: [a, n * 7, b, n * 5]),
        ("ID,Fen D,Fen Y,Fen Net,Mat D,Mat Y,Mat Net", lambda n, a, b: [a + n, 4 * n, a, b + 1, 4, b]),
        ("ID,Physics C,Physics W,Physics,Maths C,Maths W,Maths", lambda n, a, b: [a + n, n, a, b + n % 3, n % 3, b]),
    ],
    ids=["full marks", "absences", "absences in full", "right and wrong", "the same by letter"],
)
def test_only_the_marks_are_scored(sheets, header, cells):
    assert sheets.read(text(header, cells)).points == POINTS


def test_an_unknown_part_that_the_average_leaves_out_is_offered_for_leaving_out(sheets):
    sheet = text(
        "ID,Quiz 1 N,Quiz 1 Z,Quiz 2 N,Quiz 2 Z,Average", lambda n, a, b: [a, 7 * n, b, 90 - n * n % 47, (a + b) / 2]
    )
    assert sheets.as_advised(sheet, "Quiz 1 Z").points == POINTS


def test_lettered_papers_are_marks(sheets):
    sheet = text("ID,Math E,Math F,Art E,Art F", lambda n, a, b: [a, b, 30 + n * n % 47, 90 - n * 7 % 31])
    assert len(sheets.read(sheet).subjects) == 4


def test_subtotals_before_their_items_are_not_counted_again(sheets):
    def cells(n, a, b):
        items = [n % 2 * 5, 5 - n % 3 // 2 * 5, a // 10, b // 10]
        return [sum(items), sum(items[:2]), sum(items[2:]), *items]

    sheet = text("学号,总分,客观题,主观题,第1题,第2题,第3题,第4题", cells)
    assert sheets.read(sheet).subjects == ["第1题", "第2题", "第3题", "第4题"]


def test_the_sex_is_no_id_and_pts_beside_pas_is_a_test(sheets):
    read = sheets.read(text("Nama,L/P,PTS,PAS", lambda n, a, b: ["LP"[n % 2], a, b]))
    assert (read.subjects, read.points) == (["PTS", "PAS"], POINTS)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("ID,Math Written,Math Ass.,Art Written,Art Ass.", lambda n, a, b: [a, 20, b, 20]),
        ("ID,Math M,Math F,Art M,Art F", lambda n, a, b: [a, b, 30 + n * n % 47, 90 - n * 7 % 31]),
        ("ID,English R,English W,English Score", lambda n, a, b: [a, b, 30 + n * n % 47]),
        ("ID,Tugas A,Tugas S,Tugas I,UAS", lambda n, a, b: [a, b, 30 + n * n % 47, 90 - n * 7 % 31]),
        ("ID,Homework,Paper,Exam", lambda n, a, b: [a, 18 + n % 3, b]),
    ],
    ids=["all have 20", "F for final", "W for writing", "letters over large numbers", "a paper with few values"],
)
def test_marks_are_not_dropped_for_looking_like_those(sheets, header, cells):
    sheet = text(header, cells)
    outcome = sheets.outcome(sheet)
    read = sheets.as_advised(sheet) if isinstance(outcome, str) else outcome
    assert all(title in read.subjects or f"column {title}:" in str(outcome) for title in header.split(",")[1:])


def test_a_part_of_a_mark_that_the_total_passes_over_is_asked_about(sheets):
    sheet = text("学号,语文,作文,数学,总分", lambda n, a, b: [a, 20 + n * n % 17, b, a + b])
    assert sheets.as_advised(sheet, "作文: is left out of the sheet's own total").points == POINTS
    after = text("学号,语文,数学,物理,总分", lambda n, a, b: [a, b, 20 + n * n % 67, a + b])
    assert sheets.read(after).subjects == ["语文", "数学", "物理"]


def test_marks_out_of_different_full_marks_are_asked_about(sheets):
    sheets.refused(text("ID,Full Marks,Marks", lambda n, a, b: [100 + n % 2 * 50, a]), "different full marks")
    assert sheets.read(text("ID,Full Marks,Marks", lambda n, a, b: [100, a])).points == [[a] for a, _ in MARKS]


@pytest.mark.parametrize(
    ("header", "work_out"),
    [("ID,Bio P1,Bio P2,Biology", lambda a, b: round(0.3 * a + 0.6 * b)), ("ID,Test 1,Test 2,Higher Test", max)],
)
def test_a_mark_is_not_scored_beside_its_papers(sheets, header, work_out):
    sheet = text(header, lambda n, a, b: [a, b, work_out(a, b)])
    assert sheets.as_advised(sheet, header.split(",")[-1]).points == POINTS
