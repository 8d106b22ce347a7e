"""The weights that a sheet states in a row, or that its own total uses, as the formula that would apply them."""

import math
from collections.abc import Iterator

from tasks.core.messages import Message, WayOut
from tasks.scores.options.scoring import ScoreOptions, typed_formulas
from tasks.scores.reading import SheetReading
from tasks.scores.scoring.scheme import Scheme
from tasks.scores.subject_names import quoted

PERCENT = 100


def questions(reading: SheetReading, scheme: Scheme, options: ScoreOptions) -> Iterator[Message]:
    """Asks whether to apply the weights, unless some sum has weights, or these would move nobody."""
    if options.weights == "ignore" or scheme.total in options.totals or scheme.total not in scheme.sums:
        return
    if any("*" in formula for formula in scheme.sums.values()):
        return
    if reading.total_weights:
        formula = "+".join(_term(each, reading.total_weights.get(each, 1), PERCENT) for each in reading.subjects)
        question = Message(
            "the sheet's own total weights the marks. Weight {total} so too?",
            kind="unweighted_total",
            total=scheme.total,
        )
    else:
        formula = _by_the_row(reading)
        question = Message(
            "the sheet has a row of weights. Weight {total} by it?", kind="unweighted_total", total=scheme.total
        )
    if formula:
        totals = None if _parts_disagree(reading) else typed_formulas({scheme.total: formula} | options.totals)
        yield question.offering(
            WayOut("To apply them", {"totals": totals}),
            WayOut("To add the marks up as they are", {"weights": "ignore"}),
        )


def _parts_disagree(reading: SheetReading) -> bool:
    """As two classes do whose totals weight the same subjects differently."""
    own = {tuple(sorted(part.total_weights.items())) for part in reading.parts.values() if part.total_weights}
    return len(own) > len({tuple(subject for subject, _ in weights) for weights in own})


def _by_the_row(reading: SheetReading) -> str:
    weights = {subject: reading.weights[subject] for subject in reading.subjects if reading.weights.get(subject)}
    # A share of the grade is a share of the percentage, so a quiz out of 10 counts as fully as an exam out of 100.
    are_shares = math.isclose(sum(weights.values()), 1) and all(map(reading.full_marks.get, weights))
    scales = {subject: reading.full_marks[subject] if are_shares else PERCENT for subject in weights}
    factors = {round(weights[subject] / scales[subject], 12) for subject in weights}
    if len(factors) == 1 and len(weights) == len(reading.subjects):
        return ""
    return "+".join(_term(subject, weight, scales[subject]) for subject, weight in weights.items())


def _term(subject: str, weight: float, full_marks: float) -> str:
    if full_marks != PERCENT:
        return f"{_digits(weight * PERCENT)}*{quoted(subject)}/{_digits(full_marks)}"
    return quoted(subject) if weight == 1 else f"{_digits(weight)}*{quoted(subject)}"


def _digits(number: float) -> str:
    return f"{number:.8f}".rstrip("0").rstrip(".")
