"""Removes whole old runs from the raw tables. The derived tables follow, as they do any other change."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files

from dq_platform.catalog.parsing import parse_query
from dq_platform.catalog.scopes import Stale
from dq_platform.catalog.table import Table
from dq_platform.cycle.builder import Builder
from dq_platform.settings.parameters import Value
from dq_platform.sources.removed import REMOVED


@dataclass(frozen=True)
class Removal:
    runs: int
    # How many pipelines and jobs keep older runs, for the sake of a finding.
    held: int


def remove_runs_before(builder: Builder, cutoff: datetime) -> Removal:
    """A raw table takes part if its `scope` names the run. Definitions, prices, rules and incidents stay."""
    warehouse, catalog, now = builder.warehouse, builder.warehouse.catalog, datetime.now(UTC)
    tables = [table for table in catalog.stored if table.is_raw and table.scope]
    own_kinds = " ".join(kind.name for kind in catalog.kinds if kind.is_custom)
    given: dict[str, Value] = {"cutoff": cutoff, "now": now, "own_kinds": own_kinds, "held": "[]"}
    builder.build_all(catalog.stored)
    # Runs that are held may have findings of their own, which hold further ones.
    while json.dumps(held := warehouse.rows(_query("held", tables), **given)) != given["held"]:
        given["held"] = json.dumps(held)
    expired = warehouse.query(_query("expired", tables), **given)
    if expired.num_rows:
        warehouse.upsert(REMOVED, expired)
        runs = f"SELECT run_id AS scope FROM {REMOVED} WHERE removed_at = TIMESTAMP '{now.isoformat()}'"
        for table in tables:
            nothing = parse_query(f"SELECT * FROM {table.name} WHERE false")
            warehouse.engine.replace(table, nothing, {}, Stale(parse_query(runs), {}))
        builder.build_all(catalog.stored)
    return Removal(expired.num_rows, len(held))


def _query(name: str, tables: list[Table]) -> str:
    def text(name: str) -> str:
        return (files("dq_platform.cycle") / f"queries/{name}.sql").read_text("utf-8")

    records = (
        f"SELECT {table.scope} AS run_id, {table.time_column} AS logged_at FROM {table.name}" for table in tables
    )
    runs = text("runs").replace("FROM raw_records", f"FROM ({' UNION ALL '.join(records)})")
    return text(name).replace("FROM runs", f"FROM (\n{runs})")
