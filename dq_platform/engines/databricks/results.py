"""Gives the text that a SQL warehouse returns its types back."""

import json
import re
from collections.abc import Iterator

import pyarrow as pa

from dq_platform.catalog.dialect import duckdb_type
from dq_platform.connections.statements import Result, TextRows
from dq_platform.formats import duck


def typed_chunks(result: Result) -> Iterator[pa.Table]:
    """One Arrow table for each chunk, and one even for no rows."""
    casts = ", ".join(_cast(f"c{index}", type_) for index, (_, type_) in enumerate(result.types))
    with duck.connect() as connection:

        def typed(rows: TextRows) -> pa.Table:
            columns = list(zip(*rows, strict=True)) or [()] * len(result.types)
            connection.register(
                "texts", pa.table({f"c{i}": pa.array(values, pa.string()) for i, values in enumerate(columns)})
            )
            return (
                connection.sql(f"SELECT {casts} FROM texts")
                .to_arrow_table()
                .rename_columns([n for n, _ in result.types])
            )

        connection.execute("SET preserve_insertion_order = true")
        yield typed(next(result.chunks, []))
        yield from map(typed, result.chunks)


def as_arrow(result: Result) -> pa.Table:
    return pa.concat_tables(typed_chunks(result))


def with_exact_times(select: str) -> str:
    """Results give times in milliseconds. This adds the whole row as JSON where that loses digits."""
    exact, cut = (
        f"to_json(struct(*), map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.{digits}XXX'))"
        for digits in ("SSSSSS", "SSS000")
    )
    return f"SELECT *, nullif({exact}, {cut}) AS _exact FROM (\n{select}\n)"


def exact_times(result: Result) -> Result:
    """The result of the query that `with_exact_times` was given."""
    types = result.types[:-1]
    times = [index for index, (_, type_) in enumerate(types) if type_.upper() == "TIMESTAMP"]

    def mended(rows: TextRows) -> TextRows:
        for row in rows:
            if exact := row.pop():
                # By position, since two columns may share a name.
                fields = json.loads(exact, object_pairs_hook=list)
                for index in times:
                    row[index] = fields[index][1]
        return rows

    return Result(types, map(mended, result.chunks))


def _cast(column: str, type_: str) -> str:
    if type_.upper().startswith(("VOID", "VARIANT", "INTERVAL", "BINARY")):
        return column
    type_ = re.sub(r" NOT NULL| COLLATE \w+| COMMENT '(?:[^'\\]|\\.)*'", "", type_)
    return f"CAST({f'json({column})' if '<' in type_ else column} AS {duckdb_type(type_)})"
