from dq_platform_tests.support.lakeflow import ORDERS, Update, rule, violation

REVENUE = "main.sales.revenue"


def verdicts(estate):
    return dict(estate.values("table_status", "table_name verdict"))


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

    rows = {row["table_name"]: row for row in estate.rows("table_status")}

    assert verdicts(estate) == {ORDERS: "Bad", REVENUE: "Bad", "main.x.report": "Warning", "main.x.people": "Good"}
    assert rows[REVENUE]["reason"].startswith("Skipped at ")
    assert rows[REVENUE]["reason"].endswith(f", because rule DQ-301 stopped {ORDERS}")
    [incident] = estate.values("dq_incidents", "incident_id", "kind = 'failed_early'")
    assert [rows[name]["incident_id"] for name in (ORDERS, REVENUE, "main.x.report")] == [incident] * 3
    assert [rows[ORDERS][column] for column in ("owner_name", "data_product", "rows_loaded")] == ["sales", "Sales", 100]
