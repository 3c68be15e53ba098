"""The SQL functions that files in sql/ share. They are written out in place, so no engine needs them installed."""

from functools import cache
from pathlib import Path

from sqlglot import exp

from dq_platform.catalog.parsing import parse
from dq_platform.errors import WarehouseError

_PACKAGE = Path(__file__).parents[1]
# A checkout has sql/ beside the package, and the wheel has it inside.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


def inline_functions(query: exp.Query) -> exp.Query:
    """Changes the query itself, and returns it."""
    # Deepest first, so that a call's arguments are written out before they are copied into its body.
    for call in reversed(list(query.find_all(exp.Anonymous))):
        if function := _function(call.name.lower()):
            names, body = function
            if len(names) != len(call.expressions):
                raise WarehouseError(f"The function {call.name} takes ({', '.join(names)}).")
            arguments = dict(zip(names, call.expressions, strict=True))
            inlined = exp.paren(body)
            for column in list(inlined.find_all(exp.Column)):
                if not column.table and column.name in arguments:
                    argument = arguments[column.name].copy()
                    column.replace(exp.paren(argument, copy=False) if isinstance(argument, exp.Binary) else argument)
            call.replace(inlined)
    return query


@cache
def function_texts() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(SQL_FOLDER.glob("functions/*.sql"))}


@cache
def _function(name: str) -> tuple[list[str], exp.Expr] | None:
    if name not in function_texts():
        return None
    definition = parse(function_texts()[name], name)
    [body] = inline_functions(exp.select(definition.expression.this)).selects
    return [parameter.name for parameter in definition.this.expressions], body
