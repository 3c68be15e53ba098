"""The tables and checks of sql/ as assets. They share one step, since a step costs more than most of them do."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.catalog.catalog import CLOCK, Catalog
from dq_platform.catalog.table import CUSTOM, Table
from dq_platform.defs.agenda import LEDGER, agenda_metadata
from dq_platform.defs.custom_sql import custom_errors, is_judged_later
from dq_platform.defs.incidents import follow_incidents
from dq_platform.defs.own_health import ping_heartbeat
from dq_platform.defs.resources import Lake, progress
from dq_platform.defs.specs import PreviewConfig, asset_spec, materialization
from dq_platform.errors import WarehouseError
from dq_platform.formats.rendering import escape_markdown
from dq_platform.settings import Settings
from dq_platform.sources.tables import TABLES_BY_SOURCE

if TYPE_CHECKING:
    from dq_platform.cycle.builder import Builder
    from dq_platform.engines.warehouse import Warehouse

STEP = "derive_tables"

Result = dg.MaterializeResult[None] | dg.AssetCheckResult


class DeriveConfig(PreviewConfig):
    rebuild: bool = Field(default=False, description="Recompute the selected tables from all stored rows.")


def derived_assets(settings: Settings, catalog: Catalog, lake: Lake) -> dg.AssetsDefinition:
    loaded = {name for names in TABLES_BY_SOURCE.values() for name in names}
    tables = [table for table in catalog.in_order() if table.name not in loaded]

    @dg.multi_asset(
        name=STEP,
        specs=[asset_spec(table, settings, lake, group=table.group, deps=table.inputs) for table in tables],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=lake.key(check.checked_table), description=check.description)
            for check in catalog.checks
        ],
        can_subset=True,
    )
    def derive(
        context: dg.AssetExecutionContext, config: DeriveConfig, dq_lake: Lake
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        selected = [table for table in tables if lake.key(table.name) in context.selected_asset_keys]
        wanted = {(key.asset_key.path[-1], key.name) for key in context.selected_asset_check_keys}
        checks = [check for check in catalog.checks if (check.checked_table, check.name) in wanted]
        errors: dict[Table, str] = {}
        yield from dq_lake.closed_at_end(_results([*selected, *checks], dq_lake, config, context.log, errors))
        message = " ".join(sorted(errors.values()))
        if settings.custom_sql and is_judged_later(context, lake) and all(file.group == CUSTOM for file in errors):
            context.log_event(custom_errors(message, lake))
        elif errors:
            raise dg.Failure(message)
        if lake.key(LEDGER) in context.selected_asset_keys:
            ping_heartbeat(dq_lake.settings(), context.log)

    return derive


def _results(
    files: list[Table], lake: Lake, config: DeriveConfig, log: dg.DagsterLogManager, errors: dict[Table, str]
) -> Generator[Result, None, None]:
    with lake.writing(log) as (warehouse, builder):
        step = _Step(lake, warehouse, builder, config, log, errors)
        with closing(builder.each(files, step.work_on)) as results:
            yield from (result for result in results if result is not None)


@dataclass
class _Step:
    """A table or check that cannot run goes into `errors`, and holds back only what reads it."""

    lake: Lake
    warehouse: "Warehouse"
    builder: "Builder"
    config: DeriveConfig
    log: dg.DagsterLogManager
    errors: dict[Table, str]
    unbuilt: set[str] = field(default_factory=set)

    def work_on(self, file: Table) -> Result | None:
        try:
            if not self.unbuilt.intersection(file.inputs):
                return _check_result(self.lake, self.builder, file) if file.checked_table else self._materialize(file)
        except WarehouseError as error:
            self.errors[file] = f"{file.name} could not be {'run' if file.checked_table else 'built'}: {error}"
        # A kind's earlier findings stand, and the other kinds must still alert.
        if not (file.finding or file.checked_table):
            self.unbuilt.add(file.name)
        return None

    def _materialize(self, table: Table) -> Result:
        progress.debug(f"Updating {table.name}")
        started = time.monotonic()
        facts = self._update(table) | {"seconds": round(time.monotonic() - started, 3)}
        return materialization(
            self.lake.key(table.name), self.builder.summarize(table, preview=self.config.preview), facts
        )

    def _update(self, table: Table) -> dict[str, Any]:
        """Returns what there is to report besides the table's size."""
        if table.is_derived:
            self.builder.build(table, rebuild=self.config.rebuild)
            return {}
        self.warehouse.ensure(table)
        if table.name == CLOCK:
            from dq_platform.alerts.incidents.clock import advance_clock

            advance_clock(self.warehouse, datetime.now(UTC))
        if table.name == TRAIL:
            return follow_incidents(self.warehouse, self.log)
        return agenda_metadata(self.warehouse) if table.name == LEDGER else {}


def _check_result(lake: Lake, builder: "Builder", check: Table) -> dg.AssetCheckResult:
    from dq_platform.cycle.builder import PREVIEW_ROWS

    verdict = builder.check(check)
    metadata: dict[str, Any] = {"count": verdict.faults}
    if verdict.faults:
        metadata["first"] = dg.MetadataValue.md(verdict.sample)
    if messages := verdict.messages:
        if verdict.faults > PREVIEW_ROWS:
            messages = [*messages, f"And {verdict.faults - PREVIEW_ROWS:,} more."]
        metadata["messages"] = dg.MetadataValue.json(messages)
    return dg.AssetCheckResult(
        asset_key=lake.key(check.checked_table),
        check_name=check.name,
        passed=not verdict.faults,
        severity=dg.AssetCheckSeverity[check.header.get("severity", "error").strip().upper()],
        description=escape_markdown(" ".join(messages)) or None,
        metadata=metadata,
    )
