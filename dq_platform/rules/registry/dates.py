"""Dates and times as people and spreadsheets write them."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dq_platform.rules.registry.grid import Fault

_YEARS = range(1900, 3000)
_MONTH_NAMES = (
    "january januar",
    "february februar",
    "march märz mrz",
    "april",
    "may mai",
    "june juni",
    "july juli",
    "august",
    "september sept",
    "october oktober",
    "november",
    "december dezember",
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for spelling in (name, name[:3])
}

_TIME = re.compile(
    r"(,? |t)(?P<hour>\d{1,2})(?P<rest>:\d\d(:\d\d(\.\d+)?)?) ?(?P<half>am|pm)? ?(?P<offset>z|utc|[+-]\d\d(:?\d\d)?)?$"
)
_DATES = [
    re.compile(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"),
    re.compile(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"),
    re.compile(r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<day>\d\d?)[-. ]+(?P<month>[a-zä]+)[-., ]+(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<month>[a-zä]+)\.? (?P<day>\d\d?),? (?P<year>\d{4})"),
]
_DAY_AND_MONTH_IN_ANY_ORDER = re.compile(r"(\d\d?)[-/](\d\d?)[-/](\d{4})")


def parse_moment(text: str, zone: ZoneInfo) -> datetime:
    """The moment in UTC. Without an offset it is read in `zone`, and without a time it is midnight."""
    words = " ".join(text.lower().split())
    time = _TIME.search(words)
    try:
        year, month, day = _date(words[: time.start()] if time else words)
        moment = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{_iso_time(time) if time else '00:00'}")
    except ValueError:
        raise Fault(f"{text!r} is not a date such as 2026-11-02 or 02.11.2026") from None
    if year not in _YEARS:
        raise Fault(f"{text!r} is not in the years {_YEARS[0]} to {_YEARS[-1]}")
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)


def _date(text: str) -> tuple[int, int, int]:
    if match := _DAY_AND_MONTH_IN_ANY_ORDER.fullmatch(text):
        first, second, year = map(int, match.groups())
        month, day = sorted((first, second))
        if 0 < month < day <= 12:
            raise Fault(f"{text!r} is ambiguous: write {year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}")
        return year, month, day
    for pattern in _DATES:
        if match := pattern.fullmatch(text):
            century = 2000 if len(match["year"]) == 2 else 0
            return century + int(match["year"]), _MONTHS.get(match["month"]) or int(match["month"]), int(match["day"])
    raise ValueError(text)


def _iso_time(time: re.Match[str]) -> str:
    hour = int(time["hour"])
    if time["half"] and hour <= 12:
        hour = hour % 12 + (12 if time["half"] == "pm" else 0)
    offset = "Z" if time["offset"] in ("z", "utc") else time["offset"] or ""
    return f"{hour:02}{time['rest']}{offset}"
