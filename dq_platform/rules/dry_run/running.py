"""What a dataset's rules would do to some rows."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal

from dq_platform.catalog.dialect import to_duckdb
from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.parsing import parse_query
from dq_platform.errors import UserError
from dq_platform.formats import duck
from dq_platform.rules.dry_run.samples.opening import Sample
from dq_platform.rules.predicate import Refused, parse_predicate
from dq_platform.rules.registry import Rule


@dataclass(frozen=True)
class RuleResult:
    rule_id: str
    expectation_name: str
    action: str | None
    # Passed, Tolerated, Breached or No Data; Skipped without a predicate; Error if it could not be evaluated.
    status: str
    threshold: Decimal | None
    rows_tested: int | None = None
    rows_failed: int | None = None
    failure_rate: Decimal | None = None
    error: str | None = None


@dataclass(frozen=True)
class DryRun:
    """An amount is None where it depends on a rule that could not be evaluated."""

    rules: list[RuleResult]
    rows_tested: int
    rows_dropped: int | None
    would_stop_flow: bool | None
    notes: Sequence[str]


def dry_run(rules: list[Rule], open_sample: Callable[[Collection[str]], Sample]) -> DryRun:
    if not any(rule.predicate for rule in rules):
        raise UserError(f"No rule of {rules[0].dataset} has a predicate. Fill in the registry's predicate column.")
    errors: dict[Rule, str] = {}
    predicates = _each({rule: rule.predicate for rule in rules if rule.predicate}, parse_predicate, errors)
    if not predicates:
        raise UserError(" ".join(f"{rule.rule_id}: {error}" for rule, error in errors.items()))
    with closing(open_sample({name for predicate in predicates.values() for name in predicate.columns})) as sample:
        conditions = _each(predicates, sample.holds, errors)
        try:
            total, dropped, failed = _count(sample, conditions)
        except Refused:
            # One by one, to find the rules that are at fault.
            sound = _each(conditions, lambda condition: sample.count([condition]), errors)
            total, dropped, failed = _count(sample, {rule: conditions[rule] for rule in sound})

    untested = {rule.action for rule in rules if rule not in failed}
    stops = any(count for rule, count in failed.items() if rule.action == "Fail")
    return DryRun(
        rules=[_result(rule, total, failed.get(rule), errors.get(rule)) for rule in rules],
        rows_tested=total,
        rows_dropped=None if "Drop" in untested else dropped,
        would_stop_flow=None if "Fail" in untested and not stops else stops,
        notes=sample.notes,
    )


def _each[In, Out](inputs: dict[Rule, In], step: Callable[[In], Out], errors: dict[Rule, str]) -> dict[Rule, Out]:
    """The step's result for each rule that it does not refuse. The others go to `errors`."""
    results = {}
    for rule, given in inputs.items():
        try:
            results[rule] = step(given)
        except Refused as refusal:
            errors[rule] = str(refusal)
    return results


def _count(sample: Sample, conditions: dict[Rule, str]) -> tuple[int, int, dict[Rule, int]]:
    """All rows, the dropped ones and each rule's failed ones, in one scan."""
    kept = " AND ".join(condition for rule, condition in conditions.items() if rule.action == "Drop") or "true"
    total, rows_kept, *passed = sample.count(["true", kept, *conditions.values()])
    return total, total - rows_kept, {rule: total - count for rule, count in zip(conditions, passed, strict=True)}


def _result(rule: Rule, total: int, failed: int | None, error: str | None) -> RuleResult:
    named = (rule.rule_id, rule.expectation_name, rule.action)
    if failed is None:
        return RuleResult(*named, "Error" if error else "Skipped", rule.threshold, error=error)
    if not total:
        return RuleResult(*named, "No Data", rule.threshold, 0, 0)
    if not failed:
        status = "Passed"
    elif rule.action == "Fail" or _exceeds_threshold(failed, total, rule.threshold or Decimal(0)):
        status = "Breached"
    else:
        status = "Tolerated"
    return RuleResult(*named, status, rule.threshold, total, failed, round(Decimal(failed) / total, 8))


def _exceeds_threshold(failed: int, total: int, threshold: Decimal) -> bool:
    """By the SQL function that the alerts use, and with the eight decimals that the lake keeps of a threshold."""
    query = inline_functions(parse_query(f"SELECT exceeds_threshold({failed}L, {total}L, {threshold:.8f})"))
    with duck.connect() as connection:
        return connection.sql(to_duckdb(query)).fetchall() == [(True,)]
