"""`dq-platform run` and `dq-platform upkeep`, which run a job through Dagster."""

import logging
import signal
import sys
import threading
import time
import warnings
from pathlib import Path
from typing import Any

import click
import dagster as dg

from dq_platform.cli.summary import print_summary, print_upkeep
from dq_platform.defs import build_definitions
from dq_platform.defs.derived import STEP
from dq_platform.defs.home import open_instance, quick_sqlite
from dq_platform.defs.jobs import MAIN_JOB
from dq_platform.defs.resources import OWN_RUNS, progress
from dq_platform.defs.upkeep import upkeep
from dq_platform.errors import SettingsError
from dq_platform.settings import Settings, find_settings, load_settings


def run_main_job(config: Path | None, *, rebuild: bool = False, select: str | None = None) -> int:
    started, path = time.monotonic(), find_settings(config)
    settings = load_settings(path)
    if not any(places for _, places in settings.sources):
        advice = f"{path.name}: sources names no logs to load. Give it adf_logs, system_tables or event_logs."
        if not settings.registry:
            raise SettingsError(advice)
        click.echo(advice, err=True)
    definitions = build_definitions(path)
    job, assets = (definitions.resolve_job_def(MAIN_JOB), None) if select is None else _selected(definitions, select)
    result = _execute(job, settings, {STEP: {"config": {"rebuild": rebuild}}}, assets)
    return print_summary(result, settings, time.monotonic() - started)


def run_upkeep(config: Path | None) -> int:
    path = find_settings(config)
    return print_upkeep(_execute(build_definitions(path).resolve_job_def(upkeep.name), load_settings(path), {}))


def _selected(definitions: dg.Definitions, select: str) -> tuple[dg.JobDefinition, list[dg.AssetKey]]:
    try:
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            keys = dg.AssetSelection.from_string(select).resolve(definitions.resolve_asset_graph())
    except (dg.DagsterError, NotImplementedError) as error:
        raise click.BadParameter(f"Cannot select {select!r}. {error}", param_hint="--select") from None
    if not keys:
        raise click.BadParameter(f"No asset matches {select!r}.", param_hint="--select")
    # Under the main job's name, a part that succeeds would be reported as the recovery of the whole.
    job = dg.Definitions(jobs=[dg.define_asset_job("selection", tags=OWN_RUNS)])
    return dg.Definitions.merge(definitions, job).resolve_job_def("selection"), list(keys)


def _execute(
    job: dg.JobDefinition, settings: Settings, ops: dict[str, Any], assets: list[dg.AssetKey] | None = None
) -> dg.ExecuteInProcessResult:
    # So that a statement on a warehouse is cancelled, and the run is recorded as ended.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    progress.setLevel(logging.DEBUG)
    progress.propagate = False
    progress.addHandler(shown := _Progress())
    run_config = {"ops": ops, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with quick_sqlite(), open_instance(settings) as instance:
        result = job.execute_in_process(run_config, instance=instance, raise_on_error=False, asset_selection=assets)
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
