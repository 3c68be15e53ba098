"""Reads the times in a CSV from the Azure portal, which writes them as its user's locale does."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from dq_platform.errors import SourceError

_TIME = re.compile(
    r"""(?P<first>\d{1,4})(?P<mark>[./-])\s?(?P<second>\d{1,2})(?P=mark)\s?(?P<third>\d{1,4})\.?,?\s+
    (?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<seconds>\d\d)(?:[.,](?P<fraction>\d+))?)?
    \s*(?:(?P<half>[ap])\.?\s?m\.?)?""",
    re.IGNORECASE | re.VERBOSE,
)
_WITH_OFFSET = re.compile(r"\d{4}-.*:\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)")
_AS_TEXT = "`| extend TimeGenerated = tostring(TimeGenerated), Start = tostring(Start), End = tostring(End)`"


def require_offsets(column: str, cells: Iterable[str]) -> None:
    """For a column that is not in UTC. The file does not say which zone the browser was in."""
    if not all(map(_WITH_OFFSET.fullmatch, cells)):
        raise SourceError(
            f"has the column {column}, whose offset from UTC is not known. "
            "Set the portal's display time zone to UTC, and export it again"
        )


def is_day_first(cells: Iterable[tuple[int, str]]) -> bool:
    """Takes all of a file's times, each with its row. Raises SourceError unless they prove one order."""
    day_first = month_first = doubtful = None
    for row, cell in cells:
        if not (time := _TIME.fullmatch(cell)) or len(time["third"]) != 4 or len(time["first"]) > 2:
            continue
        first, second = int(time["first"]), int(time["second"])
        example = f"{cell[: time.end('third')]} in row {row}"
        # No locale writes the month first with dots.
        if second <= 12 and (first > 12 or time["mark"] == "."):
            day_first = day_first or example
        elif first <= 12 < second:
            month_first = month_first or example
        elif first != second:
            doubtful = doubtful or example
    if day_first and month_first:
        raise SourceError(
            f"has the day first in some dates ({day_first}) and the month first in others ({month_first}). "
            "Export it again, and do not save it from a spreadsheet"
        )
    if doubtful and not (day_first or month_first):
        raise SourceError(
            f"does not show whether the day or the month comes first in its dates, such as {doubtful}. "
            f"Export a period with a day after the 12th, or end the query with {_AS_TEXT}"
        )
    return bool(day_first)


def iso_time(cell: str, *, day_first: bool) -> str:
    """What is no such time stays as it is, for the table's SQL to read or reject."""
    if not (time := _TIME.fullmatch(cell)):
        return cell
    first, second, third, hour = (int(time[part]) for part in ("first", "second", "third", "hour"))
    if len(time["first"]) == 4:
        year, month, day = first, second, third
    elif len(time["third"]) == 4:
        year, month, day = (third, second, first) if day_first else (third, first, second)
    else:
        return cell
    if time["half"] and hour <= 12:
        hour = hour % 12 + (12 if time["half"].lower() == "p" else 0)
    microseconds = int((time["fraction"] or "").ljust(6, "0")[:6])
    try:
        moment = datetime(year, month, day, hour, int(time["minute"]), int(time["seconds"] or 0), microseconds, UTC)
    except ValueError:
        return cell
    return moment.isoformat()
