"""Moves alert_clock, so that findings which time alone makes true appear, without a statement in every cycle."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from dq_platform.engines.warehouse import Warehouse
from dq_platform.sources.health import LastRead, last_readings
from dq_platform.sources.tables import BILLING_TABLES, SOURCE_OF

CLOCK = "alert_clock"
INPUTS = ("kind_findings", CLOCK)
# What a finding's `waits_for` names: the sources that must be up, and how far they usually lag behind.
_FEEDS = {
    "adf_logs": (("adf_logs",), timedelta(minutes=20)),
    "databricks": (("system_tables", "event_logs"), timedelta(minutes=70)),
}
_WAITING = f"""
    SELECT waiting.waits_for, min(detected_at) AS at
    FROM (
      SELECT waits_for, detected_at FROM kind_findings UNION ALL SELECT proof_waits_for, recovered_at FROM kind_findings
    ) AS waiting
    LEFT JOIN {CLOCK} ON {CLOCK}.waits_for = waiting.waits_for
    WHERE waiting.waits_for IS NOT NULL AND detected_at IS NOT NULL AND coalesce(detected_at > known_until, true)
    GROUP BY waiting.waits_for"""


def next_due(warehouse: Warehouse) -> dict[str, float]:
    """For each feed, the earliest time that a finding or a recovery waits for, as a Unix time."""
    return {row["waits_for"]: row["at"].timestamp() for row in warehouse.rows(_WAITING)}


def advance(warehouse: Warehouse, due: Mapping[str, float], now: datetime) -> bool:
    """Returns whether the clock has moved."""
    readings, reached = last_readings(warehouse), []
    for feed, (sources, delay) in _FEEDS.items():
        if feed in due and (read_at := _read_up_to(readings, sources)):
            known_until = min(now, read_at) - delay
            if due[feed] <= known_until.timestamp():
                reached.append({"waits_for": feed, "known_until": known_until})
    warehouse.upsert(CLOCK, reached)
    return bool(reached)


def _read_up_to(readings: Mapping[str, LastRead], sources: tuple[str, ...]) -> datetime | None:
    """When all of these sources were last read, unless one is down. Time that no load has seen makes nothing late."""
    reads = [last for table, last in readings.items() if SOURCE_OF[table] in sources and table not in BILLING_TABLES]
    if any(reading.status == "Down" and not reading.is_current for last in reads for reading in last.readings):
        return None
    return min((last.at for last in reads if last.readings), default=None)
