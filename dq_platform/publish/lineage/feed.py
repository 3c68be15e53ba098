"""Decides which runs and results are reported. Dagster stores about a hundred events a second, and drops no repeat."""

import hashlib
import time
from collections.abc import Iterable

import msgspec

from dq_platform.publish.lineage.model import Feed, HealthReport, Report, RunReport, Shape, StatusReport

# Past this backlog, as when the daemon was off, only the latest report of each asset and check is kept.
MOST_PENDING = 20_000


def extended(feed: Feed, reports: Iterable[Report], known: Shape, reported_up_to: int) -> Feed:
    """Adds what is new. Of an asset that was not known before, that is its latest run only."""
    by_digest = {_digest(report): report for report in sorted(reports, key=_order)}
    new = [
        report
        for digest, report in by_digest.items()
        if digest not in feed.seen and (_is_latest(report) or (feed.seen and report.asset_id in known.assets))
    ]
    # Numbered by the clock, so that a lost feed never starts below what has been reported.
    first = max(time.time_ns() // 1000, *(number + 1 for number in (reported_up_to, *feed.pending)))
    pending = {number: report for number, report in feed.pending.items() if number > reported_up_to}
    pending |= dict(enumerate(new, first))
    if len(pending) > MOST_PENDING:
        latest = {(r.asset_id, type(r), getattr(r, "expectation_name", None)): n for n, r in pending.items()}
        pending = {number: pending[number] for number in sorted(latest.values())}
    return Feed(pending, set(by_digest))


def _order(report: Report) -> float:
    """Verdicts come first, so that no backlog of runs holds them up."""
    return 0 if isinstance(report, StatusReport) else report.at.timestamp()


def _is_latest(report: Report) -> bool:
    return not isinstance(report, RunReport) or report.is_latest


def _digest(report: Report) -> str:
    if isinstance(report, HealthReport | StatusReport):
        return hashlib.blake2b(msgspec.json.encode(report), digest_size=8).hexdigest()
    # A repaired run ends a second time, which is news.
    identity = (
        report.asset_id,
        getattr(report, "expectation_name", None),
        report.run_id,
        report.at.timestamp(),
        report.status,
    )
    return hashlib.blake2b(repr(identity).encode(), digest_size=8).hexdigest()
