"""Writes the snapshot from the tables."""

from datetime import timedelta
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec

from dq_platform.formats.digests import digest
from dq_platform.publish.lineage import model
from dq_platform.publish.lineage.feed import extended
from dq_platform.publish.lineage.model import CheckReport, Feed, HealthReport, Report, RunReport, Shape
from dq_platform.publish.lineage.shape import build_shape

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
)
# A run that arrives later than this after the newest one is no news.
RECENT = timedelta(days=2)
_EDGES = "SELECT upstream_id, asset_id FROM asset_edges"
_NEWEST = "SELECT max(started_at) AS at FROM etl_audit WHERE started_at <= current_timestamp() + INTERVAL 1 DAY"


def write_snapshot(warehouse: "Warehouse", reported_up_to: int) -> dict[str, Any]:
    """Returns what the sensors need to know of it."""
    settings = warehouse.settings.lineage
    shape, feed = model.load(settings.path, Shape), model.load(settings.path, Feed)
    runs, checks, health = _rows(warehouse, "runs", "checks", "health")
    reports: list[Report] = [*msgspec.convert([run for run in runs if run["at"]], list[RunReport])]
    reports += msgspec.convert([check for check in checks if check["status"] != "No Data"], list[CheckReport])
    judged = {row["asset_id"] for row in health}
    latest = (run for run in runs if run["is_latest"])
    known, shape = shape, build_shape(latest, warehouse.rows(_EDGES), checks, judged, shape)
    reports += msgspec.convert([row for row in health if row["asset_id"] in shape.assets], list[HealthReport])
    feed = extended(feed, reports, known, reported_up_to)
    model.save(settings.path, shape)
    model.save(settings.path, feed)
    return {"assets": len(shape.assets), "shape": digest(shape), "last_report": str(max(feed.pending, default=0))}


def latest_results(warehouse: "Warehouse") -> list[CheckReport | HealthReport]:
    checks, health = _rows(warehouse, "checks", "health")
    return [*msgspec.convert(checks, list[CheckReport]), *msgspec.convert(health, list[HealthReport])]


def _rows(warehouse: "Warehouse", *queries: str) -> list[list["Row"]]:
    if not (newest := warehouse.rows(_NEWEST)[0]["at"]):
        return [[] for _ in queries]
    window = {"since": newest - timedelta(days=warehouse.settings.lineage.days), "recent": newest - RECENT}
    folder = files("dq_platform.publish.lineage") / "queries"
    return [warehouse.rows((folder / f"{name}.sql").read_text("utf-8"), **window) for name in queries]
