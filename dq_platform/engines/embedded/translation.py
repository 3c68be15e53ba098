"""A query as DuckDB's SQL, with a gap for each table. It is kept, since translating is slow."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from sqlglot import exp

from dq_platform.catalog.dialect import to_duckdb
from dq_platform.catalog.parsing import tables_in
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


@dataclass(frozen=True)
class _Request:
    # By identity, since SQLGlot takes queries for equal that differ in the letter case of a JSON path.
    query_id: int
    arguments: str
    tables: frozenset[str]
    query: exp.Query = field(compare=False)
    parameters: Parameters = field(compare=False)


def translate(query: exp.Query, parameters: Parameters, tables: frozenset[str]) -> Translation:
    return _translate(_Request(id(query), repr(parameters), tables, query, parameters))


@lru_cache(maxsize=1024)
def _translate(request: _Request) -> Translation:
    query, gaps = request.query.copy(), list[tuple[str, str | None]]()
    for reference in tables_in(query):
        if (name := reference.name.lower()) in request.tables:
            _name_columns_around(reference)
            reference.set("alias", reference.args.get("alias") or exp.TableAlias(this=reference.this))
            reference.set("this", exp.Var(this=f"{_MARK}{len(gaps)}{_MARK}"))
            gaps.append((name, reference.meta.get(NARROWED_BY)))
    text = to_duckdb(query, request.parameters, copy=False)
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
