"""What an engine must do. Queries are Databricks SQL, and name tables by their bare names."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Protocol

import pyarrow as pa

from dq_platform.catalog.parsing import Query
from dq_platform.catalog.scopes import Stale
from dq_platform.catalog.table import Table
from dq_platform.engines.locking import OnWait
from dq_platform.errors import WarehouseError
from dq_platform.settings.parameters import Parameters
from dq_platform.settings.places import Workspace


def unreadable(table: Table, cause: object) -> WarehouseError:
    remedy = "`dq-platform run --rebuild` makes it again" if table.is_derived else "restore it from a backup"
    return WarehouseError(f"Cannot read the table {table.name}. If its files are damaged, {remedy}. {cause}")


class ChangesExpired(Exception):
    """The changes that a `Stale` query reads have been vacuumed after all. Nothing was written."""


class Engine(Protocol):
    """Several threads may use it, as long as none of them reads or writes a table that another is writing."""

    # How many tables are worth working on at the same time.
    at_once: int

    def lock(self, name: str, on_wait: OnWait, purpose: str) -> AbstractContextManager[None]:
        """Keeps other writers from the tables with this lock, for no longer than its holder lives.

        Taking it looks anew at all tables whose lock was not held. In between, they keep their versions.
        """

    def read_document(self, name: str) -> bytes | None:
        """A small file of bookkeeping. Reading it never wakes a warehouse."""

    def write_document(self, name: str, content: bytes) -> None:
        """Replaces the document in one step."""

    def prepare(self, table: Table) -> None:
        """Creates a raw or state table, or adds the columns that it lacks, and updates comments. It keeps its rows."""

    def fits(self, table: Table) -> bool:
        """Whether the table is stored with just the columns and types of its file."""

    def stored_columns(self, table: Table) -> list[str]:
        """The names of the columns that it has now; none if it is absent. It needs no lock."""

    def recreate(self, table: Table, query: Query, parameters: Parameters) -> None:
        """Makes a derived table anew, without reading what it held. Readers have the old rows until the new are in."""

    def drop(self, tables: Collection[Table]) -> None:
        """Deletes whatever is stored under their names."""

    def translated(self, query: Query, parameters: Parameters) -> str:
        """All that the engine makes of the query, as text."""

    def known_size(self, table: Table) -> int | None:
        """Its number of rows, if that takes no statement."""

    def version(self, table: Table) -> str:
        """A token that changes whenever the table's rows do. Up to its first slash, it lasts as long as the table."""

    def remembers(self, table: Table, version: str) -> bool:
        """Whether the changes since that version can still be read."""

    def query(self, query: Query, parameters: Parameters) -> pa.Table: ...

    def append(self, table: Table, rows: pa.Table, *, skip_stored: bool = False) -> None:
        """Adds rows. With `skip_stored`, not those that differ from a stored row by their load id alone."""

    def runs_in(self, workspace: Workspace) -> bool:
        """Whether its queries can read that workspace's own tables."""

    def insert(self, table: Table, query: Query, parameters: Parameters, earliest: datetime | None) -> None:
        """Appends the query's rows, as `append` does with `skip_stored`. No row's time is before `earliest`."""

    def overwrite(self, table: Table, rows: pa.Table) -> None:
        """Makes these the table's rows, in one commit."""

    def upsert(self, table: Table, rows: pa.Table) -> None:
        """Adds these rows in place of any with their key, which is one column."""

    def replace(self, table: Table, query: Query, parameters: Parameters, stale: Stale | None) -> None:
        """Replaces the rows of the stale scopes, or else all, by the query's. It is one commit at most."""

    def tidy(self, table: Table) -> None:
        """Compacts the table and deletes its obsolete files. Its rows stay the same."""

    def purge(self, table: Table) -> None:
        """Deletes every file that only earlier versions need, however recent. Its rows stay the same."""

    def cancelling(self) -> AbstractContextManager[None]:
        """Within it, all threads give up their statements."""

    def close(self) -> None: ...
