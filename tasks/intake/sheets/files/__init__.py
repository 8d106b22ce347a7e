"""Files to grids of text: delimited text, workbooks and Parquet, compressed or not."""

from tasks.intake.sheets.files.sheet_file import SUFFIXES, SheetFile

__all__ = ["SUFFIXES", "SheetFile"]
