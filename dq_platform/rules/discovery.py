"""The rows that the registry lacks. Adding them changes no result's rule id."""

from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from dq_platform.rules.observed import Matcher, Observed
from dq_platform.rules.registry import Rule
from dq_platform.rules.registry.grid import Fault
from dq_platform.rules.registry.values import parse_cell


@dataclass(frozen=True)
class Discovery:
    new_rules: list[Rule]
    left_out: dict[Observed, str]


def discover(rules: list[Rule], observed: list[Observed]) -> Discovery:
    registered = Matcher(rules)
    matched = {seen: registered.best(seen) for seen in observed}
    ids = {seen: rule.rule_id if rule else seen.automatic_id for seen, rule in matched.items()}
    drafts: dict[Rule, Observed] = {}
    left_out = {}
    for seen in (seen for seen in observed if seen.still_runs and not matched[seen]):
        if draft := _draft(seen):
            drafts[draft] = seen
        else:
            left_out[seen] = "the registry cannot hold its name exactly; rename it in the pipeline"
    # A view's bare name also matches a table's full one, and names match in any letter case.
    while too_broad := _too_broad(Matcher([*rules, *drafts]), ids):
        for draft in too_broad:
            left_out[drafts.pop(draft)] = "its row would also give its id to another expectation's results"
    return Discovery(list(drafts), left_out)


def _too_broad(matcher: Matcher, ids: dict[Observed, str]) -> set[Rule]:
    """The rules that would change the id of an expectation's results."""
    return {rule for seen, rule_id in ids.items() if (rule := matcher.best(seen)) and rule.rule_id != rule_id}


def _draft(seen: Observed) -> Rule | None:
    """The row as it will be read back, if it then still matches. It names the pipeline, as the id does."""
    cells = {
        "rule_id": seen.automatic_id,
        "pipeline_id": seen.pipeline_id,
        "dataset": seen.dataset_name,
        "expectation_name": seen.expectation_name,
        "action": seen.action,
    }
    try:
        values: dict[str, Any] = {name: parse_cell(name, cell or "", ZoneInfo("UTC")) for name, cell in cells.items()}
    except Fault:
        return None
    rule = Rule(**values)
    return rule if f"{rule.dataset}{rule.expectation_name}".isprintable() and Matcher([rule]).best(seen) else None
