"""What all live loads share: the watermarks, and the storing of rows and rejections."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
import pyarrow as pa

from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings.places import EventLogs, SystemTables
from dq_platform.sources.files.loading import store_rejections
from dq_platform.sources.health import Reading
from dq_platform.sources.intake import Intake
from dq_platform.sources.parser import Parser
from dq_platform.sources.removed import loadable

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
        intake: Intake,
    ) -> None:
        self.warehouse, self.table, self.workspace = warehouse, warehouse.catalog[table_name], place.workspace
        self.location, self.started_at = location, datetime.now(UTC)
        # Whether idle pipelines are read too, and the columns of each table asked for again.
        self.is_thorough = intake.sweep or intake.reread is not None
        self._overlap = timedelta(hours=place.overlap_hours) + (SWEEP if intake.sweep else timedelta())
        self.parser = Parser(self.table, warehouse.parameters, self.started_at)
        self._source = "event_logs" if isinstance(place, EventLogs) else "system_tables"
        self._place, self._progress, self._reread = place, intake.progress, intake.reread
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
        first = first or self.started_at - timedelta(days=self._place.history_days)
        watermark = self.memory.watermarks.get(key)
        usual = watermark - self._overlap if watermark else first
        # A reread never starts later than usual, since the watermark would then pass over rows that nobody has read.
        return min(usual, (self._reread.since or first).astimezone(UTC)) if self._reread else usual

    def move_on(self, keys: Iterable[str], watermark: datetime) -> None:
        for key in keys:
            self.memory.watermarks[key] = max(watermark, self.memory.watermarks.get(key, watermark))
        self.save()

    def save(self) -> None:
        self.memory.valid_for = self._identity()
        self.warehouse.remember(self._document, msgspec.to_builtins(self.memory))

    def store(self, rows: pa.Table) -> None:
        self.warehouse.append(self.table.name, loadable(self.warehouse, self.table, rows), skip_stored=True)
        self.count(rows.num_rows)

    def count(self, records: int) -> None:
        if records:
            self._records += records
            self._progress(f"{self.table.name}: read {self._records:,} records from {self.location}")

    def reject(self, name: str, unreadable: pa.Table) -> None:
        """Takes `position` and `problem`."""
        if unreadable.num_rows:
            rows = unreadable.select(["position", "problem"]).to_pylist()
            rejections = [(f"{self.workspace.host} {name}", row["position"], row["problem"]) for row in rows]
            self._rejected += store_rejections(self.warehouse, self._source, rejections, self.started_at)

    def reading(self, status: Literal["Up", "Down", "Absent"] = "Up", message: str | None = None) -> Reading:
        return Reading(self.location, status, message, self._records, self._rejected)
