from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import DAY, HOUR, minutes_from_now
from dq_platform_tests.support.lakeflow import ORDERS, Update, measured, rule, series, violation


def hours(estate, kind):
    """Each finding's run, with the hour of the run that proved it over."""
    found = sorted(estate.values(kind, "detected_at run_id recovered_at"))
    return [(run_id, recovered_at and recovered_at.hour) for _, run_id, recovered_at in found]


def test_three_rises_in_a_row_are_a_finding_and_so_is_each_further_one(estate):
    estate.add(series(10, 14, 21, 30, 45))

    assert sorted(estate.values("warning_rate_rising", "run_id evidence is_noise")) == [
        ("u4", "1.0 % -> 1.4 % -> 2.1 % -> 3.0 % over four runs", False),
        ("u5", "1.4 % -> 2.1 % -> 3.0 % -> 4.5 % over four runs", False),
    ]


def test_a_rise_skips_unmeasured_runs_but_not_a_plateau_and_concerns_only_warn_rules(estate):
    crashed = Update("u3", at=3 * HOUR).define({"positive": "ALLOW"}).batch({"positive": (9, 0)}).fail()
    estate.add(series(10, 20), crashed, measured(4, 0, tested=0), series(30, 40, 40, 50, 60, first=5))
    estate.add(series(10, 20, 30, 40, first=11, action="DROP", dataset="main.x.other"))

    assert estate.values("warning_rate_rising", "run_id") == ["u6"]


def test_a_rising_rate_recovers_at_its_earlier_level_and_not_on_a_plateau_or_a_dip(estate):
    estate.add(series(10, 20, 40, 80, 80, 60, 11))

    assert hours(estate, "warning_rate_rising") == [("u4", 7)]


def test_a_rise_within_sampling_noise_is_marked_and_ends_with_the_next_fall(estate):
    estate.add(series(10, 11, 12, 14, 13))

    assert estate.values("warning_rate_rising", "is_noise") == [True]
    assert hours(estate, "warning_rate_rising") == [("u4", 5)]


def test_the_drop_rate_counts_what_the_flow_took_in_and_an_idle_run_proves_nothing(estate):
    estate.add(series(5, 6, action="DROP"), measured(3, 0, tested=0, action="DROP"), measured(4, 0, action="DROP"))

    assert hours(estate, "drop_rate_exceeded") == [("u2", 4)]
    assert estate.values("drop_rate_exceeded", "evidence")[0].startswith("6 of 1,000 rows (0.60 %) were dropped")


def test_failed_early_recovers_when_its_flow_completes_with_rows(estate):
    rules = {"positive": "FAIL"}
    estate.add(
        Update("u1", at=HOUR).define(rules).fail(violation("positive")),
        Update("u2", at=2 * HOUR).define(rules).status("SKIPPED").end(),
        Update("u3", at=3 * HOUR).define(rules).status("IDLE").end(),
        measured(4, 0, dataset="main.x.orders"),
        measured(5, 0, action="FAIL"),
    )

    assert hours(estate, "failed_early") == [("u1", 5)]


def test_rows_without_counts_are_the_flows_finding_and_go_to_its_most_severe_rules_owner(estate):
    estate.register(rule("R1", "a", owner="low", severity="Low"), rule("R2", "b", owner="high", severity="High"))
    rules = {"a": "DROP", "b": "DROP"}
    estate.add(
        Update("u1").define(rules).batch({"b": (5, 0)}, output=5).complete(), Update("u2").define(rules).complete()
    )

    assert estate.values("dq_findings", "kind run_id rule_id dataset_name owner_name evidence") == [
        ("metrics_missing", "u1", None, ORDERS, "high", "5 rows were written with no counts for a")
    ]


def test_zero_rows_needs_five_runs_with_rows_before_it(estate):
    sizes = [9, 9, 9, 9, 0, 9, 9, 9, 9, 9, 0, 0, 9]
    estate.add([measured(number, 0, tested=size) for number, size in enumerate(sizes, 1)])

    assert hours(estate, "zero_rows") == [("u11", 13)]


def test_a_rate_at_or_just_under_its_limit_is_no_finding_but_recovers_only_with_the_third_in_a_row(estate):
    estate.register(rule(threshold="2%"))
    estate.configure(alerts={"limits": {"drop_rate": "2%"}})
    estate.add(series(20, 21, 20, 17, 21, 19, 19, 19, 30, 16, 90, action="DROP"))
    estate.add(measured(12, 0, action="DROP", pipeline="p2"), measured(13, 0, action="DROP", at=minutes_from_now(DAY)))

    for kind in ("threshold_exceeded", "drop_rate_exceeded"):
        assert hours(estate, kind) == [("u2", 8), ("u5", 8), ("u9", 10), ("u11", None)]


def test_rows_and_files_that_a_copy_skips_are_dropped_until_the_same_copy_takes_them_all(estate):
    def run(run_id, hour, table, start=adf.pipeline, **output):
        copy = adf.activity(f"a{run_id}", run_id, output=output, start=hour * HOUR, UserProperties={"Table": table})
        return start(run_id, start=hour * HOUR), copy

    estate.add(run("r1", 1, "a", rowsCopied=20, rowsSkipped=80), run("r2", 2, "b", rowsCopied=9))
    estate.add(run("r3", 3, "a", rowsCopied=0), run("r4", 4, "a", rowsCopied=1000, rowsSkipped=1))
    estate.add(run("f1", 1, "c", filesWritten=3, filesSkipped=1))
    estate.add(run("w1", 5, "d", adf.window, rowsCopied=1, rowsSkipped=1), run("w2", 6, "d", adf.window, rowsCopied=9))

    assert hours(estate, "drop_rate_exceeded") == [("f1", None), ("r1", 4), ("w1", None)]
    assert estate.values("drop_rate_exceeded", "evidence", "run_id = 'f1'") == [
        "1 of 4 files (25.0 %) were skipped; the limit is 0.50 %"
    ]


def test_a_threshold_is_recovered_only_by_the_flow_that_broke_it(estate):
    estate.register(rule(threshold="2%"))
    for hour, (flow, failed) in enumerate([("from_eu", 90), ("from_us", 0), ("from_eu", 0)]):
        update = Update(f"u{hour}", at=hour * HOUR).event("flow_definition", {"output_dataset": ORDERS}, flow_name=flow)
        estate.add(update.batch({"positive": (10, failed)}, flow, on=ORDERS).complete(flow))

    assert hours(estate, "threshold_exceeded") == [("u0", 2)]


def test_a_finding_that_an_edit_ends_has_not_recovered(estate):
    names = ["looser", "still_over", "by_edit", "truly", "removed", "redefined", "owner", "undeclared"]
    rules = {name: rule(name, dataset=name, threshold="2%", predicate="x > 0") for name in names}

    def results(at, **failed):
        return [measured(f"{n}{at}", count, dataset=f"main.x.{n}", at=at) for n, count in failed.items()]

    estate.register(*rules.values())
    estate.add(results(0, **dict.fromkeys(names, 900) | {"looser": 30}))
    estate.refresh("dq_rule_versions")
    for name in ("looser", "still_over", "by_edit", "truly"):
        rules[name]["threshold"] = "50%"
    rules["redefined"]["predicate"], rules["owner"]["owner"] = "true", "Another team"
    estate.register(*(row for name, row in rules.items() if name != "removed"))
    estate.add(results(minutes_from_now(5), by_edit=300, truly=1, redefined=0, owner=0))
    estate.add(Update("later", at=HOUR).define({}, "main.x.undeclared").complete("main.x.undeclared"))

    assert dict(estate.values("dq_findings", "rule_id closed_as", "kind = 'threshold_exceeded'")) == {
        **dict.fromkeys(["looser", "by_edit", "removed", "redefined", "undeclared"], "Rule changed"),
        **dict.fromkeys(["truly", "owner"], "Recovered"),
        "still_over": None,
    }


def test_a_rule_fails_across_products_while_the_others_latest_result_of_a_day_fails(estate):
    estate.register(rule(data_product="Sales"), rule(dataset="staff", data_product="HR"))
    hr = {"dataset": "main.hr.staff", "pipeline": "p2"}
    estate.add(
        [measured(1, 1, **hr), measured(2, 1)],
        [measured(3, 0, **hr), measured(4, 1)],
        [measured(5, 1, **hr), measured(6, 1, at=DAY + 6 * HOUR)],
    )

    assert hours(estate, "rule_failing_across_products") == [("u2", 4), ("u5", None)]


def test_numbers_can_be_set_and_overridden_by_rule_or_data_product(estate):
    estate.register(rule("R1", data_product="Sales"), rule("R2", dataset="staff"))
    overrides = [{"match": {"data_product": "sales"}, "rises": 2}, {"match": {"rule": "R2"}, "drop_rate": "10%"}]
    estate.configure(alerts={"limits": {"drop_rate": 0}, "overrides": overrides})
    estate.add(series(10, 20, 90), series(50, 150, first=4, action="DROP", dataset="main.hr.staff"))
    estate.add(measured(6, 1, action="DROP", dataset="main.x.y"))

    assert sorted(estate.values("dq_findings", "kind run_id")) == [
        ("drop_rate_exceeded", "u5"),
        ("drop_rate_exceeded", "u6"),
        ("warning_rate_rising", "u3"),
    ]


def test_muting_a_rule_marks_its_findings_and_its_flows_drop_rate(estate):
    estate.register(rule(threshold=0))
    estate.configure(alerts={"mute": [{"rule": "r1"}]})
    estate.add(measured(1, 936, action="DROP"))

    assert sorted(estate.values("dq_alerts", "kind is_muted incident_id")) == [
        ("drop_rate_exceeded", True, None),
        ("threshold_exceeded", True, None),
    ]
