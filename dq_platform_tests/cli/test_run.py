import json
import os
import signal
import subprocess
import sys
import threading

import dagster as dg
import pytest

from dq_platform.defs.assets import CycleConfig
from dq_platform.defs.home import open_instance
from dq_platform.errors import UserError
from dq_platform.settings import load_settings
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import DAY, moment
from dq_platform_tests.support.dagster_ui import PROGRAM
from dq_platform_tests.support.lakeflow import Update, measured, rule


def stored(estate, sql):
    with estate.warehouse() as warehouse:
        return [tuple(row.values()) for row in warehouse.rows(sql)]


def test_a_run_exits_0_whatever_the_data_says_and_tells_what_is_new_and_what_a_check_says(estate, command):
    estate.add(adf.pipeline("r1", "Failed"))
    estate.append("adf/PT1H.json", "{broken\n")
    check = "SELECT pipeline_name || ' has no_owner.' AS message FROM etl_audit"
    estate.append("mine/owned.sql", f"-- checks: etl_audit\n-- severity: warn\n{check}")
    estate.configure(custom_sql="mine")

    done = command("run")

    assert done.exit_code == 0
    assert "New: 1 ADF pipeline run" in done.output
    assert "could not be read: 1" in done.output
    assert "load has no_owner." in done.output.splitlines()


def test_a_source_that_is_down_and_a_broken_registry_exit_3_after_the_rest_has_run(estate, command):
    estate.register(rule(owner="kept"))
    assert command("run").exit_code == 0
    estate.register(rule(threshold="lots"))
    (estate.folder / "adf").rmdir()
    estate.add(Update().define({"positive": "ALLOW"}).complete())

    done = command("run")

    assert done.exit_code == 3
    assert "adf does not exist" in done.stderr
    assert "lots" in done.stderr
    assert stored(estate, "SELECT owner_name FROM dq_test_history") == [("kept",)]
    assert stored(estate, "SELECT source FROM source_health WHERE status = 'Down' ORDER BY 1") == [
        ("adf_logs",),
        ("registry",),
    ]


def test_two_runs_at_once_load_each_record_once(estate):
    estate.add([adf.pipeline(f"r{index}") for index in range(50)])

    runs = [subprocess.Popen([PROGRAM, "run", "--config", estate.config]) for _ in range(2)]

    assert [run.wait() for run in runs] == [0, 0]
    assert stored(estate, "SELECT count(*) FROM raw_adf_events UNION ALL SELECT count(*) FROM etl_audit") == [
        (50,),
        (50,),
    ]


def test_init_writes_files_that_run_accepts_and_overwrites_nothing(tmp_path, command):
    folder = tmp_path / "new"
    command("init", str(folder))
    done = command("run", "--config", str(folder / "dq_platform.yaml"))
    assert (done.exit_code, "sources names no logs" in done.stderr) == (0, True)

    (folder / "rules.csv").write_text("mine")
    command("init", str(folder))
    assert (folder / "rules.csv").read_text() == "mine"


def test_the_demo_is_labelled_as_simulated_and_each_story_finds_rows(tmp_path, command):
    done = command("demo", str(tmp_path / "demo"), "--days", "14")

    assert done.exit_code == 0
    assert "simulated records" in done.output
    assert "---\n\n" not in done.output


def test_help_imports_no_heavy_library():
    probe = "import sys, dq_platform.cli; print({'dagster', 'duckdb', 'pyarrow', 'pydantic'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"


def test_a_run_that_is_interrupted_while_dagster_stores_an_event_stops_building(estate, command, monkeypatch):
    store, sent, threads = dg.DagsterInstance.handle_new_event, [], set(threading.enumerate())

    def store_and_interrupt(instance, event, **options):
        is_due = event.asset_materialization and event.asset_materialization.asset_key.path == ["adf_pipeline_runs"]
        if is_due and not sent:
            sent.append(event)
            signal.raise_signal(signal.SIGINT)
        store(instance, event, **options)

    monkeypatch.setattr(dg.DagsterInstance, "handle_new_event", store_and_interrupt)
    estate.add(adf.pipeline("r1"))

    assert command("run").exit_code == 1
    assert [thread for thread in set(threading.enumerate()) - threads if "ThreadPool" in thread.name] == []
    assert estate.values("etl_audit", "run_id") == ["r1"]


def test_select_runs_only_those_assets_and_refuses_what_selects_none(estate, command):
    estate.add(adf.trigger("t1"))
    estate.append("mine/typo.sql", "SELECT nope FROM adf_trigger_runs")
    estate.configure(custom_sql="mine")

    for select, cause in [("+etl_audt", "etl_audit"), ("a b(", "Cannot select"), ("group:none", "none"), ("", "''")]:
        refused = command("run", "--select", select)
        assert (refused.exit_code, cause in refused.stderr) == (2, True), refused.stderr

    assert command("run", "--select", "+adf_trigger_runs").exit_code == 0
    assert stored(estate, "SELECT trigger_run_id FROM adf_trigger_runs") == [("t1",)]
    assert not (estate.folder / "lake/etl_audit").exists()
    assert command("run", "--select", "typo").exit_code == 1

    estate.add(adf.pipeline("r1"), adf.copy("a1", "r1", 5))
    assert command("run", "--select", "+etl_audit").exit_code == 0
    assert stored(estate, "SELECT rows_copied FROM etl_audit") == [(5,)]
    assert not (estate.folder / "lake/dq_alerts").exists()


def test_reread_finds_an_edit_that_a_load_misses_and_refuses_what_would_read_nothing(estate, command):
    def write(run_id):
        path.write_text(json.dumps(adf.pipeline(run_id)) + "\n")
        os.utime(path, (moment(0).timestamp(),) * 2)

    path, load = estate.folder / "adf/PT1H.json", ("run", "--select", "raw_adf_events")
    estate.configure(sources={"adf_logs": {"path": "adf"}})
    write("r1")
    command(*load)
    write("r2")

    assert "Read 0 records" in command(*load, "--reread", "adf_logs", "--since", f"{moment(9 * DAY):%Y-%m-%d}").stdout
    assert "Read 1 record" in command(*load, "--reread", "adf_logs").stdout
    assert stored(estate, "SELECT run_id FROM raw_adf_events ORDER BY 1") == [("r1",), ("r2",)]
    for arguments, cause in [
        (("--since", "2026-01-01"), "needs a source to reread"),
        (("--reread", "event_logs"), "has no source event_logs"),
        (("--reread", "adf_logs", "--select", "etl_audit"), "no table that adf_logs loads"),
    ]:
        refused = command("run", *arguments)
        assert (refused.exit_code, cause in refused.stderr) == (2, True)
    with pytest.raises(UserError, match="since must be a date"):
        CycleConfig(reread=["adf_logs"], since="last week").rereads(load_settings(estate.config), ["raw_adf_events"])


def test_an_idle_run_stores_at_most_150_events_and_only_the_days_first_makes_previews(estate, command):
    estate.register(rule())
    estate.add(adf.pipeline("r1"), measured(1, 0))
    for _ in range(2):
        command("run")

    with open_instance(load_settings(estate.config)) as instance:
        idle, first = (instance.all_logs(run.run_id) for run in instance.get_runs())

    assert len(idle) <= 150
    for word in ("preview", "key_is_unique"):
        assert (word in str(first), word in str(idle)) == (True, False)
