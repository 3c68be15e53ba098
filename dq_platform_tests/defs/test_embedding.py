import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pytest
from dagster_azure.blob import (
    AzureBlobStorageKeyCredential,
    AzureBlobStorageResource,
    AzureBlobStorageSASTokenCredential,
)
from dagster_databricks import DatabricksClientResource

import dq_platform
from dq_platform.connections.supplied import supplying
from dq_platform.engines.embedded.azure_storage import AzureStorage
from dq_platform.errors import SettingsError
from dq_platform.settings import load_settings
from dq_platform_tests.support.lakeflow import measured, rule
from dq_platform_tests.support.workspace.server import CLIENT_ID


class TheirIO(dg.IOManager):
    def handle_output(self, context, obj):
        assert (context.asset_key.path, obj) == (["etl_audit"], "their lake")

    def load_input(self, context):
        raise AssertionError


@dg.asset(group_name="sources")
def etl_audit(lake: dg.ResourceParam[str]):
    return lake


PROJECT = dg.Definitions(
    assets=[etl_audit],
    jobs=[dg.define_asset_job("theirs", dg.AssetSelection.groups("sources"))],
    resources={"lake": "their lake", "io_manager": TheirIO()},
    executor=dg.multiprocess_executor,
)


def test_a_project_keeps_its_executor_resources_and_assets_and_all_our_keys_take_the_prefix(estate):
    estate.register(rule(threshold="1%"))
    estate.add(measured(1, 90))
    estate.append("mine/own.sql", "SELECT run_id FROM etl_audit")
    estate.configure(custom_sql="mine", bi={"data": {"path": "bi"}}, dagster_url="http://127.0.0.1:3000")
    ours = dq_platform.build_definitions(str(estate.config), key_prefix="ops/dq")
    merged = dg.Definitions.merge(PROJECT, ours)

    theirs = merged.resolve_job_def("theirs")
    assert theirs.executor_def.name == "multiprocess"
    assert len(theirs.execute_in_process().get_asset_materialization_events()) == 1
    assert {merged.resolve_job_def(job.name).executor_def.name for job in ours.jobs} == {"in_process"}
    assert [key.path for key in merged.resolve_all_asset_keys() if key.path[:2] != ["ops", "dq"]] == [["etl_audit"]]

    with dg.DagsterInstance.ephemeral() as instance:

        def tick(definitions, name):
            result = definitions.resolve_sensor_def(name).evaluate_tick(dg.build_sensor_context(instance))
            for event in result.asset_events:
                instance.report_runless_asset_event(event)
            return result

        cycle = merged.resolve_job_def("cycle").execute_in_process(instance=instance)
        assert tick(merged, "threshold_exceeded_sensor").run_requests
        merged.resolve_job_def("deliver_alerts").execute_in_process(instance=instance)
        assert not tick(merged, "threshold_exceeded_sensor").run_requests
        assert all(key.path[:2] == ["ops", "dq"] for key in instance.get_asset_keys())
        lineage = dq_platform.build_estate_definitions(estate.config, ["ops", "dq"])
        assert tick(lineage, "estate_runs_sensor").asset_events
        assert not tick(lineage, "estate_runs_sensor").asset_events

    with estate.warehouse() as warehouse:
        assert "/assets/ops/dq/dq_alerts" in str(warehouse.rows("SELECT * FROM dq_notifications"))
    facts = {name for event in cycle.get_asset_materialization_events() for name in event.materialization.metadata}
    assert facts & {"preview", "dagster/row_count"} == {"dagster/row_count"}
    checks = {check.check_name for check in cycle.get_asset_check_evaluations()}
    assert checks & {"key_is_unique", "no_record_was_rejected"} == {"no_record_was_rejected"}
    assert "key_is_unique" in {
        key.name for key in merged.resolve_job_def("refresh_all").asset_layer.asset_graph.asset_check_keys
    }


def test_a_prefix_that_dagster_cannot_take_is_refused(estate):
    with pytest.raises(SettingsError, match="key_prefix"):
        dq_platform.build_definitions(estate.config, "my team")


def test_deltalake_signs_in_with_the_callers_resource(estate):
    url = "http://127.0.0.1:9/lake"
    estate.configure(warehouse={"account_url": url, "container": "lake", "key_env": "NOT_SET"})
    settings = load_settings(estate.config)
    for credential, options in [
        (AzureBlobStorageKeyCredential(key="c2VjcmV0"), {"account_key": "c2VjcmV0"}),
        (AzureBlobStorageSASTokenCredential(token="sv=1&sig=S"), {"sas_token": "sv=1&sig=S"}),
    ]:
        with supplying(settings, None, AzureBlobStorageResource(account_url=url, credential=credential)):
            assert AzureStorage(settings.warehouse).delta_options.items() >= options.items()


@pytest.fixture
def account():
    """A storage account without containers, which notes what it was asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            self.send_response(404)
            self.send_header("x-ms-error-code", "ContainerNotFound")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}/logs"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_callers_resources_sign_in_and_one_for_another_address_is_refused(
    estate, canned_workspace, account, monkeypatch
):
    events = {"workspace": {"host": canned_workspace.host, "token_env": "NOT_SET"}, "via": "api"}
    estate.configure(sources={"event_logs": events, "adf_logs": {"account_url": account.url, "sas_env": "NOT_SET"}})
    monkeypatch.setenv("THEIR_HOST", canned_workspace.host)
    monkeypatch.setenv("THEIR_SAS", "sv=2024-11-04&sig=THEIRS")
    sas = AzureBlobStorageSASTokenCredential(token=dg.EnvVar("THEIR_SAS"))
    blobs = AzureBlobStorageResource(account_url=account.url, credential=sas)
    oauth = {"client_id": CLIENT_ID, "client_secret": dg.EnvVar("TEST_WORKSPACE_SECRET")}

    def is_readable(**resources):
        ours = dq_platform.build_definitions(estate.config, **resources)
        job = dg.Definitions.merge(ours, dg.Definitions(resources=resources)).resolve_job_def("refresh_all")
        result = job.execute_in_process(
            asset_selection=[dg.AssetKey("raw_adf_events"), dg.AssetKey("raw_pipeline_events")]
        )
        return {check.asset_key.path[0]: check.passed for check in result.get_asset_check_evaluations()}

    for way in ({"token": dg.EnvVar("TEST_WORKSPACE_TOKEN")}, {"oauth_credentials": oauth}):
        databricks = DatabricksClientResource(host=dg.EnvVar("THEIR_HOST"), **way)
        assert is_readable(databricks=databricks, blob_storage=blobs)["raw_pipeline_events"]
    assert account.paths
    assert all("sig=THEIRS" in path for path in account.paths)
    assert not any(is_readable().values())

    monkeypatch.setenv("THEIR_HOST", account.url)
    with pytest.raises(dg.DagsterResourceFunctionError) as raised:
        is_readable(databricks=databricks)
    assert "not among those in the settings" in str(raised.value.__cause__)
