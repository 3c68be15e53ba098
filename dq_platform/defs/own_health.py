"""Reports failures of dq_platform's own runs. It needs no warehouse, since that may be what failed."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import dagster as dg

from dq_platform.alerts import channels
from dq_platform.alerts.channels.message import Item, Message
from dq_platform.alerts.delivery.routing import matching_routes
from dq_platform.defs.resources import OWN_RUNS, Lake, report
from dq_platform.settings import Settings
from dq_platform.settings.alerts import LOG_ROUTE

KIND = "platform_failure"
# Who has been told is kept as an observation, which outlives the sensor's cursor.
TOLD = "source_health"
FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
_UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
# Other jobs may take long. If one of them hangs with the lock, the cycles behind it do too.
CYCLE_HANGS_AFTER = timedelta(hours=1)


def own_failure_sensor(job_names: Sequence[str], settings: Settings, lake: Lake) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{KIND}_sensor",
        description="Says once when one of dq_platform's own jobs fails or hangs, and once when it works again.",
        minimum_interval_seconds=settings.alerts.check_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        # For each job that is failing: the routes that know, each with the run that it was told of.
        before = _told(context.instance, lake)
        told = {job: dict(before.get(job, {})) for job in job_names}
        routes = {route.name: route for route in matching_routes(settings.alerts, kind=KIND, severity="High")}
        for job, knowing in told.items():
            if record := _telling_run(context.instance, job):
                run = record.dagster_run
                for name in list(knowing) if run.is_success else (routes.keys() or {LOG_ROUTE}) - knowing.keys():
                    if run.is_success and _is_before(context.instance, record, knowing[name]):
                        continue
                    message = _message(record, knowing.get(name, run.run_id), name, settings)
                    try:
                        if name in routes:
                            channels.send(routes[name], message, settings.alerts.timeout_seconds)
                    except channels.SendError as error:
                        context.log.error(f"Could not tell {name}, and will try again: {error}")
                        continue
                    context.log.warning(channels.as_text(message))
                    if knowing.pop(name, None) is None:
                        knowing[name] = run.run_id
        failing = {job: knowing for job, knowing in told.items() if knowing}
        changes = [dg.AssetObservation(lake.key(TOLD), metadata={"failing_jobs": failing})] if failing != before else []
        reason = f"Already reported as failing: {', '.join(failing)}." if failing else "No failure to report."
        return dg.SensorResult(asset_events=changes, skip_reason=reason)

    return sensor


def _telling_run(instance: dg.DagsterInstance, job: str) -> dg.RunRecord | None:
    """The latest run that has finished or hangs. One that was killed looks hung, until a later one finishes."""
    filters = [dg.RunsFilter(job_name=job, tags=OWN_RUNS, statuses=FINISHED)]
    if job == "cycle":
        long_ago = datetime.now(UTC) - CYCLE_HANGS_AFTER
        filters.append(dg.RunsFilter(job_name=job, tags=OWN_RUNS, statuses=_UNDER_WAY, created_before=long_ago))
    records = [record for runs in filters for record in instance.get_run_records(runs, limit=1)]
    return max(records, key=lambda record: record.storage_id, default=None)


def _is_before(instance: dg.DagsterInstance, record: dg.RunRecord, run_id: str) -> bool:
    """Cancelling a hung run uncovers the success before it, which is no recovery."""
    other = instance.get_run_record_by_id(run_id)
    return other is not None and record.storage_id < other.storage_id


def ping_heartbeat(settings: Settings, log: dg.DagsterLogManager) -> None:
    """A dead daemon is silent, so something outside must notice that the pings have stopped."""
    if settings.alerts.heartbeat_env:
        try:
            channels.ping(settings.alerts.heartbeat_env, settings.alerts.timeout_seconds)
        except channels.SendError as error:
            report(log, f"The heartbeat did not go through: {error}")


def _told(instance: dg.DagsterInstance, lake: Lake) -> dict[str, dict[str, str]]:
    for record in instance.fetch_observations(lake.key(TOLD), limit=1).records:
        entry = record.asset_observation and record.asset_observation.metadata.get("failing_jobs")
        if entry and isinstance(entry.value, dict):
            return entry.value
    return {}


def _message(record: dg.RunRecord, failed_run_id: str, route: str, settings: Settings) -> Message:
    run, ui = record.dagster_run, settings.dagster_url
    if run.is_success:
        state, detail = "works again", "Its last run succeeded."
    elif run.is_finished:
        state, detail = "is failing", "Alerts may be late until it is mended. The run's log has the cause."
    else:
        state, detail = "hangs", "A run has not finished in an hour, so alerts are late. Its log says where it stopped."
    headline = f"dq_platform's job {run.job_name} {state}"
    item = Item(
        incident_id=f"RUN-{failed_run_id[:8]}",
        kind=KIND,
        severity="High",
        status="Resolved" if run.is_success else "Open",
        headline=headline,
        detail=detail,
        since=datetime.fromtimestamp(record.end_time or record.create_timestamp.timestamp(), UTC),
        run_id=run.run_id,
        links={"Run": f"{ui}/runs/{run.run_id}"} if ui else {},
    )
    identity = hashlib.sha256(f"{route} {failed_run_id} {run.is_success}".encode()).hexdigest()[:24]
    event = "closed" if run.is_success else "opened"
    return Message(id=identity, event=event, title=headline, items=[item], time_zone=settings.time_zone)  # type: ignore[arg-type]
