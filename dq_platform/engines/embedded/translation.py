"""A query as DuckDB's SQL, with a gap for each table."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from dq_platform.catalog.cache import cached
from dq_platform.catalog.dialect import to_duckdb
from dq_platform.catalog.parsing import LazyQuery, Query, parse_query, tables_in, tree_of
from dq_platform.catalog.scopes import NARROWED_BY
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Parameters

# No SQL holds this character. A gap is its number between two of them.
_MARK = "\0"


@dataclass(frozen=True)
class Translation:
    text: str
    # For each gap: the table, and the condition that every row which the query needs of it meets.
    gaps: list[tuple[str, str | None]]

    def sql(self, relation: Callable[[str, str | None], str]) -> str:
        pieces = self.text.split(_MARK)
        # As a subquery, a table has none of DuckDB's hidden columns, such as `filename`.
        pieces[1::2] = (f"(FROM {relation(*self.gaps[int(number)])})" for number in pieces[1::2])
        return "".join(pieces)


def translate(query: Query, parameters: Parameters, tables: frozenset[str]) -> Translation:
    if isinstance(query, LazyQuery):
        facts = query.facts, parameters, sorted(tables)
        return cached(Translation, facts, lambda: translate(tree_of(query), parameters, tables))
    tree, gaps = query.copy(), list[tuple[str, str | None]]()
    for reference in tables_in(tree):
        if (name := reference.name.lower()) in tables:
            _name_columns_around(reference)
            reference.set("alias", reference.args.get("alias") or exp.TableAlias(this=reference.this))
            reference.set("this", exp.Var(this=f"{_MARK}{len(gaps)}{_MARK}"))
            condition = reference.meta.get(NARROWED_BY)
            gaps.append((name, condition and to_duckdb(parse_query(f"SELECT {condition}").selects[0])))
    text = to_duckdb(tree, parameters, copy=False)
    if text.count(_MARK) != 2 * len(gaps):
        raise WarehouseError("The query holds a null character.")
    return Translation(text, gaps)


def _name_columns_around(reference: exp.Table) -> None:
    """DuckDB would name a subquery without an alias after its SQL, which is about to list files."""
    node: exp.Expr = reference
    while parent := node.parent:
        if isinstance(parent, exp.Select) and node.arg_key == "expressions" and not node.alias:
            name, slot = exp.to_identifier(node.sql("databricks"), quoted=True), node.replace(exp.null())
            slot.replace(exp.Alias(this=node, alias=name))
        node = parent
