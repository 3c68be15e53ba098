"""Stores the rule registry as dq_rule_versions."""

from dataclasses import asdict
from datetime import UTC, datetime

from dq_platform.engines.warehouse import Warehouse
from dq_platform.rules.registry import Rule, RuleVersion, next_versions

TABLE = "dq_rule_versions"


def store_versions(warehouse: Warehouse, rules: list[Rule]) -> None:
    stored = [RuleVersion(**row) for row in warehouse.rows(f"SELECT * FROM {TABLE}")]
    warehouse.overwrite(TABLE, [asdict(version) for version in next_versions(stored, rules, datetime.now(UTC))])
