"""`dq-platform run` and `dq-platform upkeep`, which run a job through Dagster."""

import logging
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

import click
import dagster as dg

from dq_platform.cli.summary import print_summary, print_upkeep
from dq_platform.defs import build_definitions
from dq_platform.defs.derived import STEP
from dq_platform.defs.home import open_instance, quick_sqlite
from dq_platform.defs.jobs import MAIN_JOB
from dq_platform.defs.resources import progress
from dq_platform.defs.upkeep import upkeep
from dq_platform.errors import SettingsError
from dq_platform.settings import Settings, find_settings, load_settings


def run_main_job(config: Path | None, *, rebuild: bool = False) -> int:
    started, path = time.monotonic(), find_settings(config)
    settings = load_settings(path)
    if not any(places for _, places in settings.sources):
        advice = f"{path.name}: sources names no logs to load. Give it adf_logs, system_tables or event_logs."
        if not settings.registry:
            raise SettingsError(advice)
        click.echo(advice, err=True)
    result = _execute(path, settings, MAIN_JOB, {STEP: {"config": {"rebuild": rebuild}}})
    return print_summary(result, settings, time.monotonic() - started)


def run_upkeep(config: Path | None) -> int:
    path = find_settings(config)
    return print_upkeep(_execute(path, load_settings(path), upkeep.name, {}))


def _execute(path: Path, settings: Settings, job_name: str, ops: dict[str, Any]) -> dg.ExecuteInProcessResult:
    # So that a statement on a warehouse is cancelled, and the run is recorded as ended.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    progress.setLevel(logging.DEBUG)
    progress.propagate = False
    progress.addHandler(shown := _Progress())
    job = build_definitions(path).resolve_job_def(job_name)
    run_config = {"ops": ops, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with quick_sqlite(), open_instance(settings) as instance:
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
