"""Puts the records of an estate's files into the local workspace, in tables that are shaped like the real ones."""

import json
from collections import defaultdict

from dq_platform.sources.tables import SOURCE_OF, SYSTEM_TABLES
from dq_platform_tests.support.estate import flattened
from dq_platform_tests.support.workspace.unity_catalog import EVENT_LOG

_IDS = "account_id STRING, workspace_id STRING"
_VERSION = "name STRING, tags MAP<STRING, STRING>, change_time TIMESTAMP, delete_time TIMESTAMP"
_SLICE = "period_start_time TIMESTAMP, period_end_time TIMESTAMP, result_state STRING"
_SKU = "sku_name STRING, cloud STRING, usage_unit STRING"
_PRICE = "`default` DECIMAL(38, 18)"
SCHEMAS = {
    "jobs": f"{_IDS}, job_id STRING, description STRING, {_VERSION}",
    "pipelines": f"""{_IDS}, pipeline_id STRING, configuration MAP<STRING, STRING>, {_VERSION},
        settings STRUCT<continuous BOOLEAN, development BOOLEAN>""",
    "job_run_timeline": f"""{_IDS}, job_id STRING, run_id STRING, {_SLICE}, termination_code STRING,
        trigger_type STRING, run_type STRING, run_name STRING, job_parameters MAP<STRING, STRING>,
        source_task_run_id STRING, root_task_run_id STRING""",
    "job_task_run_timeline": f"""{_IDS}, job_id STRING, run_id STRING, job_run_id STRING, task_key STRING, {_SLICE},
        termination_code STRING""",
    "pipeline_update_timeline": f"""{_IDS}, pipeline_id STRING, update_id STRING, update_type STRING, {_SLICE},
        request_id STRING, trigger_type STRING,
        trigger_details STRUCT<job_task STRUCT<job_id STRING, job_task_run_id STRING>>""",
    "usage": f"""{_IDS}, record_id STRING, record_type STRING, {_SKU}, usage_start_time TIMESTAMP, ingestion_date DATE,
        usage_quantity DECIMAL(38, 18),
        usage_metadata STRUCT<job_id STRING, job_run_id STRING, dlt_pipeline_id STRING, dlt_update_id STRING>""",
    "list_prices": f"""{_SKU}, currency_code STRING, price_start_time TIMESTAMP, price_end_time TIMESTAMP,
        pricing STRUCT<{_PRICE}, effective_list STRUCT<{_PRICE}>>""",
}
_FULL_NAMES = {name.partition(".")[2]: f"system.{name}" for name in SYSTEM_TABLES.values()}
_SYSTEM_EVENTS = f"{_IDS}, pipeline_id STRING, update_id STRING, " + (
    EVENT_LOG.replace("id STRING", "pipeline_event_id STRING", 1)
    .replace("timestamp TIMESTAMP", "event_time TIMESTAMP")
    .replace("details STRING", "details VARIANT")
)
EVENTS = "raw_pipeline_events"


def records_in(folder):
    return [
        {"table": file.stem} | json.loads(line) for file in folder.iterdir() for line in file.read_text().splitlines()
    ]


def publish_rows(workspace, *rows):
    tables = defaultdict(list)
    for row in flattened(rows):
        tables[row["table"]].append(row)
    for table, own in tables.items():
        workspace.add_rows(_FULL_NAMES[table], own, SCHEMAS[table])


def publish_events(workspace, via, *events):
    pipelines = defaultdict(list)
    for event in flattened(events):
        pipelines[event["origin"]["pipeline_id"]].append(event)
    for pipeline_id, own in pipelines.items():
        spec = workspace.pipelines.setdefault(pipeline_id, {"name": f"name_{pipeline_id}"})
        workspace.events[pipeline_id] += own
        if via == "tables":
            spec |= {"catalog": "main", "event_log": {"schema": "logs", "name": f"of_{pipeline_id.replace('-', '_')}"}}
            workspace.add_rows(f"main.logs.{spec['event_log']['name']}", own, EVENT_LOG)
    if via == "system_table":
        workspace.add_rows("system.lakeflow.pipeline_events", map(_system_event, flattened(events)), _SYSTEM_EVENTS)


def _system_event(event):
    origin, details = event["origin"], event["details"]
    return event | {
        "workspace_id": origin.get("org_id"),
        "pipeline_id": origin["pipeline_id"],
        "update_id": origin.get("update_id"),
        "pipeline_event_id": event["id"],
        "event_time": event["timestamp"],
        "details": json.loads(details) if isinstance(details, str) else details,
    }


def load(estate, *tables, sweep=False, reread=None):
    """The readings of these raw tables, in one list."""
    rereads = {SOURCE_OF[tables[0]]: reread} if reread else {}
    readings = estate.load(*tables, sweep=sweep, rereads=rereads)
    return [reading for table in tables for reading in readings[table]]


def stored(estate, table, columns="* EXCEPT (loaded_at)"):
    """In a form that compares regardless of order: a value for one column, else a tuple."""
    with estate.warehouse() as warehouse:
        rows = [tuple(row.values()) for row in warehouse.rows(f"SELECT {columns} FROM {table}")]
    return sorted((row if row[1:] else row[0] for row in rows), key=repr)


def version(estate, table):
    with estate.writing() as warehouse:
        return warehouse.engine.version(warehouse.catalog[table])
