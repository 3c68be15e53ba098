"""Tells from a file's path which system table it is an export of."""

import re
from pathlib import PurePath

from dq_platform.errors import SourceError
from dq_platform.sources.files.log_file import LogFile
from dq_platform.sources.tables import SYSTEM_TABLES

_NAMES = [table.removeprefix("raw_") for table in SYSTEM_TABLES]
# A folder of exports often has these too. They are no fault, and this source does not read them.
_UNUSED = ["job_tasks", "pipeline_events"]
_NAME = re.compile(rf"(?<![a-z])({'|'.join(_NAMES + _UNUSED)})(?![a-z])")


def exports_of(table: str, files: list[LogFile], location: str) -> tuple[list[LogFile], list[str]]:
    """The table's files, and the problems with files of no table. Only the first table reports those."""
    # The folders above the source say nothing about its files.
    above = len(location) - len(PurePath(location).name)
    named = [(file, _name_in(file.name[above:])) for file in files]
    choice = f"named after a system table ({', '.join(_NAMES)})"
    if not any(name in _NAMES for _, name in named):
        raise SourceError(f"No file or folder in {location} is {choice}.")
    strays = [f"{file.name} is not {choice}." for file, name in named if not name and table == f"raw_{_NAMES[0]}"]
    return [file for file, name in named if f"raw_{name}" == table], strays


def _name_in(path: str) -> str | None:
    """By the deepest part that holds one: `jobs.csv`, `system.lakeflow.jobs/`, `Job Run Timeline (2).csv`."""
    for part in reversed(re.sub(r"[ -]", "_", path.lower()).split("/")):
        if found := _NAME.search(part):
            return found[1]
    return None
