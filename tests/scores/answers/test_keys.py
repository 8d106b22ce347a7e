"""Keys, in a file of their own and in the sheet's rows."""

import openpyxl
import pandas as pd
import pytest

from tasks.core.storage import locate
from tasks.scores.answers.key import key_as_csv, key_rows, looks_like_key

ANSWERS = "Name,Q1,Q2,Q3\nAl,B,D,A\nBo,b,C,A\nCy,A,D,\n"
POINTS = [10, 7, 3]


@pytest.mark.parametrize(
    "key",
    [
        "Question,Correct answer,Marks,Notes\nq1,B,2,easy\nQ2,D,3,\nQ3,A,5,\n",
        "第1回 正答表\n\n問題,正答,配点\nＱ１,Ｂ,2点\nQ2,D,3\nQ3,A,5\n合計,,10\n",
        "题号\t答案\t分值\nQ3\tA\t5\nQ1\tB\t2\nQ2\tD\t3\n",
        "No.;Answer;Points\nQ1;B;2,0\nQ2;D;3\nQ3;A;5\n",
        "item,Q1,Q2,Q3\nanswer,B,D,A\npoints,2,3,5\n",
        "item,answer,points,set\nQ1,B,2,no\nQ2,D,3,no\nQ3,A,5,-\n",
        "item,answer,points,subject\nQ1,B,2,Score\nQ2,D,3,〃\nQ3,A,5,同上\n",
        pd.DataFrame({"item": ["Q1", "Q2", "Q3"], "answer": list("BDA"), "points": [2, 3, 5]}),
    ],
    ids=["English", "Japanese", "Chinese", "semicolons", "on its side", "no sets", "dittos", "a frame"],
)
def test_the_forms_of_a_key(marks, key):
    assert marks(ANSWERS, key) == {"Score": POINTS}


def test_a_subject_or_section_that_is_written_once(analysis):
    key = "item,answer,subject,section\nQ1,B,Math,Sums\nQ2,D,,\nQ3,A,MATH.,Shapes\n"
    assert [(row["subject"], row["section"]) for row in analysis(ANSWERS, key)] == [
        ("Math", "Sums"),
        ("Math", "Sums"),
        ("Math", "Shapes"),
    ]


def test_workbooks_with_merged_cells(marks, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Keep this key locked away"])
    key = book.create_sheet("Key")
    for row in [["item", "answer", "points", "set"], ["Q1", "B", 5, "a"], ["Q2", "D"], ["Q3", "A", 1]]:
        key.append(row)
    key.merge_cells("D2:D3")
    book.save(tmp_path / "key.xlsx")
    book = openpyxl.Workbook()
    for line in ANSWERS.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "answers.xlsx")
    assert marks(tmp_path / "answers.xlsx", tmp_path / "key.xlsx") == {"Score": [6, 1, 0]}


@pytest.mark.parametrize(
    "key, words",
    [
        ("item,answer,points\nQ1,B,ten\nQ2,,1\nQ3,A,\nq1,B,-1\n", ["'ten'", "Q2 has no answer", "Q3 has ''", "twice"]),
        ("item,answer,pionts\nQ1,B,2\nQ2,D,3\nQ3,A,5\n", ["'pionts'"]),
        ("item,answer\nQ1,B,C\nQ2,D\nQ3,A\n", ["line 2", "1+4"]),
        ("item,answer,points\nQ1,B,0\nQ2,D,0\nQ3,A,0\n", ["any points"]),
        ("item,answer,key\nQ1,B,C\n", ["answer, key"]),
        ("item,answer,set\nQ1,B,○\nQ2,D,\nQ3,A,○\n", ["Q1, Q3 are ticked"]),
        ("item,answer,subject,別解\nQ1,B,Math,C\nQ2,D,Math,\nQ3,A,Math,\n", ["'別解'", "1|3"]),
        (ANSWERS, ["it is no key"]),
    ],
)
def test_a_key_that_cannot_be_used(refusal, key, words):
    text, _ = refusal(ANSWERS, key)
    assert [word for word in words if word not in text] == []


def test_a_refusal_names_no_scratch_folder(refusal):
    assert refusal(ANSWERS, "item,answer\nQ9,B\n")[0].startswith("the open file: ")


def test_a_typed_key_reads_back(tmp_path):
    rows = [{"item": "Q1", "answer": "1,4", "subject": "国語"}, {"item": "Q2", "answer": "", "subject": "国語"}]
    (tmp_path / "key.csv").write_bytes(key_as_csv(row | {"points": ""} for row in rows))
    (tmp_path / "answers.csv").write_text(ANSWERS)
    assert key_rows(locate(tmp_path / "key.csv")) == rows
    assert [looks_like_key(locate(tmp_path / name)) for name in ("key.csv", "answers.csv")] == [True, False]


HEADER, STUDENTS = ANSWERS.split("\n", 1)


@pytest.mark.parametrize(
    "sheet",
    [
        f"{HEADER}\nAnswer key,B,D,A\nPoints,2,3,5\n{STUDENTS}",
        f"Points,2,3,5\nCorrect answer,B,D,A\n{ANSWERS}",
        f"{ANSWERS}\nKEY,B,D,A\nPoints,2,3,5\n",
        "ID,Name,Q1,Q2,Q3,Total\n0,Key,B,D,A,\n,Points,2,3,5,10\n1,Al,B,D,A,10\n2,Bo,B,C,A,7\n3,Cy,A,D,,3\n",
        "Q1,Q2,Q3,Name\nB,D,A,Answer key\n2,3,5,Points\nB,D,A,Al\nB,C,A,Bo\nA,D,,Cy\n",
        f"{HEADER}\nAnswer,B,D,A\nMarks,2,3,5\n{STUDENTS}",
        f"{HEADER}\nAnswer key,B,D,A\nWeight,2,3,5\n{STUDENTS}",
    ],
    ids=["below the header", "above it", "at the foot", "with ids and a total", "names last", "marks", "weights"],
)
def test_a_key_in_the_sheet(marks, sheet):
    assert marks(sheet) == {"Score": POINTS}


@pytest.mark.parametrize("answer", ["NaN", "#N/A", "about A", "X"])
def test_a_spoilt_answer_in_the_sheets_key(refusal, answer):
    assert "none of the options" in refusal(f"{HEADER}\nAnswer key,B,D,{answer}\n{STUDENTS}")[0]


def test_a_key_far_down_the_sheet(marks):
    rows = "".join(f"s{number},B,{'CD'[number % 2]},A\n" for number in range(120))
    assert marks(f"id,Q1,Q2,Q3\n{rows}Answer key,B,D,A\n") == {"Score": [2, 3] * 60}


def test_subjects_above_the_items_and_a_written_part(marks):
    sheet = (
        ",国語,,数学,,\n氏名,問1,問2,問1,問2,作文\n正答,1,2,3,4,\n配点,2,3,4,5,40\n青木,1,2,3,1,35\n井上,1,1,3,4,28\n"
    )
    assert marks(sheet) == {"国語": [5, 2], "数学": [4, 9], "数学 作文": [35, 28]}


def test_the_flag_wins_over_the_sheets_own_key(marks):
    sheet = f"{HEADER}\nAnswer key,A,A,A\n{STUDENTS}"
    assert marks(sheet, "item,answer\nQ1,B\nQ2,D\nQ3,A\n") == {"Score": [3, 2, 1]}


def test_the_sheets_points_are_not_lost_to_a_key_without_any(marks, refusal):
    sheet, key = f"{HEADER}\nPoints,2,3,5\n{STUDENTS}", "item,answer\nQ1,B\nQ2,D\nQ3,A\n"
    _, [one_each] = refusal(sheet, key)
    assert marks(sheet, key, **one_each) == {"Score": [3, 2, 1]}


def test_key_among_ids_is_no_name(marks):
    assert marks("ID,Q1,Q2,Q3\nKEY,1,2,3\n101,1,2,3\n102,1,3,3\n") == {"Score": [3, 2]}


def test_two_keys_in_a_sheet(marks, refusal):
    sheet = f"{HEADER}\nAnswer key,B,D,A\nAnswer key,A,D,A\n{STUDENTS}"
    text, [first] = refusal(sheet)
    assert "second key" in text
    assert marks(sheet, **first) == {"Score": [3, 2, 1]}


def test_a_second_key_far_down_is_no_student(refusal):
    rows = "".join(f"s{number},B,{'CD'[number % 2]},A\n" for number in range(120))
    assert "line 123" in refusal(f"id,Q1,Q2,Q3\nAnswer key,B,D,A\n{rows}Answer key,A,A,A\ns200,A,A,A\n")[0]


def test_a_key_that_nobody_passes_may_be_full_marks(marks, refusal):
    rows = "Al,3,9\nBo,5,7\nCy,4,10\nDi,2,6\nEd,1,8\n"
    _, ways_out = refusal("Name,Q1,Q2\nANSWER KEY,5,10\n" + rows)
    assert {"subjects": "Q1,Q2"} in ways_out
    assert marks("Name,Q1,Q2\nANSWER KEY,4,10\n" + rows) == {"Score": [0, 0, 2, 0, 0]}


def test_a_student_called_key_is_never_lost(marks, refusal):
    sheet, key = "ID,Name,Q1,Q2\n11,Key,A,C\n12,Bo,A,B\n13,Cy,C,C\n", "item,answer\nQ1,A\nQ2,B\n"
    refusal(sheet)
    assert marks(sheet, key, keep_rows=2) == {"Score": [1, 2, 0]}


@pytest.mark.parametrize("right, wrong", ["10", "○×", "ox", "√×"])
def test_right_and_wrong_under_a_row_of_points(marks, right, wrong):
    rows = "Al,+,+,+\nBo,+,-,+\nCy,-,+,\nDi,,,\n".replace("+", right).replace("-", wrong)
    assert marks(f"{HEADER}\nPoints,2,3,5\n{rows}") == {"Score": [*POINTS, None]}


def test_ones_and_zeros_beside_marks_are_asked_about(marks, refusal):
    sheet = f"{HEADER}\nPoints,2,3,10\nAl,1,1,7\nBo,0,1,4\nCy,1,0,9\nDi,1,1,2\nEd,0,0,5\n"
    _, [as_points] = refusal(sheet)
    assert marks(sheet, **as_points)["Q2"] == [1, 1, 0, 1, 0]


def test_homework_out_of_one_point_is_no_test(marks):
    sheet = "Name,HW 1,HW 2,HW 3\nPoints possible,1,1,1\nAl,1,1,1\nBo,0,1,1\nCy,1,0,0\n"
    assert list(marks(sheet)) == ["HW 1", "HW 2", "HW 3"]


def test_marks_under_a_row_of_points_stay_marks(marks):
    sheet = "Name,Quiz 1,Quiz 2\nPoints possible,10,1\nAl,7,1\nBo,1,0\nCy,0,1\n"
    assert marks(sheet) == {"Quiz 1": [7, 1, 0], "Quiz 2": [1, 0, 1]}
