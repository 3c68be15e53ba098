"""The Databricks jobs of a load."""

from functools import cache

from dq_platform.demo.clock import HOUR, SECOND
from dq_platform.demo.dice import Dice
from dq_platform.demo.estate import UseCase
from dq_platform.demo.simulation.lakeflow import run_update
from dq_platform.demo.simulation.load import JobRun, Load, TaskRun

NOTEBOOK_DBUS_PER_HOUR = 6


def job_names(use_case: UseCase) -> list[str]:
    roles = ["refresh", "orchestrator"] if "nested_job" in use_case.steps else ["refresh"]
    return [f"{use_case.name}_{role}" for role in roles]


@cache
def job_id(job_name: str) -> str:
    return Dice(job_name).databricks_id()


def submit_notebook(load: Load, run_name: str, start: int) -> JobRun:
    run_id, one_time_job_id = load.dice.databricks_id(), load.dice.databricks_id()
    run = JobRun(run_id=run_id, name=run_name, start=start, job_id=one_time_job_id, run_type="SUBMIT_RUN")
    load.job_runs.append(run)
    _run_notebook(load, run, "notebook", seconds=180)
    return run


def run_refresh_job(load: Load, start: int) -> JobRun:
    run = _begin_job(load, f"{load.use_case.name}_refresh", start)
    task = _begin_task(load, run, "update_pipeline")
    update = run_update(load, run.job_id, task.run_id, task.start + 2 * SECOND)
    _end_task(run, task, update.end + 2 * SECOND, failed=update.error is not None)
    if not run.error:
        _run_notebook(load, run, "publish", seconds=20 + sum(load.rows.values()) / 8000)
    return run


def run_orchestrator_job(load: Load, start: int) -> JobRun:
    run = _begin_job(load, f"{load.use_case.name}_orchestrator", start)
    _run_notebook(load, run, "prepare", seconds=90)
    task = _begin_task(load, run, "run_refresh")
    nested = run_refresh_job(load, task.start + 2 * SECOND)
    nested.source_task_run_id = task.run_id
    _end_task(run, task, nested.end + 2 * SECOND, failed=nested.error is not None)
    return run


def _begin_job(load: Load, name: str, start: int) -> JobRun:
    run = JobRun(run_id=load.dice.databricks_id(), name=name, start=start, job_id=job_id(name))
    load.job_runs.append(run)
    return run


def _run_notebook(load: Load, run: JobRun, key: str, seconds: float) -> None:
    task = _begin_task(load, run, key)
    duration = load.dice.duration(seconds * load.twist.slowdown)
    task.dbus = NOTEBOOK_DBUS_PER_HOUR * duration / HOUR
    _end_task(run, task, task.start + duration, failed=False)


def _begin_task(load: Load, run: JobRun, key: str) -> TaskRun:
    task = TaskRun(run_id=load.dice.databricks_id(), name=key, start=max(run.start, run.end) + SECOND)
    run.tasks.append(task)
    return task


def _end_task(run: JobRun, task: TaskRun, end: int, failed: bool) -> None:
    task.end, run.end = end, end + SECOND
    if failed:
        run.error = task.error = f"Task {task.name} failed."
