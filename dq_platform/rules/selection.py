"""Which rows of the registry apply: now, to a dataset, or to an expectation in the log."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

from dq_platform.errors import SettingsError, UserError
from dq_platform.rules.registry import Rule
from dq_platform.rules.registry.rule import DATABRICKS, place_of
from dq_platform.rules.registry.timeline import BEGINNING
from dq_platform.settings import Settings


def registry_path(settings: Settings) -> Path:
    if not settings.registry:
        raise SettingsError("The settings name no registry. Add a line such as `registry: rules.csv`.")
    return settings.registry


def in_force(rules: Iterable[Rule], now: datetime) -> list[Rule]:
    """Each place's latest row that has started, in the file's order."""
    started = [rule for rule in rules if not is_planned(rule, now)]
    latest = {place_of(rule): rule for rule in sorted(started, key=lambda rule: rule.valid_from or BEGINNING)}
    return [rule for rule in started if latest[place_of(rule)] is rule]


def is_planned(rule: Rule, now: datetime) -> bool:
    return (rule.valid_from or BEGINNING) > now


def name_ends_with(name: str, parts: str) -> bool:
    return f".{name}".lower().endswith(f".{parts}".lower())


def precedence(rule: Rule) -> tuple[bool, bool, int, str]:
    """Sorts the most specific row first, as dq_expectation_result does."""
    return rule.pipeline_id is None, rule.pipeline_name is None, -len(rule.dataset), rule.rule_id


def pipeline_of(rule: Rule) -> str | None:
    return rule.pipeline_id or (rule.pipeline_name and rule.pipeline_name.lower())


def of_pipeline(rules: Iterable[Rule], pipeline: Collection[str]) -> list[Rule]:
    """The Lakeflow rules of the pipeline that has this id or name. With neither given, those of all pipelines."""
    lakeflow = [rule for rule in rules if rule.platform == DATABRICKS]
    if not pipeline:
        return lakeflow
    wanted = set(map(str.lower, pipeline))
    own = [rule for rule in lakeflow if wanted & {rule.pipeline_id, (rule.pipeline_name or "").lower()}]
    return [rule for rule in lakeflow if rule in own or not pipeline_of(rule)]


def of_dataset(rules: list[Rule], dataset: str, pipeline: Collection[str]) -> list[Rule]:
    """One rule for each expectation of the dataset, whose name may be cut short where that leaves no doubt."""
    rules = of_pipeline(rules, pipeline)
    full_name = _full_name(rules, dataset.replace("`", "").strip())
    by_name: dict[str, list[Rule]] = defaultdict(list)
    for rule in rules:
        if name_ends_with(full_name, rule.dataset):
            by_name[rule.expectation_name.lower()].append(rule)
    if not by_name:
        likely = get_close_matches(dataset, {rule.dataset for rule in rules}, n=1)
        raise UserError(f"No rule is in force for {dataset}" + (f"; did you mean {likely[0]}?" if likely else "."))
    for candidates in by_name.values():
        differ = len({(rule.predicate, rule.action) for rule in candidates}) > 1
        if differ and not pipeline and len(set(map(pipeline_of, candidates))) > 1:
            raise UserError(
                f"{candidates[0].expectation_name} on {dataset} differs between pipelines. Choose one with --pipeline."
            )
    return [min(candidates, key=precedence) for candidates in by_name.values()]


def _full_name(rules: list[Rule], dataset: str) -> str:
    names = {rule.dataset.lower() for rule in rules if name_ends_with(rule.dataset, dataset)}
    longest = max(names, key=len, default=dataset)
    if all(name_ends_with(longest, name) for name in names):
        return longest
    if dataset.lower() in names:
        return dataset
    raise UserError(f"{dataset} could be {' or '.join(sorted(names))}. Give the longer name.")
