"""How an incident changes with what the data says. It closes only for a reason that it can name."""

import hashlib
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dq_platform.alerts.incidents.incident import FAILURE_KINDS, Episode, FoundBy, Incident

if TYPE_CHECKING:
    from dq_platform.alerts.incidents.edits import Edits

# What a new round starts without.
_CLEARED = dict.fromkeys(
    [
        *(
            "notified_at",
            "acknowledged_at",
            "snoozed_until",
            "resolved_at",
            "closed_as",
            "merged_into",
            "is_limit_changed",
        ),
        *("caused_by", "is_downstream", "problem_severity"),
        *("fix", "fix_reason", "fix_fields", "fix_rule_version", "permitted_use"),
    ]
)


def opened(episode: Episode, now: datetime, found_by: FoundBy) -> Incident:
    # The time of opening is part of the id, since late data can make an episode start where an older one did.
    digest = hashlib.sha256(repr((episode.series, episode.first_detected_at.timestamp(), now.timestamp())).encode())
    incident_id = f"INC-{digest.hexdigest()[:10].upper()}"
    state = _closing(episode.recovered_at, episode.last_closed_as) if episode.recovered_at else {}
    return Incident(**vars(episode), **state, incident_id=incident_id, event_at=now, opened_at=now, found_by=found_by)


def followed(incident: Incident, episode: Episode, now: datetime, edits: Edits) -> Incident:
    seen = vars(episode)
    settled_until = incident.last_detected_at if incident.fix else incident.settled_until
    ended_at = _end_of(episode, settled_until)
    if ended_at and (incident.is_open or incident.status == "Withdrawn"):
        # After an edit that is dated back, a run that was a finding can pass for the proof.
        is_judged_anew = edits.concern(incident) and ended_at <= incident.last_detected_at
        if is_judged_anew or incident.is_limit_changed or incident.kind in edits.kinds:
            return incident.after("rule_changed", now, **seen, **_closing(now, "Rule changed"))
        event = "recovered" if episode.last_closed_as == "Recovered" else "rule_changed"
        return incident.after(event, now, **seen, **_closing(ended_at, episode.last_closed_as))
    if incident.is_open and episode.is_muted:
        return incident.after("muted", now, **seen, status="Muted", resolved_at=now)
    if incident.is_open:
        # The evidence quotes the limit.
        is_changed = incident.kind in edits.limits and episode.evidence != incident.evidence
        return incident.after("updated", now, **seen, is_limit_changed=incident.is_limit_changed or is_changed)
    if episode.is_muted or ((ended_at or incident.fix) and not _has_failed_again(incident, episode)):
        return incident.after("updated", now, **seen)
    state = _CLEARED | {"status": "Open", "settled_until": settled_until, "found_by": "cycle"}
    state |= _closing(ended_at, episode.last_closed_as) if ended_at else {}
    return incident.after("reopened", now, **seen, **state, round=incident.round + 1, opened_at=now)


def promoted(incident: Incident, leader: Incident, event: str, now: datetime, **changes: Any) -> Incident:
    """Makes a consequence a problem of its own. It starts a round, so that it is told and has an SLA."""
    state = _CLEARED | {"status": "Open", "is_limit_changed": incident.is_limit_changed}
    assignee = None if incident.assignee == leader.assignee else incident.assignee
    return incident.after(event, now, **state, **changes, assignee=assignee, round=incident.round + 1, opened_at=now)


def _has_failed_again(incident: Incident, episode: Episode) -> bool:
    """A person's resolution stands until a run after it is bad again, or a failure turns up that they never saw."""
    if incident.status != "Resolved" or incident.resolved_at is None:
        return False
    is_unseen = incident.kind in FAILURE_KINDS and episode.finding_count > incident.finding_count
    is_same_subject = incident.subject_id == episode.subject_id
    return episode.last_detected_at > incident.resolved_at or bool(incident.fix and is_unseen and is_same_subject)


def vanished(incident: Incident, now: datetime, edits: Edits, *, merged_into: str | None, is_retired: bool) -> Incident:
    """Closes an open incident whose findings are gone."""
    if is_retired:
        return incident.after("retired", now, **_closing(now, "Retired"), recovery=None)
    if edits.concern(incident) and not merged_into:
        return incident.after("rule_changed", now, **_closing(now, "Rule changed"), recovery=None)
    state = _closing(now, "Withdrawn") | {"status": "Withdrawn"}
    return incident.after("withdrawn", now, **state, merged_into=merged_into)


def _end_of(episode: Episode, settled_until: datetime | None) -> datetime | None:
    """What a person has resolved needs no proof, so that it does not hold a later round open for ever."""
    if episode.recovered_at or not (settled_until and episode.last_unrecovered_at and episode.last_recovered_at):
        return episode.recovered_at
    is_rest_over = episode.last_unrecovered_at <= settled_until < episode.last_detected_at <= episode.last_recovered_at
    return episode.last_recovered_at if is_rest_over else None


def _closing(at: datetime, closed_as: str | None) -> dict[str, Any]:
    return {"status": "Resolved", "resolved_at": at, "closed_as": closed_as}
