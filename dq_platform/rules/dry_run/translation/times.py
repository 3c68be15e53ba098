"""Functions on dates and timestamps, in UTC."""

from functools import partial

from sqlglot import exp

from dq_platform.rules.dry_run.translation.patterns import parsed_time
from dq_platform.rules.dry_run.translation.translator import Handlers, Translator, constant
from dq_platform.rules.dry_run.translation.values import Value, as_text, cast, or_failure, untranslatable


def _day(sql: Translator, node: exp.Expr) -> str:
    return cast(sql(node), "DATE").sql


def _to_time(value: Value, pattern: str | None, type_: str, *, lenient: bool) -> Value:
    if not pattern or value.written.kind in ("date", "timestamp"):
        return cast(value.written if lenient else value, type_, lenient=lenient)
    attempt = f"CAST({parsed_time(as_text(value), pattern)} AS {type_})"
    return Value(attempt if lenient else or_failure(attempt, value.written, type_), type_)


def _to(type_: str, sql: Translator, node: exp.Expr) -> Value:
    java = None
    if node.args.get("format") and constant(node.args["format"], "A date pattern"):
        # SQLGlot has rewritten the pattern. It gives Java's back when it writes the call, unless that is the default.
        _, has_pattern, written = node.sql("databricks").rpartition(", '")
        default = "yyyy-MM-dd" if type_ == "DATE" else "yyyy-MM-dd HH:mm:ss"
        java = written.removesuffix("')").replace("\\'", "'") if has_pattern else default
    return _to_time(sql(node.this), java, type_, lenient=bool(node.args.get("safe")))


def _try_to(type_: str, sql: Translator, node: exp.Anonymous) -> Value:
    value, *pattern = node.expressions
    return _to_time(sql(value), constant(pattern[0], "A date pattern") if pattern else None, type_, lenient=True)


def _part(template: str, of: str, sql: Translator, node: exp.Expr) -> str:
    return f"CAST({template.format(cast(sql(node.this), of).sql)} AS INTEGER)"


def _date_diff(sql: Translator, node: exp.DateDiff) -> str:
    end, start = sql(node.this), sql(node.expression)
    # With a unit Spark counts whole days of 24 hours, and without one midnights. SQLGlot does not tell the two apart.
    is_reversed = _position(node.this) > _position(node.expression)
    if node.text("unit").upper() != "DAY" or (is_reversed and {end.kind, start.kind} != {"date"}):
        raise untranslatable("datediff with a unit")
    return f"CAST({cast(end, 'DATE').sql} - {cast(start, 'DATE').sql} AS INTEGER)"


def _position(node: exp.Expr) -> int:
    return int(max(part.meta.get("start", 0) for part in node.walk()))


def _date_add(sql: Translator, node: exp.TsOrDsAdd) -> str:
    return f"{_day(sql, node.this)} + {cast(sql(node.expression), 'INTEGER').sql}"


def _add_months(sql: Translator, node: exp.AddMonths) -> str:
    return f"CAST({_day(sql, node.this)} + to_months({cast(sql(node.expression), 'INTEGER').sql}) AS DATE)"


TIME_FUNCTIONS: Handlers = {
    exp.CurrentDate: lambda *_: "CAST(now() AS DATE)",
    exp.CurrentTimestamp: lambda *_: "now()",
    exp.TsOrDsToDate: partial(_to, "DATE"),
    exp.StrToTime: partial(_to, "TIMESTAMP"),
    "try_to_date": partial(_try_to, "DATE"),
    "try_to_timestamp": partial(_try_to, "TIMESTAMP"),
    exp.Year: partial(_part, "year({})", "DATE"),
    exp.Quarter: partial(_part, "quarter({})", "DATE"),
    exp.Month: partial(_part, "month({})", "DATE"),
    exp.Day: partial(_part, "day({})", "DATE"),
    exp.DayOfMonth: partial(_part, "day({})", "DATE"),
    exp.DayOfWeek: partial(_part, "dayofweek({}) + 1", "DATE"),
    exp.Hour: partial(_part, "hour({})", "TIMESTAMP"),
    exp.Minute: partial(_part, "minute({})", "TIMESTAMP"),
    exp.DateDiff: _date_diff,
    exp.TsOrDsAdd: _date_add,
    exp.AddMonths: _add_months,
}
