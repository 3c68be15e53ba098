"""A cycle's work in parts, without Dagster. To time each: `python -m benchmarks.parts SETTINGS RESULT_TABLE`."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from dq_platform.catalog.table import Table
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.locks import writing
from dq_platform.cycle.order import run_cycle
from dq_platform.cycle.results import Failure, Request
from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings import load_settings
from dq_platform.sources.tables import SOURCE_OF


def cycle(builder: Builder, tables: Iterable[Table], *, thorough: bool = False) -> None:
    checks = [check.id for check in builder.warehouse.catalog.checks if thorough]
    for result in run_cycle(builder, Request(names=[table.name for table in tables], checks=checks, preview=thorough)):
        if isinstance(result, Failure):
            raise RuntimeError(result.message)


def main(settings: str, result: str) -> None:
    """Prints the elapsed and the processor seconds of each part."""
    with Warehouse(load_settings(Path(settings))) as warehouse, writing(warehouse) as builder:
        catalog = warehouse.catalog
        others = [table for table in catalog.stored if table.name not in SOURCE_OF]
        leading = [table for table in catalog.needed_for([result]) if table in others]
        parts: dict[str, Callable[[], object]] = {
            "read, parse and store the records": lambda: cycle(builder, (catalog[name] for name in SOURCE_OF)),
            f"`{result}` and the tables that it needs": lambda: cycle(builder, leading),
            "the other tables": lambda: cycle(builder, others),
            "previews and checks": lambda: cycle(builder, others, thorough=True),
        }
        print(json.dumps({name: _timed(part) for name, part in parts.items()}))


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    started, used = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - started, time.process_time() - used


if __name__ == "__main__":
    main(*sys.argv[1:])
