"""The cockpit on data that the demo has no story for."""

from dq_platform.publish.cockpit.content import Bounds
from dq_platform_tests.publish.cockpit.lakes import many_tables, store, store_verdicts, store_year
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import measured, rule

VIEWS = ("Now", "Tables", "Freshness", "Trends", "Rules", "Runs")
MARKUP = "</script><img src=x onerror=document.title=1> $$x$$ @y &lt;"


def test_text_from_logs_stays_text_in_every_view(cockpit, estate):
    estate.register(rule(MARKUP, MARKUP, threshold="1%", owner=MARKUP, data_product=MARKUP, predicate=MARKUP))
    estate.add(
        measured(1, 500, name=MARKUP),
        adf.pipeline("r1", name=MARKUP, start=DAY, Annotations=[f"use_case:{MARKUP}"]),
        adf.activity("a1", "r1", "Failed", name=MARKUP, start=DAY, error=MARKUP),
        adf.activity("a2", "r1", start=DAY, UserProperties={"Table": MARKUP}),
    )
    estate.refresh()
    cockpit.open(estate, moment(2 * DAY))

    for view in VIEWS:
        cockpit.view(view)
        assert MARKUP in cockpit.texts("#view")[0], view
        assert cockpit.page.locator("img").count() == 0
    assert cockpit.page.title() == "Data cockpit"


def test_only_a_web_address_becomes_a_link(cockpit, estate):
    urls = ["javascript:alert(1)", "data:text/html,x", "file:///x", "https://example.com/run"]
    store(estate, dq_incidents=[{"incident_id": url, "status": "Open", "run_url": url} for url in urls])

    cockpit.open(estate, moment(0))

    assert [link.get_attribute("href") for link in cockpit.page.locator(".links a").all()] == urls[-1:]


def test_the_policy_runs_no_script_but_the_pages_own(cockpit, estate):
    store(estate)
    cockpit.open(estate, moment(0))
    path = estate.folder / "cockpit.html"
    path.write_text(path.read_text("utf-8").replace("<main>", "<main><script>document.title = 1</script>"), "utf-8")

    cockpit.page.reload()

    assert cockpit.page.title() == "Data cockpit"
    assert "Content Security Policy" in cockpit.problems.pop()


def test_overdue_is_judged_by_the_pages_time_and_not_by_the_readers_clock(cockpit, estate):
    rhythm = {"last_refreshed_at": moment(0), "next_expected_at": moment(DAY), "late_at": moment(DAY + 2 * HOUR)}
    never_succeeded = {"use_case": "broken", "next_expected_at": moment(2 * DAY)}
    store(estate, use_case_freshness=[{"use_case": "daily", **rhythm}, {"use_case": "new"}, never_succeeded])
    cockpit.page.clock.set_fixed_time(moment(400 * DAY))

    for hours, state, age in [(3, "✓Fresh", "3 h ago"), (25, "▲Due", "1 d 1 h ago"), (27, "✕Overdue", "1 d 3 h ago")]:
        cockpit.open(estate, moment(hours * HOUR)).view("Freshness")
        assert sorted(cockpit.texts("[data-label=State]")) == sorted([state, "○Unknown", "○Unknown"])
        assert age in cockpit.texts("tr:has-text('daily')")[0]
    assert "This file is 398 days old" in cockpit.texts("#age")[0]


def test_a_filter_finds_the_problems_that_reach_a_product_or_owner_from_elsewhere(cockpit, estate):
    rows = [
        ("A", None, "Sales", "Finance and 3 more"),
        ("B", None, "Stock", None),
        ("B2", "B", "Finance", None),
        ("C", None, "Web", "Finance, Tax, Sales"),
        ("D", None, "Finance, Tax", None),
    ]
    columns = ("incident_id", "caused_by", "data_product", "affected_data_products")
    incidents = [dict(zip(columns, row, strict=True), status="Open", owner_name=row[2]) for row in rows]
    store(estate, dq_incidents=incidents)
    cockpit.open(estate, moment(0))

    for label, name, leaders in [
        ("Data product", "Finance", "AB"),
        ("Data product", "Finance, Tax", "CD"),
        ("Owner", "Finance", "B"),
    ]:
        cockpit.choose(label, name)
        assert cockpit.texts(".links code") == list(leaders)
        cockpit.choose(label, "All")


def test_twenty_thousand_tables_can_be_searched_and_none_stays_good_once_the_next_cycle_is_overdue(cockpit, estate):
    store(estate)
    store_verdicts(estate, moment(0), many_tables(20_000, moment(0)))
    cockpit.page.clock.install(time=moment(1))
    cockpit.open(estate, moment(0)).view("Tables")
    assert cockpit.figures(".tiles") == {"Bad": "1", "Unknown": "0", "Warning": "0", "Good": "19,999"}
    assert cockpit.texts("td strong")[0] == "lake.product_49.table_19999"

    cockpit.page.get_by_role("searchbox").fill("TABLE_12345 product_45")
    assert cockpit.texts("[data-label=Verdict]") == ["✓Good"]

    cockpit.page.clock.fast_forward("01:00:00")
    assert cockpit.texts("[data-label=Verdict]") == ["○Unknown"]

    # Nor does a new file of a lake that no cycle keeps current, whatever the reader's clock says.
    cockpit.page.clock.set_fixed_time(moment(0))
    cockpit.open(estate, moment(HOUR)).view("Tables")
    assert cockpit.figures(".tiles")["Unknown"] == "20,000"


def test_what_was_not_reported_is_unknown_and_not_zero(cockpit, estate):
    estate.add(adf.pipeline("r1", "InProgress"))
    estate.refresh()

    cockpit.open(estate, moment(HOUR)).view("Trends")
    assert cockpit.texts(".figure") == ["0", "unknown", "unknown", "unknown"]

    cockpit.view("Runs")
    assert {cockpit.figures(".facts")[name] for name in ("Took", "Rows copied", "List cost")} == {"unknown"}


def test_a_period_has_no_cost_while_one_of_its_runs_has_usage_without_a_price(cockpit, estate):
    estate.add(
        system.job_run("7"), system.job_run("8", start=DAY), system.price(1), system.usage("x", 2, job_run_id="7")
    )
    estate.refresh()
    cockpit.open(estate, moment(2 * DAY)).view("Trends")
    assert cockpit.texts(".figure")[-1] == "2.00 USD"

    estate.add(system.usage("y", 3, sku="NEW", job_run_id="8"))
    estate.refresh()
    cockpit.open(estate, moment(2 * DAY)).view("Trends")
    assert cockpit.texts(".figure")[-1] == "unknown"


def test_a_child_run_stands_under_the_activity_that_started_it(cockpit, estate):
    estate.add(adf.pipeline("r1", name="parent"))
    # By their times alone, either activity could have started either run.
    for name, start, end in [("a", 1.2, 8), ("b", 1.1, 7)]:
        call = {"kind": "ExecutePipeline", "name": f"call {name}", "output": {"pipelineRunId": name}}
        estate.add(
            adf.activity(f"call_{name}", "r1", start=1, end=end, **call),
            adf.pipeline(name, name=name, parent="r1", start=start, end=6),
            adf.activity(f"copy_{name}", name, name=f"copy {name}", start=start, end=6),
        )
    estate.refresh()

    cockpit.open(estate, moment(HOUR)).view("Runs")

    names = [name.removeprefix("★ ") for name in cockpit.texts(".steps .name > :first-child")]
    assert names == ["parent", "call a", "a", "copy a", "call b", "b", "copy b"]


def test_a_lake_without_runs_says_so_and_names_the_source_that_is_down(cockpit, estate):
    (estate.folder / "events").rmdir()
    estate.refresh()

    cockpit.open(estate, moment(0))

    assert "The source event_logs at events has been down" in cockpit.texts(".source")[0]
    assert not cockpit.page.get_by_text("Simulated data").is_visible()
    for view in VIEWS[1:]:
        cockpit.view(view)
        assert cockpit.texts(".empty"), view


def test_a_year_of_a_thousand_rules_says_what_it_leaves_out(cockpit, estate):
    store_year(estate)
    cockpit.open(estate, moment(60 * DAY), bounds=Bounds(incidents=100, product_days=5000))
    assert "100 of 334 open incidents" in cockpit.texts("#view .notice")[0]

    cockpit.view("Trends")
    cockpit.choose("Period", "365 days")
    assert "no figures from before 23 Sep" in cockpit.texts("#view .notice")[0]

    cockpit.view("Rules")
    cockpit.page.get_by_role("searchbox").fill("DQ-999")
    cockpit.follow("DQ-999")
    assert cockpit.texts("#detail") == ["DQ-999 · expectation_999"]
    assert "a point sums a week" in cockpit.texts("footer")[0]
