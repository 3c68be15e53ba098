"""What is owed to the routes, now and later."""

from collections import defaultdict
from collections.abc import Iterator, Set
from datetime import datetime
from functools import cached_property

from dq_platform.alerts.delivery import ledger
from dq_platform.alerts.delivery.composing import compose
from dq_platform.alerts.delivery.ledger import LEDGER, Notification
from dq_platform.alerts.delivery.notices import Notice, Problem, incident_of, notice_key, outstanding
from dq_platform.alerts.delivery.pages import Pages
from dq_platform.alerts.incidents.incident import FAILURE_KINDS, OPEN, PROBLEM, SLA_KIND, TRAIL, Incident
from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings.alerts import LOG_ROUTE

# The members of the problems that may still be owed a message or a row of the trail, each with its notices so far.
_PENDING = f"""
    WITH told AS (
      SELECT *, split_part(notice, '/', 1) AS incident_id, CAST(split_part(notice, '/', 2) AS INT) AS round,
        split_part(notice, '/', 3) AS event
      FROM (
        SELECT explode(notices) AS notice, route, sent_at, if(is_bulk, notification_id, NULL) AS bulk_id
        FROM {LEDGER} WHERE status <> 'Cancelled'
      )
    ), routes AS (
      SELECT incident_id, route,
        max(if(event IN ('opened', 'escalated') AND sent_at IS NOT NULL, round, 0)) AS reached_in,
        max(if(event = 'closed', round, 0)) AS closed_in,
        max(if(event IN ('opened', 'passed', 'closed', 'digest'), round, 0)) AS composed_in,
        max(if(event = 'escalated', round, 0)) AS escalated_in
      FROM told GROUP BY incident_id, route
    ), rounds AS (
      SELECT incident_id, bool_or(reached_in > closed_in) AS is_thought_open, max(composed_in) AS composed_in,
        max(escalated_in) AS escalated_in
      FROM routes GROUP BY incident_id
    ), announced AS (
      -- A line in a log tells no one.
      SELECT incident_id, round, min(sent_at) AS told_at FROM told
      WHERE event = 'opened' AND route <> '{LOG_ROUTE}' GROUP BY incident_id, round
    ), latest AS (
      SELECT incident_id, max(revision) AS revision FROM {TRAIL} GROUP BY incident_id
    ), incidents AS (
      SELECT incident_id, revision, {PROBLEM} AS problem, told_at, {OPEN} OR is_thought_open
        OR (notified_at IS NULL AND told_at IS NOT NULL) OR (sla_breached_at IS NULL AND escalated_in = round)
        -- It healed before anyone was told, and is recent enough for a digest or is a failure.
        OR (status = 'Resolved' AND fix IS NULL AND caused_by IS NULL AND notified_at IS NULL
          AND coalesce(composed_in, 0) < round AND (
            coalesce(recovered_at, last_detected_at) > opened_at - INTERVAL 1 DAY
            OR (kind IN {FAILURE_KINDS} AND found_by <> 'first load' AND made_good_by IS NULL))) AS is_pending,
        CASE WHEN is_thought_open THEN told_at END AS open_since
      FROM {TRAIL} JOIN latest USING (incident_id, revision) LEFT JOIN rounds USING (incident_id)
      LEFT JOIN announced USING (incident_id, round)
    ), pending AS (
      -- A cause that is found late takes over the time at which its consequence was told.
      SELECT incident_id, revision, problem, told_at, min(open_since) OVER (PARTITION BY problem) AS problem_told_at
      FROM incidents WHERE problem IN (SELECT problem FROM incidents WHERE is_pending)
    )
    SELECT incident.*, told.notice, told.route, told.sent_at, told.bulk_id,
      coalesce(pending.told_at, if(incident.caused_by IS NULL, problem_told_at, NULL)) AS told_at,
      sla_due_at(
        coalesce(incident.notified_at, pending.told_at, problem_told_at), incident.snoozed_until,
        coalesce(incident.problem_severity, incident.severity), :sla_minutes
      ) AS escalates_at
    FROM {TRAIL} AS incident
    JOIN pending ON pending.incident_id = incident.incident_id AND pending.revision = incident.revision
    LEFT JOIN told ON told.incident_id = incident.incident_id
    ORDER BY severity_rank(coalesce(incident.problem_severity, incident.severity)) DESC, incident.first_detected_at,
      incident.subject, incident.incident_id, told.route"""


class Outbox:
    """A snapshot of what is pending in the trail and the ledger."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._incidents: dict[str, Incident] = {}
        # For each notice, the routes that it was composed for, and when each accepted it.
        self._told: dict[str, dict[str, datetime | None]] = {}
        # For each incident, when its owner was told and when it escalates.
        self._sla: dict[str, tuple[datetime | None, datetime | None]] = {}
        # For each notice and route, the message that told it among many.
        self._bulk_ids: dict[tuple[str, str], str] = {}
        for row in warehouse.rows(_PENDING):
            notice, route, sent_at = row.pop("notice"), row.pop("route"), row.pop("sent_at")
            if bulk_id := row.pop("bulk_id"):
                self._bulk_ids[notice, route] = bulk_id
            self._sla[row["incident_id"]] = row.pop("told_at"), row.pop("escalates_at")
            self._incidents[row["incident_id"]] = Incident(**row)
            if notice:
                self._told.setdefault(notice, {})[route] = sent_at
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
            notice
            for problem in self._problems()
            for notice in outstanding(problem, self._told, self._warehouse.settings)
            # An escalation is composed once, for all of its routes.
            if notice.event == "escalated" or (notice.incident.incident_id, notice.route) not in busy
        ]

    def _problems(self) -> list[Problem]:
        consequences = defaultdict(list)
        for incident in self._incidents.values():
            consequences[incident.caused_by].append(incident)
        return [Problem(i, consequences[i.incident_id], self._sla[i.incident_id][1]) for i in consequences[None]]

    def senders(self, message: Notice | Notification) -> set[str]:
        """The kinds whose sensors send it. The SLA's stands in for a kind whose file was removed."""
        return {kind if kind in self._kinds else SLA_KIND for kind in message.kinds}

    def new_messages(self, kinds: Set[str] | None, now: datetime) -> list[Notification]:
        due = [n for n in self.notices if n.due_at <= now and (kinds is None or kinds & self.senders(n))]
        if not due:
            return []
        return list(
            compose(due, ledger.routes(self._warehouse), Pages(self._told, self._bulk_ids), self._warehouse, now)
        )

    def retries(self, kinds: Set[str] | None, now: datetime) -> list[Notification]:
        due = (n for n in self.unsent if n.next_attempt_at and n.next_attempt_at <= now)
        return [notification for notification in due if kinds is None or kinds & self.senders(notification)]

    def trail_entries(self, now: datetime) -> Iterator[Incident]:
        """What the ledger knows and the trail does not yet. The ledger is written first, so a crash loses neither."""
        for incident in self._incidents.values():
            if not incident.notified_at and (told_at := self._sla[incident.incident_id][0]):
                yield (incident := incident.after("notified", now, notified_at=told_at))
            if not incident.sla_breached_at and notice_key(incident, "escalated") in self._told:
                yield incident.after("sla_breached", now, sla_breached_at=now)


def agenda(warehouse: Warehouse) -> dict[str, float]:
    """For each kind, when its next message is due, as a Unix time."""
    outbox = Outbox(warehouse)
    times = [(notice.due_at, kind) for notice in outbox.notices for kind in outbox.senders(notice)]
    times += [(n.next_attempt_at, kind) for n in outbox.unsent if n.next_attempt_at for kind in outbox.senders(n)]
    return {kind: at.timestamp() for at, kind in sorted(times, reverse=True)}
