"""Writes the cockpit's file, and keeps it current at the least cost."""

import hashlib
import os
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from dq_platform.cycle.builder import DOCUMENT as BUILDS
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import UserError
from dq_platform.publish.cockpit.content import Bounds, collect
from dq_platform.publish.cockpit.document import has_fingerprint, own_code, render, restamped
from dq_platform.publish.cockpit.queries import input_tables, query_texts

BOUNDS = Bounds()


def write_cockpit(
    warehouse: Warehouse, path: Path, now: datetime, *, bounds: Bounds = BOUNDS, fingerprint: str = ""
) -> None:
    _replace(path, render(collect(warehouse, now, bounds), now, fingerprint))


def require_built(warehouse: Warehouse) -> None:
    """A table that was never built reads as empty, and the page would say that all is well."""
    built = warehouse.recall(BUILDS)
    if missing := [name for name in input_tables() if warehouse.catalog[name].is_derived and name not in built]:
        raise UserError(f"The lake does not hold {', '.join(missing)} yet. Load it with `dq-platform run`.")


def refresh_cockpit(warehouse: Warehouse, path: Path, now: datetime) -> bool:
    """Returns whether the tables had to be read. The caller holds the lake's lock.

    A page whose inputs are unchanged still gets the new time: data falls overdue just when nothing arrives.
    """
    fingerprint = _fingerprint(warehouse)
    with suppress(OSError):
        if has_fingerprint(page := path.read_bytes(), fingerprint):
            _replace(path, restamped(page, now))
            return False
    write_cockpit(warehouse, path, now, fingerprint=fingerprint)
    return True


def _fingerprint(warehouse: Warehouse) -> str:
    """The page carries it, not the lake, so a page that was deleted or replaced is never taken for current."""
    settings, catalog = warehouse.settings, warehouse.catalog
    material = (
        [warehouse.engine.version(catalog[name]) for name in input_tables()],
        (settings.simulated, settings.time_zone, settings.currency),
        [(kind.name, kind.finding) for kind in catalog.kinds],
        (version("dq_platform"), BOUNDS, query_texts(), own_code()),
    )
    return hashlib.sha256(repr(material).encode()).hexdigest()[:32]


def _replace(path: Path, page: bytes) -> None:
    """In one step, so that a reader never gets half a page."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(page)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise UserError(f"Cannot write the cockpit to {path}: {error.strerror}.") from None
