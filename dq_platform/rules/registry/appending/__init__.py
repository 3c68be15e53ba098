"""Adds rules to a registry file, and leaves all that it holds as it is."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from zoneinfo import ZoneInfo

from dq_platform.errors import SourceError
from dq_platform.rules.registry.appending.entries import Entry, entry_of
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
        append, blank = _format_of(path)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".dq_platform-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                file.write(append(before or blank(), [entry_of(rule) for rule in rules]))
                file.flush()
                os.fsync(file.fileno())
            if not _reads_as(draft, expected, zone):
                raise Fault("its layout leaves no safe place for new rows; add them by hand")
            if before is not None:
                if not os.access(path, os.W_OK) or path.read_bytes() != before:
                    raise Fault("it is read-only, or has just been edited")
                shutil.copymode(path, draft)
            draft.replace(path)
    except (Fault, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SourceError(f"The rule registry {path} was left as it is: {cause}.") from None


def _format_of(path: Path) -> tuple[Callable[[bytes, list[Entry]], bytes], Callable[[], bytes]]:
    """How to append to this kind of file, and how to make an empty one."""
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            from dq_platform.rules.registry.appending.xlsx_file import append_xlsx, blank_workbook

            return append_xlsx, blank_workbook
        case ".yaml" | ".yml":
            from dq_platform.rules.registry.appending.yaml_file import append_yaml

            return append_yaml, lambda: b"rules:\n"
        case _:
            from dq_platform.rules.registry.appending.csv_file import append_csv

            return append_csv, TEMPLATE.encode


def _reads_as(path: Path, expected: list[Rule], zone: ZoneInfo) -> bool:
    try:
        return read_registry(path, zone) == expected
    except SourceError:
        return False
