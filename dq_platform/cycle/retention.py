"""Removes whole old runs from the raw tables. The derived tables follow, as they do any other change."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files

from dq_platform.catalog.parsing import parse_query
from dq_platform.catalog.table import CUSTOM, Table
from dq_platform.cycle.builder import Builder
from dq_platform.engines.engine import Stale
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Value
from dq_platform.sources.removed import REMOVED


@dataclass(frozen=True)
class Removal:
    runs: int
    # How many pipelines and jobs keep older runs, for the sake of a finding.
    held: int


def remove_runs_before(warehouse: Warehouse, cutoff: datetime) -> Removal:
    """A raw table takes part if its `scope` names the run. Definitions, prices, rules and incidents stay."""
    tables, now = [table for table in warehouse.catalog.values() if table.is_raw and table.scope], datetime.now(UTC)
    own_kinds = " ".join(kind.name for kind in warehouse.catalog.kinds if kind.group == CUSTOM)
    given: dict[str, Value] = {"cutoff": cutoff, "now": now, "own_kinds": own_kinds, "held": "[]"}
    with warehouse.writing() as builder:
        _update_tables(warehouse, builder)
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
            _update_tables(warehouse, builder)
    return Removal(expired.num_rows, len(held))


def erase_old_error_texts(warehouse: Warehouse) -> None:
    """Once after the stored texts were cleaned, deletes the earlier versions of all tables, which still hold them."""
    with warehouse.writing() as builder:
        stored = warehouse.recall("format")
        if not stored.pop("has_old_texts", False):
            return
        _update_tables(warehouse, builder)
        for table in warehouse.catalog.values():
            if not table.problem and warehouse.engine.version(table) != "absent":
                warehouse.engine.purge(table)
        warehouse.remember("format", stored)


def _update_tables(warehouse: Warehouse, builder: Builder) -> None:
    def update(table: Table) -> None:
        if table.group == CUSTOM:
            # Each cycle reports a user's broken file.
            with suppress(WarehouseError):
                builder.build(table)
        else:
            builder.build(table)

    list(builder.each([table for table in warehouse.catalog.values() if table.is_derived], update))


def _query(name: str, tables: list[Table]) -> str:
    def text(name: str) -> str:
        return (files("dq_platform.cycle") / f"queries/{name}.sql").read_text("utf-8")

    records = (
        f"SELECT {table.scope} AS run_id, {table.time_column} AS logged_at FROM {table.name}" for table in tables
    )
    runs = text("runs").replace("FROM raw_records", f"FROM ({' UNION ALL '.join(records)})")
    return text(name).replace("FROM runs", f"FROM (\n{runs})")
