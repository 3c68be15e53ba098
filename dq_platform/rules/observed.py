"""The expectations that the logs show, and the registry's row for each."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from dq_platform.rules.registry import Rule
from dq_platform.rules.registry.rule import DATABRICKS
from dq_platform.rules.registry.timeline import BEGINNING
from dq_platform.rules.selection import name_ends_with, precedence

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

INPUTS = ("dq_expectation_result", "dq_datasets", "dq_update_result")
# An update may refresh only some datasets, so one that is absent is not gone at once.
_DATASET_GRACE = timedelta(days=7)

_SIGHTINGS = """
WITH sightings AS (
  SELECT run_id, dataset_name, expectation_name, logged_action FROM dq_expectation_result
  UNION ALL
  -- A view that no flow has read has no counts.
  SELECT run_id, dataset_name, declared.name,
    CASE upper(declared.action) WHEN 'ALLOW' THEN 'Warn' WHEN 'DROP' THEN 'Drop' WHEN 'FAIL' THEN 'Fail' END
  FROM (SELECT run_id, dataset_name, explode(expectations) AS declared FROM dq_datasets)
  UNION ALL
  SELECT run_id, dataset_name, NULL, NULL FROM dq_datasets
)
SELECT updates.pipeline_id, dataset_name, expectation_name,
  max_by(updates.pipeline_name, updates.started_at) AS pipeline_name,
  max_by(logged_action, CASE WHEN logged_action IS NOT NULL THEN updates.started_at END) AS action,
  min(updates.started_at) AS first_seen, max(updates.started_at) AS last_seen,
  max(CASE WHEN expectation_name IS NULL OR updates.execution_status = 'Completed' THEN updates.started_at END)
    AS listed_at
FROM sightings JOIN dq_update_result AS updates ON updates.run_id = sightings.run_id
WHERE updates.started_at IS NOT NULL AND dataset_name IS NOT NULL
GROUP BY updates.pipeline_id, dataset_name, expectation_name
ORDER BY updates.pipeline_id, dataset_name, expectation_name
"""


@dataclass(frozen=True)
class Observed:
    pipeline_id: str | None
    pipeline_name: str | None
    dataset_name: str
    expectation_name: str
    action: str | None
    first_seen: datetime
    last_seen: datetime
    still_runs: bool

    @property
    def automatic_id(self) -> str:
        """The id that dq_expectation_result gives it while no row of the registry matches."""
        parts = (part for part in (self.pipeline_id, self.dataset_name, self.expectation_name) if part is not None)
        return "AUTO-" + hashlib.md5("\t".join(parts).encode(), usedforsecurity=False).hexdigest()[:12].upper()


def observed_expectations(warehouse: Warehouse) -> list[Observed]:
    rows = warehouse.rows(_SIGHTINGS)
    # The last update that shows all of a dataset's expectations, and the last of any dataset in its pipeline.
    listed: dict[tuple[str, str | None], datetime] = {}
    for row in sorted((row for row in rows if row["listed_at"]), key=lambda row: row["listed_at"]):
        listed[row["pipeline_id"], row["dataset_name"]] = listed[row["pipeline_id"], None] = row["listed_at"]
    observed = []
    for row in (row for row in rows if row["expectation_name"] is not None):
        del row["listed_at"]
        of_dataset, of_pipeline = (
            listed.get((row["pipeline_id"], name), BEGINNING + _DATASET_GRACE) for name in (row["dataset_name"], None)
        )
        observed.append(Observed(**row, still_runs=row["last_seen"] >= max(of_dataset, of_pipeline - _DATASET_GRACE)))
    return observed


class Matcher:
    """Matches as dq_expectation_result does, but against the file, which may be ahead of the lake."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_name: dict[str, list[Rule]] = defaultdict(list)
        for rule in sorted(rules, key=precedence):
            self._by_name[rule.expectation_name.lower()].append(rule)

    def all(self, seen: Observed) -> list[Rule]:
        """The most specific first."""
        return [rule for rule in self._by_name[seen.expectation_name.strip(" ").lower()] if covers(rule, seen)]

    def best(self, seen: Observed) -> Rule | None:
        return next(iter(self.all(seen)), None)


def covers(rule: Rule, seen: Observed) -> bool:
    """Whether the rule is for this pipeline and dataset, whatever the expectation's name."""
    if rule.platform != DATABRICKS or not name_ends_with(seen.dataset_name, rule.dataset):
        return False
    if rule.pipeline_id:
        return rule.pipeline_id == (seen.pipeline_id or "").lower()
    return not rule.pipeline_name or rule.pipeline_name.lower() == (seen.pipeline_name or "").lower()
