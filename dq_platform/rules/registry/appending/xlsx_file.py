"""Appends rows to a workbook by editing one sheet's XML.

Saving through openpyxl would lose charts, and the stored results of formulas, without which the registry is unreadable.
"""

import io
import posixpath
from xml.dom.minidom import Document, Element, parseString
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from dq_platform.rules.registry.appending.entries import Entry, layout
from dq_platform.rules.registry.columns import COLUMNS
from dq_platform.rules.registry.formats.xlsx_file import read_xlsx


def blank_workbook() -> bytes:
    workbook, content = Workbook(), io.BytesIO()
    workbook.worksheets[0].title = "Rules"
    workbook.worksheets[0].append(COLUMNS)
    workbook.save(content)
    return content.getvalue()


def append_xlsx(content: bytes, entries: list[Entry]) -> bytes:
    grid, member = read_xlsx(content)
    positions, added = layout(grid.header, entries)
    header, last = grid.header.number, [grid.header, *grid.rows][-1].number
    texts = {header: {position + 1: column for column, position in added.items()}}
    for number, entry in enumerate(entries, last + 1):
        texts[number] = {positions[column] + 1: value for column, value in entry.items()}
    area = CellRange(min_col=1, min_row=header, max_col=max(positions.values()) + 1, max_row=last + len(entries))

    result = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as old, ZipFile(result, "w") as new:
        parts = {name: parseString(old.read(name)) for name in [member, *_tables_of(member, old)]}
        _write_cells(parts[member], texts)
        for part in parts.values():
            _extend_ranges(part, area, added)
        for info in old.infolist():
            new.writestr(info, parts[info.filename].toxml("UTF-8") if info.filename in parts else old.read(info))
    return result.getvalue()


def _tables_of(sheet: str, archive: ZipFile) -> list[str]:
    folder, name = posixpath.split(sheet)
    if (relations := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return []
    return [
        posixpath.normpath(posixpath.join(folder, relation.getAttribute("Target"))).lstrip("/")
        for relation in _all(parseString(archive.read(relations)), "Relationship")
        if relation.getAttribute("Type").endswith("/table")
    ]


def _write_cells(sheet: Document, texts: dict[int, dict[int, str]]) -> None:
    [data] = _all(sheet, "sheetData")
    rows = _numbered(data, "row")
    for number, cells in texts.items():
        row = _at(data, rows, number, "row")
        row.setAttribute("r", str(number))
        if row.hasAttribute("spans"):
            row.removeAttribute("spans")
        existing = _numbered(row, "c")
        for column, text in cells.items():
            cell = _at(row, existing, column, "c")
            cell.childNodes.clear()
            cell.setAttribute("r", f"{get_column_letter(column)}{number}")
            # A string cell is never run as a formula.
            cell.setAttribute("t", "inlineStr")
            _add(_add(cell, "is"), "t").appendChild(sheet.createTextNode(text))


def _extend_ranges(part: Document, area: CellRange, added: dict[str, int]) -> None:
    """Takes the new cells into the sheet's size, its filter and its table, so that sorting keeps rows together."""
    for element in (*_all(part, "dimension"), *_all(part, "autoFilter"), *_all(part, "table")):
        if not element.hasAttribute("ref"):
            continue
        cells = CellRange(element.getAttribute("ref"))
        if element.localName == "dimension":
            cells = cells.union(area)
        elif cells.min_row == area.min_row and not cells.isdisjoint(area):
            names = list(added) if cells.max_col == min(added.values(), default=0) else []
            cells.expand(right=len(names), down=max(0, area.max_row - cells.max_row))
            for columns in _all(element, "tableColumns"):
                _add_table_columns(columns, names)
        element.setAttribute("ref", cells.coord)


def _add_table_columns(columns: Element, names: list[str]) -> None:
    ids = [int(column.getAttribute("id")) for column in _all(columns, "tableColumn")]
    for number, name in enumerate(names, max(ids) + 1):
        column = _add(columns, "tableColumn")
        column.setAttribute("id", str(number))
        column.setAttribute("name", name)
    columns.setAttribute("count", str(len(ids) + len(names)))


def _all(parent: Document | Element, name: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS("*", name))


def _numbered(parent: Element, name: str) -> dict[int, Element]:
    """Rows by their number, or cells by their column. One without a reference follows the one before."""
    children, number = {}, 0
    for child in _all(parent, name):
        reference = child.getAttribute("r") or str(number + 1)
        number = int(reference) if reference.isdigit() else coordinate_to_tuple(reference)[1]
        children[number] = child
    return children


def _at(parent: Element, children: dict[int, Element], number: int, name: str) -> Element:
    """Formatted but empty rows and cells exist already, and keep their format."""
    if number not in children:
        following = min((other for other in children if other > number), default=None)
        children[number] = _add(parent, name, before=children[following] if following else None)
    return children[number]


def _add(parent: Element, name: str, before: Element | None = None) -> Element:
    assert parent.ownerDocument
    tag = f"{parent.prefix}:{name}" if parent.prefix else name
    child = parent.ownerDocument.createElementNS(parent.namespaceURI, tag)
    parent.insertBefore(child, before)
    return child
