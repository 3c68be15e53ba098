from dq_platform_tests.sql.records import pipeline_settings
from dq_platform_tests.support import system
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import ORDERS, Update, rule, violation


def warned(update_id, at=0, **more):
    return Update(update_id, at=at, **more).define({"positive": "ALLOW"}).batch({"positive": (9, 1)}).complete()


def test_repeated_events_count_once_and_timings_after_the_end_change_nothing(estate):
    update = Update().define({"a": "DROP"}).batch({"a": (8, 2)}, output=8, dropped=2).status("COMPLETED", at=5)
    update.event("flow_progress", {"metrics": {"executor_time_ms": 3}}, flow_name=ORDERS)
    update.status("RUNNING", "pipelines.flowTimeMetrics.missingFlowName")
    estate.add(update, update)

    assert estate.values("dq_flow_result", "execution_status executed_at rows_output rows_dropped") == [
        ("Completed", moment(5), 8, 2)
    ]


def test_a_flow_without_a_last_status_takes_its_updates_end(estate):
    estate.add([Update(state).define().status("RUNNING").end(state) for state in ("CANCELED", "COMPLETED", "FAILED")])

    assert estate.values("dq_flow_result", "execution_status") == ["Cancelled", "Completed", "Failed"]


def test_dry_runs_have_no_flows_and_maintenance_has_no_rows_at_all(estate):
    estate.add(
        Update("dry", validate_only=True).define({"a": "DROP"}).complete(),
        Update("explore", explore_only=True).define({"a": "DROP"}).complete(),
        Update("upkeep").end("FAILED", maintenance_id="m1"),
    )

    assert estate.values("dq_update_result", "run_id validate_only") == [("dry", True)]
    assert estate.rows("dq_test_history") == []


def test_a_failed_update_that_no_rule_explains_has_a_row_of_its_own(estate):
    estate.add(
        Update("u1").end("FAILED", error="Table not found"), Update("u2").define({"a": "FAIL"}).fail(violation("a"))
    )

    assert estate.values("dq_test_history", "test_type test_status") == [
        ("Update", "Error"),
        ("Expectation", "Failed Early"),
    ]
    assert "Table not found" in estate.values("dq_test_history", "message")[0]


def test_one_row_of_a_flow_run_carries_its_dropped_rows(estate):
    rules = {"a": "ALLOW", "b": "DROP", "c": "DROP"}
    estate.add(Update().define(rules).batch({"a": (1, 9), "b": (7, 3), "c": (8, 2)}, dropped=4).complete())

    assert estate.values("dq_test_history", "rows_dropped") == [None, 4, None]


def test_bare_names_are_qualified_so_that_a_migration_keeps_the_series(estate):
    legacy = Update("u1", config={"schema": None, "target": "sales"}).define({"positive": "ALLOW"}, "orders")
    estate.add(legacy.batch({"positive": (9, 1)}, "orders").complete("orders"), warned("u2"))

    old, new = estate.rows("dq_expectation_result")

    assert (old["flow_name"], old["dataset_name"]) == ("orders", ORDERS)
    assert old["rule_id"] == new["rule_id"]


def test_a_views_rule_is_measured_by_the_flow_that_reads_it(estate):
    update = Update().define({"a": "DROP"}, "clean", kind="VIEW").define({"a": "ALLOW"})
    estate.add(update.batch({"a": (9, 1)}, on="clean").batch({"a": (9, 0)}).complete())

    assert estate.values("dq_expectation_result", "flow_name dataset_name quality_status") == [
        (ORDERS, "clean", "Filtered"),
        (ORDERS, ORDERS, "Passed"),
    ]


def test_each_hour_of_a_continuous_update_is_a_run(estate):
    update = Update(config={"continuous": True}).define({"a": "ALLOW"})
    update.batch({"a": (9, 1)}, at=10).batch({"a": (5, 0)}, at=50).batch({"a": (3, 0)}, at=HOUR + 5)
    estate.add(update)

    assert estate.values("dq_expectation_result", "window_start executed_at rows_tested metric_completeness") == [
        (moment(0), moment(50), 15, "Complete"),
        (moment(HOUR), moment(HOUR + 5), 3, "Partial"),
    ]


def test_a_violation_in_a_continuous_update_marks_only_its_own_hour(estate):
    update = Update(config={"continuous": True}).define({"a": "FAIL"}).batch({"a": (9, 0)})
    estate.add(update.status("RUNNING", at=HOUR).fail(violation("a")))

    assert estate.values("dq_test_history", "test_status") == ["Passed", "Failed Early"]


def test_a_result_carries_the_rule_version_in_force_when_it_ran(estate):
    estate.register(
        rule(rule_version=1, owner="first", valid_from="2026-11-03"),
        rule(rule_version=2, owner="second", valid_from="2026-11-05"),
    )
    estate.add(warned("u1"), warned("u2", at=2 * DAY), warned("u3", at=3 * DAY))

    assert estate.values("dq_expectation_result", "rule_version owner_name") == [
        (1, "first"),
        (1, "first"),
        (2, "second"),
    ]


def test_a_new_rule_reaches_old_results_and_an_edit_does_not(estate):
    estate.add(warned("u1"))
    assert estate.values("dq_expectation_result", "rule_id")[0].startswith("AUTO-")

    estate.register(rule(owner="first"))
    assert estate.values("dq_expectation_result", "rule_id owner_name") == [("R1", "first")]

    estate.register(rule(owner="second"))
    assert estate.values("dq_expectation_result", "rule_version owner_name") == [(1, "first")]


def test_the_most_specific_rule_wins_and_datasets_match_on_whole_parts(estate):
    estate.register(
        rule("ANY", dataset="orders"),
        rule("PART", dataset="les.orders"),
        rule("P2", dataset="Sales.Orders", pipeline_name="name_p2"),
    )
    estate.add(warned("u1"), warned("u2", pipeline="p2"))

    assert estate.values("dq_expectation_result", "rule_id") == ["ANY", "P2"]


def test_the_action_comes_from_the_log_and_only_else_from_the_registry(estate):
    estate.register(rule(action="Drop"))
    estate.add(warned("u1"), Update("u2").batch({"positive": (9, 1)}).complete())

    assert estate.values("dq_expectation_result", "quality_status") == ["Warning", "Filtered"]


def test_a_stream_is_known_by_its_settings_its_job_or_its_hours_of_counts(estate):
    def counting(update_id, hours):
        return Update(update_id).batch(at=1).batch(at=1 + hours * HOUR)

    estate.add(
        [Update("before settings", pipeline="p2"), Update("settings", pipeline="p2", at=DAY)],
        [Update(update_id) for update_id in ("job", "job's retry", "nightly job")],
        [counting("long", 7), counting("long, failed", 7).fail(), counting("long, completed", 7).complete()],
        counting("six hours", 6).status("RUNNING", at=DAY),
    )
    assert estate.values("dq_update_result", "run_id", "is_continuous") == ["long", "long, failed"]

    estate.add(
        [pipeline_settings("p2", continuous=False), pipeline_settings("p2", continuous=True, changed=HOUR)],
        system.update("settings, no log", None, start=DAY) | {"pipeline_id": "p2"},
        [system.job_run("7", None, trigger_type="CONTINUOUS_RESTART"), system.task_run("70", "7", None)],
        [system.update("job", "FAILED", task="70"), system.update("job's retry", None, request="job")],
        [system.job_run("8", None, trigger_type="CRON"), system.update("nightly job", None, task="8")],
        [system.job_run("8", None, trigger_type="CONTINUOUS", workspace="2"), system.update("job, no log", task="7")],
    )
    logged = ["job", "job's retry", "long", "long, failed", "settings"]
    assert estate.values("dq_update_result", "run_id", "is_continuous") == logged
    runs = estate.values("run_nodes", "run_id", "is_continuous")
    assert set(runs) == {*logged, "7", "8", "job, no log", "settings, no log"}


def test_a_flows_failure_stands_until_a_later_try_completes(estate):
    def retried(update_id, error):
        return Update(update_id).define({"a": "FAIL"}).status("FAILED", error=error, at=5).status("RUNNING")

    estate.add(
        retried("1", violation("a")).status("STOPPED").end("CANCELED"),
        retried("2", violation("a")),
        retried("3", violation("a")).batch({"a": (1, 0)}).complete(),
        retried("4", "Topic not found").status("STOPPED").end("CANCELED"),
        Update("5").define({"a": "FAIL"}).status("RUNNING").end("FAILED"),
        Update("6").define({"a": "FAIL"}).status("RUNNING").end("FAILED", error=violation("a"), at=7),
    )

    assert estate.values("dq_flow_result", "execution_status failed_at violation_dataset") == [
        ("Cancelled", moment(5), ORDERS),
        ("Running", moment(5), ORDERS),
        ("Completed", moment(5), None),
        ("Cancelled", moment(5), None),
        ("Failed", None, None),
        ("Failed", moment(7), ORDERS),
    ]
    assert estate.values("dq_flow_result", "run_id", "error_message IS NOT NULL") == ["1", "2", "4", "6"]
    assert estate.values("dq_expectation_result", "run_id", "quality_status = 'Failed Early'") == ["1", "2", "6"]


def test_a_streams_hour_is_completed_only_if_it_ran_and_got_over_its_failure(estate):
    update = Update(config={"continuous": True}).define({"a": "FAIL"}).status("QUEUED")
    update.status("FAILED", error=violation("a"), at=HOUR).status("RUNNING")
    for hour in (2, 3):
        update.status("FAILED", error=violation("a"), at=hour * HOUR).batch({"a": (1, 0)})
    estate.add(update)

    assert estate.values("dq_expectation_result", "execution_status quality_status") == [
        ("Skipped", "Unknown"),
        ("Failed", "Failed Early"),
        ("Completed", "Passed"),
        ("Running", "Passed"),
    ]
