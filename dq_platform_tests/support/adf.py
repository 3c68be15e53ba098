"""ADF diagnostic records."""

from dq_platform_tests.support.clock import stamp

RESOURCE = "/SUBSCRIPTIONS/S/RESOURCEGROUPS/G/PROVIDERS/MICROSOFT.DATAFACTORY/FACTORIES/"


def _record(category, status, start, end, factory, logged, properties, **fields):
    is_open = status in ("Queued", "InProgress")
    return {
        "Level": 4,
        "level": "Informational",
        "time": stamp(logged if logged is not None else start if is_open else end),
        "resourceId": RESOURCE + factory.upper(),
        "category": category,
        "status": status,
        "start": stamp(start),
        "end": "1601-01-01T00:00:00Z" if is_open else stamp(end),
        "properties": properties,
        **fields,
    }


def pipeline(
    run_id, status="Succeeded", *, name="load", start=0, end=None, factory="north", logged=None, parent=None,
    group=None, **properties,
):  # fmt: skip
    predecessor = {"InvokedByType": "PipelineActivity", "PipelineRunId": parent} if parent else {"Name": "nightly"}
    properties = {"Predecessors": [predecessor], "Annotations": [], **properties}
    end = start + 10 if end is None else end
    fields = {"runId": run_id, "pipelineName": name, "groupId": group or run_id}
    return _record("PipelineRuns", status, start, end, factory, logged, properties, **fields)


def activity(
    activity_id, run_id, status="Succeeded", *, kind="Copy", name=None, output=None, error="", retry=0, start=1,
    end=None, factory="north", **properties,
):  # fmt: skip
    properties = {"Output": output, "Error": {"errorCode": "2200" if error else "", "message": error}, **properties}
    fields = {"activityRunId": activity_id, "pipelineRunId": run_id, "activityType": kind, "activityRetryCount": retry}
    end = start + 5 if end is None else end
    return _record("ActivityRuns", status, start, end, factory, None, properties, activityName=name or kind, **fields)


def copy(activity_id, run_id, rows, status="Succeeded", **more):
    return activity(activity_id, run_id, status, output={"rowsRead": rows, "rowsCopied": rows}, **more)


def run_page(job_run_id, job_id="9", workspace="1"):
    return f"https://adb-{workspace}.3.azuredatabricks.net/?o={workspace}#job/{job_id}/run/{job_run_id}"


def notebook(activity_id, run_id, job_run_id, status="Succeeded", **more):
    output = {"runPageUrl": run_page(job_run_id)}
    return activity(activity_id, run_id, status, kind="DatabricksNotebook", output=output, **more)


def trigger(trigger_id, status="Succeeded", *, logged=0, start=0, name="nightly", **fields):
    return _record(
        "TriggerRuns", status, start, start, "north", logged, {}, triggerId=trigger_id, triggerName=name, **fields
    )


def window(run_id, status="Succeeded", *, firing=None, **more):
    """A run of a tumbling-window trigger."""
    caller = {"Id": firing or f"firing-{run_id}", "Name": "hourly", "InvokedByType": "TumblingWindowTrigger"}
    return pipeline(run_id, status, Predecessors=[caller], **more)
