"""The stored versions and today's registry -> the new content of `dq_rule_versions`."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise
from operator import attrgetter

from dq_platform.rules.registry.rule import Place, Rule, RuleVersion, place_of
from dq_platform.rules.registry.timeline import BEGINNING, NEVER, Timeline

# A place's rows in the file by their valid_from, in order. The undated row is at BEGINNING.
Declared = dict[datetime, RuleVersion]

_THRESHOLD_STEP = Decimal("1e-8")

# What a row says, apart from where and when it applies.
_content = attrgetter(
    "rule_id",
    "expectation_action",
    "data_product",
    "owner_name",
    "severity",
    "threshold",
    "column_name",
    "predicate",
    "declared_version",
)


def next_versions(stored: list[RuleVersion], rules: list[Rule], now: datetime) -> list[RuleVersion]:
    """All versions, ordered by place and time. An unchanged registry gives the stored rows again."""
    now = now.astimezone(UTC)
    history: dict[Place, list[RuleVersion]] = defaultdict(list)
    for version in sorted(stored, key=lambda version: version.valid_from or BEGINNING):
        history[place_of(version)].append(version)
    declared: dict[Place, Declared] = defaultdict(dict)
    for rule in sorted(rules, key=lambda rule: rule.valid_from or BEGINNING):
        row = _as_version(rule, now)
        declared[place_of(rule)][_date_of(row)] = row
    places = sorted(history.keys() | declared.keys())
    return [version for place in places for version in _revise(history[place], declared[place], now)]


def _revise(stored: list[RuleVersion], rows: Declared, now: datetime) -> list[RuleVersion]:
    timeline = Timeline(stored)
    _put_first_version_at_its_date(timeline, rows, now)
    _move_corrected_dates(timeline, rows, now)
    _add_new_dates(timeline, rows, now)
    planned = {start: version for start, version in timeline.starts().items() if start > now}
    timeline.clear(now + now.resolution)
    _bring_into_force(timeline, rows, now)
    for date, row in rows.items():
        if date > now:
            unchanged = date in planned and _content(planned[date]) == _content(row)
            timeline.add(date, planned[date] if unchanged else row)
    return timeline.versions()


def _put_first_version_at_its_date(timeline: Timeline, rows: Declared, now: datetime) -> None:
    """It reaches back only for want of an earlier version, so it must make room if the file now has one."""
    if first := timeline.changes.get(BEGINNING):
        date = _date_of(first)
        if (date in rows or date > now) and date < (first.valid_to or NEVER):
            timeline.changes[date] = timeline.changes.pop(BEGINNING)


def _move_corrected_dates(timeline: Timeline, rows: Declared, now: datetime) -> None:
    for date, next_date in _new_dates(timeline, rows):
        old_start = _start_before_correction(timeline, rows, date, now)
        moved = timeline.changes.pop(old_start) if old_start else None
        if moved and date <= now:
            timeline.clear(date, next_date)
            timeline.changes[date] = replace(rows[date], rule_version=moved.rule_version)


def _add_new_dates(timeline: Timeline, rows: Declared, now: datetime) -> None:
    """A row with a new date holds from then until the file's next row, whatever was recorded for that time."""
    if BEGINNING in rows and BEGINNING not in timeline.changes:
        timeline.add(BEGINNING, rows[BEGINNING])
    for date, next_date in _new_dates(timeline, rows):
        if date <= now:
            timeline.clear(date, next_date)
            timeline.add(date, rows[date])


def _new_dates(timeline: Timeline, rows: Declared) -> list[tuple[datetime, datetime]]:
    """Each date in the file that has started no version yet, with the date of the file's next row."""
    known = {BEGINNING} | {start for start, version in timeline.starts().items() if start == _date_of(version)}
    return [(date, next_date) for date, next_date in pairwise([*rows, NEVER]) if date not in known]


def _start_before_correction(timeline: Timeline, rows: Declared, date: datetime, now: datetime) -> datetime | None:
    """The start of the version that the row at `date` already is, if only its date has changed."""
    versions = timeline.starts()
    latest_start = {_date_of(version): start for start, version in versions.items()}
    matches = [
        start
        for old_date, start in latest_start.items()
        if old_date not in rows and _content(versions[start]) == _content(rows[date])
    ]
    if not matches:
        return None
    start = max(matches)
    version = versions[start]
    # A row that comes back after a removal or a successor starts a new version, and history stays.
    comes_back = timeline.is_ended_by_removal(start) or any(
        other.recorded_at > version.recorded_at or version.declared_valid_from is None
        for other_start, other in versions.items()
        if start < other_start <= date
    )
    # Moving the first version into the future would open all its past results to later edits.
    unsettles_history = start == min(versions) and start <= now < date
    return None if comes_back or unsettles_history else start


def _bring_into_force(timeline: Timeline, rows: Declared, now: datetime) -> None:
    """From now on, the version in force says what the file's row in force says."""
    current = timeline.in_force(now)
    due = [row for date, row in rows.items() if date <= now]
    if not rows and current:
        timeline.changes[now] = None
    elif due and (current is None or _content(current) != _content(due[-1])):
        timeline.add(now, due[-1])
    elif due and current and due[-1].declared_valid_from is None:
        timeline.changes[timeline.last_change(now)] = replace(current, declared_valid_from=None)


def _date_of(version: RuleVersion) -> datetime:
    return version.declared_valid_from or BEGINNING


def _as_version(rule: Rule, now: datetime) -> RuleVersion:
    """The row as a version, still without the number and the interval that the timeline gives it."""
    return RuleVersion(
        rule_id=rule.rule_id,
        rule_version=0,
        platform=rule.platform,
        pipeline_id=rule.pipeline_id,
        pipeline_name=rule.pipeline_name,
        dataset=rule.dataset,
        expectation_name=rule.expectation_name,
        expectation_action=rule.action,
        data_product=rule.data_product,
        owner_name=rule.owner,
        severity=rule.severity,
        threshold=None if rule.threshold is None else rule.threshold.quantize(_THRESHOLD_STEP),
        column_name=rule.column_name,
        predicate=rule.predicate,
        valid_from=None,
        valid_to=None,
        declared_version=rule.rule_version,
        declared_valid_from=rule.valid_from.astimezone(UTC) if rule.valid_from else None,
        recorded_at=now,
    )
