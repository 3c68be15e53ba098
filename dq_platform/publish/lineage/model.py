"""The two files of the snapshot: the estate's shape, and the feed of runs and results to report on it."""

from datetime import datetime
from pathlib import Path

import msgspec

from dq_platform.formats.files import write_atomically

HEALTH_CHECK, STATUS_CHECK = "is_healthy", "table_status"
# A Lakeflow dataset, a table that only a label names, and the tables of one pipeline as one asset.
DATASET, LABELLED, FOLDED = "dataset", "table", "tables"


class Asset(msgspec.Struct, kw_only=True, omit_defaults=True):
    key: list[str] = []
    name: str
    kind: str
    group: str | None = None
    owner: str | None = None
    upstream: list[str] = []
    # Each check's name in Dagster, by its expectation's name.
    checks: dict[str, str] = {}
    # False for a dataset that is only read and has no open incident, since nothing is known of its health.
    has_health: bool = False
    # The rows of table_status that it stands for, each by its name and environment.
    tables: list[tuple[str, str | None]] = []


class Shape(msgspec.Struct):
    assets: dict[str, Asset] = {}


class RunReport(msgspec.Struct, tag="run", kw_only=True):
    asset_id: str
    at: datetime
    run_id: str
    status: str
    rows: int | None
    duration_seconds: float | None
    url: str | None
    is_latest: bool


class CheckReport(msgspec.Struct, tag="check", kw_only=True):
    asset_id: str
    at: datetime
    run_id: str
    expectation_name: str
    rule_id: str
    status: str
    rows_tested: int | None
    rows_failed: int | None
    failure_rate: float | None
    threshold: float | None
    # None without a threshold or a count.
    is_over: bool | None = None


class HealthReport(msgspec.Struct, tag="health", kw_only=True):
    """A row of queries/health.sql."""

    asset_id: str
    at: datetime
    run_id: str | None
    status: str | None
    error: str | None
    is_resolved: bool
    troubles: list[str]
    is_serious: bool


class StatusReport(msgspec.Struct, tag="status", kw_only=True):
    """It says only that a verdict has changed. By the time that it is reported, dq_platform may be overdue."""

    asset_id: str
    digest: str


Report = RunReport | CheckReport | HealthReport | StatusReport


class Feed(msgspec.Struct):
    # Reports by their numbers, which only ever grow.
    pending: dict[int, Report] = {}
    # Digests of what has been put into the feed, and is recent enough to come up again.
    seen: set[str] = set()


def stored(folder: Path, part: type[Shape | Feed]) -> bytes:
    path = folder / f"{part.__name__.lower()}.json"
    return path.read_bytes() if path.exists() else b""


def load[T: (Shape, Feed)](folder: Path, part: type[T]) -> T:
    """An absent or damaged file is an empty one: the next run makes it again."""
    try:
        return msgspec.json.decode(stored(folder, part), type=part)
    except msgspec.DecodeError:
        return part()


def save(folder: Path, content: Shape | Feed) -> None:
    write_atomically(folder / f"{type(content).__name__.lower()}.json", msgspec.json.encode(content))
