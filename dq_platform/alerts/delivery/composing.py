"""Groups notices into as few messages as still read well, and words them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import msgspec

from dq_platform.alerts.channels.message import Event, Item, Message
from dq_platform.alerts.delivery.ledger import Notification
from dq_platform.alerts.delivery.notices import Notice
from dq_platform.alerts.incidents.incident import FAILURE_KINDS, Incident
from dq_platform.catalog.catalog import Catalog
from dq_platform.settings import Settings

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Row, Warehouse

_IMPACT = "SELECT asset_id, affected_datasets, affected_data_products FROM asset_impact"
# More than this many messages of one sort at once become one.
MOST_MESSAGES = 5
# Failures that were this old when they were found have piled up while something was down.
BACKLOG_AGE = timedelta(hours=2)
_TITLES: Mapping[Event, str] = {
    "opened": "{severity}: {what}",
    "passed": "Failed, and a later run succeeded: {what}",
    "summary": "Summary: {tally}",
    "escalated": "Not acknowledged in time: {what}",
    "reminder": "Snooze is over: {what}",
    "closed": "{outcome}: {what}",
    "digest": "Daily digest: {count} that paged no one",
}


def compose(due: list[Notice], known_routes: Set[str], warehouse: "Warehouse", now: datetime) -> Iterator[Notification]:
    """One message for each route, event and run. `due` has the most severe first."""
    impact = {row["asset_id"]: row for row in warehouse.rows(_IMPACT)}
    sorts: dict[tuple[str, Event], list[Notice]] = defaultdict(list)
    for notice in sorted(due, key=lambda notice: notice.event == "passed"):
        sorts[notice.route, "opened" if notice.event == "passed" else notice.event].append(notice)
    for (route, sort), of_sort in sorts.items():
        for event, notices in _grouped(sort, of_sort, is_first=route not in known_routes):
            message = _message(event, notices, impact, warehouse)
            yield Notification(
                notification_id=message.id,
                created_at=now,
                route=route,
                event=message.event,
                title=message.title,
                next_attempt_at=now,
                notices=[notice.key for notice in notices],
                kinds=sorted({notice.kind for notice in notices}),
                payload=msgspec.json.encode(message).decode(),
            )


def _grouped(sort: Event, notices: list[Notice], *, is_first: bool) -> list[tuple[Event, list[Notice]]]:
    by_run = defaultdict(list)
    for notice in notices:
        incident = notice.incident
        by_run[incident.root_run_id or incident.run_id or incident.incident_id].append(notice)
    # A route's first message is about all that was open before it existed.
    are_many = len(by_run) > (1 if is_first else MOST_MESSAGES)
    if sort == "opened" and (are_many or _is_backlog([group[0].incident for group in by_run.values()])):
        return [("summary", notices)]
    if sort == "digest" or are_many:
        return [(sort, notices)]
    return [(group[0].event, group) for group in by_run.values()]


def _is_backlog(incidents: list[Incident]) -> bool:
    old = [i for i in incidents if i.kind in FAILURE_KINDS and i.opened_at - i.last_detected_at > BACKLOG_AGE]
    return len(old) > 1 or any(i.found_by == "upgrade" and not i.notified_at for i in incidents)


def headline(incident: Incident, catalog: Catalog) -> str:
    title = catalog[incident.kind].finding if incident.kind in catalog else incident.kind
    return f"{title}: {incident.subject}"


def _message(
    event: Event, notices: list[Notice], impact: Mapping[str | None, "Row"], warehouse: "Warehouse"
) -> Message:
    settings = warehouse.settings
    items = [_item(n, impact.get(n.incident.asset_id, {}), settings, warehouse.catalog) for n in notices]
    passed = sum(notice.event == "passed" for notice in notices)
    tally = [(len(items) - passed, "open"), (passed, "that a later run has ended")]
    outcomes = {_outcome(notice.incident) for notice in notices}
    title = _TITLES[event].format(
        severity=items[0].severity,
        what=items[0].headline + (f", and {len(items) - 1} more" if items[1:] else ""),
        count=_incidents(len(items)),
        tally=", and ".join(f"{_incidents(count)} {state}" for count, state in tally if count),
        outcome=outcomes.pop() if len(outcomes) == 1 else "Closed",
    )
    needs_someone = event != "digest" and any(notice.incident.is_open for notice in notices)
    which = "<id>" if items[1:] else items[0].incident_id
    return Message(
        id=hashlib.sha256(repr((notices[0].route, sorted(notice.key for notice in notices))).encode()).hexdigest()[:24],
        event=event,
        title="[Simulated] " * settings.simulated + title,
        items=items,
        footer=f"To take it on: dq-platform incidents acknowledge {which}" if needs_someone else "",
        time_zone=settings.time_zone,
    )


def _incidents(count: int) -> str:
    return "1 incident" if count == 1 else f"{count} incidents"


def _item(notice: Notice, impact: "Row", settings: Settings, catalog: Catalog) -> Item:
    incident, ui = notice.incident, settings.dagster_url
    links = {
        "Run": incident.run_url,
        "Findings": ui and f"{ui}/assets/{'/'.join([*settings.key_prefix, 'dq_alerts'])}",
    }
    facts = {
        "Findings": str(incident.finding_count) if incident.finding_count > 1 else None,
        "Failed first": incident.upstream_failure,
        "Affected datasets": impact.get("affected_datasets") if incident.is_open else None,
        "Affected data products": impact.get("affected_data_products") if incident.is_open else None,
    }
    return Item(
        incident_id=incident.incident_id,
        kind=incident.kind,
        severity=incident.severity,
        status=incident.status,
        closed_as=incident.closed_as,
        headline=headline(incident, catalog),
        detail=_detail(notice, settings),
        since=incident.first_detected_at,
        owner=incident.owner,
        data_product=incident.data_product,
        environment=incident.environment,
        run_id=incident.run_id,
        facts={label: text for label, text in facts.items() if text},
        links={label: url for label, url in links.items() if url},
    )


def _outcome(incident: Incident) -> str:
    if incident.merged_into:
        return "Merged"
    # Release 0.1 did not record why.
    if incident.status == "Resolved" and not incident.closed_as:
        return "Fixed" if incident.fix else "Recovered"
    return incident.closed_as or incident.status


def _detail(notice: Notice, settings: Settings) -> str:
    incident = notice.incident
    since = f" {incident.recovery}." if incident.recovery else ""
    match _outcome(incident):
        case "Recovered" if incident.resolved_at:
            when = f"{incident.resolved_at.astimezone(settings.zone):%Y-%m-%d %H:%M %Z}"
            if notice.event == "passed":
                return f"{incident.evidence.rstrip('.')}. A later run did the same work by {when}."
            return f"A run at {when} showed that it is over.{since} Before: {incident.evidence}"
        case "Fixed":
            where = "in the source system" if incident.fix == "source" else f"downstream ({incident.fix})"
            return f"Fixed {where}: {incident.fix_reason}"
        case "Rule changed":
            return f"The rule or its limit changed, so the data may be no better.{since} Before: {incident.evidence}"
        case "Retired":
            return f"Settings no longer watch this. Before: {incident.evidence}"
        case "Merged":
            return f"This is the same failure as {incident.merged_into}, which is still open: {incident.evidence}"
        case "Withdrawn":
            return f"Later data shows that this was no finding: {incident.evidence}"
        case "Muted":
            return f"Settings now mute this: {incident.evidence}"
    return f"{incident.evidence} (within sampling noise)" if incident.is_noise else incident.evidence
