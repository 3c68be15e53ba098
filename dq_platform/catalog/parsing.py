"""Parses Databricks SQL, and words its faults for the user."""

from collections.abc import Callable
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from dq_platform.catalog.cache import cached
from dq_platform.catalog.header import Column
from dq_platform.errors import WarehouseError

# In the `meta` of a name that stands for a CTE. It stays right when the query is put inside another.
_IS_CTE = "is_cte"


@dataclass(frozen=True)
class LazyQuery:
    """A query that is built only if an engine has no translation of it. `facts` alone must decide what is built."""

    facts: object
    build: Callable[[], exp.Query]


type Query = exp.Query | LazyQuery


@dataclass(frozen=True)
class Outline:
    """What a statement reads and gives."""

    # The name and the alias of each reference to a table or a view.
    references: list[tuple[str, str]]
    # Only those of a CREATE TABLE have a type and a description.
    columns: list[Column]


def tree_of(query: Query) -> exp.Query:
    return query.build() if isinstance(query, LazyQuery) else query


def outline(text: str, name: str = "The query") -> Outline:
    def read() -> Outline:
        statement = parse(text, name)
        if isinstance(statement, exp.Query):
            references = [(table.name.lower(), table.alias.lower()) for table in tables_in(statement)]
            return Outline(references, [Column(column, "", "") for column in statement.named_selects])
        return Outline([], [*map(_declared_column, statement.this.expressions)])

    return cached(Outline, text, read)


def parse(text: str, name: str = "The query") -> exp.Expr:
    try:
        statements = [statement for statement in sqlglot.parse(text, "databricks") if statement]
    except sqlglot.ParseError as error:
        [first, *_] = error.errors or [{}]
        raise WarehouseError(
            f"{name} is not valid SQL near `{first.get('highlight')}`, line {first.get('line')}."
        ) from None
    except sqlglot.TokenError:
        raise WarehouseError(f"{name} is not valid SQL: a quote or a comment is not closed.") from None
    except RecursionError:
        raise WarehouseError(f"{name} is nested too deeply.") from None
    statements = [statement for statement in statements if not isinstance(statement, exp.Semicolon)]
    if len(statements) != 1:
        raise WarehouseError(f"{name} must hold exactly one statement.")
    _mark_ctes(statements[0])
    return statements[0]


def parse_query(text: str, name: str = "The query") -> exp.Query:
    query = parse(text, name)
    if not isinstance(query, exp.Query):
        raise WarehouseError("Only a SELECT can be run: dq_platform alone writes its tables.")
    return query


def tables_in(query: exp.Expr) -> list[exp.Table]:
    """The references to tables and views: not to the query's own CTEs, nor to table functions."""
    return [table for table in query.find_all(exp.Table) if table.name and _IS_CTE not in table.meta]


def _declared_column(definition: exp.ColumnDef) -> Column:
    comment = "".join(constraint.kind.name for constraint in definition.constraints)
    return Column(definition.name, definition.args["kind"].sql("databricks"), comment)


def _mark_ctes(statement: exp.Expr) -> None:
    for scope in traverse_scope(statement) if statement.find(exp.CTE) else []:
        visible = {name.lower() for name in scope.cte_sources}
        for table in scope.tables:
            if table.name.lower() in visible and not table.db:
                table.meta[_IS_CTE] = True
