import csv
import io
import json
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.core.tables import lines, write_table


def written(format="csv", **columns):
    write_table(file := io.BytesIO(), pa.table(columns), format)
    return file.getvalue().decode()


@given(st.lists(st.text("a山,\t\"\r\n ;'=").map("x".__add__), min_size=1), st.sampled_from(["csv", "tsv"]))
def test_any_text_reads_back(names, format):
    text = written(format, name=names, again=names)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter="," if format == "csv" else "\t")
    assert list(rows) == [["name", "again"], *([name, name] for name in names)]


@pytest.mark.parametrize("text", ["=1+2", "+81", "-a1", "@SUM(A1)", "＝1+2", "\t=1"])
def test_what_a_spreadsheet_would_run_gets_an_apostrophe(text):
    assert written(name=["plain", text]) == f"name\nplain\n'{text}\n"


def test_numbers_and_harmless_text_stay_as_they_are():
    assert written(id=["-1", "007", "a=b"], points=[-2.5, None, 3.0]) == "id,points\n-1,-2.5\n007,\na=b,3\n"


def test_times_keep_their_milliseconds():
    assert (
        written(first=pa.array([datetime(2008, 9, 6, 8, 7)], pa.timestamp("ms"))) == "first\n2008-09-06T08:07:00.000\n"
    )


def test_hadoop_has_no_header_and_prints_floats_as_java_does():
    assert (
        written("hadoop", hour=[0, 1], count=[113.0, 1.0], stddev=[1 / 3, None])
        == "0\t113.0\t0.33333334\n1\t1.0\tNaN\n"
    )


def test_lists_and_records_are_json():
    text = written(tags=[["c#", 'a,"b"', "山"], [], None], days=[[{"on": date(2020, 1, 2)}], None, None])
    rows = list(csv.reader(io.StringIO(text)))[1:]
    assert [json.loads(cell) for cell in rows[0]] == [["c#", 'a,"b"', "山"], [{"on": "2020-01-02"}]]
    assert rows[1:] == [["[]", ""], ["", ""]]


SPANS = [timedelta(days=31, seconds=3723.5), timedelta(seconds=-10), None, timedelta(0)]
INTERVALS = pa.array(
    [(0, 9, 0), (1, 1, 3723_500_000_000), (0, 0, -(10**10)), None, (0, 0, 0)], "month_day_nano_interval"
)


@pytest.mark.parametrize("spans", [pa.array(SPANS), INTERVALS[1:]], ids=["durations", "intervals"])
def test_a_span_of_time(spans):
    assert written(n=[1] * 4, span=spans) == "n,span\n1,745:02:03.5\n1,-0:00:10\n1,\n1,0:00:00\n"
    write_table(file := io.BytesIO(), pa.table({"span": spans}), "parquet")
    assert pq.read_table(file)["span"].to_pylist() == SPANS


def test_other_kinds_of_value():
    views = pa.array(["=a,b"], pa.string_view())
    assert written(blob=[b"\xff"], none=[None], yes=[True], view=views) == 'blob,none,yes,view\nff,,true,"\'=a,b"\n'


def test_many_numbers_are_spelled_as_few_are():
    rng = np.random.default_rng(1)
    any_bits = rng.integers(-(2**63), 2**63, 20_000).view(np.float64)
    usual = rng.normal(size=60_000) * 10.0 ** rng.integers(-6, 12, 60_000)
    edges = [0.0, -0.0, 50, 1e-4, 1e9, 999_999_999.5, 0.1 + 0.2, 2**-10, np.nan, np.inf]
    values = np.concatenate([edges, any_bits, usual, usual.round(6), usual.astype(np.float32)])
    column = pa.array(values, mask=rng.random(len(values)) < 0.01)[1:]
    whole = pa.array(rng.integers(-(2**63), 2**63, len(column)), mask=rng.random(len(column)) < 0.01)
    columns = [column, whole, pa.array(rng.integers(-128, 128, len(column), np.int8)), column]
    spelled = zip(*(each.cast(pa.string()).fill_null("").to_pylist() for each in columns), strict=True)
    assert lines(pa.table(columns, names=list("abcd")), "tsv").to_pylist() == ["\t".join(row) + "\n" for row in spelled]


def test_an_empty_cell_of_a_lone_column_is_still_a_row():
    write_table(file := io.BytesIO(), pa.table({"a": [1, None, 2]}))
    assert [row["a"] for row in csv.DictReader(io.StringIO(file.getvalue().decode()))] == ["1", "", "2"]
