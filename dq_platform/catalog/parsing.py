"""Parses Databricks SQL, and words its faults for the user."""

import sqlglot
from sqlglot import exp

from dq_platform.errors import WarehouseError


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
    return statements[0]


def parse_query(text: str, name: str = "The query") -> exp.Query:
    query = parse(text, name)
    if not isinstance(query, exp.Query):
        raise WarehouseError("Only a SELECT can be run: dq_platform alone writes its tables.")
    return query


def tables_in(query: exp.Expr) -> list[exp.Table]:
    """The references to stored tables: not to the query's own CTEs, nor to table functions."""
    own = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    return [table for table in query.find_all(exp.Table) if table.name and table.name.lower() not in own]
