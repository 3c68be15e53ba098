from datetime import UTC, datetime

from dq_platform.alerts.channels.message import Item, Message

MARKUP = "<!channel> <b>x</b> [click](http://127.0.0.1/x) *bold* & _more_"


def item(**changes):
    fields = {
        "incident_id": "INC-1",
        "kind": "warning_rate_rising",
        "severity": "High",
        "status": "Open",
        "headline": "Warning rate is rising: DQ-102",
        "detail": "1.0 % -> 3.0 % over four runs",
        "since": datetime(2026, 7, 1, 6, 30, tzinfo=UTC),
        "owner": "Zoë",
        "links": {"Run": "https://dagster.example.com/runs/1"},
    }
    return Item(**fields | changes)


def message(*items, **changes):
    fields = {"id": "abc123", "event": "opened", "title": "High: DQ-102", "time_zone": "Europe/Oslo"}
    return Message(items=list(items) or [item()], **fields | changes)


def nodes(tree, kind):
    """All objects of this `type` in a JSON tree."""
    if isinstance(tree, dict):
        return [tree] * (tree.get("type") == kind) + nodes(list(tree.values()), kind)
    return [node for branch in tree for node in nodes(branch, kind)] if isinstance(tree, list) else []
