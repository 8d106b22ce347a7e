"""The account of how a source was read. Intake writes it; the console and the reports show it."""

from tasks.readings.dump import DumpReading
from tasks.readings.sheet import Column, Role, SheetReading

__all__ = ["Column", "DumpReading", "Role", "SheetReading"]
