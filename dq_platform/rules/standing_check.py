"""`rules check` for each cycle. It reads the lake only when that has changed."""

import hashlib
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version

from dq_platform.engines.warehouse import Warehouse
from dq_platform.rules.checking import Problem, check_rules
from dq_platform.rules.observed import INPUTS, observed_expectations
from dq_platform.rules.registry import read_registry
from dq_platform.rules.selection import is_planned, registry_path

_DOCUMENT = "rule_check"


def standing_problems(warehouse: Warehouse, now: datetime) -> list[Problem]:
    """Use it only while holding the lake's lock."""
    rules = read_registry(registry_path(warehouse.settings), warehouse.settings.zone)
    declared = repr([(rule, is_planned(rule, now)) for rule in rules]) + version("dq_platform")
    state = {
        "rules": hashlib.sha256(declared.encode()).hexdigest(),
        "inputs": [warehouse.engine.version(warehouse.catalog[name]) for name in INPUTS],
    }
    if (record := warehouse.recall(_DOCUMENT)).get("state") == state:
        return [Problem(**problem) for problem in record["problems"]]
    problems = check_rules(rules, observed_expectations(warehouse) or None, now)
    warehouse.remember(_DOCUMENT, {"state": state, "problems": [asdict(problem) for problem in problems]})
    return problems
