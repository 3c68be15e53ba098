"""What came of reading each place, and its record in source_health."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from dq_platform.engines.warehouse import Row, Warehouse

MOST_PROBLEMS_NAMED = 3


@dataclass(frozen=True)
class Reading:
    location: str
    status: Literal["Up", "Down", "Absent"] = "Up"
    message: str | None = None
    records: int = 0
    rejected: int = 0
    # Whether it is Down for single files only, so that a run which it does not show can still be called late.
    is_current: bool = False


def location_of(path: Path, warehouse: Warehouse) -> str:
    """Relative where it can be, so that moving the project does not make its sources new."""
    folder = warehouse.settings.folder
    return os.path.relpath(path, folder) if path.is_relative_to(folder) else str(path)


def summary_of(problems: list[str]) -> str | None:
    others = len(problems) - MOST_PROBLEMS_NAMED
    return " ".join(problems[:MOST_PROBLEMS_NAMED]) + (f" And {others} more." if others > 0 else "") or None


def last_readings(warehouse: Warehouse) -> dict[str, list[Reading]]:
    return {
        table: [Reading(location, status, message, is_current=any(more)) for location, status, message, *more in states]
        for table, states in warehouse.recall("health").items()
    }


def last_read_at(warehouse: Warehouse, source: str) -> dict[str, datetime]:
    return {table: datetime.fromisoformat(at) for table, at in warehouse.recall(f"read-{source}").items()}


def record_health(warehouse: Warehouse, source: str, readings: dict[str, list[Reading]]) -> None:
    """Stores the readings of these tables. It sends no statement while they stay the same."""
    read_at = datetime.now(UTC)
    warehouse.remember(f"read-{source}", warehouse.recall(f"read-{source}") | dict.fromkeys(readings, read_at))
    now = {table: [[r.location, r.status, r.message, r.is_current] for r in found] for table, found in readings.items()}
    before = warehouse.recall("health")
    if now.items() <= before.items():
        return
    stored = warehouse.rows("SELECT * FROM source_health")
    earlier = {(row["table_name"], row["location"]): row for row in stored}
    fresh = [
        {"source": source, "table_name": table} | _state(reading, earlier.get((table, reading.location), {}), read_at)
        for table, found in readings.items()
        for reading in found
    ]
    # Forgotten first: after a crash in between, the table is compared again.
    warehouse.remember("health", {table: state for table, state in before.items() if table not in now})
    warehouse.overwrite("source_health", [row for row in stored if row["table_name"] not in readings] + fresh)
    warehouse.remember("health", before | now)


def _state(reading: Reading, earlier: Row, now: datetime) -> Row:
    since = earlier["since"] if earlier.get("status") == reading.status else now
    last_outage_at = since if reading.status == "Down" else earlier.get("last_outage_at")
    told = {"location": reading.location, "status": reading.status, "message": reading.message}
    return told | {"since": since, "last_outage_at": last_outage_at}
