"""Keeps the files current that are made from tables: the cockpit, BI data, the verdicts and the estate's snapshot."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from dq_platform.catalog.table import WRITER
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.results import COCKPIT, SNAPSHOT
from dq_platform.publish.bi.data import export_table
from dq_platform.publish.bi.origin import DataFiles
from dq_platform.publish.bi.star import Star
from dq_platform.publish.bi.targets import target_at
from dq_platform.publish.cockpit import publishing
from dq_platform.publish.cockpit.queries import input_tables
from dq_platform.publish.lineage import model, snapshot
from dq_platform.publish.status import document


def refresh_cockpit(builder: Builder, path: Path, now: datetime | None = None) -> dict[str, Any]:
    """A page whose inputs are unchanged still gets the new time: data falls overdue just when nothing arrives."""
    warehouse, memory, now = builder.warehouse, builder.memories[WRITER], now or datetime.now(UTC)
    was_written = memory.did_work(
        COCKPIT,
        partial(publishing.write_cockpit, warehouse, path, now),
        reads=builder.readable(input_tables()),
        facts=publishing.made_with(warehouse),
        stamp=partial(publishing.without_time, path),
    )
    if not was_written:
        publishing.restamp(warehouse, path, now)
    return {"path": path, "bytes": path.stat().st_size, "tables_read": was_written}


def export_data(builder: Builder, files: DataFiles) -> list[str]:
    """Rewrites the files whose table has changed, and returns their names."""
    warehouse, memory, target, written = builder.warehouse, builder.memories[WRITER], target_at(files.place), []
    for table in Star(warehouse.catalog).exported:
        name = files.name_of(table.name)
        export, reads = partial(export_table, warehouse, table, files), builder.readable([table.name])
        if memory.did_work(f"{files.address}/{name}", export, reads=reads, stamp=partial(target.has, name)):
            written.append(name)
    return written


def refresh_verdicts(builder: Builder, checked_at: datetime | None = None) -> list[document.TableStatus]:
    """Copies table_status to where `status` reads it. Only a full cycle may give `checked_at`, which vouches for it."""
    warehouse, reads = builder.warehouse, builder.readable([document.TABLE])
    copy = document.decode(warehouse.engine.read_document(document.NAME))

    def read() -> None:
        copy.tables = msgspec.convert(warehouse.rows(document.QUERY), list[document.TableStatus])

    memory = builder.memories[WRITER]
    has_changed = memory.did_work(document.NAME, read, reads=reads, stamp=lambda: msgspec.json.encode(copy.tables))
    if checked_at:
        copy.stamp(checked_at, warehouse.settings.schedule.cycle_minutes)
    if has_changed or checked_at:
        warehouse.engine.write_document(document.NAME, document.encode(copy))
    return copy.tables


def refresh_snapshot(builder: Builder, reported_up_to: int) -> dict[str, Any]:
    warehouse, settings = builder.warehouse, builder.warehouse.settings.lineage
    return builder.memories[WRITER].unless_unchanged(
        SNAPSHOT,
        lambda: snapshot.write_snapshot(warehouse, refresh_verdicts(builder), reported_up_to),
        reads=builder.readable(snapshot.INPUTS),
        facts=(settings.days, settings.max_tables, settings.max_tables_per_pipeline),
        stamp=lambda: (model.stored(settings.path, model.Shape), model.stored(settings.path, model.Feed)),
    )
