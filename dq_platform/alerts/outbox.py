"""What is owed to the routes, now and later."""

import hashlib
from collections.abc import Iterator, Set
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from dq_platform.alerts import ledger
from dq_platform.alerts.composing import compose
from dq_platform.alerts.incident import FAILURE_KINDS, OPEN, TRAIL, Incident, current
from dq_platform.alerts.ledger import LEDGER, Notification
from dq_platform.alerts.notices import Notice, first_told_at, incident_of, notice_key, outstanding
from dq_platform.warehouse.catalog import SLA_KIND
from dq_platform.warehouse.warehouse import Warehouse

# Closed incidents matter only if someone was told of them or must be, or if they are recent enough for a digest.
_RELEVANT = f"""{OPEN} OR coalesce(recovered_at, last_detected_at) > opened_at - INTERVAL 1 DAY
    OR (kind IN {FAILURE_KINDS} AND found_by <> 'first load')
    OR incident_id IN (SELECT substring_index(notice, '/', 1) FROM (SELECT explode(notices) AS notice FROM {LEDGER}))"""


class Outbox:
    """A snapshot of the trail and the ledger."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._incidents = current(warehouse, _RELEVANT)
        self._told = ledger.told(warehouse)
        self._kinds = {kind.name for kind in warehouse.catalog.kinds}

    @cached_property
    def unsent(self) -> list[Notification]:
        return ledger.unsent(self._warehouse)

    @cached_property
    def notices(self) -> list[Notice]:
        """A route's news of an incident waits behind its unsent message on it, or a retry would have the last word."""
        busy = {
            (incident_of(key), route) for key, routes in self._told.items() for route, at in routes.items() if not at
        }
        return [
            replace(notice, has_own_sensor=incident.kind in self._kinds)
            for incident in self._incidents
            for notice in outstanding(incident, self._told, self._warehouse.settings)
            # An escalation is composed once, for all of its routes.
            if notice.event == "escalated" or (incident.incident_id, notice.route) not in busy
        ]

    def senders(self, notification: Notification) -> set[str]:
        """The kinds whose sensors retry it."""
        return {kind if kind in self._kinds else SLA_KIND for kind in notification.kinds}

    def new_messages(self, kinds: Set[str] | None, now: datetime) -> list[Notification]:
        due = [n for n in self.notices if n.due_at <= now and (kinds is None or n.kind in kinds)]
        known_routes = {route for routes in self._told.values() for route in routes}
        return list(compose(due, known_routes, self._warehouse, now))

    def retries(self, kinds: Set[str] | None, now: datetime) -> list[Notification]:
        due = (n for n in self.unsent if n.next_attempt_at and n.next_attempt_at <= now)
        return [notification for notification in due if kinds is None or kinds & self.senders(notification)]

    def trail_entries(self, now: datetime) -> Iterator[Incident]:
        """What the ledger knows and the trail does not yet. The ledger is written first, so a crash loses neither."""
        for incident in self._incidents:
            if not incident.notified_at and (told_at := first_told_at(incident, self._told)):
                yield (incident := incident.after("notified", now, notified_at=told_at))
            if not incident.sla_breached_at and notice_key(incident, "escalated") in self._told:
                yield incident.after("sla_breached", now, sla_breached_at=now)


def agenda(warehouse: Warehouse) -> dict[str, float]:
    """For each kind, when its next message is due, as a Unix time. It sends no statement while nothing changes."""
    for name in (TRAIL, LEDGER):
        warehouse.ensure(warehouse.catalog[name])
    versions = [warehouse.engine.version(warehouse.catalog[name]) for name in (TRAIL, LEDGER)]
    kinds = [kind.name for kind in warehouse.catalog.kinds]
    state = hashlib.sha256(
        repr((versions, kinds, warehouse.settings.alerts, warehouse.settings.time_zone)).encode()
    ).hexdigest()
    remembered = warehouse.recall("agenda")
    if remembered.get("state") != state:
        outbox = Outbox(warehouse)
        times = [(notice.due_at.timestamp(), notice.kind) for notice in outbox.notices]
        times += [
            (n.next_attempt_at.timestamp(), kind)
            for n in outbox.unsent
            if n.next_attempt_at
            for kind in outbox.senders(n)
        ]
        remembered = {"state": state, "due": {kind: at for at, kind in sorted(times, reverse=True)}}
        warehouse.remember("agenda", remembered)
    return dict(remembered["due"])
