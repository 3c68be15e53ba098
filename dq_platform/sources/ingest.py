"""Loads a source's tables from each place that settings name. An outage is recorded, not raised."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import SourceError
from dq_platform.settings.places import EventLogs, Folder, LogAccount, SystemTables
from dq_platform.sources.files.folders import UNREACHED, list_files
from dq_platform.sources.files.loading import FileLoad
from dq_platform.sources.files.system_exports import exports_of
from dq_platform.sources.health import Reading, location_of, record_health
from dq_platform.sources.impossible import reject_stored_impossible_rows
from dq_platform.sources.reread import Reread
from dq_platform.sources.rules import load_rules
from dq_platform.sources.tables import SYSTEM_TABLES

Progress = Callable[[str], None]


def ingest(
    warehouse: Warehouse,
    source: str,
    tables: Sequence[str],
    progress: Progress = lambda _: None,
    *,
    sweep: bool = True,
    reread: Reread | None = None,
) -> dict[str, list[Reading]]:
    """Without `sweep`, a live source is asked only for recent hours."""

    def read(table: str, place: object) -> list[Reading]:
        match place:
            case Folder():
                return [_from_folder(warehouse, source, table, place, began, progress, reread)]
            case LogAccount():
                from dq_platform.sources.azure.blobs import from_account

                return [
                    from_account(warehouse, table, place, sweep=sweep, progress=progress, began=began, reread=reread)
                ]
            case SystemTables():
                from dq_platform.sources.databricks import from_system_tables

                return from_system_tables(warehouse, table, place, sweep=sweep, progress=progress, reread=reread)
            case EventLogs():
                from dq_platform.sources.databricks import from_event_logs

                return from_event_logs(warehouse, table, place, sweep=sweep, progress=progress, reread=reread)
        raise TypeError(place)

    began, outages = datetime.now(UTC), dict[Workspace, str | None]()
    places = getattr(warehouse.settings.sources, source)
    return {table: [reading for place in places for reading in read(table, place)] for table in tables}


def _from_folder(
    warehouse: Warehouse,
    source: str,
    table: str,
    folder: Folder,
    began: datetime,
    progress: Progress,
    reread: Reread | None,
) -> Reading:
    location = location_of(folder.path, warehouse)
    try:
        listed = list_files(folder.path, location)
        files, strays = exports_of(table, listed, location) if source == "system_tables" and listed else (listed, [])
    except SourceError as error:
        return Reading(location, "Down", str(error))
    load = FileLoad(warehouse, source, table, location, began, reread=reread)
    wanted = f"export of system.{SYSTEM_TABLES[table]}" if source == "system_tables" else "log file"
    if not files and load.memory.had_files:
        name = f"{table.removeprefix('raw_')}.json" if source == "system_tables" else "empty.json"
        advice = f"If that is intended, leave an empty file named {name} there."
        return Reading(location, "Down", f"{location} no longer has any {wanted}. {advice}")
    if listed and not files and not strays:
        return Reading(location, "Absent", f"{location} has no {wanted}.")
    loaded = load.run(
        files,
        is_complete=True,
        on_progress=lambda records: progress(f"{table}: read {records:,} records from {location}"),
    )
    # What could not be listed may be a whole folder of logs.
    loaded.is_current &= all(file.stamp != UNREACHED for file in listed)
    return loaded.reading(location, strays)
