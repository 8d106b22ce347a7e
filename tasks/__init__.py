"""tallyflow: deviation scores (偏差値) from score sheets, and statistics from Stack Exchange comment dumps.

Run a task with `luigi --module tasks TASK`, or call one of the functions from a notebook.
"""

from tasks import runtime
from tasks.api import (
    InputWarning,
    average_length,
    deviation_scores,
    median_std_dev,
    min_max_count,
    read_comments,
    read_table,
    subject_statistics,
    tag_stats,
)
from tasks.comments import (
    AverageLength,
    CommentStats,
    CommentStep,
    LengthTally,
    MedianStdDev,
    MinMaxCount,
    ParseComments,
    ParseTable,
    SiteStats,
    SiteTables,
    TagStats,
)
from tasks.errors import BadInput, TallyflowError
from tasks.reporting import AllReports, CommentReport, ExamSeries, ScoreReport
from tasks.runtime import FileTarget, Work
from tasks.scores import Averages, DeviationScores, ScoreStep, Sigma, SplitScores, SubjectTotals
from tasks.scores.report import ChangedSlips, OfficeTables, ReportPage, SlipPdfs, Slips

__all__ = [
    "AllReports",
    "AverageLength",
    "Averages",
    "BadInput",
    "ChangedSlips",
    "CommentReport",
    "CommentStats",
    "CommentStep",
    "DeviationScores",
    "ExamSeries",
    "FileTarget",
    "InputWarning",
    "LengthTally",
    "MedianStdDev",
    "MinMaxCount",
    "OfficeTables",
    "ParseComments",
    "ParseTable",
    "ReportPage",
    "ScoreReport",
    "ScoreStep",
    "Sigma",
    "SiteStats",
    "SiteTables",
    "SlipPdfs",
    "Slips",
    "SplitScores",
    "SubjectTotals",
    "TagStats",
    "TallyflowError",
    "Work",
    "average_length",
    "deviation_scores",
    "median_std_dev",
    "min_max_count",
    "read_comments",
    "read_table",
    "subject_statistics",
    "tag_stats",
]

runtime.install()
