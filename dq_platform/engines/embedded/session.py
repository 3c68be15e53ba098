"""The embedded engine's DuckDB: shared by threads, cancellable, and with errors that a user can act on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb
import pyarrow as pa

from dq_platform.errors import WarehouseError, full_disk_explained
from dq_platform.formats.duck import MEMORY_MEGABYTES, connect

# Below this, DuckDB's threads spend more time waiting for each other than they save.
PARALLEL_ROWS = 200_000


class Session:
    """A database for several threads, each with temporary tables of its own."""

    def __init__(self, explain: Callable[[str], WarehouseError] = WarehouseError) -> None:
        """`explain` makes the error for one of DuckDB's messages."""
        self._explain = explain
        self._database, self._thread = connect().execute("SET GLOBAL threads = 1"), threading.local()
        # This optimizer alone takes a tenth of the time of a long query on few rows.
        self._database.execute("SET disabled_optimizers = 'projection_pullup'")
        self._is_parallel = False
        self._busy: set[duckdb.DuckDBPyConnection] = set()
        self._is_cancelling = False
        # The memory limit holds for the whole database, so one thread at a time may move it.
        self._borrowing = threading.Lock()

    @property
    def cursor(self) -> duckdb.DuckDBPyConnection:
        if not hasattr(self._thread, "cursor"):
            self._thread.cursor = self._database.cursor().execute("SET enable_progress_bar = false")
        cursor: duckdb.DuckDBPyConnection = self._thread.cursor
        return cursor

    @contextmanager
    def cancelling(self) -> Iterator[None]:
        """Within it, other threads give up their statements. After a second interruption, they still do."""
        self._is_cancelling = True
        for cursor in list(self._busy):
            cursor.interrupt()
        yield
        self._is_cancelling = False

    def expect(self, rows: int) -> None:
        """From the first large statement on, it uses every core."""
        if rows > PARALLEL_ROWS and not self._is_parallel:
            self._is_parallel = True
            self.rows("RESET GLOBAL threads")

    def close(self) -> None:
        if not self._busy:
            self._database.close()

    def run[T](self, work: Callable[[], T]) -> T:
        self._busy.add(self.cursor)
        try:
            if self._is_cancelling:
                raise WarehouseError("The statement was cancelled, because its run has ended.")
            with full_disk_explained():
                with suppress(duckdb.OutOfMemoryException):
                    return work()
                return self._with_more_memory(work)
        except duckdb.Error as error:
            # What follows the blank line is the translated SQL, which the user did not write.
            raise self._explain(str(error).partition("\n\nLINE")[0]) from None
        finally:
            self._busy.discard(self.cursor)

    def _with_more_memory[T](self, work: Callable[[], T]) -> T:
        """A few operators cannot spill to disk. They get a little more, and only then whatever the machine has."""
        with self._borrowing:
            try:
                self.cursor.execute(f"SET memory_limit = '{MEMORY_MEGABYTES + 300}MB'")
                with suppress(duckdb.OutOfMemoryException):
                    return work()
                self.cursor.execute("RESET memory_limit")
                return work()
            finally:
                with suppress(duckdb.OutOfMemoryException):
                    self.cursor.execute(f"SET memory_limit = '{MEMORY_MEGABYTES}MB'")

    def rows(self, statement: str) -> list[tuple[Any, ...]]:
        return self.run(lambda: self.cursor.execute(statement).fetchall())

    def keep(self, name: str, select: str) -> int:
        """Stores the result as a temporary table, and returns its number of rows."""
        [(count,)] = self.rows(f"CREATE OR REPLACE TEMPORARY TABLE {name} AS {select}")
        return int(count)

    @contextmanager
    def reading(self, name: str, rows: pa.Table) -> Iterator[None]:
        self.cursor.register(name, rows)
        try:
            yield
        finally:
            self.cursor.unregister(name)
