"""A case: a good sheet or dump, damaged, saved in one of the forms that the readers take, with flags."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from random import Random
from typing import NamedTuple
from unittest.mock import patch
from xml.sax.saxutils import escape

import py7zr
import pyarrow as pa
import pyarrow.parquet as pq
from comments.reader.kit import dump, row
from fuzz import mutations
from scores.sheets.writers import ods, ods_row, xls, xlsb, xlsx

from tasks.comments.options import DumpOptions
from tasks.comments.reader import plain_rows
from tasks.comments.reader.reader import DumpReader
from tasks.core.errors import BadInput
from tasks.core.storage import locate
from tasks.scores.options import SheetOptions
from tasks.scores.sheets import SheetReader

SHEETS = [
    "id,name,class,math,art,total / s1,Al,A,50,61,111 / s2,Bo,A,40.5,,40.5 / s3,Cy,B,45,80,125 / ,Average,,45,70,92",
    "組,番号,氏名,国語,,数学, / ,,,得点,順位,得点,順位 / ,,満点,100,,50, / 1,1,青木,80,1,欠, / 2,1,井上,60,2,45,1",
    "学号,姓名,课程,成绩 / 1001,甲一,语文,79 / 1001,甲一,数学,66 / 1002,乙二,语文,97 / 1002,乙二,数学,缺考",
    "Student,ID,Quiz (12),Final Score / Points Possible,,10,(read only) / Al,71,9,90 / Bo,72,7,70 / Cy,73,EX,0",
    "66,71,58 / 81,64,90 / 45,52,61",
    "이름,가람,나래,다솜 / 국어,80,75,55 / 영어,70,90,65",
]
SHEET_FLAGS = [
    *({"layout": layout} for layout in ("wide", "long", "transposed")),
    *({"header_row": 2}, {"decimal": ","}, {"delimiter": "space"}, {"encoding": "utf-16"}, {"sheet": "S"}),
    *({"group_by": "class"}, {"cohort_by": "組"}, {"subjects": "math"}, {"columns": "id,a,b"}, {"skip_rows": "2,3"}),
]
DUMP = dump(row("a &amp; b &#xA;"), row("日本語", Id=2, UserId=None), "<!-- note -->", row("it's", Id=3, Tags="|a|b|"))
DUMP_FLAGS = [{"on_bad_row": "skip"}, {"length": "raw"}, {"block_bytes": 64}, {"keep_text": False}, {"table": "posts"}]
FORMATS = ["General"] * 6 + ["0%", '0;-0;"欠"', '"A"000', ";;;", "[<50]0,;yyyy", '0"', "[=1"]
LOOKS = [None, {"font_color": "#FFFFFF"}, {"font_color": "#808080", "bg_color": "#808080"}, {"num_format": ";;;"}]
ODS_STYLES = """
    <number:number-style style:name="N"><number:number number:min-integer-digits="3"/></number:number-style>
    <style:style style:name="white" xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0">
        <style:text-properties fo:color="#ffffff"/></style:style>
    <style:style style:name="ce1" style:data-style-name="N"><style:map style:apply-style-name="white"/></style:style>"""


class Case(NamedTuple):
    reader: str
    form: str
    content: bytes
    flags: dict

    @classmethod
    def of(cls, seed, number, reader=None):
        random = Random(f"{seed} {number}")
        drawn = random.choice(["sheets", "sheets", "dumps"])
        make, choices = (sheet_file, SHEET_FLAGS) if (reader or drawn) == "sheets" else (dump_file, DUMP_FLAGS)
        form, content = make(random)
        if random.random() < 0.15:
            form += "." + (packing := random.choice(list(PACKERS)))
            content = PACKERS[packing](content)
        if random.random() < (0.1 if form in ("csv", "xml", "xlsx", "ods", "xlsb", "html") else 0.6):
            content = mutations.binary(content, random)
        flags = {
            name: value for _ in range(random.choice([0, 0, 0, 1, 2])) for name, value in random.choice(choices).items()
        }
        return cls(reader or drawn, form, content, flags)


def sheet_file(random):
    rows = mutations.table([line.split(",") for line in random.choice(SHEETS).split(" / ")], random)
    form = random.choice(["csv"] * 5 + ["xlsx", "ods", "xls", "xlsb", "html", "parquet"])
    if form == "csv":
        csv.writer(text := io.StringIO(), delimiter=random.choice(",,;\t")).writerows(rows)
        content = text.getvalue().encode(random.choice(["utf-8"] * 4 + ["utf-16", "cp932", "gbk", "cp949"]), "replace")
        return form, mutations.markup(content, random) if random.random() < 0.25 else content
    if form == "html":
        spans = ["", "", "", "", ' colspan="1"', ' rowspan="2"', ' style="display:none"']
        cells = ("".join(f"<td{random.choice(spans)}>{escape(cell)}</td>" for cell in row) for row in rows)
        content = f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table>".encode()
        return form, mutations.markup(content, random) if random.random() < 0.6 else content
    if form == "parquet":
        columns = list(zip_longest(*rows, fillvalue=""))
        arrays = [pa.array(numbers if None not in (numbers := [*map(number_in, c[1:])]) else c[1:]) for c in columns]
        pq.write_table(pa.table(arrays, names=[column[0] for column in columns]), file := io.BytesIO())
        return form, file.getvalue()
    values = [[text.strip("\0") or None if (n := number_in(text)) is None else n for text in row] for row in rows]
    if form == "ods":
        spans = ["", "", "", "", 'table:number-columns-repeated="1"', 'table:number-rows-spanned="2"']
        spans += ['table:style-name="ce1"', 'table:formula="of:=A1"']
        cells = [[(escape(v) if isinstance(v, str) else v, random.choice(spans)) for v in row] for row in values]
        content = ods([ods_row(*row, attributes='table:number-rows-repeated="1"') for row in cells], ODS_STYLES)
    else:
        code, merge = random.choice(FORMATS), random.choice([None, (1, 2, 0, 0), (2, 3, 2, 3)])
        cells = [[(value, code) if isinstance(value, float) else value for value in row] for row in values]
        look = random.choice(LOOKS)
        write = {
            "xls": partial(xls, code=random.choice(["", ";;;"])),
            "xlsb": partial(xlsb, look=look, is_conditional=True),
            "xlsx": partial(xlsx, look=look),
        }[form]
        content = write(cells, hide=random.random() < 0.2, merge=merge)
    return form, mutations.zip_part(content, random) if form != "xls" and random.random() < 0.6 else content


def number_in(text):
    with suppress(ValueError):
        return number if abs(number := float(text)) < 1e300 else None


def dump_file(random):
    text = DUMP.replace('"', "'") if random.random() < 0.1 else DUMP
    return "xml", mutations.markup(
        text.encode(random.choice(["utf-8"] * 5 + ["utf-8-sig", "utf-16", "utf-32"])), random
    )


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("Comments.xml"), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def seven_zipped(content, **method):
    with py7zr.SevenZipFile(file := io.BytesIO(), "w", filters=[method]) as archive:
        archive.writestr(content, "Comments.xml")
    return file.getvalue()


def read_sheet(path, flags, offers_left=2):
    """Takes a refusal's first offer, since an answer leads to code that a refusal does not."""
    try:
        read_sheet_once(path, flags)
    except BadInput as refusal:
        refusal.message.render("ja")
        offered = first_offer(refusal.message)
        if not (offered and offers_left):
            raise
        read_sheet(path, flags | offered, offers_left - 1)


def first_offer(message):
    for way_out in message.ways_out:
        if None not in way_out.flags.values():
            return way_out.flags
    return next(filter(None, map(first_offer, message.details)), {})


def read_sheet_once(path, flags):
    reader = SheetReader(locate(path), SheetOptions.of(flags))
    students = sum(len(batch.students) for batch in reader.batches(map, lambda _done, _size: None))
    assert students == reader.reading.students
    for message in reader.reading.notes:
        message.render("ja")


def read_dump(path, flags):
    """With the compiled scanner and with lxml alone, which must agree."""
    with patch.object(plain_rows, "WORTH_LOADING_BYTES", 0):
        scanned = rows_or_refusal(path, **flags)
    with patch.object(plain_rows, "_has_numba", lambda: False):
        assert scanned == rows_or_refusal(path, **flags)
    if isinstance(scanned, str):
        raise BadInput("{refusal}", refusal=scanned)


def rows_or_refusal(path, table="comments", block_bytes=1 << 20, **options):
    reader = DumpReader(locate(path), [table], DumpOptions(**{"keep_text": True} | options), block_bytes=block_bytes)
    try:
        batches = list(reader.batches(map))
    except BadInput as refusal:
        refusal.message.render("ja")
        return str(refusal)
    return [row for batch in batches for row in batch.rows.to_pylist() + batch.problems.to_pylist()]


PACKERS = {
    "gz": lambda content: gzip.compress(content, mtime=0),
    "bz2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=0),
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
    "7z": lambda content: seven_zipped(content, id=py7zr.FILTER_BZIP2),
    "lzma2.7z": lambda content: seven_zipped(content, id=py7zr.FILTER_LZMA2, preset=0),
}
READERS = {"sheets": read_sheet, "dumps": read_dump}
