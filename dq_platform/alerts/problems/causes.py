"""The evidence that one incident is a consequence of another. Without it, they are two problems.

Each rule yields pairs of a consequence and its cause, the likeliest cause first.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice

from dq_platform.alerts.incidents.incident import Incident, severity_rank
from dq_platform.alerts.problems.upstream import Upstream, node_of

Links = Iterator[tuple[Incident, Incident]]

# The kinds that judge a rule's rate. Among equally severe ones, the first leads.
_RATE_KINDS = ("rule_failing_across_products", "threshold_exceeded", "drop_rate_exceeded", "warning_rate_rising")
_LATE = ("late", "overdue")
_BROKEN = ("failed", "stuck")
_SHORTFALLS = (*_BROKEN, "small", *_LATE)
# For each symptom, those that explain it from upstream. Nothing explains a failure.
EXPLAINED_BY = {"late": _SHORTFALLS, "overdue": (*_BROKEN, *_LATE), "small": _SHORTFALLS, "large": ("large",)}
# A late load's expected start is an estimate.
JITTER = timedelta(minutes=10)
# How much of the time between two runs one may be behind, and still be the run that was expected.
DELAY_SHARE = 0.125
# Tables of one run that are off by shares within this factor are off for one reason.
SAME_SHARE = 1.25
ONE_RUN = timedelta(hours=6)
# The likeliest cause is nearly always taken, and a job can follow thousands of failed tables.
MOST_TRIED = 10


def stopped_by_a_rule(incidents: list[Incident]) -> Links:
    """A flow's failure follows the Fail rule that stopped it."""
    failures = (incident for incident in incidents if incident.symptom == "failed")
    for group in _grouped(failures, lambda incident: incident.cause):
        rules = [incident for incident in group if incident.kind == "failed_early"]
        for failure in (incident for incident in group if incident.kind == "run_failed"):
            yield from ((failure, rule) for rule in reversed(rules) if _is_in_force(rule, failure))


def on_one_rule(incidents: list[Incident]) -> Links:
    """Several kinds of finding on one rule and dataset follow the most severe."""
    rates = (incident for incident in incidents if incident.kind in _RATE_KINDS and _rule(incident))
    for group in _grouped(rates, lambda incident: (_rule(incident), incident.dataset_name, incident.workspace_id)):
        ranked = sorted(group, key=lambda i: (i.is_noise, -severity_rank(i.severity), _RATE_KINDS.index(i.kind)))
        for place, incident in enumerate(ranked):
            yield from ((incident, top) for top in ranked[:place] if top.kind != incident.kind and _meet(top, incident))


def across_products(incidents: list[Incident]) -> Links:
    """The finding that a rule fails in several data products speaks for that rule's findings in the others."""
    for group in _grouped((incident for incident in incidents if incident.kind in _RATE_KINDS), _rule):
        for top in (incident for incident in group if incident.kind == _RATE_KINDS[0]):
            others = (other for other in group if other.data_product != top.data_product)
            yield from ((other, top) for other in others if other.kind != _RATE_KINDS[-1] and _meet(top, other))


def downstream(incidents: list[Incident], waiting: list[Incident], upstream: Upstream) -> Links:
    """A late, empty or small load follows a failed, late or small one before it."""
    on_node = defaultdict(list)
    for incident in incidents:
        on_node[incident.environment, node_of(incident)].append(incident)
    for incident in waiting:
        # A missed deadline also follows whatever is wrong with that load itself.
        own = [node_of(incident)] if incident.symptom == "overdue" else []
        nodes = (*own, *upstream.suspects_before(incident))
        found = (cause for node in nodes for cause in on_node.get((incident.environment, node), ()))
        # A load that never came explains lateness better than one that came small.
        ranked = sorted(found, key=lambda cause: (cause.symptom == "small") == (incident.symptom in _LATE))
        yield from islice(((incident, cause) for cause in ranked if _explains(cause, incident, upstream)), MOST_TRIED)


def in_one_run(leaders: list[Incident], upstream: Upstream) -> Links:
    """The same finding on several tables of one run, with the same cause, follows the run's or the first."""

    def likeness(incident: Incident) -> Hashable:
        if incident.symptom in _LATE:
            run = upstream.last_run_of(incident).get("reference_key")
            return run and (run, incident.symptom)
        if incident.symptom in ("small", "large"):
            return incident.first_root_key and (incident.first_root_key, incident.symptom)
        cause = _rule(incident) or incident.cause or incident.kind == "metrics_missing"
        return incident.first_root_key and cause and (incident.first_root_key, incident.kind, cause)

    for group in _grouped(leaders, likeness):
        firsts: list[Incident] = []
        for incident in sorted(group, key=lambda i: (i.is_noise, not i.is_open, i.table_name is not None)):
            first = next((first for first in firsts if _is_alike(first, incident)), None)
            if first and incident.table_name:
                yield incident, first
            else:
                firsts.append(incident)


def slow_and_costly(incidents: list[Incident]) -> Links:
    """A run that cost more follows the finding that it was slow."""
    runs = (incident for incident in incidents if incident.kind in ("duration_anomaly", "cost_anomaly"))
    for group in _grouped(runs, lambda incident: incident.first_root_key):
        yield from ((cost, slow) for cost in group for slow in group if cost.kind == "cost_anomaly" != slow.kind)


def _grouped(incidents: Iterable[Incident], key: Callable[[Incident], Hashable]) -> Iterator[list[Incident]]:
    """The groups of two or more with one key, in one environment. An incident without a key is in none."""
    groups = defaultdict(list)
    for incident in incidents:
        if shared := key(incident):
            groups[incident.environment, shared].append(incident)
    return (group for group in groups.values() if len(group) > 1)


def _rule(incident: Incident) -> str | None:
    return incident.rule_id or incident.dropping_rule_id


def _began(incident: Incident) -> datetime:
    return incident.began_at or incident.first_detected_at


def _lasts_until(incident: Incident, moment: datetime) -> bool:
    return incident.resolved_at is None or incident.resolved_at > moment


def _meet(one: Incident, other: Incident) -> bool:
    return _lasts_until(one, other.first_detected_at) and _lasts_until(other, one.first_detected_at)


def _is_in_force(cause: Incident, consequence: Incident) -> bool:
    return _began(cause) <= consequence.first_detected_at and _lasts_until(cause, _began(consequence))


def _explains(cause: Incident, consequence: Incident, upstream: Upstream) -> bool:
    if cause.symptom not in EXPLAINED_BY[str(consequence.symptom)] or not _is_in_force(cause, consequence):
        return False
    if consequence.symptom == "late":
        # A run that starts behind time still holds up all that is in it.
        is_own_run = upstream.part_in_run_of(consequence, node_of(cause))
        delay = timedelta(seconds=(consequence.usual_gap_seconds or 0) * DELAY_SHARE if is_own_run else 0)
        is_before = _began(cause) <= _began(consequence) + max(JITTER, delay)
    else:
        is_before = cause.symptom != "failed" or cause.first_detected_at <= consequence.first_detected_at
    return is_before and not (
        _has_loaded_despite(cause, consequence, upstream) or _is_broken_elsewhere(cause, consequence, upstream)
    )


def _has_loaded_despite(cause: Incident, consequence: Incident, upstream: Upstream) -> bool:
    """A load that went well after the cause had begun, or in the very run that had it, does not depend on it."""
    run = upstream.last_run_of(consequence)
    if not (loaded_at := run.get("last_loaded_at")):
        return False
    is_same_run = run["last_loaded_key"] == cause.first_root_key
    return bool(loaded_at > (_began(cause) if is_same_run else cause.first_detected_at))


def _is_broken_elsewhere(cause: Incident, consequence: Incident, upstream: Upstream) -> bool:
    """What failed for another caller, or on another slice, did its work in this run."""
    if cause.symptom not in _BROKEN or consequence.first_root_key in (None, cause.first_root_key):
        return False
    return upstream.part_in_run_of(consequence, node_of(cause)).get("status") == "Succeeded"


def _is_alike(one: Incident, other: Incident) -> bool:
    if one.symptom in _LATE:
        return abs(_began(one) - _began(other)) < ONE_RUN
    if one.share_of_usual is None or other.share_of_usual is None:
        return True
    low, high = sorted([one.share_of_usual, other.share_of_usual])
    return high <= low * SAME_SHARE
