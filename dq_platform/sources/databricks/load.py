"""What all live loads share: the watermarks, and the storing of rows and rejections."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
import pyarrow as pa

from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings.places import EventLogs, SystemTables
from dq_platform.sources.files.loading import REJECTED
from dq_platform.sources.health import Reading
from dq_platform.sources.parser import Parser

Progress = Callable[[str], None]

# What a sweep adds to the overlap.
SWEEP = timedelta(days=7)


class Memory(msgspec.Struct):
    """What the loads of one raw table from one place keep between them."""

    # It is void if the table was deleted, or if other fields are kept.
    valid_for: str = ""
    watermarks: dict[str, datetime] = {}
    # Of each relation, so that a cycle need not ask.
    columns: dict[str, dict[str, str]] = {}
    # For each pipeline, its `last_activity` at the last two reads.
    activity: dict[str, list[str | None]] = {}


class LiveLoad:
    """One load of one raw table from one place. Rows are stored before watermarks, so a crash only costs a re-read."""

    def __init__(
        self,
        warehouse: Warehouse,
        table_name: str,
        place: SystemTables | EventLogs,
        location: str,
        *,
        sweep: bool,
        progress: Progress,
    ) -> None:
        self.warehouse, self.table, self.workspace = warehouse, warehouse.catalog[table_name], place.workspace
        self.location, self.sweep, self.started_at = location, sweep, datetime.now(UTC)
        self.parser = Parser(self.table, warehouse.parameters, self.started_at)
        self._source = "event_logs" if isinstance(place, EventLogs) else "system_tables"
        self._place, self._progress = place, progress
        self._records = self._rejected = 0

        digest = hashlib.blake2b(f"{location} {place.history_days}".encode(), digest_size=8).hexdigest()
        self._document = f"watermarks-{table_name}-{digest}"
        stored = msgspec.convert(warehouse.recall(self._document), Memory)
        self.memory = stored if stored.valid_for == self._identity() else Memory()

    def _identity(self) -> str:
        self.warehouse.ensure(self.table)
        table_id = self.warehouse.engine.version(self.table).partition("/")[0]
        return f"{table_id} {self.parser.kept()}"

    def start_of(self, key: str, *, first: datetime | None = None) -> datetime:
        if not (watermark := self.memory.watermarks.get(key)):
            return first or self.started_at - timedelta(days=self._place.history_days)
        return watermark - timedelta(hours=self._place.overlap_hours) - SWEEP * self.sweep

    def move_on(self, keys: Iterable[str], watermark: datetime) -> None:
        for key in keys:
            self.memory.watermarks[key] = max(watermark, self.memory.watermarks.get(key, watermark))
        self.save()

    def save(self) -> None:
        self.memory.valid_for = self._identity()
        self.warehouse.remember(self._document, msgspec.to_builtins(self.memory))

    def store(self, rows: pa.Table) -> None:
        self.warehouse.append(self.table.name, rows, skip_stored=True)
        self.count(rows.num_rows)

    def count(self, records: int) -> None:
        if records:
            self._records += records
            self._progress(f"{self.table.name}: read {self._records:,} records from {self.location}")

    def reject(self, name: str, unreadable: pa.Table) -> None:
        """Takes `position` and `problem`. A record that the overlap brings back is not rejected again."""
        if not unreadable.num_rows:
            return
        file = f"{self.workspace.host} {name}"
        stored = self.warehouse.rows(f"SELECT position, reason FROM {REJECTED} WHERE file = :file", file=file)
        found = {(row["position"], row["problem"]) for row in unreadable.select(["position", "problem"]).to_pylist()}
        common = {"source": self._source, "file": file, "loaded_at": self.started_at}
        new = sorted(found - {(row["position"], row["reason"]) for row in stored})
        self.warehouse.append(REJECTED, [common | {"position": position, "reason": why} for position, why in new])
        self._rejected += len(new)

    def reading(self, status: Literal["Up", "Down", "Absent"] = "Up", message: str | None = None) -> Reading:
        return Reading(self.location, status, message, self._records, self._rejected)
