from datetime import date

import pytest

from dq_platform.publish.cockpit.content import Bounds, collect
from dq_platform_tests.publish.cockpit.lakes import rows_of, store
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, MONDAY, moment
from dq_platform_tests.support.lakeflow import Update, measured, rule, series, violation

NOW = moment(100 * DAY)


@pytest.fixture
def collected(estate):
    def collected(*records, **bounds):
        if records:
            estate.add(*records)
            estate.refresh()
        with estate.warehouse() as warehouse:
            return collect(warehouse, NOW, Bounds(**bounds))

    return collected


def values(content, table, columns):
    return sorted(tuple(row[column] for column in columns.split()) for row in rows_of(content, table))


def day(number):
    return (MONDAY.date() - date(1970, 1, 1)).days + number


def result(days, version=1, **more):
    return {
        "rule_id": "R1",
        "test_type": "Expectation",
        "executed_at": moment(days * DAY),
        "rows_tested": 10,
        "rule_version": version,
        **more,
    }


def test_a_day_sums_its_results_and_keeps_its_worst_run(estate, collected):
    estate.register(rule(threshold="5%"))

    content = collected(series(10, 90, 20))

    assert values(content, "rule_days", "results rows_tested rows_failed worst_rate over_threshold") == [
        (3, 3000, 120, 0.09, 1)
    ]
    assert values(content, "rules", "rule_id failure_rate is_over") == [("R1", 0.02, False)]


@pytest.mark.parametrize(("threshold", "tested", "is_over"), [(0.33333333, 3, True), (0.25, 4, False)])
def test_a_rate_that_is_shown_as_its_threshold_may_still_be_over_it(estate, collected, threshold, tested, is_over):
    estate.register(rule(threshold=threshold))

    content = collected(measured(1, 1, tested))

    assert values(content, "rules", "failure_rate is_over is_tolerated") == [(threshold, is_over, not is_over)]
    assert values(content, "rule_days", "over_threshold") == [(int(is_over),)]


def test_a_rule_that_stopped_its_flow_has_unknown_counts_and_not_zero(collected):
    content = collected(Update().define({"positive": "FAIL"}).fail(violation("positive")))

    assert values(content, "rule_days", "rows_tested rows_failed failed_early") == [(None, None, 1)]
    assert values(content, "product_days", "rows_tested list_cost") == [(None, None)]


def test_a_pipeline_counts_once_in_each_of_its_products_however_many_rules_it_has(estate, collected):
    products = {"a": "Sales", "b": "Sales", "c": "Finance"}
    estate.register(*(rule(name, name, data_product=product) for name, product in products.items()))
    counts = dict.fromkeys(products, (90, 10))
    update = Update().define(dict.fromkeys(products, "ALLOW")).batch(counts, output=100).complete()

    content = collected(update, system.usage("x", 4, dlt_update_id="u1"), system.price(0.5))

    assert values(content, "product_days", "data_product rows_tested rows_loaded timed_runs list_cost") == [
        ("Finance", 100, 100, 1, 2.0),
        ("Sales", 200, 100, 1, 2.0),
    ]


def test_a_day_is_one_of_the_reporting_time_zone(estate, collected):
    estate.configure(time_zone="Asia/Tokyo")

    content = collected(measured(1, 5, at=20 * HOUR))

    assert values(content, "rule_days", "day") == [(day(1),)] == [(content["lastDay"],)]


def test_old_results_become_weeks_that_lose_no_row_and_split_at_a_new_version(estate, collected):
    store(estate, dq_test_history=[result(days, version=1 + (days >= 3)) for days in range(70)])

    content = collected(rule_days=60)

    points = values(content, "rule_days", "day rule_version rows_tested")
    assert points[:3] == [(day(0), 1, 30), (day(0), 2, 40), (day(7), 2, 70)]
    assert points[-14:] == [(day(number), 2, 10) for number in range(56, 70)]
    assert sum(rows for *_, rows in points) == 700


def test_a_history_that_is_cut_keeps_whole_days_and_says_so(estate, collected):
    store(estate, dq_test_history=[result(days, data_product=name) for days in range(5) for name in "ab"])

    content = collected(product_days=5)

    assert values(content, "product_days", "day") == [(day(3),), (day(3),), (day(4),), (day(4),)]
    assert content["tables"]["product_days"]["isCut"]


def test_a_record_from_the_far_future_does_not_move_the_window(estate, collected):
    store(estate, dq_test_history=[result(1), result(5000)])

    assert values(collected(), "rule_days", "day") == [(day(1),)]


def test_the_most_severe_open_incidents_are_kept_and_the_rest_are_counted(estate, collected):
    states = [("Low", "Open"), ("Critical", "Resolved"), ("High", "Acknowledged"), ("Medium", "Open")]
    store(estate, dq_incidents=[{"incident_id": one, "severity": one, "status": status} for one, status in states])

    content = collected(incidents=2)

    assert [row["severity"] for row in rows_of(content, "incidents")] == ["High", "Medium"]
    assert content["tables"]["incidents"]["total"] == 3


def test_a_large_problem_crowds_out_no_other_and_outlives_its_leader_as_one(estate, collected):
    incidents = [
        {"incident_id": "outage", "severity": "Critical"},
        *({"incident_id": f"down{n}", "severity": "Critical", "caused_by": "outage"} for n in range(5)),
        {"incident_id": "small", "severity": "Low"},
        {"incident_id": "chance", "severity": "High", "is_noise": True},
        {"incident_id": "mended", "status": "Resolved"},
        *({"incident_id": name, "severity": name, "caused_by": "mended"} for name in ("Low", "High")),
    ]
    store(estate, dq_incidents=[{"status": "Open", "caused_by": None, "is_noise": False} | one for one in incidents])

    rows = rows_of(collected(incidents=4), "incidents")

    shown = [(row["incident_id"], row["problem_id"], row["consequence_count"]) for row in rows]
    assert shown == [("outage", "outage", 5), ("High", "mended", 1), ("small", "small", 0), ("chance", "chance", 0)]
    assert rows[0]["open_problems"] == 3


def test_a_busy_pipeline_crowds_out_neither_a_rare_one_nor_its_own_failed_and_slow_runs(collected):
    usual = [adf.pipeline(f"busy{number}", start=DAY + number * HOUR) for number in range(20)]
    odd = [adf.pipeline("failed", "Failed"), adf.pipeline("slow", end=500), adf.pipeline("rare", name="nightly")]

    content = collected(usual, odd, runs=6)

    assert {"busy19", "failed", "slow", "rare"} <= {row["root_run_id"] for row in rows_of(content, "runs")}


def test_the_run_behind_an_open_incident_is_kept_however_old_it_is(estate, collected):
    estate.register(rule(threshold="1%"))
    later = adf.pipeline("later", start=60 * DAY)

    content = collected(measured(1, 500), later)

    assert values(content, "runs", "root_run_id") == [("later",), ("u1",)]


def test_a_run_with_too_many_steps_keeps_the_failed_and_the_longest(collected):
    copies = [adf.activity(f"a{n}", "r1", name=f"copy {n}", start=1, end=2 + n) for n in range(6)]
    failed = adf.activity("bad", "r1", "Failed", name="broken", start=1, end=1.1)

    content = collected(adf.pipeline("r1"), copies, failed, steps_per_run=3)

    assert values(content, "steps", "step_name steps_in_run") == [("broken", 8), ("copy 5", 8), ("load", 8)]


def test_an_incident_leads_to_its_own_factorys_run(estate, collected):
    run = {"run_id": "r1", "started_at": moment(0)}
    incident = {"incident_id": "1", "status": "Open", "run_id": "r1", "last_detected_at": moment(0)}
    runs = [run | {"root_key": f"{factory}/r1", "run_url": factory} for factory in ("north", "south")]
    store(estate, etl_audit=runs, dq_incidents=[incident | {"run_url": "south"}])

    assert values(collected(), "incidents", "root_key") == [("south/r1",)]
