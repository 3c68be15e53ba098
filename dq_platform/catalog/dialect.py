"""Every difference between Databricks SQL and DuckDB that SQLGlot does not bridge by itself."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from sqlglot import Dialect, exp

from dq_platform.catalog.header import Column
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Parameters


def to_duckdb(query: exp.Expr, parameters: Parameters | None = None, *, copy: bool = True) -> str:
    query = query.copy() if copy else query
    # Children first, because a rewrite may copy them.
    for node in reversed(list(query.walk())):
        if isinstance(node, exp.Placeholder):
            # As constants, DuckDB can drop the branches that a setting switches off.
            node.replace(_literal(node.name, parameters or {}))
        elif rewrite := _REWRITES.get(type(node)):
            slot = node.replace(exp.null())
            slot.replace(rewrite(node))
    return query.sql("duckdb", copy=False, comments=False, identify=True)


def to_databricks(query: exp.Expr, *, pretty: bool = False) -> str:
    """Outside parentheses, SQLGlot would move nested CTEs to the top, where their names clash or hide a table."""
    return exp.paren(query).sql("databricks", copy=False, comments=False, pretty=pretty)[1:-1].strip()


@cache
def duckdb_type(databricks_type: str) -> str:
    return _data_type(databricks_type).sql("duckdb", identify=True)


def duckdb_casts(columns: Iterable[Column], of: str = '"{}"') -> str:
    """A select list that gives each column its declared type. `of` is what is cast, with `{}` for the name."""
    return ", ".join(f'CAST({of.format(c.name)} AS {duckdb_type(c.type)}) AS "{c.name}"' for c in columns)


def _data_type(text: str) -> exp.DataType:
    return exp.DataType.build(text, dialect="databricks")


def _literal(name: str, parameters: Parameters) -> exp.Expr:
    if name not in parameters:
        raise WarehouseError(f"The SQL uses the parameter :{name}, which has no value.")
    return exp.convert(parameters[name])


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _json_structure(type_: exp.DataType) -> Any:
    if type_.is_type("struct"):
        return {field.name: _json_structure(field.args["kind"]) for field in type_.expressions}
    if type_.is_type("array"):
        return [_json_structure(type_.expressions[0])]
    return type_.sql("duckdb", identify=True)


@cache
def _json_schema(ddl: str) -> str:
    is_field_list = not re.match(r"\s*(STRUCT|ARRAY|MAP)\s*<", ddl, re.IGNORECASE)
    return json.dumps(_json_structure(_data_type(f"STRUCT<{ddl}>" if is_field_list else ddl)))


def _from_json(node: exp.FromJson) -> exp.Expr:
    # Spark gives NULL for text that is not JSON; DuckDB raises.
    return _call("try", _call("from_json", node.this, exp.Literal.string(_json_schema(node.expression.name))))


def _unknown_function(node: exp.Anonymous) -> exp.Expr:
    match node.name.lower(), node.expressions:
        case "format_number", [number, decimals]:
            return _call("format", exp.Literal.string(f"{{:,.{decimals.name}f}}"), exp.cast(number, "double"))
        case "timestamp_millis", [millis]:
            return _call("make_timestamptz", exp.paren(millis) * 1000)
        case "weekday", [day]:
            return exp.paren(_call("isodow", day) - 1)
    return node


def _regexp_replace(node: exp.RegexpReplace) -> exp.Expr:
    if (replacement := node.args.get("replacement")) and replacement.is_string:
        node.set("replacement", exp.Literal.string(re.sub(r"\$(\d)", r"\\\1", replacement.name)))
    return node


def _substring_index(node: exp.SubstringIndex) -> exp.Expr:
    delimiter, count = node.args["delimiter"], int(node.args["count"].to_py())
    if count == -1:
        return _call("split_part", node.this, delimiter, exp.convert(-1))
    start, end = (1, count) if count >= 0 else (count, -1)
    parts = _call("list_slice", _call("string_split", node.this, delimiter), exp.convert(start), exp.convert(end))
    return _call("array_to_string", parts, delimiter.copy())


def _unix_timestamp(node: exp.StrToUnix) -> exp.Expr:
    """Spark takes a timestamp, a date or a text. Only a text has a format, and only DuckDB knows the type."""
    moment, pattern = node.this, node.args.get("format") or exp.convert("yyyy-MM-dd HH:mm:ss")
    if not pattern.is_string:
        raise WarehouseError("The format of unix_timestamp must be a text in quotes.")
    # SQLGlot has translated the format, except for to_unix_timestamp.
    translated = pattern if "%" in pattern.name else Dialect.get_or_raise("databricks").format_time(pattern) or pattern
    # It leaves quoted letters, milliseconds and the offset as they are.
    text = re.sub("X+", "%z", translated.name.replace("'", "").replace("SSS", "%g"))
    parsed = exp.StrToTime(this=exp.cast(moment.copy(), "text"), format=exp.convert(text))
    is_text = _call("typeof", moment.copy()).eq(exp.convert("VARCHAR"))
    instant = exp.case().when(is_text, exp.cast(parsed, "timestamptz")).else_(exp.cast(moment, "timestamptz"))
    return exp.cast(_call("trunc", _call("epoch", instant)), "bigint")


def _from_utc(node: exp.AtTimeZone) -> exp.Expr:
    """Spark keeps the shifted wall-clock time in a zoned timestamp, and so must DuckDB."""
    moment = exp.cast(node.this.this if isinstance(node.this, exp.Cast) else node.this, "timestamptz")
    zone = node.args["zone"]
    return moment if zone.name == "UTC" else exp.cast(_call("timezone", zone, moment), "timestamptz")


def _to_utc(node: exp.FromTimeZone) -> exp.Expr:
    """Of an hour that the clocks repeat, Spark takes the first and DuckDB the second."""
    zone, clock = node.args["zone"], exp.Cast(this=node.this, to=exp.DataType.build("timestamp"))
    moment = _call("timezone", zone, clock)
    earlier = exp.paren(moment - _call("to_hours", exp.convert(1)))
    return exp.case().when(_call("timezone", zone.copy(), earlier).eq(clock), earlier).else_(moment)


_REWRITES: dict[type[exp.Expr], Callable[[Any], exp.Expr]] = {
    exp.Anonymous: _unknown_function,
    exp.AtTimeZone: _from_utc,
    exp.FromTimeZone: _to_utc,
    exp.FromJson: _from_json,
    exp.RegexpReplace: _regexp_replace,
    exp.StrToUnix: _unix_timestamp,
    exp.SubstringIndex: _substring_index,
    # Spark gives a length where DuckDB gives an end.
    exp.ArraySlice: lambda node: _call(
        "list_slice", node.this, node.args["start"], node.args["start"] + node.args["end"] - 1
    ),
    # Spark's percentile interpolates.
    exp.Quantile: lambda node: _call("quantile_cont", node.this, node.args["quantile"]),
    # DuckDB rounds to the millisecond where Spark cuts.
    exp.UnixMillis: lambda node: exp.paren(exp.IntDiv(this=_call("epoch_us", node.this), expression=exp.convert(1000))),
    exp.JSONExtractScalar: lambda node: _call("try", node),
    # DuckDB's own max_by and min_by skip the rows whose value is NULL.
    exp.ArgMax: lambda node: _call("arg_max_null", node.this, node.expression),
    exp.ArgMin: lambda node: _call("arg_min_null", node.this, node.expression),
    # DuckDB's own count_if is NULL where no row is true or false.
    exp.CountIf: lambda node: exp.Count(this=exp.case().when(node.this, "1")),
    exp.DayOfWeek: lambda node: exp.paren(_call("dayofweek", node.this) + 1),
}
