from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import ORDERS, Update, rule, violation

REVENUE = "main.sales.revenue"


def verdicts(rows):
    return {row["table_name"]: row["verdict"] for row in rows}


def by_name(estate):
    return {row["table_name"]: row for row in estate.rows("table_status")}


def load(table, day, status="Succeeded", *, name=None, run=adf.pipeline, factory="north", **more):
    """A run that copies one table."""
    name = name or table.lower()
    run_id, where = f"{name}-{factory}-{day}", {"start": day * DAY, "factory": factory}
    copy = adf.copy(
        f"copy-{run_id}", run_id, 10, status, UserProperties={"table": table}, error="Access was denied", **where
    )
    return [run(run_id, status, name=name, **where, **more), copy]


def test_a_skipped_table_names_the_rule_that_stopped_its_source(estate):
    estate.register(rule("DQ-301", owner="sales", data_product="Sales"))
    for number in (1, 2):
        update = Update(f"u{number}", at=60 * number).define({"positive": "FAIL"}).define({}, REVENUE, inputs=[ORDERS])
        if number == 1:
            update.batch().status("COMPLETED").batch(flow=REVENUE).complete(REVENUE)
        else:
            update.status("FAILED", error=violation("positive")).status("SKIPPED", REVENUE).end("FAILED")
        estate.add(update)
    estate.add(Update("u3", pipeline="p2").define({}, "main.x.report", inputs=[REVENUE]).complete("main.x.report"))
    estate.add(
        Update("u4", pipeline="p3").define({}, "main.x.people").batch(flow="main.x.people").complete("main.x.people")
    )

    rows = by_name(estate)

    assert verdicts(rows.values()) == {
        ORDERS: "Bad",
        REVENUE: "Bad",
        "main.x.report": "Warning",
        "main.x.people": "Good",
    }
    assert rows[REVENUE]["reason"].startswith("Skipped at ")
    assert rows[REVENUE]["reason"].endswith(f", because rule DQ-301 stopped {ORDERS}")
    [incident] = estate.values("dq_incidents", "incident_id", "kind = 'failed_early'")
    assert [rows[name]["incident_id"] for name in (ORDERS, REVENUE, "main.x.report")] == [incident] * 3
    assert [rows[ORDERS][column] for column in ("owner_name", "data_product", "rows_loaded")] == ["sales", "Sales", 100]


def test_a_table_is_good_only_while_its_last_load_that_counts_went_well(estate):
    estate.configure(alerts={"mute": {"dataset": "muted"}})
    histories = {
        "recovered": ("Failed", "Succeeded"),
        "cancelled": ("Succeeded", "Cancelled"),
        "running": ("Succeeded", "InProgress"),
        "still_failed": ("Failed", "Cancelled", "InProgress"),
        "never": ("Cancelled",),
        "muted": ("Succeeded", "Failed"),
    }
    for table, statuses in histories.items():
        estate.add([load(table, day, status) for day, status in enumerate(statuses, 3 - len(statuses))])
    estate.add(load("stuck", 0), load("stuck", 0.5, "InProgress"))
    estate.add(load("slice", 0, "Failed", run=adf.window), load("slice", 1, run=adf.window))
    estate.add(load("shared", 0, "Failed", name="one"), load("shared", 1, name="other"))
    estate.add(load("CASE", 0, "Failed"), load("Case", 1))
    estate.add(load("mailed", 1), adf.activity("mail", "mailed-north-1", "Failed", kind="WebActivity", start=DAY + 5))
    estate.add(
        load("unreached", 0), load("unreached", 1), adf.pipeline("early", "Failed", name="unreached", start=2 * DAY)
    )
    estate.add(load("ad_hoc", -1, name="unreached"))
    estate.now = moment(2 * DAY + HOUR)

    rows = by_name(estate)

    assert verdicts(rows.values()) == {
        **dict.fromkeys(("recovered", "cancelled", "running", "Case", "ad_hoc"), "Good"),
        **dict.fromkeys(("still_failed", "muted", "slice", "shared", "unreached"), "Bad"),
        **dict.fromkeys(("stuck", "mailed"), "Warning"),
        "never": "Unknown",
    }
    assert rows["cancelled"]["last_loaded_at"] == moment(DAY + 5)
    assert rows["muted"]["reason"] == (
        'Failed at 2026-11-04 00:05 UTC, in activity "Copy" in ADF pipeline muted: Access was denied'
    )
    assert rows["unreached"]["reason"] == "Skipped at 2026-11-04 00:10 UTC, because unreached in north failed"
    assert {name for name, row in rows.items() if row["incident_id"]} == {
        "still_failed", "slice", "shared", "unreached", "stuck", "mailed",
    }  # fmt: skip


def test_a_flow_that_is_left_out_or_being_retried_keeps_its_verdict_and_a_view_passes_on_its_own(estate):
    estate.register(
        rule("R1", dataset="recent", threshold=0.01), rule("R2", dataset="high", threshold=0.01, severity="High")
    )

    def update(pipeline, number, *datasets, **more):
        events = Update(f"{pipeline}{number}", at=number * HOUR, pipeline=pipeline, **more)
        for dataset in datasets:
            events.define({}, f"main.x.{dataset}")
        return events

    for pipeline, datasets in {
        "a": ("failed", "excluded"),
        "b": ("retried",),
        "c": ("idle",),
        "d": ("undefined",),
    }.items():
        events = update(pipeline, 0, *datasets)
        for dataset in datasets:
            events.batch(flow=f"main.x.{dataset}").status("COMPLETED", f"main.x.{dataset}")
        estate.add(events.end())
    estate.add(update("a", 1, "failed", "excluded").status("EXCLUDED", "main.x.excluded").fail(flow="main.x.failed"))
    estate.add(
        update("b", 1, "retried").fail(flow="main.x.retried"), update("b", 2, "retried", cause="RETRY_ON_FAILURE")
    )
    estate.add(update("c", 1, "idle").status("SKIPPED", "main.x.idle").end(), update("d", 1).end("FAILED"))
    reader = (
        update("e", 1)
        .define({"positive": "ALLOW"}, "recent", kind="VIEW")
        .define({}, "main.x.reader", inputs=["recent"])
    )
    estate.add(reader.batch({"positive": (5, 5)}, "main.x.reader", on="recent").complete("main.x.reader"))
    high = update("f", 1).define({"positive": "ALLOW"}, "main.x.high")
    estate.add(high.batch({"positive": (5, 5)}, "main.x.high").complete("main.x.high"))
    estate.add(update("g", 1, "stream", config={"continuous": True}).batch(flow="main.x.stream"))
    estate.now = moment(3 * HOUR)

    assert {
        name.removeprefix("main.x."): verdict for name, verdict in verdicts(estate.rows("table_status")).items()
    } == {
        **dict.fromkeys(("excluded", "retried", "idle", "stream"), "Good"),
        **dict.fromkeys(("failed", "undefined", "high"), "Bad"),
        "reader": "Warning",
    }


def test_doubt_passes_through_jobs_within_one_environment_and_a_source_that_is_down_makes_its_tables_unknown(estate):
    estate.configure(estate=[{"match": {"factory": name}, "environment": name} for name in ("north", "dev")])
    estate.add(load("raw", 0, end=60), adf.notebook("n", "raw-north-0", "7", start=20), system.job_run("7", start=20))
    estate.add(system.update("u1", task="7", start=21), load("raw", 1, "Failed", factory="dev"))
    estate.add(Update(at=21).define().define({}, REVENUE, inputs=[ORDERS]).status("COMPLETED").complete(REVENUE))
    estate.now = moment(2 * DAY)
    assert [row[:2] for row in estate.values("table_status", "table_name environment verdict") if row[2] != "Good"] == [
        ("raw", "dev")
    ]

    (estate.folder / "adf").rename(estate.folder / "away")

    assert estate.values("table_status", "table_name environment verdict") == [
        (ORDERS, "north", "Warning"), (REVENUE, "north", "Warning"), ("raw", "dev", "Bad"), ("raw", "north", "Unknown"),
    ]  # fmt: skip


def test_a_table_without_a_rhythm_is_late_with_its_pipeline_and_unknown_while_its_log_is_silent(estate):
    for day in range(16):
        estate.add(load("old", day, name="nightly"), system.update(f"u{day}", start=day * DAY + 2 * DAY))
        estate.add(Update(f"u{day}", at=day * DAY + 2 * DAY).define().batch().complete() if day < 14 else [])
    for day in (14, 15):
        estate.add(adf.copy(f"new{day}", f"nightly-north-{day}", 5, start=day * DAY, UserProperties={"table": "new"}))
    estate.now = moment(17 * DAY + 2 * HOUR)

    rows = by_name(estate)

    assert verdicts(rows.values()) == {"old": "Bad", "new": "Bad", ORDERS: "Unknown"}
    assert rows["new"]["reason"].startswith("Late, with nightly in north. No run has started since ")
    assert all(row["incident_id"] for row in rows.values())
    with estate.warehouse() as warehouse:
        leaders = warehouse.rows("SELECT subject FROM dq_incidents WHERE caused_by IS NULL ORDER BY subject")
    assert [row["subject"] for row in leaders] == ["The event log of p1", "nightly in north"]
