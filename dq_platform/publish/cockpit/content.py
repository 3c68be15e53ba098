"""Collects what the page shows. Every query is bounded, and the page is told what that leaves out."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import pyarrow as pa

from dq_platform.engines.warehouse import Warehouse
from dq_platform.publish.cockpit.columns import as_columns
from dq_platform.publish.cockpit.queries import query_texts
from dq_platform.publish.status.answer import status_of
from dq_platform.publish.status.document import TableStatus
from dq_platform.settings.parameters import Value

_EPOCH = date(1970, 1, 1)
_FEWEST_DAILY_POINTS = 14
_LONGEST_REASON = 400
_LONGEST_CHAIN = timedelta(days=7)


@dataclass(frozen=True)
class Bounds:
    """What keeps the file small enough to mail. A field that is named after a query is its most rows."""

    history_days: int = 365
    run_days: int = 30
    steps_per_run: int = 200
    sources_down: int = 100
    incidents: int = 1_000
    tables: int = 25_000
    freshness: int = 2_000
    product_days: int = 20_000
    use_case_days: int = 20_000
    rules: int = 3_000
    rule_days: int = 80_000
    rule_versions: int = 5_000
    runs: int = 500
    steps: int = 12_000


def collect(
    warehouse: Warehouse, now: datetime, bounds: Bounds, statuses: Sequence[TableStatus] = ()
) -> dict[str, Any]:
    settings, reader = warehouse.settings, _Reader(warehouse, bounds)

    def midnight(day: date) -> datetime:
        return datetime.combine(day, time(), settings.zone).astimezone(UTC)

    # One record with a wrong clock must not move the whole window into the future.
    sources = reader.query("sources_down", bounds.sources_down, horizon=now + timedelta(days=1))
    reader.keep("sources_down", sources.drop_columns("latest_activity").filter(sources["total"].is_valid()))
    latest = sources["latest_activity"][0].as_py()
    last_day = (latest or now).astimezone(settings.zone).date()
    first_day = last_day - timedelta(bounds.history_days - 1)
    window = {"since": midnight(first_day), "until": midnight(last_day + timedelta(1))}

    reader.keep("tables", _worst_tables(statuses, bounds.tables))
    reader.first_rows("freshness")
    reader.first_rows("rule_versions")
    reader.latest_days("product_days", **window)
    reader.latest_days("use_case_days", **window)

    rules = reader.first_rows("rules", **window)
    daily_since = _first_daily_point(first_day, last_day, points=bounds.rule_days // max(len(rules), 1))
    reader.latest_days("rule_days", daily_since=midnight(daily_since), **window)

    incidents = reader.first_rows("incidents")
    incidents = incidents.filter(incidents["is_head"])
    runs_since = midnight(last_day - timedelta(bounds.run_days - 1))
    # Lets the engine skip older files. The run that an incident names may have started well after its root.
    earliest = min([runs_since, *(start - _LONGEST_CHAIN for start in _known(incidents["run_started_at"]))])
    incident_runs = json.dumps(_known(incidents["root_key"]))
    runs = reader.first_rows("runs", runs_since=runs_since, earliest=earliest, incident_runs=incident_runs)
    run_keys = json.dumps(_known(runs["run_key"]))
    reader.first_rows("steps", runs=run_keys, earliest=earliest, steps_per_run=bounds.steps_per_run)

    return {
        "simulated": settings.simulated,
        "timeZone": settings.time_zone,
        "currency": settings.currency.upper(),
        "findings": {kind.name: kind.finding for kind in warehouse.catalog.kinds},
        "latestActivity": latest and round(latest.timestamp() * 1000),
        "lastDay": (last_day - _EPOCH).days,
        "dailySince": (daily_since - _EPOCH).days,
        "bounds": asdict(bounds),
        "tables": reader.tables,
    }


class _Reader:
    def __init__(self, warehouse: Warehouse, bounds: Bounds) -> None:
        self._warehouse, self._bounds = warehouse, asdict(bounds)
        self.tables: dict[str, dict[str, Any]] = {}

    def first_rows(self, name: str, **parameters: Value) -> pa.Table:
        rows = self.query(name, self._bounds[name], **parameters)
        self.keep(name, rows)
        return rows

    def keep(self, name: str, rows: pa.Table) -> None:
        """Keeps a query's first rows. Its column `total`, if it has one, says how many there were."""
        total = rows["total"][0].as_py() if len(rows) and "total" in rows.column_names else len(rows)
        self.tables[name] = as_columns(rows.select([c for c in rows.column_names if c != "total"])) | {"total": total}

    def latest_days(self, name: str, **parameters: Value) -> None:
        """Keeps whole days only, since part of one would pass for a drop. The query gives the latest day first."""
        rows = self.query(name, self._bounds[name] + 1, **parameters)
        if is_cut := len(rows) > self._bounds[name]:
            rows = rows.slice(0, rows["day"].index(rows["day"][-1]).as_py())
        self.tables[name] = as_columns(rows) | {"isCut": is_cut}

    def query(self, name: str, limit: int, **parameters: Value) -> pa.Table:
        return self._warehouse.query(f"{query_texts()[name]}LIMIT {limit}", **parameters)


def _worst_tables(statuses: Sequence[TableStatus], most: int) -> pa.Table:
    kept = status_of(statuses).tables[:most]
    columns = {name: [getattr(status, name) for status in kept] for name in TableStatus.__struct_fields__}
    reasons = [status.reason[:_LONGEST_REASON] for status in kept]
    return pa.table(columns | {"reason": reasons, "total": [len(statuses)] * len(kept)})


def _first_daily_point(first_day: date, last_day: date, points: int) -> date:
    """The Monday from which a rule's points can be days, if it may have so many and the earlier ones are weeks."""
    days = (last_day - first_day).days + 1
    if points >= days:
        return first_day
    # Spare points for the rest of the Monday's week, and for versions that split a point.
    daily = max(points - days // 7 - 10, _FEWEST_DAILY_POINTS)
    day = last_day - timedelta(daily - 1)
    return day - timedelta(day.weekday())


def _known(column: pa.ChunkedArray) -> list[Any]:
    return [value for value in column.to_pylist() if value is not None]
