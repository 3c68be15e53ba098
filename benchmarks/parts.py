"""A cycle's work in parts, without Dagster."""

from collections.abc import Collection
from datetime import UTC, datetime

from dq_platform.alerts.clock import advance_clock
from dq_platform.alerts.incident import TRAIL
from dq_platform.alerts.tracking import track_incidents
from dq_platform.sources.ingest import ingest
from dq_platform.sources.tables import TABLES_BY_SOURCE
from dq_platform.warehouse.catalog import CLOCK
from dq_platform.warehouse.table import Table
from dq_platform.warehouse.warehouse import Warehouse


def load_sources(warehouse: Warehouse) -> None:
    for source, tables in TABLES_BY_SOURCE.items():
        ingest(warehouse, source, tables)


def update_tables(warehouse: Warehouse, tables: Collection[Table]) -> None:
    def update(table: Table) -> None:
        if table.is_derived:
            builder.build(table)
        elif table.name == CLOCK:
            advance_clock(warehouse, datetime.now(UTC))
        elif table.name == TRAIL:
            track_incidents(warehouse, datetime.now(UTC))

    with warehouse.writing() as builder:
        list(builder.each(tables, update))
