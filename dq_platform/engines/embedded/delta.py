"""One Delta table of the embedded engine. DuckDB writes the Parquet files, and `deltalake` commits them."""

import hashlib
import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions
from sqlglot import exp

from dq_platform.catalog.dialect import duckdb_casts
from dq_platform.catalog.header import Column
from dq_platform.catalog.table import Table
from dq_platform.engines.embedded.session import Session
from dq_platform.engines.embedded.storage import Storage
from dq_platform.engines.engine import unreadable
from dq_platform.errors import WarehouseError
from dq_platform.formats.duck import quoted, read_parquet

# A change to one row rewrites its file, so files stay small, except in raw tables, whose rows never change.
FILE_ROWS, RAW_FILE_ROWS = 30_720, 122_880
PROPERTIES = {"delta.checkpointInterval": "10", "delta.logRetentionDuration": "interval 7 days"}
_DELTA_TYPES = {"INT": "integer", "BIGINT": "long"}


@dataclass(frozen=True)
class DataFile:
    size: int
    rows: int


class DeltaFiles:
    def __init__(self, table: Table, storage: Storage, session: Session, *, is_blank: bool = False) -> None:
        """With `is_blank`, it does not look at what is stored."""
        self.table, self._storage, self._session = table, storage, session
        storage.attach(session.cursor)
        self._options = storage.delta_options
        self.file_rows = RAW_FILE_ROWS if table.is_raw else FILE_ROWS
        self._before_commit: dict[str, Mapping[str, DataFile]] = {}
        self._delta: DeltaTable | None = None
        self.files: dict[str, DataFile] = {}
        self.fields: list[dict[str, Any]] = []
        if not is_blank:
            self._load()

    def _load(self) -> None:
        try:
            with self._storage.delta_errors():
                self._delta = self._open()
                self.files, self.fields = (_files(self._delta), _fields(self._delta)) if self._delta else ({}, [])
        except Exception as error:  # `deltalake` raises all sorts on a damaged log.
            raise unreadable(self.table, error) from None

    def _open(self, version: int | None = None) -> DeltaTable | None:
        try:
            delta = DeltaTable(self._storage.uri(self.table.name), version, self._storage.delta_options)
        except TableNotFoundError:
            return None
        if delta.protocol().min_reader_version > 1:
            raise WarehouseError(
                f"Another program has switched on Delta features for {self.table.name} that dq_platform cannot read."
            )
        return delta

    @property
    def delta(self) -> DeltaTable:
        assert self._delta, "prepare() comes before any write"
        if (options := self._storage.delta_options) != self._options:
            # An open table keeps the token that it was opened with, and that one is about to expire.
            self._delta = DeltaTable(self._storage.uri(self.table.name), self._delta.version(), options)
            self._options = options
        return self._delta

    @property
    def version(self) -> str:
        if not self._delta:
            return "absent"
        # Versions of a table that was made anew, or whose columns changed, cannot be compared.
        shape = hashlib.sha256(repr(_types(self.fields)).encode()).hexdigest()
        return f"{self._delta.metadata().id}/{shape[:8]}:{self._delta.version()}"

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files.values())

    def files_at(self, version: str) -> Mapping[str, DataFile] | None:
        """The files of an earlier version, if they are all still there."""
        identity, _, number = version.partition(":")
        if not self._delta or not self.version.startswith(f"{identity}:"):
            return None
        if version in self._before_commit:
            return self._before_commit[version]
        with self._storage.delta_errors():
            try:
                earlier = self._open(int(number))
            except DeltaError:
                return None
            files = _files(earlier) if earlier else {}
        gone = files.keys() - self.files.keys()
        return files if all(self._storage.exists(f"{self.table.name}/{name}") for name in gone) else None

    def scan(self, names: Iterable[str] | None = None, *, with_file: bool = False) -> str:
        """SQL that reads these files, or all of them. `with_file` adds each row's file as `_file`."""
        paths = [self._path(name) for name in (self.files if names is None else names)]
        if paths:
            return read_parquet(paths, ", filename = '_file'" if with_file else "")
        columns = [*self.table.columns, Column("_file", "STRING", "")] if with_file else self.table.columns
        return f"(SELECT {duckdb_casts(columns, 'NULL')} LIMIT 0)"

    def named(self, found: Iterable[tuple[str]]) -> list[str]:
        """The files of a result whose one column is `_file`."""
        paths = {path for (path,) in found}
        return [name for name in self.files if self._path(name) in paths]

    def _path(self, name: str) -> str:
        return self._storage.data_path(f"{self.table.name}/{name}")

    @property
    def fits(self) -> bool:
        return _types(self.fields) == _types(map(_field, self.table.columns))

    def prepare(self) -> None:
        if not self._delta:
            self._create(())
            return
        with self._storage.delta_errors():
            if self.fields != [_field(column) for column in self.table.columns]:
                self._migrate({field["name"]: field for field in self.fields})
                self.fields = _fields(self._delta)
            if self._delta.metadata().description != self.table.description:
                self.delta.alter.set_table_description(self.table.description)

    def _create(self, queries: Iterable[str]) -> None:
        added = self._written(queries)
        self._storage.check_lock()
        if not self._delta and self.table.is_derived:
            # What is left of a damaged log would be in the way.
            self._storage.delete_folder(f"{self.table.name}/_delta_log")
        with self._storage.delta_errors():
            create_table_with_add_actions(
                self._storage.uri(self.table.name),
                _schema([_field(column) for column in self.table.columns]),
                _add_actions(added, changes_rows=True),
                mode="overwrite",
                name=self.table.name,
                description=self.table.description,
                configuration=PROPERTIES,
                storage_options=self._storage.delta_options,
            )
        self._load()

    def _migrate(self, stored: dict[str, Any]) -> None:
        """Adds columns to a table that cannot be rebuilt. Files come first: readers ignore what the log omits."""
        wanted = {column.name: _field(column) for column in self.table.columns}
        if any(wanted.get(name, {}).get("type") != field["type"] for name, field in stored.items()):
            raise WarehouseError(
                f"{self.table.name} holds columns that this version does not know. Upgrade dq_platform."
            )
        if new := [column for column in self.table.columns if column.name not in stored]:
            if self.files:
                kept = ", ".join(f'"{name}"' for name in stored)
                self.commit(f"SELECT {kept}, {duckdb_casts(new, 'NULL')} FROM {self.scan()}", removing=self.files)
            self.delta.alter.add_columns(_schema([wanted[column.name] for column in new]).fields)
        for name in stored:
            comment = wanted[name]["metadata"].get("comment", "")
            if stored[name]["metadata"].get("comment", "") != comment:
                self.delta.alter.set_column_metadata(name, {"comment": comment})

    def commit(
        self, *queries: str, removing: Iterable[str] = (), changes_rows: bool = True, anew: bool = False
    ) -> None:
        """Adds the queries' rows and removes files, in one commit. With nothing to do, there is no commit.

        `anew` replaces the whole table, its columns included.
        """
        if anew:
            self._create(queries)
            return
        now = int(time.time() * 1000)
        actions: list[AddAction | RemoveAction] = [
            *_add_actions(self._written(queries), changes_rows=changes_rows),
            *(RemoveAction(name, changes_rows, now, self.files[name].size, {}) for name in removing),
        ]
        if actions:
            self._storage.check_lock()
            self._before_commit[self.version] = self.files
            with self._storage.delta_errors():
                self.delta.create_write_transaction(actions, "append", self.delta.schema())
                self.delta.update_incremental()
                self.files = _files(self.delta)

    def vacuum(self, after_hours: int) -> None:
        """Deletes the files and log entries that have long been out of use."""
        self._storage.check_lock()
        with self._storage.delta_errors():
            self.delta.vacuum(after_hours, dry_run=False, enforce_retention_duration=False, full=True)
            self.delta.create_checkpoint()
            self.delta.cleanup_metadata()

    def _written(self, queries: Iterable[str]) -> dict[str, DataFile]:
        return {name: file for query in queries for name, file in self._write(query).items()}

    def _write(self, query: str) -> dict[str, DataFile]:
        is_ordered = self.table.time_column and not self.table.is_raw
        order = f'ORDER BY "{self.table.time_column}"' if is_ordered else ""
        # Zstandard halves the raw tables. Those that BI tools read keep Snappy, which all of them know.
        codec = "zstd, COMPRESSION_LEVEL 1" if self.table.is_raw else "snappy"
        with self._storage.staging(self.table.name) as folder:
            copy = (
                f"COPY (SELECT {duckdb_casts(self.table.columns)} FROM ({query}) {order}) TO {quoted(folder)} "
                f"(FORMAT parquet, COMPRESSION {codec}, WRITE_BLOOM_FILTER false, "
                f"RETURN_STATS, APPEND, FILENAME_PATTERN 'part-{{uuid}}', "
                f"ROW_GROUP_SIZE {self.file_rows}, ROW_GROUPS_PER_FILE 1)"
            )
            files = {}
            for path, rows, size, *_ in self._session.rows(copy):
                file = Path(path)
                if rows:
                    files[file.name] = DataFile(size, rows)
                else:
                    file.unlink()
            return files


def _files(delta: DeltaTable) -> dict[str, DataFile]:
    actions = delta.get_add_actions(flatten=True)
    columns = (actions[name].to_pylist() for name in ("path", "size_bytes", "num_records"))
    return {path: DataFile(size, rows or 0) for path, size, rows in zip(*columns, strict=True)}


def _fields(delta: DeltaTable) -> list[dict[str, Any]]:
    return list(json.loads(delta.schema().to_json())["fields"])


def _add_actions(files: Mapping[str, DataFile], *, changes_rows: bool) -> list[AddAction]:
    now = int(time.time() * 1000)
    return [
        AddAction(name, file.size, {}, now, changes_rows, json.dumps({"numRecords": file.rows}))
        for name, file in files.items()
    ]


def _schema(fields: list[dict[str, Any]]) -> Schema:
    return Schema.from_json(json.dumps({"type": "struct", "fields": fields}))


def _field(column: Column) -> dict[str, Any]:
    metadata = {"comment": column.description} if column.description else {}
    return {"name": column.name, "type": _delta_type(column.type), "nullable": True, "metadata": metadata}


def _types(fields: Iterable[dict[str, Any]]) -> list[tuple[str, Any]]:
    return [(field["name"], field["type"]) for field in fields]


@cache
def _delta_type(databricks_type: str) -> Any:
    if "<" not in databricks_type:
        return _DELTA_TYPES.get(databricks_type, databricks_type.lower().replace(" ", ""))
    nested = exp.DataType.build(databricks_type, dialect="databricks")
    if nested.is_type("array"):
        return {
            "type": "array",
            "elementType": _delta_type(nested.expressions[0].sql("databricks")),
            "containsNull": True,
        }
    fields = [_field(Column(field.name, field.args["kind"].sql("databricks"), "")) for field in nested.expressions]
    return {"type": "struct", "fields": fields}
