"""The Lakeflow update of a load: rows move from bronze to gold, and meet the rules on the way."""

from functools import cache

from dq_platform.demo.clock import HOUR, SECOND
from dq_platform.demo.dice import Dice
from dq_platform.demo.estate import Dataset, Rule
from dq_platform.demo.simulation.load import Batch, Flow, Load, Update

DBUS_PER_HOUR = 14
ROWS_PER_SECOND = 2500
ROWS_PER_MICRO_BATCH = 150_000


@cache
def pipeline_id(pipeline_name: str) -> str:
    return Dice(pipeline_name).guid()


def run_update(load: Load, job_id: str, task_run_id: str, start: int) -> Update:
    ready_at = start + load.dice.duration(50)
    flows: dict[str, Flow] = {}
    for dataset in load.use_case.datasets:
        upstream = [flows[name] for name in dataset.inputs if name in flows]
        flows[dataset.name] = _run_flow(load, dataset, upstream, ready_at)
    end = max(flow.end for flow in flows.values()) + 3 * SECOND
    failed = next((name for name, flow in flows.items() if flow.status == "FAILED"), None)
    update = Update(
        run_id=load.dice.guid(),
        name=load.use_case.lakeflow_name,
        start=start,
        end=end,
        error=f"flow '{load.use_case.qualify(failed)}' failed an expectation check" if failed else None,
        pipeline_id=pipeline_id(load.use_case.lakeflow_name),
        job_id=job_id,
        task_run_id=task_run_id,
        flows=list(flows.values()),
        dbus=DBUS_PER_HOUR * (end - start) / HOUR,
    )
    load.updates.append(update)
    return update


def _run_flow(load: Load, dataset: Dataset, upstream: list[Flow], ready_at: int) -> Flow:
    start = max((flow.end for flow in upstream), default=ready_at) + SECOND
    if any(flow.status != "COMPLETED" for flow in upstream):
        return Flow(dataset, start, start, "SKIPPED")
    rows = load.rows[dataset.table] if dataset.table else round(upstream[0].rows_out * dataset.row_ratio)
    end = start + load.dice.duration((12 + rows / ROWS_PER_SECOND) * load.twist.slowdown)
    if any(rule.name == load.twist.violated_rule for rule in dataset.rules):
        return Flow(dataset, start, end, "FAILED")
    rates = {rule.name: _failure_rate(load, rule) for rule in dataset.rules}
    count = 1 if dataset.kind == "materialized" else 1 + rows // ROWS_PER_MICRO_BATCH
    batches = [_test_batch(load, dataset, (rows + index) // count, rates) for index in range(count)]
    return Flow(dataset, start, end, "COMPLETED", batches)


def _failure_rate(load: Load, rule: Rule) -> float:
    healthy = rule.rate if load.dice.random() < rule.share_of_runs else 0
    return load.twist.rates.get(rule.name, healthy)


def _test_batch(load: Load, dataset: Dataset, rows: int, rates: dict[str, float]) -> Batch:
    failures = {name: load.dice.failures(rows, rate, load.number) for name, rate in rates.items()}
    drops = sorted(failures[rule.name] for rule in dataset.rules if rule.action == "Drop")
    # Some rows break several rules, and are dropped only once.
    dropped = sum(drops) - sum(drops[:-1]) // 10
    return Batch(rows, dropped, failures)
