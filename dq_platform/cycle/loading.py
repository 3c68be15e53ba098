"""Loads the sources, and records how each fared. A source that is down holds up nothing."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from dq_platform.catalog.table import WRITER
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.results import SOURCE_CHECK, Request, Verdict
from dq_platform.errors import SourceError
from dq_platform.formats.digests import digest
from dq_platform.rules.registry import read_registry
from dq_platform.sources.health import HEALTH, Reading, last_readings, location_of, remember_readings, store_health
from dq_platform.sources.impossible import reject_stored_impossible_rows
from dq_platform.sources.ingest import ingest
from dq_platform.sources.intake import Intake
from dq_platform.sources.rules import store_versions
from dq_platform.sources.tables import REGISTRY, TABLES_BY_SOURCE


def load_sources(builder: Builder, tables: Sequence[str], request: Request) -> dict[str, list[Reading]]:
    warehouse, readings = builder.warehouse, dict[str, list[Reading]]()
    if not tables:
        return {}
    reject_stored_impossible_rows(warehouse)
    shared = Intake(progress=request.report, sweep=request.sweep)
    for source, own in TABLES_BY_SOURCE.items():
        if wanted := [table.name for table in builder.readable([name for name in own if name in tables])]:
            intake = replace(shared, began=datetime.now(UTC), reread=request.rereads.get(source))
            if source == REGISTRY:
                found = {name: _load_registry(builder) for name in wanted}
            else:
                found = {name: ingest(warehouse, source, name, intake) for name in wanted}
            remember_readings(warehouse, found, intake.began)
            readings |= found
    latest = {table: last.readings for table, last in last_readings(warehouse).items()}
    builder.memories[WRITER].unless_unchanged(
        HEALTH, lambda: store_health(warehouse, latest), writes=builder.readable([HEALTH]), facts=latest
    )
    return readings


def _load_registry(builder: Builder) -> list[Reading]:
    """A broken file changes nothing."""
    warehouse = builder.warehouse
    if not (path := warehouse.settings.registry):
        return []
    location = location_of(path, warehouse)
    try:
        rules = read_registry(path, warehouse.settings.zone)
    except SourceError as error:
        return [Reading(location, "Down", f"{error} The last good version stays in force.")]

    def store() -> str:
        store_versions(warehouse, rules)
        return digest(rules)

    versions = builder.readable(TABLES_BY_SOURCE[REGISTRY])
    was_stored = builder.memories[WRITER].did_work(REGISTRY, store, writes=versions, facts=rules)
    return [Reading(location, records=len(rules) if was_stored else 0)]


def source_verdict(table: str, readings: list[Reading]) -> Verdict:
    messages = [reading.message for reading in readings if reading.message]
    return Verdict(
        table,
        SOURCE_CHECK,
        faults=sum(reading.status == "Down" for reading in readings),
        messages=messages or ["Up." if readings else "Settings name no such source."],
        has_note=any(reading.message and reading.status == "Up" for reading in readings),
    )
