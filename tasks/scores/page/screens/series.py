"""What is made of several exams: the trend, and a term's grade."""

from collections.abc import Sequence
from dataclasses import replace

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from tasks.core.errors import BadInput
from tasks.core.messages import Message
from tasks.core.text import squeezed
from tasks.scores.ordering import in_order_of_time
from tasks.scores.page import formulas
from tasks.scores.page.jobs import Job, files_in, trend_job, warnings_in
from tasks.scores.page.notes import Recipe
from tasks.scores.page.preview import preview
from tasks.scores.page.screens.shared import job_screen, posted_flags, result_file
from tasks.scores.page.shelf import KeptExam, KeptTerm, check_flags
from tasks.scores.page.wording import in_language as _
from tasks.scores.sheets.vocabulary import without_full_marks

routes = Blueprint("series", __name__)

FROM_THE_LAST_EXAM = ("group_by", "cohort_by", "language", "slips_by")
"""The choices that a new term starts with."""
CHANGED_ELSEWHERE = Message("This term was changed in another tab, so that was not applied. Here it is as it is now.")


def _in_order(names: list[str]) -> tuple[list[str], bool]:
    """The likeliest order of time, and whether it is certain: her own, or that of the names if hers agrees."""
    hers = max((_among(order, names) for order in g.shelf.notes().orders), key=len, default=[])
    if len(hers) == len(names):
        return hers, True
    guess, is_certain = in_order_of_time(names)
    if _among(guess, hers) == hers:
        return list(guess), is_certain
    return hers + [name for name in guess if name not in hers], False


def _among(order: Sequence[str], names: Sequence[str]) -> list[str]:
    return [name for name in order if name in names]


def _ticked() -> list[str]:
    ticked = [name for name in g.shelf.exams() if name in request.values.getlist("exam")]
    if len(ticked) < 2:
        raise BadInput("Tick two exams or more.")
    return ticked


def _trend() -> tuple[Job, list[str], bool]:
    notes, exams = g.shelf.notes(), g.shelf.exams()
    names, is_certain = _in_order([name for name in notes.trend if name in exams])
    if len(names) < 2:
        raise BadInput("Tick two exams or more.")
    return trend_job(g.shelf, names, notes.trend_flags), names, is_certain


@routes.post("/trend/new")
def new_trend() -> ResponseReturnValue:
    ticked = _ticked()
    with g.shelf.noting() as notes:
        if set(ticked) != set(notes.trend):
            notes.trend, notes.trend_flags = ticked, {}
    return redirect(url_for(".trend"), 307)


@routes.route("/trend", methods=["GET", "POST"])
def trend() -> ResponseReturnValue:
    def finished() -> str:
        return render_template("trend.html", job=job, names=names, warnings=warnings_in(job.receipts()))

    job, names, is_certain = _trend()
    if is_certain:
        return job_screen(job, finished)
    return redirect(url_for(".order"), 303)


@routes.get("/trend/order")
def order() -> str:
    return render_template("order.html", names=_trend()[1])


@routes.post("/trend/order")
def set_order() -> ResponseReturnValue:
    """An earlier order of hers stays, unless this one contradicts it."""
    names, places = request.form.getlist("exam"), request.form.getlist("place", type=int)
    if len(set(places)) != len(names):
        raise BadInput("Give each exam a number of its own.")
    ordered = [name for _place, name in sorted(zip(places, names, strict=True))]
    with g.shelf.noting() as notes:
        agreeing = [old for old in notes.orders if _among(old, ordered) == _among(ordered, old) and old != ordered]
        notes.orders = [ordered, *agreeing]
    return redirect(url_for(".trend"), 307)


@routes.post("/trend/answer")
def answer() -> ResponseReturnValue:
    flags = posted_flags()
    check_flags(flags)
    with g.shelf.noting() as notes:
        notes.trend_flags = {name: value for name, value in (notes.trend_flags | flags).items() if value}
    return redirect(url_for(".trend"), 307)


@routes.get("/trend/files/<path:name>")
def trend_file(name: str) -> ResponseReturnValue:
    job, names, is_certain = _trend()
    if not (is_certain and g.runs.check(job)):
        return redirect(url_for(".trend"))
    exam, _slash, in_exam = name.partition("/")
    if exam in names:
        job, name = replace(job, subfolder=exam), in_exam
    if name not in files_in(job.receipts()):
        abort(404)
    return result_file(job.folder, name, job.subfolder or _("Trend"))


@routes.get("/terms/new")
def new_term() -> str:
    names, exams = _in_order(_ticked())[0], g.shelf.exams()
    even = 100 // len(names)
    weights = dict.fromkeys(names, str(even)) | {names[-1]: str(100 - even * (len(names) - 1))}
    return _term_form("", Recipe(weights, in_percent=_differ_in_full_marks([exams[name] for name in names])))


def _differ_in_full_marks(exams: list[KeptExam]) -> bool:
    """Points out of 20 and points out of 100 cannot be weighed as they stand."""
    seen: dict[str, float] = {}
    for exam in exams:
        reading = preview(exam).reading
        for subject, full in reading.full_marks.items() if reading else ():
            if seen.setdefault(squeezed(without_full_marks(subject)), full) != full:
                return True
    return False


@routes.post("/terms/new")
def add_term() -> ResponseReturnValue:
    title, typed = request.form["name"].strip(), _typed_recipe()
    try:
        recipe = _checked(typed)
    except BadInput as error:
        return _term_form(title, typed, error.message)
    same = [term for term in g.shelf.terms().values() if term.title == title and term.recipe() == recipe]
    last = g.shelf.exams()[list(recipe.weights)[-1]].settings()
    flags = {name: last[name] for name in FROM_THE_LAST_EXAM if name in last}
    return _onward(same[0] if same else g.shelf.add_term(title, recipe, flags))


@routes.get("/terms/<term:kept>")
def term(kept: KeptTerm) -> str:
    recipe = kept.recipe()
    return _term_form(kept.title, recipe, revision=recipe.revision)


@routes.post("/terms/<term:kept>")
def change_term(kept: KeptTerm) -> ResponseReturnValue:
    typed, saved = _typed_recipe(), kept.recipe()
    try:
        recipe = _checked(typed)
    except BadInput as error:
        return _term_form(kept.title, typed, error.message, request.form["_revision"])
    if recipe != saved and request.form["_revision"] != saved.revision:
        return _term_form(kept.title, saved, CHANGED_ELSEWHERE, saved.revision)
    recipe.write(kept.recipe_path)
    return _onward(kept)


def _term_form(title: str, recipe: Recipe, problem: Message | None = None, revision: str = "") -> str:
    """`revision` is that of the saved recipe which the form started from."""
    others = [name for name in g.shelf.exams() if name not in recipe.weights]
    return render_template("term.html", name=title, recipe=recipe, others=others, problem=problem, revision=revision)


def _typed_recipe() -> Recipe:
    form = request.form
    recipe = Recipe(in_percent=form.get("unit") == "percent", rounds="rounds" in form)
    for exam, weight, share in zip(*map(form.getlist, ("exam", "weight", "estimate")), strict=True):
        if weight.strip():
            recipe.weights[exam], recipe.estimates[exam] = weight, share
    return recipe


def _checked(typed: Recipe) -> Recipe:
    names = _in_order([name for name in g.shelf.exams() if name in typed.weights])[0]
    if len(names) < 2:
        raise BadInput("Give two exams or more a weight.")
    weights = {name: formulas.percentage(typed.weights[name]) for name in names}
    formulas.check_weights(weights.values())
    estimates = {name: formulas.percentage(typed.estimates[name]) for name in names if typed.estimates[name].strip()}
    return replace(typed, weights=weights, estimates=estimates)


def _onward(term: KeptTerm) -> ResponseReturnValue:
    if request.form.get("then") == "choose":
        return redirect(url_for("choices.show", kept=term), 303)
    return redirect(url_for("results.show", kept=term), 307)
