"""What the simulated company has set up. The values are in estate.yaml."""

from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dq_platform.demo.clock import DAY, MINUTE

CATALOG = "retail"
PRODUCTION = "production"
_FIRST_MONDAY = 4 * DAY


class Schedule(Struct, frozen=True, forbid_unknown_fields=True):
    """Numbers the runs of a load, so that any run can be simulated without those before it."""

    every_minutes: int
    at_minute: int
    weekdays_only: bool = False  # for daily loads

    def time_of(self, run_number: int) -> int:
        period = run_number // 5 * 7 + run_number % 5 if self.weekdays_only else run_number
        return _FIRST_MONDAY + (period * self.every_minutes + self.at_minute) * MINUTE

    def last_run_number(self, instant: int) -> int:
        period = ((instant - _FIRST_MONDAY) // MINUTE - self.at_minute) // self.every_minutes
        return period // 7 * 5 + min(period % 7, 4) if self.weekdays_only else period


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    action: Literal["Warn", "Drop", "Fail"]
    column: str
    predicate: str
    rule_id: str | None = None  # None: declared in the pipeline, but never registered
    severity: str = "Medium"
    threshold: str = ""
    first_threshold: str | None = None  # gives the rule an earlier version
    rate: float = 0  # the healthy failure rate
    share_of_runs: float = 1  # the other runs have no failures


class Dataset(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kind: Literal["streaming", "cdc", "materialized"]
    table: str | None = None  # the copied table that a bronze dataset reads
    inputs: tuple[str, ...] = ()
    row_ratio: float = 1  # rows per row of the first input
    rules: tuple[Rule, ...] = ()


class Twist(Struct, frozen=True, forbid_unknown_fields=True):
    """How one run departs from a healthy one."""

    delay_minutes: int = 0
    volume: float = 1
    slowdown: float = 1
    failing_copy: str | None = None  # it cannot connect, and is rerun by hand
    broken_copy: str | None = None  # its mapping is wrong, and no one reruns it
    missing_table: str | None = None
    empty_table: str | None = None
    violated_rule: str | None = None
    rates: dict[str, float] = {}


class Plot(Struct, frozen=True, forbid_unknown_fields=True):
    """Twists for consecutive runs, which repeat into the past and the future."""

    first_run: int
    every_runs: int
    runs: tuple[Twist, ...]


class UseCase(Struct, frozen=True, forbid_unknown_fields=True):
    base_name: str
    product: str
    owner: str
    factory: str
    trigger_type: str
    schedule: Schedule
    weekly_pattern: tuple[float, float, float, float, float, float, float]
    source_type: str
    tables: dict[str, int]  # usual rows per run
    is_generic: bool = False  # one Copy activity in a ForEach loads every table
    environment: str = PRODUCTION
    workspace_id: str = ""
    steps: tuple[Literal["data_flow", "notebook", "job", "nested_job"], ...] = ()
    datasets: tuple[Dataset, ...] = ()
    plots: tuple[Plot, ...] = ()
    share_of_history: float = 1  # below 1, the use case went live later than the others
    replica: int = 1

    @property
    def suffix(self) -> str:
        return f"_{self.replica}" if self.replica > 1 else ""

    @property
    def name(self) -> str:
        return self.base_name + self.suffix

    @property
    def key(self) -> str:
        """Tells apart the environments of one use case."""
        return self.name if self.environment == PRODUCTION else f"{self.name}/{self.environment}"

    @property
    def lakeflow_name(self) -> str:
        return f"{self.name}_lakehouse"

    def qualify(self, dataset: str) -> str:
        """The full name of one of its datasets, or of another use case's `<use case>.<dataset>`."""
        schema, _, table = dataset.rpartition(".")
        return f"{CATALOG}.{schema or self.base_name}{self.suffix}.{table}"

    def label(self, table: str) -> str:
        """The name that ADF's logs give to one of its copied tables."""
        return f"{self.name}.{table}" if self.is_generic else table + self.suffix

    def twist(self, relative_run: int) -> Twist:
        for plot in self.plots:
            # Replicas are out of step, or all of them would fail on the same night.
            position = (relative_run - plot.first_run + 5 * (self.replica - 1)) % plot.every_runs
            if position < len(plot.runs):
                return plot.runs[position]
        return Twist()


def use_cases(size: int) -> list[UseCase]:
    return [_replicate(original, replica) for replica in range(1, size + 1) for original in _originals()]


def _replicate(original: UseCase, replica: int) -> UseCase:
    if replica == 1:
        return original
    schedule = replace(original.schedule, at_minute=original.schedule.at_minute + 7 * (replica - 1) % 60)
    return replace(original, replica=replica, product=f"{original.product} {replica}", schedule=schedule)


@cache
def _originals() -> list[UseCase]:
    return msgspec.yaml.decode(files("dq_platform.demo").joinpath("estate.yaml").read_bytes(), type=list[UseCase])
