"""Which routes take an incident."""

import re
from fnmatch import translate

from dq_platform.settings.alerts import Alerts, Route


def matching_routes(alerts: Alerts, *, escalation: bool = False, **facts: str | None) -> list[Route]:
    """`facts` gives a value for each field of a route's `match`."""
    return [
        route
        for route in alerts.routes
        if route.escalation == escalation
        and all(any(_matches(facts.get(name) or "", pattern) for pattern in patterns) for name, patterns in route.match)
    ]


def _matches(value: str, pattern: str) -> bool:
    # Only `*` and `?` are special, as in every other pattern in settings.
    return bool(re.match(translate(pattern.replace("[", "[[]")), value, re.IGNORECASE))
