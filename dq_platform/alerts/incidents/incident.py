"""An incident, and the trail in which every change to one is stored."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse
    from dq_platform.settings.parameters import Value

TRAIL = "dq_incident_events"
LATEST = f"SELECT * FROM {TRAIL} QUALIFY row_number() OVER (PARTITION BY incident_id ORDER BY revision DESC) = 1"
OPEN = "status IN ('Open', 'Acknowledged')"
PROBLEM = "coalesce(caused_by, incident_id)"
# These are told even if a later run has recovered them by then.
FAILURE_KINDS = ("run_failed", "failed_early")
# The kind whose sensor sends escalations.
SLA_KIND = "sla_breached"

SEVERITIES = ("Low", "Medium", "High", "Critical")

FoundBy = Literal["first load", "upgrade", "cycle"]


@dataclass(frozen=True, kw_only=True)
class Episode:
    """A row of dq_episodes: what the data says."""

    kind: str
    subject: str
    first_detected_at: datetime
    last_detected_at: datetime
    finding_count: int
    recovered_at: datetime | None
    evidence: str
    is_noise: bool
    is_muted: bool
    severity: str
    owner_name: str | None
    data_product: str | None
    environment: str | None
    workspace_id: str | None
    rule_id: str | None
    rule_version: int | None
    dataset_name: str | None
    run_id: str | None
    root_run_id: str | None
    run_url: str | None
    asset_id: str | None
    upstream_failure: str | None
    # The rows of release 0.1 have none of these.
    subject_id: str | None = None
    table_name: str | None = None
    last_unrecovered_at: datetime | None = None
    last_recovered_at: datetime | None = None
    last_closed_as: str | None = None
    recovery: str | None = None
    made_good_by: str | None = None
    likely_subject_id: str | None = None
    began_at: datetime | None = None
    first_root_key: str | None = None
    symptom: str | None = None
    cause: str | None = None
    share_of_usual: float | None = None
    usual_gap_seconds: float | None = None
    dropping_rule_id: str | None = None
    affected_datasets: str | None = None

    @property
    def series(self) -> tuple[str, str | None]:
        return self.kind, self.subject_id


EPISODE_FIELDS = [field.name for field in fields(Episode)]


@dataclass(frozen=True, kw_only=True)
class Incident(Episode):
    """A row of the trail: an episode, and what dq_platform and people have done about it."""

    incident_id: str
    revision: int = 1
    event: str = "opened"
    event_at: datetime
    actor: str | None = None
    note: str | None = None
    status: str = "Open"
    assignee: str | None = None
    round: int = 1
    opened_at: datetime
    notified_at: datetime | None = None
    acknowledged_at: datetime | None = None
    snoozed_until: datetime | None = None
    sla_breached_at: datetime | None = None
    resolved_at: datetime | None = None
    fix: str | None = None
    fix_reason: str | None = None
    fix_fields: str | None = None
    fix_rule_version: int | None = None
    permitted_use: str | None = None
    closed_as: str | None = None
    settled_until: datetime | None = None
    is_limit_changed: bool | None = None
    merged_into: str | None = None
    found_by: FoundBy | None = None
    caused_by: str | None = None
    is_downstream: bool | None = None
    is_split: bool | None = None
    problem_severity: str | None = None

    @property
    def is_open(self) -> bool:
        return self.status in ("Open", "Acknowledged")

    @property
    def owner(self) -> str | None:
        return self.assignee or self.owner_name

    @property
    def problem(self) -> str:
        """The id of its leader, which may be its own."""
        return self.caused_by or self.incident_id

    @property
    def urgency(self) -> str:
        """The severity that routes and the SLA go by."""
        return self.problem_severity or self.severity

    def after(self, event: str, at: datetime, **changes: Any) -> Self:
        """The next row of its trail."""
        changes = {"actor": None, "note": None, **changes}
        return replace(self, revision=self.revision + 1, event=event, event_at=at, **changes)


def severity_rank(severity: str) -> int:
    return SEVERITIES.index(severity) if severity in SEVERITIES else -1


def in_problems_where(condition: str) -> str:
    """A condition for all members of the problems in which some incident meets this one."""
    return f"{PROBLEM} IN (SELECT {PROBLEM} FROM ({LATEST}) AS member WHERE {condition})"


def current(warehouse: Warehouse, where: str, **parameters: Value) -> list[Incident]:
    """The incidents whose latest row meets the condition, the most severe first."""
    order = "severity_rank(severity) DESC, first_detected_at, incident_id"
    rows = warehouse.rows(f"SELECT * FROM ({LATEST}) AS incident WHERE {where} ORDER BY {order}", **parameters)
    return [Incident(**row) for row in rows]


def record(warehouse: Warehouse, changes: Iterable[Incident]) -> None:
    warehouse.append(TRAIL, [vars(incident) for incident in changes])
