"""Which routes take an incident."""

from dq_platform.formats.globs import matches
from dq_platform.settings.alerts import Alerts, Route


def matching_routes(alerts: Alerts, *, escalation: bool = False, **facts: str | None) -> list[Route]:
    """`facts` gives a value for each field of a route's `match`."""
    return [
        route
        for route in alerts.routes
        if route.escalation == escalation
        and all(any(matches(facts.get(name) or "", pattern) for pattern in patterns) for name, patterns in route.match)
    ]
