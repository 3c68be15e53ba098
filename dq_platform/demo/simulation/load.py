"""One scheduled load of a use case, and everything that ran for it."""

from typing import Any, Literal

from msgspec import Struct

from dq_platform.demo.dice import Dice
from dq_platform.demo.estate import Dataset, Twist, UseCase


class Run(Struct, kw_only=True):
    run_id: str
    name: str
    start: int
    end: int = 0
    error: str | None = None


class Activity(Run, kw_only=True):
    activity_type: str
    input: dict[str, Any]
    output: dict[str, Any] = {}
    user_properties: dict[str, str] = {}
    error_code: str = "ActionFailed"
    retry_count: int = 0


class PipelineRun(Run, kw_only=True):
    group_id: str
    predecessor: dict[str, str]
    annotations: list[str]
    activities: list[Activity] = []


class TaskRun(Run, kw_only=True):
    dbus: float = 0


class JobRun(Run, kw_only=True):
    job_id: str
    run_type: Literal["JOB_RUN", "SUBMIT_RUN"] = "JOB_RUN"
    source_task_run_id: str | None = None
    tasks: list[TaskRun] = []


class Batch(Struct):
    rows_in: int
    rows_dropped: int
    failures: dict[str, int]


class Flow(Struct):
    dataset: Dataset
    start: int
    end: int
    status: Literal["COMPLETED", "FAILED", "SKIPPED"]
    batches: list[Batch] = []

    @property
    def rows_out(self) -> int:
        return sum(batch.rows_in - batch.rows_dropped for batch in self.batches)


class Update(Run, kw_only=True):
    pipeline_id: str
    job_id: str
    task_run_id: str
    flows: list[Flow]
    dbus: float


class Load(Struct):
    use_case: UseCase
    number: int
    scheduled_at: int
    twist: Twist
    dice: Dice
    rows: dict[str, int]
    pipeline_runs: list[PipelineRun] = []
    job_runs: list[JobRun] = []
    updates: list[Update] = []
