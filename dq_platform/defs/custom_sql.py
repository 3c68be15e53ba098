"""Fails a run for a user's broken file, in a step of its own: Dagster skips all that follows a step which fails."""

import dagster as dg

from dq_platform.catalog.table import CUSTOM
from dq_platform.defs.agenda import LEDGER
from dq_platform.defs.resources import OWN_RUNS, Lake

ALL_FILES = (CUSTOM, "all_files")


def custom_files_asset(lake: Lake) -> dg.AssetsDefinition:
    # It depends on the ledger only to come after the tables' step. A broken file's own asset would have it skipped.
    @dg.asset(key=lake.key(*ALL_FILES), deps=[lake.key(LEDGER)], group_name=lake.group(CUSTOM), kinds={"sql"})
    def all_custom_files(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """Fails with the name and the cause of each file in `custom_sql` that could not be run."""
        for record in context.instance.fetch_observations(context.asset_key, limit=1).records:
            if record.asset_observation and (errors := record.asset_observation.metadata["errors"].value):
                raise dg.Failure(str(errors))
        return dg.MaterializeResult()

    return all_custom_files


def custom_errors(message: str, lake: Lake) -> dg.AssetObservation:
    return dg.AssetObservation(lake.key(*ALL_FILES), metadata={"errors": message})


def is_judged_later(context: dg.AssetExecutionContext, lake: Lake) -> bool:
    """Whether `all_custom_files` follows in this run."""
    run = context.run
    if run.asset_selection:
        return {lake.key(*ALL_FILES), lake.key(LEDGER)} <= run.asset_selection
    return OWN_RUNS.items() <= run.tags.items() and not run.op_selection
