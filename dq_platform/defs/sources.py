"""One step for each source. It fails a check when its source is down, because raising would skip all that follows."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import dagster as dg
from pydantic import Field

from dq_platform.catalog.catalog import Catalog
from dq_platform.defs.resources import Lake, report
from dq_platform.defs.specs import PreviewConfig, asset_spec, materialization
from dq_platform.settings import Settings
from dq_platform.sources.tables import TABLES_BY_SOURCE

if TYPE_CHECKING:
    from dq_platform.sources.health import Reading

SOURCE_CHECK = "source_is_readable"


def simulation_asset(lake: Lake) -> dg.AssetsDefinition:
    @dg.asset(key=lake.key("simulated_estate"), group_name=lake.group("simulation"), kinds={"python"})
    def simulated_estate(dq_lake: Lake) -> dg.MaterializeResult[None]:
        """Simulated data: writes the logs that the demo's estate has produced since the last run."""
        from dq_platform.demo import advance_demo

        return dg.MaterializeResult(metadata={"records_written": advance_demo(dq_lake.settings().folder)})

    return simulated_estate


class LoadConfig(PreviewConfig):
    sweep: bool = Field(
        default=True, description="Look for late data all through a live source, not only in recent hours."
    )


def source_assets(settings: Settings, catalog: Catalog, lake: Lake) -> list[dg.AssetsDefinition]:
    return [_source_asset(source, settings, catalog, lake) for source in TABLES_BY_SOURCE]


def _source_asset(source: str, settings: Settings, catalog: Catalog, lake: Lake) -> dg.AssetsDefinition:
    names = TABLES_BY_SOURCE[source]
    deps = ["simulated_estate"] * (settings.simulated and source != "registry")
    description = "Each place that this table loads from could be read. If not, the table keeps what it has."

    @dg.multi_asset(
        name=f"load_{source}",
        specs=[asset_spec(catalog[name], settings, lake, group="sources", deps=deps) for name in names],
        check_specs=[dg.AssetCheckSpec(SOURCE_CHECK, asset=lake.key(name), description=description) for name in names],
        can_subset=True,
    )
    def load(
        context: dg.AssetExecutionContext, config: LoadConfig, dq_lake: Lake
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        from dq_platform.sources.ingest import ingest

        selected = [name for name in names if lake.key(name) in context.selected_asset_keys]
        # A check that is run alone must look at the source too, and only reading it shows that it can be read.
        checked = {key.asset_key.path[-1] for key in context.selected_asset_check_keys}
        to_read = [name for name in names if name in selected or name in checked]
        with dq_lake.writing(context.log) as (warehouse, builder):
            readings = ingest(warehouse, source, to_read, partial(report, context.log), sweep=config.sweep)
            for name in selected:
                read = {
                    "records_read": sum(reading.records for reading in readings[name]),
                    "records_rejected": sum(reading.rejected for reading in readings[name]),
                }
                yield materialization(lake.key(name), builder.summarize(catalog[name], preview=config.preview), read)
        for key in context.selected_asset_check_keys:
            yield _check_result(key.asset_key, readings[key.asset_key.path[-1]])

    return load


def _check_result(asset_key: dg.AssetKey, readings: list["Reading"]) -> dg.AssetCheckResult:
    messages = [reading.message for reading in readings if reading.message]
    return dg.AssetCheckResult(
        asset_key=asset_key,
        check_name=SOURCE_CHECK,
        passed=all(reading.status != "Down" for reading in readings),
        description=" ".join(messages) or ("Up." if readings else "Settings name no such source."),
        metadata={"has_note": True} if any(reading.message and reading.status == "Up" for reading in readings) else {},
    )
