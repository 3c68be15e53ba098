"""Gives a CSV's columns the types that all their values fit. What has two readings is not guessed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_platform.errors import SourceError, UserError
from dq_platform.rules.dry_run.samples.csv_text import read_csv_text
from dq_platform.rules.dry_run.samples.sample import LocalSample, locked_connection
from dq_platform.rules.dry_run.translation.operators import duckdb_type
from dq_platform.rules.dry_run.translation.values import Value, cast, failure
from dq_platform.rules.registry.columns import squash

# A leading zero marks a code, such as a postcode, which stays text.
_INTEGER = r"-?(0|[1-9]\d{0,17})"
_GROUPED = r"[1-9]\d{{0,2}}([{group} \x{{A0}}\x{{202F}}\x{{2019}}]\d{{3}})+"
_FRACTION = r"[+-]?((0|[1-9]\d{{0,17}}|" + _GROUPED + r")([{point}]\d+)?|[{point}]\d+)"
_SCIENTIFIC = r"(?i)[+-]?((0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?|inf(inity)?|nan)"
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = rf"{_ISO_DAY}([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?"
_LOCAL_DAY = r"(\d\d?[./-]\d\d?[./-]\d{4}|\d{4}/\d\d?/\d\d?|\d\d?[ -]\pL+[ -]\d\d(\d\d)?|\pL+ \d\d?, \d{4})"
_IN_ANY_ORDER = ["%Y/%m/%d", "%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"]
_DAY_FORMS = {
    "dmy": ["%d.%m.%Y", "%d/%m/%Y", "%d-%m-%Y", *_IN_ANY_ORDER],
    "mdy": ["%m/%d/%Y", "%m-%d-%Y", *_IN_ANY_ORDER],
}
_TIME_FORMS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


@dataclass(frozen=True)
class CsvOptions:
    types: Mapping[str, str] = field(default_factory=dict)
    nulls: Collection[str] = ("null", "NULL")
    decimal: str | None = None
    date_order: str | None = None


def csv_sample(path: Path, wanted: Collection[str], options: CsvOptions) -> LocalSample:
    text = read_csv_text(path, wanted, options.nulls)
    connection = locked_connection(text.cells)
    declared = {name.lower(): _declared(type_) for name, type_ in options.types.items()}
    columns, inferred = {}, []
    for name in sorted({*wanted, *declared}):
        if (position := _position(path, text.names, name)) is None:
            if name in declared:
                raise SourceError(f"--type names {name}, and {path} has no such column.")
            continue
        column = _Column(connection, name, f"c{position}", options, text.delimiter)
        if name not in declared:
            columns[name] = column.inferred()
            inferred.append(f"{name} {columns[name].kind}")
        elif declared[name] == "VARCHAR":
            columns[name] = column.text
        else:
            columns[name] = cast(column.inferred(), declared[name])
    notes = [f"Types inferred from the CSV: {', '.join(inferred)}. --type sets another."] * bool(inferred)
    notes += [f"Empty rows left out: {text.empty_rows:,}."] * bool(text.empty_rows)
    unused = {name.lower(): Value(f"c{position}", "VARCHAR") for position, name in enumerate(text.names)}
    return LocalSample(connection, unused | columns, notes)


def _declared(type_: str) -> str:
    try:
        return duckdb_type(exp.DataType.build(type_, dialect="databricks"))
    except (SqlglotError, UserError):
        raise UserError(f"--type takes a type such as STRING, INT, DECIMAL(10,2) or DATE, not {type_!r}.") from None


def _position(path: Path, names: list[str], wanted: str) -> int | None:
    exact = [at for at, name in enumerate(names) if name.lower() == wanted]
    found = exact or [at for at, name in enumerate(names) if squash(name) == squash(wanted)]
    if len(found) > 1:
        raise SourceError(f"{path} has the column {wanted} twice.")
    return found[0] if found else None


class _Column:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, name: str, sql: str, options: CsvOptions, delimiter: str
    ) -> None:
        self._connection, self._name, self._options, self._delimiter = connection, name, options, delimiter
        self.text, self._cell = Value(sql, "VARCHAR"), f"nullif(replace(trim({sql}), '\N{MINUS SIGN}', '-'), '')"

    def inferred(self) -> Value:
        if self._always("false"):
            return Value("NULL", "NULL", self.text.sql)
        found = self._number() or self._time() or self._plain("BOOLEAN", "(?i)true|false")
        return Value(found.sql, found.type, self.text.sql) if found else self.text

    def _always(self, condition: str) -> bool:
        exception = f"SELECT 1 FROM sample WHERE {self._cell} IS NOT NULL AND NOT ({condition}) LIMIT 1"
        return not self._connection.execute(exception).fetchall()

    def _fits(self, pattern: str) -> bool:
        return self._always(f"regexp_full_match({self._cell}, '{pattern}')")

    def _plain(self, type_: str, pattern: str) -> Value | None:
        sql = f"TRY_CAST({self._cell} AS {type_})"
        return Value(sql, type_) if self._fits(pattern) and self._always(f"{sql} IS NOT NULL") else None

    def _number(self) -> Value | None:
        if self._fits(_INTEGER):
            return Value(f"CAST({self._cell} AS BIGINT)", "BIGINT")
        points = [
            point
            for point, group in (".,", ",.")
            if self._options.decimal in (None, point) and self._fits(_FRACTION.format(point=point, group=group))
        ]
        if not points:
            return self._plain("DOUBLE", _SCIENTIFIC) if not self._fits(r"\d+") else None
        # Between commas, 1.234 is a fraction. Elsewhere it may be a thousand, and so may 1,234 anywhere.
        is_doubtful = not self._always(
            f"NOT regexp_matches({self._cell}, '{',' if self._delimiter == ',' else '[.,]'}')"
        )
        if len(points) > 1 and is_doubtful:
            return self._ambiguous("DOUBLE", "numbers such as 1,234 or 1.234", "--decimal")
        number = f"replace(regexp_replace({self._cell}, '[^0-9{points[0]}-]', '', 'g'), ',', '.')"
        sizes = ", ".join(f"max(length(split_part({number}, '.', {part})))" for part in (1, 2))
        [(whole, scale)] = self._connection.execute(f"SELECT {sizes} FROM sample").fetchall()
        type_ = f"DECIMAL({max(18, whole + scale)},{scale})" if scale <= 9 and whole <= 18 else "DOUBLE"
        return Value(f"CAST({number} AS {type_})", type_)

    def _time(self) -> Value | None:
        if day := self._plain("DATE", _ISO_DAY):
            return day
        if moment := self._plain("TIMESTAMPTZ", _ISO_TIME):
            return Value(f"CAST({moment.sql} AS TIMESTAMP)", "TIMESTAMP")
        if not self._fits(rf"{_LOCAL_DAY}( \d.*)?"):
            return None
        type_ = "DATE" if self._fits(_LOCAL_DAY) else "TIMESTAMP"
        readings = [
            f"CAST(try_strptime({self._cell}, {[day + time for time in _TIME_FORMS for day in days]}) AS {type_})"
            for order, days in _DAY_FORMS.items()
            if self._options.date_order in (None, order)
        ]
        readings = [sql for sql in readings if self._always(f"{sql} IS NOT NULL")]
        if len(readings) > 1 and not self._always(" = ".join(readings)):
            return self._ambiguous(type_, "dates such as 01/02/2026", "--date-order")
        return Value(readings[0], type_) if readings else None

    def _ambiguous(self, type_: str, what: str, option: str) -> Value:
        """It fails only the rules that need the value, not those that test the text."""
        stop = failure(f"The column {self._name} has {what}, which can be read in two ways. Give {option}.")
        return Value(f"CAST({stop} AS {type_})", type_)
