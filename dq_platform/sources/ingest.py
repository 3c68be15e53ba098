"""Loads a source's tables from each place that settings name. An outage is recorded, not raised."""

from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import SourceError
from dq_platform.settings.places import EventLogs, Folder, LogAccount, SystemTables
from dq_platform.sources.files.folders import UNREACHED, list_files
from dq_platform.sources.files.loading import FileLoad
from dq_platform.sources.files.system_exports import exports_of
from dq_platform.sources.health import Reading, location_of
from dq_platform.sources.intake import Intake
from dq_platform.sources.tables import SYSTEM_TABLES


def ingest(warehouse: Warehouse, source: str, table: str, intake: Intake) -> list[Reading]:
    """The libraries for live sources are slow to import, so each waits until it is needed."""
    readings = []
    for place in getattr(warehouse.settings.sources, source):
        match place:
            case Folder():
                readings.append(_from_folder(warehouse, source, table, place, intake))
            case LogAccount():
                from dq_platform.sources.azure.blobs import from_account

                readings.append(from_account(warehouse, table, place, intake))
            case SystemTables():
                from dq_platform.sources.databricks import from_system_tables

                readings += from_system_tables(warehouse, table, place, intake)
            case EventLogs():
                from dq_platform.sources.databricks import from_event_logs

                readings += from_event_logs(warehouse, table, place, intake)
    return readings


def _from_folder(warehouse: Warehouse, source: str, table: str, folder: Folder, intake: Intake) -> Reading:
    location = location_of(folder.path, warehouse)
    try:
        listed = list_files(folder.path, location)
        files, strays = exports_of(table, listed, location) if source == "system_tables" and listed else (listed, [])
    except SourceError as error:
        return Reading(location, "Down", str(error))
    load = FileLoad(warehouse, source, table, location, intake.began, reread=intake.reread)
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
        on_progress=lambda records: intake.progress(f"{table}: read {records:,} records from {location}"),
    )
    # What could not be listed may be a whole folder of logs.
    loaded.is_current &= all(file.stamp != UNREACHED for file in listed)
    return loaded.reading(location, strays)
