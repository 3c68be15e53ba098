import pytest

from dq_platform.doctor.databricks import check_event_logs, check_lake, check_system_tables
from dq_platform.settings.places import DatabricksLake, EventLogs, SystemTables
from dq_platform_tests.integration.live.publishing import publish_events, publish_rows
from dq_platform_tests.support.lakeflow import Update
from dq_platform_tests.support.system import job, job_run, price


def faults(findings):
    return {finding.subject: finding for finding in findings if finding.status != "ok"}


def test_each_system_table_is_tried_and_a_forbidden_one_gets_its_grants(workspace):
    publish_rows(workspace, job("nightly"), job_run("1"), price(1))
    workspace.forbid("system.lakeflow.jobs")
    workspace.forbid("system.billing")

    found = faults(check_system_tables(SystemTables(workspace=workspace.settings)))

    assert "system.lakeflow.job_run_timeline" not in found
    assert found["system.billing.list_prices"].status == "warning"
    assert found["system.lakeflow.jobs"].status == "problem"
    assert found["system.lakeflow.jobs"].fix.splitlines() == [
        "GRANT USE CATALOG ON CATALOG `system` TO `test-client`;",
        "GRANT USE SCHEMA ON SCHEMA `system`.`lakeflow` TO `test-client`;",
        "GRANT SELECT ON TABLE `system`.`lakeflow`.`jobs` TO `test-client`;",
    ]


@pytest.mark.parametrize(
    ("via", "forbidden", "fix"),
    [
        ("api", "p1", "pipelines update-permissions p1"),
        ("function", "p1", "Make test-client the owner"),
        ("tables", "p1", "CAN_VIEW"),
        ("tables", "main.logs.of_p1", "GRANT SELECT ON TABLE `main`.`logs`.`of_p1`"),
    ],
)
def test_each_pipeline_is_tried(via, forbidden, fix, workspace):
    publish_events(workspace, via, Update(), Update(pipeline="p2"))
    workspace.forbid(forbidden)

    [finding] = faults(check_event_logs(EventLogs(workspace=workspace.settings, via=via))).values()

    assert (finding.subject, finding.status) == ("pipeline name_p1", "warning")
    assert fix in finding.fix


def test_a_missing_event_table_points_to_its_other_name(workspace):
    [finding] = faults(check_event_logs(EventLogs(workspace=workspace.settings))).values()

    assert "lakeflow_pipeline_events_preview" in finding.fix


def test_a_sound_lake_has_no_fault_and_is_left_empty(workspace):
    findings = list(check_lake(DatabricksLake(**workspace.lake)))

    assert [finding.status for finding in findings] == ["ok"] * 4, findings[-1]
    assert not [path for path in workspace.folder.rglob("*") if "doctor" in path.name]


@pytest.mark.parametrize("grant", ["CREATE TABLE", "CREATE VOLUME", "WRITE VOLUME"])
def test_a_missing_right_on_the_lake_gets_its_grant(grant, workspace):
    workspace.forbid(grant)

    [finding] = faults(check_lake(DatabricksLake(**workspace.lake))).values()

    assert grant in finding.fix
    assert finding.fix.endswith("ON SCHEMA `main`.`dq` TO `test-client`;")


def test_a_missing_schema_gets_its_statement(workspace):
    [finding] = faults(check_lake(DatabricksLake(**workspace.lake | {"schema": "other"}))).values()

    assert "CREATE SCHEMA `main`.`other`;" in finding.fix
