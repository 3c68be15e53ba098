"""Keeps incidents in step with the episodes that the data shows, without ever changing an incident's id."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

from dq_platform.alerts.incidents import transitions
from dq_platform.alerts.incidents.edits import Edits
from dq_platform.alerts.incidents.incident import (
    EPISODE_FIELDS,
    LATEST,
    OPEN,
    TRAIL,
    Episode,
    FoundBy,
    Incident,
    current,
    in_problems_where,
    record,
)
from dq_platform.alerts.incidents.pairing import SharedRuns, paired
from dq_platform.alerts.problems.grouping import UNPROVEN, Problems
from dq_platform.engines.warehouse import Warehouse

# How long the record of a failure's cause can take to follow that of the step which it failed.
WAIT_FOR_CAUSE = timedelta(hours=2)

_SAME = " AND ".join(f"episode.{name} <=> incident.{name}" for name in EPISODE_FIELDS)
_NEW_EPISODES = f"""
    SELECT episode.* FROM dq_episodes AS episode
    LEFT ANTI JOIN (SELECT * FROM ({LATEST}) WHERE status <> 'Withdrawn') AS incident ON {_SAME}
    WHERE episode.recovered_at IS NULL OR NOT (episode.is_muted OR episode.made_good_by <=> 'retry')
      OR episode.subject_id IN (SELECT subject_id FROM {TRAIL}) OR episode.run_id IN (SELECT run_id FROM {TRAIL})"""
_UNMATCHED = f"""
    (incident.status = 'Withdrawn' OR NOT EXISTS (SELECT 1 FROM dq_episodes AS episode WHERE {_SAME}))"""
# An unregistered expectation gets another id when it is registered.
_SHARED_RUNS = f"""
    SELECT DISTINCT incident.incident_id, found.subject_id, found.detected_at
    FROM (SELECT * FROM ({LATEST}) AS incident WHERE {_UNMATCHED}) AS incident
    LEFT JOIN etl_audit AS run ON run.run_id = incident.run_id AND run.workspace_id <=> incident.workspace_id
    JOIN dq_findings AS found
      ON found.kind = incident.kind AND found.dataset_name <=> incident.dataset_name
      AND coalesce(found.root_run_id, found.run_id) = coalesce(run.root_run_id, incident.run_id)
    WHERE (found.rule_id <=> incident.rule_id OR startswith(incident.rule_id, 'AUTO-'))
      AND (found.made_good_by IS DISTINCT FROM 'retry' OR found.subject = incident.subject)"""


@dataclass(frozen=True)
class Tracked:
    # The leaders of the new problems.
    opened: list[Incident]
    recovered: int
    open_count: int
    # When time alone changes something, as a Unix time.
    held_until: float | None


def track_incidents(warehouse: Warehouse, now: datetime, rules: dict[str, str]) -> Tracked:
    """Opens, updates, groups and closes incidents. `rules` is what `edits.digests` gives."""
    before = warehouse.recall("tracking")
    edits = Edits.between(before.get("rules", {}), rules)
    members = current(warehouse, in_problems_where(f"{OPEN} OR ({UNPROVEN})"))
    still_open = {incident.incident_id: incident for incident in members if incident.is_open}
    changes, held = _changes(warehouse, now, _found_by(warehouse, before), edits, still_open)
    if reopened := ",".join(incident.incident_id for incident in changes if incident.event == "reopened"):
        # If one of these now follows another leader, its closed consequences go with it.
        members += current(warehouse, "array_contains(split(:reopened, ','), caused_by)", reopened=reopened)
    problems = Problems(members, changes, now)
    problems.regroup(warehouse)
    record(warehouse, problems.rows.values())
    warehouse.remember("tracking", {"rules": rules})

    shown = [incident for incident in problems.incidents.values() if incident.is_open and not incident.is_noise]
    due = [episode.last_detected_at + WAIT_FOR_CAUSE for episode in held] + [problems.next_promotion]
    return Tracked(
        opened=[i for i in shown if not i.caused_by and i.opened_at == now],
        recovered=sum(i.event == "recovered" and not (i.is_noise or i.caused_by) for i in changes),
        open_count=len({incident.problem for incident in shown}),
        held_until=min((at.timestamp() for at in due if at), default=None),
    )


def _changes(
    warehouse: Warehouse, now: datetime, found_by: FoundBy, edits: Edits, were_open: dict[str, Incident]
) -> tuple[list[Incident], list[Episode]]:
    """The changed incidents, and the episodes that wait for their cause."""
    episodes = [Episode(**row) for row in warehouse.rows(_NEW_EPISODES)]
    incidents = current(warehouse, _UNMATCHED)
    shared = cache(partial(_shared_runs, warehouse))
    pairs = paired(episodes, incidents, shared)
    changes = [transitions.followed(incident, episode, now, edits) for episode, incident in pairs.items()]

    paired_ids = {incident.incident_id for incident in pairs.values()}
    gone = [incident for incident in incidents if incident.is_open and incident.incident_id not in paired_ids]
    latest = were_open | {incident.incident_id: incident for incident in changes}
    for incident in gone:
        del latest[incident.incident_id]
    open_on = {incident.series: incident.incident_id for incident in latest.values() if incident.is_open}

    held = []
    for episode in episodes:
        if episode in pairs or episode.is_muted or episode.made_good_by == "retry":
            continue
        # A step that fails as it did the last time most likely belongs to that incident, if it is still open.
        is_repeat = episode.likely_subject_id and (episode.kind, episode.likely_subject_id) in open_on
        if is_repeat and now < episode.last_detected_at + WAIT_FOR_CAUSE:
            held.append(episode)
        else:
            changes.append(transitions.opened(episode, now, found_by))

    for incident in gone:
        now_on = (open_on.get((incident.kind, subject_id)) for subject_id, _ in shared().get(incident.incident_id, ()))
        closed = transitions.vanished(
            incident,
            now,
            edits,
            merged_into=min(filter(None, now_on), default=None),
            is_retired=incident.kind == "source_down" or incident.kind not in warehouse.catalog,
        )
        changes.append(closed)
    return changes, held


def _shared_runs(warehouse: Warehouse) -> SharedRuns:
    shared = defaultdict(list)
    for row in warehouse.rows(_SHARED_RUNS):
        shared[row["incident_id"]].append((row["subject_id"], row["detected_at"]))
    return shared


def _found_by(warehouse: Warehouse, before: dict[str, Any]) -> FoundBy:
    if "rules" in before:
        return "cycle"
    return "upgrade" if before or warehouse.rows(f"SELECT 1 AS one FROM {TRAIL} LIMIT 1") else "first load"
