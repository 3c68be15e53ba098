"""For each event, Dagster makes a new SQLAlchemy engine, opens its SQLite file, and compiles its statements again."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Dialect, Engine, event


@contextmanager
def quick_sqlite() -> Iterator[None]:
    """Within it, all SQLite engines share their connections and their compiled statements."""
    idle: dict[str, list[sqlite3.Connection]] = {}
    compiled = _Statements()

    class Pooled(sqlite3.Connection):
        pool: list[sqlite3.Connection]

        def close(self) -> None:
            self.rollback()
            self.pool.append(self)

    def connect(dialect: Dialect, _: object, arguments: list[str], options: dict[str, Any]) -> object:
        if dialect.name != "sqlite" or not Path(path := arguments[0]).is_absolute():
            return None
        if pool := idle.setdefault(path, []):
            return pool.pop()
        options["check_same_thread"] = False
        connection = Pooled(path, **options)
        connection.pool = pool
        # Dagster's files are in WAL mode, in which they stay sound without a sync on each commit.
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    def share_statements(connection: Connection) -> None:
        if connection.dialect.name == "sqlite":
            connection.execution_options(compiled_cache=compiled)

    event.listen(Engine, "do_connect", connect)
    event.listen(Engine, "engine_connect", share_statements)
    try:
        yield
    finally:
        event.remove(Engine, "do_connect", connect)
        event.remove(Engine, "engine_connect", share_statements)
        for pool in idle.values():
            for connection in pool:
                sqlite3.Connection.close(connection)


class _Statements(dict[Any, Any]):
    """SQLAlchemy's keys hold the dialect, of which each engine has its own copy."""

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(_without_dialect(key), default)

    def __setitem__(self, key: Any, statement: Any) -> None:
        super().__setitem__(_without_dialect(key), statement)


def _without_dialect(key: tuple[object, ...]) -> tuple[object, ...]:
    return tuple(part for part in key if not isinstance(part, Dialect))
