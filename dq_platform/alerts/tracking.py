"""Keeps incidents in step with the episodes that the data shows, without ever changing an incident's id."""

import hashlib
from collections import defaultdict
from datetime import datetime
from functools import cache, partial
from typing import Any

from dq_platform.alerts import transitions
from dq_platform.alerts.incident import EPISODE_FIELDS, LATEST, OPEN, TRAIL, Episode, FoundBy, Incident, current, record
from dq_platform.alerts.pairing import SharedRuns, paired
from dq_platform.settings.parameters import limit_parameters
from dq_platform.warehouse.table import CUSTOM
from dq_platform.warehouse.warehouse import Warehouse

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


def track_incidents(warehouse: Warehouse, now: datetime) -> list[Incident]:
    """Opens, updates and closes incidents. Returns those that it changed."""

    def versions() -> dict[str, str]:
        return {name: warehouse.engine.version(warehouse.catalog[name]) for name in ("dq_episodes", TRAIL)}

    before, rules = warehouse.recall("tracking"), _rules(warehouse)
    if before.get("versions") == versions() and before.get("rules") == rules:
        return []
    changed_rules = {name for name, digest in before.get("rules", {}).items() if rules.get(name) != digest}
    still_open = {incident.incident_id: incident for incident in current(warehouse, OPEN)}
    changes = _changes(warehouse, now, _found_by(warehouse, before), changed_rules, still_open)
    record(warehouse, changes)
    still_open |= {incident.incident_id: incident for incident in changes}
    count = sum(incident.is_open and not incident.is_noise for incident in still_open.values())
    warehouse.remember("tracking", {"versions": versions(), "rules": rules, "open": count})
    return changes


def open_count(warehouse: Warehouse) -> int:
    """As of the last tracking, without a statement."""
    return int(warehouse.recall("tracking")["open"])


def _changes(
    warehouse: Warehouse, now: datetime, found_by: FoundBy, changed_rules: set[str], were_open: dict[str, Incident]
) -> list[Incident]:
    def is_rule_changed(incident: Incident) -> bool:
        return incident.kind in changed_rules or bool(incident.rule_id and "registry" in changed_rules)

    episodes = [Episode(**row) for row in warehouse.rows(_NEW_EPISODES)]
    incidents = current(warehouse, _UNMATCHED)
    shared = cache(partial(_shared_runs, warehouse))
    pairs = paired(episodes, incidents, shared)
    changes = [transitions.followed(i, e, now, is_rule_changed=is_rule_changed(i)) for e, i in pairs.items()]

    paired_ids = {incident.incident_id for incident in pairs.values()}
    gone = [incident for incident in incidents if incident.is_open and incident.incident_id not in paired_ids]
    latest = were_open | {incident.incident_id: incident for incident in changes}
    for incident in gone:
        del latest[incident.incident_id]
    open_on = {incident.series: incident.incident_id for incident in latest.values() if incident.is_open}

    for episode in episodes:
        # While its cause is on its way, a step that fails as it did the last time belongs to that open incident.
        is_covered = episode.likely_subject_id and (episode.kind, episode.likely_subject_id) in open_on
        if not (episode in pairs or episode.is_muted or episode.made_good_by == "retry" or is_covered):
            changes.append(transitions.opened(episode, now, found_by))

    for incident in gone:
        now_on = (open_on.get((incident.kind, subject_id)) for subject_id, _ in shared().get(incident.incident_id, ()))
        closed = transitions.vanished(
            incident,
            now,
            merged_into=min(filter(None, now_on), default=None),
            is_retired=incident.kind == "source_down" or incident.kind not in warehouse.catalog,
            is_rule_changed=is_rule_changed(incident),
        )
        changes.append(closed)
    return changes


def _shared_runs(warehouse: Warehouse) -> SharedRuns:
    shared = defaultdict(list)
    for row in warehouse.rows(_SHARED_RUNS):
        shared[row["incident_id"]].append((row["subject_id"], row["detected_at"]))
    return shared


def _found_by(warehouse: Warehouse, before: dict[str, Any]) -> FoundBy:
    if "rules" in before:
        return "cycle"
    return "upgrade" if before or warehouse.rows(f"SELECT 1 AS one FROM {TRAIL} LIMIT 1") else "first load"


def _rules(warehouse: Warehouse) -> dict[str, str]:
    """A digest of what people can edit: the registry, each kind's limits and deadlines, and their own kinds' SQL."""
    limits, catalog = limit_parameters(warehouse.settings.alerts), warehouse.catalog
    rules: dict[str, object] = {"registry": warehouse.recall("registry").get("rules")}
    for kind in catalog.kinds:
        tables = catalog.needed_for([kind.name], through_state=False)
        used = {name: value for table in tables for name, value in table.arguments(limits).items()}
        rules[kind.name] = sorted(used.items()), sorted(table.body for table in tables if table.group == CUSTOM)
    return {name: hashlib.sha256(repr(rule).encode()).hexdigest()[:16] for name, rule in rules.items()}
