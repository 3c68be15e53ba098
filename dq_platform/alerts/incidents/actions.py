"""What people do to an incident."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, get_args

from dq_platform.alerts.incidents.incident import Incident, current, in_problems_where, record, severity_rank
from dq_platform.alerts.incidents.transitions import promoted
from dq_platform.errors import UserError

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

Fix = Literal["source", "corrected", "estimated", "defaulted", "excluded"]
FIXES = get_args(Fix)
LONGEST_SNOOZE = timedelta(days=90)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def duration_of(text: str) -> timedelta | None:
    units = "m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?"
    given = re.fullmatch(rf"(\d{{1,6}}(?:\.\d+)?) ?({units})", text.strip().lower())
    return timedelta(**{_UNITS[given[2][0]]: float(given[1])}) if given else None


def snooze_length(duration: str) -> timedelta:
    length = duration_of(duration)
    if not length or length > LONGEST_SNOOZE:
        raise UserError(f"A snooze lasts up to {LONGEST_SNOOZE.days} days, such as 30m, 4h or 2d; not {duration}.")
    return length


def find_problem(warehouse: Warehouse, incident_id: str) -> tuple[Incident, list[Incident]]:
    """The incident, and all members of its problem with the leader first."""
    wanted = "INC-" + incident_id.strip().upper().removeprefix("INC-")
    members = current(warehouse, in_problems_where("incident_id = :wanted"), wanted=wanted)
    if not members:
        raise UserError(f"There is no incident {incident_id}. `dq-platform incidents list` shows the open ones.")
    members.sort(key=lambda member: member.caused_by is not None)
    return next(member for member in members if member.incident_id == wanted), members


@dataclass(frozen=True)
class Action:
    """One person's action on one incident, under the incidents' lock.

    Each method stores it, and returns the incidents that it changed as they then are. What is done to a leader is
    done to its open consequences too.
    """

    warehouse: Warehouse
    incident_id: str
    actor: str
    note: str | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    def acknowledge(self) -> list[Incident]:
        return self._store(
            self._after(one, "acknowledged", status="Acknowledged", acknowledged_at=one.acknowledged_at or self.now)
            for one in self._covered()
        )

    def assign(self, assignee: str) -> list[Incident]:
        if not assignee.strip():
            raise UserError("Name who the incident is assigned to.")
        return self._store(self._after(one, "assigned", assignee=assignee.strip()) for one in self._covered())

    def snooze(self, duration: str) -> list[Incident]:
        until = self.now + snooze_length(duration)
        return self._store(self._after(one, "snoozed", snoozed_until=until) for one in self._covered())

    def split(self) -> list[Incident]:
        """Makes a consequence a problem of its own, for good."""
        incident, (leader, *others) = find_problem(self.warehouse, self.incident_id)
        if not incident.caused_by:
            raise UserError(f"{incident.incident_id} is no consequence. Name the one that is a problem of its own.")
        _require_open(incident)
        changed = [promoted(incident, leader, "split", self.now, actor=self.actor, note=self.note, is_split=True)]
        rest = [one.severity for one in others if one is not incident and one.is_open]
        highest = max([leader.severity, *rest], key=severity_rank)
        if highest != leader.urgency:
            changed.append(leader.after("updated", self.now, problem_severity=highest if rest else None))
        return self._store(changed)[:1]

    def resolve(
        self,
        fix: Fix,
        reason: str,
        fields: Sequence[str] = (),
        permitted_use: str | None = None,
        rule_version: int | None = None,
    ) -> list[Incident]:
        """Also after it has recovered by itself, since the re-test often comes before the paperwork."""
        if not reason.strip():
            raise UserError("Give the reason for the resolution.")
        if fix != "source" and not (permitted_use and (fields or fix == "excluded")):
            raise UserError("A downstream fix needs the fields that it touched, and the use that is still permitted.")
        incident, members = find_problem(self.warehouse, self.incident_id)
        if incident.status != "Resolved":
            _require_open(incident)
        consequences = [one for one in members if one.is_open and one.caused_by == incident.incident_id]
        fixed = {"status": "Resolved", "closed_as": "Fixed", "fix": fix, "fix_reason": reason}
        # Only the incident that was named holds patched values.
        patch = {
            "fix_fields": ", ".join(fields) or None,
            "fix_rule_version": rule_version or incident.rule_version,
            "permitted_use": permitted_use,
        }
        named = self._after(incident, "resolved", resolved_at=incident.resolved_at or self.now, **fixed, **patch)
        return self._store(
            [named, *(self._after(one, "resolved", resolved_at=self.now, **fixed) for one in consequences)]
        )

    def _covered(self) -> list[Incident]:
        """A consequence that was announced before its cause was known stands for the whole problem."""
        incident, members = find_problem(self.warehouse, self.incident_id)
        is_whole = not incident.caused_by or (incident.notified_at and members[0].owner in (None, incident.owner))
        if not (covered := [one for one in members if one.is_open and (is_whole or one is incident)]):
            _require_open(incident)
        return covered

    def _after(self, incident: Incident, event: str, **changes: Any) -> Incident:
        return incident.after(event, self.now, actor=self.actor, note=self.note, **changes)

    def _store(self, changes: Iterable[Incident]) -> list[Incident]:
        record(self.warehouse, changed := list(changes))
        return changed


def _require_open(incident: Incident) -> None:
    if not incident.is_open:
        raise UserError(f"{incident.incident_id} is {incident.status} already.")


def outcome(changed: list[Incident]) -> str:
    """What an action did, in a sentence or two."""
    first, more = changed[0], len(changed) - 1
    done = f"{first.incident_id} was {first.event}" + (f", with {more} more of its problem." if more else ".")
    return f"{done} It is a consequence of {first.caused_by}, which is unchanged." if first.caused_by else done
