"""Events for PagerDuty's Events API v2. Apprise wants a REST API key as well, and hides Retry-After."""

import time
from typing import Any

from dq_platform.alerts.channels import web
from dq_platform.alerts.channels.errors import SendError
from dq_platform.alerts.channels.message import Item, Message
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
        keys = [item.incident_id for item in message.items] if message.ends is None else message.ends
        return [{"event_action": "resolve", "dedup_key": key} for key in keys]
    view = view_of(message)
    if message.is_bulk:
        # The open ones come first, and the most severe of those.
        details = {f"{place + 1:02}. {entry.headline}": entry.detail for place, entry in enumerate(view.entries[:20])}
        return [_event(message, message.items[0], message.id, view.title, details, {})]
    return [
        _event(
            message,
            item,
            item.incident_id,
            entry.headline or view.title,
            {"Detail": entry.detail, **entry.facts},
            entry.links,
        )
        for item, entry in zip(message.items, view.entries, strict=True)
    ]


def _event(
    message: Message, item: Item, key: str, summary: str, details: dict[str, str], links: dict[str, str]
) -> dict[str, Any]:
    details = details | ({"Next": message.footer} if message.footer else {})
    event: dict[str, Any] = {
        "payload": {"summary": summary, "source": "dq_platform", "custom_details": details},
        "links": [{"href": url, "text": label} for label, url in links.items()],
    }
    # Without an action it is a change, which pages no one.
    if message.event not in ("digest", "affected") and not item.closed_as:
        event["payload"] |= {"severity": _SEVERITIES.get(item.severity, "error"), "class": item.kind}
        event |= {"event_action": "trigger", "dedup_key": key}
    return event
