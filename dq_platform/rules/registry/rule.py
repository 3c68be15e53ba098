"""A rule as the registry declares it, and as `dq_rule_versions` stores it."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

DATABRICKS = "Databricks"

Place = tuple[str, str, str, str, str]


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One row of the registry. A blank cell is None."""

    rule_id: str
    platform: str = DATABRICKS
    pipeline_id: str | None = None
    pipeline_name: str | None = None
    dataset: str
    expectation_name: str
    action: str | None = None
    data_product: str | None = None
    owner: str | None = None
    severity: str | None = None
    threshold: Decimal | None = None
    rule_version: int | None = None
    column_name: str | None = None
    predicate: str | None = None
    valid_from: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class RuleVersion:
    """One row of `dq_rule_versions`: what held at one place during [valid_from, valid_to). None is unbounded."""

    rule_id: str
    rule_version: int
    platform: str
    pipeline_id: str | None
    pipeline_name: str | None
    dataset: str
    expectation_name: str
    expectation_action: str | None
    data_product: str | None
    owner_name: str | None
    severity: str | None
    threshold: Decimal | None
    column_name: str | None
    predicate: str | None
    valid_from: datetime | None
    valid_to: datetime | None
    declared_version: int | None
    declared_valid_from: datetime | None
    recorded_at: datetime


def place_of(rule: Rule | RuleVersion) -> Place:
    """Where a rule applies. At any moment, a place has at most one version in force."""
    return (
        rule.platform,
        rule.pipeline_id or "",
        (rule.pipeline_name or "").lower(),
        rule.dataset.lower(),
        rule.expectation_name,
    )
