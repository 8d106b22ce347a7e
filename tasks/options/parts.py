"""Where an exam's sheets are, how they are put together, and how exams follow each other."""

from tasks.options.declare import Flag, OneOf, Options


class SheetSource(Options):
    """Scores: files"""

    source = Flag("The score sheet: a path or URL", str, "data/scores.csv")
    format = Flag("The format of the result tables", OneOf("csv", "tsv", "parquet"), "csv")


class PartOptions(Options):
    """Scores: one exam in many sheets"""


class SeriesOptions(Options):
    """ExamSeries"""

    source = Flag("The folder of exams: a path or URL", str, "data/exams")
    match_by = Flag("Match students across exams by this alone (default: by id, else by name)", OneOf("id", "name"))
