from datetime import timedelta

import dagster as dg
import pytest

from dq_platform.defs import build_definitions
from dq_platform.engines.warehouse import Warehouse
from dq_platform_tests.support.lakeflow import Update, measured, rule
from dq_platform_tests.support.receivers import Webhook


class Daemon:
    """Does by hand what Dagster's daemon does."""

    def __init__(self, estate, instance):
        self.definitions, self.instance = build_definitions(estate.config), instance
        self.cursors = {}

    def run(self, job, **options):
        job = self.definitions.resolve_job_def(job)
        return job.execute_in_process(instance=self.instance, raise_on_error=False, **options)

    def tick(self, kind):
        sensor = self.definitions.resolve_sensor_def(f"{kind}_sensor")
        tick = sensor.evaluate_tick(dg.build_sensor_context(self.instance, cursor=self.cursors.get(kind)))
        self.cursors[kind] = tick.cursor
        for event in tick.asset_events:
            self.instance.report_runless_asset_event(event)
        return tick


@pytest.fixture
def hook(estate, monkeypatch):
    with Webhook() as webhook:
        monkeypatch.setenv("HOOK", webhook.url)
        estate.register(rule(threshold="1%"))
        route = {"name": "all", "channel": "webhook", "secret_env": "HOOK"}
        estate.configure(alerts={"routes": [route], "check_seconds": 1})
        yield webhook


@pytest.fixture
def daemon(estate, hook):
    with dg.DagsterInstance.ephemeral() as instance:
        yield Daemon(estate, instance)


def test_each_kind_has_a_running_sensor(daemon):
    sensors = {sensor.name: sensor.default_status for sensor in daemon.definitions.sensors}

    assert {"warning_rate_rising_sensor", "sla_breached_sensor", "zero_rows_sensor"} <= sensors.keys()
    assert set(sensors.values()) == {dg.DefaultSensorStatus.RUNNING}


def two_problems():
    """In one update, one rule is over its threshold and another drops rows."""
    update = Update().define({"positive": "ALLOW", "priced": "DROP"})
    return update.batch({"positive": (910, 90), "priced": (910, 90)}, output=910, dropped=90).complete()


def test_ticks_never_open_the_warehouse_and_a_sensor_that_is_off_holds_its_kind_back(estate, daemon, hook, monkeypatch):
    assert "No run" in daemon.tick("zero_rows").skip_message
    estate.add(two_problems())
    daemon.run("cycle")

    with monkeypatch.context() as patch:
        patch.delattr(Warehouse, "__init__")
        assert "No message" in daemon.tick("zero_rows").skip_message
        assert "yet to tick: drop_rate_exceeded" in daemon.tick("threshold_exceeded").skip_message
        daemon.cursors["threshold_exceeded"] = str(float(daemon.cursors["threshold_exceeded"]) - 60)
        [request] = daemon.tick("threshold_exceeded").run_requests
    assert daemon.run("deliver_alerts", tags=request.tags).success

    assert [[item["kind"] for item in message["items"]] for message in hook.messages] == [["threshold_exceeded"]]
    assert not daemon.tick("threshold_exceeded").run_requests
    assert "Nothing is due before" in daemon.tick("sla_breached").skip_message
    assert daemon.tick("drop_rate_exceeded").run_requests


def test_the_last_due_sensor_launches_and_one_update_is_one_message(estate, daemon, hook):
    estate.add(two_problems())
    daemon.run("cycle")
    # As if it had been launched before this cycle, and had waited for the lock.
    assert daemon.run("deliver_alerts", tags={"dq_platform/kinds": "threshold_exceeded"}).success

    assert not daemon.tick("threshold_exceeded").run_requests
    [request] = daemon.tick("drop_rate_exceeded").run_requests
    assert daemon.run("deliver_alerts", tags=request.tags).success

    assert [len(message["items"]) for message in hook.messages] == [2]


def test_a_hung_cycle_is_reported_once_and_only_a_later_success_ends_that(daemon, hook, monkeypatch):
    def titles_after(status=None):
        if status:
            daemon.instance.add_run(dg.DagsterRun("cycle", status=status, tags={"project": "dq_platform"}))
        daemon.tick("platform_failure")
        return [message["title"].removeprefix("dq_platform's job cycle ") for message in hook.messages]

    titles_after(dg.DagsterRunStatus.SUCCESS)
    assert titles_after(dg.DagsterRunStatus.STARTED) == []
    monkeypatch.setattr("dq_platform.defs.own_health.CYCLE_HANGS_AFTER", timedelta(seconds=-5))
    assert titles_after() == titles_after(dg.DagsterRunStatus.STARTED) == ["hangs"]

    for run in daemon.instance.get_runs(limit=2):
        daemon.instance.report_run_canceled(run)
    assert titles_after() == titles_after(dg.DagsterRunStatus.STARTED) == ["hangs"]
    assert titles_after(dg.DagsterRunStatus.SUCCESS) == titles_after() == ["hangs", "works again"]


def test_an_incident_can_be_resolved_through_a_jobs_form(estate, daemon):
    estate.add(measured(1, 90))
    [incident_id] = estate.values("dq_incidents", "incident_id")
    form = {"incident_id": incident_id, "your_name": "steward", "fix": "source", "reason": "Mended."}

    assert daemon.run("resolve_incident", run_config={"ops": {"resolve": {"config": form}}}).success
    assert estate.values("dq_incidents", "status fix_reason") == [("Resolved", "Mended.")]


def test_a_broken_warehouse_is_reported_once_with_retries_and_so_is_its_recovery(estate, daemon, hook):
    (estate.folder / "lake").write_text("not a folder")
    hook.answers = [500]
    for _ in range(2):
        assert not daemon.run("cycle").success
        daemon.tick("platform_failure")
        daemon.tick("platform_failure")

    (estate.folder / "lake").unlink()
    assert daemon.run("cycle").success
    daemon.tick("platform_failure")
    daemon.tick("platform_failure")

    assert [message["title"] for message in hook.messages] == [
        "dq_platform's job cycle is failing",
        "dq_platform's job cycle works again",
    ]


def test_a_cycle_pings_the_heartbeat(estate, daemon, hook):
    estate.configure(alerts={"heartbeat_env": "HOOK"})

    daemon.run("cycle")

    assert len(hook.requests) == 1
