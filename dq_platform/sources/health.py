"""What came of reading each place, and its record in source_health."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from dq_platform.engines.warehouse import Row, Warehouse
from dq_platform.sources.tables import SOURCE_OF

HEALTH = "source_health"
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


@dataclass(frozen=True)
class LastRead:
    at: datetime
    readings: list[Reading]


def location_of(path: Path, warehouse: Warehouse) -> str:
    """Relative where it can be, so that moving the project does not make its sources new."""
    folder = warehouse.settings.folder
    return os.path.relpath(path, folder) if path.is_relative_to(folder) else str(path)


def summary_of(problems: list[str]) -> str | None:
    others = len(problems) - MOST_PROBLEMS_NAMED
    return " ".join(problems[:MOST_PROBLEMS_NAMED]) + (f" And {others} more." if others > 0 else "") or None


def last_readings(warehouse: Warehouse) -> dict[str, LastRead]:
    return msgspec.convert(warehouse.recall("readings"), dict[str, LastRead])


def remember_readings(warehouse: Warehouse, readings: Mapping[str, list[Reading]], at: datetime) -> None:
    """Without their counts, so that they stay the same while the sources fare the same."""
    states = {
        table: LastRead(at, [replace(r, records=0, rejected=0) for r in found]) for table, found in readings.items()
    }
    warehouse.remember("readings", last_readings(warehouse) | states)


def store_health(warehouse: Warehouse, readings: Mapping[str, list[Reading]]) -> None:
    stored, now = warehouse.rows(f"SELECT * FROM {HEALTH}"), datetime.now(UTC)
    earlier = {(row["table_name"], row["location"]): row for row in stored}
    fresh = [
        {"source": SOURCE_OF[table], "table_name": table}
        | _state(reading, earlier.get((table, reading.location), {}), now)
        for table, found in readings.items()
        for reading in found
    ]
    warehouse.overwrite(HEALTH, [row for row in stored if row["table_name"] not in readings] + fresh)


def _state(reading: Reading, earlier: Row, now: datetime) -> Row:
    since = earlier["since"] if earlier.get("status") == reading.status else now
    last_outage_at = since if reading.status == "Down" else earlier.get("last_outage_at")
    told = {"location": reading.location, "status": reading.status, "message": reading.message}
    return told | {"since": since, "last_outage_at": last_outage_at}
