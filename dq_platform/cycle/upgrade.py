"""Brings what an earlier release stored up to this one. A crash at any point only makes the next writer start again."""

from typing import TYPE_CHECKING, Any

from dq_platform.cycle.stored_errors import clean_stored_errors
from dq_platform.errors import WarehouseError

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

FORMAT_VERSION = 2


def stored_format(warehouse: "Warehouse") -> int | None:
    return _version_of(warehouse.recall("format"))


def _version_of(stored: dict[str, Any]) -> int | None:
    version: int | None = stored.get("version")
    if version and version > FORMAT_VERSION:
        raise WarehouseError(
            f"The lake has format version {version}, and this dq_platform knows only up to {FORMAT_VERSION}. "
            "Upgrade dq_platform; the lake was left as it is."
        )
    return version


def upgrade(warehouse: "Warehouse") -> None:
    """Each writer calls it as soon as it has the lock."""
    stored = warehouse.recall("format")
    version = _version_of(stored)
    wanted = {"version": FORMAT_VERSION, "error_texts": warehouse.settings.error_texts}
    if wanted.items() <= stored.items():
        return
    # A lake without a version is new, unless only this file was lost.
    kept = [table for table in warehouse.catalog.values() if not table.is_derived]
    tables = [table for table in kept if version or warehouse.engine.version(table) != "absent"]
    # Codes are cleaned texts too, so the way back from them changes nothing.
    if tables and stored.get("error_texts") != "codes":
        # From here on an earlier release, which would add uncleaned texts, refuses the lake.
        warehouse.remember("format", stored := {"version": FORMAT_VERSION, "has_old_texts": True})
        clean_stored_errors(warehouse, tables)
    warehouse.remember("format", stored | wanted)
