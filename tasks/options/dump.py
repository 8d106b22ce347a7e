"""How a dump is read, and which of its comments count."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tasks.errors import BadInput
from tasks.options.declare import Flag, OneOf, Options, switch, text


def _timezone(value: str) -> str:
    try:
        return ZoneInfo(value).key
    except (KeyError, ValueError, OSError):
        raise BadInput("{value!r} is unknown. Use an IANA name, such as Asia/Tokyo.", value=value) from None


class DumpSource(Options):
    """Comments: files"""

    source = Flag("The dump or its archive: a path or URL", str, "data/comments.xml")
    format = Flag("The format of the result tables", OneOf("csv", "tsv", "parquet", "hadoop"), "csv")


class DumpOptions(Options):
    """Comments: reading a dump"""

    on_bad_row = Flag("Stop at a bad row, or skip it and list it in problems.csv", OneOf("stop", "skip"), "stop")
    length = Flag("decoded counts characters; raw counts as the Hadoop jobs do", OneOf("decoded", "raw"), "decoded")
    keep_text = Flag("Add each comment's text to comments.parquet", switch)


class PeriodOptions(Options):
    """Comments: periods"""

    by = Flag("The period of the length tables", OneOf("hour", "weekday", "month", "year"), "hour")
    timezone = Flag("The time zone of --by, --since and --until, such as Asia/Tokyo", _timezone, "UTC")
    since = Flag("Count comments from this date or time on", text)
    until = Flag("Count comments before this date or time", text)

    def check(self) -> None:
        since, until = self.window()
        if since is not None and until is not None and since >= until:
            raise BadInput(
                "--since {since} is not before --until {until}, which is exclusive.", since=self.since, until=self.until
            )

    def window(self) -> tuple[int | None, int | None]:
        """`since` and `until` in milliseconds from the epoch."""
        return self._instant("since", self.since), self._instant("until", self.until)

    def _instant(self, name: str, text: str) -> int | None:
        if not text:
            return None
        missing_parts = "-01-01"[len(text) - 4 :] if re.fullmatch(r"\d{4}(-\d\d)?", text) else ""
        try:
            moment = datetime.fromisoformat(text + missing_parts)
        except ValueError:
            raise BadInput(
                "--{name} {value!r} is not a date. Write 2020-01-31 or 2020-01-31T09:00.", name=name, value=text
            ) from None
        moment = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.timezone))
        return -((datetime(1970, 1, 1, tzinfo=UTC) - moment) // timedelta(milliseconds=1))
