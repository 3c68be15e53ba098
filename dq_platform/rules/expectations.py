"""The rules that can be deployed, with their predicates."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain

from dq_platform.errors import UserError
from dq_platform.rules.predicate import Refused, parse_predicate
from dq_platform.rules.registry import Rule
from dq_platform.rules.selection import of_dataset, of_pipeline


@dataclass(frozen=True)
class Expectation:
    rule_id: str
    name: str
    action: str
    # Never NULL, so that a pipeline counts as the dry run does.
    condition: str


def deployable(
    rules: list[Rule], datasets: Iterable[str], pipeline: Collection[str]
) -> tuple[dict[str, list[Expectation]], list[str]]:
    """The expectations of these datasets, or else of all; and what the user should know about incomplete rules."""
    spellings = {rule.dataset.lower(): rule.dataset for rule in of_pipeline(rules, pipeline)}
    chosen = {name: of_dataset(rules, name, pipeline) for name in list(datasets) or sorted(spellings.values())}
    notes = []
    for rule in chain.from_iterable(chosen.values()):
        if not rule.predicate:
            notes.append(f"{rule.rule_id} has no predicate, and is left out.")
        elif not rule.action:
            notes.append(f"{rule.rule_id} has no action, and is exported as Warn.")
    exported = {name: [_expectation(rule) for rule in own if rule.predicate] for name, own in chosen.items()}
    if not any(exported.values()):
        raise UserError("No rule in force has a predicate, so there is nothing to export.")
    return {name: own for name, own in exported.items() if own}, list(dict.fromkeys(notes))


def _expectation(rule: Rule) -> Expectation:
    try:
        predicate = parse_predicate(rule.predicate or "")
    except Refused as refusal:
        raise UserError(f"The predicate of {rule.rule_id} cannot be exported. {refusal}") from None
    return Expectation(rule.rule_id, rule.expectation_name, rule.action or "Warn", predicate.holds)
