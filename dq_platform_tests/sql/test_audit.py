from collections import Counter
from datetime import date

from dq_platform_tests.sql.records import web_call
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import HOUR, moment
from dq_platform_tests.support.lakeflow import Update

GUID = "0a1b2c3d-0000-4000-8000-00000000000"


def roots(estate):
    return dict(estate.values("etl_audit", "run_id root_run_id"))


def test_a_chain_from_adf_to_a_nested_update_is_one_end_to_end_run(estate):
    estate.add(
        adf.pipeline("top", start=0, end=20, Annotations=["use_case:sales"]),
        adf.pipeline("child", parent="top", end=30),
        adf.copy("a1", "child", 100),
        adf.notebook("a2", "child", "7"),
        system.job_run("7"),
        system.task_run("70", "7"),
        system.job_run("8", source_task_run_id="70", job_id="5"),
        system.task_run("80", "8", job_id="5"),
        system.update("u1", "FAILED", task="80"),
        system.update("u2", request="u1"),
        Update("u2").define().batch(dropped=4).complete(),
        [system.price(1), system.usage("x", 2, job_run_id="7"), system.usage("y", 3, dlt_update_id="u1")],
    )

    assert estate.values(
        "end_to_end_runs", "root_run_id status run_count ended_at rows_copied rows_dropped list_cost"
    ) == [("top", "Succeeded", 6, moment(30), 100, 4, 5)]
    assert set(estate.values("etl_audit", "use_case factory")) == {("sales", "north")}


def test_a_link_that_arrives_late_merges_two_end_to_end_runs(estate):
    estate.add(adf.pipeline("top"), system.job_run("7"), system.task_run("70", "7"), system.update("u1", task="70"))
    assert estate.values("end_to_end_runs", "root_run_id run_count") == [("7", 2), ("top", 1)]

    estate.add(adf.notebook("a1", "top", "7"))
    assert estate.values("end_to_end_runs", "root_run_id run_count") == [("top", 3)]


def test_a_child_is_its_own_root_until_its_parent_arrives(estate):
    estate.add(adf.pipeline("child", parent="top"))
    assert roots(estate) == {"child": "child"}

    estate.add(adf.pipeline("top"))
    assert roots(estate) == {"child": "top", "top": "top"}


def test_each_kind_of_evidence_links_a_run_to_adf(estate):
    estate.add(
        adf.pipeline(top := GUID + "1"),
        adf.activity("a1", top, kind="ExecutePipeline", output={"pipelineRunId": "by output"}),
        adf.pipeline("by output"),
        adf.activity("a2", top, "Failed", kind="DatabricksJob", error=f"See {adf.run_page('1')}."),
        adf.notebook("a3", top, "20"),
        system.task_run("20", "2"),
        adf.activity("a4", top, kind="DatabricksJob", output={"runId": 3}),
        adf.activity("a5", top, kind="DatabricksJob", output={"runPageUrl": "https://x.net/jobs/9/runs/4?o=1"}),
        [system.job_run(run_id) for run_id in "1234"],
        system.job_run("5", run_name=f"ADF_north_my_load_{top}"),
        adf.activity(GUID + "2", top, kind="DatabricksNotebook"),
        system.job_run("6", run_name=f"ADF_north_my_load_{GUID}2"),
    )

    assert roots(estate) == dict.fromkeys([top, "by output", *"123456"], top)


def test_what_only_looks_like_evidence_links_nothing(estate):
    estate.add(
        adf.pipeline("top"),
        adf.notebook("a1", "top", "1"),
        system.job_run("1", workspace="2"),
        adf.activity("a2", "top", "Failed", kind="ForEach", error=f"Inner activity failed: {adf.run_page('2')}"),
        system.job_run("2"),
        adf.activity("a3", "top", kind="DatabricksJob", output={"runId": 3}),
        system.job_run("3", start=5 * HOUR),
    )

    assert roots(estate) == {run_id: run_id for run_id in ["top", *"123"]}


def test_every_run_has_one_root_however_deep_or_circular_its_chain_is(estate):
    estate.add([adf.pipeline(f"deep{depth}", parent=f"deep{depth - 1}") for depth in range(98)])
    estate.add([adf.pipeline(f"ring{n}", parent=f"ring{(n + 1) % 5}", start=abs(n - 2)) for n in range(5)])
    estate.add(adf.pipeline("tail", parent="ring0", start=-1), adf.pipeline("self", parent="self"))
    estate.add(adf.pipeline("x", parent="y"), adf.pipeline("y", parent="x"))

    trees = dict(estate.values("end_to_end_runs", "root_run_id run_count"))

    assert trees == {"deep0": 97, "deep97": 1, "ring2": 6, "self": 1, "x": 2}
    assert estate.rows("etl_audit", "depth = 0 AND coalesce(parent_run_id, parent_key) IS NOT NULL") == []

    estate.add(adf.pipeline("top"), adf.pipeline("ring4", parent="top", start=2, logged=60))
    assert estate.values("etl_audit", "root_run_id depth", "run_id = 'ring2'") == [("top", 3)]


def test_a_web_activity_links_what_it_starts_whichever_comes_first(estate):
    estate.add(
        adf.pipeline("top"),
        web_call("a1", "top", {"update_id": "u1"}),
        web_call("a2", "top", {"run_id": 7}, host="westeurope.azuredatabricks.net", end=2),
        web_call("a3", "top", {"run_id": 8}),
        Update("u3"),
        system.job_run("7", start=30, workspace="2"),
    )
    estate.refresh("etl_audit")
    estate.add(Update("u1"), web_call("a4", "top", {"update_id": "u3"}), system.job_run("7", start=3))
    estate.add(system.job_run("8", start=5 * HOUR), system.update("u1", "FAILED", request="r"))
    estate.refresh("etl_audit")
    estate.add(system.update("u2", request="r", start=9), system.update("u4"))

    assert dict(estate.values("etl_audit", "run_key parent_step_id")) == {
        **{"1/u1": "a1", "1/u2": "a1", "1/7": "a2", "1/8": "a3", "1/u3": "a4"},
        **dict.fromkeys(["north/top", "2/7", "1/u4"]),
    }


def test_an_id_in_two_factories_or_workspaces_is_two_runs(estate):
    for factory, workspace, rows in [("north", "1", 5), ("south", "2", 7)]:
        estate.add(
            adf.pipeline(top := GUID + "1", factory=factory),
            adf.pipeline("child", parent=top, factory=factory),
            adf.copy("a1", "child", rows, factory=factory),
            system.job_run("7", run_name=f"ADF_{factory}_load_{top}", workspace=workspace),
            system.task_run("70", "7", workspace=workspace),
            system.update("u1", task="70", workspace=workspace),
        )
    estate.add(Update("u1").define().batch(dropped=4).complete())

    assert estate.values("end_to_end_runs", "factory run_count rows_copied rows_dropped") == [
        ("north", 4, 5, 4),
        ("south", 4, 7, None),
    ]
    assert Counter(estate.values("run_steps", "root_key")) == {f"north/{top}": 7, f"south/{top}": 6}


def test_a_sum_of_costs_is_unknown_until_all_its_usage_has_a_price(estate):
    estate.add(
        system.job("load", use_case="sales"), system.job_run("7"), system.update("u1", task="7"), system.price(1)
    )
    estate.add(system.usage("x", 2, job_run_id="7"), system.usage("y", 3, sku="NEW", dlt_update_id="u1"))
    assert estate.values("end_to_end_runs", "list_cost") == estate.values("use_case_daily", "list_cost") == [None]

    estate.add(system.price(10) | {"sku_name": "NEW"})
    assert estate.values("end_to_end_runs", "list_cost") == estate.values("use_case_daily", "list_cost") == [32]


def test_neither_a_flows_wait_nor_another_tasks_update_changes_a_steps_own_time(estate):
    update = (
        Update(at=1).status("QUEUED", "slow", at=2).status("QUEUED", "waiting", at=2).status("QUEUED", "skipped", at=2)
    )
    update.status("STARTING", "slow", at=3).status("COMPLETED", "slow", at=33).status("SKIPPED", "skipped", at=33)
    estate.add(update.status("STARTING", "waiting", at=33).status("COMPLETED", "waiting", at=35).end(at=35))
    estate.add(system.job_run("7", start=0, end=35), system.update("u1", task="70", start=1, end=35))
    estate.add(system.task_run("70", "7", start=0, end=35), system.task_run("71", "7", start=0, end=20, key="beside"))

    steps = estate.values("run_steps", "step_name queue_seconds own_seconds is_bottleneck", "step_kind <> 'Job'")

    assert set(steps) == {
        ("slow", 60, 30 * 60, True),
        ("waiting", 31 * 60, 2 * 60, False),
        ("skipped", 31 * 60, 0, False),
        ("name_p1", 2 * 60, 2 * 60, False),
        ("main", None, 60, False),
        ("beside", None, 20 * 60, False),
    }


def test_a_run_links_to_its_page_in_data_factory_or_synapse(estate):
    synapse = {"resourceId": "/S/MICROSOFT.SYNAPSE/WORKSPACES/ONE", "category": "IntegrationPipelineRuns"}
    estate.add(adf.pipeline("r1"), adf.pipeline("r2") | synapse)

    assert estate.values("run_nodes", "run_url") == [
        f"https://adf.azure.com/monitoring/pipelineruns/r1?factory={adf.RESOURCE.lower()}north",
        "https://web.azuresynapse.net/en/monitoring/pipelineruns/r2?workspace=%2Fs%2Fmicrosoft.synapse%2Fworkspaces%2Fone",
    ]


def test_an_end_to_end_run_is_running_while_a_child_outlives_its_parent(estate):
    estate.add(adf.pipeline("top"), adf.pipeline("child", "InProgress", parent="top"))

    assert estate.values("end_to_end_runs", "status ended_at") == [("Running", None)]


def test_a_use_case_comes_from_the_run_its_name_its_nearest_ancestor_or_its_factory(estate):
    estate.configure(
        estate=[
            {"match": {"factory": "NOR*"}, "use_case": "fallback", "environment": "prod"},
            {"match": {"name": "pl_hr_*"}, "use_case": "hr"},
            {"match": {"use_case": "hr"}, "owner": "HR team", "severity": "high"},
        ]
    )
    estate.add(
        adf.pipeline("1", name="pl_hr_x", Annotations=["use_case:own"]),
        adf.pipeline("2", name="pl_hr_y", parent="1"),
        adf.pipeline("3", parent="2"),
        adf.pipeline("4", name="pl-hr-z"),
        adf.pipeline("5", factory="south"),
    )

    assert estate.values("etl_audit", "use_case environment owner_name severity") == [
        ("own", "prod", None, None),
        ("hr", "prod", "HR team", "High"),
        ("hr", "prod", "HR team", "High"),
        ("fallback", "prod", None, None),
        (None, None, None, None),
    ]


def test_a_use_cases_day_is_per_environment_in_the_reporting_zone_and_needs_no_link(estate):
    estate.configure(time_zone="Europe/Berlin", estate=[{"match": {"factory": "lab"}, "environment": "dev"}])
    estate.add(
        adf.pipeline("r1", start=-30, Annotations=["use_case:sales"]),
        adf.copy("a1", "r1", 9),
        system.job("transform", use_case="sales"),
        system.job_run("7", "FAILED", start=HOUR),
        adf.pipeline("r2", factory="lab", Annotations=["use_case:sales"]),
    )

    columns = "environment run_date first_started_at last_ended_at rows_copied failed_run_count"
    assert estate.values("use_case_daily", columns) == [
        (None, date(2026, 11, 2), moment(-30), moment(HOUR + 3), 9, 1),
        ("dev", date(2026, 11, 2), moment(0), moment(10), None, 0),
    ]
