"""Events for PagerDuty's Events API v2. Apprise wants a REST API key as well, and hides Retry-After."""

import time
from typing import Any

from dq_platform.alerts.channels import web
from dq_platform.alerts.channels.errors import SendError
from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.channels.view import view_of
from dq_platform.settings.alerts import Route

ENDPOINTS = {"us": "https://events.pagerduty.com/v2", "eu": "https://events.eu.pagerduty.com/v2"}
# Below its rate limit. A retry starts from the first event, so a message that hit the limit would never end.
EVENTS_A_MINUTE = 100
_SEVERITIES = {"Critical": "critical", "High": "error", "Medium": "warning", "Low": "info"}


def send(secret: str, route: Route, message: Message, timeout: float) -> None:
    region, _, key = secret.rpartition(":")
    if not (endpoint := ENDPOINTS.get(region.lower() or "us")):
        raise SendError("The route's variable must hold a routing key, with eu: before it for an account in the EU.")
    events = _events(message)
    refusal = None
    for event in events:
        try:
            path = "/enqueue" if "event_action" in event else "/change/enqueue"
            web.post(endpoint + path, {"routing_key": key, **event}, timeout)
        except SendError as error:
            if error.is_outage:
                raise
            # One refused event must not keep the others from paging.
            refusal = error
        if len(events) > EVENTS_A_MINUTE:
            time.sleep(60 / EVENTS_A_MINUTE)
    if refusal:
        raise refusal


def _events(message: Message) -> list[dict[str, Any]]:
    if message.event == "closed":
        return [{"event_action": "resolve", "dedup_key": item.incident_id} for item in message.items]
    view = view_of(message)
    events = []
    for item, entry in zip(message.items, view.entries, strict=True):
        details = {"Detail": entry.detail, **entry.facts}
        if view.notes:
            details["Next"] = " ".join(view.notes)
        event: dict[str, Any] = {
            "payload": {"summary": entry.headline or view.title, "source": "dq_platform", "custom_details": details},
            "links": [{"href": url, "text": label} for label, url in entry.links.items()],
        }
        # A digest, and a failure that is over, must page no one. Without an action it is a change, which never does.
        if message.event != "digest" and not item.closed_as:
            event["payload"] |= {"severity": _SEVERITIES.get(item.severity, "error"), "class": item.kind}
            event |= {"event_action": "trigger", "dedup_key": item.incident_id}
        events.append(event)
    return events
