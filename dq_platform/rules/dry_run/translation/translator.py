"""Walks a predicate, and keeps track of each part's type."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

import duckdb
from sqlglot import exp

from dq_platform.formats.duck import quoted
from dq_platform.rules.dry_run.translation.values import Value, as_condition, untranslatable
from dq_platform.rules.predicate import Refused

# Gives a node's SQL, or a `Value` where it knows the type.
Handler = Callable[["Translator", Any], "str | Value"]
# By the node's class, or by its name for a function that SQLGlot leaves unparsed.
Handlers = dict[type[exp.Expr] | str, Handler]


class Translator:
    def __init__(self, rows: duckdb.DuckDBPyRelation, columns: Mapping[str, Value], handlers: Handlers) -> None:
        self._rows, self._columns, self._handlers = rows, columns, handlers

    def condition(self, node: exp.Expr) -> str:
        return as_condition(self(node))

    def __call__(self, node: exp.Expr) -> Value:
        match node:
            case exp.Paren():
                return self(node.this)
            case exp.Column():
                return self._column(*(part.name for part in node.parts))
            case exp.Null():
                return Value("NULL", "NULL")
            case exp.Boolean():
                return Value(node.sql(), "BOOLEAN")
            case exp.RawString() | exp.Literal() if not node.is_number:
                return Value(quoted(node.name), "VARCHAR")
            case exp.Literal():
                return self.typed(node.name)
        name = node.name.lower() if isinstance(node, exp.Anonymous) else None
        if not (handler := self._handlers.get(name or type(node))):
            raise untranslatable(f"`{node.sql('databricks')}`")
        result = handler(self, node)
        return result if isinstance(result, Value) else self.typed(f"({result})")

    def typed(self, sql: str) -> Value:
        type_ = str(self._rows.select(sql).types[0]).strip('"')
        if type_.startswith("TIMESTAMP") and type_ != "TIMESTAMP":
            return Value(f"CAST({sql} AS TIMESTAMP)", "TIMESTAMP")
        if type_.startswith("ENUM"):
            return Value(f"CAST({sql} AS VARCHAR)", "VARCHAR")
        if type_.endswith(("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT")):
            return Value(f"CAST({sql} AS BIGINT)", "BIGINT")
        return Value(sql, type_)

    def _column(self, name: str, *fields: str) -> Value:
        if not (value := self._columns.get(name.lower())):
            likely = get_close_matches(name.lower(), self._columns, n=1)
            raise Refused(f"The source has no column {name}" + (f"; did you mean {likely[0]}?" if likely else "."))
        for field in fields:
            value = self.typed(f"struct_extract({value.sql}, {quoted(field)})")
        return value if value.type else self.typed(value.sql)


def constant(node: exp.Expr | None, what: str) -> str:
    if not isinstance(node, exp.Literal | exp.RawString):
        raise untranslatable(f"{what} that is not a constant")
    return node.name
