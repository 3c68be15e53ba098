"""A cycle's work in parts, without Dagster. To time each: `python -m benchmarks.parts SETTINGS RESULT_TABLE`."""

import json
import sys
import time
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from pathlib import Path

from dq_platform.cycle.locks import writing
from dq_platform.alerts.incidents.clock import advance_clock
from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.alerts.incidents.tracking import track_incidents
from dq_platform.catalog.catalog import CLOCK
from dq_platform.catalog.table import Table
from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings import load_settings
from dq_platform.sources.ingest import ingest
from dq_platform.sources.tables import TABLES_BY_SOURCE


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

    with writing(warehouse) as builder:
        list(builder.each(tables, update))


def main(settings: str, result: str) -> None:
    """Prints the elapsed and the processor seconds of each part."""
    with Warehouse(load_settings(Path(settings))) as warehouse, writing(warehouse) as builder:
        catalog = warehouse.catalog
        leading = catalog.needed_for([result])
        parts: dict[str, Callable[[], object]] = {
            "read, parse and store the records": lambda: load_sources(warehouse),
            f"`{result}` and the tables that it needs": lambda: update_tables(warehouse, leading),
            "the other tables": lambda: update_tables(warehouse, catalog.stored),
            "previews and checks": lambda: (
                list(builder.each(catalog.values(), builder.summarize)),
                list(builder.each(catalog.checks, builder.check)),
            ),
        }
        print(json.dumps({name: _timed(part) for name, part in parts.items()}))


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    started, used = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - started, time.process_time() - used


if __name__ == "__main__":
    main(*sys.argv[1:])
