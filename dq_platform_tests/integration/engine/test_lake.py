"""A lake in Unity Catalog over time: increments, damage and upkeep."""

import json
import shutil
import signal
import subprocess

import pytest

from dq_platform.cycle.locks import writing
from dq_platform.cycle.upkeep import tidy_tables
from dq_platform.engines.databricks.engine import DatabricksEngine
from dq_platform.errors import WarehouseError
from dq_platform_tests.engines.test_lake import own_table
from dq_platform_tests.support import adf
from dq_platform_tests.support.dagster_ui import PROGRAM, wait_until

TABLE = "adf_trigger_runs"


@pytest.fixture
def loaded(estate, workspace):
    estate.add(adf.trigger("t1"))
    estate.refresh(TABLE)
    workspace.statements.clear()
    return estate


def triggers(estate):
    return estate.values(TABLE, "trigger_run_id")


def bookkeeping(workspace):
    return workspace.files.root / "main/dq/dq_platform/bookkeeping"


def test_an_increment_recomputes_and_writes_only_its_own_scope(loaded, workspace):
    loaded.add(adf.trigger("t2"))

    assert triggers(loaded) == ["t1", "t2"]
    [merge] = [r.json() for r in workspace.requests if f"MERGE INTO `main`.`dq`.`{TABLE}`".encode() in r.body][1:]
    assert [json.loads(p["value"]) for p in merge["parameters"] if p["name"] == "stale_scopes"] == [["t2"]]
    changes = workspace.sql(f"SELECT trigger_run_id, _change_type FROM table_changes('main.dq.{TABLE}', 2)")
    assert changes.collect() == [("t2", "insert")]
    assert not any("table_changes(" in statement for statement in workspace.statements)


def test_an_increment_covers_what_an_earlier_run_has_loaded_besides_its_own_news(loaded, workspace):
    loaded.add(adf.trigger("t2"))
    loaded.refresh("raw_adf_events")
    loaded.add(adf.trigger("t3"))

    assert triggers(loaded) == ["t1", "t2", "t3"]
    assert any("table_changes(" in statement for statement in workspace.statements)


def test_dropped_tables_come_back_on_the_run_after_the_one_that_misses_them(loaded, workspace):
    for name in ("raw_adf_events", TABLE):
        workspace.sql(f"DROP TABLE main.dq.{name}")
    loaded.add(adf.trigger("t2"))

    with pytest.raises(WarehouseError, match="raw_adf_events"):
        loaded.refresh(TABLE)

    assert triggers(loaded) == ["t1", "t2"]


def test_vacuumed_changes_lead_to_a_whole_recompute(loaded, workspace):
    loaded.add(adf.trigger("t2"))
    loaded.refresh("raw_adf_events")
    workspace.sql("OPTIMIZE main.dq.raw_adf_events")
    workspace.spark.conf.set(check := "spark.databricks.delta.retentionDurationCheck.enabled", "false")
    workspace.sql("VACUUM main.dq.raw_adf_events RETAIN 0 HOURS")
    workspace.spark.conf.unset(check)

    assert triggers(loaded) == ["t1", "t2"]
    [merge] = [text for text in workspace.statements if text.startswith(f"MERGE INTO `main`.`dq`.`{TABLE}`")]
    assert ":stale_scopes" not in merge


def test_upkeep_compacts_clears_uploads_and_leaves_nothing_to_recompute(loaded, workspace):
    loaded.add(adf.trigger("t2"))
    loaded.refresh(TABLE)
    (leftover := bookkeeping(workspace).parent / "uploads/left.parquet").touch()

    with loaded.warehouse() as warehouse, writing(warehouse) as builder:
        tidy_tables(builder)

    workspace.statements.clear()
    loaded.refresh(TABLE)
    assert workspace.statements == []
    assert workspace.sql("DESCRIBE DETAIL main.dq.raw_adf_events").first().numFiles == 1
    assert not leftover.exists()
    loaded.add(adf.trigger("t3"))
    assert triggers(loaded) == ["t1", "t2", "t3"]


def test_a_run_that_dies_after_a_write_loses_nothing(loaded, monkeypatch):
    loaded.add(adf.trigger("t2"))
    write = DatabricksEngine._write

    def write_and_die(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(DatabricksEngine, "_write", write_and_die)
        loaded.refresh(TABLE)

    assert triggers(loaded) == ["t1", "t2"]


def test_lost_bookkeeping_costs_no_history(loaded, workspace):
    shutil.rmtree(loaded.folder / "adf")
    loaded.add(adf.trigger("t2"))
    (bookkeeping(workspace) / "tables.json").write_text("{damaged")

    assert triggers(loaded) == ["t1", "t2"]


def test_changed_sql_rebuilds_its_table_with_the_new_column(loaded, workspace):
    for columns in ("trigger_run_id", "trigger_run_id, 7 AS attempts"):
        own_table(loaded, "fired", f"-- columns:\n--   trigger_run_id: Its id.\nSELECT {columns} FROM {TABLE}")
        loaded.refresh("fired")

    assert workspace.sql("SELECT trigger_run_id, attempts FROM main.dq.fired").collect() == [("t1", 7)]
    assert workspace.sql("DESCRIBE TABLE main.dq.fired").first().comment == "Its id."
    assert workspace.sql("DESCRIBE DETAIL main.dq.fired").first().properties["delta.enableChangeDataFeed"] == "true"


def test_a_table_keeps_its_rows_until_its_changed_sql_has_run(loaded, workspace):
    own_table(loaded, "fired", f"SELECT trigger_run_id FROM {TABLE}")
    loaded.refresh("fired")
    (bookkeeping(workspace) / "tables.json").unlink()
    own_table(loaded, "fired", f"SELECT CAST(trigger_run_id AS INT) AS attempts FROM {TABLE}")
    with pytest.raises(WarehouseError, match="_staging_fired"):
        loaded.refresh("fired")

    assert workspace.sql("SELECT trigger_run_id FROM main.dq.fired").collect() == [("t1",)]
    with loaded.warehouse() as warehouse, pytest.raises(WarehouseError, match="Run `dq-platform run` first"):
        warehouse.query("SELECT attempts FROM fired")


def table_names(workspace):
    return {row.tableName for row in workspace.sql("SHOW TABLES IN main.dq").collect()}


def test_a_query_that_merge_cannot_resolve_goes_through_a_staging_table_that_upkeep_drops(loaded, workspace):
    workspace.faults.failures.append(("^MERGE.*firsts", "[MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_APPEAR_IN_OPERATION]"))
    own_table(loaded, "firsts", f"WITH one AS (SELECT factory FROM {TABLE}) SELECT factory FROM one")
    loaded.refresh("firsts")
    assert "_staging_firsts" in table_names(workspace)

    with loaded.building() as builder:
        tidy_tables(builder)

    assert workspace.sql("SELECT * FROM main.dq.firsts").count() == 1
    assert "_staging_firsts" not in table_names(workspace)


def test_an_upgrade_drops_the_tables_that_are_no_longer_stored_and_no_others(loaded, workspace):
    for name in ("run_failed", "_staging_run_failed", "someone_elses"):
        workspace.sql(f"CREATE TABLE main.dq.{name} USING DELTA AS SELECT 1 AS n")
    (bookkeeping(workspace) / "format.json").write_text('{"version": 1}')

    assert triggers(loaded) == ["t1"]
    assert table_names(workspace) & {"run_failed", "_staging_run_failed", "someone_elses"} == {"someone_elses"}


def test_a_volume_that_exists_needs_no_grant_to_create_one(estate, workspace):
    workspace.forbid("CREATE VOLUME")
    with estate.warehouse() as warehouse:
        with pytest.raises(WarehouseError, match="CREATE VOLUME"), writing(warehouse):
            pass

        workspace.files.create_volume("main.dq.dq_platform")
        with writing(warehouse):
            assert warehouse.stored_format()


def test_a_warehouse_in_another_time_zone_is_refused(estate, workspace):
    workspace.spark.conf.set("spark.sql.session.timeZone", "Europe/Berlin")
    try:
        with pytest.raises(WarehouseError, match=r"Europe/Berlin.*TIMEZONE"):
            estate.refresh(TABLE)
    finally:
        workspace.spark.conf.set("spark.sql.session.timeZone", "UTC")


def test_a_terminated_run_cancels_its_statement_and_frees_the_lock(estate, workspace):
    workspace.files.create_volume("main.dq.dq_platform")
    workspace.faults.warehouse_started.clear()

    with subprocess.Popen([PROGRAM, "run", "--config", estate.config]) as run:
        wait_until(lambda: workspace.statements)
        run.send_signal(signal.SIGTERM)
        try:
            run.wait(90)
        finally:
            run.kill()

    assert run.returncode not in (0, -signal.SIGKILL)
    assert [execution.status["state"] for execution in workspace.warehouse.executions.values()] == ["CANCELED"]
    with estate.warehouse() as warehouse, writing(warehouse, on_wait=pytest.fail):
        pass
