"""The versions of one place, as a series of changes. Each lasts until the next, so they cannot overlap."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

from dq_platform.rules.registry.rule import RuleVersion

BEGINNING = datetime.min.replace(tzinfo=UTC)
NEVER = datetime.max.replace(tzinfo=UTC)


class Timeline:
    def __init__(self, versions: list[RuleVersion]) -> None:
        # None marks the moment when the place left the registry.
        self.changes: dict[datetime, RuleVersion | None] = {each.valid_to: None for each in versions if each.valid_to}
        self.changes |= {each.valid_from or BEGINNING: each for each in versions}

    def starts(self) -> dict[datetime, RuleVersion]:
        """Each version by its start, oldest first."""
        return {start: version for start in sorted(self.changes) if (version := self.changes[start])}

    def last_change(self, moment: datetime) -> datetime:
        return max((start for start in self.changes if start <= moment), default=BEGINNING)

    def in_force(self, moment: datetime) -> RuleVersion | None:
        return self.changes.get(self.last_change(moment))

    def is_ended_by_removal(self, start: datetime) -> bool:
        end = min((moment for moment in self.changes if moment > start), default=None)
        return end is not None and self.changes[end] is None

    def clear(self, start: datetime, end: datetime = NEVER) -> None:
        self.changes = {moment: change for moment, change in self.changes.items() if not start <= moment < end}

    def add(self, start: datetime, version: RuleVersion) -> None:
        """Adds a version under its declared number if that is free and above all earlier ones, else the next."""
        numbers = {
            moment: other.rule_version
            for moment, other in self.starts().items()
            if other.rule_id == version.rule_id and moment != start
        }
        number = version.declared_version
        if number is None or any(taken >= number if at < start else taken == number for at, taken in numbers.items()):
            number = max(numbers.values(), default=0) + 1
        self.changes[start] = replace(version, rule_version=number)

    def versions(self) -> list[RuleVersion]:
        """The table's rows. The first reaches back to cover all earlier results."""
        rows: list[RuleVersion] = []
        for start, end in pairwise([*sorted(self.changes), NEVER]):
            if version := self.changes[start]:
                valid_to = None if end == NEVER else end
                rows.append(replace(version, valid_from=start if rows else None, valid_to=valid_to))
        return rows
