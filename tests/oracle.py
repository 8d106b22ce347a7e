"""Right answers by the standard library's exact arithmetic, sharing no code with the product."""

import statistics
import xml.etree.ElementTree as ET
from collections import defaultdict
from datetime import UTC, datetime
from fractions import Fraction
from zoneinfo import ZoneInfo

PERIODS = {
    "hour": lambda moment: moment.hour,
    "weekday": lambda moment: moment.isoweekday(),
    "day": lambda moment: moment.strftime("%Y-%m-%d"),
    "week": lambda moment: moment.strftime("%G-W%V"),
    "month": lambda moment: moment.strftime("%Y-%m"),
    "year": lambda moment: moment.year,
}


def scores(points, sample=False):
    """`points` are exact numbers, or None for an absence."""
    sat = [Fraction(mark) for mark in points if mark is not None]
    if len(set(sat)) < 2:
        return [None if mark is None else 50 for mark in points]
    mean, sigma = statistics.mean(sat), (statistics.stdev if sample else statistics.pstdev)(sat)
    return [None if mark is None else 50 + 10 * float(Fraction(mark) - mean) / sigma for mark in points]


def ranks(points):
    sat = [mark for mark in points if mark is not None]
    return [None if mark is None else 1 + sum(other > mark for other in sat) for mark in points]


def totals(rows, rule="all-subjects"):
    """`rows` holds the points of each student of one cohort."""
    held = [subject for subject, points in enumerate(zip(*rows, strict=True)) if set(points) != {None}]
    needed = all if rule == "all-subjects" else any
    return [
        sum(filter(None, row)) if held and needed(row[subject] is not None for subject in held) else None
        for row in rows
    ]


def comments(path):
    """(user, time in UTC, length) of each row of a well-formed dump."""
    return [
        (row.get("UserId"), datetime.fromisoformat(row.get("CreationDate")).replace(tzinfo=UTC), len(row.get("Text")))
        for row in ET.parse(path).iter("row")
    ]


def per_user(comments):
    times = defaultdict(list)
    for user, moment, _ in comments:
        if user is not None:
            times[int(user)].append(moment.replace(tzinfo=None))
    return [(user, min(moments), max(moments), len(moments)) for user, moments in sorted(times.items())]


def lengths(comments, by="hour", timezone="UTC"):
    found = defaultdict(list)
    for _, moment, length in comments:
        found[PERIODS[by](moment.astimezone(ZoneInfo(timezone)))].append(length)
    return dict(sorted(found.items()))
