from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise

import pytest
import sqlglot

from dq_platform.demo import STORIES
from dq_platform.demo.clock import DAY, HOUR, to_datetime, to_instant
from dq_platform.demo.estate import Twist, use_cases
from dq_platform.demo.feed import FORMATS, LONGEST_AFTERMATH
from dq_platform.demo.scenario import Scenario
from dq_platform.demo.simulation.schedule import simulate_loads

USE_CASES = {use_case.key: use_case for use_case in use_cases(1)}
MONDAY = to_instant(datetime(2027, 3, 8, tzinfo=UTC))


@pytest.fixture(params=[0.1, 29.6, 51.6, 143.9, 160], ids="created {} hours into the week".format)
def scenario(request):
    return Scenario(
        seed=round(request.param), size=1, days=42, created_at=MONDAY + int(request.param * HOUR), sources=()
    )


def loads(scenario, use_case, days_ahead=0):
    until = scenario.created_at + days_ahead * DAY
    simulated = simulate_loads(scenario, USE_CASES[use_case], scenario.history_start, until)
    return [load for load in simulated if load.pipeline_runs[0].end <= until]


def completed_flows(history):
    for load in history:
        for flow in (flow for update in load.updates for flow in update.flows):
            if flow.status == "COMPLETED":
                yield load, flow, sum(batch.rows_in for batch in flow.batches)


def failure_rates(history):
    rates = defaultdict(list)
    for _, flow, rows in completed_flows(history):
        for rule in flow.dataset.rules:
            rates[rule].append(sum(batch.failures[rule.name] for batch in flow.batches) / rows)
    return rates


def test_the_warning_rate_is_rising_now_and_has_recovered_once(scenario):
    [rates] = [rates for rule, rates in failure_rates(loads(scenario, "customers")).items() if rule.rule_id == "DQ-102"]

    assert all(earlier < later for earlier, later in pairwise(rates[-6:]))
    assert rates[-1] > 0.03
    assert any(earlier > 0.03 > later for earlier, later in pairwise(rates))


def test_the_fail_rule_is_stopping_everything_above_it_now_and_has_recovered_once(scenario):
    *earlier, last = loads(scenario, "finance")

    statuses = {flow.dataset.name: flow.status for flow in last.updates[0].flows}

    assert (statuses["silver_invoices"], statuses["gold_open_items"]) == ("FAILED", "SKIPPED")
    assert statuses["silver_payments"] == "COMPLETED"
    assert all(run.error for run in [*last.updates, *last.job_runs, last.pipeline_runs[0]])
    assert any(one.updates[0].error and not following.updates[0].error for one, following in pairwise(earlier))


def test_a_recent_copy_failed_and_its_rerun_succeeded(scenario):
    [load] = [load for load in loads(scenario, "sales")[-7:] if load.pipeline_runs[0].error]

    failed, rerun = [run for run in load.pipeline_runs if run.name == "pl_sales_master"]

    assert (rerun.error, rerun.group_id) == (None, failed.run_id)


def test_the_hourly_load_is_late_now_and_catches_up(scenario):
    history = loads(scenario, "inventory", days_ahead=1)
    starts = [load.pipeline_runs[0].start for load in history]

    assert scenario.created_at - max(start for start in starts if start <= scenario.created_at) > 2.9 * HOUR
    assert starts == sorted(starts)
    assert starts[-1] - history[-1].scheduled_at < HOUR / 60


def test_the_last_sales_load_is_green_with_a_third_of_the_rows(scenario):
    history = loads(scenario, "sales")

    assert not any(run.error for run in history[-1].pipeline_runs)
    assert history[-1].rows["order_lines"] / history[-8].rows["order_lines"] == pytest.approx(1 / 3, rel=0.2)


def test_one_rule_fails_in_two_products_within_a_day(scenario):
    first, second = sorted(
        load.scheduled_at
        for use_case in ("customers", "sales")
        for load, flow, rows in completed_flows(loads(scenario, use_case))
        if flow.rows_out < 0.99 * rows
    )

    assert second - first < 23 * HOUR


def test_a_slow_run_costs_far_more_than_any_other(scenario):
    *_, second, dearest = sorted(load.updates[0].dbus for load in loads(scenario, "sales"))

    assert dearest > 1.2 * second


def test_the_generic_load_is_green_though_one_table_is_missing_and_one_empty_and_it_fails_only_in_dev(scenario):
    history = loads(scenario, "erp")
    [run], [dev_run] = history[-1].pipeline_runs, loads(scenario, "erp/dev")[-1].pipeline_runs

    copied = {one.user_properties["Table"]: one.output["rowsCopied"] for one in run.activities if one.user_properties}

    assert not any(run.error for load in history for run in load.pipeline_runs)
    assert (len(history[0].rows), len(copied), "erp.exchange_rates" in copied) == (50, 49, False)
    assert [table for table, rows in copied.items() if not rows] == ["erp.supplier_prices"]
    assert [one.user_properties for one in dev_run.activities if one.error] == [{}, {"Table": "erp.suppliers"}]


def test_the_weekday_load_rests_at_weekends(scenario):
    assert {to_datetime(load.scheduled_at).weekday() for load in loads(scenario, "finance")} == {0, 1, 2, 3, 4}


def test_stories_recur(scenario):
    history = loads(scenario, "finance", days_ahead=60)

    assert sum(bool(load.updates[0].error) for load in history if load.scheduled_at > scenario.created_at) >= 4


@pytest.mark.parametrize("use_case", USE_CASES)
def test_a_load_outside_the_stories_breaks_no_limit(use_case):
    scenario = Scenario(seed=1, size=1, days=42, created_at=MONDAY, sources=())
    healthy = [load for load in loads(scenario, use_case) if load.twist == Twist()]

    assert not any(run.error for load in healthy for run in load.pipeline_runs)
    assert all(flow.rows_out > 0.995 * rows for _, flow, rows in completed_flows(healthy))
    for rule, rates in failure_rates(healthy).items():
        if rule.threshold:
            assert max(rates) < float(rule.threshold.rstrip("%")) / 100
    for rule, rates in failure_rates(loads(scenario, use_case)).items():
        if rule.action == "Warn" and rule.rule_id != "DQ-102":
            assert not any(a < b < c < d for a, b, c, d in zip(*(rates[i:] for i in range(4)), strict=False))


@pytest.mark.parametrize("use_case", USE_CASES)
def test_every_record_is_due_within_the_period_that_advancing_looks_back_on(use_case):
    scenario = Scenario(seed=1, size=1, days=14, created_at=MONDAY, sources=())
    history = loads(scenario, use_case, days_ahead=1)

    for load in [history[0], *(load for load in history if load.twist != Twist())]:
        delays = [record.due_at - load.scheduled_at for records in FORMATS.values() for record in records(load)]
        assert 0 < min(delays) <= max(delays) < LONGEST_AFTERMATH - HOUR


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.title)
def test_a_story_queries_a_contract_table(story):
    [table] = sqlglot.parse_one(story.query, dialect="databricks").find_all(sqlglot.exp.Table)

    assert table.name in {"adf_activity_runs", "adf_pipeline_runs", "dq_test_history", "end_to_end_runs", "etl_audit"}
