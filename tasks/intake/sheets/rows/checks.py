"""What a teacher would want to look at again in a row, though it can be read."""

import numpy as np

from tasks.intake.sheets.columns.plan import Plan
from tasks.intake.sheets.findings import WARNINGS_PER_KIND, Findings
from tasks.intake.sheets.grid import is_filled
from tasks.intake.sheets.marks import BAD, as_text
from tasks.intake.sheets.rows.parsing import ParsedRows
from tasks.messages import Message, Place
from tasks.stats.schemas import POINT

ROUNDING = POINT // 20


def check_totals(block: ParsedRows, plan: Plan, findings: Findings) -> None:
    """Not in a row with a provisional mark, which is text to a spreadsheet and so left out of its sums."""
    if not plan.totals:
        return
    sat = block.points > BAD
    marks = np.where(sat, block.points, 0)
    sums = np.column_stack([marks[:, total.parts].sum(axis=1) for total in plan.totals])
    comparable = (block.stated > BAD) & (sat.any(axis=1) & ~block.provisional.any(axis=1))[:, None]
    rows, totals = np.nonzero(comparable & (abs(block.stated - sums) > ROUNDING))
    warnings = (
        Message(
            "the sheet says {stated}, but the subjects add up to {computed}",
            kind="total_disagrees",
            place=Place(line=int(block.lines[row]), column=plan.totals[total].field.label),
            stated=as_text(block.stated[row, total]),
            computed=as_text(sums[row, total]),
        )
        for row, total in zip(rows[:WARNINGS_PER_KIND], totals, strict=False)
    )
    findings.warn(*warnings, of=len(rows))


def check_groups(block: ParsedRows, plan: Plan, findings: Findings) -> None:
    if group := plan.identity.asked.get("group"):
        lines = block.lines[~is_filled(block.people["group"])].tolist()
        blank = Message("it is blank, so the student is ranked with the other blanks", kind="no_group")
        findings.warn(
            *(blank.at(line=line, column=group[0].label) for line in lines[:WARNINGS_PER_KIND]), of=len(lines)
        )
