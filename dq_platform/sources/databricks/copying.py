"""Runs a raw table's SQL in the workspace, so that only its named and cleaned fields can leave."""

from collections.abc import Iterator

import pyarrow as pa

from dq_platform.catalog.dialect import to_databricks
from dq_platform.catalog.header import Column
from dq_platform.catalog.parsing import parse_query
from dq_platform.catalog.table import LOAD_ID, RECORDS, Table
from dq_platform.connections.databricks import WorkspaceError
from dq_platform.connections.statements import Result, Statements
from dq_platform.engines.databricks.results import typed_chunks
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Parameters, used_in
from dq_platform.sources.databricks.failures import querying
from dq_platform.sources.databricks.load import LiveLoad
from dq_platform.sources.databricks.relations import TIME_FORMAT, with_relation
from dq_platform.sources.removed import REMOVED, cutoff_for, without_removed

BATCH_ROWS = 250_000


def copy_rows(load: LiveLoad, name: str, records: str, parameters: Parameters) -> int:
    """Stores what is new among the `records` of the relation `name`. Returns how many rows it handled."""
    raw = to_databricks(with_relation(load.table.query, RECORDS, records))
    parameters = used_in(raw, {**load.warehouse.parameters, **parameters})
    if load.warehouse.engine.runs_in(load.workspace):
        return _copy_in_place(load, name, raw, parameters)
    count = 0
    for batch in _fetched(load, name, raw, parameters):
        rows = batch.filter(batch["problem"].is_null()).drop_columns(["position", "problem"])
        load.store(rows.append_column(LOAD_ID, pa.repeat(load.started_at, rows.num_rows)))
        load.reject(name, batch.filter(batch["problem"].is_valid()))
        count += batch.num_rows
    return count


def _fetched(load: LiveLoad, name: str, raw: str, parameters: Parameters) -> Iterator[pa.Table]:
    columns = [Column("position", "BIGINT", ""), Column("problem", "STRING", ""), *_parsed_columns(load.table)]
    values = (
        f"date_format(`{column.name}`, '{TIME_FORMAT}')" if column.type == "TIMESTAMP" else _typed(column)
        for column in columns
    )
    with querying(name, load.workspace):
        result = Statements(load.workspace).run(f"SELECT {', '.join(values)} FROM (\n{raw}\n)", parameters)
        batch: list[pa.Table] = []
        for chunk in typed_chunks(Result([(column.name, column.type) for column in columns], result.chunks)):
            if sum(map(len, batch)) >= BATCH_ROWS:
                yield pa.concat_tables(batch)
                batch = []
            batch.append(chunk)
        yield pa.concat_tables(batch)


def _copy_in_place(load: LiveLoad, name: str, raw: str, parameters: Parameters) -> int:
    """It counts first, since even a MERGE that adds nothing may commit, and so make the derived tables stale."""
    table, engine, rows = load.table, load.warehouse.engine, "parsed"
    if cutoff := cutoff_for(table, load.warehouse.settings):
        load.warehouse.ensure(load.warehouse.catalog[REMOVED])
        kept = without_removed(table, rows, f"(SELECT * FROM {REMOVED} WHERE last_at < :removed_before)")
        rows, parameters = f"({kept})", {**parameters, "removed_before": cutoff}
    with querying(name, load.workspace):
        try:
            tally = engine.query(with_relation(parse_query(_tally(table, rows)), "parsed", raw), parameters)
        except WorkspaceError as error:
            # The lake's fault, not the source's.
            if any(f"`{own}`" in str(error) for own in (table.name, REMOVED)):
                raise WarehouseError(str(error)) from None
            raise
    count = 0
    for new in tally.filter(tally["problem"].is_null()).to_pylist():
        select = parse_query(f"SELECT *, :{LOAD_ID} AS {LOAD_ID} FROM {rows} WHERE problem IS NULL")
        arguments = {**parameters, LOAD_ID: load.started_at}
        engine.insert(table, with_relation(select, "parsed", raw), arguments, new["earliest"])
        count = new["row_count"]
    load.count(count)
    load.reject(name, tally.filter(tally["problem"].is_valid()))
    return count


def _tally(table: Table, rows: str) -> str:
    """One row for all the rows that are not stored yet, and one for each rejection."""
    columns = _parsed_columns(table)
    typed = ", ".join(f"{_typed(column)} AS `{column.name}`" for column in columns)
    same = " AND ".join(f"stored.`{column.name}` <=> fresh.`{column.name}`" for column in columns)
    return f"""
        SELECT problem, position, count(*) AS row_count, min(`{table.time_column}`) AS earliest
        FROM (SELECT problem, CASE WHEN problem IS NOT NULL THEN position END AS position, {typed} FROM {rows}) AS fresh
        LEFT ANTI JOIN {table.name} AS stored ON {same}
        GROUP BY problem, position"""


def _parsed_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if column.name != LOAD_ID]


def _typed(column: Column) -> str:
    return f"CAST(`{column.name}` AS {column.type})"
