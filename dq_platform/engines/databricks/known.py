"""What the databricks engine knows of its tables without waking the warehouse. It is kept in the Volume."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress

import msgspec

from dq_platform.catalog.table import Table, of_lock
from dq_platform.formats.digests import digest


class Known(msgspec.Struct):
    table_id: str
    # Digests of its columns with their types, and of its comments or a view's definition.
    shape: str
    comments: str = ""
    # At most its Delta version, and higher after each change. Databricks' own maintenance makes versions too.
    version: int | None = None
    # True from just before a write until its outcome is known.
    is_in_doubt: bool = False


class KnownTables:
    """Each lock has a document for its tables, which only its holder writes."""

    def __init__(self, read: Callable[[str], bytes | None], write: Callable[[str, bytes], None]) -> None:
        self._read, self._write = read, write
        self._by_lock: dict[str, dict[str, Known]] = {}
        self._turn = threading.RLock()

    def get(self, table: Table) -> Known | None:
        return self._of(table.lock).get(table.name)

    def set(self, table: Table, known: Known | None) -> None:
        with self._turn:
            tables = self._of(table.lock)
            tables.pop(table.name, None)
            if known:
                tables[table.name] = known
            self._write(_document(table.lock), msgspec.json.encode(tables))

    def forget(self, held_locks: Collection[str]) -> None:
        with self._turn:
            self._by_lock = {lock: tables for lock, tables in self._by_lock.items() if lock in held_locks}

    def _of(self, lock: str) -> dict[str, Known]:
        with self._turn:
            if lock not in self._by_lock:
                content, self._by_lock[lock] = self._read(_document(lock)), {}
                # If it is damaged, all of it can be found out again.
                with suppress(msgspec.DecodeError):
                    self._by_lock[lock] = msgspec.json.decode(content or b"{}", type=dict[str, Known])
            return self._by_lock[lock]


def shape_of(table: Table) -> str:
    return digest([(column.name, column.type) for column in table.columns])


def comments_of(table: Table) -> str:
    return digest([table.description, *(column.description for column in table.columns)])


def _document(lock: str) -> str:
    return f"{of_lock('tables', lock)}.json"
