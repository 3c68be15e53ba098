"""`dq-platform run` and `dq-platform upkeep`, which run a job through Dagster."""

import difflib
import logging
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click
import dagster as dg

from dq_platform.cli.summary import print_summary, print_upkeep
from dq_platform.cycle.results import progress
from dq_platform.defs import build_definitions
from dq_platform.defs.assets import STEP, CycleConfig
from dq_platform.defs.home import open_instance
from dq_platform.defs.jobs import MAIN_JOB, THOROUGH, define_job, selection
from dq_platform.defs.own_health import FINISHED
from dq_platform.defs.quick_sqlite import quick_sqlite
from dq_platform.defs.resources import OWN_RUNS
from dq_platform.defs.upkeep import upkeep
from dq_platform.errors import SettingsError, UserError
from dq_platform.settings import find_settings, load_settings
from dq_platform.sources.tables import SOURCE_OF

_BARE_NAME = r"(?i)\b(?!(?:and|or|not|sinks|roots)\b)[a-z][\w/]*"


def run_main_job(
    config: Path | None,
    *,
    rebuild: bool = False,
    select: str | None = None,
    reread: Sequence[str] = (),
    since: str | None = None,
) -> int:
    started, path = time.monotonic(), find_settings(config)
    settings = load_settings(path)
    if not any(places for _, places in settings.sources):
        advice = f"{path.name}: sources names no logs to load. Give it adf_logs, system_tables or event_logs."
        if not settings.registry:
            raise SettingsError(advice)
        click.echo(advice, err=True)
    definitions = build_definitions(path)
    assets = [asset for asset in definitions.assets or () if isinstance(asset, dg.AssetsDefinition)]
    chosen = None if select is None else _selected(assets, select)
    try:
        CycleConfig(reread=[*reread], since=since).rereads(settings, chosen or SOURCE_OF)
    except UserError as error:
        raise click.BadParameter(str(error), param_hint="--reread") from None
    with quick_sqlite(), open_instance(settings) as instance:
        is_thorough = rebuild or bool(chosen) or _is_daily_work_due(instance)
        if chosen:
            # Under the main job's name, a part that succeeds would be reported as the recovery of the whole.
            others = {key.path[-1] for asset in assets for key in asset.keys} - chosen
            job = define_job("selection", selection(assets, daily=True, without=others))
        else:
            tags = OWN_RUNS | THOROUGH if is_thorough else OWN_RUNS
            job = define_job(MAIN_JOB, selection(assets, daily=is_thorough), tags=tags)
        step = CycleConfig(report_all=is_thorough, rebuild=rebuild, reread=[*reread], since=since)
        alone = dg.Definitions(assets=assets, jobs=[job], resources=definitions.resources)
        result = _execute(alone.resolve_job_def(job.name), instance, {STEP: step})
    return print_summary(result, settings, time.monotonic() - started)


def run_upkeep(config: Path | None) -> int:
    path = find_settings(config)
    with quick_sqlite(), open_instance(load_settings(path)) as instance:
        return print_upkeep(_execute(build_definitions(path).resolve_job_def(upkeep.name), instance, {}))


def _is_daily_work_due(instance: dg.DagsterInstance) -> bool:
    """Whoever runs the command from cron has no daily schedule."""
    yesterday = datetime.now(UTC) - timedelta(days=1)
    done = dg.RunsFilter(tags=THOROUGH, statuses=FINISHED, created_after=yesterday)
    return not instance.get_run_records(done, limit=1)


def _selected(assets: list[dg.AssetsDefinition], select: str) -> set[str]:
    # Beside a bare name, Dagster's older syntax would take `+` for one step only, and so load no source.
    named = select if re.search(r"[:*,]|\+\+", select) else re.sub(_BARE_NAME, r'key:"\g<0>"', select)
    try:
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            keys = dg.AssetSelection.from_string(named).resolve(assets)
    except (dg.DagsterError, NotImplementedError) as error:
        raise click.BadParameter(f"Cannot select {select!r}. {error}", param_hint="--select") from None
    if not keys:
        likely = difflib.get_close_matches(select, [key.path[-1] for asset in assets for key in asset.keys], n=1)
        advice = f"; did you mean {likely[0]}?" if likely else "."
        raise click.BadParameter(f"No asset matches {select!r}{advice}", param_hint="--select")
    return {key.path[-1] for key in keys}


def _execute(job: dg.JobDefinition, instance: dg.DagsterInstance, ops: dict[str, Any]) -> dg.ExecuteInProcessResult:
    # So that a statement on a warehouse is cancelled, and the run is recorded as ended.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    progress.setLevel(logging.DEBUG)
    progress.propagate = False
    progress.addHandler(shown := _Progress())
    run_config = dg.RunConfig(ops, loggers={"console": {"config": {"log_level": "CRITICAL"}}})
    result = job.execute_in_process(run_config, instance=instance, raise_on_error=False)
    progress.removeHandler(shown)
    shown.clear()
    return result


class _Progress(logging.Handler):
    """One line that changes on a terminal. A log file gets only the loads, and the waits."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{record.getMessage()}", err=True, nl=False)
        elif record.levelno >= logging.INFO:
            click.echo(record.getMessage(), err=True)

    def clear(self) -> None:
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)
