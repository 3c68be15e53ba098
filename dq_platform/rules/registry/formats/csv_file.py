"""Delimited text -> a grid."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from dq_platform.rules.registry import limits
from dq_platform.rules.registry.columns import NO_HEADER, find_header, header_score
from dq_platform.rules.registry.formats.text import decode
from dq_platform.rules.registry.grid import Fault, Grid, Row, filled_rows, is_blank

_DELIMITERS = ",;\t|"
_DELIMITER_HINT = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n', re.IGNORECASE)
# Python's strict reader refuses padding between a closing quote and the delimiter.
_PADDED_QUOTED_CELL = r'(?m)(?:^|(?<={delimiter})) *+("(?:[^"]++|"")*+") *+'


def read_csv(content: bytes) -> Grid:
    return read_delimited(content)[0]


def read_delimited(content: bytes) -> tuple[Grid, str]:
    """The grid and its delimiter."""
    text = decode(content).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    delimiters = _DELIMITERS
    if hint := _DELIMITER_HINT.match(text):
        # Excel hides this line, so it has no row number.
        text, delimiters = text[hint.end() :], hint[1] + _DELIMITERS

    headers = {each: header for each in delimiters if (header := find_header(_rows_until_broken(text, each)))}
    if not headers:
        raise Fault(NO_HEADER)
    delimiter = max(headers, key=lambda each: header_score(headers[each]))
    [header] = filled_rows([headers[delimiter]])

    unpadded = re.sub(_PADDED_QUOTED_CELL.format(delimiter=re.escape(delimiter)), r"\1", text)
    rows = filled_rows(islice(_rows(unpadded, delimiter, strict=True), header.number, None))
    return Grid(header, _without_closing_delimiters(rows, len(header.cells))), delimiter


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    """Numbered as in Excel, where a line break inside a cell starts no row."""
    records = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(records, start=1):
            # One filled cell past the limit is enough to refuse the row.
            yield Row(number, [*cells[: limits.MAX_COLUMNS], *islice(filter(None, cells[limits.MAX_COLUMNS :]), 1)])
    except csv.Error as error:
        raise Fault(f"row {number + 1}: a quote is unclosed or misplaced, or a cell is too long ({error})") from None


def _rows_until_broken(text: str, delimiter: str) -> Iterator[Row]:
    try:
        yield from _rows(text, delimiter, strict=False)
    except Fault:
        return


def _without_closing_delimiters(rows: list[Row], width: int) -> list[Row]:
    """A blank surplus cell on every row is an exporter's habit. On only some, it means that cells have shifted."""
    if len({len(row.cells) for row in rows}) == 1 and all(is_blank(cell) for row in rows for cell in row.cells[width:]):
        return [Row(row.number, row.cells[:width]) for row in rows]
    return rows
