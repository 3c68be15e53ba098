"""What every file format is reduced to: rows of text cells, numbered as the user sees them."""

from collections.abc import Iterable
from dataclasses import dataclass

from dq_platform.formats.decoding import decoded
from dq_platform.rules.registry import limits


class Fault(Exception):
    """Something wrong in the registry, worded for its steward. Callers add the row and the file."""


@dataclass(frozen=True)
class Unreadable:
    """A cell without a usable value. It is a fault only in a column that the registry reads."""

    cause: str


Cell = str | Unreadable


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[Cell]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if not is_blank(cell)]


@dataclass(frozen=True)
class Grid:
    """A header and the non-empty rows below it."""

    header: Row
    rows: list[Row]
    row_label: str = "row"

    def locate(self, row: Row) -> str:
        return f"{self.row_label} {row.number}"


def decode(content: bytes) -> str:
    if (text := decoded(content)) is None:
        raise Fault("it is not text in UTF-8, UTF-16 or Windows-1252; if it is a workbook, name it .xlsx")
    return text


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not trim(cell)


def trim(text: str) -> str:
    """Without padding, including the invisible marks that come with pasted text."""
    return text.strip().strip("\u200b\u200e\u200f\ufeff").strip()


def filled_rows(rows: Iterable[Row]) -> list[Row]:
    """The rows that hold anything. Stops reading as soon as a limit is passed."""
    kept: list[Row] = []
    for row in rows:
        if not any(row.cells) or not row.filled:
            continue
        if any(row.cells[limits.MAX_COLUMNS :]):
            raise Fault(f"row {row.number}: more than {limits.MAX_COLUMNS} columns")
        if len(kept) == limits.MAX_ROWS:
            raise Fault(f"more than {limits.MAX_ROWS:,} rows below the header")
        kept.append(row)
    return kept
