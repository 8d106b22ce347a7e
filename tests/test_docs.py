"""The manual describes the product as it is."""

import re

import pytest
from luigi.task_register import Register
from product import PROJECT

import tasks
from tasks.messages import spelled
from tasks.runtime import Node

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
REFERENCE = (PROJECT / "docs/reference.md").read_text("utf-8")


def test_the_reference_has_every_task_flag_and_function():
    kinds = [kind for kind in map(Register.get_task_cls, Register.task_names()) if issubclass(kind, Node)]
    assert {kind.__name__ for kind in kinds} <= set(tasks.__all__)
    names = {*tasks.__all__, *(spelled(flag) for kind in kinds for flag, _ in kind.get_params())}
    assert {name for name in names if not re.search(f"`{name}[`(]", REFERENCE)} == set()


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(PROJECT)
    (example,) = re.findall(r"```python\n(.*?)```", REFERENCE, re.DOTALL)
    exec(example, names := {})
    assert len(names["by_weekday"]) == 7 and "8 students" in capsys.readouterr().out


def test_the_diagram_is_what_the_graph_command_draws(command):
    drawn = command("graph", "AllReports").ok().stdout
    assert (PROJECT / "docs/images/flow.svg").read_text("utf-8") == drawn, "tallyflow graph AllReports draws it anew"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
