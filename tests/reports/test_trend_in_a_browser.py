"""The trend page in Chromium."""

import itertools
import random

import pytest
from browser import chromium, page  # noqa: F401
from reports.reading import sheet_of

pytestmark = pytest.mark.browser

PRINTED_WIDTH = 703
BOXES = "(chart) => [...chart.querySelectorAll('.value')].map((label) => label.getBoundingClientRect().toJSON())"


@pytest.fixture
def trend(product, build, page):  # noqa: F811
    def visit(sheets, **flags):
        for name, content in sheets.items():
            product.write(f"exams/{name}.csv", content)
        build("ExamSeries", product.home / "exams", **flags).ok()
        page.goto((product.out / "trend.html").as_uri())
        return page

    yield visit
    assert page.errors == []


@pytest.mark.parametrize(("width", "media"), [(PRINTED_WIDTH, "print"), (360, "screen")])
def test_the_labels_of_six_exams_in_nine_subjects_stay_apart(trend, width, media):
    marks, subjects = random.Random(6), [f"Paper {letter}" for letter in "ABCDEFGHI"]
    rows = [[[marks.randint(30, 99) for _ in subjects] for _ in range(8)] for _ in range(6)]
    tab = trend({exam: sheet_of(points, subjects) for exam, points in enumerate(rows, 1)})
    tab.locator(".roster .screen").get_by_text("Student 0001").click()
    tab.set_viewport_size({"width": width, "height": 1000})
    tab.emulate_media(media=media)
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    charts = [chart.evaluate(BOXES) for chart in tab.locator(".full:visible").all()]
    assert [len(labels) for labels in charts] == [6] * 10
    for left, right in (pair for labels in charts for pair in itertools.pairwise(labels)):
        assert left["left"] + 15 < left["right"] < right["left"]
