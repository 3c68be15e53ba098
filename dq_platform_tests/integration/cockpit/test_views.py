"""Walks each view of the demo's cockpit, and compares its figures with SQL."""

import pytest

VIEWS = ("Now", "Tables", "Freshness", "Trends", "Rules", "Runs")
OPEN = "FROM dq_incidents WHERE status IN ('Open', 'Acknowledged')"
LEADERS = f"{OPEN} AND caused_by IS NULL"
PERIOD = "TIMESTAMP '2026-10-22 00:00:00'"


def percent(rate):
    return f"{float(rate) * 100:.3g}%"


def test_now_lists_each_leader_with_its_consequences_folded_beneath_and_filters_by_owner(demo):
    with demo.estate.warehouse() as warehouse:
        titles = [warehouse.catalog[kind].finding for (kind,) in demo.sql(f"SELECT kind {LEADERS}")]
    consequences = demo.sql(f"SELECT incident_id {OPEN} AND caused_by IS NOT NULL ORDER BY 1")

    assert demo.page.get_by_text("Simulated data").is_visible()
    assert sorted(demo.texts(".incident h3")) == sorted(titles) != []
    assert sorted(demo.texts("details:not([open]) code")) == [one for (one,) in consequences]
    assert [(int(demo.figures(".tiles")["Open problems"]),)] == demo.sql(f"SELECT count(*) {LEADERS} AND NOT is_noise")

    demo.follow("CRM Data Team")

    owned = demo.sql(f"SELECT evidence {LEADERS} AND owner_name = 'CRM Data Team'")
    assert sorted(demo.texts(".evidence")) == sorted(evidence for (evidence,) in owned)


def test_tables_gives_each_environment_its_verdict_and_leads_to_the_problem(demo):
    demo.view("Tables")
    counts = demo.sql("SELECT verdict, count(*) FROM table_status GROUP BY verdict")
    assert demo.figures(".tiles") == {"Unknown": "0", "Warning": "0"} | {name: str(count) for name, count in counts}

    demo.page.get_by_role("searchbox").fill("erp.suppliers")
    assert demo.texts("[data-label=Table] .muted") == ["dev", "production"]
    assert demo.texts("[data-label=Verdict]") == ["✕Bad", "✓Good"]

    demo.follow("INC-")
    [evidence] = demo.texts(".evidence")
    assert "payment_terms" in evidence


def test_freshness_gives_each_use_case_its_last_refresh(demo):
    demo.view("Freshness")

    shown = zip(demo.texts("td strong"), demo.texts("[data-label='Last refreshed'] .muted"), strict=True)
    stored = demo.sql("SELECT use_case, last_refreshed_at FROM use_case_freshness")
    assert dict(shown) == {name: f"{at.day} {at:%b %Y, %H:%M}" for name, at in stored}


def test_a_products_trends_equal_the_sql(demo):
    demo.view("Trends")
    demo.follow("Sales")

    pipelines = "pipeline_id IN (SELECT pipeline_id FROM dq_test_history WHERE data_product = 'Sales')"
    [(rate,)] = demo.sql(
        "SELECT sum(rows_failed) / sum(rows_tested) FROM dq_test_history "
        f"WHERE data_product = 'Sales' AND executed_at >= {PERIOD}"
    )
    [(rows,)] = demo.sql(f"SELECT sum(rows_written) FROM dq_flow_result WHERE {pipelines} AND executed_at >= {PERIOD}")
    [(seconds, cost)] = demo.sql(
        "SELECT round(avg(duration_seconds)), sum(list_cost) FROM etl_audit "
        f"WHERE {pipelines} AND started_at >= {PERIOD}"
    )
    runtime = f"{seconds // 60:.0f} min {seconds % 60:.0f} s".removesuffix(" 0 s")
    assert demo.texts(".figure") == [percent(rate), f"{int(rows) / 1e6:.3g}M", runtime, f"{cost:.2f} USD"]


def test_a_use_cases_trends_equal_the_sql(demo):
    demo.view("Trends")
    demo.choose("Per", "Use case")
    demo.choose("Period", "90 days")
    demo.follow("finance")

    [(failed, cost)] = demo.sql(
        "SELECT count_if(status = 'Failed'), sum(list_cost) FROM end_to_end_runs WHERE use_case = 'finance'"
    )
    assert demo.texts(".figure")[::3] == [str(failed), f"{cost:.2f} USD"]


def test_a_rules_history_equals_the_sql_and_shows_its_versions(demo):
    demo.view("Rules")
    demo.choose("Period", "90 days")
    demo.page.get_by_role("searchbox").fill("dq-202")
    demo.follow("DQ-202")

    stored = demo.sql(
        "SELECT rows_failed, failure_rate FROM dq_test_history WHERE rule_id = 'DQ-202' ORDER BY executed_at DESC"
    )
    assert demo.texts("[data-label='Rows failed']") == [f"{failed:,}" for failed, _ in stored]
    assert demo.figures(".facts")["Latest rate"] == percent(stored[0][1])
    assert demo.texts("[data-label='Threshold']") == ["2%", "4%"]
    assert "New version" in demo.texts(".legend")[0]


def test_an_incident_leads_to_its_rule_and_to_the_timeline_of_its_run(demo):
    card = demo.page.locator(".incident", has_text="A Fail rule stopped its flow")
    [(rule_id, run_id)] = demo.sql(f"SELECT rule_id, run_id {OPEN} AND kind = 'failed_early'")
    steps = demo.sql(
        "SELECT step_name, is_bottleneck FROM run_steps "
        f"WHERE root_key IN (SELECT root_key FROM etl_audit WHERE run_id = '{run_id}')"
    )

    card.get_by_role("link", name="Rule history").click()
    demo.settle()
    assert demo.texts("#detail")[0].startswith(rule_id)
    assert demo.figures(".facts")["Latest rate"] == "unknown"

    demo.page.go_back()
    card.get_by_role("link", name="Run timeline").click()
    demo.settle()
    assert sorted(demo.texts(".steps .name > :first-child")) == sorted("★ " * most + name for name, most in steps)


def test_the_keyboard_alone_reaches_a_rule_and_reads_its_chart(demo):
    demo.press(*["Tab"] * 6, "Enter")
    assert demo.texts("nav [aria-current]") == ["Rules"]

    demo.press(*["Tab"] * 5)
    demo.page.keyboard.type("email")
    demo.press("Tab", "Enter", "Tab", "ArrowLeft")

    [_, (failed, tested)] = demo.sql(
        "SELECT rows_failed, rows_tested FROM dq_test_history "
        "WHERE rule_id = 'DQ-102' ORDER BY executed_at DESC LIMIT 2"
    )
    assert f"({failed:,} of {tested:,} rows)" in demo.texts(".readout")[0]


def test_the_pointer_reads_the_day_under_it(demo):
    demo.view("Trends")

    demo.page.locator(".plot").first.hover(position={"x": 55, "y": 50})

    assert demo.texts(".readout")[0].startswith("22 Oct 2026")


@pytest.mark.parametrize(("width", "scheme"), [(1400, "light"), (375, "dark")])
def test_each_view_fits_the_screen_in_the_systems_theme(demo, width, scheme):
    demo.page.set_viewport_size({"width": width, "height": 800})
    demo.page.emulate_media(color_scheme=scheme)

    for view in VIEWS:
        demo.view(view)
        assert demo.page.evaluate("document.documentElement.scrollWidth") <= width, view

    assert demo.page.locator("html").get_attribute("data-theme") == scheme
    demo.page.locator("#theme").click()
    assert demo.page.locator("html").get_attribute("data-theme") != scheme
