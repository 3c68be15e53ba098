"""Translated expressions with their types, and Spark's casts between those."""

import re
from dataclasses import dataclass

from dq_platform.formats.duck import quoted
from dq_platform.rules.predicate import Refused

# Marks the errors that are worded here. DuckDB's own may quote a row.
OWN_ERROR = "dq_platform: "
_INTEGER_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 20}
NUMBERS = frozenset({"integer", "decimal", "float"})
TIMES = frozenset({"date", "timestamp"})

_KINDS = {
    **dict.fromkeys(_INTEGER_DIGITS, "integer"),
    **dict.fromkeys(("FLOAT", "DOUBLE"), "float"),
    **{"VARCHAR": "text", "BOOLEAN": "boolean", "DATE": "date", "TIMESTAMP": "timestamp", "NULL": "null"},
}
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_NUMBER_IN_ANY_SCRIPT = _NUMBER.replace(r"\d", r"\p{Nd}")
_DAY = r"\d{4}-\d\d?-\d\d?"
_TIME = r"[ T]([01]?\d|2[0-3]):[0-5]?\d(:[0-5]?\d(\.\d+)?(Z|[+-]\d\d:\d\d)?)?"


@dataclass(frozen=True)
class Value:
    sql: str
    type: str
    # A CSV column's type is inferred. Where a predicate treats the column as text, it gets the file's own.
    as_written: str | None = None

    @property
    def kind(self) -> str:
        if self.type.endswith("[]"):
            return "array"
        return "decimal" if self.type.startswith("DECIMAL") else _KINDS.get(self.type, "nested")

    @property
    def written(self) -> Value:
        return Value(self.as_written, "VARCHAR") if self.as_written else self


def untranslatable(what: str) -> Refused:
    return Refused(f"{what} cannot be evaluated here as Spark would. Test this rule on a warehouse table.")


def failure(message: str) -> str:
    return f"error({quoted(OWN_ERROR + message)})"


def unless(condition: str, refusal: Refused, sql: str) -> str:
    return f"CASE WHEN {condition} THEN {failure(str(refusal))} ELSE {sql} END"


def cast(value: Value, type_: str, *, lenient: bool = False) -> Value:
    """CAST, or with `lenient` TRY_CAST."""
    target = Value("", type_)
    if value.type == type_:
        return Value(value.sql, type_)
    match value.kind, target.kind:
        case ("null", _) | ("date", "timestamp") | ("timestamp", "date") | ("boolean", "integer"):
            return Value(f"CAST({value.sql} AS {type_})", type_)
        case (("integer" | "decimal" | "boolean" | "date"), "text") | (("integer" | "decimal" | "float"), "boolean"):
            return Value(f"CAST({value.sql} AS {type_})", type_)
        case "text", "integer" | "decimal" | "float" | "boolean" | "date" | "timestamp":
            attempt = _parsed(rf"regexp_replace({value.sql}, '^[\x00-\x20]+|[\x00-\x20]+$', '', 'g')", target)
        case "decimal" | "float", "integer":
            attempt = f"TRY_CAST(trunc({value.sql}) AS {type_})"
        case "float", "decimal":
            # Spark rounds the digits that it would print, not the binary fraction.
            attempt = f"TRY_CAST(CAST(CAST({value.sql} AS DOUBLE) AS VARCHAR) AS {type_})"
        case source, wanted if {source, wanted} <= NUMBERS:
            attempt = f"TRY_CAST({value.sql} AS {type_})"
        case source, wanted:
            raise untranslatable(f"A cast from {source} to {wanted}")
    return Value(attempt if lenient else or_failure(attempt, value, type_), type_)


def or_failure(attempt: str, value: Value, wanted: str) -> str:
    stop = failure(f"A value is not a valid {wanted}, which stops the flow with an error. Use try_cast, or --type.")
    return f"coalesce({attempt}, CASE WHEN {value.sql} IS NOT NULL THEN {stop} END)"


def _parsed(text: str, target: Value) -> str:
    """DuckDB alone would take '1.5' and '0x10' for integers, and '2026/01/02' for a date."""

    def fits(pattern: str) -> str:
        return f"regexp_full_match({text}, '{pattern}')"

    def where(pattern: str, sql: str = text) -> str:
        return f"CASE WHEN {fits(pattern)} THEN TRY_CAST({sql} AS {target.type}) END"

    match target.kind:
        case "integer":
            return where(r"[+-]?\d+")
        case "decimal":
            is_foreign = f"NOT {fits(_NUMBER)} AND {fits(_NUMBER_IN_ANY_SCRIPT)}"
            return unless(is_foreign, untranslatable("A digit outside ASCII"), where(_NUMBER))
        case "float":
            return where(f"(?i){_NUMBER}[df]?|[+-]?inf(inity)?|nan", rf"regexp_replace({text}, '([\d.])[dDfF]$', '\1')")
        case "boolean":
            return f"CASE WHEN {fits('(?i)t|true|y|yes|1')} THEN true WHEN {fits('(?i)f|false|n|no|0')} THEN false END"
        case "date":
            day = f"regexp_extract({text} || '-1-1', '^{_DAY}')"
            usual = where(rf"(?s)\d{{4}}(-\d\d?)?|{_DAY}([ T].*)?", day)
            has_long_year = fits(r"([+-]\d{4,7}|\d{5,7})(-.*)?")
            return unless(has_long_year, untranslatable("A year of more than four digits"), usual)
    plain = f"{_DAY}({_TIME})?"
    rare = r"[+-]?\d{4,6}(-\d\d?(-\d\d?([ T].*)?)?)?|T\d.*|\d\d?:.*"
    moment = where(plain, f"TRY_CAST({text} AS TIMESTAMPTZ)")
    return unless(f"{fits(rare)} AND NOT {fits(plain)}", untranslatable("A rare spelling of a timestamp"), moment)


def as_text(value: Value) -> str:
    return cast(value.written, "VARCHAR").sql


def as_number(value: Value) -> Value:
    if value.kind in ("text", "null"):
        return cast(value, "DOUBLE")
    if value.kind not in NUMBERS:
        raise Refused(f"It uses a {value.kind} value as a number, which Spark refuses.")
    return value


def as_condition(value: Value) -> str:
    if value.kind not in ("boolean", "null", "text"):
        raise Refused(f"It uses a value of type {value.type} as a condition, which Spark refuses.")
    return cast(value, "BOOLEAN").sql


def unified(values: list[Value]) -> list[Value]:
    """The values in the one type in which Spark compares them."""
    kinds = {value.kind for value in values} - {"null"}
    others = kinds - {"text"}
    if kinds & {"array", "nested"}:
        raise untranslatable("A comparison of arrays, maps or structs")
    if others and others <= NUMBERS:
        if "float" in kinds or {"text", "decimal"} <= kinds:
            return [cast(value, "DOUBLE") for value in values]
        return [cast(value, "BIGINT") if value.kind == "text" else value for value in values]
    if len(others) > 1 and others != TIMES:
        raise Refused(f"It compares {' with '.join(sorted(others))}, which Spark refuses.")
    common = "TIMESTAMP" if "timestamp" in others else next(iter(others), "VARCHAR").upper()
    return [cast(value, common) for value in values]


def digits(value: Value) -> tuple[int, int]:
    """The precision and scale with which a number enters decimal arithmetic."""
    if match := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", value.type):
        return int(match[1]), int(match[2])
    return (len(value.sql) if value.sql.isdigit() else _INTEGER_DIGITS[value.type]), 0
