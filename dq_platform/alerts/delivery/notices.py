"""Works out what each route has still to be told about a problem, and from when."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
class Problem:
    leader: Incident
    consequences: Sequence[Incident]
    escalates_at: datetime | None

    @property
    def present(self) -> list[Incident]:
        """The consequences that are open, or ended in the leader's present round."""
        return [one for one in self.consequences if one.is_open or one.event_at >= self.leader.opened_at]


@dataclass(frozen=True)
class Notice:
    problem: Problem
    # The leader, unless this closes a consequence that the route was told of.
    incident: Incident
    event: Event
    route: str
    due_at: datetime

    @property
    def key(self) -> str:
        return notice_key(self.incident, self.event)

    @property
    def kinds(self) -> set[str]:
        """The kinds whose sensors send it. Any one will do, so that a sensor which is off hides no other kind."""
        if self.event == "escalated":
            return {SLA_KIND}
        return {one.kind for one in (self.incident, *self.problem.present) if not one.is_noise} or {self.incident.kind}


def notice_key(incident: Incident, event: Event, round_: int | None = None) -> str:
    snooze = f"@{incident.snoozed_until:%Y%m%dT%H%M%S}" if event == "reminder" else ""
    return f"{incident.incident_id}/{round_ or incident.round}/{event}{snooze}"


def incident_of(key: str) -> str:
    return key.partition("/")[0]


def outstanding(problem: Problem, told: Told, settings: Settings) -> Iterator[Notice]:
    routes = {LOG_ROUTE, *(route.name for route in settings.alerts.routes)}
    wanted = _while_open if problem.leader.is_open else _once_closed
    for notice in (*wanted(problem, told, settings), *_closings(problem, told, settings)):
        if notice.route in routes and notice.route not in told.get(notice.key, {}):
            yield notice


def _while_open(problem: Problem, told: Told, settings: Settings) -> Iterator[Notice]:
    leader = problem.leader
    if leader.is_noise and notice_key(leader, "opened") not in told:
        yield from _once_closed(problem, told, settings)
        return
    awake_at = leader.snoozed_until or leader.opened_at
    own = _routes(problem, settings) or [LOG_ROUTE]
    announced = _stand_ins(problem, told) | dict(told.get(notice_key(leader, "opened"), {}))
    untold = [route for route in own if route not in announced]
    yield from (Notice(problem, leader, "opened", route, awake_at) for route in untold)
    for route, sent_at in announced.items():
        if leader.snoozed_until and sent_at and sent_at < leader.snoozed_until:
            yield Notice(problem, leader, "reminder", route, awake_at)

    members = [leader, *problem.present]
    informed = {*own, *announced, *(route for one in members for route in told.get(notice_key(one, "affected"), {}))}
    suffering = [one for one in problem.present if one.is_open and not one.is_noise]
    # Whoever the problem is assigned to, the data is still its owner's.
    others = _matching([replace(i, assignee=None) if i.assignee == leader.assignee else i for i in suffering], settings)
    yield from (
        Notice(problem, leader, "affected", route, leader.opened_at) for route in others if route not in informed
    )

    # A problem escalates once in its life: not again in a later round, nor to a route that is added later.
    is_due = problem.escalates_at and leader.status == "Open" and (leader.notified_at or not untold)
    if is_due and problem.escalates_at and not any(_has_escalated(one, told) for one in members):
        reached = [route for route, sent_at in announced.items() if sent_at]
        for route in _routes(problem, settings, escalation=True) or reached:
            yield Notice(problem, leader, "escalated", route, problem.escalates_at)


def _once_closed(problem: Problem, told: Told, settings: Settings) -> Iterator[Notice]:
    """For what no one was told of while it was open, and for noise."""
    leader = problem.leader
    keys = (notice_key(one, event) for one in (leader, *problem.present) for event in ("opened", "passed", "closed"))
    if notice_key(leader, "digest") in told or any(key in told for key in keys) or _told_it_is_open(leader, told):
        return
    # A consequence that is still open must not wait for the digest.
    if _is_an_untold_failure(leader) or any(one.is_open and not one.is_noise for one in problem.consequences):
        for route in _routes(problem, settings) or [LOG_ROUTE]:
            yield Notice(problem, leader, "passed", route, leader.opened_at)
    elif _is_for_the_digest(leader):
        pagers = {route.name for route in settings.alerts.routes if route.channel == "pagerduty"}
        for route in [name for name in _routes(problem, settings) if name not in pagers] or [LOG_ROUTE]:
            yield Notice(problem, leader, "digest", route, _next_digest(leader.opened_at, settings))


def _closings(problem: Problem, told: Told, settings: Settings) -> Iterator[Notice]:
    """A route that knows an open problem only by a consequence hears of no end until the leader's."""
    leader = problem.leader
    waiting = _stand_ins(problem, told).keys() & _routes(problem, settings) if leader.is_open else set()
    for incident in (one for one in (leader, *problem.consequences) if not one.is_open):
        routes = (route for route in _told_it_is_open(incident, told) if route not in waiting)
        yield from (Notice(problem, incident, "closed", route, incident.event_at) for route in routes)


def _stand_ins(problem: Problem, told: Told) -> dict[str, datetime | None]:
    """The routes that were paged for a consequence before the leader took over, each with when it accepted that."""
    leader, routes = problem.leader, dict[str, datetime | None]()
    for one in problem.consequences:
        closed = told.get(notice_key(one, "closed"), {})
        routes |= {route: at for route, at in told.get(notice_key(one, "opened"), {}).items() if route not in closed}
    knows_leader = {
        route for n in range(1, leader.round + 1) for route in told.get(notice_key(leader, "opened", n), {})
    }
    return {route: at for route, at in routes.items() if route not in knows_leader}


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


def _routes(problem: Problem, settings: Settings, *, escalation: bool = False) -> list[str]:
    """Those of the leader and of its own team's consequences. If it has none, the other teams' must act."""
    leader, present = problem.leader, [one for one in problem.present if not one.is_noise]
    team = [
        one for one in present if one.owner in (None, leader.owner) and one.data_product in (None, leader.data_product)
    ]
    return _matching([leader, *team], settings, escalation, leader.urgency) or _matching(present, settings, escalation)


def _matching(
    incidents: list[Incident], settings: Settings, escalation: bool = False, severity: str | None = None
) -> list[str]:
    names = ("owner", "data_product", "environment", "kind", "severity")
    distinct = {
        (i.owner, i.data_product, i.environment, i.kind, level)
        for i in incidents
        for level in {i.severity, severity or i.severity}
    }
    found = (
        matching_routes(settings.alerts, escalation=escalation, **dict(zip(names, facts, strict=True)))
        for facts in distinct
    )
    return sorted({route.name for routes in found for route in routes})
