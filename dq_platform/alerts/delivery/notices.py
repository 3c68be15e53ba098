"""Works out what each route has still to be told about an incident, and from when."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from dq_platform.alerts.channels.message import Event
from dq_platform.alerts.delivery.routing import matching_routes
from dq_platform.alerts.incidents.incident import FAILURE_KINDS, SLA_KIND, Incident
from dq_platform.settings import Settings
from dq_platform.settings.alerts import LOG_ROUTE

# What was already this old when it was found is history, and not news.
DIGEST_REACH = timedelta(days=1)

Told = Mapping[str, Mapping[str, datetime | None]]


@dataclass(frozen=True)
class Notice:
    incident: Incident
    event: Event
    route: str
    due_at: datetime
    # False once the file of the incident's kind was removed.
    has_own_sensor: bool = True

    @property
    def key(self) -> str:
        return notice_key(self.incident, self.event)

    @property
    def kind(self) -> str:
        """The kind whose sensor sends it."""
        return self.incident.kind if self.has_own_sensor and self.event != "escalated" else SLA_KIND


def notice_key(incident: Incident, event: Event, round_: int | None = None) -> str:
    snooze = f"@{incident.snoozed_until:%Y%m%dT%H%M%S}" if event == "reminder" else ""
    return f"{incident.incident_id}/{round_ or incident.round}/{event}{snooze}"


def incident_of(key: str) -> str:
    return key.partition("/")[0]


def outstanding(incident: Incident, told: Told, escalates_at: datetime | None, settings: Settings) -> Iterator[Notice]:
    routes = {LOG_ROUTE, *(route.name for route in settings.alerts.routes)}
    for notice in _wanted(incident, told, escalates_at, settings):
        if notice.route in routes and notice.route not in told.get(notice.key, {}):
            yield notice


def _wanted(incident: Incident, told: Told, escalates_at: datetime | None, settings: Settings) -> Iterator[Notice]:
    was_announced = notice_key(incident, "opened") in told
    if incident.is_open and (was_announced or not incident.is_noise):
        awake_at = incident.snoozed_until or incident.opened_at
        for route in _routes(incident, settings) or [LOG_ROUTE]:
            yield Notice(incident, "opened", route, awake_at)
        for route, sent_at in told.get(notice_key(incident, "opened"), {}).items():
            if incident.snoozed_until and sent_at and sent_at < incident.snoozed_until:
                yield Notice(incident, "reminder", route, awake_at)
        # An incident escalates once in its life: not again in a later round, nor to a route that is added later.
        if escalates_at and incident.status == "Open" and not _has_escalated(incident, told):
            for route in _routes(incident, settings, escalation=True) or _reached(told, notice_key(incident, "opened")):
                yield Notice(incident, "escalated", route, escalates_at)
    elif not incident.is_open and (notified_routes := _told_it_is_open(incident, told)):
        for route in notified_routes:
            yield Notice(incident, "closed", route, incident.event_at)
    elif any(notice_key(incident, event) in told for event in ("opened", "passed", "closed", "digest")):
        return
    elif _is_an_untold_failure(incident):
        for route in _routes(incident, settings) or [LOG_ROUTE]:
            yield Notice(incident, "passed", route, incident.opened_at)
    elif _is_for_the_digest(incident):
        pagers = {route.name for route in settings.alerts.routes if route.channel == "pagerduty"}
        for route in [name for name in _routes(incident, settings) if name not in pagers] or [LOG_ROUTE]:
            yield Notice(incident, "digest", route, _next_digest(incident.opened_at, settings))


def _reached(told: Told, key: str) -> list[str]:
    return [route for route, sent_at in told.get(key, {}).items() if sent_at]


def _told_it_is_open(incident: Incident, told: Told) -> list[str]:
    """Over all rounds, since an incident can reopen before its closing was sent."""
    routes: set[str] = set()
    for round_ in range(1, incident.round + 1):
        for event in ("opened", "escalated"):
            routes.update(_reached(told, notice_key(incident, event, round_)))
        routes.difference_update(told.get(notice_key(incident, "closed", round_), {}))
    return sorted(routes)


def _has_escalated(incident: Incident, told: Told) -> bool:
    return any(notice_key(incident, "escalated", round_) in told for round_ in range(1, incident.round + 1))


def _is_an_untold_failure(incident: Incident) -> bool:
    """A later run recovered it before anyone was told. Its own rerun would show that someone knew."""
    is_news = incident.found_by in ("cycle", "upgrade") or (incident.found_by == "first load" and _is_recent(incident))
    is_over = incident.closed_as in ("Recovered", "Rule changed") and not incident.made_good_by
    return incident.kind in FAILURE_KINDS and is_over and is_news


def _is_for_the_digest(incident: Incident) -> bool:
    """Noise, and whatever else healed before anyone was told."""
    return _is_recent(incident) and not incident.fix and incident.status in ("Open", "Resolved")


def _is_recent(incident: Incident) -> bool:
    return (incident.recovered_at or incident.last_detected_at) > incident.opened_at - DIGEST_REACH


def _next_digest(after: datetime, settings: Settings) -> datetime:
    local = after.astimezone(settings.zone)
    today = datetime.combine(local.date(), time(settings.alerts.digest_hour), settings.zone)
    return today if today > local else today + timedelta(days=1)


def _routes(incident: Incident, settings: Settings, *, escalation: bool = False) -> list[str]:
    facts = {name: getattr(incident, name) for name in ("owner", "data_product", "environment", "severity", "kind")}
    return [route.name for route in matching_routes(settings.alerts, escalation=escalation, **facts)]
