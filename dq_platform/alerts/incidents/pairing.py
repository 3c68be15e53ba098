"""Finds the incident that an episode continues, also where late data, settings or an upgrade changed its subject."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from dq_platform.alerts.incidents.incident import Episode, Incident

# By incident id: the findings of its kind that its latest run has now, each as its subject id and time.
SharedRuns = Mapping[str, Sequence[tuple[str, datetime]]]


def paired(
    episodes: list[Episode], incidents: list[Incident], shared: Callable[[], SharedRuns]
) -> dict[Episode, Incident]:
    """Each incident gets one episode at most. `shared` costs a statement, so it is called only where it can matter."""
    # Where episodes split or merge, what people are working on stays with what is still going on.
    episodes = sorted(episodes, key=lambda e: (not e.is_muted, not e.recovered_at, e.first_detected_at), reverse=True)
    incidents = sorted(incidents, key=lambda i: (i.is_open, i.status != "Withdrawn", i.last_detected_at), reverse=True)
    pairs: dict[Episode, Incident] = {}
    taken: set[str] = set()

    def pair(names: Callable[[Episode], set[object]], fits: Callable[[Incident, Episode], bool]) -> None:
        by_name = defaultdict(list)
        for incident in incidents:
            for name in names(incident):
                by_name[incident.kind, name].append(incident)
        for episode in (episode for episode in episodes if episode not in pairs):
            candidates = (incident for name in names(episode) for incident in by_name[episode.kind, name])
            for incident in candidates:
                if incident.incident_id not in taken and fits(incident, episode):
                    pairs[episode] = incident
                    taken.add(incident.incident_id)
                    break

    def moved_to(one: Episode) -> set[object]:
        if isinstance(one, Incident):
            return {subject_id for subject_id, _ in shared().get(one.incident_id, ())}
        return {one.subject_id}

    def has_its_run(incident: Incident, episode: Episode) -> bool:
        times = (at for subject_id, at in shared()[incident.incident_id] if subject_id == episode.subject_id)
        is_within = any(episode.first_detected_at <= at <= episode.last_detected_at for at in times)
        return is_within and _may_move(incident, episode)

    pair(lambda one: {one.subject_id}, _overlaps)
    if {e.kind for e in episodes if e not in pairs} & {i.kind for i in incidents if i.incident_id not in taken}:
        pair(moved_to, has_its_run)
    # A finding with no run is known by its time, and by the name that its subject begins with.
    pair(lambda one: {re.split(r",| in ", one.subject)[0]}, _is_renamed)
    return pairs


def _overlaps(incident: Incident, episode: Episode) -> bool:
    is_over_before = episode.recovered_at is not None and episode.recovered_at <= incident.first_detected_at
    is_same_start = episode.first_detected_at == incident.first_detected_at
    return is_same_start or (episode.first_detected_at <= incident.last_detected_at and not is_over_before)


def _is_renamed(incident: Incident, episode: Episode) -> bool:
    is_same_time = incident.last_detected_at == episode.last_detected_at
    # An upgrade can also move the time at which a load counts as late.
    is_upgraded = incident.subject_id is None and (
        _overlaps(incident, episode) or (incident.is_open and not episode.recovered_at)
    )
    is_same_place = incident.environment in (None, episode.environment) or incident.subject_id is not None
    has_no_run = incident.run_id is None and episode.run_id is None
    return has_no_run and is_same_place and (is_same_time or is_upgraded) and _may_move(incident, episode)


def _may_move(incident: Incident, episode: Episode) -> bool:
    """What an earlier release closed without proof stays closed. The failure gets an incident of its own."""
    return bool(incident.subject_id or incident.is_open or incident.fix or episode.recovered_at or episode.is_muted)
