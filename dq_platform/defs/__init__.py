"""All that knows Dagster."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg

from dq_platform.catalog import load_catalog
from dq_platform.defs.alerting import deliver_alerts, kind_sensor
from dq_platform.defs.assets import cycle_assets, simulation_asset
from dq_platform.defs.estate import estate_definitions
from dq_platform.defs.gate import table_gate
from dq_platform.defs.incidents import INCIDENT_JOBS
from dq_platform.defs.jobs import jobs_and_schedules
from dq_platform.defs.own_health import own_failure_sensor
from dq_platform.defs.resources import Lake
from dq_platform.defs.snapshot import reload_sensor
from dq_platform.errors import SettingsError
from dq_platform.settings import CONFIG_VARIABLE, find_settings, load_settings

if TYPE_CHECKING:
    from dagster_azure.blob import AzureBlobStorageResource
    from dagster_databricks import DatabricksClientResource


def settings_or_demo() -> Path:
    if CONFIG_VARIABLE in os.environ or find_settings().exists():
        return find_settings()
    from dq_platform.demo import create_demo

    return create_demo(Path("demo").absolute())


def build_definitions(
    settings_path: str | Path,
    key_prefix: str | Sequence[str] | None = None,
    *,
    databricks: DatabricksClientResource | None = None,
    blob_storage: AzureBlobStorageResource | None = None,
) -> dg.Definitions:
    """dq_platform's assets, checks, jobs, schedules and sensors, to merge with a project's own.

    Each resource signs in to the workspace or the storage account that the settings name at its address.
    """
    lake = _lake(settings_path, key_prefix, databricks=databricks, blob_storage=blob_storage)
    settings = load_settings(Path(settings_path))
    catalog = load_catalog(settings)
    assets = [cycle_assets(settings, catalog, lake)]
    if settings.simulated:
        assets.append(simulation_asset(lake))
    jobs, schedules = jobs_and_schedules(settings, assets)
    return dg.Definitions(
        assets=assets,
        jobs=[*jobs, deliver_alerts, *INCIDENT_JOBS],
        sensors=[
            *(kind_sensor(kind, settings, lake) for kind in catalog.kinds),
            reload_sensor(settings, lake),
            own_failure_sensor([job.name for job in (*jobs, deliver_alerts)], settings, lake),
        ],
        schedules=schedules,
        resources={"dq_lake": lake},
    )


def build_estate_definitions(
    settings_path: str | Path,
    key_prefix: str | Sequence[str] | None = None,
    *,
    databricks: DatabricksClientResource | None = None,
    blob_storage: AzureBlobStorageResource | None = None,
) -> dg.Definitions:
    """The monitored estate, for a code location named `estate`. Give it the arguments of `build_definitions`."""
    return estate_definitions(_lake(settings_path, key_prefix, databricks=databricks, blob_storage=blob_storage))


def build_table_gate(
    settings_path: str | Path,
    tables: str | Sequence[str],
    *,
    key: str | Sequence[str] | dg.AssetKey,
    environment: str | None = None,
    strict: bool = False,
    deps: Iterable[Any] = (),
    group_name: str | None = None,
    databricks: DatabricksClientResource | None = None,
    blob_storage: AzureBlobStorageResource | None = None,
) -> dg.AssetsDefinition:
    """An asset whose blocking check fails while one of the tables is Bad or Unknown. Name it in your asset's `deps`."""
    lake = _lake(settings_path, None, databricks=databricks, blob_storage=blob_storage)
    names = [tables] if isinstance(tables, str) else list(tables)
    path = key if isinstance(key, dg.AssetKey) else dg.AssetKey(key.split("/") if isinstance(key, str) else key)
    return table_gate(lake, path, names, environment, strict, deps, group_name)


def _lake(settings_path: str | Path, key_prefix: str | Sequence[str] | None, **resources: object) -> Lake:
    parts = key_prefix.split("/") if isinstance(key_prefix, str) else list(key_prefix or ())
    if not all(re.fullmatch(r"\w+", part, re.ASCII) for part in parts):
        raise SettingsError(f"Each part of key_prefix must be letters, digits and underscores, unlike {key_prefix!r}.")
    given = {name: resource for name, resource in resources.items() if resource is not None}
    return Lake(settings_path=str(Path(settings_path).absolute()), key_prefix=parts, **given)
