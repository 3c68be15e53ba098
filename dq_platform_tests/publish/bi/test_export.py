import csv
import io
from datetime import datetime

import dagster as dg
import pyarrow.parquet
import pytest

from dq_platform.defs import build_definitions
from dq_platform.errors import UserError
from dq_platform.publish.bi import data
from dq_platform.publish.bi.targets import LocalTarget
from dq_platform_tests.publish.bi.origins import EXPORTED
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import DAY


def parquet_rows(path):
    return pyarrow.parquet.read_table(path).to_pylist()


def test_parquet_holds_every_row_across_batches_with_utc_times_and_nulls(loaded, export, monkeypatch):
    monkeypatch.setattr(data, "BATCH_ROWS", 2)
    loaded.add([adf.pipeline(f"d{day}", start=day * DAY) for day in range(1, 5)])
    loaded.configure(time_zone="Asia/Tokyo")
    loaded.refresh("raw_adf_events")

    assert "15 of 15 tables written as parquet" in export().output

    runs = {row["run_id"]: row for row in parquet_rows(loaded.folder / "out/data/bi_fact_run.parquet")}
    assert sorted(runs) == ["d1", "d2", "d3", "d4", "r1", "u1"]
    assert (runs["r1"]["started_at"], runs["r1"]["rows_copied"]) == (datetime.fromisoformat("2026-11-02"), None)
    assert (
        str(loaded.folder / "out/data")
        in (loaded.folder / "out/DQ.SemanticModel/definition/expressions.tmdl").read_text()
    )


def test_in_csv_a_formula_stays_text_and_numbers_and_odd_names_survive(loaded, export):
    export("--format", "csv")

    with (loaded.folder / "out/data/bi_monitoring_current.csv").open(encoding="utf-8", newline="") as file:
        [row] = csv.DictReader(file)

    assert (row["owner_name"], row["owner_key"]) == ("'=SUM(A1)", "'=sum(a1)")
    assert row["data_product"].startswith('Sales, "Süd"')
    assert (row["failure_rate"], row["environment"], row["executed_at"]) == ("0.10000000", "", "2026-11-02 01:00:05")


def test_the_asset_rewrites_only_files_that_are_stale_or_missing(loaded):
    loaded.configure(bi={"data": {"path": "shared"}})
    job = build_definitions(loaded.config).resolve_job_def("cycle")

    def rewritten():
        before = {path: path.stat().st_ino for path in loaded.folder.glob("shared/*.parquet")}
        assert job.execute_in_process(asset_selection=[dg.AssetKey("bi_data")]).success
        return {path.stem for path in loaded.folder.glob("shared/*.parquet") if before.get(path) != path.stat().st_ino}

    assert rewritten() == set(EXPORTED)
    assert rewritten() == set()
    loaded.add(adf.pipeline("r2"))
    loaded.refresh(*EXPORTED)
    (loaded.folder / "shared/bi_dim_rule.parquet").unlink()
    assert rewritten() == {"bi_dim_run", "bi_fact_run", "bi_dim_rule"}


def test_there_is_no_asset_unless_settings_ask_for_it(estate):
    assert dg.AssetKey("bi_data") not in build_definitions(estate.config).resolve_all_asset_keys()


def test_a_write_that_fails_halfway_leaves_the_former_file_and_nothing_else(tmp_path):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise OSError(28, "No space left on device")
            return super().read(2)

    target = LocalTarget(tmp_path)
    target.put("table.csv", io.BytesIO(b"former"))

    with pytest.raises(UserError, match="No space left"):
        target.put("table.csv", Failing(b"newer"))

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"table.csv": b"former"}


def test_for_databricks_the_connection_is_parameters_and_nothing_is_fetched(estate, export, canned_workspace):
    estate.configure(warehouse=canned_workspace.lake)
    path = f"/sql/1.0/warehouses/{canned_workspace.settings['warehouse_id']}"

    assert export().exit_code == 0

    parameters = (estate.folder / "out/DQ.SemanticModel/definition/expressions.tmdl").read_text()
    assert f'DatabricksHttpPath = "{path}" meta' in parameters
    assert canned_workspace.requests == []
    assert not (estate.folder / "out/data").exists()


@pytest.mark.parametrize(
    ("bi", "message"),
    [
        ({}, "Load it with `dq-platform run`"),
        ({"data": {"path": "shared"}}, "Set bi.format"),
        ({"data": {"container": "reports"}}, "bi.data.account_url is missing"),
    ],
)
def test_a_mistake_is_one_sentence_and_writes_nothing(estate, export, bi, message):
    estate.configure(bi=bi)

    result = export("--format", "csv")

    assert (result.exit_code, message in result.output) == (1, True)
    assert not (estate.folder / "out").exists()
