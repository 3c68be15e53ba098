"""Moves alert_clock, so that findings which time alone makes true appear, without a statement in every cycle."""

from datetime import datetime, timedelta

from dq_platform.catalog.catalog import CLOCK
from dq_platform.engines.warehouse import Warehouse
from dq_platform.sources.health import last_read_at, last_readings
from dq_platform.sources.tables import BILLING_TABLES

# What a finding's `waits_for` names: the sources that must be up, and how far they usually lag behind.
_FEEDS = {
    "adf_logs": (("adf_logs",), timedelta(minutes=20)),
    "databricks": (("system_tables", "event_logs"), timedelta(minutes=70)),
}


def advance_clock(warehouse: Warehouse, now: datetime) -> None:
    warehouse.ensure(warehouse.catalog[CLOCK])
    kinds = [kind for kind in warehouse.catalog.kinds if kind.name in warehouse.catalog[CLOCK].inputs]
    known_until = {
        feed: min(now, read_at) - delay
        for feed, (sources, delay) in _FEEDS.items()
        if (read_at := _read_up_to(warehouse, sources))
    }
    selects = [f"SELECT waits_for, detected_at FROM {kind.name}" for kind in kinds]
    waiting = " UNION ALL ".join([*selects, "SELECT proof_waits_for, recovered_at FROM run_failed"])

    def next_due() -> dict[str, float]:
        versions = [warehouse.engine.version(table) for table in (*kinds, warehouse.catalog[CLOCK])]
        if (remembered := warehouse.recall("clock")).get("versions") != versions:
            rows = warehouse.rows(
                f"SELECT waiting.waits_for, min(detected_at) AS at FROM ({waiting}) AS waiting "
                f"LEFT JOIN {CLOCK} ON {CLOCK}.waits_for = waiting.waits_for "
                "WHERE waiting.waits_for IS NOT NULL AND coalesce(detected_at > known_until, true) "
                "GROUP BY waiting.waits_for"
            )
            remembered = {"versions": versions, "due": {row["waits_for"]: row["at"].timestamp() for row in rows}}
            warehouse.remember("clock", remembered)
        return dict(remembered["due"])

    reached = [feed for feed, at in next_due().items() if feed in known_until and at <= known_until[feed].timestamp()]
    if reached:
        warehouse.upsert(CLOCK, [{"waits_for": feed, "known_until": known_until[feed]} for feed in reached])
        next_due()


def _read_up_to(warehouse: Warehouse, sources: tuple[str, ...]) -> datetime | None:
    """When all of these sources were last read, unless one is down. Time that no load has seen makes nothing late."""
    readings = last_readings(warehouse)
    times = [
        (reading.status == "Down" and not reading.is_current, at)
        for source in sources
        for table, at in last_read_at(warehouse, source).items()
        for reading in readings.get(table, [])
        if table not in BILLING_TABLES
    ]
    return None if any(is_down for is_down, _ in times) else min((at for _, at in times), default=None)
