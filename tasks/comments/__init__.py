"""The comment branch: from a Stack Exchange dump to its tables. Heavy libraries load inside `build`."""

from tasks.comments.parse import CommentDump, ParseComments, ParseTable
from tasks.comments.report import CommentReport
from tasks.comments.sites import SiteStats, SiteTables
from tasks.comments.statistics import AverageLength, CommentStats, LengthTally, MedianStdDev, MinMaxCount
from tasks.comments.step import CommentBranch, CommentStep
from tasks.comments.tags import TagStats

__all__ = [
    "AverageLength",
    "CommentBranch",
    "CommentDump",
    "CommentReport",
    "CommentStats",
    "CommentStep",
    "LengthTally",
    "MedianStdDev",
    "MinMaxCount",
    "ParseComments",
    "ParseTable",
    "SiteStats",
    "SiteTables",
    "TagStats",
]
