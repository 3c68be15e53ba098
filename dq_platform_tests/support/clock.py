"""Test times are minutes after one Monday midnight."""

from datetime import UTC, datetime, timedelta

MONDAY = datetime(2026, 11, 2, tzinfo=UTC)
HOUR = 60
DAY = 24 * HOUR


def moment(minutes):
    return MONDAY + timedelta(minutes=minutes)


def stamp(minutes):
    return moment(minutes).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def minutes_from_now(minutes):
    """For records that are dated in the future, which only the real clock can say."""
    return (datetime.now(UTC) - MONDAY) // timedelta(minutes=1) + minutes
