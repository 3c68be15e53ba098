import time
import warnings
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import dagster as dg
import pytest

from dq_platform.alerts.incidents.actions import Action
from dq_platform.cycle.order import run_cycle
from dq_platform.cycle.results import Failure, Request
from dq_platform.defs import build_definitions, build_estate_definitions
from dq_platform.defs import estate as estate_defs
from dq_platform.publish.lineage import model
from dq_platform.publish.lineage.folding import fold
from dq_platform.publish.lineage.graph import build_graph
from dq_platform.publish.lineage.model import HEALTH_CHECK, STATUS_CHECK, Shape
from dq_platform.publish.lineage.shape import build_shape
from dq_platform.publish.lineage.snapshot import INPUTS
from dq_platform.publish.lineage.verdicts import Verdicts
from dq_platform.publish.status import document
from dq_platform.publish.status.document import TableStatus
from dq_platform.settings import load_settings
from dq_platform.settings.model import Lineage
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import MONDAY
from dq_platform_tests.support.lakeflow import Update, measured, rule

NOW = (datetime.now(UTC) - MONDAY).total_seconds() / 60


@pytest.fixture
def tick(estate):
    """Writes the snapshot, and gives the next tick's results of one of our checks, or else its other events."""
    cursor = None
    with dg.DagsterInstance.ephemeral() as instance:

        def run(check=None, *, refresh=True):
            nonlocal cursor
            if refresh:
                with estate.building() as builder:
                    names = [table.name for table in builder.warehouse.catalog.needed_for(INPUTS)]
                    assert Failure not in map(type, list(run_cycle(builder, Request(names=names))))
                job = build_definitions(estate.config).resolve_job_def("refresh_all")
                job.execute_in_process(instance=instance, asset_selection=[dg.AssetKey("estate_snapshot")])
            sensor = loaded(estate).resolve_sensor_def("estate_runs_sensor")
            result = sensor.evaluate_tick(dg.build_sensor_context(instance, cursor))
            cursor, events = result.cursor, {HEALTH_CHECK: [], STATUS_CHECK: [], None: []}
            for event in result.asset_events:
                instance.report_runless_asset_event(event)
                if event.asset_key.path != ["estate_snapshot"]:
                    events.get(getattr(event, "check_name", None), events[None]).append(event)
            return events[check]

        yield run


def loaded(estate):
    with warnings.catch_warnings(action="error"):
        definitions = build_estate_definitions(estate.config)
        dg.Definitions.validate_loadable(definitions)
    return definitions


def told(events):
    return [(type(event).__name__, event.metadata["run_id"].value) for event in events]


def test_each_new_run_is_reported_once_and_only_a_recent_success_looks_fresh(estate, tick):
    estate.add(adf.pipeline("older", start=NOW - 600), adf.pipeline("old", start=NOW - 300))
    assert told(tick()) == [("AssetObservation", "old")]

    estate.add(adf.pipeline("failed", "Failed", start=NOW - 40), adf.pipeline("good", start=NOW - 20))
    estate.add(adf.copy("a1", "good", 7), adf.pipeline("open", "InProgress", start=NOW))
    failed, good = tick()
    assert told([failed, good]) == [("AssetObservation", "failed"), ("AssetMaterialization", "good")]
    assert (good.metadata["rows"].value, "rows" in failed.metadata) == (7, False)
    assert (failed.metadata["status"].value, "status" in good.metadata) == ("Failed", False)
    assert good.metadata["link"].value.startswith("https://adf.azure.com/monitoring/pipelineruns/good")

    estate.add(adf.pipeline("late", start=NOW - 100))
    assert told(tick()) == [("AssetObservation", "late")]
    assert tick() == []


def test_a_tick_is_capped_and_the_next_goes_on(estate, tick, monkeypatch):
    monkeypatch.setattr(estate_defs, "MOST_PER_TICK", 4)
    estate.add([adf.pipeline(f"r{index}", name=f"p{index}", start=index) for index in range(3)])

    assert [len(tick()) for _ in range(3)] == [2, 1, 0]


def test_an_expectation_is_a_check_that_passes_within_its_threshold_and_keeps_its_result_over_an_idle_run(estate, tick):
    def results():
        checks = [event for event in tick() if isinstance(event, dg.AssetCheckEvaluation)]
        return [(check.passed, check.metadata["failure_rate"].value) for check in checks]

    estate.register(rule(threshold="2%", owner="Qualität Team"))
    estate.add(measured(1, 10))
    assert results() == [(True, 0.01)]
    estate.add(measured(2, 30), measured(3, 0, tested=0))
    assert results() == [(False, 0.03)]

    definitions = loaded(estate)
    [spec] = definitions.resolve_all_asset_specs()
    assert (spec.key.path, spec.owners) == (["lakeflow", "main", "sales", "orders"], ["team:Qualitat_Team"])
    rerun = definitions.resolve_implicit_global_asset_job_def().execute_in_process()
    assert [check.passed for check in rerun.get_asset_check_evaluations()] == [False] * 3


def test_an_asset_is_red_with_the_error_until_its_failure_has_recovered_or_is_resolved(estate, tick):
    def health():
        return {check.asset_key.path[-1]: check for check in tick(HEALTH_CHECK)}

    estate.add(adf.pipeline("good", start=NOW - 90), adf.pipeline("bad", "Failed", start=NOW - 60))
    estate.add(adf.activity("a1", "bad", "Failed", error="The disk is full", start=NOW - 60))
    estate.add(adf.pipeline("going", "InProgress", start=NOW - 1), adf.pipeline("fine", name="fine", start=NOW - 60))
    estate.add(adf.pipeline("green", name="hiding", start=NOW - 60))
    estate.add(adf.activity("a2", "green", "Failed", error="No such table", start=NOW - 60))
    estate.add(
        Update(at=NOW - 60).define().define({}, "main.sales.items").status("COMPLETED", "main.sales.items").fail()
    )
    for table, status, start in (("a", "Failed", NOW - 60), ("b", "Succeeded", NOW - 30)):
        estate.add(adf.pipeline(table, status, name="generic", start=start, Parameters={"table": table}))
    checks = health()
    assert {name for name, check in checks.items() if check.passed} == {"fine", "items"}
    assert all(checks[name].severity == dg.AssetCheckSeverity.ERROR for name in ("load", "hiding", "generic", "orders"))
    assert "The disk is full" in checks["load"].description.splitlines()[0]
    assert "No such table" in checks["hiding"].description

    estate.add(adf.pipeline("again", start=NOW - 30), adf.copy("a3", "again", 1, start=NOW - 30))
    with estate.handling() as warehouse:
        for row in warehouse.rows("SELECT incident_id FROM dq_incidents WHERE asset_id <> 'adf/north/load'"):
            Action(warehouse, row["incident_id"], "steward", None).resolve("source", "Mended.", [], None, None)

    assert {name for name, check in health().items() if check.passed} == {"load", "hiding", "generic", "orders"}


def test_a_table_lies_between_its_pipeline_and_the_job_and_has_the_verdict_of_its_own_environment(
    estate, tick, monkeypatch
):
    def verdicts(**how):
        return {"/".join(check.asset_key.path[1:]): check for check in tick(STATUS_CHECK, **how)}

    def copy(run, table, factory, status="Succeeded"):
        labels = {"UserProperties": {"Table": table}, "error": "No such column" * (status == "Failed")}
        return adf.copy(f"{run}{table}", run, 5, status, start=NOW - 59, factory=factory, **labels)

    estate.configure(
        labels={"table_name": {"user_property": "Table"}},
        estate=[{"match": {"factory": name}, "environment": name} for name in ("dev", "prod")],
        lineage={"max_tables_per_pipeline": 2},
    )
    for run, factory, status in (("r1", "prod", "Succeeded"), ("r2", "dev", "Failed")):
        estate.add(adf.pipeline(run, status, start=NOW - 60, factory=factory), copy(run, "erp.orders", factory, status))
    estate.add(adf.notebook("n", "r1", "7", start=NOW - 53, factory="prod"))
    estate.add(system.job("transform"), system.job_run("7", start=NOW - 53))
    estate.add(adf.pipeline("r3", "Failed", name="wide", start=NOW - 60, factory="prod"))
    estate.add(copy("r3", "a", "prod"), copy("r3", "b", "prod"), copy("r3", "crm.leads", "prod", "Failed"))

    checks = verdicts()
    assert {key: check.passed for key, check in checks.items()} == {
        "prod/erp/orders": True,
        "dev/erp/orders": False,
        "prod/tables_of_wide": False,
    }
    assert checks["prod/tables_of_wide"].description.startswith("1 Bad, 2 Good.\n\ncrm.leads in prod is Bad: ")
    assert "No such column" in checks["dev/erp/orders"].description
    specs = loaded(estate).resolve_all_asset_specs()
    assert {(dep.asset_key.to_user_string(), spec.key.to_user_string()) for spec in specs for dep in spec.deps} == {
        ("adf/prod/load", "tables/prod/erp/orders"),
        ("adf/prod/load", "databricks/1/transform"),
        ("tables/prod/erp/orders", "databricks/1/transform"),
        ("adf/dev/load", "tables/dev/erp/orders"),
        ("adf/prod/wide", "tables/prod/tables_of_wide"),
    }
    assert verdicts(refresh=False) == {}

    # An hour later no cycle has run, and then one has.
    path = estate.folder / "lake/_dq_platform" / document.NAME
    stale = document.decode(fresh := path.read_bytes())
    stale.stamp(datetime.now(UTC) - timedelta(hours=1), 15)
    path.write_bytes(document.encode(stale))
    monkeypatch.setattr(estate_defs, "time", SimpleNamespace(time=lambda: time.time() + 3600))
    monkeypatch.setattr(estate_defs, "MOST_PER_TICK", 2)
    said = [[check.metadata["verdict"].value for check in tick(STATUS_CHECK, refresh=False)] for _ in range(3)]
    assert said == [["Unknown", "Unknown"], ["Unknown"], []]
    path.write_bytes(fresh)
    assert verdicts(refresh=False)["prod/erp/orders"].passed


def latest_run(asset_id, pipeline=None):
    name = asset_id.rpartition("/")[2]
    about = {"environment": None, "pipeline_asset_id": pipeline and f"pipeline/1/{pipeline}", "pipeline_name": pipeline}
    return {"asset_id": asset_id, "name": name, "group_name": name, "owner_name": name, **about}


def test_beyond_the_limit_large_pipelines_fold_first_and_lakeflow_last_and_no_path_or_verdict_is_lost():
    runs = [latest_run(name) for name in ("adf/f/wide", "adf/f/narrow", "job/1/next")]
    runs += [latest_run(f"dataset/d{n}", "first") for n in range(4)] + [latest_run("dataset/gold", "second")]
    pairs = [("adf/f/wide", f"dataset/{name}") for name in ("a", "b", "Both")] + [("adf/f/narrow", "dataset/both")]
    pairs += [("dataset/a", "job/1/next"), ("job/1/next", "pipeline/1/first"), ("pipeline/1/first", "dataset/d0")]
    pairs += [("dataset/source", "dataset/d0"), ("dataset/d0", "dataset/d1"), ("dataset/d1", "dataset/gold")]
    names = ("a", "b", "both", "d0", "d1", "d2", "d3", "gold")
    statuses = [TableStatus(table_name=name, verdict="Bad" if name == "both" else "Good", reason="") for name in names]
    statuses += [TableStatus(table_name="gold", environment="prod", verdict="Unknown", reason="")]

    def shown(most):
        graph = build_graph(runs, [{"upstream_id": a, "asset_id": b} for a, b in pairs], statuses)
        fold(graph, Lineage.model_construct(max_tables=most))
        assets = build_shape(graph, [], (), Shape()).assets
        return {
            asset.key[-1]: (Verdicts(statuses).of(asset).verdict, {assets[source].key[-1] for source in asset.upstream})
            for asset in assets.values()
            if asset.tables
        }

    assert shown(8).keys() == set(names)
    assert shown(6).keys() == {*names[2:], "tables_of_wide"}
    assert shown(5) == {
        "tables_of_wide": ("Bad", {"wide"}),
        "both": ("Bad", {"wide", "narrow"}),
        "tables_of_first": ("Good", {"next"}),
        "gold": ("Unknown", {"tables_of_first"}),
    }


def shape_of(names, edges=(), checks=(), before=None):
    found = [latest_run(f"dataset/{name}") for name in names]
    edges = [{"upstream_id": f"dataset/{source}", "asset_id": f"dataset/{reader}"} for source, reader in edges]
    checks = [{"asset_id": f"dataset/{dataset}", "expectation_name": name} for dataset, name in checks]
    return build_shape(build_graph(found, edges, []), checks, {row["asset_id"] for row in found}, before or Shape())


def test_odd_names_clashes_and_cycles_load(estate):
    names = ["a b", "a-b", "A_B", "売上", "注文", "a.b", "a..b", "<script>", "x" * 500, "class", "a@b"]
    checks = [("a b", name) for name in ("is ok", "is-ok", "é", "", "1", HEALTH_CHECK, STATUS_CHECK)] + [
        ("a.b", "c"),
        ("a", "b_c"),
    ]
    shape = shape_of(names, zip(names, [*names[1:], names[0]], strict=True), checks)
    model.save(load_settings(estate.config).lineage.path, shape)

    specs = loaded(estate).resolve_all_asset_specs()

    assert len({spec.key for spec in specs}) == len(names)
    assert sum(len(list(spec.deps)) for spec in specs) == len(names) - 1


def test_a_key_stays_with_its_asset_when_a_namesake_appears():
    before = shape_of(["a-b"])

    assert shape_of(["a b", "a-b"], before=before).assets["dataset/a-b"].key == before.assets["dataset/a-b"].key


def test_five_thousand_datasets_load(estate):
    names = [f"t{index}" for index in range(5000)]
    edges = [(names[index - 1], name) for index, name in enumerate(names) if index % 50]
    model.save(load_settings(estate.config).lineage.path, shape_of(names, edges, [(name, "c") for name in names[::5]]))

    assert len(loaded(estate).resolve_all_asset_specs()) == 5000
