"""The retention on a lake in Unity Catalog, which loads from system tables in its own workspace."""

from datetime import UTC, datetime, timedelta

import pytest

from dq_platform.cycle.retention import remove_runs_before
from dq_platform_tests.integration.live.publishing import load, publish_rows, stored
from dq_platform_tests.support.clock import DAY, MONDAY
from dq_platform_tests.support.system import job_run

RUNS = "raw_job_run_timeline"
# It builds every table on Spark.
pytestmark = pytest.mark.soak


def test_a_removed_run_does_not_come_back_and_a_failure_that_stands_is_kept(estate, workspace):
    now = datetime.now(UTC)
    long_ago = (now - MONDAY) // timedelta(minutes=1) - 50 * DAY
    publish_rows(workspace, job_run("1", start=long_ago), job_run("2", "FAILED", start=long_ago, job_id="8"))
    estate.configure(retention_days=35, sources={"system_tables": {"workspace": workspace.settings}})
    load(estate, RUNS)

    with estate.building() as builder:
        assert remove_runs_before(builder, now - timedelta(days=35)).runs == 1
    for path in workspace.files.root.rglob("watermarks-*"):
        path.unlink()
    publish_rows(workspace, job_run("3", start=long_ago))
    load(estate, RUNS)

    assert stored(estate, RUNS, "run_id") == ["2", "3"]
