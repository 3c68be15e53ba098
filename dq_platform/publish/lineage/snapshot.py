"""Writes the snapshot from the tables."""

from collections.abc import Sequence
from datetime import timedelta
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec

from dq_platform.formats.digests import digest
from dq_platform.publish.lineage import model
from dq_platform.publish.lineage.feed import extended
from dq_platform.publish.lineage.folding import fold
from dq_platform.publish.lineage.graph import build_graph
from dq_platform.publish.lineage.model import CheckReport, Feed, HealthReport, Report, RunReport, Shape, StatusReport
from dq_platform.publish.lineage.shape import build_shape
from dq_platform.publish.lineage.verdicts import Verdicts
from dq_platform.publish.status.document import TABLE, TableStatus

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Row, Warehouse

INPUTS = (
    "etl_audit",
    "dq_flow_result",
    "dq_expectation_result",
    "asset_edges",
    "run_ancestors",
    "failed_steps",
    "dq_alerts",
    "dq_incidents",
    TABLE,
)
# A run that arrives later than this after the newest one is no news.
RECENT = timedelta(days=2)


def write_snapshot(warehouse: Warehouse, statuses: Sequence[TableStatus], reported_up_to: int) -> dict[str, Any]:
    """Returns what the sensors need to know of it."""
    settings = warehouse.settings.lineage
    known, feed = model.load(settings.path, Shape), model.load(settings.path, Feed)
    edges, runs, checks, health = _rows(warehouse, "runs", "checks", "health")
    graph = build_graph((run for run in runs if run["is_latest"]), edges, statuses)
    fold(graph, settings)
    shape = build_shape(graph, checks, {row["asset_id"] for row in health}, known)

    reports: list[Report] = [*msgspec.convert([run for run in runs if run["at"]], list[RunReport])]
    reports += msgspec.convert([check for check in checks if check["status"] != "No Data"], list[CheckReport])
    reports += msgspec.convert(health, list[HealthReport])
    verdicts = Verdicts(statuses)
    for asset_id, asset in shape.assets.items():
        if asset.tables:
            reports.append(StatusReport(asset_id=asset_id, digest=digest(verdicts.of(asset))))
    feed = extended(feed, (report for report in reports if report.asset_id in shape.assets), known, reported_up_to)
    model.save(settings.path, shape)
    model.save(settings.path, feed)
    return {"assets": len(shape.assets), "shape": digest(shape), "last_report": str(max(feed.pending, default=0))}


def latest_results(warehouse: Warehouse) -> list[CheckReport | HealthReport]:
    _, checks, health = _rows(warehouse, "checks", "health")
    return [*msgspec.convert(checks, list[CheckReport]), *msgspec.convert(health, list[HealthReport])]


def _rows(warehouse: Warehouse, *queries: str) -> list[list[Row]]:
    """The edges, and then the rows of each query."""
    outline = warehouse.rows(_query("outline"))
    edges = [row for row in outline if row["upstream_id"] and row["asset_id"]]
    if not (newest := next((row["newest"] for row in outline if row["newest"]), None)):
        return [edges, *([] for _ in queries)]
    window = {"since": newest - timedelta(days=warehouse.settings.lineage.days), "recent": newest - RECENT}
    return [edges, *(warehouse.rows(_query(name), **window) for name in queries)]


def _query(name: str) -> str:
    return (files("dq_platform.publish.lineage") / "queries" / f"{name}.sql").read_text("utf-8")
