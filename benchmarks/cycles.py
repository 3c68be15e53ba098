"""What a cycle costs as history, and the number of cycles, grow."""

import shutil
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from math import ceil
from pathlib import Path

from benchmarks.bench import Bench, command
from benchmarks.inputs import RECORDS_PER_DAY, Estate
from benchmarks.parts import cycle
from benchmarks.process import Measurement, measure, median_of
from benchmarks.report import Row
from dq_platform.catalog import load_catalog
from dq_platform.cycle.locks import writing
from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings import load_settings
from dq_platform.sources.tables import SOURCE_OF

QUERY = "SELECT use_case, status, count(*) AS runs, sum(rows_copied) AS rows_copied FROM etl_audit GROUP BY ALL"
CYCLE = timedelta(minutes=15)


def on_more_history(bench: Bench) -> Iterator[Row]:
    days = max(2, ceil(bench.records / sum(RECORDS_PER_DAY.values()) / 10))
    short, long = (_loaded(bench, f"{factor}x", days * factor) for factor in (1, 10))

    on_short = median_of(bench.repeat, lambda: _run_an_hour_later(short))
    yield Row(f"One more hour, on {days} days of history", on_short, short.describe())
    on_long = median_of(bench.repeat, lambda: _run_an_hour_later(long))
    ratio = on_long.seconds / on_short.seconds
    yield Row(f"One more hour, on {days * 10} days", on_long, f"{long.describe()}; {ratio:.2f}x the time")

    commits = _delta_commits(long)
    idle = median_of(bench.repeat, lambda: command(long, "run"))
    yield Row("A cycle with nothing new", idle, f"{len(_delta_commits(long) - commits)} new Delta commits")
    assets = str(sum(table.is_public for table in load_catalog().stored))
    no_op_job = (sys.executable, Path(__file__).with_name("no_op_job.py"), assets, bench.folder / "no_op")
    baseline = median_of(bench.repeat, lambda: measure(*no_op_job))
    yield Row(
        f"Importing Dagster and a no-op job of {assets} assets",
        baseline,
        f"the cycle takes {idle.seconds / baseline.seconds:.2f}x",
    )

    for title, arguments in {
        "`query`": ("query", QUERY),
        "`cockpit`": ("cockpit", "--out", bench.folder / "cockpit.html"),
        "`bi export`": ("bi", "export", "--out", bench.folder / "bi"),
        "`alerts send --dry-run`": ("alerts", "send", "--dry-run"),
    }.items():
        yield Row(
            f"{title} on {days * 10} days", median_of(bench.repeat, lambda given=arguments: command(long, *given))
        )


def with_and_without_scopes(bench: Bench) -> Iterator[Row]:
    """Each scoped table after one more hour: updated by its scope, and then recomputed whole."""
    estate = _loaded(bench, "scopes", days=ceil(bench.records / sum(RECORDS_PER_DAY.values())))
    estate.advance(timedelta(hours=1))
    with Warehouse(load_settings(estate.settings)) as warehouse, writing(warehouse) as builder:
        catalog = warehouse.catalog
        cycle(builder, (catalog[name] for name in SOURCE_OF))
        for table in (table for table in catalog.stored if table.is_derived):
            started = time.perf_counter()
            builder.build(table)
            by_scope = time.perf_counter() - started
            if table.scope:
                arguments = catalog.arguments(table, warehouse.parameters)
                warehouse.engine.replace(table, catalog.query_of(table), arguments, None)
                whole = time.perf_counter() - started - by_scope
                yield Row(f"`{table.name}` by its scope", Measurement(by_scope, 0, ""), f"whole: {whole:.2f} s")


def after_many_cycles(bench: Bench) -> Iterator[Row]:
    aged = _loaded(bench, "aged", days=30)
    age(aged, bench.cycles)
    yield from compare_with_one_load(aged, bench.cycles, bench.repeat)


def age(estate: Estate, cycles: int) -> None:
    """Runs the cycles in this process, without Dagster, and with no upkeep in between."""
    for _ in range(cycles):
        estate.advance(CYCLE)
        with Warehouse(load_settings(estate.settings)) as warehouse, writing(warehouse) as builder:
            cycle(builder, warehouse.catalog.stored)


def compare_with_one_load(aged: Estate, cycles: int, repeat: int) -> Iterator[Row]:
    copy = shutil.copytree(
        aged.folder, aged.folder.with_name("fresh"), ignore=shutil.ignore_patterns("lake", ".dagster")
    )
    fresh = Estate(copy / aged.settings.name, aged.sources, aged.now)
    for estate in (aged, fresh):
        command(estate, "run")
    on_fresh, on_aged = (median_of(repeat, lambda on=estate: _run_an_hour_later(on)) for estate in (fresh, aged))
    ratio = on_aged.seconds / on_fresh.seconds
    yield Row(
        f"One more hour, after {cycles:,} cycles",
        on_aged,
        f"no upkeep; {ratio:.2f}x the time on the same data loaded at once",
    )


def _loaded(bench: Bench, name: str, days: int) -> Estate:
    estate = Estate.create(bench.folder / name, tuple(RECORDS_PER_DAY), seed=bench.seed, size=1, days=days)
    command(estate, "run")
    return estate


def _run_an_hour_later(estate: Estate) -> Measurement:
    estate.advance(timedelta(hours=1))
    return command(estate, "run")


def _delta_commits(estate: Estate) -> set[Path]:
    return set(estate.folder.glob("lake/**/_delta_log/*.json"))
