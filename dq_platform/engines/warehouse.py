"""The lake as the features see it: one catalog, one engine and the settings' parameters."""

import difflib
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import msgspec
import pyarrow as pa

from dq_platform.catalog import Catalog, load_catalog
from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.parsing import parse_query, tables_in
from dq_platform.catalog.table import Table
from dq_platform.engines.embedded.engine import EmbeddedEngine
from dq_platform.engines.embedded.storage import LocalStorage
from dq_platform.engines.engine import Engine
from dq_platform.engines.locking import OnWait
from dq_platform.errors import WarehouseError, full_disk_explained
from dq_platform.settings import Settings
from dq_platform.settings.parameters import Value, sql_parameters, used_in
from dq_platform.settings.places import DatabricksLake, LocalLake

Row = dict[str, Any]
FORMAT_VERSION = 2


class Warehouse:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.catalog = load_catalog(settings)
        self.parameters = sql_parameters(settings) | {"kind_names": " ".join(kind.name for kind in self.catalog.kinds)}
        self.engine = _engine(settings, self.catalog)
        # For each lock that is held, the raw and state tables that have been prepared under it.
        self._prepared: dict[str, set[str]] = {}
        self._preparing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.close()

    @contextmanager
    def locked(self, lock: str, on_wait: OnWait, purpose: str) -> Iterator[None]:
        with full_disk_explained(), self.engine.lock(lock, on_wait, purpose):
            self._prepared[lock] = set()
            try:
                yield
            finally:
                del self._prepared[lock]

    def stored_format(self) -> int | None:
        """None for a lake that nothing has been written to."""
        version: int | None = self.recall("format").get("version")
        if version and version > FORMAT_VERSION:
            raise WarehouseError(
                f"The lake has format version {version}, and this dq_platform knows only up to {FORMAT_VERSION}. "
                "Upgrade dq_platform; the lake was left as it is."
            )
        return version

    def require_tables(self) -> None:
        if not self.stored_format():
            raise WarehouseError("The lake holds no tables yet. Load it with `dq-platform run`.")

    def recall(self, name: str) -> dict[str, Any]:
        content = self.engine.read_document(f"{name}.json")
        try:
            return msgspec.json.decode(content, type=dict[str, Any]) if content else {}
        except msgspec.DecodeError:
            raise WarehouseError(
                f"The lake's bookkeeping file {name}.json is damaged. Delete it, and the next run makes it again."
            ) from None

    def remember(self, name: str, content: Mapping[str, Any]) -> None:
        self.engine.write_document(f"{name}.json", msgspec.json.encode(content))

    def table(self, name: str) -> Table:
        if name.lower() not in self.catalog:
            likely = difflib.get_close_matches(name.lower(), self.catalog, n=1)
            raise WarehouseError(f"There is no table {name}" + (f"; did you mean {likely[0]}?" if likely else "."))
        return self.catalog[name.lower()]

    def query(self, sql: str, **parameters: Value) -> pa.Table:
        """Runs one SELECT in Databricks SQL. It needs no lock."""
        query = inline_functions(parse_query(sql))
        if not self._prepared:
            self.require_tables()
        named = [self.table(".".join(part.name for part in reference.parts)) for reference in tables_in(query)]
        tables = self.catalog.behind(table.name for table in named)
        for table in tables:
            if table.problem:
                raise WarehouseError(table.problem)
            if not table.is_derived and table.lock in self._prepared:
                self.ensure(table)
        texts = [sql, *(self.catalog.text_of(table) for table in named if table.is_view)]
        arguments = used_in("\n".join(texts), self.parameters | parameters)
        try:
            return self.engine.query(self.catalog.with_views(query), arguments)
        except WarehouseError as error:
            self._require_columns(tables, cause=str(error))
            raise

    def _require_columns(self, tables: Iterable[Table], cause: str = "") -> None:
        """Only a writer can bring a table up to this release."""
        for table in set(tables):
            stored = self.engine.stored_columns(table)
            if not stored and cause and table.is_derived:
                raise WarehouseError(f"The lake does not hold {table.name} yet. Run `dq-platform run` first.")
            if stored and (missing := [column.name for column in table.columns if column.name not in stored]):
                advice = f"The lake's {table.name} has no column {missing[0]} yet. Run `dq-platform run` first."
                raise WarehouseError(f"{advice} {cause}".strip())

    def rows(self, sql: str, **parameters: Value) -> list[Row]:
        rows: list[Row] = self.query(sql, **parameters).to_pylist()
        return rows

    def ensure(self, table: Table) -> None:
        """Creates or migrates a raw or state table, once for each time that its lock is taken."""
        assert table.lock in self._prepared, f"{table.name} is written only under the lock `{table.lock}`"
        with self._preparing:
            if table.name not in self._prepared[table.lock]:
                self.engine.prepare(table)
                self._prepared[table.lock].add(table.name)

    def append(self, name: str, rows: pa.Table | Sequence[Row], *, skip_stored: bool = False) -> None:
        self.ensure(self.catalog[name])
        if len(rows):
            self.engine.append(self.catalog[name], self._arrow(name, rows), skip_stored=skip_stored)

    def overwrite(self, name: str, rows: Sequence[Row]) -> None:
        self.ensure(self.catalog[name])
        self.engine.overwrite(self.catalog[name], self._arrow(name, rows))

    def upsert(self, name: str, rows: pa.Table | Sequence[Row]) -> None:
        self.ensure(self.catalog[name])
        if len(rows):
            self.engine.upsert(self.catalog[name], self._arrow(name, rows))

    def _arrow(self, name: str, rows: pa.Table | Sequence[Row]) -> pa.Table:
        if isinstance(rows, pa.Table):
            return rows
        return pa.table({column.name: [row.get(column.name) for row in rows] for column in self.catalog[name].columns})


def _engine(settings: Settings, catalog: Catalog) -> Engine:
    lake = settings.warehouse
    if isinstance(lake, DatabricksLake):
        from dq_platform.engines.databricks.engine import DatabricksEngine

        return DatabricksEngine(lake, catalog)
    if isinstance(lake, LocalLake):
        return EmbeddedEngine(LocalStorage(lake.path), catalog)
    from dq_platform.engines.embedded.azure_storage import AzureStorage

    return EmbeddedEngine(AzureStorage(lake), catalog)
