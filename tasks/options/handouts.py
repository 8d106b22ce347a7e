"""What slips, the report and the workbook show."""

from tasks.options.declare import Options


class HandoutOptions(Options):
    """Scores: handing out"""
