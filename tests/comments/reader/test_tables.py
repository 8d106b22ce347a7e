"""The tables besides Comments: each kind of value, on the fast path and through lxml."""

import random
from datetime import datetime

import pyarrow as pa
import pytest
from comments.reader.kit import SEED, document, expected_rows, mutated, present
from product import SAMPLES

from tasks.comments.options import TABLES
from tasks.comments.reader import plain_rows
from tasks.comments.reader.schemas import SCHEMAS

SITE = SAMPLES / "network/tea.example.com"
USUAL_POOL = pa.default_memory_pool()
COUNTING_POOL = pa.proxy_memory_pool(USUAL_POOL)  # Must outlive what it allocates.
ROWS = {
    "posts": [
        '<row Id="1" PostTypeId="1" Body="&lt;é &#x1F600;&#233;&#xD;&#xA;&amp;lt;" Tags="&lt;c#&gt;&lt;.net&gt;" />',
        '<row Id="2" Tags="|a|日本語|" ClosedDate="2020-01-02T03:04:05.060" Title="" NewThing="&quot;" Score="-1"/>',
        '<row Id="3" ParentId="" ClosedDate="" Tags="" Body="tab\there" />',
    ],
    "badges": ['<row Name="a" TagBased="True" Class="1" />', '<row Name="" TagBased="False" Id="2" />'],
    "votes": ['<row Id="1" CreationDate="2008-07-31" />', '<row Id="2" CreationDate="2008-07-31T00:00:00.000" />'],
}


def test_the_flag_offers_every_schema():
    assert sorted(SCHEMAS) == list(TABLES)


@pytest.mark.parametrize("table", sorted(set(TABLES) - {"comments"}))
def test_each_table_of_a_site_without_lxml(read, table):
    xml = (SITE / f"{SCHEMAS[table].title}.xml").read_bytes()
    result = read(xml, table=table)
    assert (present(result.comments), result.slow_blocks) == (expected_rows(xml), 0)


@pytest.mark.parametrize(("quote", "slow_blocks"), [('"', 0), ("'", 1)])
@pytest.mark.parametrize("table", ROWS)
def test_each_kind_of_value(read, table, quote, slow_blocks):
    xml = document(table, *ROWS[table])
    result = read(xml.replace('"', quote), table=table)
    assert (present(result.comments), result.slow_blocks) == (expected_rows(xml), slow_blocks)


def test_a_vote_of_2008_has_no_time(read):
    assert read(document("votes", *ROWS["votes"]), table="votes").column("creation_date") == [datetime(2008, 7, 31)] * 2


@pytest.mark.parametrize("table", ROWS)
def test_the_fast_path_agrees_with_lxml_on_mutated_rows(read, read_slowly, table, monkeypatch):
    monkeypatch.setattr(plain_rows, "PIECES_AT_ONCE", 37)
    rng = random.Random(f"{table} {SEED}")
    mutants = [mutated(rng.choice(ROWS[table]).encode(), rng) for _ in range(900)]
    survivable = [
        row for row in mutants if not any(sign in row for sign in (b"<!", b"<?", b"comments", b' Name="n', b" Text="))
    ]
    for start in range(0, len(survivable), 300):  # Damage invents attributes, and their number has a limit.
        content = b"\n".join([ROWS[table][0].encode(), *survivable[start : start + 300], ROWS[table][0].encode()])
        result = read(content, table=table, on_bad_row="skip")
        assert result.reading, result.refusal
        assert result == read_slowly(content, table=table, on_bad_row="skip")


@pytest.mark.parametrize(
    ("table", "row", "cause"),
    [
        ("posts", '<row Id="1" Tags="a b" />', "Tags 'a b' is not a list"),
        ("posts", '<row Id="1" Tags="&lt;a&gt;|b|" />', "is not a list"),
        ("posts", '<row Id="" />', "Id '' is not a whole number"),
        ("posts", '<row Body="x" />', "no Id"),
        ("posts", '<row Id="1" ClosedDate="2020-01-02" />', "not a date and time"),
        ("posts", '<row Id="1" ParentID="2" />', "should be spelled ParentId"),
        ("posts", '<row Id="1" parent_id="2" />', "should be spelled ParentId"),
        ("posts", '<row Id="1" NewThing="a" new_thing="b" />', "should be spelled NewThing"),
        ("badges", '<row Name="a" TagBased="yes" />', "not True or False"),
    ],
)
def test_a_bad_row(read, table, row, cause):
    xml = document(table, ROWS[table][0], row)
    read(xml, table=table).refused("line 3:", cause, f"{table}_problems.csv")
    assert [problem["line"] for problem in read(xml, table=table, on_bad_row="skip").problems] == [3]


def test_another_table_is_named(read):
    read(document("users", '<row Id="1" />'), table="posts").refused("this is Users.xml", "Posts.xml")
    read('<row Id="1" VoteTypeId="2" />', table="posts", on_bad_row="skip").refused("this is Votes.xml")


def test_endless_new_attributes_are_refused(read):
    read(document("posts", *(f'<row Id="1" A{n}="" />' for n in range(101))), table="posts").refused("over 100")


def test_single_quotes_take_no_more_memory(read):
    rows = [f"<row Id='{n}' Body='{'é' * 500}' />" for n in range(500)]
    pa.set_memory_pool(COUNTING_POOL)
    try:
        assert len(read(document("posts", ROWS["posts"][0], *rows), table="posts").comments) == 501
    finally:
        pa.set_memory_pool(USUAL_POOL)
    assert 0 < COUNTING_POOL.max_memory() < 8_000_000  # Half of it is the scanner's room, which stays untouched.
