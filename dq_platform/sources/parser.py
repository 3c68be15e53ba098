"""Runs a raw table's SQL on records, in DuckDB, and parts the rows from the rejections."""

from datetime import datetime
from functools import cached_property

import duckdb
import pyarrow as pa
from sqlglot import exp

from dq_platform.catalog import load_catalog
from dq_platform.catalog.dialect import duckdb_casts
from dq_platform.catalog.header import Column
from dq_platform.catalog.table import LOAD_ID, RECORDS, Table
from dq_platform.engines.embedded.translation import translate
from dq_platform.formats import duck
from dq_platform.settings.parameters import Parameters, used_in

# What a value can cause, as opposed to a fault in the SQL.
_VALUE_ERRORS = (duckdb.DataError, duckdb.InvalidInputException, duckdb.OutOfMemoryException)


class Parser:
    def __init__(self, table: Table, parameters: Parameters, loaded_at: datetime) -> None:
        self._table, self._parameters, self._loaded_at = table, parameters, loaded_at

    def fields(self) -> list[str]:
        """The top-level keys that the SQL takes from a record."""
        calls = [call for call in self._table.query.find_all(exp.FromJson) if call.this.name == "record"]
        schemas = (exp.DataType.build(f"STRUCT<{call.expression.name}>", dialect="databricks") for call in calls)
        return [field.name for schema in schemas for field in schema.expressions]

    def kept(self) -> str:
        """Changes with the columns and the settings that decide what is kept of a record."""
        return f"{[column.name for column in self._table.columns]} {used_in(self._table.text, self._parameters)}"

    def parse(self, records: pa.Table) -> tuple[pa.Table, pa.Table]:
        """Takes `file`, `position` and `record`. Gives the rows to store, and `file`, `position` and `problem`."""
        parsed = self._parsed(records)
        rows, rejections = parsed.select(range(3, parsed.num_columns)), parsed.select(range(3))
        if parsed["problem"].null_count == parsed.num_rows:
            return rows, rejections.slice(0, 0)
        return rows.filter(parsed["problem"].is_null()), rejections.filter(parsed["problem"].is_valid())

    def _parsed(self, records: pa.Table) -> pa.Table:
        """A record that makes the statement fail is found by halving, so that it alone is rejected."""
        try:
            with duck.scratch() as connection:
                # As a relation, this long statement would be planned twice.
                connection.register(RECORDS, records).execute(f"CREATE TEMPORARY TABLE parsed AS {self._statement}")
                return connection.table("parsed").to_arrow_table()
        except _VALUE_ERRORS:
            if not records.num_rows:
                raise
        if half := records.num_rows // 2:
            return pa.concat_tables([self._parsed(records[:half]), self._parsed(records[half:])])
        rejection = records.select(["file", "position"]).to_pylist()[0] | {"problem": "a value in it is out of range"}
        return pa.Table.from_pylist([rejection], self._parsed(records[:0]).schema)

    @cached_property
    def _statement(self) -> str:
        columns = [column for column in self._table.columns if column.name != LOAD_ID]
        problem = f"coalesce(problem, {', '.join(filter(None, map(_misreading, columns)))}) AS problem"
        load_id = f"CAST({duck.quoted(self._loaded_at.isoformat())} AS TIMESTAMPTZ) AS {LOAD_ID}"
        own = load_catalog().lazy(self._table.name, lambda: self._table.query)
        query = translate(own, used_in(self._table.text, self._parameters), frozenset()).text
        return f"SELECT file, position, {problem}, {duckdb_casts(columns)}, {load_id} FROM ({query})"


def _misreading(column: Column) -> str | None:
    """Catches what a spreadsheet has done to a value that the SQL still accepts."""
    name = column.name
    if column.type == "TIMESTAMP":
        # DuckDB takes 02/11/26 for a day in the year 2.
        is_odd = f"\"{name}\" NOT BETWEEN TIMESTAMPTZ '1000-01-01' AND TIMESTAMPTZ '9999-12-31 23:59:59.999999'"
        return f"CASE WHEN {is_odd} THEN 'its {name} is not in ISO 8601' END"
    if name.endswith(("workspace_id", "job_id", "run_id")):
        # The length spares GUIDs the pattern.
        is_float = rf"""regexp_full_match("{name}", '\d+([.,]\d+|([.,]\d+)?[Ee]\+\d+)')"""
        why = f"its {name} is written as a decimal number, which loses digits; export ids as text"
        return f"""CASE WHEN strlen("{name}") >= 30 THEN NULL WHEN {is_float} THEN '{why}' END"""
    return None
