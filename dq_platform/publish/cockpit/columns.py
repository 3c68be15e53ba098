"""Writes a query's result column by column, which is several times smaller and quicker than row by row."""

from typing import Any

import pyarrow as pa


def as_columns(table: pa.Table) -> dict[str, Any]:
    """The form that web/data.js reads. Times become milliseconds and dates become days, both since 1970."""
    columns = {name: _encoded(table[name].combine_chunks()) for name in table.column_names}
    return {"length": len(table), "columns": columns}


def _encoded(column: pa.Array) -> dict[str, list[Any]]:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("ms", "UTC"), safe=False).cast(pa.int64())
    elif pa.types.is_date(column.type):
        column = column.cast(pa.int32())
    elif pa.types.is_null(column.type):
        return {"values": [None] * len(column)}
    coded = column.dictionary_encode(null_encoding="encode")
    if 2 * len(coded.dictionary) > len(column):
        return {"values": _plain(column)}
    return {"values": _plain(coded.dictionary), "codes": coded.indices.to_numpy().tolist()}


def _plain(column: pa.Array) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if pa.types.is_decimal(column.type):
        return [None if value is None else float(value) for value in values]
    return values
