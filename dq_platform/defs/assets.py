"""A cycle as Dagster's assets. They share one step, since a step costs more than most of them do."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from typing import Any

import dagster as dg
from pydantic import Field

from dq_platform.alerts.delivery.ledger import LEDGER
from dq_platform.catalog.catalog import Catalog
from dq_platform.cycle.results import Failure, Request, Result, Update, Verdict
from dq_platform.defs.own_health import ping_heartbeat
from dq_platform.defs.resources import Lake, report
from dq_platform.defs.snapshot import reported_up_to
from dq_platform.defs.specs import ALWAYS_REPORTED, SIMULATION, asset_specs, check_specs
from dq_platform.errors import UserError
from dq_platform.formats.rendering import escape_markdown
from dq_platform.settings import Settings
from dq_platform.sources.intake import Reread
from dq_platform.sources.tables import SOURCE_OF

STEP = "dq_update_tables"


class CycleConfig(dg.Config):
    report_all: bool = Field(default=True, description="Report each table with its newest rows, even if unchanged.")
    sweep: bool = Field(
        default=True, description="Look for late data all through a live source, not only recent hours."
    )
    rebuild: bool = Field(default=False, description="Recompute the selected tables from all stored rows.")
    reread: list[str] = Field(default=[], description="Sources to read again, such as adf_logs.")
    since: str | None = Field(default=None, description="Where the reread begins, such as 2026-03-01. Default: all.")

    def rereads(self, settings: Settings, selected: Collection[str]) -> dict[str, Reread]:
        """Refuses what would read nothing."""
        if self.since and not self.reread:
            raise UserError("A date to begin at needs a source to reread.")
        for source in self.reread:
            if not dict(settings.sources).get(source):
                raise UserError(f"The settings file has no source {source} to reread.")
            if source not in map(SOURCE_OF.get, selected):
                raise UserError(f"The selection has no table that {source} loads.")
        try:
            since = datetime.fromisoformat(self.since) if self.since else None
        except ValueError:
            raise UserError(f"since must be a date such as 2026-03-01, unlike {self.since!r}.") from None
        return dict.fromkeys(self.reread, Reread(since and since.replace(tzinfo=since.tzinfo or settings.zone)))


def simulation_asset(lake: Lake) -> dg.AssetsDefinition:
    @dg.asset(key=lake.key(SIMULATION), group_name=lake.group("simulation"), kinds={"python"})
    def simulated_estate(dq_lake: Lake) -> dg.MaterializeResult[None]:
        """Simulated data: writes the logs that the demo's estate has produced since the last run."""
        from dq_platform.demo import advance_demo

        return dg.MaterializeResult(metadata={"records_written": advance_demo(dq_lake.settings().folder)})

    return simulated_estate


def cycle_assets(settings: Settings, catalog: Catalog, lake: Lake) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=STEP,
        specs=list(asset_specs(settings, catalog, lake)),
        check_specs=list(check_specs(settings, catalog, lake)),
        can_subset=True,
    )
    def update(context: dg.AssetExecutionContext, config: CycleConfig, dq_lake: Lake) -> Iterator[Any]:
        failures, unreported, changed = [], [], set[dg.AssetKey]()
        for result in dq_lake.closed_at_end(_results(context, config, dq_lake)):
            if isinstance(result, Failure):
                failures.append(result.message)
            elif isinstance(result, Verdict):
                yield check_result(result, lake)
            elif (key := lake.key(result.name)) in context.selected_asset_keys:
                if result.has_changed:
                    changed.add(key)
                # Dagster would call a table unsynced if its input had changed since its last report.
                has_news = not changed.isdisjoint([key, *(dep.asset_key for dep in update.specs_by_key[key].deps)])
                if config.report_all or has_news or result.name in ALWAYS_REPORTED:
                    yield _materialization(key, result, context.log)
                else:
                    unreported.append(key)
                if result.name == LEDGER:
                    ping_heartbeat(dq_lake.settings(), context.log)
        if failures:
            # Dagster shows each asset as failed that a failed step has not reported.
            yield from (dg.AssetMaterialization(key, "Unchanged.") for key in unreported)
            raise dg.Failure(" ".join(sorted(failures)))

    return update


def _results(context: dg.AssetExecutionContext, config: CycleConfig, lake: Lake) -> Generator[Result]:
    from dq_platform.cycle.order import run_cycle

    names = {key.path[-1] for key in context.selected_asset_keys}
    with lake.writing(context.log) as builder:
        request = Request(
            names=names,
            checks={f"{key.asset_key.path[-1]}.{key.name}" for key in context.selected_asset_check_keys},
            rebuild=config.rebuild,
            preview=config.report_all,
            sweep=config.sweep,
            rereads=config.rereads(builder.warehouse.settings, names),
            report=partial(report, context.log),
            reported_up_to=reported_up_to(context.instance, lake),
        )
        with closing(run_cycle(builder, request)) as results:
            yield from results


def _materialization(key: dg.AssetKey, update: Update, log: dg.DagsterLogManager) -> dg.MaterializeResult[None]:
    facts = {name: value for name, value in update.facts.items() if value is not None}
    if lines := facts.pop("new_incidents", None):
        log.warning(f"New incidents: {facts['incidents_opened']}.\n{lines}")
    if "preview" in facts:
        facts["preview"] = dg.MetadataValue.md(facts["preview"])
    version = dg.DataVersion(update.version) if update.version else None
    return dg.MaterializeResult(asset_key=key, data_version=version, metadata=facts)


def check_result(verdict: Verdict, lake: Lake) -> dg.AssetCheckResult:
    facts: dict[str, Any] = {
        "first": verdict.sample and dg.MetadataValue.md(verdict.sample),
        "messages": verdict.messages,
        "has_note": verdict.has_note,
    }
    return dg.AssetCheckResult(
        asset_key=lake.key(verdict.table),
        check_name=verdict.check,
        passed=not verdict.faults,
        severity=dg.AssetCheckSeverity.WARN if verdict.is_warning else dg.AssetCheckSeverity.ERROR,
        description=escape_markdown(" ".join(verdict.messages)) or None,
        metadata={"count": verdict.faults} | {name: value for name, value in facts.items() if value},
    )
