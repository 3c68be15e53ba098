"""Keeps each problem together while its cause lasts, and lets go of what outlasts it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from dq_platform.alerts.incidents import transitions
from dq_platform.alerts.incidents.incident import FAILURE_KINDS, Incident, severity_rank
from dq_platform.alerts.problems import causes
from dq_platform.alerts.problems.upstream import Upstream, node_of
from dq_platform.engines.warehouse import Warehouse

# How long a run's records can take to arrive.
WAIT_FOR_RUN = timedelta(hours=2)
# A table that stays late or empty has only one finding, so nothing else would reopen it once its leader is resolved.
UNPROVEN = (
    "caused_by IS NOT NULL AND fix IS NOT NULL AND recovered_at IS NULL AND (symptom = 'late' OR kind = 'zero_rows')"
)
_HANDLING = ("status", "acknowledged_at", "snoozed_until", "assignee")


class Problems:
    """The members of the open problems, with a cycle's changes. `rows` holds those changes and its own."""

    def __init__(self, members: Iterable[Incident], changes: list[Incident], now: datetime) -> None:
        self._before = {incident.incident_id: incident for incident in members}
        self._now, self.rows = now, {(row.incident_id, row.revision): row for row in changes}
        self.incidents = self._before | {incident.incident_id: incident for incident in changes}
        self._consequences: defaultdict[str, set[str]] = defaultdict(set)
        for incident in self.incidents.values():
            if incident.caused_by:
                self._consequences[incident.caused_by].add(incident.incident_id)

    def regroup(self, warehouse: Warehouse) -> None:
        loads = [one for one in self.incidents.values() if one.symptom and self._can_lead_or_follow(one)]
        unproven = list(filter(self._is_unproven, self.incidents.values()))
        since = min((one.first_detected_at for one in loads + unproven), default=self._now)
        upstream = Upstream(warehouse, since, set(filter(None, map(node_of, loads + unproven))))
        for incident in unproven:
            if _outlasts_the_fix(incident, leader := self.incidents[incident.problem], upstream, self._now):
                self._store(transitions.promoted(incident, leader, "promoted", self._now))
        for leader_id in [leader_id for leader_id in self._consequences if leader_id in self.incidents]:
            self._let_go(self.incidents[leader_id], upstream)
        if any(row.is_open or row.event == "opened" for row in self.rows.values()):
            self._join_all(upstream)
        for leader in [incident for incident in self.incidents.values() if not incident.caused_by]:
            self._rate(leader)

    @property
    def next_promotion(self) -> datetime | None:
        """When time alone will next make a consequence a leader."""
        waiting = (i for i in self.incidents.values() if i.caused_by in self.incidents)
        chances = (_next_chance(i, self.incidents[i.problem]) for i in waiting if i.is_open or self._is_unproven(i))
        return min((chance for chance in chances if chance and chance > self._now), default=None)

    def _is_unproven(self, incident: Incident) -> bool:
        """Whether it meets UNPROVEN, and was resolved with its leader."""
        leader = self.incidents.get(incident.caused_by or "")
        if not (leader and leader.fix and leader.resolved_at and incident.fix and incident.resolved_at):
            return False
        has_one_finding = incident.symptom == "late" or incident.kind == "zero_rows"
        return has_one_finding and not incident.recovered_at and incident.resolved_at >= leader.resolved_at

    def _let_go(self, leader: Incident, upstream: Upstream) -> None:
        for incident in self._members(leader):
            before = self._before.get(incident.incident_id, incident)
            fails_otherwise = incident.kind == "run_failed" and incident.cause not in (before.cause, leader.cause)
            if incident.is_open and (fails_otherwise or _outlasts(incident, leader, upstream, self._now)):
                self._store(transitions.promoted(incident, leader, "promoted", self._now))
        # What shared its cause is as broken as before, so the problem goes on under the next of them.
        heirs = [i for i in self._members(leader) if i.is_open and not (i.is_downstream or i.is_noise)]
        if heirs and not leader.is_open:
            heir = self._store(heirs[0].after("promoted", self._now, caused_by=None, is_downstream=None))
            self._move(leader, heir, is_downstream=False)

    def _join_all(self, upstream: Upstream) -> None:
        everyone = sorted(filter(self._can_lead_or_follow, self.incidents.values()), key=_in_order)
        for rule in (causes.stopped_by_a_rule, causes.on_one_rule, causes.across_products, causes.slow_and_costly):
            self._join(rule(everyone))
        loads = [incident for incident in everyone if incident.symptom]
        waiting = [i for i in self._leaders(loads) if i.symptom in causes.EXPLAINED_BY]
        if len({self.incidents[incident.incident_id].problem for incident in loads}) > 1:
            self._join(causes.downstream(loads, waiting, upstream), is_downstream=True)
        if len(leaders := self._leaders(everyone)) > 1:
            self._join(causes.in_one_run(leaders, upstream))

    def _can_lead_or_follow(self, incident: Incident) -> bool:
        """What is found when it is already over is grouped too, so that it is told as one."""
        return incident.is_open or (incident.status == "Resolved" and self._has_changed(incident))

    def _has_changed(self, incident: Incident) -> bool:
        """Whether this cycle wrote its latest row."""
        return (incident.incident_id, incident.revision) in self.rows

    def _leaders(self, incidents: list[Incident]) -> list[Incident]:
        return [incident for incident in incidents if not self.incidents[incident.incident_id].caused_by]

    def _join(self, links: causes.Links, *, is_downstream: bool = False) -> None:
        for consequence, cause in links:
            incident = self.incidents[consequence.incident_id]
            leader = self.incidents.get(self.incidents[cause.incident_id].problem)
            if leader and _may_follow(incident, leader):
                was_told = incident.notified_at and not leader.notified_at
                is_one_team = leader.owner in (None, incident.owner, incident.owner_name)
                if was_told and incident.is_open and leader.status == "Open" and is_one_team:
                    # Its team is already at work on this problem.
                    handling = {name: getattr(incident, name) or getattr(leader, name) for name in _HANDLING}
                    leader = self._change(leader, "updated", **handling)
                self._move(incident, leader, is_downstream=is_downstream or bool(cause.is_downstream))

    def _move(self, former: Incident, leader: Incident, *, is_downstream: bool) -> None:
        """Puts a former leader, and all that followed it, under this one."""
        for incident in [former, *self._members(former)]:
            place = {"is_downstream": is_downstream or bool(incident.is_downstream), "problem_severity": None}
            handling = {name: getattr(leader, name) for name in _HANDLING if getattr(leader, name)}
            covered = handling if incident.status == "Open" and leader.is_open else {}
            self._change(incident, "joined", caused_by=leader.incident_id, **place, **covered)

    def _rate(self, leader: Incident) -> None:
        present = (i for i in self._members(leader) if i.is_open or i.event_at >= leader.opened_at)
        highest = max([leader.severity, *(i.severity for i in present if not i.is_noise)], key=severity_rank)
        if highest != leader.urgency and (leader.is_open or leader.event == "opened"):
            self._change(leader, "updated", problem_severity=highest if highest != leader.severity else None)

    def _members(self, leader: Incident) -> list[Incident]:
        members = (self.incidents[incident_id] for incident_id in self._consequences[leader.incident_id])
        return sorted((incident for incident in members if incident.caused_by == leader.incident_id), key=_in_order)

    def _change(self, incident: Incident, event: str, **changes: Any) -> Incident:
        """An incident that opens in this cycle opens with the change."""
        is_new = incident.event == "opened" and self._has_changed(incident)
        return self._store(replace(incident, **changes) if is_new else incident.after(event, self._now, **changes))

    def _store(self, incident: Incident) -> Incident:
        self.incidents[incident.incident_id] = self.rows[incident.incident_id, incident.revision] = incident
        if incident.caused_by:
            self._consequences[incident.caused_by].add(incident.incident_id)
        return incident


def _in_order(incident: Incident) -> tuple[object, ...]:
    return incident.first_detected_at, incident.opened_at, incident.subject, incident.kind


def _may_follow(incident: Incident, leader: Incident) -> bool:
    if incident.caused_by or incident.is_split or leader.is_noise or leader.incident_id == incident.incident_id:
        return False
    if incident.is_open:
        return leader.is_open
    if incident.event != "opened":
        return False
    # A failure that is over is still told, unless its own rerun ended it. Its leader must be told as it would be.
    is_told_alike = incident.kind not in FAILURE_KINDS or leader.made_good_by in (None, incident.made_good_by)
    return leader.is_open or (is_told_alike and not _has_run_since(incident, leader))


def _outlasts(incident: Incident, leader: Incident, upstream: Upstream, now: datetime) -> bool:
    if leader.is_open:
        return leader.is_noise
    if leader.closed_as != "Recovered":
        return True
    if next_chance := _next_chance(incident, leader):
        return next_chance <= now
    if _has_run_since(incident, leader):
        return True
    # A table that stays empty has only one finding, so its later loads have to show that.
    loaded_at = upstream.last_run_of(incident).get("latest_load_at") if incident.symptom == "small" else None
    is_run_together = incident.first_root_key == leader.first_root_key
    last_chance = incident.last_detected_at if is_run_together else leader.resolved_at or leader.event_at
    return loaded_at is not None and loaded_at > max(last_chance, leader.last_detected_at)


def _outlasts_the_fix(incident: Incident, leader: Incident, upstream: Upstream, now: datetime) -> bool:
    if next_chance := _next_chance(incident, leader):
        # It has no row if its finding has since been withdrawn or muted.
        return next_chance <= now and bool(upstream.last_run_of(incident))
    loaded_at = upstream.last_run_of(incident).get("latest_load_at")
    return loaded_at is not None and loaded_at > incident.resolved_at


def _has_run_since(incident: Incident, leader: Incident) -> bool:
    """Whether it was bad again after its leader had recovered, or in a run in which its leader no longer was."""
    run_together = incident.first_root_key is not None and incident.first_root_key == leader.first_root_key
    is_later_run = incident.root_run_id != leader.root_run_id and incident.last_detected_at > leader.last_detected_at
    return (run_together and is_later_run) or incident.last_detected_at >= (leader.resolved_at or leader.event_at)


def _next_chance(incident: Incident, leader: Incident) -> datetime | None:
    """A late load has no run that could show it still bad. It has missed one once its next turn has passed."""
    if not (leader.resolved_at and incident.symptom == "late"):
        return None
    gap = timedelta(seconds=incident.usual_gap_seconds or 86_400)
    turns = max(0, (leader.resolved_at - (incident.began_at or incident.first_detected_at)) // gap + 1)
    return incident.first_detected_at + turns * gap + WAIT_FOR_RUN
