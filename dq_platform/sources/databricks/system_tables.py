"""Loads the system tables of a workspace's account and region."""

from datetime import UTC, datetime

from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings.places import SystemTables
from dq_platform.sources.databricks.failures import Forbidden, Missing, Refusal, unless_down
from dq_platform.sources.databricks.load import LiveLoad
from dq_platform.sources.databricks.relations import Relation
from dq_platform.sources.databricks.windows import read_relation
from dq_platform.sources.health import Reading
from dq_platform.sources.intake import Intake
from dq_platform.sources.tables import BILLING_TABLES, SYSTEM_TABLES

OPTIONAL_TABLES = ("raw_pipelines", "raw_pipeline_update_timeline", *BILLING_TABLES)
# The newest version of a definition is kept for ever, however old it is.
_DEFINITIONS = ("raw_jobs", "raw_pipelines")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIMES = {
    **dict.fromkeys(SYSTEM_TABLES, ("period_end_time",)),
    **dict.fromkeys(_DEFINITIONS, ("change_time", "delete_time")),
    # A correction keeps its old usage_date, and a price period is closed in place.
    "raw_usage": ("ingestion_date",),
    "raw_list_prices": (),
}


def system_relation(place: SystemTables, table: str) -> Relation:
    return Relation.table(f"{place.catalog}.{SYSTEM_TABLES[table]}", _TIMES[table])


def from_system_tables(warehouse: Warehouse, table: str, place: SystemTables, intake: Intake) -> list[Reading]:
    location = f"{place.workspace.host} ({place.catalog})"

    def read() -> list[Reading]:
        load = LiveLoad(warehouse, table, place, location, intake)
        try:
            read_relation(load, system_relation(place, table), first=_EPOCH if table in _DEFINITIONS else None)
        except Refusal as refusal:
            is_absent = table in OPTIONAL_TABLES and isinstance(refusal, Forbidden | Missing)
            return [load.reading("Absent" if is_absent else "Down", str(refusal))]
        return [load.reading()]

    return unless_down(intake.outages, place.workspace, location, read)
