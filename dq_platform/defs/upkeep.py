"""The daily job that keeps the lake, and Dagster's own storage, small and quick."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from dq_platform.defs.resources import OWN_RUNS, Lake


@dg.op
def remove_old_history(context: dg.OpExecutionContext, lake: Lake) -> None:
    """Does nothing unless settings give `retention_days`."""
    if days := lake.settings().retention_days:
        from dq_platform.warehouse.retention import remove_runs_before

        with lake.writing(context.log) as (warehouse, _):
            remove_runs_before(warehouse, datetime.now(UTC) - timedelta(days=days))
        context.log.info(f"Removed the runs that ended more than {days} days ago.")


@dg.op(ins={"after": dg.In(dg.Nothing)})
def tidy_tables(context: dg.OpExecutionContext, lake: Lake) -> None:
    """Compacts, checkpoints and vacuums each table."""
    with lake.writing(context.log) as (warehouse, builder):
        for table in (table for table in warehouse.catalog.values() if not table.problem):
            # One that is absent, or whose file has changed, is the next cycle's work.
            if warehouse.engine.fits(table):
                builder.tidy(table)


@dg.op
def prune_dagster_runs(context: dg.OpExecutionContext, lake: Lake) -> None:
    """Deletes the old runs of dq_platform's jobs, and of no others that share the instance."""
    cutoff = datetime.now(UTC) - timedelta(days=lake.settings().schedule.keep_runs_days)
    old, count = dg.RunsFilter(tags=OWN_RUNS, updated_before=cutoff), 0
    while records := [
        r for r in context.instance.get_run_records(old, limit=200) if r.dagster_run.run_id != context.run.run_id
    ]:
        for record in records:
            context.instance.delete_run(record.dagster_run.run_id)
            # Dagster's SQLite storage empties a run's file, but leaves it at its full size.
            if home := os.environ.get("DAGSTER_HOME"):
                Path(home, "history", "runs", f"{record.dagster_run.run_id}.db").unlink(missing_ok=True)
        count += len(records)
    context.log.info(f"Deleted {count} old runs.")


@dg.job(description="Applies the retention, tidies the tables, and prunes old Dagster runs.", tags=OWN_RUNS)
def upkeep() -> None:
    tidy_tables(remove_old_history())
    prune_dagster_runs()
