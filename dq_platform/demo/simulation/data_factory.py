"""The ADF side of a load: a master pipeline copies the tables, and may then hand over to Databricks."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from dq_platform.demo.clock import MINUTE, SECOND, iso
from dq_platform.demo.simulation import databricks
from dq_platform.demo.simulation.load import Activity, JobRun, Load, PipelineRun

Step = Callable[[Load, PipelineRun], Activity]

RUNTIME = "AutoResolveIntegrationRuntime (West Europe)"
FILE_SOURCES = ("DelimitedTextSource", "JsonSource")
RERUN_AFTER = 150 * MINUTE
COPY_ROWS_PER_SECOND = 2500
PARALLEL_COPIES = 10
MAPPING_ERROR = (
    "ErrorCode=MappingColumnNameNotFoundInSourceFile,'Type=Microsoft.DataTransfer.Common.Shared.HybridDeliveryException,"
    "Message=Column 'payment_terms' specified in column mapping cannot be found in source data.,"
    "Source=Microsoft.DataTransfer.ClientLibrary,'"
)
COPY_ERROR = (
    "ErrorCode=SqlFailedToConnect,'Type=Microsoft.DataTransfer.Common.Shared.HybridDeliveryException,"
    "Message=Cannot connect to SQL Database. The server was not found or was not accessible.,"
    "Source=Microsoft.DataTransfer.Connectors.MSSQL,'"
)


def run_load(load: Load) -> None:
    use_case, dice = load.use_case, load.dice
    start = load.scheduled_at + load.twist.delay_minutes * MINUTE + dice.duration(0.7)
    trigger = {
        "Name": f"tr_{use_case.name}",
        "Id": f"0858{dice.getrandbits(80):025}CU21",
        "InvokedByType": use_case.trigger_type,
    }
    failing_table = load.twist.failing_copy
    first = _run_master(load, start, trigger, list(load.rows), failing_table)
    if failing_table:
        # A rerun from the failed activity skips the tables that are already copied.
        by_hand = {"Name": "Manual", "Id": dice.randbytes(16).hex(), "InvokedByType": "Manual"}
        rerun = _run_master(load, first.end + RERUN_AFTER, by_hand, [failing_table], failing_table=None)
        rerun.group_id = first.run_id


def _run_master(
    load: Load, start: int, predecessor: dict[str, str], tables: list[str], failing_table: str | None
) -> PipelineRun:
    use_case = load.use_case
    annotations = [f"use_case:{use_case.name}"]
    ingest: Step = partial(_for_each_table, tables=tables, failing_table=failing_table)
    if use_case.is_generic:
        ingest = partial(_copy_each_table, tables=tables)
    elif len(use_case.tables) == 1:
        annotations.append(f"table_name:{use_case.label(tables[0])}")
        ingest = partial(_copy, table=tables[0], fails=failing_table is not None)
    steps = [_lookup, ingest, *(_TRANSFORMATIONS[step] for step in use_case.steps)]
    return _run_pipeline(load, f"pl_{use_case.name}_master", start, predecessor, annotations, steps)


def _run_pipeline(
    load: Load, name: str, start: int, predecessor: dict[str, str], annotations: list[str], steps: Iterable[Step]
) -> PipelineRun:
    run_id = load.dice.guid()
    run = PipelineRun(
        run_id=run_id, name=name, start=start, group_id=run_id, predecessor=predecessor, annotations=annotations
    )
    load.pipeline_runs.append(run)
    run.end = start + load.dice.duration(3)
    for step in steps:
        activity = step(load, run)
        run.end = activity.end + load.dice.duration(1)
        if activity.error:
            run.error = f"Operation on target {activity.name} failed: {activity.error}"
            break
    return run


def _begin(load: Load, run: PipelineRun, name: str, activity_type: str, settings: dict[str, Any]) -> Activity:
    """Starts an activity where the pipeline has got to."""
    activity = Activity(run_id=load.dice.guid(), name=name, start=run.end, activity_type=activity_type, input=settings)
    run.activities.append(activity)
    return activity


def _lookup(load: Load, run: PipelineRun) -> Activity:
    query = f"SELECT watermark FROM etl.watermarks WHERE use_case = '{load.use_case.name}'"
    settings = {"source": {"type": "AzureSqlSource", "sqlReaderQuery": query}, "firstRowOnly": True}
    activity = _begin(load, run, "Get watermark", "Lookup", settings)
    activity.end = activity.start + load.dice.duration(6)
    activity.output = {"firstRow": {"watermark": _watermark(load)}, **_billing("PipelineActivity", "Hours")}
    return activity


def _for_each_table(load: Load, run: PipelineRun, tables: list[str], failing_table: str | None) -> Activity:
    loop = _begin(load, run, "For each table", "ForEach", {"ItemsCount": str(len(tables))})
    calls = [_execute_child(load, run, table, fails=table == failing_table) for table in tables]
    return _end_loop(loop, calls)


def _copy_each_table(load: Load, run: PipelineRun, tables: list[str]) -> Activity:
    """Every copy has the same name, so only its user property says which table it loads."""
    loop = _begin(load, run, "For each table", "ForEach", {"ItemsCount": str(len(tables))})
    copies: list[Activity] = []
    for table in tables:
        # A ForEach deals its items out to queues, and works through each queue in turn.
        run.end = (copies[-PARALLEL_COPIES].end if len(copies) >= PARALLEL_COPIES else loop.start) + SECOND
        copy = _copy(load, run, table, fails=False)
        copy.name, copy.user_properties = "Copy table", {"Table": load.use_case.label(table)}
        if table == load.twist.broken_copy:
            copy.output, copy.error, copy.error_code = {}, MAPPING_ERROR, "2200"
        copies.append(copy)
    return _end_loop(loop, copies)


def _end_loop(loop: Activity, inner: list[Activity]) -> Activity:
    loop.end = max(activity.end for activity in inner) + SECOND
    if any(activity.error for activity in inner):
        loop.error = "Activity failed because an inner activity failed"
    return loop


def _execute_child(load: Load, run: PipelineRun, table: str, fails: bool) -> Activity:
    name = f"pl_{load.use_case.name}_load_{table}"
    settings = {"pipeline": {"referenceName": name, "type": "PipelineReference"}, "waitOnCompletion": True}
    call = _begin(load, run, f"Load {table}", "ExecutePipeline", settings)
    caller = {
        "Name": call.name,
        "Id": call.run_id,
        "InvokedByType": "PipelineActivity",
        "PipelineName": run.name,
        "PipelineRunId": run.run_id,
    }
    steps = [partial(_copy, table=table, fails=fails)]
    child = _run_pipeline(load, name, call.start + SECOND, caller, [f"table_name:{load.use_case.label(table)}"], steps)
    call.end, call.error = child.end + SECOND, child.error
    call.output = {"pipelineName": name, "pipelineRunId": child.run_id}
    return call


def _copy(load: Load, run: PipelineRun, table: str, fails: bool) -> Activity:
    settings = _copy_input(load, table)
    if not fails:
        copy = _begin(load, run, f"Copy {table}", "Copy", settings)
        copy.end = copy.start + load.dice.duration(15 + load.rows[table] / COPY_ROWS_PER_SECOND)
        copy.output = _copy_output(load, copy, load.rows[table])
        return copy
    for retry_count in range(2):
        copy = _begin(load, run, f"Copy {table}", "Copy", settings)
        copy.end = copy.start + load.dice.duration(45)
        copy.retry_count, copy.error, copy.error_code = retry_count, COPY_ERROR, "2200"
        run.end = copy.end + 30 * SECOND
    return copy


def _copy_input(load: Load, table: str) -> dict[str, Any]:
    source: dict[str, Any] = {"type": load.use_case.source_type}
    if source["type"] in FILE_SOURCES:
        source["storeSettings"] = {"wildcardFolderPath": table, "modifiedDatetimeStart": _watermark(load)}
    elif source["type"] == "SapTableSource":
        source["rfcTableOptions"] = f"CHANGED_AT GT '{_watermark(load)}'"
    else:
        source["sqlReaderQuery"] = f"SELECT * FROM dbo.{table} WHERE modified_at > '{_watermark(load)}'"
    return {"source": source, "sink": {"type": "ParquetSink"}, "enableStaging": False}


def _copy_output(load: Load, copy: Activity, rows: int) -> dict[str, Any]:
    seconds = (copy.end - copy.start) // SECOND
    bytes_read = round(load.dice.around(rows * 210, 0.02))
    return {
        "dataRead": bytes_read,
        "dataWritten": bytes_read // 4,
        "filesWritten": 1,
        "rowsRead": rows,
        "rowsCopied": rows,
        "copyDuration": seconds,
        "throughput": round(bytes_read / 1024 / seconds, 3),
        "errors": [],
        "usedDataIntegrationUnits": 4,
        "executionDetails": [{"status": "Succeeded", "start": iso(copy.start), "duration": seconds}],
        **_billing("DataMovement", "DIUHours"),
    }


def _data_flow(load: Load, run: PipelineRun) -> Activity:
    table, rows = next(iter(load.rows.items()))
    settings = {"dataflow": {"referenceName": f"df_standardize_{table}", "type": "DataFlowReference"}}
    activity = _begin(load, run, f"Standardize {table}", "ExecuteDataFlow", settings)
    activity.end = activity.start + load.dice.duration(220 + rows / 1000)
    sink = {"rowsWritten": rows, "sources": {table: {"rowsRead": rows}}}
    activity.output = {"runStatus": {"metrics": {"standardized": sink}}, **_billing("executedataflow", "coreHour")}
    return activity


def _notebook(load: Load, run: PipelineRun) -> Activity:
    settings = {"notebookPath": f"/Shared/{load.use_case.name}/deduplicate"}
    activity = _begin(load, run, "Deduplicate", "DatabricksNotebook", settings)
    run_name = f"ADF_{load.use_case.factory}_{run.name}_{activity.name}_{run.run_id}"
    return _await(load, activity, databricks.submit_notebook(load, run_name, activity.start + 4 * SECOND))


def _job(load: Load, run: PipelineRun, launch: Callable[[Load, int], JobRun]) -> Activity:
    job_run = launch(load, run.end + 4 * SECOND)
    return _await(load, _begin(load, run, "Transform", "DatabricksJob", {"jobId": job_run.job_id}), job_run)


def _await(load: Load, activity: Activity, job_run: JobRun) -> Activity:
    workspace = load.use_case.workspace_id
    url = f"https://adb-{workspace}.1.azuredatabricks.net/?o={workspace}#job/{job_run.job_id}/run/{job_run.run_id}"
    activity.end = job_run.end + load.dice.duration(8)
    seconds = (activity.end - activity.start) // SECOND
    activity.output = {"runPageUrl": url, "executionDuration": seconds, **_billing("ExternalActivity", "Hours")}
    if job_run.error:
        activity.error_code = "3204"
        activity.error = (
            f"Databricks execution failed with error state: Failed, error message: {job_run.error} Run page url: {url}."
        )
    return activity


def _watermark(load: Load) -> str:
    return iso(load.scheduled_at - load.use_case.schedule.every_minutes * MINUTE)


def _billing(activity_type: str, unit: str) -> dict[str, Any]:
    billed = [{"meterType": "AzureIR", "duration": 0.0667, "unit": unit}]
    return {
        "effectiveIntegrationRuntime": RUNTIME,
        "billingReference": {"activityType": activity_type, "billableDuration": billed},
    }


_TRANSFORMATIONS: dict[str, Step] = {
    "data_flow": _data_flow,
    "notebook": _notebook,
    "job": partial(_job, launch=databricks.run_refresh_job),
    "nested_job": partial(_job, launch=databricks.run_orchestrator_job),
}
