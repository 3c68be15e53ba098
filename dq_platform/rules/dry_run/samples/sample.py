"""Rows inside a DuckDB that can reach nothing else."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb

from dq_platform.formats import duck
from dq_platform.rules.dry_run.translation.operators import OPERATORS
from dq_platform.rules.dry_run.translation.texts import TEXTS
from dq_platform.rules.dry_run.translation.times import TIME_FUNCTIONS
from dq_platform.rules.dry_run.translation.translator import Translator
from dq_platform.rules.dry_run.translation.values import OWN_ERROR, Value, untranslatable
from dq_platform.rules.predicate import Predicate, Refused


def locked_connection(rows: Any) -> duckdb.DuckDBPyConnection:
    """It has the Arrow table or dataset as `sample`. It opens no file, and its settings cannot be changed."""
    connection = duck.connect()
    connection.register("sample", rows)
    # It would move the constant in `x + 1 > 0` across, and so miss an overflow that stops Spark.
    connection.execute("SET disabled_optimizers = 'expression_rewriter'")
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class LocalSample:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        columns: Mapping[str, Value] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._connection, self.notes = connection, notes
        self._rows = connection.table("sample")
        columns = columns or {name.lower(): Value(identifier(name), "") for name in self._rows.columns}
        self._translator = Translator(self._rows, columns, OPERATORS | TEXTS | TIME_FUNCTIONS)

    def holds(self, predicate: Predicate) -> str:
        with _without_row_contents():
            return f"coalesce({self._translator.condition(predicate.tree)}, false)"

    def count(self, conditions: Sequence[str]) -> list[int]:
        counts = ", ".join(f"count(CASE WHEN {condition} THEN 1 END)" for condition in conditions)
        with _without_row_contents():
            return list(self._connection.execute(f"SELECT {counts} FROM sample").fetchall()[0])

    def close(self) -> None:
        self._connection.close()


@contextmanager
def _without_row_contents() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfRangeException, duckdb.ConversionException:
        raise untranslatable("A number or date that overflows its type") from None
    except (duckdb.Error, RecursionError, IndexError, ValueError) as error:
        _, is_own, message = str(error).partition("\n")[0].partition(f"Invalid Input Error: {OWN_ERROR}")
        raise Refused(message) if is_own else untranslatable("This predicate, on these rows,") from None
