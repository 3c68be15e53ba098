from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import ORDERS, Update, measured, rule, violation

REVENUE, REPORT = "main.sales.revenue", "main.finance.report"


def chain(update_id="u1", **more):
    update = Update(update_id, **more).define({"positive": "FAIL"}).define({}, "recent", kind="VIEW", inputs=["orders"])
    return update.define({}, REVENUE, inputs=["recent"])


def test_edges_run_from_adf_through_a_job_and_a_view_to_the_last_dataset(estate):
    estate.add(adf.pipeline("top"), adf.notebook("a1", "top", "7"), system.job_run("7"))
    estate.add(system.update("u1", task="7"), chain().end())

    impact = dict(estate.values("asset_impact", "asset_id affected_datasets"))

    assert impact["adf/north/load"] == impact["job/1/9"] == f"{ORDERS}, {REVENUE}, name_p1.recent"
    assert impact["dataset/name_p1.recent"] == REVENUE


def test_edges_are_those_of_the_last_complete_definition(estate):
    estate.add(chain().end(), Update("u2", at=HOUR).define().end(), chain("u3", at=2 * HOUR))

    assert estate.values("dataset_edges", "upstream_id asset_id") == [("pipeline/1/p1", f"dataset/{ORDERS}")]


def test_a_cycle_among_datasets_ends(estate):
    estate.add(Update().define({}, "main.x.a", inputs=["main.x.b"]).define({}, "main.x.b", inputs=["main.x.a"]).end())

    assert sorted(estate.values("asset_impact", "affected_datasets")) == ["main.x.a", "main.x.b"]


def test_an_incident_names_what_is_downstream_and_what_failed_first_upstream(estate):
    estate.register(rule(), rule("R2", dataset="report", data_product="Finance", threshold=0))
    reader = Update("u2", at=HOUR, pipeline="p2").define({"positive": "ALLOW"}, REPORT, inputs=[REVENUE])
    estate.add(chain().fail(violation("positive")), reader.batch({"positive": (1, 1)}, REPORT).complete(REPORT))
    estate.add(measured(3, 1, dataset="main.other.report", pipeline="p3"))

    found = {row["subject"]: row for row in estate.rows("dq_incidents")}

    assert found[f"R1 on {ORDERS}"]["affected_data_products"] == "Finance"
    assert (
        found[f"R2 on {REPORT}"]["upstream_failure"]
        == f'rule "positive" on {ORDERS} in pipeline update name_p1 (run u1)'
    )
    assert found["R2 on main.other.report"]["upstream_failure"] is None


def test_an_update_that_no_one_called_is_in_its_pipelines_environment_and_knows_its_load_before(estate):
    estate.configure(estate=[{"match": {"factory": "north"}, "environment": "prod"}])
    estate.add(adf.pipeline("top"), adf.notebook("a1", "top", "7"), system.job_run("7"), system.update("u0", task="7"))
    estate.add([Update(f"u{day}", at=day * DAY).define().batch(output=100 * (day < 5)).complete() for day in range(6)])

    assert estate.values("table_status", "environment verdict") == [("prod", "Bad")]
    [run] = estate.rows("episode_runs", "kind = 'zero_rows'")
    assert (run["reference_key"], run["last_loaded_at"].date()) == ("1/u5", moment(4 * DAY).date())
    nodes = estate.values("run_members", "node", "root_key = 'north/top'")
    assert sorted(nodes) == ["adf/north/load", f"dataset/{ORDERS}", "job/1/9", "pipeline/1/p1"]
