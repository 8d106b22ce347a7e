"""The score branch: from sheets to 偏差値 and slips. Heavy libraries load inside `build`, so an idle rerun is quick."""

from tasks.scores.deviation import Averages, DeviationScores, Sigma, SubjectTotals
from tasks.scores.report import ScoreReport
from tasks.scores.series import ExamSeries
from tasks.scores.split import ScoreSheet, SplitScores
from tasks.scores.step import ScoreBranch, ScoreStep

__all__ = [
    "Averages",
    "DeviationScores",
    "ExamSeries",
    "ScoreBranch",
    "ScoreReport",
    "ScoreSheet",
    "ScoreStep",
    "Sigma",
    "SplitScores",
    "SubjectTotals",
]
