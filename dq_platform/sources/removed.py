"""Keeps the runs that the retention has removed from being loaded again."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute

from dq_platform.catalog.table import Table
from dq_platform.formats import duck
from dq_platform.settings import Settings

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

REMOVED = "removed_runs"


def kept_from(settings: Settings) -> datetime | None:
    return datetime.now(UTC) - timedelta(days=settings.retention_days) if settings.retention_days else None


def cutoff_for(table: Table, settings: Settings) -> datetime | None:
    """Only runs that the present setting would remove stay out, so a longer retention lets them in again."""
    return kept_from(settings) if table.is_raw and table.scope else None


def without_removed(table: Table, rows: str, removed: str) -> str:
    """SQL, for either engine, that takes from the relation `rows` what the relation `removed` does not cover."""
    return (
        f"SELECT * FROM {rows} AS fresh WHERE NOT EXISTS (SELECT 1 FROM {removed} AS removed "
        f"WHERE removed.run_id = fresh.{table.scope} AND removed.last_at >= fresh.{table.time_column})"
    )


def loadable(warehouse: Warehouse, table: Table, rows: pa.Table) -> pa.Table:
    """Recent rows cost no statement."""
    if not (cutoff := cutoff_for(table, warehouse.settings)):
        return rows
    earliest = pyarrow.compute.min(rows[table.time_column]).as_py()
    if not earliest or earliest >= cutoff:
        return rows
    wanted = f"SELECT run_id, last_at FROM {REMOVED} WHERE last_at >= :earliest AND last_at < :cutoff"
    if not (removed := warehouse.query(wanted, earliest=earliest, cutoff=cutoff)).num_rows:
        return rows
    with duck.connect() as connection:
        connection.register("incoming", rows).register("gone", removed)
        return connection.sql(without_removed(table, "incoming", "gone")).to_arrow_table()
