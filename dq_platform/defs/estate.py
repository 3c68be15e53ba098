"""The monitored estate as external assets, and the sensor that reports its runs and results on them."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import dagster as dg
import msgspec

from dq_platform.cycle.results import SNAPSHOT
from dq_platform.defs.resources import Lake
from dq_platform.defs.snapshot import reported_up_to, snapshot_fact
from dq_platform.formats.rendering import escape_markdown
from dq_platform.publish.lineage import model
from dq_platform.publish.lineage.model import (
    DATASET,
    FOLDED,
    HEALTH_CHECK,
    LABELLED,
    STATUS_CHECK,
    Asset,
    CheckReport,
    Feed,
    HealthReport,
    Report,
    RunReport,
    Shape,
    StatusReport,
)
from dq_platform.publish.lineage.shape import plain_name
from dq_platform.publish.lineage.verdicts import Verdicts
from dq_platform.settings import Settings

MOST_PER_TICK = 500
CHECKS_PER_STEP = 200
MOST_TROUBLES_NAMED = 5
# Dagster dates a materialization when it stores it. The system tables alone can be an hour behind.
STILL_FRESH = timedelta(hours=2)
_KINDS = {
    "adf": ("azure", "ADF pipeline"),
    "job": ("databricks", "Databricks job"),
    DATASET: ("deltalake", "Lakeflow dataset"),
    LABELLED: ("table", "Table"),
    FOLDED: ("table", "The tables of"),
}


def estate_definitions(lake: Lake) -> dg.Definitions:
    settings = lake.settings()
    assets = model.load(settings.lineage.path, Shape).assets
    specs = [_spec(asset, assets, settings) for asset in assets.values()]
    return dg.Definitions(
        assets=specs,
        asset_checks=_checks(assets),
        sensors=[_report_sensor(settings, lake)],
        resources={"dq_lake": lake},
    )


def _spec(asset: Asset, assets: dict[str, Asset], settings: Settings) -> dg.AssetSpec:
    icon, kind = _KINDS[asset.kind]
    return dg.AssetSpec(
        asset.key,
        deps=[assets[source].key for source in asset.upstream],
        description=f"{kind} {escape_markdown(asset.name)}{' (simulated)' if settings.simulated else ''}",
        group_name=f"estate_{plain_name(asset.group or 'unlabelled').lower()}",
        owners=[_owner(asset.owner)] if asset.owner else [],
        kinds={icon},
    )


def _owner(name: str) -> str:
    return (
        name if re.fullmatch(r"[\w.+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,7}", name, re.ASCII) else f"team:{plain_name(name)}"
    )


def _checks(assets: dict[str, Asset]) -> list[dg.AssetChecksDefinition]:
    specs = [dg.AssetCheckSpec(name, asset=asset.key) for asset in assets.values() for name in asset.checks.values()]
    meaning = "Fails if its latest run failed, and while an incident is open on it."
    specs += [
        dg.AssetCheckSpec(HEALTH_CHECK, asset=a.key, description=meaning) for a in assets.values() if a.has_health
    ]
    meaning = "Passes while the verdict is Good. Where it stands for several tables or environments, the worst decides."
    specs += [dg.AssetCheckSpec(STATUS_CHECK, asset=a.key, description=meaning) for a in assets.values() if a.tables]

    def expectations(context: dg.AssetCheckExecutionContext, dq_lake: Lake) -> Iterator[dg.AssetCheckResult]:
        """Runs and expectations happen elsewhere. Running these checks shows what the lake now says of them."""
        from dq_platform.engines.warehouse import Warehouse
        from dq_platform.publish.lineage.snapshot import latest_results

        settings, selected = dq_lake.settings(), context.selected_asset_check_keys
        if judged := {key.asset_key for key in selected if key.name == STATUS_CHECK}:
            verdicts = Verdicts.as_of_now(settings)
            chosen = (asset for asset in assets.values() if dg.AssetKey(asset.key) in judged)
            yield from (dg.AssetCheckResult(**_status_verdict(asset, verdicts)) for asset in chosen)
        if len(judged) == len(selected):
            return
        with Warehouse(settings) as warehouse:
            reports = latest_results(warehouse)
        for report in reports:
            verdict = _verdict(assets.get(report.asset_id), report)
            if verdict and dg.AssetCheckKey(verdict["asset_key"], verdict["check_name"]) in selected:
                yield dg.AssetCheckResult(**verdict)

    # Dagster's time to load one definition grows with the square of its checks.
    return [
        dg.multi_asset_check(
            name=f"expectations_{start}", specs=specs[start : start + CHECKS_PER_STEP], can_subset=True
        )(expectations)
        for start in range(0, len(specs), CHECKS_PER_STEP)
    ]


class _Cursor(msgspec.Struct):
    """Every verdict changes when dq_platform falls overdue and when it is back, with no news in the feed."""

    is_in_doubt: bool = False
    # Until this Unix time that cannot change, so the lake is not asked.
    valid_until: float = 0
    # While all verdicts are being reported again, the last asset that is done.
    repeated_up_to: str | None = None


def _report_sensor(settings: Settings, lake: Lake) -> dg.SensorDefinition:
    @dg.sensor(
        name="estate_runs_sensor",
        description="Reports each new run, expectation result and verdict on its asset, once.",
        minimum_interval_seconds=settings.alerts.check_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        done, cursor = reported_up_to(context.instance, lake), msgspec.json.decode(context.cursor or "{}", type=_Cursor)
        has_news = int(snapshot_fact(context.instance, lake, "last_report") or 0) > done
        if not has_news and cursor.repeated_up_to is None and time.time() < cursor.valid_until:
            return dg.SkipReason("Every run has been reported.")
        # Built only now, since most ticks need no sign-in.
        with dg.build_resources({"lake": lake}, context.instance) as built:
            verdicts = Verdicts.as_of_now(built.lake.settings())
        assets = model.load(settings.lineage.path, Shape).assets
        judged = _to_repeat(cursor, verdicts, assets)
        pending = model.load(settings.lineage.path, Feed).pending if has_news else {}
        due = ((number, report) for number, report in pending.items() if number > done)
        batch = dict(islice(due, MOST_PER_TICK - len(judged)))
        judged |= {report.asset_id for report in batch.values() if isinstance(report, StatusReport)}
        events = [event for report in batch.values() if (event := _event(assets.get(report.asset_id), report))]
        events += [
            dg.AssetCheckEvaluation(**_status_verdict(asset, verdicts))
            for asset_id, asset in assets.items()
            if asset_id in judged and asset.tables
        ]
        said = f"Reported {len(events)} runs and results."
        if has_news:
            position = {"reported_up_to": str(max(batch, default=done))}
            events.append(dg.AssetObservation(lake.key(SNAPSHOT), metadata=position))
        return dg.SensorResult(asset_events=[*events], skip_reason=said, cursor=msgspec.json.encode(cursor).decode())

    return sensor


def _to_repeat(cursor: _Cursor, verdicts: Verdicts, assets: dict[str, Asset]) -> set[str]:
    """The assets whose verdicts this tick reports again. It moves the cursor past them."""
    if cursor.is_in_doubt != bool(verdicts.doubt):
        cursor.is_in_doubt, cursor.repeated_up_to = bool(verdicts.doubt), ""
    cursor.valid_until = verdicts.valid_until.timestamp() if verdicts.valid_until else 0
    if (last := cursor.repeated_up_to) is None:
        return set()
    batch = sorted(asset_id for asset_id, asset in assets.items() if asset.tables and asset_id > last)[:MOST_PER_TICK]
    cursor.repeated_up_to = batch[-1] if len(batch) == MOST_PER_TICK else None
    return set(batch)


def _event(
    asset: Asset | None, report: Report
) -> dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation | None:
    if asset and isinstance(report, RunReport):
        is_fresh = report.status == "Succeeded" and report.is_latest and datetime.now(UTC) - report.at < STILL_FRESH
        facts = {
            "rows": report.rows,
            "duration_seconds": report.duration_seconds,
            "link": report.url and dg.MetadataValue.url(report.url),
        }
        description, metadata = f"{report.status} at {report.at:%Y-%m-%d %H:%M} UTC", _metadata(report, facts)
        if not is_fresh:
            return dg.AssetObservation(asset.key, description, metadata)
        # The asset's page shows the last materialization's metadata as its own, also after a later run has failed.
        del metadata["status"]
        return dg.AssetMaterialization(asset.key, description, metadata)
    verdict = _verdict(asset, report)
    return dg.AssetCheckEvaluation(**verdict) if verdict else None


def _verdict(asset: Asset | None, report: Report) -> dict[str, Any] | None:
    """None if the asset has no such check."""
    if asset and isinstance(report, HealthReport) and asset.has_health:
        return _health_verdict(asset, report)
    if asset and isinstance(report, CheckReport) and report.expectation_name in asset.checks:
        return _expectation_verdict(asset, report)
    return None


def _status_verdict(asset: Asset, verdicts: Verdicts) -> dict[str, Any]:
    verdict, lines = verdicts.of(asset)
    return {
        "asset_key": dg.AssetKey(asset.key),
        "check_name": STATUS_CHECK,
        "passed": verdict == "Good",
        "severity": dg.AssetCheckSeverity.ERROR if verdict in ("Bad", "Unknown") else dg.AssetCheckSeverity.WARN,
        "description": "\n\n".join(map(escape_markdown, lines)),
        "metadata": {"verdict": verdict},
    }


def _health_verdict(asset: Asset, report: HealthReport) -> dict[str, Any]:
    has_failed = report.status == "Failed" and not report.is_resolved
    lines = report.troubles[:MOST_TROUBLES_NAMED]
    if others := len(report.troubles) - len(lines):
        lines.append(f"And {others:,} more.")
    if report.status:
        resolved = ", since resolved" if report.is_resolved else ""
        error = f": {report.error}" if report.error else "."
        lines.insert(0, f"Latest run: {report.status} at {report.at:%Y-%m-%d %H:%M} UTC{resolved}{error}")
    return {
        "asset_key": dg.AssetKey(asset.key),
        "check_name": HEALTH_CHECK,
        "passed": not (has_failed or report.troubles or report.status in ("Cancelled", "Unknown")),
        "severity": dg.AssetCheckSeverity.ERROR if has_failed or report.is_serious else dg.AssetCheckSeverity.WARN,
        "description": "\n\n".join(map(escape_markdown, lines)),
        "metadata": _metadata(report, {}),
    }


def _expectation_verdict(asset: Asset, report: CheckReport) -> dict[str, Any]:
    is_tolerated = bool(report.rows_failed) and report.is_over is False
    is_serious = report.status == "Failed Early" or report.is_over
    facts = {
        name: getattr(report, name) for name in ("rule_id", "failure_rate", "threshold", "rows_failed", "rows_tested")
    }
    return {
        "asset_key": dg.AssetKey(asset.key),
        "check_name": asset.checks[report.expectation_name],
        "passed": report.status == "Passed" or is_tolerated,
        "severity": dg.AssetCheckSeverity.ERROR if is_serious else dg.AssetCheckSeverity.WARN,
        "description": f"{escape_markdown(report.expectation_name)}: {report.status}",
        "metadata": _metadata(report, facts),
    }


def _metadata(report: RunReport | CheckReport | HealthReport, facts: dict[str, Any]) -> dict[str, Any]:
    """An unknown figure is left out, so that no plot shows it as 0."""
    run = {"status": report.status, "run_id": report.run_id, "ended_at": dg.MetadataValue.timestamp(report.at)}
    return {name: value for name, value in (run | facts).items() if value is not None}
