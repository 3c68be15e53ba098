from dq_platform_tests.integration.live.publishing import EVENTS, load, publish_events, publish_rows, stored
from dq_platform_tests.sources.samples import absurd_records
from dq_platform_tests.support import lakeflow, system


def test_a_workspace_rejects_an_impossible_time_and_loads_the_rest(estate, workspace, connect, ago):
    far = system.job_run("2", start=ago(1), end=ago(-24 * 400))
    publish_rows(workspace, system.job_run("1", start=ago(1)), far)
    connect("system_tables")

    [reading] = load(estate, "raw_job_run_timeline")

    assert (reading.status, reading.rejected) == ("Up", 1)
    assert stored(estate, "raw_job_run_timeline", "run_id") == ["1"]


def test_a_workspace_rejects_impossible_counts_and_loads_the_rest(estate, workspace, connect, ago):
    sound = lakeflow.Update(at=ago(1)).batch({"positive": (10**15, 1)})
    [_, *absurd] = absurd_records(at=ago(2))[EVENTS]
    publish_events(workspace, "system_table", sound, absurd)
    connect("event_logs", via="system_table")

    [reading] = load(estate, EVENTS)

    assert (reading.status, reading.rejected) == ("Up", len(absurd))
    assert stored(estate, EVENTS, "try_element_at(expectation_counts, 1).passed_records") == [10**15, None]
