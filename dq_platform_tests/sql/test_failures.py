"""What failed, and what proves that it is over. Each test holds many small stories, each in a pipeline of its own."""

from dq_platform.cycle.checks import judge
from dq_platform.cycle.locks import writing
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, minutes_from_now, moment
from dq_platform_tests.support.lakeflow import ORDERS, Update, measured, violation

STANDING = "kind = 'run_failed' AND made_good_by IS DISTINCT FROM 'retry'"


def failures(estate, columns="subject"):
    estate.now = moment(40 * DAY)
    return sorted(estate.values("dq_findings", columns, STANDING), key=str)


def recoveries(estate):
    """For each failed run, the hour in which it recovered."""
    return {run_id: at and at.hour for run_id, at in failures(estate, "run_id recovered_at")}


def run(run_id, status="Succeeded", hour=0, *steps, start=adf.pipeline, **more):
    """A run of the pipeline that its id begins with. A step is a status, and then what adf.activity takes."""
    at = hour * HOUR
    activities = [
        adf.activity(f"{run_id}-{n}", run_id, state, **{"start": at + n} | step)
        for n, (state, step) in enumerate(steps)
    ]
    return [start(run_id, status, name=run_id.partition(".")[0], start=at, **more), activities]


def on(table, **more):
    return {"UserProperties": {"Table": table}, **more}


def test_a_failure_counts_whatever_the_runs_above_it_say(estate):
    failed = ("Failed", {"error": "Denied"})
    estate.add(
        run("green", "Succeeded", 0, failed), run("open", "InProgress", 0, failed), run("off", "Cancelled", 0, failed)
    )
    estate.add(run("parent"), run("child", "Failed", parent="parent"))
    estate.add(run("root", "Failed"), run("endless", "InProgress", parent="root"))
    estate.add(
        run(
            "each",
            "Failed",
            0,
            ("Failed", {"kind": "ForEach"}),
            ("Failed", on("a")),
            ("Failed", on("b")),
            ("Succeeded", on("c")),
        )
    )
    estate.add(
        run("itself", "Failed"), adf.activity("web", "itself", "Cancelled", name="Call") | {"failureType": "UserError"}
    )
    estate.add(adf.activity("lone", "lost", "Failed") | {"pipelineName": "orphan"}, adf.trigger("t1", "Failed"))
    estate.add(system.job("tasks"), system.job_run("7"), system.task_run("70", "7", "FAILED"))
    estate.add(Update("u1").define().status("FAILED", error="Gone").end("CANCELED"))
    stream = Update("u2", pipeline="p2", config={"continuous": True})
    estate.add(stream.status("FAILED", "dead", error="No topic").status("STOPPED", "halted").batch(at=5 * HOUR))

    assert failures(estate) == [
        "child in north, under parent in north",
        "each in north, table a",
        "each in north, table b",
        "green in north, step Copy, inside a green run",
        "itself in north",
        "name_p1, table main.sales.orders",
        "name_p2, table main.sales.dead",
        "name_p2, table main.sales.halted",
        "nightly in north",
        "off in north",
        "open in north",
        "orphan in north",
        "root in north",
        "tasks, step main, inside a green run",
    ]
    evidence = dict(failures(estate, "run_id evidence"))
    assert evidence["green"] == 'Succeeded, but failed at activity "Copy" in ADF pipeline green: Denied'
    assert evidence["itself"] == 'Failed at activity "Call" in ADF pipeline itself'


def test_what_a_retry_made_good_and_what_fails_by_design_is_no_failure(estate):
    estate.add(run("retried", "Succeeded", 0, ("Failed", {"end": 1}), ("Succeeded", {"retry": 1})))
    estate.add(run("retrying", "InProgress", 0, ("Failed", {"end": 1}), ("InProgress", {"retry": 1})))
    poll = {"kind": "WebActivity"}
    estate.add(
        run(
            "loop",
            "Succeeded",
            0,
            ("Succeeded", {"kind": "Until", "end": 9}),
            ("Failed", poll | {"end": 2}),
            ("Succeeded", poll),
        )
    )
    estate.add(system.job_run("7", "FAILED", start=0), system.job_run("7", start=30))
    estate.add(system.task_run("70", "7", "FAILED", start=0), system.task_run("71", "7", start=30))
    estate.add(
        run("caller"), adf.notebook("n", "caller", "8", "Failed"), adf.notebook("n", "caller", "9", retry=1, start=7)
    )
    estate.add(
        adf.pipeline("again", name="caller"), adf.notebook("n1", "again", "5", "Failed"), system.job_run("5", "FAILED")
    )
    estate.add(adf.notebook("n2", "again", "6", retry=1, start=7), system.job_run("6", start=8))
    estate.add(system.update("u1", "FAILED"), system.update("u2", start=9, request="u1"))
    estate.add(Update("v", pipeline="p2", validate_only=True).end("FAILED"))
    estate.add(adf.window("w", "Failed", firing="t1", name="window"), adf.trigger("t1", "Failed", name="hourly"))
    look = {"kind": "GetMetadata"}
    for day in range(30):
        estate.add(run(f"probe.{day}", "Succeeded", 24 * day, ("Failed" if day % 5 else "Succeeded", look)))
        estate.add(run(f"broke.{day}", "Succeeded", 24 * day, ("Failed" if day > 9 else "Succeeded", look)))
        estate.add(run(f"rare.{day}", "Succeeded", 24 * day, *[("Failed", look)] * (day % 5 == 0)))
        estate.add(run(f"copy.{day}", "Succeeded", 24 * day, ("Failed", {})))
    # One item's retry does not make another item good.
    estate.add(
        run("items", "Succeeded", 0, ("Failed", {"end": 1}), ("Failed", {"end": 2}), ("Succeeded", {"retry": 1}))
    )

    assert {subject.split()[0] for subject in failures(estate)} == {"window", "broke", "rare", "copy", "items"}


def test_only_a_later_run_of_the_same_subject_that_did_the_work_recovers_a_failure(estate):
    estate.configure(estate=[{"match": {"use_case": "trial"}, "environment": "dev"}])
    failed, fine = ("Failed", {}), ("Succeeded", {})
    orders, items = ({"Parameters": {"table_name": name}} for name in ("orders", "items"))
    estate.add(run("table.1", "Failed", **orders), run("table.2", hour=1, **items), run("table.3", hour=2, **orders))
    estate.add(run("each.1", "Failed", 0, ("Failed", on("a"))), run("each.2", "Succeeded", 1, ("Succeeded", on("b"))))
    estate.add(run("each.3", "Cancelled", 2, ("Succeeded", on("a"))))
    estate.add(
        run("place.1", "Failed"),
        run("place.2", hour=1, factory="south"),
        run("place.3", hour=2, Annotations=["use_case:trial"]),
    )
    estate.add(run("slow.1", "Failed", 1), run("slow.2", end=3 * HOUR), run("slow.3", "Cancelled", 4))
    estate.add(run("idle.1", "Failed", 0, failed), run("idle.2", "Succeeded", 1, ("Succeeded", {"kind": "Lookup"})))
    estate.add(run("idle.3", "Succeeded", 2, fine))
    estate.add(run("handler.1", "Failed", 0, ("Failed", {"kind": "Fail"})), run("handler.2", "Succeeded", 1, fine))
    estate.add(run("rerun.1", "Failed"), run("rerun.2", "Failed", 1), run("rerun.3", hour=2, group="rerun.1"))
    estate.add(run("replay.1", "Failed", 0, ("Failed", on("a"))), run("replay.2", hour=1, group="replay.1"))
    estate.add(adf.activity("skipped", "replay.2", start=HOUR, **on("a")) | {"recoveryStatus": "Skip"})
    estate.add(run("future.1", "Failed"), adf.pipeline("future.2", name="future", start=minutes_from_now(DAY)))
    estate.add(
        [run(f"slice.{n}", "Failed", n, start=adf.window) for n in range(3)], run("slice.3", hour=3, start=adf.window)
    )
    estate.add(run("slice.4", hour=4, group="slice.0"), run("slice.5", hour=5, start=adf.window, firing="again"))
    estate.add(
        adf.trigger("again", groupId="firing-slice.1", name="hourly"),
        adf.trigger("t1", "Failed"),
        adf.trigger("t2", start=HOUR),
    )

    assert recoveries(estate) == {
        **dict.fromkeys(["place.1", "slow.1", "rerun.2", "replay.1", "future.1", "slice.2"]),
        **dict.fromkeys(["table.1", "each.1", "idle.1", "rerun.1"], 2),
        **{"handler.1": 1, "slice.0": 4, "slice.1": 5, "t1": 1},
    }


def test_a_failure_further_inside_is_recovered_only_by_the_same_work_for_the_same_caller(estate):
    def calls_job(run_id, job_run_id, hour, table, state):
        status, at = state.capitalize(), hour * HOUR
        notebook = adf.notebook(f"n{run_id}", run_id, job_run_id, status, start=at, **on(table))
        return run(run_id, status, hour), notebook, system.job_run(job_run_id, state, start=at + 1)

    estate.add(calls_job("job.1", "1", 0, "a", "FAILED"), calls_job("job.2", "2", 1, "b", "SUCCEEDED"))
    estate.add(calls_job("job.3", "3", 2, "a", "SUCCEEDED"))
    estate.add(
        run("sales.1", "Failed"), run("shared.1", "Failed", parent="sales.1"), run("shared.2", hour=1, parent="sales.1")
    )
    estate.add(run("hr.1", hour=2), run("shared.3", hour=2, parent="hr.1"), run("shared.4", hour=3))
    estate.add(run("sales.2", hour=4), run("shared.5", hour=4, parent="sales.2"))
    estate.add(
        Update("u1").define({"positive": "FAIL"}).fail(violation("positive")),
        Update("u2", at=HOUR, validate_only=True).end(),
    )
    estate.add(
        Update("u3", at=2 * HOUR).define().complete(),
        measured(4, 0, dataset="main.x.other"),
        measured(5, 0, dataset=ORDERS),
    )
    estate.add(Update("s1", pipeline="p2").end("FAILED"))
    estate.add(Update("s2", at=HOUR, pipeline="p2", config={"continuous": True}).batch().batch(at=3 * HOUR))

    assert recoveries(estate) == {"job.1": 2, "sales.1": 4, "u1": 5, "s1": 1}


def test_a_mute_names_a_pipeline_an_environment_or_an_activity_and_one_that_matches_nothing_is_reported(estate):
    mutes = [
        {"dataset": "exact"},
        {"environment": "dev"},
        {"activity": "Notify"},
        {"dataset": "master"},
        {"dataset": "quiet"},
    ]
    idle = {
        "mute": [*mutes, {"dataset": "exakt"}, {"kind": "run_faled"}, {"dataset": "*.orders", "kind": "zero_rows"}],
        "overrides": [{"match": {"rule": "R9"}, "rises": 5}, {"match": {"dataset": "quiet"}, "stuck_factor": 9}],
        "deadlines": [{"use_case": "sails", "by": "7:00"}],
    }
    estate.configure(estate=[{"match": {"factory": "south"}, "environment": "dev"}], alerts=idle)
    estate.add(run("exact", "Failed"), run("exactly", "Failed"), run("trial", "Failed", factory="south"), run("quiet"))
    estate.add(
        run("master", "Failed"), run("part", "Failed", parent="master"), Update().define().fail(), measured(2, 0)
    )
    notify = ("Failed", {"name": "Notify"})
    estate.add(run("alone", "Failed", 0, notify), run("both", "Failed", 0, notify, ("Failed", {})))

    assert failures(estate, "run_id is_muted") == [
        ("alone", True),
        ("both", False),
        ("exact", True),
        ("exactly", False),
        ("master", True),
        ("trial", True),
        ("u1", False),
    ]
    with estate.warehouse() as warehouse, writing(warehouse) as builder:
        [check] = [check for check in warehouse.catalog.checks if check.name == "alert_settings_match_something"]
        assert [
            message.removesuffix(" matches nothing that has run.") for message in judge(builder, check).messages
        ] == [
            "The deadline sails, due by 07:00",
            "The mute {dataset: exakt}",
            "The mute {kind: run_faled}",
            "The override for {rule: R9}",
        ]


def test_a_run_that_left_the_work_out_or_did_it_for_another_table_recovers_nothing(estate):
    failed, merge = ("Failed", {}), {"name": "Merge", "kind": "Script"}
    estate.add(run("bare.1", "Failed", 0, failed), run("bare.2", hour=1))
    estate.add(run("early.1", "Failed", 0, failed), run("early.2", hour=40 * 24 - 0.25))
    estate.add(run("skipped.1", "Failed", 0, failed), run("skipped.2", "Succeeded", 1, ("Skipped", {})))
    estate.add(
        run("empty.1", "Failed", 0, failed),
        run("empty.2", "Succeeded", 1, ("Succeeded", {"output": {"rowsCopied": 0}})),
    )
    for n, (status, table) in enumerate([("Failed", "orders"), ("Succeeded", "items"), ("Succeeded", "orders")]):
        estate.add(run(f"merge.{n}", status, n, ("Succeeded", on(table)), (status, merge)))
        estate.add(run(f"staged.{n}", status, n, (status, on("staging")), Parameters={"table": table}))
        parameters = {"job": {"Table": table}} if n else {"table": table, "token": "x"}
        estate.add(system.job_run(f"job.{n}", status.upper(), start=n * HOUR, job_parameters=parameters))
    estate.add(Update("crash").status("RUNNING", "a").status("RUNNING", "b").status("QUEUED", "c").end("FAILED"))
    estate.add(Update("part", at=HOUR).status("EXCLUDED", "b").batch(flow="a").complete("a"))

    assert (
        recoveries(estate).items()
        >= {
            **dict.fromkeys(["early.1", "skipped.1", "empty.1"]),
            **{"bare.1": 1, "merge.0": 2, "staged.0": 2, "job.0": 2},
        }.items()
    )
    assert estate.values("run_failed", "table_name", "run_id = 'crash' AND recovered_at IS NULL") == ["main.sales.b"]


def test_a_failure_is_one_finding_that_neither_an_error_handler_nor_another_runs_retry_hides(estate):
    estate.configure(alerts={"mute": [{"activity": "Mail"}]})
    mail = ("Failed", {"kind": "WebActivity", "name": "Mail", "start": 8})
    estate.add(run("fail", "Failed", 0, ("Failed", {"kind": "Fail"}), mail))
    estate.add(run("until", "Failed", 0, ("Failed", {"kind": "Until"}), mail))
    estate.add(run("caught.1", "Succeeded", 0, ("Failed", {})), run("caught.2", "Failed", 1, ("Failed", {})))
    estate.add(system.job("leaf"), system.job_run("7", "SUCCESS_WITH_FAILURES"), system.task_run("70", "7", "FAILED"))
    estate.add(system.update("u1", "FAILED"), system.update("u2", "FAILED", start=HOUR))
    estate.add(system.update("u3", start=HOUR + 5, request="u2") | {"trigger_type": "RETRY_ON_FAILURE"})
    estate.add(system.update("u4", "FAILED", start=DAY), system.update("u5", None, start=DAY + 5, request="u4"))
    estate.add(Update("hung", pipeline="p2", config={"continuous": True}).status("FAILED").status("STARTING"))

    assert [
        (run_id, evidence.partition(" in ")[0])
        for run_id, evidence, is_muted in failures(estate, "run_id evidence is_muted")
        if not is_muted
    ] == [
        ("7", 'Succeeded, but failed at task "main"'),
        ("caught.1", 'Succeeded, but failed at activity "Copy"'),
        ("caught.2", 'Failed at activity "Copy"'),
        ("fail", 'Failed at activity "Fail"'),
        ("hung", "Failed at flow main.sales.orders"),
        ("u1", "Failed at pipeline update"),
        ("until", 'Failed at activity "Until"'),
    ]
