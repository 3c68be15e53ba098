"""What Dagster knows of the estate's snapshot, and the sensor that has it load a new one."""

import os
from urllib.parse import urlsplit

import dagster as dg

from dq_platform.cycle.results import SNAPSHOT
from dq_platform.defs.resources import Lake
from dq_platform.settings import Settings

ESTATE_LOCATION = "estate"
# Set by `dq-platform ui`.
URL_VARIABLE = "DQ_PLATFORM_DAGSTER_URL"


def reported_up_to(instance: dg.DagsterInstance, lake: Lake) -> int:
    """The number of the last report. It is kept as an observation, which outlives a sensor's cursor."""
    for record in instance.fetch_observations(lake.key(SNAPSHOT), limit=1).records:
        if record.asset_observation and (entry := record.asset_observation.metadata.get("reported_up_to")):
            return int(str(entry.value))
    return 0


def snapshot_fact(instance: dg.DagsterInstance, lake: Lake, name: str) -> str | None:
    event = instance.get_latest_materialization_event(lake.key(SNAPSHOT))
    entry = event and event.asset_materialization and event.asset_materialization.metadata.get(name)
    return str(entry.value) if entry else None


def reload_sensor(settings: Settings, lake: Lake) -> dg.SensorDefinition:
    @dg.sensor(
        name="estate_reload_sensor",
        description="Has the webserver reload the `estate` location when assets or checks were discovered.",
        minimum_interval_seconds=settings.alerts.check_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        if (shape := snapshot_fact(context.instance, lake, "shape")) in (None, context.cursor):
            return dg.SkipReason("The estate has the shape that is loaded.")
        from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError

        url = urlsplit(os.environ.get(URL_VARIABLE) or settings.dagster_url or "http://127.0.0.1:3000")
        try:
            client = DagsterGraphQLClient(url.netloc + url.path, use_https=url.scheme == "https", timeout=50)
            outcome = client.reload_repository_location(ESTATE_LOCATION)
        except DagsterGraphQLClientError:
            return dg.SkipReason(f"The webserver at {url.geturl()} did not answer. Set dagster_url if it is elsewhere.")
        context.update_cursor(shape)
        return dg.SkipReason(
            f"Could not reload the estate: {outcome.message}" if outcome.message else "Reloaded the estate."
        )

    return sensor
