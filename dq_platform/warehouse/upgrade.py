"""Brings what an earlier release stored up to this one. A crash at any point only makes the next writer start again."""

from typing import TYPE_CHECKING

from dq_platform.errors import WarehouseError

if TYPE_CHECKING:
    from dq_platform.warehouse.warehouse import Warehouse

FORMAT_VERSION = 1


def stored_format(warehouse: "Warehouse") -> int | None:
    version: int | None = warehouse.recall("format").get("version")
    if version and version > FORMAT_VERSION:
        raise WarehouseError(
            f"The lake has format version {version}, and this dq_platform knows only up to {FORMAT_VERSION}. "
            "Upgrade dq_platform; the lake was left as it is."
        )
    return version


def upgrade(warehouse: "Warehouse") -> None:
    """Each writer calls it as soon as it has the lock."""
    if stored_format(warehouse) is None:
        warehouse.remember("format", {"version": FORMAT_VERSION})
