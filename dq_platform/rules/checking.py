"""What is wrong with the registry: in itself, and against the logs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from itertools import combinations

from dq_platform.rules.observed import Matcher, Observed, covers
from dq_platform.rules.predicate import Refused, parse_predicate
from dq_platform.rules.registry import Rule
from dq_platform.rules.registry.rule import DATABRICKS, place_of
from dq_platform.rules.selection import in_force, is_planned, name_ends_with, pipeline_of

# A rule that is about to be deployed has not run yet, and must not fail its own pull request.
_WARNINGS = frozenset({"never_seen", "doubtful_predicate"})
_TEXT = re.compile(r"""[rR]'[^']*'|[rR]"[^"]*"|('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_LIKELY_RENAME = 0.6


@dataclass(frozen=True)
class Problem:
    level: str
    kind: str
    rule_id: str
    dataset: str
    expectation_name: str
    message: str


def check_rules(rules: list[Rule], observed: list[Observed] | None, now: datetime) -> list[Problem]:
    """Errors first. With None for `observed`, the file is checked alone."""
    current, planned = in_force(rules, now), [rule for rule in rules if is_planned(rule, now)]
    problems = [problem for rule in current + planned for problem in _in_row(rule)]
    problems += _duplicates(current)
    if observed is not None:
        problems += _drift(current, planned, observed)
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.level)


def _problem(kind: str, about: Rule | Observed, message: str) -> Problem:
    ids = (about.rule_id, about.dataset) if isinstance(about, Rule) else (about.automatic_id, about.dataset_name)
    return Problem("warning" if kind in _WARNINGS else "error", kind, *ids, about.expectation_name, message)


def _in_row(rule: Rule) -> Iterator[Problem]:
    if not rule.owner:
        yield _problem("no_owner", rule, "It has no owner.")
    if not rule.predicate or rule.platform != DATABRICKS:
        return
    try:
        predicate = parse_predicate(rule.predicate)
    except Refused as refusal:
        yield _problem("refused_predicate", rule, str(refusal))
        return
    for name in predicate.unknown_functions:
        yield _problem("doubtful_predicate", rule, f"{name}() is not known to be built in, as Lakeflow requires.")
    escapes = {escape for text in _TEXT.findall(predicate.text) for escape in re.findall(r"\\(.)", text)}
    if lost := sorted(escapes.intersection("dDwWsS.")):
        message = f"Spark reads '\\{lost[0]}' as '{lost[0]}'. Double the backslash, or write r'...'."
        yield _problem("doubtful_predicate", rule, message)


def _duplicates(rules: list[Rule]) -> Iterator[Problem]:
    """Two rules that would share a name on one dataset. A pipeline's own row may override a general one."""
    by_name = defaultdict(list)
    for rule in rules:
        table = rule.dataset.lower().rpartition(".")[2]
        by_name[rule.platform, pipeline_of(rule), table, rule.expectation_name.lower()].append(rule)
    for first, second in (pair for group in by_name.values() for pair in combinations(group, 2)):
        overlap = name_ends_with(first.dataset, second.dataset) or name_ends_with(second.dataset, first.dataset)
        if overlap and (first.rule_id != second.rule_id or first.dataset.lower() == second.dataset.lower()):
            message = f"Duplicate name: {first.rule_id} has it too, on {first.dataset}. It must be unique on a dataset."
            yield _problem("duplicate_name", second, message)


def _drift(current: list[Rule], planned: list[Rule], observed: list[Observed]) -> Iterator[Problem]:
    matcher, upcoming = Matcher(current), Matcher(planned)
    sightings: dict[Rule, list[Observed]] = defaultdict(list)
    unregistered = []
    for seen in observed:
        for each in matcher.all(seen):
            sightings[each].append(seen)
        rule = matcher.best(seen)
        if seen.still_runs and not rule and not upcoming.best(seen):
            unregistered.append(seen)
            message = f"It is unregistered, and runs in {_pipeline(seen)}. Run `rules discover`."
            yield _problem("unregistered", seen, message)
        elif seen.still_runs and rule and rule.action and seen.action and rule.action != seen.action:
            message = f"The action is {rule.action} in the registry, and {seen.action} in the log of {_pipeline(seen)}."
            yield _problem("action_differs", rule, message)

    running = [(rule, seen) for rule, all_seen in sightings.items() for seen in all_seen if seen.still_runs]
    live_places = {place_of(rule) for rule, _ in running}
    # A row for the new name, under the same id, records a rename.
    renamed = {(rule.rule_id, rule.dataset.lower()) for rule, _ in running}
    discovered = [seen for rule, seen in running if rule.rule_id == seen.automatic_id]
    for rule in current:
        is_live = place_of(rule) in live_places or (rule.rule_id, rule.dataset.lower()) in renamed
        if rule.platform == DATABRICKS and not is_live:
            yield _absence(rule, sightings[rule], unregistered + discovered)


def _absence(rule: Rule, sightings: list[Observed], newcomers: list[Observed]) -> Problem:
    last_seen = max((seen.last_seen for seen in sightings), default=None)

    def likeness(seen: Observed) -> float:
        names = SequenceMatcher(None, rule.expectation_name.lower(), seen.expectation_name.lower()).ratio()
        took_over = last_seen is not None and seen.first_seen > last_seen and seen.action == sightings[0].action
        return names + _LIKELY_RENAME if took_over else names

    successor = max((seen for seen in newcomers if covers(rule, seen)), key=likeness, default=None)
    rename = ""
    if successor and likeness(successor) >= _LIKELY_RENAME:
        rename = f" Likely renamed to {successor.expectation_name}: give that name a row with this rule_id."
    if last_seen:
        return _problem("no_longer_runs", rule, f"It no longer runs: last seen on {last_seen:%Y-%m-%d}.{rename}")
    return _problem("never_seen", rule, f"No log shows that it runs.{rename}")


def _pipeline(seen: Observed) -> str:
    return seen.pipeline_name or seen.pipeline_id or "a pipeline"
