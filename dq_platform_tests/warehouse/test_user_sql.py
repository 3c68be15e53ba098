import re
from pathlib import Path

import dagster as dg
import pytest

from dq_platform.defs import build_definitions
from dq_platform_tests.support import adf
from dq_platform_tests.support.lakeflow import Update, violation

EXAMPLE = re.search(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/custom-sql.md").read_text(), re.DOTALL)[1]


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


def test_a_check_that_cannot_run_is_named_and_holds_nothing_back(estate):
    write(
        estate, numbered="-- checks: adf_pipeline_runs\nSELECT * FROM adf_pipeline_runs WHERE CAST(run_id AS INT) > 0"
    )
    estate.add(adf.pipeline("r1"))

    result = build_definitions(estate.config).resolve_job_def("cycle").execute_in_process(raise_on_error=False)

    assert "numbered could not be run" in result.failure_data_for_node("derive_tables").user_failure_data.description
    assert dg.AssetKey("dq_alerts") in {event.asset_key for event in result.get_asset_materialization_events()}
