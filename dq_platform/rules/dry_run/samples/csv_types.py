"""Gives a CSV's columns the types that all their values fit. What has two readings is not guessed."""

import csv
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_platform.errors import SourceError, UserError
from dq_platform.formats.csv_file import CsvFile, read_csv
from dq_platform.formats.decoding import decoded
from dq_platform.rules.dry_run.samples.sample import LocalSample, locked_connection
from dq_platform.rules.dry_run.translation.operators import duckdb_type
from dq_platform.rules.dry_run.translation.values import Value, cast, failure
from dq_platform.rules.registry.columns import squash
from dq_platform.rules.registry.grid import trim

_MOST_TITLE_LINES = 20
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
    file = _open(path, wanted)
    names = [trim(name) for name in file.names]
    try:
        cells, empty_rows = _filled_rows(file, options.nulls)
    except csv.Error as error:
        raise SourceError(f"{path} cannot be read: {error}.") from None
    connection = locked_connection(cells)
    declared = {name.lower(): _declared(type_) for name, type_ in options.types.items()}
    columns, inferred = {}, []
    for name in sorted({*wanted, *declared}):
        if (position := _position(path, names, name)) is None:
            if name in declared:
                raise SourceError(f"--type names {name}, and {path} has no such column.")
            continue
        column = _Column(connection, name, f"c{position}", options, file.separator)
        if name not in declared:
            columns[name] = column.inferred()
            inferred.append(f"{name} {columns[name].kind}")
        elif declared[name] == "VARCHAR":
            columns[name] = column.text
        else:
            columns[name] = cast(column.inferred(), declared[name])
    notes = []
    if inferred:
        notes.append(f"Types inferred from the CSV: {', '.join(inferred)}. --type sets another.")
    if empty_rows:
        notes.append(f"Empty rows left out: {empty_rows:,}.")
    unused = {name.lower(): Value(f"c{position}", "VARCHAR") for position, name in enumerate(names)}
    return LocalSample(connection, unused | columns, notes)


def _open(path: Path, wanted: Collection[str]) -> CsvFile:
    def count_wanted(names: list[str]) -> int:
        return len(set(map(squash, wanted)) & set(map(squash, names)))

    if (text := decoded(path.read_bytes())) is None:
        raise SourceError(f"{path} is not CSV text in UTF-8, UTF-16 or Windows-1252.")
    file = read_csv(text, count_wanted, most_title_lines=_MOST_TITLE_LINES)
    if not file or not file.names or (wanted and not count_wanted(file.names)):
        raise SourceError(f"{path} has no header with a column that the rules use: {', '.join(sorted(wanted))}.")
    return file.without_spark_escapes()


def _filled_rows(file: CsvFile, nulls: Collection[str]) -> tuple[pa.Table, int]:
    """The rows that hold anything, and the number of the others."""
    cells = (file.without_padding_around_quotes() if file.is_padded else file).columns()
    columns = [pc.utf8_trim(column, " ") if file.is_padded else column for column in cells.columns]
    is_filled = reduce(pc.or_, (pc.not_equal(pc.utf8_trim_whitespace(column), "") for column in columns))
    columns = [pc.if_else(pc.is_in(column, pa.array(["", *nulls])), None, column) for column in columns]
    filled = pa.table(columns, cells.column_names).filter(is_filled)
    return filled, cells.num_rows - filled.num_rows


def _declared(type_: str) -> str:
    try:
        return duckdb_type(exp.DataType.build(type_, dialect="databricks"))
    except SqlglotError, UserError:
        raise UserError(f"--type takes a type such as STRING, INT, DECIMAL(10,2) or DATE, not {type_!r}.") from None


def _position(path: Path, names: list[str], wanted: str) -> int | None:
    exact = [at for at, name in enumerate(names) if name.lower() == wanted]
    found = exact or [at for at, name in enumerate(names) if squash(name) == squash(wanted)]
    if len(found) > 1:
        raise SourceError(f"{path} has the column {wanted} twice.")
    return found[0] if found else None


class _Column:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, name: str, sql: str, options: CsvOptions, separator: str
    ) -> None:
        self._connection, self._name, self._options, self._separator = connection, name, options, separator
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
        doubtful_marks = "," if self._separator == "," else "[.,]"
        is_doubtful = not self._always(f"NOT regexp_matches({self._cell}, '{doubtful_marks}')")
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
