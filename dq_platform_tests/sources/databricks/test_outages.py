import socket

import pytest

from dq_platform.doctor.databricks import check_system_tables
from dq_platform.settings.places import SystemTables
from dq_platform.sources.tables import SYSTEM_TABLES
from dq_platform_tests.integration.live.publishing import load
from dq_platform_tests.support.workspace import StatementFailed


@pytest.fixture
def workspace(canned_workspace):
    return canned_workspace


def outcome(estate, settings, tables=SYSTEM_TABLES):
    estate.configure(sources={"system_tables": {"workspace": settings}})
    [only] = {(reading.status, reading.message) for reading in load(estate, *tables)}
    return only


def last_finding(settings):
    *_, last = check_system_tables(SystemTables(workspace=settings))
    return last


def test_a_host_that_does_not_answer_is_down_for_every_table(estate, workspace):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        settings = workspace.settings | {"host": f"http://127.0.0.1:{unanswered.getsockname()[1]}"}

        assert outcome(estate, settings) == ("Down", f"{settings['host']} does not answer.")
        assert "`host`" in last_finding(settings).fix


def test_a_forbidden_warehouse_is_asked_once_and_makes_even_billing_down(estate, workspace):
    workspace.forbid("CAN USE")

    status, message = outcome(estate, workspace.settings)

    assert status == "Down"
    assert message.endswith("takes no statement: PERMISSION_DENIED.")
    assert [request.method for request in workspace.requests].count("POST") == 1
    assert (
        '"service_principal_name": "test-client", "permission_level": "CAN_USE"' in last_finding(workspace.settings).fix
    )


def test_an_unknown_warehouse_points_to_its_setting(workspace):
    assert "`warehouse_id`" in last_finding(workspace.settings | {"warehouse_id": "none"}).fix


def test_a_wrong_or_missing_token_is_down_and_is_not_quoted(estate, workspace, monkeypatch):
    settings = workspace.settings | {"token_env": "OTHER_TOKEN"}
    assert outcome(estate, settings) == ("Down", "The environment variable OTHER_TOKEN is not set.")

    monkeypatch.setenv("OTHER_TOKEN", "dapiWR0NG")
    assert outcome(estate, settings) == ("Down", f"Could not sign in to {workspace.host}. Check the credentials.")
    assert last_finding(settings).status == "problem"


def test_narrowing_ends_when_even_minutes_hold_too_much(estate, workspace):
    def answer(sql):
        if sql.endswith("LIMIT 0"):
            return [("period_end_time", "TIMESTAMP")], []
        raise StatementFailed("System Table query returned too much data.")

    workspace.executor.answer = answer

    assert outcome(estate, workspace.settings, ["raw_job_run_timeline"]) == (
        "Down",
        "system.lakeflow.job_run_timeline holds too much data for one query.",
    )
