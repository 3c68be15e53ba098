"""An Excel workbook -> the grid of the sheet that holds the rules."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.worksheet.cell_range import CellRange

from dq_platform.rules.registry import limits
from dq_platform.rules.registry.columns import HEADER_SEARCH_ROWS, NO_HEADER, REQUIRED, header_score, named_columns
from dq_platform.rules.registry.grid import Cell, Fault, Grid, Row, Unreadable, filled_rows

# openpyxl's stubs do not describe its streaming sheets and their cells.
Sheet = Any
SheetCell = Any

_EXCEL_ROWS = 1_048_576
_MERGED_RANGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z0-9:]+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_UNCALCULATED = Unreadable("is a formula without a stored result; open the file in Excel and save it")


def read_xlsx(content: bytes) -> tuple[Grid, str]:
    """The grid, and the member of the archive that holds it."""
    try:
        # The warnings are about styles and drop-down lists that openpyxl could not write back.
        with ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNPACKED_MB * limits.MB:
                raise Fault(f"the workbook unpacks to more than {limits.MAX_UNPACKED_MB} MB")
            return _read_workbook(content, archive)
    except Fault:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise Fault(f"it is not an XLSX workbook, or it is damaged or encrypted ({error})") from error


def _read_workbook(content: bytes, archive: ZipFile) -> tuple[Grid, str]:
    with closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as workbook:
        sheet, header = _choose_sheet(workbook.worksheets)
        rows = filled_rows(islice(_rows(sheet), header.number, None))
        # Streaming shows neither merged cells nor, along with their results, formulas.
        xml = archive.read(sheet._worksheet_path)
        if _FORMULA.search(xml):
            with closing(load_workbook(io.BytesIO(content), read_only=True)) as formulas:
                rows = filled_rows(islice(_rows_with_formulas(sheet, formulas[sheet.title]), header.number, None))
    _fill_down(rows, [CellRange(cells.decode()) for cells in _MERGED_RANGE.findall(xml)])

    width = max(len(row.cells) for row in [header, *rows])
    header.cells.extend([""] * (width - len(header.cells)))
    return Grid(header, rows, row_label=f"sheet {sheet.title!r}, row"), sheet._worksheet_path


def _choose_sheet(sheets: list[Sheet]) -> tuple[Sheet, Row]:
    found = [(each, header) for each in sheets if each.sheet_state == "visible" and (header := _header(each))]
    if not found:
        raise Fault(f"{NO_HEADER} of any visible sheet")
    named = [(sheet, header) for sheet, header in found if sheet.title.strip().lower() == "rules"]
    complete = [(sheet, header) for sheet, header in found if named_columns(header.cells).issuperset(REQUIRED)]
    candidates = named or complete or [max(found, key=lambda pair: header_score(pair[1].cells))]
    if len(candidates) > 1:
        titles = " and ".join(repr(sheet.title) for sheet, _ in candidates)
        raise Fault(f"the sheets {titles} each hold rules; name the one to read 'Rules'")
    return candidates[0]


def _header(sheet: Sheet) -> Row | None:
    best = max(islice(_rows(sheet), HEADER_SEARCH_ROWS), key=lambda row: header_score(row.cells), default=None)
    return best if best and header_score(best.cells) else None


def _cells(sheet: Sheet) -> Iterator[tuple[SheetCell, ...]]:
    sheet.reset_dimensions()  # Some writers state a wrong size, which would cut rows off.
    return (row[: limits.MAX_COLUMNS + 1] for row in islice(sheet.iter_rows(), _EXCEL_ROWS))


def _rows(sheet: Sheet) -> Iterator[Row]:
    for number, cells in enumerate(_cells(sheet), start=1):
        yield Row(number, [_text(cell) for cell in cells])


def _rows_with_formulas(results: Sheet, formulas: Sheet) -> Iterator[Row]:
    for number, pair in enumerate(zip(_cells(results), _cells(formulas), strict=True), start=1):
        yield Row(number, [_result(result, formula) for result, formula in zip(*pair, strict=True)])


def _result(result: SheetCell, formula: SheetCell) -> Cell:
    # A formula that gave "" has no value either, but it has the type "str".
    uncalculated = formula.data_type == "f" and result.value is None and result.data_type != "str"
    return _UNCALCULATED if uncalculated else _text(result)


def _text(cell: SheetCell) -> str:
    """What the cell means, in a spelling that a CSV file could hold."""
    match cell.value:
        case None:
            return ""
        case bool(flag):
            return str(flag).upper()
        case int(number) | float(number):
            return _number_text(number, cell.number_format)
        case value:
            return str(value).replace("_x000D_", "")


def _number_text(value: float, number_format: str) -> str:
    number = Decimal(f"{value:.15g}")  # Excel's precision, without binary noise.
    if "%" in number_format:
        is_only_a_label = re.search(r'\\%|"[^"]*%[^"]*"', number_format)
        return f"{number if is_only_a_label else number.scaleb(2):f}%"
    if re.fullmatch("0+", number_format):
        return f"{number:f}".zfill(len(number_format))
    return f"{number:f}"


def _fill_down(rows: list[Row], merged: list[CellRange]) -> None:
    """A cell merged over several rows, such as one owner for five rules, counts for each of them."""
    by_number = {row.number: row.cells for row in rows}
    for area in merged:
        top, at = by_number.get(area.min_row, []), area.min_col - 1
        if at >= len(top):
            continue
        for number in range(area.min_row + 1, min(area.max_row, rows[-1].number) + 1):
            if cells := by_number.get(number):
                cells.extend([""] * (at + 1 - len(cells)))
                cells[at] = top[at]
