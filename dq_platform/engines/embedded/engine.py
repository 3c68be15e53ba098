"""The embedded engine: in-memory DuckDB over Delta tables."""

import re
import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime

import pyarrow as pa

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.dialect import duckdb_casts, duckdb_type
from dq_platform.catalog.parsing import Query
from dq_platform.catalog.scopes import STALE_SCOPES, Stale
from dq_platform.catalog.table import LOAD_ID, Table
from dq_platform.engines.documents import BOOKKEEPING
from dq_platform.engines.embedded.delta import DeltaFiles
from dq_platform.engines.embedded.scans import Scans, difference
from dq_platform.engines.embedded.session import Session
from dq_platform.engines.embedded.storage import Storage
from dq_platform.engines.embedded.translation import Translation
from dq_platform.engines.engine import unreadable
from dq_platform.engines.locking import OnWait
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Parameters
from dq_platform.settings.places import Workspace

# Each cycle leaves a small file. Writes fold them together, so that reading stays quick between upkeeps.
SMALL_FILE_ROWS = 5_000
MOST_SMALL_FILES = 8
# Readers that began before a commit may still need the files that it removed.
VACUUM_AFTER_HOURS = 24
# Queries on more rows than this take turns, since each of them can use all the memory.
LARGE_QUERY_ROWS = 1_500_000
_DATA_FILE = re.compile(r"(\w+)[/\\]part-[\w-]+\.parquet")


class EmbeddedEngine:
    at_once = 2

    def __init__(self, storage: Storage, catalog: Catalog) -> None:
        self._storage, self._catalog, self._session = storage, catalog, Session(self._explained)
        self._scans = Scans(storage, catalog, self._session)
        self._large_query = threading.Lock()
        self._held: set[str] = set()

    @contextmanager
    def lock(self, name: str, on_wait: OnWait, purpose: str) -> Iterator[None]:
        with self._storage.lock(name, on_wait, purpose):
            self._scans.forget(self._held)
            self._held.add(name)
            try:
                yield
            finally:
                self._held.remove(name)

    def read_document(self, name: str) -> bytes | None:
        return self._storage.read(f"{BOOKKEEPING}/{name}")

    def write_document(self, name: str, content: bytes) -> None:
        self._storage.write(f"{BOOKKEEPING}/{name}", content)

    def prepare(self, table: Table) -> None:
        self._scans.files(table).prepare()

    def fits(self, table: Table) -> bool:
        return self._scans.files(table).fits

    def stored_columns(self, table: Table) -> list[str]:
        return [field["name"] for field in self._scans.files(table).fields]

    def recreate(self, table: Table, query: Query, parameters: Parameters) -> None:
        stored, translation = self._scans.files_or_blank(table), self._scans.translation(query, parameters)
        if table.follows and not table.is_custom and not self._scans.rows_under(translation):
            # Each row's scope comes from an input. Planning the query would take longer than all else.
            stored.commit(anew=True)
        elif not stored.fields:
            self.replace(table, query, parameters, None)
        else:
            with self._selecting(translation) as select:
                stored.commit(select, anew=True)

    def drop(self, tables: Collection[Table]) -> None:
        for table in tables:
            self._storage.delete_folder(table.name)
        self._scans.forget()

    def translated(self, query: Query, parameters: Parameters) -> str:
        return repr(self._scans.translation(query, parameters))

    def known_size(self, table: Table) -> int:
        return self._scans.files(table).rows

    def version(self, table: Table) -> str:
        return self._scans.files(table).version

    def remembers(self, table: Table, version: str) -> bool:
        return self._scans.changes(table, version) is not None

    def query(self, query: Query, parameters: Parameters) -> pa.Table:
        with self._selecting(self._scans.translation(query, parameters)) as select:
            result = self._session.run(lambda: self._session.cursor.sql(select))
            rows = self._session.run(result.to_arrow_table)
        # DuckDB sums whole numbers in 128 bits, which Arrow calls decimal.
        is_sum = (str(type_) == "HUGEINT" for type_ in result.types)
        columns = [
            column.cast(pa.int64()) if wide else column for column, wide in zip(rows.columns, is_sum, strict=True)
        ]
        return pa.table(columns, rows.column_names)

    def append(self, table: Table, rows: pa.Table, *, skip_stored: bool = False) -> None:
        stored = self._scans.files(table)
        self._session.expect(stored.rows + rows.num_rows)
        with self._session.reading("incoming", rows):
            new, count = ("unstored", self._keep_unstored(table)) if skip_stored else ("incoming", rows.num_rows)
            if count:
                small = _files_to_compact(stored)
                stored.commit(f"FROM {new} UNION ALL BY NAME FROM {stored.scan(small)}", removing=small)

    def _keep_unstored(self, table: Table) -> int:
        self._session.keep("fresh", f"SELECT {duckdb_casts(table.columns)} FROM incoming")
        time = f'"{table.time_column}"'
        same = " AND ".join(
            f'a."{c.name}" IS NOT DISTINCT FROM b."{c.name}"' for c in table.columns if c.name != LOAD_ID
        )
        is_within = f"BETWEEN (SELECT min({time}) FROM fresh) AND (SELECT max({time}) FROM fresh)"
        recent = f"SELECT * FROM {self._scans.files(table).scan()} WHERE {time} {is_within}"
        return self._session.keep("unstored", f"SELECT a.* FROM fresh AS a ANTI JOIN ({recent}) AS b ON {same}")

    def runs_in(self, workspace: Workspace) -> bool:
        return False

    def insert(self, table: Table, query: Query, parameters: Parameters, earliest: datetime | None) -> None:
        self.append(table, self.query(query, parameters), skip_stored=True)

    def overwrite(self, table: Table, rows: pa.Table) -> None:
        with self._session.reading("incoming", rows):
            self._swap(table, "SELECT * FROM incoming")

    def upsert(self, table: Table, rows: pa.Table) -> None:
        [key] = table.key
        with self._session.reading("incoming", rows):
            self._swap(table, "SELECT * FROM incoming", f'"{key}" IN (SELECT "{key}" FROM incoming)')

    def replace(self, table: Table, query: Query, parameters: Parameters, stale: Stale | None) -> None:
        if stale and not self._keep_scopes(stale):
            return
        in_scope = f'"{table.scope}" IN (SELECT scope FROM {STALE_SCOPES})' if stale else "true"
        with self._selecting(self._scans.translation(query, parameters)) as select:
            self._swap(table, select, in_scope)

    def _swap(self, table: Table, select: str, in_scope: str = "true") -> None:
        """Replaces the rows in scope by the result's. Rewrites only the files that hold a row which differs."""
        stored, session = self._scans.files(table), self._session
        if not stored.files:
            stored.commit(f"SELECT * FROM ({select}) WHERE {in_scope}", anew=not stored.fields)
            return
        files = stored.files if in_scope == "true" else self._scans.files_with(stored, in_scope)
        session.keep("former", f"SELECT * FROM {stored.scan(files, with_file=True)} WHERE {in_scope}")
        session.keep("fresh", f"SELECT * FROM (SELECT {duckdb_casts(table.columns)} FROM ({select})) WHERE {in_scope}")
        # Rows go by their hash from here on. One that shares it with a differing row is merely written again.
        row = _row_hash(table)
        differing = difference("(SELECT * EXCLUDE (_file) FROM former)", "fresh")
        if not session.keep("differing", f"SELECT {row} AS row FROM ({differing})"):
            return
        differs = f"{row} IN (SELECT row FROM differing)"
        holding = stored.named(session.rows(f"SELECT DISTINCT _file FROM former WHERE {differs}"))
        touched = {*holding, *_files_to_compact(stored)}
        kept = f"SELECT * FROM {stored.scan(touched)} WHERE ({in_scope} AND {differs}) IS NOT TRUE"
        new = f"SELECT * FROM fresh WHERE {differs}"
        if sum(stored.files[name].rows for name in touched) <= SMALL_FILE_ROWS:
            stored.commit(f"{kept} UNION ALL BY NAME {new}", removing=touched)
        else:
            # Rows that changed will likely change again, and so will the latest, so both stay out of large files.
            stored.commit(*_older_and_latest(table, kept), new, removing=touched)

    def tidy(self, table: Table) -> None:
        stored = self._scans.files(table)
        partial = [name for name, file in stored.files.items() if file.rows < stored.file_rows // 2]
        if len(partial) > 2:
            stored.commit(f"SELECT * FROM {stored.scan(partial)}", removing=partial, changes_rows=False)
        stored.vacuum(VACUUM_AFTER_HOURS)
        self._scans.forget()

    def purge(self, table: Table) -> None:
        self._scans.files(table).vacuum(0)
        self._scans.forget()

    def cancelling(self) -> AbstractContextManager[None]:
        return self._session.cancelling()

    def close(self) -> None:
        self._session.close()

    def _explained(self, message: str) -> WarehouseError:
        named = _DATA_FILE.search(message)
        if named and named[1] in self._catalog:
            return unreadable(self._catalog[named[1]], message)
        return WarehouseError(message)

    def _keep_scopes(self, stale: Stale) -> int:
        return self._session.keep(STALE_SCOPES, self._scans.sql(self._scans.translation(stale.query, {}), stale.since))

    @contextmanager
    def _selecting(self, query: Translation) -> Iterator[str]:
        """Gives the SQL, once there is memory for it."""
        self._session.expect(rows := self._scans.rows_under(query))
        with self._large_query if rows > LARGE_QUERY_ROWS else nullcontext():
            yield self._scans.sql(query)


def _files_to_compact(stored: DeltaFiles) -> list[str]:
    small = [name for name, file in stored.files.items() if file.rows < SMALL_FILE_ROWS]
    return small if len(small) >= MOST_SMALL_FILES else []


def _row_hash(table: Table) -> str:
    values = (f'CAST("{column.name}" AS {duckdb_type(column.type)})' for column in table.columns)
    return f"hash({', '.join(values)})"


def _older_and_latest(table: Table, select: str) -> list[str]:
    if not table.time_column:
        return [select]
    time = f'"{table.time_column}"'
    is_latest = f"{time} > (SELECT max({time}) FROM fresh) - INTERVAL 24 HOUR"
    return [f"{select} AND ({is_latest}) IS {answer}" for answer in ("NOT TRUE", "TRUE")]
