"""Keeps one Parquet or CSV file for each table of the star schema."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet

from dq_platform.catalog.header import Column
from dq_platform.catalog.table import Table
from dq_platform.engines.warehouse import Warehouse
from dq_platform.formats import duck
from dq_platform.publish.bi.origin import DataFiles
from dq_platform.publish.bi.star import Sort, sort_of
from dq_platform.publish.bi.targets import target_at

# A table is read in spans of days of about this many rows, so that years of history need not fit in memory.
BATCH_ROWS = 250_000
_ARROW_TYPES: dict[Sort, pa.DataType] = {
    "text": pa.string(),
    "whole": pa.int64(),
    "number": pa.float64(),
    "flag": pa.bool_(),
    "date": pa.date32(),
    # UTC without a zone: Power Query would move a zoned time to the zone of whichever machine refreshes.
    "moment": pa.timestamp("us"),
}


def export_table(warehouse: Warehouse, table: Table, files: DataFiles) -> None:
    with TemporaryDirectory(prefix="dq_platform-") as scratch:
        draft = _as_parquet(warehouse, table, Path(scratch, "table.parquet"))
        with (_as_csv(table, draft) if files.format == "csv" else draft).open("rb") as content:
            target_at(files.place).put(files.name_of(table.name), content)


def _as_parquet(warehouse: Warehouse, table: Table, path: Path) -> Path:
    schema = pa.schema({column.name: _ARROW_TYPES[sort_of(column)] for column in table.columns})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for span in _spans(warehouse, table):
            rows = warehouse.query(f"SELECT {', '.join(schema.names)} FROM {table.name} WHERE {span}")
            writer.write_table(rows.cast(schema))
    return path


def _spans(warehouse: Warehouse, table: Table) -> Iterator[str]:
    """Conditions that together cover the table once."""
    if "date_key" not in (column.name for column in table.columns):
        yield "true"
        return
    days = warehouse.rows(f"SELECT date_key, count(*) AS size FROM {table.name} GROUP BY date_key ORDER BY date_key")
    batches, rows_so_far = defaultdict(list), 0
    for day in days:
        rows_so_far += day["size"]
        batches[rows_so_far // BATCH_ROWS].append(day["date_key"])
    for dates in batches.values():
        yield f"date_key BETWEEN DATE '{dates[0]}' AND DATE '{dates[-1]}'"


def _as_csv(table: Table, parquet: Path) -> Path:
    path, cells = parquet.with_suffix(".csv"), ", ".join(f'{_cell(c)} AS "{c.name}"' for c in table.columns)
    with duck.connect() as connection:
        connection.execute(
            f"COPY (SELECT {cells} FROM {duck.read_parquet([parquet])}) TO {duck.quoted(path)} "
            "(HEADER, TIMESTAMPFORMAT '%Y-%m-%d %H:%M:%S')"
        )
    return path


def _cell(column: Column) -> str:
    match sort_of(column):
        case "text":
            # As rendering.spreadsheet_text does, but without a Python loop.
            return rf"""regexp_replace("{column.name}", '^[-=+@\t\r]', '''\0')"""
        case "number":
            # A double may be written with an exponent, which not every reader takes for a number.
            return f'CAST("{column.name}" AS DECIMAL(28, 8))'
    return f'"{column.name}"'
