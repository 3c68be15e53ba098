"""Writes the cockpit's file."""

from datetime import datetime
from hashlib import sha256
from pathlib import Path

import msgspec

from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import UserError
from dq_platform.formats.files import write_atomically
from dq_platform.publish.cockpit.content import Bounds, collect
from dq_platform.publish.cockpit.document import TIMES, own_code, render, restamped
from dq_platform.publish.cockpit.queries import query_texts
from dq_platform.publish.status.document import NAME, Document, decode

BOUNDS = Bounds()


def read_verdicts(warehouse: Warehouse) -> Document:
    return decode(warehouse.engine.read_document(NAME))


def write_cockpit(warehouse: Warehouse, path: Path, now: datetime, *, bounds: Bounds = BOUNDS) -> None:
    verdicts = read_verdicts(warehouse)
    _write(path, render(collect(warehouse, now, bounds, verdicts.tables), now, verdicts))


def restamp(warehouse: Warehouse, path: Path, now: datetime) -> None:
    _write(path, restamped(path.read_bytes(), now, read_verdicts(warehouse)))


def made_with(warehouse: Warehouse) -> object:
    """All that decides the page, besides the tables that it queries and the times."""
    settings, kinds = warehouse.settings, [(kind.name, kind.finding) for kind in warehouse.catalog.kinds]
    labels = settings.simulated, settings.time_zone, settings.currency, kinds
    verdicts = sha256(msgspec.json.encode(read_verdicts(warehouse).tables)).hexdigest()
    return labels, verdicts, BOUNDS, query_texts(), own_code()


def without_time(path: Path) -> bytes | None:
    return TIMES.sub(b"", path.read_bytes(), count=1) if path.is_file() else None


def _write(path: Path, page: bytes) -> None:
    try:
        write_atomically(path, page)
    except OSError as error:
        raise UserError(f"Cannot write the cockpit to {path}: {error.strerror}.") from None
