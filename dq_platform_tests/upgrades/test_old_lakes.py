"""Each folder here holds a project as an earlier version left it, and the rows that cannot be rebuilt."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import msgspec
import pytest
import yaml

from dq_platform.alerts.delivery.sending import deliver
from dq_platform.cycle.upgrade import FORMAT_VERSION
from dq_platform_tests.support.clock import DAY, HOUR, moment
from dq_platform_tests.support.lakeflow import measured
from dq_platform_tests.support.receivers import Webhook


def missing_rows(estate, expected):
    """By table, the expected rows that no stored row holds. Later versions may add columns and rows."""
    with estate.warehouse() as warehouse:
        stored = {name: json.loads(msgspec.json.encode(warehouse.rows(f"SELECT * FROM {name}"))) for name in expected}
    return [
        (name, row) for name, rows in expected.items() for row in rows
        if not any(row.items() <= found.items() for found in stored[name])
    ]  # fmt: skip


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_lake_of_each_format_opens_whole_updates_and_sends_nothing_again(version, estate, monkeypatch):
    folder = Path(__file__).parent / f"v{version}"
    expected = json.loads((folder / "rows.json").read_bytes())
    with tarfile.open(folder / "project.tar.xz") as archive:
        archive.extractall(estate.folder, filter="data")
    estate.settings, estate.now = yaml.safe_load(estate.config.read_text()), moment(2 * DAY)
    assert all(rows for name, rows in expected.items() if name != "removed_runs")
    assert missing_rows(estate, expected) == []

    def cycle():
        estate.refresh()
        with estate.handling() as warehouse:
            deliver(warehouse, print, now=estate.now)

    with Webhook() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        cycle()
        assert hook.requests == []
        estate.add(measured(3, 0))
        cycle()

    [message] = hook.messages
    [item] = message["items"]
    assert (message["event"], item["incident_id"]) == ("closed", expected["dq_incident_events"][0]["incident_id"])
    assert estate.values("dq_test_history", "run_id rows_failed") == [("u1", 0), ("u2", 90), ("u3", 0)]
    assert estate.values("end_to_end_runs", "run_count rows_copied list_cost", "root_run_id = 'r1'") == [(3, 500, 1)]
    with estate.warehouse() as warehouse:
        folders = {path.parent.name for path in estate.folder.glob("lake/*/_delta_log")}
        assert folders == {table.name for table in warehouse.catalog.stored}
    # These two hold the present, and the others history.
    assert {name for name, _ in missing_rows(estate, expected)} <= {"alert_clock", "source_health"}


def test_incidents_of_0_1_1_keep_their_ids_and_states_and_newly_seen_failures_are_one_summary(estate, monkeypatch):
    with tarfile.open(Path(__file__).parent / "v1/incidents.tar.xz") as archive:
        archive.extractall(estate.folder, filter="data")
    estate.now, states = moment(20 * DAY + 13 * HOUR), "SELECT incident_id, status, subject FROM dq_incidents"
    with estate.warehouse() as warehouse:
        before = {row["incident_id"]: row for row in warehouse.rows(states)}

    with Webhook() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        for _ in range(2):
            estate.refresh("dq_alerts")
            with estate.handling() as warehouse:
                deliver(warehouse, print, now=estate.now)
            with estate.warehouse() as warehouse:
                after = {row["incident_id"]: row for row in warehouse.rows(states)}

    assert Counter(row["status"] for row in before.values()) == {"Open": 5, "Acknowledged": 4, "Resolved": 3}
    assert [row for key, row in before.items() if after[key]["status"] != row["status"]] == []
    assert sum(after[key]["subject"] != row["subject"] for key, row in before.items()) == 6
    [summary] = hook.messages
    assert summary["event"] == "summary"
    assert sorted((item["run_id"], item["status"]) for item in summary["items"]) == [
        ("7", "Open"),
        ("masked", "Open"),
        ("t1", "Resolved"),
    ]
