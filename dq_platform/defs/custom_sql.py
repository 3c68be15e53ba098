"""Fails a run for a user's broken file, in a step of its own: Dagster skips all that follows a step which fails."""

import dagster as dg

from dq_platform.defs.agenda import LEDGER
from dq_platform.defs.resources import OWN_RUNS
from dq_platform.warehouse.table import CUSTOM

ALL_FILES = dg.AssetKey([CUSTOM, "all_files"])


# It depends on the ledger only to come after the tables' step. A broken file's own asset would have it skipped.
@dg.asset(key=ALL_FILES, deps=[LEDGER], group_name=CUSTOM, kinds={"sql"})
def all_custom_files(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    """Fails with the name and the cause of each file in `custom_sql` that could not be run."""
    for record in context.instance.fetch_observations(ALL_FILES, limit=1).records:
        if record.asset_observation and (errors := record.asset_observation.metadata["errors"].value):
            raise dg.Failure(str(errors))
    return dg.MaterializeResult()


def custom_errors(message: str) -> dg.AssetObservation:
    return dg.AssetObservation(ALL_FILES, metadata={"errors": message})


def is_judged_later(context: dg.AssetExecutionContext) -> bool:
    """Whether `all_custom_files` follows in this run."""
    run = context.run
    if run.asset_selection:
        return {ALL_FILES, LEDGER} <= run.asset_selection
    return OWN_RUNS.items() <= run.tags.items() and not run.op_selection
