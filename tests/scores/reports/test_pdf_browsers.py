"""--pdf with stand-ins for browsers that misbehave."""

import io
import os
import shutil
from types import SimpleNamespace

import pypdf
import pytest
from scores.reports.reading import slips

from tasks.scores.reports.slips import pdf
from tasks.scores.reports.slips.files import SlipFile

SHEET = "id,math\na,40\nb,60\n"
PREAMBLE = """#!/bin/sh
PATH=/usr/bin:/bin
for word; do case $word in --print-to-pdf=*) result=${word#*=};; esac; done
echo $$ > pid
"""
WRITES = 'cp whole.pdf "$result"'


@pytest.fixture
def printed(product, build, monkeypatch):
    """Takes a shell script for each browser, in the order in which they are looked for."""
    writer = pypdf.PdfWriter()
    for _ in range(2):
        writer.add_blank_page(595, 842)
    writer.write(product.home / "whole.pdf")
    monkeypatch.setenv("PATH", str(product.home))
    monkeypatch.delenv(pdf.SETTING, raising=False)
    for name, value in {"MAC_PROGRAMS": (), "WINDOWS_HOMES": (), "PATIENCE_PER_SLIP": 0}.items():
        monkeypatch.setattr(pdf, name, value)

    def run(*scripts, task="SlipPdfs", sheet=SHEET, **flags):
        for name, script in zip(pdf.PROGRAMS, scripts, strict=False):
            product.write(name, PREAMBLE + script).chmod(0o755)
        return build(task, product.write("mock.csv", sheet), pdf=True, **flags)

    return run


def has_ended(product):
    try:
        os.kill(int((product.home / "pid").read_text()), 0)
    except ProcessLookupError:
        return True
    return False


@pytest.mark.parametrize(
    "scripts",
    [
        [f'(head -c 99 whole.pdf > "$result"; sleep 0.3; {WRITES}) &'],
        [f"{WRITES}; exec sleep 60"],
        ["echo no display >&2; exit 1", WRITES],
    ],
    ids=["it exits before the file is whole", "it never exits", "the first one fails"],
)
def test_a_whole_pdf_is_waited_for_and_asks_for_one_side(printed, product, scripts):
    printed(*scripts).ok()
    found = pypdf.PdfReader(io.BytesIO((product.out / "slips.pdf").read_bytes()))
    assert (len(found.pages), found.viewer_preferences.duplex, has_ended(product)) == (2, "/Simplex", True)


def test_a_hung_browser_is_ended_and_each_failure_is_told(printed, product, monkeypatch):
    monkeypatch.setattr(pdf, "PATIENCE", 1)
    monkeypatch.setattr(pdf, "PATIENCE_TO_CLOSE", 0.1)
    printed("echo no display >&2; exit 1", "trap '' TERM; exec sleep 60").refused("no display", "did not finish")
    assert has_ended(product)
    assert list(slips(product.out / "slips.html")) == ["a", "b"]


def test_a_full_disk_is_named(printed, product, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    printed('head -c 99 whole.pdf > "$result"; exit 1').refused("disk is too full")
    assert not (product.out / "slips.pdf").exists()


def test_a_page_too_few_is_refused(printed):
    printed(WRITES, sheet=SHEET + "c,70\n", slips_by="student").refused("3 slips came out as 2 pages")


def test_with_no_browser_all_the_html_is_kept(printed, product):
    printed(task="Slips").ok()
    printed(task="ScoreReport", sheet=SHEET.replace("40", "70"), changed_since="last").refused("Chromium", "Install")
    assert list(slips(product.out / "slips.html")) == list(slips(product.out / "changed_slips.html")) == ["a", "b"]
    assert (product.out / "report.html").exists()


@pytest.mark.parametrize(
    ("sizes", "prints"),
    [([1] * 30, [30]), ([1] * 130, [65, 65]), ([40] * 4, [80, 80]), ([1] * 480, [120] * 4), ([500, 3], [500, 3])],
)
def test_the_browsers_get_even_shares_of_whole_files(sizes, prints):
    jobs = pdf._jobs([SlipFile("", list(range(size))) for size in sizes])
    assert [sum(len(file.students) for file in job) for job in jobs] == prints
