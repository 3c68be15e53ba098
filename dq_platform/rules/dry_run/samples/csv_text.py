"""A CSV file, as people save it -> columns of text."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dq_platform.errors import SourceError
from dq_platform.rules.registry.columns import squash
from dq_platform.rules.registry.formats.text import decode
from dq_platform.rules.registry.grid import Fault, trim

_MOST_TITLE_LINES = 20
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class CsvText:
    names: list[str]
    # Its columns are named by position, c0 and on, since a header may repeat a name.
    cells: pa.Table
    delimiter: str
    empty_rows: int


def read_csv_text(path: Path, wanted: Collection[str], nulls: Collection[str]) -> CsvText:
    try:
        text = decode(path.read_bytes()).rstrip("\x1a")
    except Fault:
        raise SourceError(f"{path} is not CSV text in UTF-8, UTF-16 or Windows-1252.") from None
    start, delimiter, header = _header(path, text, wanted)
    is_padded = len(header) > 1 and all(name != name.strip() for name in header[1:])
    if is_padded:
        text = text[:start] + re.sub(
            rf' *({re.escape(delimiter)}) *(?=")|(?<=") +(?=[{delimiter}\r\n])', r"\1", text[start:]
        )
    cells = _cells(path, text[start:], delimiter, len(header))
    columns = [pc.utf8_trim(column, " ") if is_padded else column for column in cells.columns]
    is_filled = reduce(pc.or_, (pc.not_equal(pc.utf8_trim_whitespace(column), "") for column in columns))
    blank = pa.array(["", *nulls])
    columns = [pc.if_else(pc.is_in(column, blank), None, column) for column in columns]
    filled = pa.table(columns, cells.column_names).filter(is_filled)
    return CsvText([trim(name) for name in header], filled, delimiter, cells.num_rows - filled.num_rows)


def _header(path: Path, text: str, wanted: Collection[str]) -> tuple[int, str, list[str]]:
    """Where the rows start, the delimiter and the names. The header is the line with most wanted columns."""
    spellings, end, candidates = set(map(squash, wanted)), 0, []
    for line in islice(io.StringIO(text[:130_000], newline=""), _MOST_TITLE_LINES + 1):
        end += len(line)
        for delimiter in _DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter), [])
            named = len(spellings.intersection(map(squash, names)))
            candidates.append(((named, -end, len(names)), (end, delimiter, [name.strip('"') for name in names])))
    (named, *_), header = max(candidates, key=lambda candidate: candidate[0], default=((0,), (0, ",", [])))
    if not header[2] or (wanted and not named):
        raise SourceError(f"{path} has no header with a column that the rules use: {', '.join(sorted(wanted))}.")
    return header


def _cells(path: Path, text: str, delimiter: str, width: int) -> pa.Table:
    names = [f"c{index}" for index in range(width)]
    misfits: list[pyarrow.csv.InvalidRow] = []

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f" \t{delimiter}"):
            return "skip"
        misfits.append(row)
        return "error"

    # Spark escapes a quote with a backslash. Other tools double it, and so never write `\"` before a letter.
    escape = "\\" if '\\"' in text and re.search(rf'\\"[^"\r\n{delimiter}]', text) else False
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(f"{text}\n".encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, escape_char=escape, newlines_in_values=True, invalid_row_handler=on_misfit
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        # The library's message quotes the row.
        cause = "a quote is not closed"
        if misfits:
            cause = f"row {misfits[0].number} below the header has {misfits[0].actual_columns} cells, not {width}"
        raise SourceError(f"{path} cannot be read: {cause}.") from None
