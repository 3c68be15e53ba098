"""Brings what an earlier release stored up to this one. A crash at any point only makes the next writer start again."""

from dq_platform.catalog.table import INCIDENTS
from dq_platform.cycle.builder import Builder
from dq_platform.cycle.stored_errors import clean_stored_errors
from dq_platform.engines.warehouse import FORMAT_VERSION


def upgrade(builder: Builder) -> None:
    """Each writer calls it as soon as it has the lock."""
    warehouse = builder.warehouse
    version, stored = warehouse.stored_format(), warehouse.recall("format")
    wanted = {"version": FORMAT_VERSION, "error_texts": warehouse.settings.error_texts}
    if wanted.items() <= stored.items():
        return
    with builder.locked(INCIDENTS):
        # A lake without a version is new, unless only this file was lost.
        kept = [table for table in warehouse.catalog.stored if not table.is_derived]
        tables = [table for table in kept if version or warehouse.engine.version(table) != "absent"]
        if tables and version != FORMAT_VERSION:
            warehouse.engine.drop([table for table in warehouse.catalog.values() if table.is_view])
        # Codes are cleaned texts too, so the way back from them changes nothing.
        if tables and stored.get("error_texts") != "codes":
            # From here on an earlier release, which would add uncleaned texts, refuses the lake.
            warehouse.remember("format", stored := {"version": FORMAT_VERSION, "has_old_texts": True})
            clean_stored_errors(warehouse, tables)
        warehouse.remember("format", stored | wanted)
