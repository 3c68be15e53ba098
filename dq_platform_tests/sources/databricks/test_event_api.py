from datetime import timedelta, timezone

import pytest

from dq_platform.sources.intake import Reread
from dq_platform_tests.integration.live.publishing import EVENTS, load, publish_events, stored, version
from dq_platform_tests.support.clock import moment
from dq_platform_tests.support.lakeflow import Update


@pytest.fixture
def workspace(canned_workspace, estate):
    estate.configure(sources={"event_logs": {"workspace": canned_workspace.oauth_settings, "via": "api"}})
    return canned_workspace


def updates(estate):
    return stored(estate, EVENTS, "DISTINCT update_id")


def states(readings):
    return [(reading.status, reading.message) for reading in readings]


def test_every_page_of_every_pipeline_is_read_without_a_warehouse(estate, workspace, ago):
    sent = [Update(f"u{n}", at=ago(1), pipeline=f"p{n}").define().batch(output=n).complete() for n in range(4)]
    publish_events(workspace, "api", sent)

    assert states(load(estate, EVENTS)) == [("Up", None)]
    assert stored(estate, EVENTS, "event_id") == sorted(event["id"] for update in sent for event in update)
    assert stored(estate, EVENTS, "sum(rows_output)") == [6]
    assert workspace.statements == []


def test_the_overlap_brings_late_events_and_commits_nothing_without_them(estate, workspace, ago):
    publish_events(workspace, "api", Update("on time", at=ago(1)))
    load(estate, EVENTS)
    before = version(estate, EVENTS)
    load(estate, EVENTS)
    assert version(estate, EVENTS) == before

    publish_events(workspace, "api", Update("late", at=ago(20)), Update("very late", at=ago(100)))
    load(estate, EVENTS)
    assert updates(estate) == ["late", "on time"]
    load(estate, EVENTS, sweep=True)
    assert updates(estate) == ["late", "on time", "very late"]


def test_a_reread_reaches_behind_the_watermark_and_the_history_and_repeats_no_row(estate, workspace, ago):
    sent = [Update(f"{days} days", at=ago(24 * days + 1)).define() for days in (0, 20, 30, 500, 700)]
    publish_events(workspace, "api", sent[0])
    load(estate, EVENTS)
    publish_events(workspace, "api", sent[1:])

    load(estate, EVENTS, reread=Reread(moment(ago(24 * 20 + 2)).astimezone(timezone(timedelta(hours=9)))))
    assert updates(estate) == ["0 days", "20 days"]
    load(estate, EVENTS, reread=Reread())
    assert updates(estate) == ["0 days", "20 days", "30 days"]
    load(estate, EVENTS, reread=Reread(moment(ago(24 * 600))))
    assert stored(estate, EVENTS, "event_id") == sorted(event["id"] for update in sent[:4] for event in update)
    assert load(estate, EVENTS)[0].records == len(sent[0])


def test_a_reread_from_a_recent_time_passes_over_nothing_that_was_never_read(estate, workspace, ago):
    publish_events(workspace, "api", Update("old", at=ago(900)))

    load(estate, EVENTS, reread=Reread(moment(ago(1))))

    assert updates(estate) == ["old"]


def test_a_pipeline_that_comes_to_match_gets_its_history(estate, workspace, ago):
    publish_events(workspace, "api", Update("u1", at=ago(900)), Update("u2", at=ago(900), pipeline="p2"))
    workspace.pipelines["p1"]["tags"] = {"Tier": "GOLD"}
    estate.settings["sources"]["event_logs"]["pipelines"] = {"name": "NAME_*", "tags": {"tier": "gold"}}
    estate.configure()
    load(estate, EVENTS)
    assert updates(estate) == ["u1"]

    workspace.pipelines["p2"]["tags"] = {"tier": "gold"}
    load(estate, EVENTS)
    assert updates(estate) == ["u1", "u2"]


def test_a_pipeline_is_absent_if_it_was_always_forbidden_and_down_if_it_was_not(estate, workspace, ago):
    publish_events(workspace, "api", [Update(f"u{n}", at=ago(1), pipeline=f"p{n}") for n in (1, 2, 3)])
    workspace.forbid("p1")
    absent = ("Absent", "The pipeline name_p1 is forbidden.")
    assert states(load(estate, EVENTS)) == [("Up", None), absent]
    assert updates(estate) == ["u2", "u3"]

    workspace.forbid("p2")
    assert states(load(estate, EVENTS)) == [("Up", None), absent, ("Down", "The pipeline name_p2 is forbidden.")]


def test_the_source_is_down_if_no_pipeline_can_be_read(estate, workspace):
    publish_events(workspace, "api", Update())
    workspace.forbid("p1")

    assert load(estate, EVENTS)[0].status == "Down"


def test_an_idle_pipeline_is_left_alone_until_it_runs_again_or_is_swept(estate, workspace):
    publish_events(workspace, "api", Update())

    def is_asked(update_id, state, **options):
        listed = {"pipeline_id": "p1", "name": "sales", "latest_updates": [{"update_id": update_id, "state": state}]}
        workspace.faults.refusals["GET /api/2.0/pipelines$"] = 200, {"statuses": [listed]}
        workspace.requests.clear()
        load(estate, EVENTS, **options)
        return any(request.path.endswith("/events") for request in workspace.requests)

    assert [is_asked("u1", "RUNNING") for _ in range(3)] == [True, True, True]
    assert [is_asked("u1", "COMPLETED") for _ in range(3)] == [True, True, False]
    assert is_asked("u1", "COMPLETED", sweep=True)
    assert is_asked("u1", "COMPLETED", reread=Reread())
    assert is_asked("u2", "COMPLETED")


def test_an_event_without_details_is_rejected_once(estate, workspace, ago):
    created, ended = Update(at=ago(1)).end()
    publish_events(workspace, "api", created, ended | {"details": None})

    assert [load(estate, EVENTS)[0].rejected for _ in range(2)] == [1, 0]
    assert stored(estate, "raw_rejected_records", "file") == [f"{workspace.host} pipeline p1"]
