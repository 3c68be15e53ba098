import json
import shutil
import threading

import pytest
from deltalake import DeltaTable

from dq_platform.alerts.delivery.sending import deliver
from dq_platform.alerts.incidents.actions import Action
from dq_platform.catalog.table import Table
from dq_platform.cycle.checks import judge
from dq_platform.cycle.locks import handling, writing
from dq_platform.cycle.memory import Memory
from dq_platform.cycle.upkeep import tidy_tables
from dq_platform.engines import locking
from dq_platform.engines.embedded import engine as embedded
from dq_platform.engines.embedded.session import Session
from dq_platform.errors import WarehouseError
from dq_platform.formats import duck
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import HOUR, moment
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import Update


def commits(estate):
    return sorted((estate.folder / "lake").glob("*/_delta_log/*.json"))


def test_other_delta_readers_see_the_rows_the_comments_and_the_simplest_protocol(estate):
    estate.add(Update().define({"a": "ALLOW"}).batch({"a": (3, 1)}))
    estate.refresh()
    estate.add(Update().define({"a": "ALLOW"}).batch({"a": (3, 1)}).complete())
    estate.refresh()

    table = DeltaTable(estate.folder / "lake/dq_test_history")

    assert table.to_pyarrow_table(engine="datafusion").to_pylist() == estate.rows("dq_test_history")
    assert table.protocol().min_reader_version == 1
    assert table.metadata().description
    assert all(field.metadata["comment"] for field in table.schema().fields)


def test_a_cycle_with_nothing_new_makes_no_commit_and_runs_no_statement(estate, monkeypatch):
    estate.add(adf.pipeline("r1"), Update().define().complete())
    estate.refresh()
    before = commits(estate)

    monkeypatch.delattr(Session, "run")
    estate.refresh()

    assert commits(estate) == before


def test_only_the_scopes_that_changed_are_recomputed(estate, monkeypatch):
    estate.add([adf.pipeline(f"old{index}") for index in range(5)])
    estate.refresh()
    estate.add(adf.pipeline("new"))
    recomputed = []
    keep = Session.keep

    def watch(session, name, select):
        count = keep(session, name, select)
        recomputed.extend([count] * (name == "fresh"))
        return count

    monkeypatch.setattr(Session, "keep", watch)

    assert len(estate.rows("etl_audit")) == 6
    assert set(recomputed) == {1}


def test_a_table_written_by_a_run_that_died_before_recording_it_is_recomputed(estate, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    estate.add(adf.pipeline("r1", "InProgress"))
    estate.refresh("adf_pipeline_runs")
    estate.add(adf.pipeline("r1"))
    estate.refresh("adf_activity_runs")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Memory, "save", die)
        estate.refresh("adf_pipeline_runs")

    assert estate.values("etl_audit", "status") == ["Succeeded"]


def test_a_deleted_table_comes_back(estate):
    estate.add(adf.pipeline("r1"))
    estate.refresh()
    before = estate.snapshot()

    for name in ("raw_adf_events", "etl_audit"):
        shutil.rmtree(estate.folder / "lake" / name)
    estate.refresh()

    assert estate.snapshot() == before


def test_writers_take_turns(estate):
    waiting, order = threading.Event(), []

    def second_writer():
        with estate.warehouse() as other, writing(other, on_wait=lambda _: waiting.set()):
            order.append("second")

    thread = threading.Thread(target=second_writer)
    with estate.writing():
        thread.start()
        assert waiting.wait(30)
        order.append("first")
    thread.join()

    assert order == ["first", "second"]


def test_a_wait_for_the_lock_ends_and_names_the_holder(estate, monkeypatch):
    monkeypatch.setattr(locking, "LONGEST_WAIT_SECONDS", 0.1)
    said = []
    with estate.warehouse() as first, writing(first, purpose="a long load"), estate.warehouse() as second:
        with (
            pytest.raises(WarehouseError, match=r"long load \(process .* Gave up"),
            writing(second, said.append),
        ):
            pass
        assert ["held by a long load" in message for message in said] == [True]


def test_a_lake_of_a_newer_format_is_refused_for_reading_and_writing(estate):
    estate.refresh("raw_jobs")
    (estate.folder / "lake/_dq_platform/format.json").write_text(json.dumps({"version": 99}))

    with pytest.raises(WarehouseError, match="format version 99"):
        estate.refresh()
    with estate.warehouse() as warehouse, pytest.raises(WarehouseError, match="Upgrade"):
        warehouse.query("SELECT 1")


def test_a_table_is_rebuilt_when_its_sql_changes_and_not_for_its_description(estate, monkeypatch):
    estate.add(adf.trigger("t1"))
    own_table(estate, "fired", "SELECT trigger_run_id FROM adf_trigger_runs")
    estate.refresh("fired")
    select = "SELECT trigger_run_id, 7 AS attempts FROM adf_trigger_runs"
    own_table(estate, "fired", select)
    assert estate.values("fired", "trigger_run_id attempts") == [("t1", 7)]

    own_table(estate, "fired", f"-- description: New words.\n{select} -- and a comment")
    monkeypatch.delattr(embedded.EmbeddedEngine, "replace")
    estate.refresh("fired")

    assert DeltaTable(estate.folder / "lake/fired").metadata().description == "New words."


def test_a_kind_that_is_added_later_gives_findings_without_any_news(estate):
    estate.add(adf.trigger("t1"))
    estate.refresh("dq_alerts")
    columns = "trigger_run_id AS subject, fired_at AS detected_at, 'It fired.' AS evidence"
    own_table(estate, "fired", f"-- finding: Fired\nSELECT {columns} FROM adf_trigger_runs")

    assert estate.values("dq_alerts", "kind") == ["fired"]


def test_a_long_load_holds_up_neither_a_message_nor_an_acknowledgement(estate):
    estate.add(adf.pipeline("r1", "Failed"))
    estate.now = moment(HOUR)
    [incident_id] = estate.values("dq_incidents", "incident_id")

    with estate.building(), estate.warehouse() as other, handling(other, on_wait=pytest.fail):
        assert [message.status for message in deliver(other, print, now=estate.now)] == ["Sent"]
        Action(other, incident_id, "steward", now=estate.now).acknowledge()

    assert read(estate, "SELECT status FROM dq_incidents") == [("Acknowledged",)]
    assert estate.values("bi_fact_incident", "status") == ["Acknowledged"]


def test_a_state_table_gains_a_column_and_keeps_its_rows(estate):
    older = Table("source_health", "health", "--\nCREATE TABLE source_health (location STRING COMMENT 'Old.')")
    with estate.writing() as warehouse:
        rows = warehouse.query("SELECT 'kept' AS location")
        warehouse.engine.prepare(older)
        warehouse.engine.append(older, rows)

    with estate.writing() as warehouse:
        assert warehouse.rows("SELECT location, status FROM source_health") == [{"location": "kept", "status": None}]
    with estate.writing() as warehouse, pytest.raises(WarehouseError, match="does not know"):
        warehouse.engine.prepare(older)


def test_small_files_are_folded_and_tidying_keeps_the_rows_and_the_work_done(estate, monkeypatch):
    for index in range(embedded.MOST_SMALL_FILES + 3):
        estate.add(adf.trigger(f"t{index}"))
        estate.refresh("adf_trigger_runs")
    raw = estate.folder / "lake/raw_adf_events"
    assert len(DeltaTable(raw).file_uris()) == 3

    monkeypatch.setattr(embedded, "VACUUM_AFTER_HOURS", 0)
    with estate.warehouse() as warehouse, writing(warehouse) as tables:
        tidy_tables(tables)

    monkeypatch.delattr(embedded.EmbeddedEngine, "replace")
    assert len(list(raw.glob("*.parquet"))) == 1
    assert len(estate.rows("adf_trigger_runs")) == embedded.MOST_SMALL_FILES + 3


def test_a_lake_may_live_in_a_folder_with_an_odd_name(tmp_path):
    estate = Estate(tmp_path / "Jörg's data (100%) #1" / "env=prod")
    estate.configure(warehouse={"path": "adf/../lake [1]"})
    for status in ("InProgress", "Succeeded"):
        estate.add(adf.pipeline("r1", status))
        estate.refresh("adf_pipeline_runs")

    assert estate.values("adf_pipeline_runs", "status") == ["Succeeded"]


def test_a_check_finds_a_fault_and_passes_again_once_it_is_gone(estate):
    def faults():
        with estate.warehouse() as warehouse, writing(warehouse) as tables:
            checks = [check for check in warehouse.catalog.checks if check.checked_table == "etl_audit"]
            return sorted(check.name for check in checks if judge(tables, check).faults)

    estate.add(adf.pipeline("r1"), adf.copy("a1", "r1", 5))
    [row] = estate.rows("etl_audit")
    assert faults() == []

    with estate.writing() as warehouse:
        warehouse.append("etl_audit", [row | {"rows_copied": 6}])
    assert faults() == ["key_is_unique", "rows_match_activities"]

    estate.refresh("etl_audit")
    assert faults() == []


def test_a_change_to_a_large_file_moves_its_latest_day_out_so_that_the_next_change_spares_it(estate, monkeypatch):
    def files():
        with estate.warehouse() as warehouse:
            actions = DeltaTable(warehouse.settings.warehouse.path / "adf_pipeline_runs").get_add_actions()
        return dict(zip(actions["path"].to_pylist(), actions["num_records"].to_pylist(), strict=True))

    monkeypatch.setattr(embedded, "SMALL_FILE_ROWS", 4)
    estate.add([adf.pipeline(f"old{index}") for index in range(5)])
    estate.add([adf.pipeline(name, "InProgress", start=72 * HOUR) for name in "ab"])
    estate.refresh("adf_pipeline_runs")
    estate.add(adf.pipeline("a", start=72 * HOUR))
    estate.refresh("adf_pipeline_runs")
    [old] = (path for path, rows in files().items() if rows == 5)
    estate.add(adf.pipeline("b", start=72 * HOUR))

    assert estate.values("adf_pipeline_runs", "status") == ["Succeeded"] * 7
    assert old in files()


def test_a_query_that_cannot_spill_gets_more_memory_and_does_not_fail(estate, monkeypatch):
    estate.refresh("raw_jobs")
    monkeypatch.setattr(duck, "MEMORY_MEGABYTES", 10)

    with estate.warehouse() as warehouse:
        numbers = "SELECT explode(sequence(1, 2000000)) AS n"
        assert warehouse.rows(f"SELECT size(collect_list(n)) AS n FROM ({numbers})") == [{"n": 2_000_000}]


def own_table(estate, name, text):
    (estate.folder / "mine").mkdir(exist_ok=True)
    (estate.folder / "mine" / f"{name}.sql").write_text(text)
    estate.configure(custom_sql="mine")


def read(estate, sql, *, as_writer=False):
    if as_writer:
        with estate.building() as builder:
            builder.readable(sql.split()[-1:])
    with estate.warehouse() as warehouse:
        return [tuple(row.values()) for row in warehouse.rows(sql)]


def test_a_table_whose_file_has_changed_is_never_read_as_empty(estate):
    estate.add(adf.trigger("t1"))
    own_table(estate, "fired", "SELECT trigger_run_id AS id FROM adf_trigger_runs")
    estate.refresh("fired")

    own_table(estate, "fired", "-- columns:\n--   id: New words.\nSELECT trigger_run_id AS id FROM adf_trigger_runs")
    assert read(estate, "SELECT * FROM fired", as_writer=True) == [("t1",)]

    own_table(estate, "fired", "SELECT CAST(trigger_run_id AS INT) AS n FROM adf_trigger_runs")
    with pytest.raises(WarehouseError, match="convert"):
        read(estate, "SELECT * FROM fired", as_writer=True)
    assert read(estate, "SELECT * FROM fired") == [("t1",)]
    with pytest.raises(WarehouseError, match=r"no column n yet\. Run `dq-platform run` first"):
        read(estate, "SELECT n FROM fired")

    shutil.rmtree(estate.folder / "lake/adf_trigger_runs")
    with pytest.raises(WarehouseError, match="does not hold adf_trigger_runs"):
        read(estate, "SELECT count(*) FROM adf_trigger_runs")
    assert read(estate, "SELECT count(*) FROM adf_trigger_runs", as_writer=True) == [(1,)]


def test_a_broken_kind_keeps_its_findings_when_kinds_gain_columns(estate):
    older = "SELECT 'orders' AS subject, 'few' AS evidence"
    own_table(estate, "few", older)
    estate.refresh("few")
    own_table(estate, "few", "-- finding: Few\nSELECT nope")

    with estate.building() as builder:
        builder.readable(["few"])

    [row] = DeltaTable(estate.folder / "lake/few").to_pyarrow_table(engine="datafusion").to_pylist()
    assert (row["subject"], row["recovered_at"]) == ("orders", None)


@pytest.mark.parametrize(
    ("pattern", "content"),
    [
        ("*.parquet", b""),
        ("*.parquet", None),
        ("_delta_log/*", b"{oops"),
        ("_delta_log/*0.json", None),
        ("_delta_log/*", None),
    ],
)
def test_a_damaged_table_names_the_remedy_which_needs_none_of_its_files(estate, pattern, content):
    for name in ("t1", "t2"):
        estate.add(adf.trigger(name))
        estate.refresh("adf_trigger_runs")
    for path in (estate.folder / "lake/adf_trigger_runs").glob(pattern):
        path.unlink() if content is None else path.write_bytes(content)

    with pytest.raises(WarehouseError, match=r"adf_trigger_runs.*`dq-platform run( --rebuild`|` first)"):
        read(estate, "SELECT trigger_run_id FROM adf_trigger_runs")
    estate.refresh("adf_trigger_runs", rebuild=True)

    assert read(estate, "SELECT trigger_run_id FROM adf_trigger_runs ORDER BY 1") == [("t1",), ("t2",)]
