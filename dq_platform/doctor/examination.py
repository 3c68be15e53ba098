"""Goes through the settings. It loads nothing and sends no message."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dq_platform.doctor import azure, databricks
from dq_platform.doctor.finding import Finding
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import UserError, WarehouseError
from dq_platform.rules.registry import read_registry
from dq_platform.settings import Settings, places
from dq_platform.sources.files.folders import list_files

LABEL_CHECK = "etl_audit.generic_pipelines_name_their_tables"


def examine(settings: Settings) -> Iterator[Finding]:
    yield from _guarded("warehouse", _check_lake(settings))
    for source, given in settings.sources:
        for place in given:
            yield from _guarded(f"sources.{source}", _CHECKS[type(place)](place))
    if settings.registry:
        yield from _guarded("registry", _check_registry(settings.registry, settings))
    yield from _check_alerts(settings)


def _guarded(key: str, findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except UserError as error:
        yield Finding(key, "problem", str(error))


def _check_lake(settings: Settings) -> Iterator[Finding]:
    findings = list(_CHECKS[type(settings.warehouse)](settings.warehouse))
    yield from findings
    if all(finding.status != "problem" for finding in findings):
        with Warehouse(settings) as warehouse:
            if warehouse.stored_format():  # refuses a newer format
                yield from _check_labels(warehouse)


def _check_labels(warehouse: Warehouse) -> Iterator[Finding]:
    """Only runs that are loaded can show what is missing, and a lake that awaits its upgrade has none to show."""
    [check] = (check for check in warehouse.catalog.checks if check.id == LABEL_CHECK)
    with suppress(WarehouseError):
        for row in warehouse.rows(check.body):
            yield Finding("labels.table_name", "warning", row["message"])


def _check_local_lake(lake: places.LocalLake) -> Iterator[Finding]:
    existing = next(folder for folder in (lake.path, *lake.path.parents) if folder.exists())
    if existing.is_dir() and os.access(existing, os.W_OK):
        yield Finding(str(lake.path), "ok", "The lake can be written.")
    else:
        detail = f"{existing} is no folder that this user can write to."
        yield Finding(str(lake.path), "problem", detail, "Change warehouse.path.")


def _check_folder(folder: places.Folder) -> Iterator[Finding]:
    count = len(list_files(folder.path, str(folder.path)))
    yield Finding(str(folder.path), "ok" if count else "warning", f"Files: {count:,}.")


def _check_registry(path: Path, settings: Settings) -> Iterator[Finding]:
    yield Finding(str(path), "ok", f"Rules: {len(read_registry(path, settings.zone)):,}.")


def _check_alerts(settings: Settings) -> Iterator[Finding]:
    variables = {f"route {route.name}": route.secret_env for route in settings.alerts.routes}
    if not variables:
        yield Finding("alerts.routes", "warning", "No route is set, so alerts reach only the run's log and the tables.")
    if settings.alerts.heartbeat_env:
        variables["heartbeat"] = settings.alerts.heartbeat_env
    for subject, variable in variables.items():
        if os.environ.get(variable, "").strip():
            yield Finding(subject, "ok", f"{variable} is set. Nothing was sent to try it.")
        else:
            yield Finding(subject, "problem", f"{variable} is not set.", f"export {variable}=...")


_CHECKS: dict[type, Callable[[Any], Iterator[Finding]]] = {
    places.Folder: _check_folder,
    places.LocalLake: _check_local_lake,
    places.AzureLake: azure.check_lake,
    places.LogAccount: azure.check_account,
    places.DatabricksLake: databricks.check_lake,
    places.SystemTables: databricks.check_system_tables,
    places.EventLogs: databricks.check_event_logs,
}
