"""Delimited text -> a grid."""

import csv
from collections.abc import Iterator
from itertools import islice

from dq_platform.formats.csv_file import CsvFile, read_csv
from dq_platform.rules.registry import limits
from dq_platform.rules.registry.columns import HEADER_SEARCH_ROWS, NO_HEADER, header_score
from dq_platform.rules.registry.grid import Fault, Grid, Row, filled_rows, is_blank


def registry_csv(text: str) -> CsvFile:
    file = read_csv(text, header_score, most_title_lines=HEADER_SEARCH_ROWS)
    if not file or not header_score(file.names):
        raise Fault(NO_HEADER)
    return file


def grid_of(file: CsvFile) -> Grid:
    [header] = filled_rows([_row(file.header_row, file.names)])
    return Grid(header, _without_closing_delimiters(filled_rows(_rows(file)), len(header.cells)))


def _rows(file: CsvFile) -> Iterator[Row]:
    for number, cells in enumerate(file.without_padding_around_quotes().rows(), file.header_row + 1):
        if isinstance(cells, csv.Error):
            raise Fault(f"row {number}: a quote is unclosed or misplaced, or a cell is too long ({cells})")
        yield _row(number, cells)


def _row(number: int, cells: list[str]) -> Row:
    # One filled cell past the limit is enough to refuse the row.
    kept = [*cells[: limits.MAX_COLUMNS], *islice(filter(None, cells[limits.MAX_COLUMNS :]), 1)]
    return Row(number, [cell.replace("\r\n", "\n").replace("\r", "\n") for cell in kept])


def _without_closing_delimiters(rows: list[Row], width: int) -> list[Row]:
    """A blank surplus cell on every row is an exporter's habit. On only some, it means that cells have shifted."""
    if len({len(row.cells) for row in rows}) == 1 and all(is_blank(cell) for row in rows for cell in row.cells[width:]):
        return [Row(row.number, row.cells[:width]) for row in rows]
    return rows
