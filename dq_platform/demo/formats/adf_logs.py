"""ADF diagnostic logs: one record per state change, in hourly blobs."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec.json import encode

from dq_platform.demo.clock import HOUR, SECOND, iso, to_datetime
from dq_platform.demo.formats import Record
from dq_platform.demo.simulation.load import Activity, Load, PipelineRun, Run

FOLDER = "adf"
SUBSCRIPTION = "00000000-0000-4000-a000-00000000de30"
FACTORIES = f"/SUBSCRIPTIONS/{SUBSCRIPTION}/RESOURCEGROUPS/RG-SIMULATED/PROVIDERS/MICROSOFT.DATAFACTORY/FACTORIES"
DELIVERY_DELAY = 20 * SECOND
NOT_ENDED = "1601-01-01T00:00:00Z"


def records(load: Load) -> Iterator[Record]:
    resource_id = f"{FACTORIES}/{load.use_case.factory}".upper()
    yield _trigger_record(load, resource_id)
    for run in load.pipeline_runs:
        yield from _pipeline_records(load, resource_id, run)
        for activity in run.activities:
            yield from _activity_records(resource_id, run, activity)


def _trigger_record(load: Load, resource_id: str) -> Record:
    run, trigger_type = load.pipeline_runs[0], load.use_case.trigger_type
    name, firing_id = run.predecessor["Name"], run.predecessor["Id"]
    times = {"TriggerTime": _time(run.start)}
    if trigger_type == "ScheduleTrigger":
        times["ScheduleTime"] = _time(load.scheduled_at)
    fields = {
        "correlationId": firing_id,
        "triggerId": firing_id,
        "groupId": firing_id,
        "triggerName": name,
        "triggerType": trigger_type,
        "triggerEvent": f"{trigger_type} - {_time(run.start)}",
        "start": _time(run.start),
        "properties": {
            "Parameters": times,
            "SystemParameters": {},
            "Message": "",
            "UserProperties": {},
            "Annotations": [],
            "TriggeredPipelines": {run.name: run.run_id},
        },
    }
    return _record(resource_id, "TriggerRuns", name, "Succeeded", run.start, fields)


def _pipeline_records(load: Load, resource_id: str, run: PipelineRun) -> Iterator[Record]:
    execution_start = run.activities[0].start
    properties: dict[str, Any] = {
        "Parameters": {"windowEnd": iso(load.scheduled_at)},
        "SystemParameters": {"PipelineRunRequestTime": iso(run.start, "+00:00")},
        "Predecessors": [run.predecessor],
        "UserProperties": {},
        "Annotations": run.annotations,
        "Message": None,
    }
    fields = {
        "correlationId": run.run_id,
        "runId": run.run_id,
        "groupId": run.group_id,
        "pipelineName": run.name,
        "start": _time(run.start),
        "end": NOT_ENDED,
        "properties": properties,
    }
    yield _record(resource_id, "PipelineRuns", run.name, "Queued", run.start, fields)

    properties["SystemParameters"] |= {
        "ExecutionStart": iso(execution_start),
        "TriggerId": run.predecessor["Id"],
        "SubscriptionId": SUBSCRIPTION,
    }
    properties["Message"] = ""
    yield _record(resource_id, "PipelineRuns", run.name, "InProgress", execution_start, fields)

    properties["Message"] = run.error or ""
    yield _last_record(resource_id, "PipelineRuns", run, fields)


def _activity_records(resource_id: str, run: PipelineRun, activity: Activity) -> Iterator[Record]:
    error = {"errorCode": "", "message": "", "failureType": "", "target": activity.name}
    properties: dict[str, Any] = {
        "Input": activity.input,
        "Output": None,
        "Error": error,
        "UserProperties": activity.user_properties,
        "Annotations": [],
    }
    fields = {
        "correlationId": run.run_id,
        "activityRunId": activity.run_id,
        "pipelineRunId": run.run_id,
        "pipelineName": run.name,
        "activityName": activity.name,
        "activityType": activity.activity_type,
        "start": _time(activity.start),
        "end": NOT_ENDED,
        "activityIterationCount": 1,
        "activityRetryCount": activity.retry_count,
        "recoveryStatus": "None",
        "billingResourceId": resource_id,
        "properties": properties,
    }
    yield _record(resource_id, "ActivityRuns", activity.name, "InProgress", activity.start, fields)

    properties["Output"] = activity.output
    error["details"] = ""
    if activity.error:
        error |= {"errorCode": activity.error_code, "message": activity.error, "failureType": "UserError"}
    if run.group_id != run.run_id:
        fields["recoveryStatus"] = "Run"
    yield _last_record(resource_id, "ActivityRuns", activity, fields)


def _last_record(resource_id: str, category: str, run: Run, fields: dict[str, Any]) -> Record:
    fields["end"] = _time(run.end)
    if run.error:
        fields["failureType"] = "UserError"
    return _record(resource_id, category, run.name, "Failed" if run.error else "Succeeded", run.end, fields)


def _record(resource_id: str, category: str, name: str, status: str, time: int, fields: dict[str, Any]) -> Record:
    common = {
        "Level": 4,
        "time": _time(time),
        "resourceId": resource_id,
        "category": category,
        "level": "Error" if status == "Failed" else "Informational",
        "operationName": f"{name} - {status}",
        "status": status,
        "location": "westeurope",
        "tags": '{"simulated":"true"}',
    }
    received_at = time + DELIVERY_DELAY
    return Record(received_at, _blob(resource_id, category, received_at // HOUR), encode(common | fields))


def _time(instant: int) -> str:
    return iso(instant, "0000Z")


@lru_cache(maxsize=1024)
def _blob(resource_id: str, category: str, hour: int) -> str:
    hour_folder = f"{to_datetime(hour * HOUR):y=%Y/m=%m/d=%d/h=%H}/m=00"
    return f"{FOLDER}/insights-logs-{category.lower()}/resourceId={resource_id}/{hour_folder}/PT1H.json"
