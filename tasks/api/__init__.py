"""For a notebook: the same code as the tasks, with a DataFrame out and no files left behind.

Keyword arguments are the tasks' flags, such as `sigma="sample"` or `subjects=["国語", "数学"]`.
"""

from tasks.api.comments import average_length, median_std_dev, min_max_count, read_comments, read_table, tag_stats
from tasks.api.outputs import InputWarning
from tasks.api.scores import deviation_scores, subject_statistics

__all__ = [
    "InputWarning",
    "average_length",
    "deviation_scores",
    "median_std_dev",
    "min_max_count",
    "read_comments",
    "read_table",
    "subject_statistics",
    "tag_stats",
]
