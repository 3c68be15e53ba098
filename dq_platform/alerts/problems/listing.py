"""Lists problems: each leader, with its consequences folded beneath."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from dq_platform.alerts.incidents.incident import OPEN, PROBLEM
from dq_platform.formats.globs import like_pattern
from dq_platform.formats.rendering import printable

if TYPE_CHECKING:
    import pyarrow as pa

    from dq_platform.engines.warehouse import Row, Warehouse

MOST_PROBLEMS, MOST_CONSEQUENCES = 100, 5
_MEMBERS = f"""
    WITH shown AS (SELECT * FROM dq_incidents WHERE :is_all OR ({OPEN} AND NOT is_noise)),
    wanted AS (
      SELECT {PROBLEM} AS problem FROM shown
      WHERE lower(coalesce(owner_name, '')) LIKE :owner ESCAPE '!'
        AND lower(coalesce(environment, '')) LIKE :environment ESCAPE '!'
        AND '.' || lower(coalesce(table_name, '')) LIKE '%.' || :table ESCAPE '!'
        AND coalesce(resolved_at >= :since, true) AND first_detected_at < :until
    )
    SELECT incident_id, status, severity, owner_name, first_detected_at, kind, subject, evidence, closed_as,
      environment, table_name, caused_by
    FROM dq_incidents
    WHERE {PROBLEM} IN (SELECT problem FROM wanted)
      AND (caused_by IS NULL OR incident_id IN (SELECT incident_id FROM shown))
    ORDER BY severity_rank(severity) DESC, first_detected_at DESC, subject, incident_id"""


def members(
    warehouse: Warehouse,
    *,
    is_all: bool,
    owner: str,
    environment: str,
    table: str,
    since: datetime = datetime(1970, 1, 1, tzinfo=UTC),
    until: datetime = datetime(9000, 1, 1, tzinfo=UTC),
) -> pa.Table:
    """The incidents of the problems in which one matches. A closed leader is listed while a consequence is open."""
    patterns = {"owner": like_pattern(owner), "environment": like_pattern(environment), "table": like_pattern(table)}
    return warehouse.query(_MEMBERS, is_all=is_all, since=since, until=until, **patterns)


def folded(incidents: list[Row]) -> list[Row]:
    leaders: dict[str, Row] = {
        row["incident_id"]: row | {"consequences": []} for row in incidents if not row["caused_by"]
    }
    for row in incidents:
        if row["caused_by"]:
            leaders[row["caused_by"]]["consequences"].append(row)
    return list(leaders.values())


def lines(problems: list[Row], width: int, zone: ZoneInfo) -> Iterator[str]:
    for line in _lines(problems, zone):
        text = printable(line)
        yield text if len(text) <= width else text[: max(width - 3, 1)] + "..."


def _lines(problems: list[Row], zone: ZoneInfo) -> Iterator[str]:
    for leader in problems[:MOST_PROBLEMS]:
        since = f"since {leader['first_detected_at'].astimezone(zone):%Y-%m-%d %H:%M}"
        facts = (leader["incident_id"], leader["severity"], _state(leader), since, leader["environment"])
        yield "  ".join(filter(None, (*facts, leader["owner_name"])))
        yield f"  {leader['kind']}: {leader['subject']}"
        yield f"  {leader['evidence']}"
        for one in leader["consequences"][:MOST_CONSEQUENCES]:
            yield f"    + {one['incident_id']}  {_state(one)}  {one['kind']}: {one['table_name'] or one['subject']}"
        if rest := leader["consequences"][MOST_CONSEQUENCES:]:
            yield f"    + {len(rest):,} more: dq-platform incidents show {leader['incident_id']}"
        yield ""
    count = "1 problem" if len(problems) == 1 else f"{len(problems):,} problems"
    yield count + (
        f"; the first {MOST_PROBLEMS} are shown. --format csv gives all." if problems[MOST_PROBLEMS:] else "."
    )


def _state(incident: Row) -> str:
    return str(incident["closed_as"] or incident["status"])
