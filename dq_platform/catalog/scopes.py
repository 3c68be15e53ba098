"""Turns a file's `scope`, `follows` and `looks_back` into queries that recompute only what has become stale."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from sqlglot import exp

from dq_platform.catalog.catalog import Catalog, in_place_of
from dq_platform.catalog.parsing import LazyQuery, Query, outline, parse_query, tables_in
from dq_platform.catalog.table import Follow, Table
from dq_platform.errors import WarehouseError

STALE_SCOPES = "stale_scopes"
# In the `meta` of a reference to a table: a condition, as SQL, that every row which the query needs of it meets.
NARROWED_BY = "narrowed_by"
_STALE = f"SELECT scope FROM {STALE_SCOPES}"


@dataclass(frozen=True)
class Stale:
    """The scopes to recompute: a query with the one column `scope`, which others read as `stale_scopes`."""

    query: Query
    # For each table whose changes the query reads, the version that they are counted from.
    since: Mapping[str, str]
    # Whether they are just the scopes of those tables' changed rows, and all of them texts.
    are_inherited: bool = False


def changes_of(table_name: str) -> str:
    """The name under which a `Stale` query reads a table's new, changed and vanished rows."""
    return f"changes_of_{table_name}"


def increment(catalog: Catalog, table: Table, changed: Mapping[str, str]) -> tuple[Query, Stale] | None:
    """A query for the rows of the stale scopes, and those scopes. None if a changed input can reach any row.

    `changed` holds the version of each changed input that the table has last consumed.
    """
    if table is catalog.gathering:
        return _increment_of_parts(catalog, changed)
    if not table.scope or not (scopes := _stale_scopes(catalog, table, changed)):
        return None
    # The earlier days are read without their own history, so their rows are wrong. Engines keep only the stale ones.
    needed = _widened(table, _STALE, -days_back(table))
    rows = catalog.lazy(("increment", table.name), partial(_narrowed, catalog, table, needed))
    followed = [(catalog[name], follow) for name, follow in _reads(catalog, table) if follow and name in changed]
    are_inherited = _scope_type(table) == "STRING" and all(
        (follow.column, follow.own_column, _scope_type(source)) == (source.scope, table.scope, "STRING")
        for source, follow in followed
    )
    return rows, Stale(_lazy(_widened(table, scopes, days_back(table))), changed, are_inherited)


def _increment_of_parts(catalog: Catalog, changed: Mapping[str, str]) -> tuple[Query, Stale] | None:
    """A kind whose inputs are the same is left out. One without a scope has all its rows in one."""
    parts = [part for part in catalog.parts if any(table.name in changed for table in catalog.stored_inputs(part))]
    selects, followed = [], set[str]()
    for part in parts:
        scopes = _stale_scopes(catalog, part, changed) if part.scope else "SELECT '' AS scope"
        if not scopes:
            return None
        selects.append(f"SELECT '{part.name}/' || scope AS scope FROM ({scopes})")
        followed.update(name for name, follow in _reads(catalog, part) if follow)
    since = {name: version for name, version in changed.items() if name in followed}
    rows = catalog.lazy(("parts", [part.name for part in parts]), partial(_for_stale_parts, catalog, parts))
    return rows, Stale(_lazy(" UNION ALL ".join(selects)), since)


def _lazy(sql: str) -> LazyQuery:
    return LazyQuery(sql, partial(parse_query, sql))


def _for_stale_parts(catalog: Catalog, parts: list[Table]) -> exp.Query:
    queries = []
    for part in parts:
        prefix = f"{part.name}/"
        own = f"SELECT substring(scope, {len(prefix) + 1}) FROM {STALE_SCOPES} WHERE startswith(scope, '{prefix}')"
        queries.append(_narrowed(catalog, part, own))
    return exp.union(*queries, distinct=False, copy=False) if queries[1:] else queries[0]


def _stale_scopes(catalog: Catalog, table: Table, changed: Mapping[str, str]) -> str | None:
    selects: dict[str, None] = {}
    for name, follow in _reads(catalog, table):
        if name not in changed:
            continue
        if not follow:
            return None
        select = f"SELECT {follow.column} AS scope FROM {changes_of(name)} WHERE {follow.column} IS NOT NULL"
        if follow.own_column != table.scope:
            select = f"SELECT {table.scope} AS scope FROM {table.name} WHERE {follow.own_column} IN ({select})"
        selects[select] = None
    return f"SELECT DISTINCT scope FROM ({' UNION ALL '.join(selects)})"


def _reads(catalog: Catalog, table: Table) -> Iterator[tuple[str, Follow | None]]:
    """Each stored table that it reads, and how it follows that. Through a view, it can follow only the view's scope."""
    for read, follow in references(table):
        source = catalog[read]
        if not source.is_view:
            yield source.name, follow
            continue
        for name, inner in _reads(catalog, source):
            if follow and inner and follow.column == source.scope == inner.own_column:
                yield name, Follow(name, inner.column, follow.own_column)
            else:
                yield name, None


def _narrowed(catalog: Catalog, table: Table, needed: str) -> exp.Query:
    """The table's query, with each input that is followed by scope cut down to the scopes that `needed` selects."""
    query = table.query.copy()
    for reference in tables_in(query):
        follow = _follow(table, reference.name.lower(), reference.alias.lower())
        if not follow or follow.own_column != table.scope:
            continue
        source = catalog[reference.name.lower()]
        if source.is_view and follow.column == source.scope:
            reference.replace(in_place_of(reference, source, _narrowed(catalog, source, needed)))
        else:
            is_needed = f"{follow.column} IN ({needed})"
            rows = parse_query(f"SELECT * FROM {source.name} WHERE {is_needed}")
            rows.args["from_"].this.meta[NARROWED_BY] = is_needed
            reference.replace(rows.subquery(reference.alias_or_name, copy=False))
    return catalog.with_views(query)


def days_back(table: Table) -> int:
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


def references(table: Table) -> list[tuple[str, Follow | None]]:
    """Each table or view in the query, and how the table follows it."""
    named = outline(table.statement).references
    if unknown := {follow.source for follow in table.follows}.difference(*named):
        raise WarehouseError(f"{table.name}.sql follows {', '.join(sorted(unknown))}, which it does not read.")
    return [(name, _follow(table, name, alias)) for name, alias in named]


def _follow(table: Table, name: str, alias: str) -> Follow | None:
    follows = {follow.source: follow for follow in table.follows}
    return follows.get(alias) or follows.get(name)
