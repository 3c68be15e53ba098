"""Loads the rule registry into dq_rule_versions. A broken file changes nothing."""

import hashlib
from dataclasses import asdict
from datetime import UTC, datetime

from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import SourceError
from dq_platform.rules.registry import RuleVersion, next_versions, read_registry
from dq_platform.sources.health import Reading, location_of

TABLE = "dq_rule_versions"


def load_rules(warehouse: Warehouse) -> list[Reading]:
    if not (path := warehouse.settings.registry):
        return []
    location = location_of(path, warehouse)
    try:
        rules = read_registry(path, warehouse.settings.zone)
    except SourceError as error:
        return [Reading(location, "Down", f"{error} The last good version stays in force.")]

    def state() -> dict[str, str]:
        version = warehouse.engine.version(warehouse.catalog[TABLE])
        return {"rules": hashlib.sha256(repr(rules).encode()).hexdigest(), "version": version}

    if warehouse.recall("registry") == state():
        return [Reading(location)]
    stored = [RuleVersion(**row) for row in warehouse.rows(f"SELECT * FROM {TABLE}")]
    warehouse.overwrite(TABLE, [asdict(version) for version in next_versions(stored, rules, datetime.now(UTC))])
    warehouse.remember("registry", state())
    return [Reading(location, records=len(rules))]
