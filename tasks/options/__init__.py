"""What a user can choose. Each flag is declared once, in the module of its area, and all else follows from that."""

from tasks.options.declare import Flag, Options
from tasks.options.dump import DumpOptions, DumpSource, PeriodOptions
from tasks.options.handouts import HandoutOptions
from tasks.options.parts import PartOptions, SeriesOptions, SheetSource
from tasks.options.run import LanguageOptions, RunOptions, default_threads
from tasks.options.scoring import ScoreOptions
from tasks.options.sheet import SheetOptions

SCORE_OPTIONS: tuple[type[Options], ...] = (SheetSource, ScoreOptions, SheetOptions, PartOptions, HandoutOptions)
"""What every score task takes, besides RunOptions."""
COMMENT_OPTIONS: tuple[type[Options], ...] = (DumpSource, DumpOptions, PeriodOptions)

__all__ = [
    "COMMENT_OPTIONS",
    "SCORE_OPTIONS",
    "DumpOptions",
    "DumpSource",
    "Flag",
    "HandoutOptions",
    "LanguageOptions",
    "Options",
    "PartOptions",
    "PeriodOptions",
    "RunOptions",
    "ScoreOptions",
    "SeriesOptions",
    "SheetOptions",
    "SheetSource",
    "default_threads",
]
