"""Groups notices into as few messages as still read well."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import msgspec

from dq_platform.alerts.channels.message import MOST_PAGES, Event, Message
from dq_platform.alerts.delivery.items import item_of, mention, outcome
from dq_platform.alerts.delivery.ledger import Notification
from dq_platform.alerts.delivery.notices import Notice
from dq_platform.alerts.delivery.pages import Pages
from dq_platform.alerts.incidents.incident import FAILURE_KINDS, Incident
from dq_platform.alerts.problems.upstream import node_of

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

_IMPACT = "SELECT lower(asset_id) AS node, downstream_products FROM asset_impact WHERE size(downstream_products) > 0"
# More than this many messages of one sort at once become one.
MOST_MESSAGES = 5
# A message tells of so many problems in full, and names so many more.
MOST_ITEMS, MOST_MENTIONS = 40, 1000
# Failures that were this old when they were found have piled up while something was down.
BACKLOG_AGE = timedelta(hours=2)
_TITLES: Mapping[Event, str] = {
    "opened": "{severity}: {what}",
    "affected": "Your data is affected by a problem of {owner}: {what}",
    "passed": "Failed, and a later run succeeded: {what}",
    "summary": "Summary: {tally}",
    "escalated": "Not acknowledged in time: {what}",
    "reminder": "Snooze is over: {what}",
    "closed": "{outcome}: {what}",
    "digest": "Daily digest: {count} that paged no one",
}


def compose(
    due: list[Notice], known_routes: Set[str], pages: Pages, warehouse: Warehouse, now: datetime
) -> Iterator[Notification]:
    """One message for each route, event and run. `due` has the most severe first."""
    impact = {row["node"]: row["downstream_products"] for row in warehouse.rows(_IMPACT)}
    sorts: dict[tuple[str, Event], list[Notice]] = defaultdict(list)
    for notice in sorted(due, key=lambda notice: notice.event == "passed"):
        sorts[notice.route, "opened" if notice.event == "passed" else notice.event].append(notice)
    for (route, sort), of_sort in sorts.items():
        for event, notices in _grouped(sort, of_sort, is_first=route not in known_routes):
            message = _message(event, notices, impact, pages, warehouse)
            yield Notification(
                notification_id=message.id,
                created_at=now,
                route=route,
                event=message.event,
                title=message.title,
                next_attempt_at=now,
                notices=[notice.key for notice in notices],
                kinds=sorted({kind for notice in notices for kind in notice.kinds}),
                payload=msgspec.json.encode(message).decode(),
                is_bulk=message.is_bulk,
            )


def _grouped(sort: Event, notices: list[Notice], *, is_first: bool) -> list[tuple[Event, list[Notice]]]:
    by_run = defaultdict(list)
    for notice in notices:
        incident = notice.incident
        by_run[incident.root_run_id or incident.run_id or incident.incident_id].append(notice)
    # A route's first message is about all that was open before it existed.
    are_many = len(by_run) > (1 if is_first else MOST_MESSAGES)
    if sort == "opened" and (
        are_many or len(notices) > MOST_ITEMS or _is_backlog([group[0].incident for group in by_run.values()])
    ):
        return [("summary", notices)]
    if sort == "digest" or are_many:
        return [(sort, notices)]
    return [(group[0].event, group) for group in by_run.values()]


def _is_backlog(incidents: list[Incident]) -> bool:
    old = [i for i in incidents if i.kind in FAILURE_KINDS and i.opened_at - i.last_detected_at > BACKLOG_AGE]
    return len(old) > 1 or any(i.found_by == "upgrade" and not i.notified_at for i in incidents)


def _message(
    event: Event, notices: list[Notice], impact: Mapping[str | None, list[str]], pages: Pages, warehouse: Warehouse
) -> Message:
    settings, catalog = warehouse.settings, warehouse.catalog
    error, alike = _outage(notices)
    # One of an outage's failures stands for the rest, so that they crowd out nothing else.
    folded = {notice.key for notice in alike[1:]}
    in_full = [notice for notice in notices if notice.key not in folded][:MOST_ITEMS]
    shown = {notice.key for notice in in_full}
    more = [notice.incident for notice in notices if notice.key not in shown]
    items = [item_of(notice, _reach(notice, impact), warehouse) for notice in in_full]
    passed = sum(notice.event == "passed" for notice in notices)
    tally = [(len(notices) - passed, "open"), (passed, "that a later run has ended")]
    outcomes = {outcome(notice.incident) for notice in notices}
    ending = outcomes.pop() if len(outcomes) == 1 else "Closed"
    if any(one.is_open for notice in notices for one in notice.problem.consequences):
        ending += " (consequences are still open)"
    title = _TITLES[event].format(
        severity=items[0].severity,
        what=items[0].headline + (f", and {len(notices) - 1:,} more" if notices[1:] else ""),
        owner=items[0].owner or "another team",
        count=_incidents(len(notices)),
        tally=", and ".join(f"{_incidents(count)} {state}" for count, state in tally if count),
        outcome=ending,
    )
    if alike and event == "summary":
        title += f". {len(alike):,} failed with one error: {error[:200]}"
    needs_someone = event not in ("digest", "affected") and any(notice.incident.is_open for notice in notices)
    which = "<id>" if notices[1:] else items[0].incident_id
    return Message(
        id=hashlib.sha256(repr((notices[0].route, sorted(notice.key for notice in notices))).encode()).hexdigest()[:24],
        event=event,
        title="[Simulated] " * settings.simulated + title,
        items=items,
        footer=f"To take it on: dq-platform incidents acknowledge {which}" if needs_someone else "",
        time_zone=settings.time_zone,
        more=[mention(incident, catalog) for incident in more[:MOST_MENTIONS]],
        more_count=len(more),
        ends=pages.end(notices) if event == "closed" else [],
    )


def _outage(notices: list[Notice]) -> tuple[str, list[Notice]]:
    """The commonest error and its notices, if it has failed many loads."""
    by_error = defaultdict(list)
    for notice in notices:
        if notice.incident.kind == "run_failed" and notice.incident.cause:
            by_error[notice.incident.cause].append(notice)
    error, alike = max(by_error.items(), key=lambda entry: len(entry[1]), default=("", []))
    return (error, alike) if len(alike) > MOST_PAGES else ("", [])


def _reach(notice: Notice, impact: Mapping[str | None, list[str]]) -> str:
    """The data products, other than its own, that have a table downstream or a consequence."""
    members = [notice.incident, *notice.problem.present]
    products = {name for one in members for name in (one.data_product, *impact.get(node_of(one), ())) if name}
    return ", ".join(sorted(products - {notice.incident.data_product})[:20])


def _incidents(count: int) -> str:
    return "1 incident" if count == 1 else f"{count:,} incidents"
