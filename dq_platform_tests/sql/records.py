"""Rarer shapes of records, made from the usual ones."""

import json

from dq_platform_tests.support import adf, system

_COLUMNS = "resourceId status runId pipelineName pipelineRunId activityRunId activityName activityType"


def as_log_analytics(record):
    """The row has no retry count, rerun group or recovery status, and its start is cut to the second."""
    row = {name[0].upper() + name[1:]: record[name] for name in _COLUMNS.split() if name in record}
    row |= {name: json.dumps(value) for name, value in record["properties"].items()}
    times = {"TimeGenerated": record["time"], "Start": record["start"][:19] + "Z", "End": record["end"]}
    # The estate files a record by its key `category`.
    return row | times | {"Category": record["category"], "category": None}


def web_call(activity_id, run_id, answer, host="adb-1.3.azuredatabricks.net", **more):
    """A Web activity that starts an update or a job run."""
    path = "2.0/pipelines/p1/updates" if "update_id" in answer else "2.1/jobs/run-now"
    request = {"url": f"https://{host}/api/{path}", "method": "POST"}
    return adf.activity(activity_id, run_id, kind="WebActivity", output=answer, Input=request, **more)


def pipeline_settings(pipeline_id, *, continuous, **more):
    return system.pipeline(pipeline_id, **more) | {"pipeline_id": pipeline_id, "settings": {"continuous": continuous}}
