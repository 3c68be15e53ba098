from types import SimpleNamespace

from dq_platform.alerts.channels import pagerduty
from dq_platform_tests.alerts.channels.samples import item, message
from dq_platform_tests.support.receivers import Webhook

KEY = Webhook.SECRETS[0]
ITEMS = [item(incident_id=severity, severity=severity) for severity in ("Critical", "High", "Medium", "Low")]


def test_each_incident_triggers_an_event_under_its_id(send, webhook):
    send("pagerduty", KEY, message(*ITEMS))
    severities = {event["dedup_key"]: event["payload"]["severity"] for event in webhook.messages}
    assert severities == {"Critical": "critical", "High": "error", "Medium": "warning", "Low": "info"}
    event = webhook.messages[0]
    assert (webhook.requests[0].path, event["routing_key"], event["event_action"]) == ("/us/enqueue", KEY, "trigger")
    assert (event["payload"]["summary"], event["payload"]["custom_details"]["Owner"]) == (item().headline, "Zoë")
    assert event["links"] == [{"href": item().links["Run"], "text": "Run"}]


def test_closing_resolves_the_event(send, webhook):
    send("pagerduty", KEY, message(event="closed"))
    assert webhook.messages == [{"routing_key": KEY, "event_action": "resolve", "dedup_key": "INC-1"}]


def test_a_digest_is_a_change_event_and_so_pages_no_one(send, webhook):
    send("pagerduty", KEY, message(event="digest"))
    assert webhook.requests[0].path == "/us/change/enqueue" and "event_action" not in webhook.messages[0]


def test_a_summary_pages_for_what_is_open_and_not_for_a_failure_that_is_over(send, webhook):
    send("pagerduty", KEY, message(item(), item(status="Resolved", closed_as="Recovered"), event="summary"))
    assert [request.path for request in webhook.requests] == ["/us/enqueue", "/us/change/enqueue"]


def test_a_prefix_chooses_the_region(send, failure, webhook):
    send("pagerduty", f"eu:{KEY}")
    assert (webhook.requests[0].path, webhook.messages[0]["routing_key"]) == ("/eu/enqueue", KEY)
    assert "must hold a routing key" in failure("pagerduty", f"mars:{KEY}").reason


def test_a_refused_event_does_not_hold_back_the_others(failure, webhook):
    webhook.answers = [400]
    assert not failure("pagerduty", KEY, message(*ITEMS)).is_outage
    assert len(webhook.messages) == 3


def test_a_bad_key_is_an_outage_and_ends_the_try(failure, webhook):
    webhook.answers = [(400, {}, f"Invalid routing key {KEY}")]
    assert failure("pagerduty", KEY, message(*ITEMS)).is_outage
    assert len(webhook.requests) == 1


def test_only_a_message_over_the_rate_limit_is_paced(send, monkeypatch):
    pauses = []
    monkeypatch.setattr(pagerduty, "EVENTS_A_MINUTE", 3)
    monkeypatch.setattr(pagerduty, "time", SimpleNamespace(sleep=pauses.append))
    send("pagerduty", KEY, message(*ITEMS[:3]))
    send("pagerduty", KEY, message(*ITEMS))
    assert pauses == [20] * 4
