"""Dagster's home: where it keeps runs, ticks and their logs."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import dagster as dg

from dq_platform.engines.locking import file_lock
from dq_platform.settings import Settings

INSTANCE_SETTINGS = """\
telemetry:
  enabled: false
# The lake has its own lock. With a limit here, runs that were killed would fill the queue for good.
concurrency:
  runs:
    max_concurrent_runs: -1
# Steps report through Dagster's event log. Capturing their silent output would cost each run two processes.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
retention:
  sensor:
    purge_after_days: 7
  schedule:
    purge_after_days: 30
"""


def open_instance(settings: Settings) -> dg.DagsterInstance:
    """The instance at DAGSTER_HOME if that is set, and otherwise one in `.dagster` beside the settings."""
    own = _own_folder(settings)
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    os.environ["DAGSTER_HOME"] = os.environ.get("DAGSTER_HOME") or str(own)
    # Two first runs at once would both create Dagster's tables.
    with file_lock(own / "setup.lock", logging.getLogger(__name__).warning, "a command", what="Dagster's home"):
        if not (own / "dagster.yaml").exists():
            (own / "dagster.yaml").write_text(INSTANCE_SETTINGS)
        return dg.DagsterInstance.get()


def delete_leftovers(run_ids: Sequence[str]) -> None:
    """Of a deleted run, Dagster's SQLite storage keeps its emptied file, at its full size."""
    if not (home := os.environ.get("DAGSTER_HOME")):
        return
    folder = Path(home, "history", "runs")
    for run_id in run_ids:
        for path in folder.glob(f"{run_id}.db*"):
            path.unlink(missing_ok=True)


def write_workspace(settings: Settings, host: str, ports: Mapping[str, int]) -> Path:
    """Names the code servers, each by its location."""
    servers = [{"grpc_server": {"host": host, "port": port, "location_name": name}} for name, port in ports.items()]
    path = _own_folder(settings) / "workspace.yaml"
    path.write_text(json.dumps({"load_from": servers}))
    return path


def _own_folder(settings: Settings) -> Path:
    folder = settings.folder / ".dagster"
    folder.mkdir(exist_ok=True)
    return folder
