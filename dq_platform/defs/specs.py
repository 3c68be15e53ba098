"""Describes the tables, files and checks in Dagster's terms. Plumbing is no asset."""

from collections.abc import Collection, Iterator
from datetime import timedelta

import dagster as dg

from dq_platform.alerts.delivery.ledger import LEDGER
from dq_platform.alerts.incidents.incident import TRAIL
from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.table import Table
from dq_platform.cycle.results import BI_DATA, COCKPIT, REGISTRY_CHECK, REGISTRY_CHECKED_TABLE, SNAPSHOT, SOURCE_CHECK
from dq_platform.defs.resources import Lake
from dq_platform.formats.digests import digest
from dq_platform.publish.bi.star import GROUP, Star
from dq_platform.publish.cockpit.queries import input_tables
from dq_platform.publish.lineage import snapshot
from dq_platform.publish.status.document import OVERDUE_AFTER_CYCLES
from dq_platform.settings import Settings
from dq_platform.sources.tables import BILLING_TABLES, REGISTRY, SOURCE_OF

SIMULATION = "simulated_estate"
# The tables that are reported even if they have not changed: sensors, and people on call, go by these.
ALWAYS_REPORTED = (*SOURCE_OF, TRAIL, LEDGER)


def asset_specs(settings: Settings, catalog: Catalog, lake: Lake) -> Iterator[dg.AssetSpec]:
    def spec(name: str, group: str, inputs: Collection[str], kind: str, description: str) -> dg.AssetSpec:
        return dg.AssetSpec(
            lake.key(name),
            deps=[lake.key(table.name) for table in catalog.public_inputs(inputs)],
            description=description,
            group_name=lake.group(group),
            kinds={kind},
            skippable=True,
        )

    for table in catalog.stored:
        if table.is_public:
            text = f"{table.description}\n\n**Grain:** {table.grain}.\n\n```sql\n{table.body}\n```"
            found = spec(table.name, table.group, table.inputs, "deltalake", text)
            if settings.simulated and SOURCE_OF.get(table.name, REGISTRY) != REGISTRY:
                found = found.merge_attributes(deps=[lake.key(SIMULATION)])
            columns = [dg.TableColumn(column.name, column.type, column.description) for column in table.columns]
            yield found.replace_attributes(
                code_version=digest(table.body),
                freshness_policy=_freshness(table, settings),
                metadata={"dagster/table_name": table.name, "dagster/column_schema": dg.TableSchema(columns)},
            )
    if settings.cockpit.enabled:
        text = (
            "One HTML file with open incidents, freshness, trends, rule histories and run timelines. It works offline."
        )
        yield spec(COCKPIT, "cockpit", input_tables(), "html", text)
    if settings.bi.data:
        text = "The star schema as files for Power BI and Qlik. Only tables that have changed are rewritten."
        yield spec(BI_DATA, GROUP, [table.name for table in Star(catalog).exported], settings.bi.format, text)
    text = "The monitored pipelines, jobs and datasets, with their new runs. The `estate` location loads from this."
    yield spec(SNAPSHOT, "lineage", snapshot.INPUTS, "json", text)


def _freshness(table: Table, settings: Settings) -> dg.FreshnessPolicy:
    is_frequent = table.name in ALWAYS_REPORTED and table.name not in BILLING_TABLES
    period = timedelta(minutes=settings.schedule.cycle_minutes) if is_frequent else timedelta(days=1)
    return dg.FreshnessPolicy.time_window(fail_window=4 * period, warn_window=OVERDUE_AFTER_CYCLES * period)


def check_specs(settings: Settings, catalog: Catalog, lake: Lake) -> Iterator[dg.AssetCheckSpec]:
    for name in SOURCE_OF:
        text = "Each place that this table loads from could be read. If not, the table keeps what it has."
        yield dg.AssetCheckSpec(SOURCE_CHECK, asset=lake.key(name), description=text)
    for check in catalog.checks:
        key, metadata = lake.key(check.checked_table), {"runs": check.runs}
        yield dg.AssetCheckSpec(check.name, asset=key, description=check.description, metadata=metadata)
    if settings.registry:
        text = "Each rule has an owner and a predicate that Lakeflow takes, and the registry says what the logs say."
        yield dg.AssetCheckSpec(REGISTRY_CHECK, asset=lake.key(REGISTRY_CHECKED_TABLE), description=text)
