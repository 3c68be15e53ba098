"""The daily job that keeps the lake, and Dagster's own storage, small and quick."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from dq_platform.defs.assets import check_result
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
    with dq_lake.writing(context.log) as builder:
        removal = remove_runs_before(builder, cutoff)
    done = f"Runs and trigger firings from before {cutoff:%Y-%m-%d} that were removed: {removal.runs:,}."
    if removal.held:
        done += f" Pipelines and jobs that keep older runs, because findings rest on them: {removal.held:,}."
    _tell(context, done)


@dg.op(ins={"after": dg.In(dg.Nothing)})
def compare_with_rebuilds(context: dg.OpExecutionContext, dq_lake: Lake) -> None:
    """Compares each scoped table in `custom_sql` with a rebuild, and rebuilds it if they differ."""
    from dq_platform.cycle import upkeep

    with dq_lake.writing(context.log) as builder:
        verdicts = upkeep.compare_with_rebuilds(builder)
    for verdict in verdicts:
        result = check_result(verdict, dq_lake)
        context.instance.report_runless_asset_event(
            dg.AssetCheckEvaluation(
                dq_lake.key(verdict.table),
                verdict.check,
                result.passed,
                result.metadata,
                description=result.description,
            )
        )
    messages = [message for verdict in verdicts for message in verdict.messages]
    _tell(
        context,
        "\n".join([f"Scoped tables of your own that were compared with a rebuild: {len(verdicts):,}.", *messages]),
    )


@dg.op(ins={"after": dg.In(dg.Nothing)})
def tidy_tables(context: dg.OpExecutionContext, dq_lake: Lake) -> None:
    """Compacts, checkpoints and vacuums each table."""
    from dq_platform.cycle import upkeep

    with dq_lake.writing(context.log) as builder:
        _tell(context, f"Tables compacted and vacuumed: {upkeep.tidy_tables(builder):,}.")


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


@dg.job(
    description="Applies the retention, checks users' scopes, tidies the tables, and prunes old Dagster runs.",
    **OWN_JOB,
)
def upkeep() -> None:
    tidy_tables(compare_with_rebuilds(remove_old_history()))
    prune_dagster_runs()
