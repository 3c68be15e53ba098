import re
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.definitions.utils import DISALLOWED_NAMES

from dq_platform.defs import build_definitions
from dq_platform_tests.support import adf
from dq_platform_tests.support.lakeflow import Update, rule, violation

PAGE = (Path(__file__).parents[2] / "docs/custom-sql.md").read_text()
EXAMPLE = re.search(r"```sql\n(-- finding:.*?)```", PAGE, re.DOTALL)[1]


def write(estate, **files):
    estate.configure(custom_sql="mine")
    for name, text in files.items():
        (estate.folder / "mine").mkdir(exist_ok=True)
        (estate.folder / "mine" / f"{name}.sql").write_bytes(text if isinstance(text, bytes) else text.encode())


def small_load(run_id, rows, start):
    return [adf.pipeline(run_id, start=start, Annotations=["use_case:sales"]), adf.copy(f"a{run_id}", run_id, rows)]


def test_the_documented_threshold_becomes_an_asset_a_sensor_and_incidents(estate):
    write(estate, too_few_orders=EXAMPLE)
    estate.add(small_load("r1", 900, 0), small_load("r2", 400_000, 60))

    definitions = build_definitions(estate.config)

    assert definitions.resolve_sensor_def("too_few_orders_sensor")
    assert definitions.resolve_job_def("cycle").execute_in_process().success
    assert estate.values("dq_incidents", "kind severity status evidence") == [
        ("too_few_orders", "High", "Resolved", "900 rows; at least 250,000 are expected")
    ]


def test_a_kind_has_an_incident_for_each_environment_and_may_give_other_columns_of_any_name(estate):
    columns = "'x' AS subject, TIMESTAMP '2026-11-02' AS detected_at, 'y' AS evidence, '5%' AS threshold"
    write(estate, odd=f"-- finding: Odd\nSELECT {columns}, explode(array('dev', 'prod')) AS environment")

    assert sorted(estate.values("dq_incidents", "environment")) == ["dev", "prod"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_plain_select_becomes_a_table_with_inferred_types_however_it_is_saved(estate, encoding):
    text = "SELECT 'Größe' AS Label, sum(rows_copied) AS total, min(started_at) AS first\r\nFROM ETL_AUDIT;\r\n"
    write(estate, **{"My Totals": text.encode(encoding), "doubled": "SELECT *, total * 2 AS twice FROM my_totals"})
    estate.add(small_load("r1", 4, 0))

    assert estate.values("doubled", "label twice") == [("Größe", 8)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": "SELECT (1"}, "not valid SQL"),
        ({"a": "DROP TABLE etl_audit"}, "Only a SELECT"),
        ({"a": "SELECT nope FROM etl_audit"}, "nope"),
        ({"a": "SELECT * FROM nowhere"}, "it reads nowhere"),
        ({"a": "SELECT count(*) FROM etl_audit"}, "plain name"),
        ({"a": "SELECT * FROM b", "b": "SELECT * FROM a"}, "depends on itself"),
        ({"a": "-- finding: Loop\nSELECT subject, detected_at, evidence FROM dq_alerts"}, "depends on itself"),
        ({"a": "-- finding: Thin\nSELECT 'x' AS subject"}, "must give the column detected_at"),
        ({"a": "-- checks: etl_audit\n-- severity: high\nSELECT 1 AS x"}, "warn or error"),
        ({"etl_audit": "SELECT 1 AS x"}, "needs another name"),
    ],
)
def test_a_broken_file_says_why_and_the_definitions_still_load(estate, files, cause):
    write(estate, **files)

    dg.Definitions.validate_loadable(build_definitions(estate.config))
    with estate.warehouse() as warehouse:
        assert any(cause in (table.problem or "") for table in warehouse.catalog.values())


def test_a_broken_kind_keeps_its_incidents_and_the_other_kinds_still_alert(estate):
    write(estate, too_few_orders=EXAMPLE)
    estate.add(small_load("r1", 900, 0))
    estate.refresh()
    write(estate, too_few_orders=EXAMPLE.replace("rows_copied", "rows_coped"))
    estate.add(Update().define({"a": "FAIL"}).fail(violation("a")))

    result = build_definitions(estate.config).resolve_job_def("cycle").execute_in_process(raise_on_error=False)

    assert not result.success
    with estate.warehouse() as warehouse:
        kinds = warehouse.rows("SELECT kind FROM dq_incidents WHERE status = 'Open' ORDER BY kind")
    assert [row["kind"] for row in kinds] == ["failed_early", "run_failed", "too_few_orders"]


def test_rows_outside_the_stale_scopes_are_not_stored_again(estate):
    select = "SELECT run_id FROM adf_pipeline_runs UNION ALL SELECT 'all runs'"
    write(estate, runs=f"-- scope: run_id\n-- follows: adf_pipeline_runs.run_id\n{select}")
    for run_id in ("r1", "r2", "r3"):
        estate.add(adf.pipeline(run_id))
        estate.refresh("runs")

    assert estate.values("runs", "run_id") == ["all runs", "r1", "r2", "r3"]


def test_broken_tables_and_checks_fail_the_run_by_name_and_hold_nothing_else_back(estate):
    write(
        estate,
        numbered="-- checks: adf_pipeline_runs\nSELECT * FROM adf_pipeline_runs WHERE CAST(run_id AS INT) > 0",
        typo="SELECT nope FROM etl_audit",
        numbers="SELECT CAST(run_id AS INT) AS n, started_at FROM etl_audit",
        odd="-- finding: Odd\nSELECT n AS subject, started_at AS detected_at, 'odd' AS evidence FROM numbers",
    )
    estate.register(rule())
    estate.configure(bi={"data": {"path": "bi"}})
    estate.add(adf.pipeline("r1"))

    job = build_definitions(estate.config).resolve_job_def("cycle")

    result = job.execute_in_process(raise_on_error=False)

    [failure] = [event.step_failure_data.user_failure_data for event in result.get_step_failure_events()]
    assert all(f"{name} could not be" in failure.description for name in ("numbered", "typo", "numbers"))
    built = {event.asset_key.path[-1] for event in result.get_asset_materialization_events()}
    assert {"dq_alerts", "cockpit", "estate_snapshot", "bi_data"} <= built
    assert not {"typo", "numbers", "odd"} & built
    assert "registry_matches_pipelines" in [check.check_name for check in result.get_asset_check_evaluations()]
    assert not job.execute_in_process(asset_selection=[dg.AssetKey("typo")], raise_on_error=False).success


def test_no_name_of_a_file_takes_the_definitions_down(estate):
    estate.register(rule())
    estate.configure(bi={"data": {"path": "bi"}}, simulated=True)
    definitions = build_definitions(estate.config)
    steps = definitions.assets
    checks = [spec for step in steps for spec in step.check_specs]
    names = {
        *(spec.key.path[-1] for spec in definitions.resolve_all_asset_specs()),
        *(name for step in steps for name in (step.op.name, *step.op.outs)),
        *(each.name.removesuffix("_sensor") for each in (*definitions.jobs, *definitions.sensors)),
        *(name for spec in checks for name in (spec.name, f"{spec.asset_key.path[-1]}_{spec.name}")),
        *DISALLOWED_NAMES,
        *("select", "order", "findings", "all_kinds", "records", "1st", "売上", "custom_1_1st", "x" * 240),
    }
    finding = "-- finding: Odd\nSELECT 'a' AS subject, current_timestamp() AS detected_at, 'b' AS evidence"
    for number, text in enumerate(
        [finding, "-- checks: raw_jobs\nSELECT 1 AS x", "-- checks: etl_audit\nSELECT 1 AS x"]
    ):
        for name in names:
            estate.append(f"{number}/{name}.sql", text)
        estate.configure(custom_sql=str(number))

        dg.Definitions.validate_loadable(build_definitions(estate.config))
