"""The databricks engine's statements as one script, for a DBA to review."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dq_platform.catalog.table import Table
from dq_platform.engines.databricks.sql import DatabricksSql, is_recursive
from dq_platform.formats.rendering import printable
from dq_platform.settings.places import DatabricksLake

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

_PREFACE = """\
-- What dq_platform runs on a SQL warehouse. It creates these objects itself, and writes to no others.
-- Each derived table is shown with its full build. A cycle runs the same statement on the stale scopes only, which it
-- finds with table_changes(). It also runs DESCRIBE, SELECT for checks and alerts, and daily OPTIMIZE and VACUUM."""


def review_script(warehouse: Warehouse, tables: list[Table]) -> str:
    lake = warehouse.settings.warehouse
    if not isinstance(lake, DatabricksLake):
        lake = DatabricksLake.model_construct(catalog="main", schema_name="dq_platform")  # type: ignore[call-arg]
    sql = DatabricksSql(lake, warehouse.catalog)
    statements = [sql.create_volume(), *(text for table in tables for text in _statements(table, sql, warehouse))]
    return "\n\n".join([_PREFACE, *(f"{statement};" for statement in statements)])


def _statements(table: Table, sql: DatabricksSql, warehouse: Warehouse) -> Iterator[str]:
    if table.problem:
        return
    values = warehouse.catalog.arguments(table, warehouse.parameters) if not table.is_state else {}
    arguments = "".join(f"-- :{name} = {printable(repr(value))}\n" for name, value in values.items())
    if table.may_be_view:
        yield sql.create_view(table, warehouse.catalog.query_of(table), values)
        return
    if not table.is_view:
        yield sql.create(table)
    if table.is_state:
        return
    query = warehouse.catalog.query_of(table)
    select = sql.select(query)
    if table.is_view:
        yield f"-- {table.name} is not stored. This query stands in its place wherever it is read.\n{arguments}{select}"
        return
    if table.is_raw:
        yield f"-- The new rows of {table.name}. `records` is a window of the source, as JSON.\n{arguments}{select}"
        return
    if is_recursive(query):
        staging, select = sql.stage(table, select)
        yield staging
    yield arguments + sql.replace(table, select)
