"""What people do to an incident."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, get_args

from dq_platform.alerts.incidents.incident import Incident, current, record
from dq_platform.errors import UserError

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

Fix = Literal["source", "corrected", "estimated", "defaulted", "excluded"]
FIXES = get_args(Fix)
LONGEST_SNOOZE = timedelta(days=90)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def snooze_length(duration: str) -> timedelta:
    units = "m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?"
    given = re.fullmatch(rf"(\d{{1,6}}(?:\.\d+)?) ?({units})", duration.strip().lower())
    length = timedelta(**{_UNITS[given[2][0]]: float(given[1])}) if given else None
    if not length or length > LONGEST_SNOOZE:
        raise UserError(f"A snooze lasts up to {LONGEST_SNOOZE.days} days, such as 30m, 4h or 2d; not {duration}.")
    return length


def find(warehouse: "Warehouse", incident_id: str) -> Incident:
    wanted = "INC-" + incident_id.strip().upper().removeprefix("INC-")
    if not (found := current(warehouse, "incident_id = :wanted", wanted=wanted)):
        raise UserError(f"There is no incident {incident_id}. `dq-platform incidents list` shows the open ones.")
    return found[0]


@dataclass(frozen=True)
class Action:
    """One person's action on one incident, under the incidents' lock.

    Each method stores it, and returns the incident as it then is.
    """

    warehouse: "Warehouse"
    incident_id: str
    actor: str
    note: str | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    def acknowledge(self) -> Incident:
        incident = self._open_incident()
        first = incident.acknowledged_at or self.now
        return self._store(incident, "acknowledged", status="Acknowledged", acknowledged_at=first)

    def assign(self, assignee: str) -> Incident:
        if not assignee.strip():
            raise UserError("Name who the incident is assigned to.")
        return self._store(self._open_incident(), "assigned", assignee=assignee.strip())

    def snooze(self, duration: str) -> Incident:
        until = self.now + snooze_length(duration)
        return self._store(self._open_incident(), "snoozed", snoozed_until=until)

    def resolve(
        self,
        fix: Fix,
        reason: str,
        fields: Sequence[str] = (),
        permitted_use: str | None = None,
        rule_version: int | None = None,
    ) -> Incident:
        """Also after it has recovered by itself, since the re-test often comes before the paperwork."""
        if not reason.strip():
            raise UserError("Give the reason for the resolution.")
        if fix != "source" and not (permitted_use and (fields or fix == "excluded")):
            raise UserError("A downstream fix needs the fields that it touched, and the use that is still permitted.")
        incident = self._open_incident(or_resolved=True)
        return self._store(
            incident,
            "resolved",
            status="Resolved",
            closed_as="Fixed",
            resolved_at=incident.resolved_at or self.now,
            fix=fix,
            fix_reason=reason,
            fix_fields=", ".join(fields) or None,
            fix_rule_version=rule_version or incident.rule_version,
            permitted_use=permitted_use,
        )

    def _open_incident(self, *, or_resolved: bool = False) -> Incident:
        incident = find(self.warehouse, self.incident_id)
        if not incident.is_open and not (or_resolved and incident.status == "Resolved"):
            raise UserError(f"{incident.incident_id} is {incident.status} already.")
        return incident

    def _store(self, incident: Incident, event: str, **changes: Any) -> Incident:
        changed = incident.after(event, self.now, actor=self.actor, note=self.note, **changes)
        record(self.warehouse, [changed])
        return changed
