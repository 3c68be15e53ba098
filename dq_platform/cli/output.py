"""Prints rows as a table, JSON or CSV."""

import csv
import math
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from dq_platform.formats.rendering import as_text, printable, rows_of, spreadsheet_text

if TYPE_CHECKING:
    import pyarrow as pa

MOST_TABLE_ROWS = 200


def print_result(result: pa.Table, style: str) -> None:
    if style == "json":
        print_json(_as_objects(result))
    elif style == "csv":
        _print_csv(result)
    else:
        print_table(result.column_names, rows_of(result.slice(0, MOST_TABLE_ROWS)))
        if result.num_rows > MOST_TABLE_ROWS:
            print(f"The first {MOST_TABLE_ROWS} of {result.num_rows:,} rows. --format csv or json gives all.")


def print_table(names: Sequence[str], rows: Iterable[Sequence[Any]], indent: str = "") -> None:
    """Plain aligned text, which neither wraps nor shortens a value, and so can be piped."""
    rows = list(rows)
    is_number = [any(type(row[i]) in (int, float, Decimal) for row in rows) for i in range(len(names))]
    lines = [list(names), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(line, widths, is_number, strict=True))
        print(indent + "  ".join(cells).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        value = value.replace(microsecond=0)
    return "NULL" if value is None else printable(as_text(value))


def print_json(value: object) -> None:
    import msgspec

    # Decimals as numbers with all their digits; a whole one, such as a sum of counts, stays whole.
    click.echo(msgspec.json.Encoder(enc_hook=as_text, decimal_format="number").encode(value))


def _as_objects(result: pa.Table) -> list[dict[str, Any]]:
    """A name that repeats gets its column's number."""
    given = result.column_names
    names = [f"{name}_{i + 1}" if name in given[:i] else name for i, name in enumerate(given)]
    return list(result.rename_columns(names).to_pylist())


def _print_csv(result: pa.Table) -> None:
    def cell(value: Any) -> str:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        return spreadsheet_text(value) if isinstance(value, str) else as_text(value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(result.column_names)
    writer.writerows([cell(value) for value in row] for row in rows_of(result))
