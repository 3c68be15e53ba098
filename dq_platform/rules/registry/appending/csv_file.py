"""Appends rows to delimited text."""

import csv
import io
import re

from dq_platform.formats.rendering import spreadsheet_text
from dq_platform.rules.registry.appending.entries import Entry, encoded_like, layout, line_end_of
from dq_platform.rules.registry.formats.csv_file import read_delimited
from dq_platform.rules.registry.formats.text import decode
from dq_platform.rules.registry.grid import Grid


def append_csv(content: bytes, entries: list[Entry]) -> bytes:
    grid, delimiter = read_delimited(content)
    positions, added = layout(grid.header, entries)
    text = decode(content).rstrip("\x1a")
    line_end, width = line_end_of(text), len(grid.header.cells) + len(added)
    if not text.endswith(("\n", "\r")):
        text += line_end
    records = _records(text, delimiter)
    if added:
        text = "".join(_widened(records, grid, delimiter, list(added)))
    elif grid.rows:
        # Some exporters end each row, but not the header, with a delimiter. The reader wants that on all rows or none.
        width = max(width, records[grid.rows[-1].number][1])
    for entry in entries:
        cells = {positions[column]: _cell(value) for column, value in entry.items()}
        text += delimiter.join(cells.get(position, "") for position in range(width)) + line_end
    return encoded_like(content, text)


def _records(text: str, delimiter: str) -> list[tuple[str, int]]:
    """Each row's text and number of cells, at the index of its number. Before row 1 is Excel's `sep=` line, if any."""
    lines = list(io.StringIO(text, newline=""))
    hint = lines.pop(0) if re.match(r'"?sep=', text, re.IGNORECASE) else ""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records, start = [(hint, 0)], 0
    for cells in reader:
        records.append(("".join(lines[start : reader.line_num]), len(cells)))
        start = reader.line_num
    return records


def _widened(records: list[tuple[str, int]], grid: Grid, delimiter: str, names: list[str]) -> list[str]:
    width, texts = len(grid.header.cells), []
    for number, (text, cells) in enumerate(records):
        body = text.rstrip("\r\n")
        if number == grid.header.number:
            texts.append(delimiter.join([body, *names]) + text[len(body) :])
        elif number > grid.header.number and cells >= width:
            texts.append(body + delimiter * (width + len(names) - cells) + text[len(body) :])
        else:
            texts.append(text)
    return texts


def _cell(value: str) -> str:
    """Quoted if it holds any delimiter, since a spreadsheet may split on another than the file's."""
    text = spreadsheet_text(value)
    return '"' + text.replace('"', '""') + '"' if re.search(r"[^\w .\'-]", text) else text
