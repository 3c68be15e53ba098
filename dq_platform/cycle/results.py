"""What a cycle is asked for, and what it reports. Light to import, since Dagster's definitions need it."""

import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dq_platform.sources.intake import Reread

# The files that a cycle writes outside the lake, and the checks that are not SQL.
COCKPIT, BI_DATA, SNAPSHOT = "cockpit", "bi_data", "estate_snapshot"
SOURCE_CHECK, REGISTRY_CHECK = "source_is_readable", "registry_matches_pipelines"
REGISTRY_CHECKED_TABLE = "dq_expectation_result"
# What the command line shows while a run goes on.
progress = logging.getLogger("dq_platform.progress")


@dataclass(frozen=True, kw_only=True)
class Request:
    # Tables and files. The plumbing that they read comes with them.
    names: Collection[str]
    # Each as `table.check`.
    checks: Collection[str] = ()
    rebuild: bool = False
    preview: bool = False
    # Without it, a live source is asked only for recent hours.
    sweep: bool = True
    rereads: Mapping[str, Reread] = field(default_factory=dict)
    report: Callable[[str], None] = progress.info
    # The number of the last report on the estate that Dagster has stored.
    reported_up_to: int = 0
    # The time by which lateness and incidents are judged, if it is not the present.
    now: datetime | None = None


@dataclass(frozen=True)
class Update:
    """A table or a file is up to date."""

    name: str
    facts: dict[str, Any]
    has_changed: bool = True
    version: str | None = None


@dataclass(frozen=True)
class Verdict:
    table: str
    check: str
    # How many rows, places or rules break the check.
    faults: int
    messages: list[str]
    # The first of them, as Markdown.
    sample: str = ""
    is_warning: bool = False
    # Whether its messages are worth reading although it has passed.
    has_note: bool = False


@dataclass(frozen=True)
class Failure:
    message: str


Result = Update | Verdict | Failure
