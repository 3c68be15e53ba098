import warnings
from datetime import UTC, datetime

import dagster as dg
import pytest

from dq_platform.alerts.incidents.actions import Action
from dq_platform.defs import build_definitions, build_estate_definitions
from dq_platform.defs import estate as estate_defs
from dq_platform.publish.lineage import model
from dq_platform.publish.lineage.model import HEALTH_CHECK, Shape
from dq_platform.publish.lineage.shape import build_shape
from dq_platform.publish.lineage.snapshot import INPUTS
from dq_platform.settings import load_settings
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import MONDAY
from dq_platform_tests.support.lakeflow import Update, measured, rule

NOW = (datetime.now(UTC) - MONDAY).total_seconds() / 60


@pytest.fixture
def tick(estate):
    """Writes the snapshot, and gives the events of the sensor's next tick."""
    with dg.DagsterInstance.ephemeral() as instance:

        def run(health=False):
            estate.refresh(*INPUTS)
            job = build_definitions(estate.config).resolve_job_def("refresh_all")
            job.execute_in_process(instance=instance, asset_selection=[dg.AssetKey("estate_snapshot")])
            sensor = loaded(estate).resolve_sensor_def("estate_runs_sensor")
            events = sensor.evaluate_tick(dg.build_sensor_context(instance)).asset_events
            for event in events:
                instance.report_runless_asset_event(event)
            return [e for e in events[:-1] if (getattr(e, "check_name", "") == HEALTH_CHECK) == health]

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
    assert [check.passed for check in rerun.get_asset_check_evaluations()] == [False, False]


def test_an_asset_is_red_with_the_error_until_its_failure_has_recovered_or_is_resolved(estate, tick):
    def health():
        return {check.asset_key.path[-1]: check for check in tick(health=True)}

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


def shape_of(names, edges=(), checks=(), before=None):
    found = [{"asset_id": f"dataset/{name}", "name": name, "group_name": name, "owner_name": name} for name in names]
    edges = [{"upstream_id": f"dataset/{source}", "asset_id": f"dataset/{reader}"} for source, reader in edges]
    checks = [{"asset_id": f"dataset/{dataset}", "expectation_name": name} for dataset, name in checks]
    return build_shape(found, edges, checks, {row["asset_id"] for row in found}, before or Shape())


def test_odd_names_clashes_and_cycles_load(estate):
    names = ["a b", "a-b", "A_B", "売上", "注文", "a.b", "a..b", "<script>", "x" * 500, "class", "a@b"]
    checks = [("a b", name) for name in ("is ok", "is-ok", "é", "", "1", HEALTH_CHECK)] + [("a.b", "c"), ("a", "b_c")]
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
