"""What the embedded engine reads for each name in a query: a table's files, or the changes between two versions."""

import hashlib
import threading
from collections.abc import Collection, Mapping
from functools import cache

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.parsing import Query
from dq_platform.catalog.scopes import changes_of
from dq_platform.catalog.table import Table
from dq_platform.engines.embedded.delta import DeltaFiles
from dq_platform.engines.embedded.session import Session
from dq_platform.engines.embedded.storage import Storage
from dq_platform.engines.embedded.translation import Translation, translate
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Parameters

# Up to this size, reading a table whole is as quick as finding out which of its files are needed.
READ_WHOLE_ROWS = 25_000


class Scans:
    def __init__(self, storage: Storage, catalog: Catalog, session: Session) -> None:
        self._storage, self._catalog, self._session = storage, catalog, session
        self._names = frozenset([*catalog, *map(changes_of, catalog)])
        self._opened: dict[str, DeltaFiles] = {}
        self._changes: set[str] = set()
        self._opening, self._comparing = threading.Lock(), threading.Lock()

    def files(self, table: Table) -> DeltaFiles:
        with self._opening:
            if table.name not in self._opened:
                self._opened[table.name] = DeltaFiles(table, self._storage, self._session)
            return self._opened[table.name]

    def files_or_blank(self, table: Table) -> DeltaFiles:
        """From here on, a table whose log cannot be read counts as absent."""
        try:
            return self.files(table)
        except WarehouseError:
            self._opened[table.name] = DeltaFiles(table, self._storage, self._session, is_blank=True)
            return self._opened[table.name]

    def forget(self, held_locks: Collection[str] = ()) -> None:
        """Other writers may have changed the tables, except those whose lock is held."""
        with self._opening:
            self._opened = {name: files for name, files in self._opened.items() if files.table.lock in held_locks}
        while self._changes and not held_locks:
            self._session.rows(f"DROP TABLE {self._changes.pop()}")

    def rows_under(self, query: Translation) -> int:
        names = {name for name, _ in query.gaps} & self._catalog.keys()
        return sum(self.files(self._catalog[name]).rows for name in names)

    def sql(self, query: Translation, since: Mapping[str, str] | None = None) -> str:
        """The query for DuckDB. It may read the changes of the tables in `since`."""

        @cache
        def scan(name: str, condition: str | None) -> str:
            stored = self.files(self._catalog[name])
            # Read as empty, it would say that all is well.
            if stored.table.is_derived and not stored.fields:
                raise WarehouseError(f"The lake does not hold {name} yet. Run `dq-platform run` first.")
            return stored.scan(self.files_with(stored, condition) if condition else None)

        changes = {changes_of(name): self.changes(self._catalog[name], at) for name, at in (since or {}).items()}
        return query.sql(lambda name, condition: changes.get(name) or scan(name, condition))

    def translation(self, query: Query, parameters: Parameters) -> Translation:
        return translate(query, parameters, self._names)

    def files_with(self, stored: DeltaFiles, condition: str) -> list[str]:
        """Those that may hold a row which meets the condition. DuckDB would decode all columns of the others too."""
        if stored.rows <= READ_WHOLE_ROWS:
            return list(stored.files)
        return stored.named(
            self._session.rows(f"SELECT DISTINCT _file FROM {stored.scan(with_file=True)} WHERE {condition}")
        )

    def changes(self, table: Table, since: str) -> str | None:
        """A table of the rows that came or went since that version, unless its files are gone."""
        stored = self.files(table)
        name = f"{changes_of(table.name)}_{hashlib.sha256(f'{since} {stored.version}'.encode()).hexdigest()[:16]}"
        with self._comparing:
            if name not in self._changes:
                if (earlier := stored.files_at(since)) is None:
                    return None
                # Files never change, so the changed rows are among the files that came or went.
                added, removed = stored.files.keys() - earlier.keys(), earlier.keys() - stored.files.keys()
                rows = difference(stored.scan(removed), stored.scan(added)) if removed else f"FROM {stored.scan(added)}"
                self._session.rows(f"CREATE TABLE {name} AS {rows}")
                self._changes.add(name)
        return name


def difference(before: str, after: str) -> str:
    """The rows that the two relations do not hold equally often."""
    signed = f"SELECT *, -1 AS _sign FROM {before} UNION ALL BY NAME SELECT *, 1 AS _sign FROM {after}"
    return f"SELECT * EXCLUDE (_sign) FROM ({signed}) GROUP BY ALL HAVING sum(_sign) <> 0"
