"""Describes a table of sql/, and what a run did to it, in Dagster's terms."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from dq_platform.catalog.table import Table
from dq_platform.defs.resources import Lake
from dq_platform.settings import Settings
from dq_platform.sources.tables import BILLING_TABLES

if TYPE_CHECKING:
    from dq_platform.cycle.builder import Summary


class PreviewConfig(dg.Config):
    preview: bool = Field(default=True, description="Show the newest rows of each table.")


def asset_spec(table: Table, settings: Settings, lake: Lake, *, group: str, deps: Iterable[str]) -> dg.AssetSpec:
    period = timedelta(days=1) if table.name in BILLING_TABLES else timedelta(minutes=settings.schedule.cycle_minutes)
    columns = [dg.TableColumn(column.name, column.type, column.description) for column in table.columns]
    return dg.AssetSpec(
        lake.key(table.name),
        deps=[lake.key(name) for name in deps],
        description=f"{table.description}\n\n**Grain:** {table.grain}.\n\n```sql\n{table.body}\n```",
        group_name=lake.group(group),
        kinds={"deltalake", "databricks" if settings.warehouse.engine == "databricks" else "duckdb"},
        code_version=table.fingerprint({}),
        # One missed cycle is no cause for alarm.
        freshness_policy=dg.FreshnessPolicy.time_window(fail_window=4 * period, warn_window=2.5 * period),
        metadata={"dagster/table_name": table.name, "dagster/column_schema": dg.TableSchema(columns)},
        skippable=True,
    )


def materialization(key: dg.AssetKey, summary: "Summary", extra: Mapping[str, Any]) -> dg.MaterializeResult[None]:
    preview = dg.MetadataValue.md(summary.preview) if summary.preview else None
    facts = {"dagster/row_count": summary.rows, "rows_added": summary.rows_added, **extra, "preview": preview}
    return dg.MaterializeResult(
        asset_key=key,
        data_version=dg.DataVersion(summary.version),
        metadata={name: value for name, value in facts.items() if value is not None},
    )
