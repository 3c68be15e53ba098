"""Databricks system tables, as JSON lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.json import encode

from dq_platform.demo.clock import DAY, HOUR, MINUTE, hourly_slices, iso, iso_date
from dq_platform.demo.dice import Dice
from dq_platform.demo.estate import UseCase
from dq_platform.demo.formats import Record
from dq_platform.demo.scenario import Scenario
from dq_platform.demo.simulation.databricks import job_id, job_names
from dq_platform.demo.simulation.lakeflow import pipeline_id
from dq_platform.demo.simulation.load import JobRun, Load, Run, TaskRun, Update

Row = dict[str, Any]

FOLDER = "system"
ACCOUNT_ID = "00000000-0000-4000-a000-00000000acc0"
SKU = "PREMIUM_JOBS_SERVERLESS_COMPUTE_EU_WEST"
TIMELINE_DELAY = MINUTE
BILLING_DELAYS = (2 * HOUR, 5 * HOUR)


def definitions(scenario: Scenario, use_cases: Iterable[UseCase]) -> Iterator[Record]:
    """The jobs, pipelines and prices that exist when the history starts."""
    due_at = scenario.history_start + 1
    set_up_at = iso(scenario.history_start - 90 * DAY)
    for use_case in (one for one in use_cases if one.workspace_id):
        common = {
            "workspace_id": use_case.workspace_id,
            "tags": {"use_case": use_case.name, "simulated": "true"},
            "change_time": set_up_at,
            "delete_time": None,
        }
        for name in job_names(use_case):
            yield _record(due_at, "jobs", {"job_id": job_id(name), "name": name, **common})
        pipeline = {
            "pipeline_id": pipeline_id(use_case.lakeflow_name),
            "pipeline_type": "ETL_PIPELINE",
            "name": use_case.lakeflow_name,
            "settings": {"development": False, "continuous": False, "serverless": True, "photon": True},
        }
        yield _record(due_at, "pipelines", pipeline | common)

    repriced_at = iso((scenario.created_at // DAY - 20) * DAY)
    for start, end, price in ((set_up_at, repriced_at, 0.47), (repriced_at, None, 0.5)):
        row = {
            "price_start_time": start,
            "price_end_time": end,
            "sku_name": SKU,
            "cloud": "AZURE",
            "currency_code": "USD",
            "usage_unit": "DBU",
            "pricing": {"default": price, "effective_list": {"default": price}},
        }
        yield _record(due_at, "list_prices", row)


def records(load: Load) -> Iterator[Record]:
    workspace_id = load.use_case.workspace_id
    dice = Dice(f"bills/{load.pipeline_runs[0].run_id}")
    for job_run in load.job_runs:
        yield from _job_records(workspace_id, job_run, dice)
    for update in load.updates:
        yield from _update_records(workspace_id, update, dice)


def _job_records(workspace_id: str, run: JobRun, dice: Dice) -> Iterator[Record]:
    job = {"workspace_id": workspace_id, "job_id": run.job_id}
    columns = {
        "run_id": run.run_id,
        "run_type": run.run_type,
        "run_name": run.name if run.run_type == "SUBMIT_RUN" else None,
        "trigger_type": "RUN_JOB_TASK" if run.source_task_run_id else "ONETIME",
        "source_task_run_id": run.source_task_run_id,
        "root_task_run_id": run.source_task_run_id,
    }
    yield from _timeline("job_run_timeline", run, job | columns, _job_outcome(run))
    for task in run.tasks:
        columns = {"run_id": task.run_id, "job_run_id": run.run_id, "parent_run_id": run.run_id, "task_key": task.name}
        yield from _timeline("job_task_run_timeline", task, job | columns, _job_outcome(task))
        if task.dbus:
            yield from _usage(workspace_id, task, "JOBS", {"job_id": run.job_id, "job_run_id": run.run_id}, dice)


def _job_outcome(run: Run) -> Row:
    if run.error:
        return {"result_state": "FAILED", "termination_code": "RUN_EXECUTION_ERROR"}
    return {"result_state": "SUCCEEDED", "termination_code": "SUCCESS"}


def _update_records(workspace_id: str, update: Update, dice: Dice) -> Iterator[Record]:
    columns = {
        "workspace_id": workspace_id,
        "pipeline_id": update.pipeline_id,
        "update_id": update.run_id,
        "update_type": "REFRESH",
        "request_id": update.run_id,
        "trigger_type": "JOB_TASK",
        "trigger_details": {"job_task": {"job_id": update.job_id, "job_task_run_id": update.task_run_id}},
    }
    outcome = {"result_state": "FAILED" if update.error else "COMPLETED"}
    yield from _timeline("pipeline_update_timeline", update, columns, outcome)
    metadata = {"dlt_pipeline_id": update.pipeline_id, "dlt_update_id": update.run_id}
    yield from _usage(workspace_id, update, "DLT", metadata, dice)


def _timeline(table: str, run: Run, columns: Row, outcome: Row) -> Iterator[Record]:
    for start, end in hourly_slices(run.start, run.end):
        state = outcome if end == run.end else dict.fromkeys(outcome)
        row = {**columns, "period_start_time": iso(start), "period_end_time": iso(end), **state}
        yield _record(end + TIMELINE_DELAY, table, row)


def _usage(workspace_id: str, run: TaskRun | Update, product: str, metadata: Row, dice: Dice) -> Iterator[Record]:
    for start, end in hourly_slices(run.start, run.end):
        hour = start - start % HOUR
        billed_at = hour + HOUR + dice.randrange(*BILLING_DELAYS)
        row = {
            "record_id": dice.guid(),
            "workspace_id": workspace_id,
            "sku_name": SKU,
            "cloud": "AZURE",
            "usage_start_time": iso(hour),
            "usage_end_time": iso(hour + HOUR),
            "usage_date": iso_date(hour),
            "usage_unit": "DBU",
            "usage_quantity": round(run.dbus * (end - start) / (run.end - run.start), 4),
            "usage_metadata": metadata,
            "record_type": "ORIGINAL",
            "ingestion_date": iso_date(billed_at),
            "billing_origin_product": product,
        }
        yield _record(billed_at, "usage", row)


def _record(due_at: int, table: str, row: Row) -> Record:
    return Record(due_at, f"{FOLDER}/{table}.jsonl", encode({"account_id": ACCOUNT_ID, **row}))
