"""The SQL that keeps a masked trace of each row that a Drop rule removes."""

from dataclasses import dataclass

from dq_platform.errors import UserError
from dq_platform.rules.expectations import Expectation
from dq_platform.rules.quoting import identifier, literal, table_name

_OWN_COLUMNS = ("masked_columns", "failed_rule_ids", "quarantined_at", "quarantine_id")


@dataclass(frozen=True)
class Quarantine:
    dataset: str
    source: str
    expectations: list[Expectation]
    key: tuple[str, ...]
    keep: tuple[str, ...]
    cap: int
    retention_days: int

    def __post_init__(self) -> None:
        if not any(each.action == "Drop" for each in self.expectations):
            raise UserError(f"{self.dataset} has no Drop rule with a predicate, so no row would be quarantined.")
        if taken := sorted(self._visible.keys() & _OWN_COLUMNS):
            raise UserError(f"The quarantine table has its own column {taken[0]}. Rename the source's.")

    @property
    def name(self) -> str:
        return f"{self.dataset.replace('`', '')}_quarantine"

    @property
    def is_invalid(self) -> str:
        return f"NOT ({' AND '.join(f'({each.condition})' for each in self.expectations if each.action == 'Drop')})"

    @property
    def columns(self) -> list[str]:
        """The other columns go into one map, so that a column added to the source is masked too."""
        row = "from_json(to_json(struct(*), map('ignoreNullFields', 'false')), 'MAP<STRING, STRING>')"
        others = f"map_filter({row}, (k, v) -> lower(k) NOT IN ({', '.join(map(literal, self._visible))}))"
        broken = ", ".join(f"if({each.condition}, NULL, {literal(each.rule_id)})" for each in self.expectations)
        own = (
            f"transform_values({others}, (k, v) -> if(v IS NULL, NULL, '***'))",
            f"array_distinct(array_compact(array({broken})))",
            "current_timestamp()",
            "uuid()",
        )
        named = [f"{sql} AS {name}" for sql, name in zip(own, _OWN_COLUMNS, strict=True)]
        return [*map(identifier, self._visible.values()), *named]

    @property
    def upkeep(self) -> str:
        """Deletes the rows that are past the retention, and the oldest of those above the cap."""
        return f"""\
MERGE INTO {table_name(self.name)} AS stored
USING (
  SELECT quarantine_id, row_number() OVER (ORDER BY quarantined_at DESC, quarantine_id) AS recency
  FROM {table_name(self.name)}
) AS ranked ON ranked.quarantine_id = stored.quarantine_id
WHEN MATCHED AND (
  ranked.recency > {self.cap} OR stored.quarantined_at < current_timestamp() - INTERVAL {self.retention_days} DAYS
) THEN DELETE"""

    @property
    def _visible(self) -> dict[str, str]:
        return {name.lower(): name for name in (*self.key, *self.keep)}
