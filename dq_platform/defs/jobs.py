"""Jobs and their schedules."""

from collections.abc import Collection, Sequence
from datetime import UTC, timedelta
from functools import partial
from typing import Any

import dagster as dg

from dq_platform.defs.assets import STEP, CycleConfig
from dq_platform.defs.resources import OWN_RUNS
from dq_platform.defs.specs import SIMULATION
from dq_platform.defs.upkeep import upkeep
from dq_platform.settings import Settings
from dq_platform.sources.tables import BILLING_TABLES, SOURCE_OF

MAIN_JOB = "refresh_all"
# Marks the runs that made previews and ran the daily checks.
THOROUGH = {"dq_platform/thorough": "true"}
_UNFINISHED = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]

define_job = partial(dg.define_asset_job, tags=OWN_RUNS, executor_def=dg.in_process_executor)


def jobs_and_schedules(
    settings: Settings, own: Sequence[dg.AssetsDefinition]
) -> tuple[list[Any], list[dg.ScheduleDefinition]]:
    refresh_all = define_job(
        MAIN_JOB,
        selection(own, daily=True),
        run_tags=OWN_RUNS | THOROUGH,
        description="Loads every source, billing included, and updates every table.",
    )
    cycle = define_job(
        "cycle",
        selection(own, daily=False, without=BILLING_TABLES),
        config=dg.RunConfig({STEP: CycleConfig(sweep=False, report_all=False)}),
        description="Loads what is new and updates what that changes. Billing, previews and key checks are daily.",
    )
    rebuild = define_job(
        "rebuild",
        selection(own, daily=True, without=[*SOURCE_OF, SIMULATION]),
        config=dg.RunConfig({STEP: CycleConfig(rebuild=True)}),
        description="Recomputes every derived table from the raw ones. It reads no source.",
    )
    minutes, hour = settings.schedule.cycle_minutes, settings.schedule.upkeep_hour
    crons = {
        "frequent_cycle": (cycle.name, f"*/{minutes} * * * *" if minutes < 60 else "0 * * * *"),
        "daily_refresh": (refresh_all.name, f"7 {hour} * * *"),
        "daily_upkeep": (upkeep.name, f"37 {hour} * * *"),
    }
    return [refresh_all, cycle, rebuild, upkeep], [_schedule(name, *how, settings) for name, how in crons.items()]


def selection(own: Sequence[dg.AssetsDefinition], *, daily: bool, without: Collection[str] = ()) -> dg.AssetSelection:
    """Names each asset and check, since a user may merge these definitions with others."""
    keys = [key for definition in own for key in definition.keys if key.path[-1] not in without]
    wanted = ("cycle", "daily") if daily else ("cycle",)
    specs = (spec for definition in own for spec in definition.check_specs if spec.asset_key in keys)
    checks = [spec.key for spec in specs if spec.metadata.get("runs", "cycle") in wanted]
    return dg.AssetSelection.assets(*keys).without_checks() | dg.AssetSelection.checks(*checks)


def _schedule(name: str, job_name: str, cron: str, settings: Settings) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=name,
        job_name=job_name,
        cron_schedule=cron,
        execution_timezone=settings.time_zone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        # Only recent runs count, since one that was killed looks unfinished for ever.
        since = context.scheduled_execution_time - 4 * timedelta(minutes=settings.schedule.cycle_minutes)
        busy = dg.RunsFilter(
            job_name=job_name, tags=OWN_RUNS, statuses=_UNFINISHED, created_after=since.astimezone(UTC)
        )
        if len(context.instance.get_run_records(busy, limit=2)) == 2:
            return dg.SkipReason(
                f"One run of {job_name} is under way and another is waiting, which will load the same."
            )
        return dg.RunRequest()

    return schedule
