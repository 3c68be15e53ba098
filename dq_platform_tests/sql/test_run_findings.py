from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, minutes_from_now, moment
from dq_platform_tests.support.lakeflow import Update, violation

WEEK = 7 * DAY


def runs(*starts, name="load", **more):
    return [adf.pipeline(f"{name}@{start}", name=name, start=start, **more) for start in starts]


def weekday_nights(weeks):
    return [day * DAY + 2 * HOUR for day in range(7 * weeks) if day % 7 < 5]


def found_at(estate, minutes, kind, columns="subject"):
    estate.now = moment(minutes)
    return estate.values("dq_findings", columns, f"kind = '{kind}'")


def test_a_failed_run_is_one_finding_that_names_the_innermost_cause(estate):
    estate.add(
        adf.pipeline("top", "Failed"),
        adf.notebook("a1", "top", "7", "Failed", error="Databricks execution failed"),
        [system.job_run("7", "FAILED"), system.task_run("70", "7", "FAILED"), system.update("u1", "FAILED", task="70")],
        Update(at=3).define({"has_id": "FAIL"}).fail(violation("has_id")),
    )

    [(run_id, evidence)] = estate.values("run_failed", "run_id evidence")

    assert run_id == "top"
    assert evidence.startswith('Failed at rule "has_id" on main.sales.orders in pipeline update name_p1: ')


def test_a_finding_about_a_run_takes_its_owner_and_data_product_from_settings(estate):
    estate.configure(estate=[{"match": {"use_case": "crm"}, "owner": "CRM team", "data_product": "Customer 360"}])
    estate.add(adf.pipeline("r1", "Failed", Annotations=["use_case:crm"]))

    assert estate.values("dq_findings", "owner_name data_product") == [("CRM team", "Customer 360")]


def test_a_run_is_stuck_once_it_is_open_far_longer_than_usual_and_recovers_when_it_ends(estate):
    estate.add(runs(0, HOUR, 2 * HOUR), runs(DAY, status="InProgress"), Update(config={"continuous": True}))
    assert found_at(estate, DAY + HOUR, "run_stuck") == []

    [evidence] = found_at(estate, 3 * DAY, "run_stuck", "evidence")
    assert "it usually takes 10 min. Azure may have lost its last log record" in evidence

    estate.add(runs(DAY, end=DAY + 5 * HOUR))
    assert found_at(estate, 3 * DAY, "run_stuck", "recovered_at") == [moment(DAY + 5 * HOUR)]


def test_a_stuck_or_queued_run_recovers_only_with_a_success_of_its_own_subject(estate):
    orders, items = ({"Parameters": {"table": name}} for name in ("orders", "items"))
    estate.add(adf.pipeline("queued", "Queued", **orders), adf.pipeline("other", start=2 * DAY, **items))
    estate.add(system.job_run("timed out", "TIMED_OUT", end=2 * DAY))
    estate.add(adf.pipeline("cancelled", "Cancelled", name="b", end=2 * DAY))
    estate.add(adf.window("w1", "InProgress", name="c"), adf.window("w2", name="c", start=2 * DAY))
    estate.add(
        adf.window("w3", "Cancelled", name="d", end=2 * DAY), adf.pipeline("w4", name="d", start=3 * DAY, group="w3")
    )

    found = {run_id: rest for run_id, *rest in found_at(estate, WEEK, "run_stuck", "run_id recovered_at evidence")}

    assert {run_id: at for run_id, (at, _) in found.items()} == {
        "queued": None, "cancelled": None, "w1": None, "timed out": None, "w3": moment(3 * DAY + 10),
    }  # fmt: skip
    assert "still queued 24 h later" in found["queued"][1]


def test_each_table_has_its_own_rhythm_and_a_cancelled_or_future_run_does_not_keep_it(estate):
    for table in ("orders", "items", "stock", "fine"):
        estate.add([adf.pipeline(f"{table}{n}", start=n * DAY, Parameters={"TableName": table}) for n in range(20)])
    estate.add(adf.pipeline("i", "Cancelled", start=20 * DAY, Parameters={"TableName": "items"}))
    estate.add(adf.pipeline("s", start=minutes_from_now(30 * DAY), Parameters={"TableName": "stock"}))
    estate.add(adf.pipeline("f", start=20 * DAY, Parameters={"TableName": "fine"}))

    assert sorted(found_at(estate, 20 * DAY + 12 * HOUR, "data_late", "table_name recovered_at")) == [
        ("items", None), ("orders", None), ("stock", None),
    ]  # fmt: skip


def test_a_rhythm_follows_the_wall_clock_when_the_clocks_change(estate):
    # Berlin's clocks go back on day -8. One load keeps office hours, and one runs all through the doubled hour.
    estate.configure(time_zone="Europe/Berlin")
    office = [day * DAY + (hour - (2 if day < -8 else 1)) * HOUR for day in range(-36, 0) for hour in range(8, 19)]
    estate.add(runs(*office, name="office"), runs(*range(-18 * DAY, 0, 30), name="always"))

    assert found_at(estate, -5 * HOUR, "data_late") == []


def test_a_deadline_holds_for_each_environment_and_each_of_its_loads(estate):
    deadlines = [{"use_case": "sales", "by": "7:00"}, {"use_case": "hr", "by": "7:00", "environment": "prod"}]
    environments = [{"match": {"factory": name}, "environment": name} for name in ("prod", "dev")]
    estate.configure(estate=environments, alerts={"deadlines": deadlines})

    def load(use_case, factory, table, day, status="Succeeded"):
        labels = {"Annotations": [f"use_case:{use_case}"], "Parameters": {"table": table}}
        return adf.pipeline(
            f"{use_case}{factory}{table}{day}", status, start=day * DAY + HOUR, factory=factory, **labels
        )

    estate.add([load("sales", "dev", table, day) for table in ("orders", "items") for day in range(9)])
    estate.add([load("sales", "prod", "orders", day) for day in range(9)], load("sales", "prod", "once", 2))
    estate.add([load("sales", "prod", "items", day, "Cancelled" if day == 1 else "Succeeded") for day in range(8)])
    estate.add(load("hr", "dev", "staff", 0), load("hr", "prod", "staff", 7), load("hr", "dev", "staff", 8))

    assert sorted(found_at(estate, 8 * DAY + 12 * HOUR, "data_late", "subject detected_at recovered_at")) == [
        ("hr, due by 07:00 in prod", moment(8 * DAY + 7 * HOUR), None),
        ("sales, due by 07:00 in prod", moment(DAY + 7 * HOUR), moment(2 * DAY + HOUR + 10)),
        ("sales, due by 07:00 in prod", moment(8 * DAY + 7 * HOUR), None),
    ]


def test_a_deadline_watches_a_child_and_is_not_met_by_an_old_rerun_or_a_green_run_that_failed(estate):
    estate.configure(alerts={"deadlines": [{"use_case": name, "by": "7:00"} for name in ("child", "rerun", "green")]})

    def load(name, at, status="Succeeded", **more):
        return adf.pipeline(f"{name}@{at}", status, name=name, start=at, Annotations=[f"use_case:{name}"], **more)

    estate.add(runs(0, DAY, name="master"), load("child", 0, parent="master@0"))
    estate.add(load("rerun", 0, "Failed"), load("rerun", 22 * HOUR, group="rerun@0"))
    estate.add(load("green", 0), load("green", DAY), adf.copy("c", f"green@{DAY}", 0, "Failed", start=DAY))

    assert sorted(found_at(estate, DAY + 12 * HOUR, "data_late", "subject detected_at recovered_at")) == [
        ("child, due by 07:00", moment(DAY + 7 * HOUR), None),
        ("green, due by 07:00", moment(DAY + 7 * HOUR), None),
        ("rerun, due by 07:00", moment(7 * HOUR), moment(22 * HOUR + 10)),
        ("rerun, due by 07:00", moment(DAY + 7 * HOUR), None),
    ]
    assert "child" in estate.values("use_case_freshness", "use_case")


def test_a_use_case_is_only_as_fresh_as_its_stalest_or_failed_load(estate):
    def load(use_case, table, day, status="Succeeded", **more):
        labels = {"Annotations": [f"use_case:{use_case}"], "Parameters": {"table": table}}
        return adf.pipeline(f"{use_case}{table}{day}", status, name=use_case, start=day * DAY, **labels, **more)

    estate.add(load("stale", "a", 20), load("stale", "b", 23), load("stale", "retired", 0))
    estate.add(load("failed", "a", 1), load("failed", "a", 2, "Failed"), load("failed", "b", 3))
    estate.add(load("hidden", "a", 1), load("hidden", "a", 2), adf.copy("c", "hiddena2", 0, "Failed", start=2 * DAY))
    estate.add(load("rerun", "a", 1), load("rerun", "a", 2), load("rerun", "a", 3, group="reruna1"))

    assert sorted(estate.values("use_case_freshness", "use_case last_status last_refreshed_at")) == [
        ("failed", "Failed", moment(DAY + 10)),
        ("hidden", "Failed", moment(DAY + 10)),
        ("rerun", "Succeeded", moment(2 * DAY + 10)),
        ("stale", "Succeeded", moment(20 * DAY + 10)),
    ]


def test_a_weekday_load_is_not_late_on_sunday_but_is_on_monday_until_it_comes(estate):
    estate.add(runs(*weekday_nights(3)))
    assert found_at(estate, 3 * WEEK - HOUR, "data_late") == []

    assert found_at(estate, 3 * WEEK + 6 * HOUR, "data_late", "evidence recovered_at") == [
        ("No run has started since 2026-11-20 02:00 UTC; the next was expected at 2026-11-23 02:00 UTC", None)
    ]
    estate.add(runs(3 * WEEK + 7 * HOUR))
    assert found_at(estate, 3 * WEEK + 8 * HOUR, "data_late", "recovered_at") == [moment(3 * WEEK + 7 * HOUR + 10)]


def test_a_load_without_enough_history_is_never_late(estate):
    estate.add(runs(*weekday_nights(1)))

    assert found_at(estate, 5 * WEEK, "data_late") == []


def test_a_deadline_is_on_the_wall_clock_across_daylight_saving_and_only_on_its_days(estate):
    deadline = {"use_case": "sales", "by": "7:00", "days": ["Friday", "Monday"]}
    estate.configure(time_zone="Europe/Berlin", alerts={"deadlines": [deadline]})
    # 05:30 UTC is 07:30 in Berlin on Friday 23 October, and 06:30 on Monday the 26th.
    estate.add(runs(*(day * DAY + 5 * HOUR + 20 for day in (-10, -7)), Annotations=["use_case:sales"]))

    assert found_at(estate, -4 * DAY, "data_late", "subject detected_at recovered_at") == []
    estate.add(runs(-11 * DAY, Annotations=["use_case:sales"]))
    assert found_at(estate, -4 * DAY, "data_late", "subject detected_at recovered_at") == [
        ("sales, due by 07:00", moment(-10 * DAY + 5 * HOUR), moment(-10 * DAY + 5 * HOUR + 30))
    ]


def test_an_event_log_is_late_when_its_pipelines_updates_go_on_without_it(estate):
    estate.add(system.pipeline("sales"), Update("u0").end(), [system.update(f"u{n}", start=n * HOUR) for n in range(3)])

    assert found_at(estate, DAY, "data_late", "subject run_id") == [("The event log of sales", "u2")]


def test_a_source_that_is_down_is_one_finding_and_makes_nothing_late(estate):
    estate.add(runs(*weekday_nights(3)), runs(*weekday_nights(3), name="other"))
    found_at(estate, 3 * WEEK, "data_late")
    (estate.folder / "adf").rename(estate.folder / "away")

    estate.now = moment(4 * WEEK)
    assert estate.values("dq_incidents", "kind subject status") == [("source_down", "adf_logs at adf", "Open")]

    (estate.folder / "away").rename(estate.folder / "adf")
    assert sorted(estate.values("dq_incidents", "kind status")) == [
        *[("data_late", "Open")] * 2,
        ("source_down", "Resolved"),
    ]


def test_freshness_says_when_a_use_case_was_refreshed_and_is_next_expected(estate):
    estate.add(
        runs(*weekday_nights(3), Annotations=["use_case:sales"]), runs(0, name="once", Annotations=["use_case:hr"])
    )

    assert sorted(estate.values("use_case_freshness", "use_case last_refreshed_at next_expected_at")) == [
        ("hr", moment(10), None),
        ("sales", moment(2 * WEEK + 4 * DAY + 2 * HOUR + 10), moment(3 * WEEK + 2 * HOUR)),
    ]


def test_the_bottleneck_is_the_step_that_worked_and_not_those_that_waited_for_it(estate):
    estate.add(
        adf.pipeline("top", end=60),
        adf.copy("a1", "top", 5, start=0, end=10),
        adf.notebook("a2", "top", "7", start=10, end=60),
    )
    estate.add(system.job_run("7", start=11, end=59), system.task_run("70", "7", start=15, end=59))

    steps = {row["step_kind"] + row["step_id"][:2]: row for row in estate.rows("run_steps")}

    assert [step["step_kind"] for step in steps.values() if step["is_bottleneck"]] == ["Task"]
    assert (steps["Job1/"]["queue_seconds"], steps["Job1/"]["run_seconds"]) == (4 * 60, 44 * 60)
    assert steps["Activitya2"]["own_seconds"] == 2 * 60


def test_rows_per_table_come_from_copies_and_flows(estate):
    estate.add(adf.pipeline("r1", Annotations=["table_name:raw.orders"]), adf.copy("a1", "r1", 5), adf.pipeline("r2"))
    estate.add(Update().define().batch(output=4).complete())

    assert estate.values("table_rows_daily", "table_name rows_loaded") == [("raw.orders", 5), ("main.sales.orders", 4)]
