"""Writes the cockpit's file."""

from datetime import datetime
from pathlib import Path

from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import UserError
from dq_platform.formats.files import write_atomically
from dq_platform.publish.cockpit.content import Bounds, collect
from dq_platform.publish.cockpit.document import GENERATED, own_code, render, restamped
from dq_platform.publish.cockpit.queries import query_texts

BOUNDS = Bounds()


def write_cockpit(warehouse: Warehouse, path: Path, now: datetime, *, bounds: Bounds = BOUNDS) -> None:
    _write(path, render(collect(warehouse, now, bounds), now))


def restamp(path: Path, now: datetime) -> None:
    _write(path, restamped(path.read_bytes(), now))


def made_with(warehouse: Warehouse) -> object:
    """All that decides the page, besides the tables and the time."""
    settings, kinds = warehouse.settings, [(kind.name, kind.finding) for kind in warehouse.catalog.kinds]
    return settings.simulated, settings.time_zone, settings.currency, kinds, BOUNDS, query_texts(), own_code()


def without_time(path: Path) -> bytes | None:
    return GENERATED.sub(b"", path.read_bytes(), count=1) if path.is_file() else None


def _write(path: Path, page: bytes) -> None:
    try:
        write_atomically(path, page)
    except OSError as error:
        raise UserError(f"Cannot write the cockpit to {path}: {error.strerror}.") from None
