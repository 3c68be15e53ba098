"""Words what a message says about one problem: the cause first, and its consequences folded beneath."""

from collections import defaultdict
from typing import TYPE_CHECKING

from dq_platform.alerts.channels.message import Item, Mention
from dq_platform.alerts.delivery.notices import Notice
from dq_platform.alerts.incidents.incident import Incident
from dq_platform.catalog.catalog import Catalog
from dq_platform.settings import Settings

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

MOST_CONSEQUENCES = 100
MOST_NAMED = 20
LONGEST_HEADLINE, LONGEST_DETAIL = 300, 3000


def headline(incident: Incident, catalog: Catalog) -> str:
    return f"{_title(incident.kind, catalog)}: {incident.subject}"[:LONGEST_HEADLINE]


def mention(incident: Incident, catalog: Catalog) -> Mention:
    return Mention(
        incident_id=incident.incident_id,
        status=incident.status,
        headline=headline(incident, catalog),
        owner=incident.owner,
    )


def item_of(notice: Notice, reaches: str | None, warehouse: Warehouse) -> Item:
    incident, leader = notice.incident, notice.problem.leader
    settings, catalog, ui = warehouse.settings, warehouse.catalog, warehouse.settings.dagster_url
    links = {
        "Run": incident.run_url,
        "Findings": ui and f"{ui}/assets/{'/'.join([*settings.key_prefix, 'dq_alerts'])}",
    }
    present = [one for one in notice.problem.present if one is not incident and not one.is_noise]
    consequences = [one for one in present if one.is_open or notice.event != "closed"]
    facts = {
        "Findings": str(incident.finding_count) if incident.finding_count > 1 else None,
        "Caused by": headline(leader, catalog) if incident.caused_by else None,
        "Failed first": incident.upstream_failure,
        **_folded(consequences, "Still open" if notice.event == "closed" else "Also", catalog),
        "Affected datasets": incident.affected_datasets if incident.is_open else None,
        "Affected data products": reaches if incident.is_open else None,
    }
    return Item(
        incident_id=incident.incident_id,
        kind=incident.kind,
        severity=incident.urgency,
        status=incident.status,
        closed_as=incident.closed_as,
        headline=headline(incident, catalog),
        detail=_detail(notice, settings)[:LONGEST_DETAIL],
        since=incident.first_detected_at,
        owner=incident.owner,
        data_product=incident.data_product,
        environment=incident.environment,
        run_id=incident.run_id,
        facts={label: text for label, text in facts.items() if text},
        links={label: url for label, url in links.items() if url},
        consequences=[mention(one, catalog) for one in consequences[:MOST_CONSEQUENCES]],
    )


def _title(kind: str, catalog: Catalog) -> str:
    return str(catalog[kind].finding) if kind in catalog else kind


def _folded(consequences: list[Incident], label: str, catalog: Catalog) -> dict[str, str]:
    """One line for each kind, such as "Also (3)": "Data is late: orders, customers, invoices"."""
    names = defaultdict(list)
    for one in consequences:
        names[one.kind].append((one.table_name or one.subject)[:LONGEST_HEADLINE])
    lines = (
        f"{_title(kind, catalog)}: {', '.join(all_names[:MOST_NAMED])}"
        + (f" and {len(all_names) - MOST_NAMED:,} more" if all_names[MOST_NAMED:] else "")
        for kind, all_names in names.items()
    )
    return {f"{label} ({len(consequences):,})": ". ".join(lines)}


def outcome(incident: Incident) -> str:
    if incident.merged_into:
        return "Merged"
    # Release 0.1 did not record why.
    if incident.status == "Resolved" and not incident.closed_as:
        return "Fixed" if incident.fix else "Recovered"
    return incident.closed_as or incident.status


def _detail(notice: Notice, settings: Settings) -> str:
    incident = notice.incident
    since = f" {incident.recovery}." if incident.recovery else ""
    match outcome(incident):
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
