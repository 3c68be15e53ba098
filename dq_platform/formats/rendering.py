"""Shows query results as text. Whatever a log put into a value stays text in each format."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_PREVIEW_WIDTH = 60


def as_text(value: Any) -> str:
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).isoformat().replace("+00:00", "Z")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def printable(text: str) -> str:
    """One line, with no control characters that could steer a terminal or reorder the text."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+", " ", text)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]()<>#|!~&]", r"\\\g<0>", printable(text))


def spreadsheet_text(text: str) -> str:
    """Keeps a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def rows_of(table: pa.Table) -> list[tuple[Any, ...]]:
    """By position, since two columns of a query may share a name."""
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def as_markdown(table: pa.Table) -> str:
    if not table.num_rows:
        return ""
    body = [["" if v is None else escape_markdown(as_text(v)[:_PREVIEW_WIDTH]) for v in row] for row in rows_of(table)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [table.column_names, ["---"] * table.num_columns, *body])
