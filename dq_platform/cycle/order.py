"""The order of work: first the sources, then each table, check and file as soon as its inputs are ready."""

import time
from collections.abc import Callable, Collection, Generator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from dq_platform.alerts.delivery.ledger import LEDGER
from dq_platform.alerts.incidents.clock import CLOCK
from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.catalog.table import Table
from dq_platform.cycle import checks, incidents, outputs
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.loading import load_sources, source_verdict
from dq_platform.cycle.results import (
    BI_DATA,
    COCKPIT,
    REGISTRY_CHECK,
    REGISTRY_CHECKED_TABLE,
    SNAPSHOT,
    SOURCE_CHECK,
    Failure,
    Request,
    Result,
    Update,
    progress,
)
from dq_platform.errors import UserError, WarehouseError
from dq_platform.publish.bi.origin import DataFiles
from dq_platform.publish.bi.star import Star
from dq_platform.publish.cockpit.queries import input_tables
from dq_platform.publish.lineage import snapshot
from dq_platform.publish.status import document
from dq_platform.rules import observed
from dq_platform.sources.tables import BILLING_TABLES, SOURCE_OF

# A table, or the name of a check or of a file.
Task = Table | str


def run_cycle(builder: Builder, request: Request) -> Generator[Result]:
    """What cannot be done is reported as a `Failure`, and holds back only what reads it."""
    cycle = _Cycle(builder, request)
    yield from cycle.load()
    yield from cycle.derive()


class _Cycle:
    def __init__(self, builder: Builder, request: Request) -> None:
        self._builder, self._request, self._warehouse = builder, request, builder.warehouse
        self._catalog, self._engine = builder.warehouse.catalog, builder.warehouse.engine
        self._inputs: dict[Task, list[Table]] = {}
        self._work: dict[Task, Callable[[], Result]] = {}
        self._unbuilt: set[Table] = set()
        self._updated: set[str] = set()

    def load(self) -> Generator[Result]:
        # Only reading a source shows that it can be read, so its check loads it too.
        checked = [name for name in SOURCE_OF if f"{name}.{SOURCE_CHECK}" in self._request.checks]
        wanted = {name: self._state(self._catalog[name]) for name in SOURCE_OF if name in self._request.names}
        readings = load_sources(self._builder, [*wanted, *checked], self._request)
        self._updated.update(wanted)
        for name, before in wanted.items():
            read = {
                "records_read": sum(reading.records for reading in readings[name]),
                "records_rejected": sum(reading.rejected for reading in readings[name]),
            }
            yield self._update_of(self._catalog[name], before, read)
        yield from (source_verdict(name, readings[name]) for name in checked)

    def derive(self) -> Generator[Result]:
        builder, request, settings = self._builder, self._request, self._warehouse.settings
        for table in self._catalog.stored:
            if table.name in request.names and table.name not in SOURCE_OF:
                self._add(table, table.inputs, partial(self._update, table))
        for check in self._catalog.checks:
            if check.id in request.checks:
                self._add(check.id, [*check.inputs, check.checked_table], partial(checks.judge, builder, check))
        if f"{REGISTRY_CHECKED_TABLE}.{REGISTRY_CHECK}" in request.checks:
            self._add(REGISTRY_CHECK, observed.INPUTS, partial(checks.judge_registry, builder))
        if COCKPIT in request.names:
            path = settings.cockpit.path
            self._add(COCKPIT, input_tables(), lambda: Update(COCKPIT, outputs.refresh_cockpit(builder, path)))
        if BI_DATA in request.names and settings.bi.data:
            files = DataFiles(settings.bi.data, settings.bi.format)
            self._add(BI_DATA, [table.name for table in Star(self._catalog).exported], partial(self._export, files))
        if SNAPSHOT in request.names:
            done = request.reported_up_to
            self._add(SNAPSHOT, snapshot.INPUTS, lambda: Update(SNAPSHOT, outputs.refresh_snapshot(builder, done)))
        results = builder.each(self._inputs, self._attempt)
        try:
            yield from filter(None, results)
        finally:
            results.close()

    def _add(self, task: Task, names: Collection[str], work: Callable[[], Result]) -> None:
        """No one can select plumbing, so it is updated with whatever reads it."""
        self._inputs[task], self._work[task] = self._catalog.behind(names), work
        for table in self._inputs[task]:
            if not table.is_public and table not in self._inputs:
                self._add(table, table.inputs, partial(self._update, table))

    def _attempt(self, task: Task) -> Result | None:
        name, failure = task.name if isinstance(task, Table) else task, None
        if self._unbuilt.isdisjoint(self._inputs[task]):
            progress.debug(f"Updating {name}")
            try:
                return self._work[task]()
            except UserError as error:
                failure = Failure(f"{name} could not be {'built' if isinstance(task, Table) else 'run'}: {error}")
        # The earlier findings of a user's kind stand, and the other kinds must still alert.
        if isinstance(task, Table) and not task.finding:
            self._unbuilt.add(task)
        return failure

    def _update(self, table: Table) -> Update:
        builder, started = self._builder, time.monotonic()
        now, facts = self._request.now or datetime.now(UTC), dict[str, Any]()
        with builder.holding(table):
            before = self._state(table)
            if table.is_derived:
                builder.build(table, rebuild=self._request.rebuild)
            elif table.name == CLOCK:
                incidents.advance_clock(builder, now)
            elif table.name == TRAIL:
                facts = incidents.follow_incidents(builder, now)
            elif table.name == LEDGER:
                facts = {"next_due": incidents.agenda(builder)}
            else:
                self._warehouse.ensure(table)
            self._updated.add(table.name)
            if table.name == document.TABLE:
                outputs.refresh_verdicts(builder, now if self._has_updated_all_behind(table) else None)
            return self._update_of(table, before, facts | {"seconds": round(time.monotonic() - started, 3)})

    def _has_updated_all_behind(self, table: Table) -> bool:
        """Billing is left out, since it loads only daily."""
        needed = self._catalog.needed_for([table.name])
        return all(each.name in self._updated or each.name in BILLING_TABLES for each in needed)

    def _export(self, files: DataFiles) -> Update:
        written = outputs.export_data(self._builder, files)
        return Update(BI_DATA, {"dagster/uri": files.address, "files_written": len(written)})

    def _state(self, table: Table) -> tuple[str | None, int | None]:
        """Its version and its size. A damaged table, which a rebuild replaces, has neither."""
        with suppress(WarehouseError):
            version = self._engine.version(table)
            return version, 0 if version == "absent" else self._engine.known_size(table)
        return None, None

    def _update_of(self, table: Table, before: tuple[str | None, int | None], facts: dict[str, Any]) -> Update:
        (old_version, old_rows), (version, rows), newest = before, self._state(table), None
        if self._request.preview and table.is_public:
            rows, newest = checks.preview(self._warehouse, table)
        added = None if rows is None or old_rows is None else rows - old_rows
        facts = {"dagster/row_count": rows, "rows_added": added, **facts, "preview": newest}
        return Update(table.name, facts, version != old_version, version)
