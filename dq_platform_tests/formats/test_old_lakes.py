"""Each folder here holds a project as an earlier version left it, and the rows that cannot be rebuilt."""

import json
import tarfile
from pathlib import Path

import msgspec
import pytest
import yaml

from dq_platform.alerts.delivery import deliver
from dq_platform.warehouse.upgrade import FORMAT_VERSION
from dq_platform_tests.support.clock import DAY, moment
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
    assert all(expected.values())
    assert missing_rows(estate, expected) == []

    def cycle():
        estate.refresh()
        with estate.warehouse() as warehouse:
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
    # These two hold the present, and the others history.
    assert {name for name, _ in missing_rows(estate, expected)} <= {"alert_clock", "source_health"}
