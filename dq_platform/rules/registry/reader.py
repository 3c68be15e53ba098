"""A registry file -> rules, or every reason why not."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from dq_platform.errors import SourceError
from dq_platform.rules.registry import limits
from dq_platform.rules.registry.columns import column_positions
from dq_platform.rules.registry.formats.csv_file import grid_of, registry_csv
from dq_platform.rules.registry.formats.yaml_file import read_yaml
from dq_platform.rules.registry.grid import Fault, Grid, Row, decode, is_blank
from dq_platform.rules.registry.rule import Place, Rule, place_of
from dq_platform.rules.registry.values import parse_cell

_FAULTS_SHOWN = 10
_FAULT_WIDTH = 400


def read_registry(path: Path, zone: ZoneInfo, content: bytes | None = None) -> list[Rule]:
    """The rules of a CSV, XLSX or YAML file, in its order. Dates without an offset are read in `zone`.

    With `content`, these are the rules that the file would hold after being given that content.
    """
    try:
        grids = _read_grids(content or _read_bytes(path), path.suffix)
    except Fault as fault:
        raise _refusal(path, [str(fault)]) from None

    faults: list[str] = []
    rules: dict[tuple[Place, datetime | None], tuple[str, Rule]] = {}
    for grid in grids:
        for location, rule in _rules_in(grid, zone, faults):
            first_location, first = rules.setdefault((place_of(rule), rule.valid_from), (location, rule))
            if rule != first:
                faults.append(
                    f"{location}: contradicts {first_location}, which has the same pipeline, dataset, expectation "
                    "and valid_from; remove one, or give the newer one a later valid_from"
                )
    if faults:
        raise _refusal(path, faults)
    return [rule for _, rule in rules.values()]


def _read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Fault("it is not a file" if path.exists() else "the file does not exist")
        if path.stat().st_size > limits.MAX_FILE_MB * limits.MB:
            raise Fault(f"the file is larger than {limits.MAX_FILE_MB} MB")
        content = path.read_bytes()
    except OSError as error:
        raise Fault(error.strerror or str(error)) from None
    if not content.strip():
        raise Fault("the file is empty")
    return content


def _read_grids(content: bytes, suffix: str) -> list[Grid]:
    """One grid for a table. In YAML each rule has its own keys, and so its own grid."""
    match suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return [grid_of(registry_csv(decode(content)))]
        case ".xlsx" | ".xlsm":
            # openpyxl is slow to import.
            from dq_platform.rules.registry.formats.xlsx_file import read_xlsx

            grid, _ = read_xlsx(content)
            return [grid]
        case ".yaml" | ".yml":
            return read_yaml(content)
        case _:
            raise Fault("its name must end in .csv, .xlsx or .yaml; save it in one of these formats")


def _rules_in(grid: Grid, zone: ZoneInfo, faults: list[str]) -> Iterator[tuple[str, Rule]]:
    """Yields each sound row's location and rule, and adds the other rows' faults to `faults`."""
    try:
        positions = column_positions(tuple(grid.header.cells))
    except Fault as fault:
        faults.append(f"{grid.locate(grid.header)}: {fault}")
        return
    for row in grid.rows:
        if row.filled == grid.header.filled or _is_comment(row):
            continue
        if misfit := _misfit(row, grid.header):
            causes = [misfit]
        else:
            values, causes = _parse_row(row, grid.header, positions, zone)
            if not causes:
                yield grid.locate(row), Rule(**values)
        faults += [f"{grid.locate(row)}: {cause}" for cause in causes]


def _parse_row(row: Row, header: Row, positions: dict[str, int], zone: ZoneInfo) -> tuple[dict[str, Any], list[str]]:
    values = {}
    causes = []
    for column, position in positions.items():
        cell = row.cells[position] if position < len(row.cells) else ""
        try:
            value = parse_cell(column, cell, zone)
        except Fault as fault:
            causes.append(f"{column} {fault}")
            continue
        if column == "threshold" and value and "%" in str(header.cells[position]) and "%" not in str(cell):
            causes.append(f"threshold {cell!r} is ambiguous under a header with %: give the value its own % sign")
        if value is not None:
            values[column] = value
    return values, causes


def _is_comment(row: Row) -> bool:
    first, *others = row.filled
    return isinstance(first, str) and first.lstrip().startswith("# " if others else "#")


def _misfit(row: Row, header: Row) -> str | None:
    """Why the row's cells do not line up with the header. Columns left of the table are row labels."""
    if len(row.cells) > len(header.cells):
        return f"{len(row.cells)} cells under {len(header.cells)} headers; put quotes around a value with a separator"
    start = header.cells.index(header.filled[0])
    for name, cell in zip(header.cells[start:], row.cells[start:], strict=False):
        if is_blank(name) and isinstance(cell, str) and not is_blank(cell):
            return f"{cell!r} is in a column without a header"
    return None


def _refusal(path: Path, faults: list[str]) -> SourceError:
    shown = [_shortened(fault) for fault in faults[:_FAULTS_SHOWN]]
    if len(faults) > len(shown):
        shown.append(f"and {len(faults) - len(shown):,} more")
    separator = " " if len(shown) == 1 else "\n  "
    return SourceError(separator.join([f"The rule registry {path} cannot be read:", *shown]))


def _shortened(fault: str) -> str:
    """Cut in the middle, where a long value is quoted, so that the row and the cause both stay."""
    half = _FAULT_WIDTH // 2
    return fault if len(fault) <= _FAULT_WIDTH else f"{fault[:half]} ... {fault[-half:]}"
