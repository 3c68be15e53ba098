"""The asset that keeps the star schema's files current for a scheduled refresh."""

import dagster as dg

from dq_platform.catalog.catalog import Catalog
from dq_platform.defs.resources import Lake, progress
from dq_platform.publish.bi.origin import DataFiles
from dq_platform.publish.bi.star import GROUP, Star
from dq_platform.settings import Settings


def bi_assets(settings: Settings, catalog: Catalog, lake: Lake) -> list[dg.AssetsDefinition]:
    if not settings.bi.data:
        return []

    @dg.asset(
        key=lake.key("bi_data"),
        deps=[lake.key(table.name) for table in Star(catalog).exported],
        group_name=lake.group(GROUP),
        kinds={settings.bi.format},
        description="The star schema as files for Power BI and Qlik. Only tables that have changed are rewritten.",
    )
    def bi_data(context: dg.AssetExecutionContext, dq_lake: Lake) -> dg.MaterializeResult[None]:
        from dq_platform.publish.bi.data import export_data

        with dq_lake.writing(context.log) as (warehouse, _):
            now = warehouse.settings.bi
            if not now.data:
                return dg.MaterializeResult(metadata={"files_written": 0})
            progress.debug("Exporting the data for BI")
            files = DataFiles(now.data, now.format)
            written = export_data(warehouse, files)
        return dg.MaterializeResult(metadata={"dagster/uri": files.address, "files_written": len(written)})

    return [bi_data]
