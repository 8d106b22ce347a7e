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
