"""Jobs and their schedules."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from functools import partial
from typing import Any

import dagster as dg

from dq_platform.defs.derived import STEP, DeriveConfig
from dq_platform.defs.resources import OWN_RUNS, Lake
from dq_platform.defs.sources import LoadConfig
from dq_platform.defs.upkeep import upkeep
from dq_platform.settings import Settings
from dq_platform.sources.tables import BILLING_TABLES, TABLES_BY_SOURCE

MAIN_JOB = "refresh_all"
_UNFINISHED = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


def jobs_and_schedules(
    settings: Settings, lake: Lake, own: Sequence[dg.AssetsDefinition]
) -> tuple[list[Any], list[dg.ScheduleDefinition]]:
    define_job = partial(dg.define_asset_job, tags=OWN_RUNS, executor_def=dg.in_process_executor)
    loaded = [name for names in TABLES_BY_SOURCE.values() for name in names]
    refresh_all = define_job(
        MAIN_JOB, _selection(lake, own), description="Loads every source, billing included, and updates every table."
    )
    key_checks = [spec.key for definition in own for spec in definition.check_specs if spec.name == "key_is_unique"]
    loads = {f"load_{source}": LoadConfig(sweep=False, preview=False) for source in TABLES_BY_SOURCE}
    cycle = define_job(
        "cycle",
        _selection(lake, own, without=BILLING_TABLES) - dg.AssetSelection.checks(*key_checks),
        config=dg.RunConfig({**loads, STEP: DeriveConfig(preview=False)}),
        description="Loads what is new and updates what that changes. Billing, previews and key checks are daily.",
    )
    rebuild = define_job(
        "rebuild",
        _selection(lake, own, without=[*loaded, "simulated_estate"]),
        config=dg.RunConfig({STEP: DeriveConfig(rebuild=True)}),
        description="Recomputes every derived table from the raw ones. It reads no source.",
    )
    minutes, hour = settings.schedule.cycle_minutes, settings.schedule.upkeep_hour
    crons = {
        "frequent_cycle": (cycle.name, f"*/{minutes} * * * *" if minutes < 60 else "0 * * * *"),
        "daily_refresh": (refresh_all.name, f"7 {hour} * * *"),
        "daily_upkeep": (upkeep.name, f"37 {hour} * * *"),
    }
    return [refresh_all, cycle, rebuild, upkeep], [_schedule(name, *how, settings) for name, how in crons.items()]


def _selection(lake: Lake, own: Sequence[dg.AssetsDefinition], without: Sequence[str] = ()) -> dg.AssetSelection:
    """Names each asset and check, since a user may merge these definitions with others."""
    left_out = set(map(lake.key, without))
    keys = [key for definition in own for key in definition.keys if key not in left_out]
    checks = [spec.key for definition in own for spec in definition.check_specs if spec.asset_key not in left_out]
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
