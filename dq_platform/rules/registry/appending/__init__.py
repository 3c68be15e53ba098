"""Adds rules to a registry file, and leaves all that it holds as it is."""

import os
from pathlib import Path
from zoneinfo import ZoneInfo

from dq_platform.errors import SourceError
from dq_platform.formats.files import write_atomically
from dq_platform.rules.registry.appending.csv_file import append_csv
from dq_platform.rules.registry.appending.entries import Entry, entry_of
from dq_platform.rules.registry.appending.yaml_file import append_yaml
from dq_platform.rules.registry.columns import TEMPLATE
from dq_platform.rules.registry.grid import Fault
from dq_platform.rules.registry.reader import read_registry
from dq_platform.rules.registry.rule import Rule


def append_rules(path: Path, rules: list[Rule], zone: ZoneInfo) -> None:
    """Replaces the file in one step, and only with one that reads as the old rules followed by the new."""
    path = path.resolve()
    try:
        before = path.read_bytes() if path.exists() else None
        expected = [*(read_registry(path, zone) if before is not None else []), *rules]
        after = _appended(before, path.suffix, [entry_of(rule) for rule in rules])
        if not _reads_as(path, after, expected, zone):
            raise Fault("its layout leaves no safe place for new rows; add them by hand")
        if before is not None and (not os.access(path, os.W_OK) or path.read_bytes() != before):
            raise Fault("it is read-only, or has just been edited")
        write_atomically(path, after)
    except (Fault, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SourceError(f"The rule registry {path} was left as it is: {cause}.") from None


def _appended(content: bytes | None, suffix: str, entries: list[Entry]) -> bytes:
    match suffix.lower():
        case ".xlsx" | ".xlsm":
            from dq_platform.rules.registry.appending.xlsx_file import append_xlsx, blank_workbook

            return append_xlsx(content or blank_workbook(), entries)
        case ".yaml" | ".yml":
            return append_yaml(content or b"rules:\n", entries)
        case _:
            return append_csv(content or TEMPLATE.encode(), entries)


def _reads_as(path: Path, content: bytes, expected: list[Rule], zone: ZoneInfo) -> bool:
    try:
        return read_registry(path, zone, content) == expected
    except SourceError:
        return False
