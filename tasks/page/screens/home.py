"""The first screen: drop files, or come back to an exam."""

from importlib.resources import files

from flask import Blueprint, Response, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tasks.page.preview import first_choices
from tasks.page.screens.results import report_job
from tasks.page.screens.sheet import uploads
from tasks.page.shelf import KeptExam, Upload, shared_name
from tasks.page.wording import in_language as _

routes = Blueprint("home", __name__)


@routes.get("/")
def show() -> str:
    exams = sorted(g.shelf.exams().values(), key=KeptExam.changed_at, reverse=True)
    return render_template("home.html", exams={exam: report_job(exam).is_done() for exam in exams})


@routes.post("/")
def add() -> ResponseReturnValue:
    return _begin(uploads())


@routes.post("/sample")
def add_sample() -> ResponseReturnValue:
    with files("tasks.page").joinpath("samples", f"{g.language}.csv").open("rb") as sample:
        return _begin([Upload(_("Sample exam") + ".csv", sample)])


def _begin(sheets: list[Upload]) -> ResponseReturnValue:
    name = request.form.get("folder") or shared_name(sheets)
    told = "namesake" if name in g.shelf.exams() else None
    exam = g.shelf.add(name or _("New exam"), sheets)
    exam.change(first_choices(exam))
    return redirect(url_for("sheet.show", exam=exam, told=told), 303)


@routes.post("/exams/<exam:exam>/rename")
def rename(exam: KeptExam) -> ResponseReturnValue:
    g.runs.stop(exam.results, g.shelf.trend)
    return redirect(url_for("sheet.show", exam=g.shelf.rename(exam, request.form["name"])), 303)


@routes.get("/exams/<exam:exam>/delete")
def ask_to_delete(exam: KeptExam) -> str:
    return render_template("delete.html", exam=exam)


@routes.post("/exams/<exam:exam>/delete")
def delete(exam: KeptExam) -> ResponseReturnValue:
    g.runs.stop(exam.results, g.shelf.trend)
    g.shelf.delete(exam)
    return redirect(url_for(".show"), 303)


@routes.get("/base.css")
def reports_styles() -> Response:
    return Response(files("tasks.reports").joinpath("templates", "base.css").read_bytes(), mimetype="text/css")
