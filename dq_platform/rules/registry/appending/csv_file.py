"""Appends rows to delimited text."""

import re

from dq_platform.formats.rendering import spreadsheet_text
from dq_platform.rules.registry.appending.entries import Entry, encoded_like, layout, line_end_of
from dq_platform.rules.registry.formats.csv_file import grid_of, registry_csv
from dq_platform.rules.registry.grid import decode


def append_csv(content: bytes, entries: list[Entry]) -> bytes:
    text = decode(content).rstrip("\x1a")
    line_end = line_end_of(text)
    file = registry_csv(text if text.endswith(("\n", "\r")) else text + line_end)
    grid, rows = grid_of(file), list(file.row_texts())
    positions, added = layout(grid.header, entries)
    old_width = len(grid.header.cells)
    width = old_width + len(added)
    if grid.rows and not added:
        # Some exporters end each row, but not the header, with a separator. The reader wants that on all rows or none.
        _, last_width = rows[grid.rows[-1].number - grid.header.number - 1]
        width = max(width, last_width)

    parts = [file.titles, _extended(file.header, "".join(file.separator + name for name in added))]
    for row, cell_count in rows:
        needs_padding = added and cell_count >= old_width
        parts.append(_extended(row, file.separator * (width - cell_count)) if needs_padding else row)
    for entry in entries:
        cells = {positions[column]: _cell(value) for column, value in entry.items()}
        parts.append(file.separator.join(cells.get(position, "") for position in range(width)) + line_end)
    return encoded_like(content, "".join(parts))


def _extended(row: str, addition: str) -> str:
    cells = row.rstrip("\r\n")
    return cells + addition + row[len(cells) :]


def _cell(value: str) -> str:
    """Quoted if it holds any delimiter, since a spreadsheet may split on another than the file's."""
    text = spreadsheet_text(value)
    return '"' + text.replace('"', '""') + '"' if re.search(r"[^\w .\'-]", text) else text
