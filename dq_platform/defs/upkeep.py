"""The daily job that keeps the lake, and Dagster's own storage, small and quick."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from dq_platform.defs.home import delete_leftovers
from dq_platform.defs.resources import OWN_JOB, OWN_RUNS, Lake

# Under this name, each step's output says what the step did.
DONE = "done"


@dg.op
def remove_old_history(context: dg.OpExecutionContext, dq_lake: Lake) -> None:
    """Does nothing unless settings give `retention_days`."""
    from dq_platform.cycle.retention import remove_runs_before
    from dq_platform.sources.removed import kept_from

    if not (cutoff := kept_from(dq_lake.settings())):
        _tell(context, "All history is kept, since retention_days is not set.")
        return
    with dq_lake.writing(context.log) as (warehouse, _):
        removal = remove_runs_before(warehouse, cutoff)
    done = f"Runs and trigger firings from before {cutoff:%Y-%m-%d} that were removed: {removal.runs:,}."
    held = f" Pipelines and jobs that keep older runs, because findings rest on them: {removal.held:,}."
    _tell(context, done + held * bool(removal.held))


@dg.op(ins={"after": dg.In(dg.Nothing)})
def tidy_tables(context: dg.OpExecutionContext, dq_lake: Lake) -> None:
    """Compacts, checkpoints and vacuums each table."""
    from dq_platform.cycle.retention import erase_old_error_texts

    with dq_lake.writing(context.log) as (warehouse, builder):
        erase_old_error_texts(warehouse)
        # One that is absent, or whose file has changed, is the next cycle's work.
        tables = [table for table in warehouse.catalog.values() if not table.problem and warehouse.engine.fits(table)]
        for table in tables:
            builder.tidy(table)
    _tell(context, f"Tables compacted and vacuumed: {len(tables):,}.")


@dg.op
def prune_dagster_runs(context: dg.OpExecutionContext, dq_lake: Lake) -> None:
    """Deletes the old runs of dq_platform's jobs, and of no others that share the instance."""
    days = dq_lake.settings().schedule.keep_runs_days
    old, count = dg.RunsFilter(tags=OWN_RUNS, updated_before=datetime.now(UTC) - timedelta(days=days)), 0
    while run_ids := [
        record.dagster_run.run_id
        for record in context.instance.get_run_records(old, limit=200)
        if record.dagster_run.run_id != context.run.run_id
    ]:
        for run_id in run_ids:
            context.instance.delete_run(run_id)
        delete_leftovers(run_ids)
        count += len(run_ids)
    _tell(context, f"Dagster runs older than {days:g} days that were deleted: {count:,}.")


def _tell(context: dg.OpExecutionContext, done: str) -> None:
    context.log.info(done)
    context.add_output_metadata({DONE: done})


@dg.job(description="Applies the retention, tidies the tables, and prunes old Dagster runs.", **OWN_JOB)
def upkeep() -> None:
    tidy_tables(remove_old_history())
    prune_dagster_runs()
