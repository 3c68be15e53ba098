"""Turns a file's `scope`, `follows` and `looks_back` into queries that recompute only what has become stale."""

import re
from collections.abc import Mapping
from functools import lru_cache

from sqlglot import exp

from dq_platform.catalog.parsing import parse_query, tables_in
from dq_platform.catalog.table import Follow, Table
from dq_platform.engines.engine import NARROWED_BY, STALE_SCOPES, Stale, changes_of
from dq_platform.errors import WarehouseError

_STALE = f"SELECT scope FROM {STALE_SCOPES}"


def stale_scopes(table: Table, changed_since: Mapping[str, str]) -> Stale | None:
    """The scopes that the changed inputs reach, or None if one of them can reach any row."""
    selects: dict[str, None] = {}
    for reference, follow in _references(table, table.query):
        if reference.name not in changed_since:
            continue
        if not follow:
            return None
        changed = f"SELECT {follow.column} AS scope FROM {changes_of(reference.name)} WHERE {follow.column} IS NOT NULL"
        if follow.own_column != table.scope:
            changed = f"SELECT {table.scope} AS scope FROM {table.name} WHERE {follow.own_column} IN ({changed})"
        selects[changed] = None
    scopes = f"SELECT DISTINCT scope FROM ({' UNION ALL '.join(selects)})"
    return Stale(parse_query(_widened(table, scopes, _days_back(table))), changed_since)


@lru_cache(maxsize=256)
def narrowed(table: Table) -> exp.Query:
    """The table's query, with each input that is followed by scope cut down to what the stale scopes need."""
    query, days_back = table.query.copy(), _days_back(table)
    needed = _widened(table, _STALE, -days_back)
    for reference, follow in _references(table, query):
        if follow and follow.own_column == table.scope:
            is_needed = f"{follow.column} IN ({needed})"
            rows = parse_query(f"SELECT * FROM {reference.name} WHERE {is_needed}")
            rows.args["from_"].this.meta[NARROWED_BY] = is_needed
            reference.replace(rows.subquery(reference.alias_or_name, copy=False))
    if not days_back:
        return query
    # The earlier days were read without their own history, so their rows are wrong.
    return exp.select("*").from_(query.subquery("all_days", copy=False)).where(f"{table.scope} IN ({_STALE})")


def _days_back(table: Table) -> int:
    if "looks_back" not in table.header:
        return 0
    days = re.fullmatch(r"\s*(\d{1,4})(?: days?)?\s*", table.header["looks_back"])
    if not days or _scope_type(table) not in ("DATE", "TIMESTAMP"):
        raise WarehouseError(f"looks_back in {table.name}.sql needs a number of days, and a DATE or TIMESTAMP scope.")
    return int(days[1])


def _scope_type(table: Table) -> str | None:
    return next((column.type for column in table.columns if column.name == table.scope), None)


def _widened(table: Table, scopes: str, days: int) -> str:
    """Each scope, and the same time of day on so many days after it, or before it if they are negative."""
    if not days:
        return scopes
    first, last = min(days, 0), max(days, 0)
    moved = "timestamp_millis(unix_millis(CAST(scope AS TIMESTAMP)) + CAST(step AS BIGINT) * 86400000)"
    return (
        f"SELECT DISTINCT CAST({moved} AS {_scope_type(table)}) AS scope FROM ({scopes}) AS scopes "
        f"CROSS JOIN (SELECT explode(sequence({first}, {last})) AS step) AS steps"
    )


def _references(table: Table, query: exp.Query) -> list[tuple[exp.Table, Follow | None]]:
    follows = {follow.source: follow for follow in table.follows}
    references = tables_in(query)
    if unknown := follows.keys() - {name for reference in references for name in (reference.name, reference.alias)}:
        raise WarehouseError(f"{table.name}.sql follows {', '.join(sorted(unknown))}, which it does not read.")
    return [(reference, follows.get(reference.alias) or follows.get(reference.name)) for reference in references]
