"""The cockpit's HTML file as an asset."""

from datetime import UTC, datetime

import dagster as dg

from dq_platform.defs.resources import Lake, progress
from dq_platform.publish.cockpit.queries import input_tables


def cockpit_asset(lake: Lake) -> dg.AssetsDefinition:
    @dg.asset(
        key=lake.key("cockpit"),
        deps=[lake.key(name) for name in input_tables()],
        group_name=lake.group("cockpit"),
        kinds={"html"},
    )
    def cockpit(context: dg.AssetExecutionContext, dq_lake: Lake) -> dg.MaterializeResult[None]:
        """One HTML file with open incidents, freshness, trends, rule histories and run timelines. It works offline."""
        from dq_platform.publish.cockpit.publishing import refresh_cockpit

        progress.debug("Writing the cockpit")
        # Under the lock, all queries see the tables as one run left them.
        with dq_lake.writing(context.log) as (warehouse, _):
            path = warehouse.settings.cockpit.path
            tables_read = refresh_cockpit(warehouse, path, datetime.now(UTC))
        return dg.MaterializeResult(
            metadata={"path": dg.MetadataValue.path(path), "bytes": path.stat().st_size, "tables_read": tables_read}
        )

    return cockpit
