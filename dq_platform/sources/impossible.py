"""Moves the rows with an impossible time or count that an earlier release stored to the rejected records, once."""

from datetime import UTC, datetime

from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.parsing import parse_query
from dq_platform.catalog.scopes import Stale
from dq_platform.catalog.table import LOAD_ID, Table
from dq_platform.engines.warehouse import Warehouse
from dq_platform.sources.files.loading import REJECTED
from dq_platform.sources.tables import TABLES_BY_SOURCE

# A price may be announced for any time, and a sequence number counts nothing.
_UNLIMITED = {LOAD_ID, "price_start_time", "price_end_time", "sequence_number"}


def reject_stored_impossible_rows(warehouse: Warehouse) -> None:
    """It takes all raw tables at once, since the derived tables read those too that this run does not load."""
    if warehouse.recall("limits").get("applied"):
        return
    for source, names in TABLES_BY_SOURCE.items():
        for table in (warehouse.catalog[name] for name in names):
            if table.is_raw and warehouse.engine.version(table) != "absent" and (problem := _problem(table)):
                _reject(warehouse, source, table, problem)
    warehouse.remember("limits", {"applied": True})


def _problem(table: Table) -> str | None:
    """SQL for why a stored row is impossible, by the functions that a load applies to a record."""
    problems = []
    for column in (column for column in table.columns if column.name not in _UNLIMITED):
        if column.type == "TIMESTAMP":
            problems.append(f"impossible_time({column.name}, {LOAD_ID})")
        elif column.type in ("INT", "BIGINT"):
            problems.append(f"impossible_count(array({column.name}))")
        elif column.name == "expectation_counts":
            counts = "transform(expectation_counts, rule -> array(rule.passed_records, rule.failed_records))"
            problems.append(f"impossible_count(flatten({counts}))")
    return f"coalesce({', '.join(problems)}, NULL)" if problems else None


def _reject(warehouse: Warehouse, source: str, table: Table, problem: str) -> None:
    """The rejections are stored first, and a second try after a crash gives them the same positions."""
    about = table.scope or ("job_id" if table.name == "raw_jobs" else "pipeline_id")
    impossible = f"FROM {table.name} WHERE {problem} IS NOT NULL"
    found = warehouse.rows(f"SELECT {about} AS id, {problem} AS problem {impossible} ORDER BY 1, 2")
    if not found:
        return
    common = {"source": source, "file": table.name, "loaded_at": datetime.now(UTC)}
    reasons = [f"{row['problem']} ({about} {row['id']})" for row in found]
    warehouse.append(REJECTED, [common | {"position": at, "reason": why} for at, why in enumerate(reasons, 1)])
    sound = inline_functions(parse_query(f"SELECT * FROM {table.name} WHERE {problem} IS NULL"))
    scopes = inline_functions(parse_query(f"SELECT DISTINCT {about} AS scope {impossible}"))
    warehouse.engine.replace(table, sound, {}, Stale(scopes, {}) if table.scope else None)
