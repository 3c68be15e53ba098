"""All that knows Dagster."""

import os
from pathlib import Path

import dagster as dg

from dq_platform.defs.alerting import deliver_alerts, kind_sensor
from dq_platform.defs.bi import bi_assets
from dq_platform.defs.cockpit import cockpit
from dq_platform.defs.custom_sql import all_custom_files
from dq_platform.defs.derived import derived_assets
from dq_platform.defs.incidents import INCIDENT_JOBS
from dq_platform.defs.jobs import jobs_and_schedules
from dq_platform.defs.own_health import own_failure_sensor
from dq_platform.defs.resources import Lake
from dq_platform.defs.rules import registry_matches_pipelines
from dq_platform.defs.snapshot import estate_snapshot, reload_sensor
from dq_platform.defs.sources import simulated_estate, source_assets
from dq_platform.settings import CONFIG_VARIABLE, find_settings, load_settings
from dq_platform.warehouse.catalog import load_catalog


def settings_or_demo() -> Path:
    if CONFIG_VARIABLE in os.environ or find_settings().exists():
        return find_settings()
    from dq_platform.demo import create_demo

    return create_demo(Path("demo").absolute())


def build_definitions(settings_path: Path) -> dg.Definitions:
    settings = load_settings(settings_path)
    catalog = load_catalog(settings)
    assets = [
        *[simulated_estate] * settings.simulated,
        *source_assets(settings, catalog),
        derived_assets(settings, catalog),
        *[all_custom_files] * bool(settings.custom_sql),
        *[cockpit] * settings.cockpit.enabled,
        *bi_assets(settings, catalog),
        estate_snapshot,
    ]
    checks = [registry_matches_pipelines] * bool(settings.registry)
    jobs, schedules = jobs_and_schedules(settings, [*assets, *checks])
    return dg.Definitions(
        assets=assets,
        asset_checks=checks,
        jobs=[*jobs, deliver_alerts, *INCIDENT_JOBS],
        sensors=[
            *(kind_sensor(kind, settings) for kind in catalog.kinds),
            reload_sensor(settings),
            own_failure_sensor([job.name for job in (*jobs, deliver_alerts)], settings),
        ],
        schedules=schedules,
        resources={"lake": Lake(settings_path=str(settings_path))},
        # A process for each step would spend longer importing than working.
        executor=dg.in_process_executor,
    )
