"""Logic, comparisons, arithmetic and casts."""

from functools import partial

from sqlglot import exp

from dq_platform.rules.dry_run.translation.translator import Handlers, Translator, constant
from dq_platform.rules.dry_run.translation.values import (
    OWN_ERROR,
    TIMES,
    Value,
    as_number,
    cast,
    digits,
    failure,
    unified,
    untranslatable,
)

_BY_ZERO = failure("It divides by zero, which stops the flow with an error. Use try_divide.")
_CAST_TYPES = {
    **{name: name for name in ("TINYINT", "SMALLINT", "BIGINT", "FLOAT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP")},
    **{"INT": "INTEGER", "TEXT": "VARCHAR", "VARCHAR": "VARCHAR", "TIMESTAMPTZ": "TIMESTAMP"},
}


def duckdb_type(type_: exp.DataType) -> str:
    if type_.is_type("decimal"):
        sizes = [int(each.name) for each in type_.expressions] or [10]
        return f"DECIMAL({sizes[0]},{sizes[1] if len(sizes) > 1 else 0})"
    if type_.this.name not in _CAST_TYPES:
        raise untranslatable(f"The type {type_.sql('databricks')}")
    return _CAST_TYPES[type_.this.name]


def _connective(word: str, sql: Translator, node: exp.Connector, *, decisive: str) -> Value:
    parts = [sql.condition(part) for part in node.flatten()]
    whole = f"({f' {word} '.join(parts)})"
    if OWN_ERROR in whole:
        # Spark stops at the first part that decides, so `b <> 0 AND a / b > 1` is safe. DuckDB reorders.
        whole = f"CASE {' '.join(f'WHEN {part} = {decisive} THEN {decisive}' for part in parts)} ELSE {whole} END"
    return Value(whole, "BOOLEAN")


def _equated(values: list[Value]) -> list[str]:
    """`code = 'A1'` shows that a CSV's `code` is text, though the sample may hold only digits."""
    if any(value.kind == "text" for value in values):
        values = [value.written if value.kind in ("integer", "boolean") else value for value in values]
    return [value.sql for value in unified(values)]


def _equality(operator: str, sql: Translator, node: exp.Expr) -> str:
    return f" {operator} ".join(_equated([sql(node.this), sql(node.expression)]))


def _ordering(operator: str, sql: Translator, node: exp.Expr) -> str:
    return _ordered(sql(node.this), operator, sql(node.expression))


def _ordered(left: Value, operator: str, right: Value) -> str:
    return f" {operator} ".join(value.sql for value in unified([left, right]))


def _between(sql: Translator, node: exp.Between) -> str:
    value = sql(node.this)
    return f"{_ordered(value, '>=', sql(node.args['low']))} AND {_ordered(value, '<=', sql(node.args['high']))}"


def _in(sql: Translator, node: exp.In) -> str:
    value, *options = _equated([sql(each) for each in (node.this, *node.expressions)])
    return f"{value} IN ({', '.join(options)})"


def _is(sql: Translator, node: exp.Is) -> str:
    word = "IS NOT" if node.args.get("negate") else "IS"
    if isinstance(node.expression, exp.Null):
        return f"{sql(node.this).written.sql} {word} NULL"
    return f"{sql.condition(node.this)} {word} {sql.condition(node.expression)}"


def _case(sql: Translator, branches: list[exp.Expr], default: exp.Expr | None, subject: exp.Expr | None = None) -> str:
    tests = [sql.condition(subject.eq(branch.this) if subject else branch.this) for branch in branches]
    *results, otherwise = unified([*(sql(branch.args["true"]) for branch in branches), sql(default or exp.null())])
    whens = " ".join(f"WHEN {test} THEN {result.sql}" for test, result in zip(tests, results, strict=True))
    return f"CASE {whens} ELSE {otherwise.sql} END"


def _of_one_type(name: str, sql: Translator, node: exp.Expr) -> str:
    return f"{name}({', '.join(value.sql for value in unified(_arguments(sql, node)))})"


def _coalesce(sql: Translator, node: exp.Coalesce) -> str:
    return f"coalesce({', '.join(_equated(_arguments(sql, node)))})"


def _arguments(sql: Translator, node: exp.Expr) -> list[Value]:
    return [sql(each) for each in node.iter_expressions()]


def _numbers(left: Value, right: Value) -> list[Value]:
    if left.type == right.type == "FLOAT":
        return [left, right]
    return [as_number(value) for value in unified([left, right])]


def _additive(operator: str, sql: Translator, node: exp.Binary) -> str | Value:
    left = sql(node.this)
    if isinstance(node.expression, exp.Interval):
        return _shifted(left, operator, node.expression)
    right = sql(node.expression)
    if left.kind == "date" and right.kind == "integer":
        return f"{left.sql} {operator} {cast(right, 'INTEGER').sql}"
    if TIMES & {left.kind, right.kind}:
        raise untranslatable("Arithmetic on two times (datediff works)")
    return f" {operator} ".join(value.sql for value in _numbers(left, right))


def _shifted(time: Value, operator: str, interval: exp.Interval) -> str:
    count, unit = constant(interval.this, "An interval"), interval.text("unit").upper().removesuffix("S")
    is_days = unit in ("YEAR", "MONTH", "WEEK", "DAY")
    is_known = is_days or unit in ("HOUR", "MINUTE", "SECOND")
    if time.kind not in {*TIMES, "null"} or not is_known or not count.removeprefix("-").isdigit():
        raise untranslatable(f"`{interval.sql('databricks')}` on {time.kind}")
    shifted = f"{cast(time, 'TIMESTAMP').sql} {operator} INTERVAL ({count}) {unit}"
    return f"CAST({shifted} AS DATE)" if time.kind == "date" and is_days else shifted


def _division(operator: str, sql: Translator, node: exp.Binary, *, by_zero: str = _BY_ZERO) -> str:
    left, right = _numbers(sql(node.this), sql(node.expression))
    kinds, result = {left.kind, right.kind}, f"{left.sql} {operator} {right.sql}"
    if operator == "//" and kinds != {"integer"}:
        raise untranslatable("div on fractions")
    if operator == "/" and "decimal" in kinds:
        # Spark's quotient is a decimal, so 0.3 / 3 is 0.1. DuckDB's is a double, good for 15 digits.
        result = f"CAST(printf('%.15g', {result}) AS DECIMAL(38,{_quotient_scale(left, right)}))"
    elif operator == "/":
        result = f"CAST({left.sql} AS DOUBLE) / {right.sql}"
    return f"CASE WHEN {left.sql} IS NULL THEN NULL WHEN {right.sql} = 0 THEN {by_zero} ELSE {result} END"


def _quotient_scale(left: Value, right: Value) -> int:
    (left_precision, left_scale), (right_precision, right_scale) = digits(left), digits(right)
    whole_digits = left_precision - left_scale + right_scale
    return max(6, min(left_scale + right_precision + 1, 38 - whole_digits, 18))


def _round(sql: Translator, node: exp.Round) -> str:
    value = as_number(sql(node.this))
    places = int(constant(node.args.get("decimals") or exp.convert(0), "A number of digits"))
    if value.kind != "float":
        return f"round({value.sql}, {places})"
    exact = cast(value, "DECIMAL(38,18)", lenient=True).sql
    return f"coalesce(CAST(CAST(round({exact}, {places}) AS VARCHAR) AS {value.type}), {value.sql})"


def _whole(name: str, sql: Translator, node: exp.Func) -> str | Value:
    if len(list(node.iter_expressions())) > 1:
        raise untranslatable(f"{name} with a scale")
    value = as_number(sql(node.this))
    return value if value.kind == "integer" else cast(sql.typed(f"{name}({value.sql})"), "BIGINT")


def _cast(sql: Translator, node: exp.Cast) -> Value:
    return cast(sql(node.this).written, duckdb_type(node.to), lenient=isinstance(node, exp.TryCast))


OPERATORS: Handlers = {
    exp.And: partial(_connective, "AND", decisive="false"),
    exp.Or: partial(_connective, "OR", decisive="true"),
    exp.Not: lambda sql, node: f"NOT {sql.condition(node.this)}",
    exp.EQ: partial(_equality, "="),
    exp.NEQ: partial(_equality, "<>"),
    exp.NullSafeEQ: partial(_equality, "IS NOT DISTINCT FROM"),
    exp.NullSafeNEQ: partial(_equality, "IS DISTINCT FROM"),
    exp.GT: partial(_ordering, ">"),
    exp.GTE: partial(_ordering, ">="),
    exp.LT: partial(_ordering, "<"),
    exp.LTE: partial(_ordering, "<="),
    exp.Between: _between,
    exp.In: _in,
    exp.Is: _is,
    "isnull": lambda sql, node: sql(node.expressions[0].is_(exp.null())),
    "isnotnull": lambda sql, node: f"NOT {sql(node.expressions[0].is_(exp.null())).sql}",
    exp.IsNan: lambda sql, node: f"coalesce(isnan({cast(as_number(sql(node.this)), 'DOUBLE').sql}), false)",
    exp.Case: lambda sql, node: _case(sql, node.args["ifs"], node.args.get("default"), node.this),
    exp.If: lambda sql, node: _case(sql, [node], node.args.get("false")),
    exp.Coalesce: _coalesce,
    exp.Nullif: lambda sql, node: (
        f"CASE WHEN {sql(node.this.eq(node.expression)).sql} THEN NULL ELSE {sql(node.this).sql} END"
    ),
    exp.Least: partial(_of_one_type, "least"),
    exp.Greatest: partial(_of_one_type, "greatest"),
    exp.Neg: lambda sql, node: f"- {as_number(sql(node.this)).sql}",
    exp.Add: partial(_additive, "+"),
    exp.Sub: partial(_additive, "-"),
    exp.Mul: lambda sql, node: " * ".join(value.sql for value in _numbers(sql(node.this), sql(node.expression))),
    exp.Div: partial(_division, "/"),
    exp.SafeDivide: partial(_division, "/", by_zero="NULL"),
    exp.IntDiv: partial(_division, "//"),
    exp.Mod: partial(_division, "%"),
    exp.Abs: lambda sql, node: f"abs({as_number(sql(node.this)).sql})",
    exp.Round: _round,
    exp.Floor: partial(_whole, "floor"),
    exp.Ceil: partial(_whole, "ceil"),
    exp.Cast: _cast,
    exp.TryCast: _cast,
}
