"""The rule registry: the file that stewards keep, and the history of its versions."""

from dq_platform.rules.registry.columns import TEMPLATE
from dq_platform.rules.registry.reader import read_registry
from dq_platform.rules.registry.rule import Rule, RuleVersion
from dq_platform.rules.registry.versions import next_versions

__all__ = ["TEMPLATE", "Rule", "RuleVersion", "next_versions", "read_registry"]
