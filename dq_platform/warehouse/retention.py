"""Removes whole old runs from the raw tables. The derived tables follow, as they do any other change."""

from datetime import datetime

from dq_platform.warehouse.engine import Stale
from dq_platform.warehouse.parsing import parse_query
from dq_platform.warehouse.warehouse import Warehouse

# An end-to-end run goes as a whole, once nothing in it has happened since the cutoff.
_EXPIRED = """
    WITH trees AS (
      SELECT run_id, max(
        CASE WHEN is_continuous AND ended_at IS NULL THEN current_timestamp() ELSE coalesce(ended_at, started_at) END
      ) OVER (PARTITION BY root_key) AS last_at
      FROM etl_audit
    ),
    audited AS (SELECT run_id, max(last_at) AS last_at FROM trees GROUP BY run_id),
    stored AS (SELECT {run} AS scope, max({time}) AS last_at FROM {table} GROUP BY {run})
    SELECT scope FROM stored LEFT JOIN audited ON audited.run_id = stored.scope
    WHERE coalesce(audited.last_at, stored.last_at) < TIMESTAMP '{cutoff}'"""


def remove_runs_before(warehouse: Warehouse, cutoff: datetime) -> None:
    """A raw table takes part if its `scope` names the run. Definitions, prices, rules and incidents stay."""
    with warehouse.writing() as builder:
        derived = [table for table in warehouse.catalog.in_order() if table.is_derived and not table.problem]
        builder.build_all(derived)
        for table in (table for table in warehouse.catalog.values() if table.is_raw and table.scope):
            expired = _EXPIRED.format(
                table=table.name, run=table.scope, time=table.time_column, cutoff=cutoff.isoformat()
            )
            nothing = parse_query(f"SELECT * FROM {table.name} WHERE false")
            warehouse.engine.replace(table, nothing, {}, Stale(parse_query(expired), {}))
        builder.build_all(derived)
