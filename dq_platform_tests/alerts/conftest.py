from contextlib import ExitStack

import pytest

from dq_platform.alerts.delivery.sending import deliver
from dq_platform.alerts.incidents.actions import Action
from dq_platform_tests.support.clock import DAY, moment
from dq_platform_tests.support.lakeflow import rule
from dq_platform_tests.support.receivers import Webhook


class Team:
    """An estate with one rule, its routes, and a clock in minutes."""

    def __init__(self, estate, monkeypatch, closing):
        self.estate, self._monkeypatch, self._closing = estate, monkeypatch, closing
        self.alerts, self.log = {"routes": [], "timeout_seconds": 1}, []
        estate.now = moment(DAY / 2)
        estate.register(rule(threshold="5%", owner="Sales team", severity="High", data_product="Sales"))

    def configure(self, **alerts):
        self.alerts |= alerts
        self.estate.configure(alerts=self.alerts)

    def route(self, name="hook", **options):
        webhook = self._closing.enter_context(Webhook())
        self._monkeypatch.setenv(name.upper(), webhook.url)
        route = {"name": name, "channel": "webhook", "secret_env": name.upper(), **options}
        self.configure(routes=[*self.alerts["routes"], route])
        return webhook

    def deliver(self, at=None, **options):
        self.estate.now = self.estate.now if at is None else moment(at)
        self.estate.refresh("dq_alerts", "dq_notifications")
        with self.estate.handling() as warehouse:
            return deliver(warehouse, self.log.append, now=self.estate.now, **options)

    def act(self, verb, *arguments, **options):
        [incident_id] = self.estate.values("dq_incidents", "incident_id")
        with self.estate.handling() as warehouse:
            return getattr(Action(warehouse, incident_id, "steward", now=self.estate.now), verb)(*arguments, **options)


@pytest.fixture
def team(estate, monkeypatch):
    with ExitStack() as closing:
        yield Team(estate, monkeypatch, closing)
