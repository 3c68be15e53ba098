"""The databricks engine: a SQL warehouse, with the tables in Unity Catalog."""

import hashlib
import re
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime

import msgspec
import pyarrow as pa
import pyarrow.compute
from sqlglot import exp

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.dialect import duckdb_casts, duckdb_type
from dq_platform.catalog.parsing import tables_in
from dq_platform.catalog.table import Table
from dq_platform.connections.databricks import WorkspaceError
from dq_platform.connections.statements import Result, Statements
from dq_platform.engines.databricks.results import as_arrow, exact_times, with_exact_times
from dq_platform.engines.databricks.sql import DatabricksSql, as_declared, identifier, is_recursive, literal
from dq_platform.engines.databricks.volume import Lease, Volume
from dq_platform.engines.engine import STALE_SCOPES, ChangesExpired, Stale
from dq_platform.engines.locking import OnWait
from dq_platform.errors import WarehouseError
from dq_platform.formats import duck
from dq_platform.settings.parameters import Parameters, used_in
from dq_platform.settings.places import DatabricksLake

# Stale scopes travel as a parameter up to this size, and else as a file. A statement's parameters may take 1 MiB.
LISTED_SCOPES_BYTES = 200_000
CONFLICT_TRIES = 4
_CONFLICT = re.compile("DELTA_(CONCURRENT|METADATA_CHANGED|PROTOCOL_CHANGED)")
_UTC = re.compile(r"(Etc/)?(UTC|UCT|GMT|Universal|Zulu)|Z|[+-]00:00")


class _Known(msgspec.Struct):
    """What is known of a table without waking the warehouse."""

    table_id: str
    shape: str
    # None from just before a write until its outcome is known.
    version: int | None = None


class DatabricksEngine:
    # A warehouse is billed while it is awake, and one of its clusters runs ten statements at a time.
    at_once = 6

    def __init__(self, lake: DatabricksLake, catalog: Catalog) -> None:
        self.lake, self.sql, self._catalog = lake, DatabricksSql(lake, catalog), catalog
        self._statements, self._volume = Statements(lake.workspace), Volume(lake)
        self._lease = Lease(self._volume)
        self._known: dict[str, _Known] = {}
        self._scopes_found: dict[tuple[str, ...], tuple[str, list[str | None]]] = {}
        self._is_in_utc = False
        # The schema's tables when one had first to be made. The bookkeeping alone may have lost some.
        self._found_at_start: set[str] | None = None
        self._saving, self._asking_for_zone, self._listing = threading.Lock(), threading.Lock(), threading.Lock()

    @contextmanager
    def lock(self, on_wait: OnWait, purpose: str) -> Iterator[None]:
        # Whoever was handed a Volume needs no grant to create one.
        if not self._volume.exists():
            self._statements.run(self.sql.create_volume())
        with self._lease.held(on_wait, purpose):
            # If it is damaged, all of it can be found out again.
            with suppress(msgspec.DecodeError):
                self._known = msgspec.json.decode(self.read_document("tables.json") or b"{}", type=dict[str, _Known])
            try:
                yield
            finally:
                self._known, self._scopes_found, self._found_at_start = {}, {}, None

    def read_document(self, name: str) -> bytes | None:
        return self._volume.read(f"bookkeeping/{name}")

    def write_document(self, name: str, content: bytes) -> None:
        self._lease.check()
        self._volume.write(f"bookkeeping/{name}", content)

    def prepare(self, table: Table) -> None:
        if not self.fits(table):
            self._write(self.sql.create(table))
            # The statement makes a derived table anew, whatever its own id says.
            self._know(table, uuid.uuid4().hex if table.is_derived else self._migrate(table))

    def fits(self, table: Table) -> bool:
        return table.name in self._known and self._known[table.name].shape == _shape(table)

    def stored_columns(self, table: Table) -> list[str]:
        return list(self._described(table)) if table.name in self._table_names() else []

    def recreate(self, table: Table, query: exp.Query, parameters: Parameters) -> None:
        with self._listing:
            if self._found_at_start is None:
                self._found_at_start = self._table_names()
        if table.name not in self._known and table.name not in self._found_at_start:
            self.prepare(table)
            self.replace(table, query, parameters, None)
            return
        self._require_utc()
        staging, staged = self.sql.stage(table, self.sql.select(query))
        self._write(staging, parameters)
        self._known.pop(table.name, None)
        self._save_known()
        # A table that is created from a query takes no list of columns, so the comments follow.
        name, comments = (
            self.sql.name(table.name),
            (f"`{c.name}` COMMENT {literal(c.description)}" for c in table.columns),
        )
        self._write(
            f"CREATE OR REPLACE TABLE {name} USING DELTA COMMENT {literal(table.description)} "
            f"TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true') AS {as_declared(table, staged)}"
        )
        self._write(f"ALTER TABLE {name} ALTER COLUMN {', '.join(comments)}")
        self._write(self.sql.drop_staging(table))
        self._know(table, uuid.uuid4().hex)

    def _know(self, table: Table, table_id: str) -> None:
        self._known[table.name] = _Known(table_id, _shape(table))
        self._save_known()

    def _table_names(self) -> set[str]:
        listed = self._statements.run(f"SHOW TABLES IN {identifier(self.lake.catalog, self.lake.schema_name)}").rows()
        return {str(row["tableName"]) for row in listed}

    def _described(self, table: Table) -> dict[str, dict[str, str | None]]:
        rows = self._statements.run(f"DESCRIBE TABLE {self.sql.name(table.name)}").rows()
        return {
            str(row["col_name"]): row for row in rows if row["data_type"] and not str(row["col_name"]).startswith("#")
        }

    def _migrate(self, table: Table) -> str:
        """Returns the table's id."""
        stored = self._described(table)
        wanted = {column.name: duckdb_type(column.type) for column in table.columns}
        if any(wanted.get(name) != duckdb_type(str(row["data_type"])) for name, row in stored.items()):
            raise WarehouseError(f"{table.name} holds columns that this version does not know. Upgrade dq_platform.")
        if new := [column for column in table.columns if column.name not in stored]:
            with _unless("FIELD_ALREADY_EXISTS", "FIELDS_ALREADY_EXISTS", "COLUMN_ALREADY_EXISTS"):
                self._write(self.sql.add_columns(table, new))
        for column in table.columns:
            if column.name in stored and (stored[column.name]["comment"] or "") != column.description:
                self._write(self.sql.comment(table, column))
        [detail] = self._statements.run(f"DESCRIBE DETAIL {self.sql.name(table.name)}").rows()
        if (detail["description"] or "") != table.description:
            self._write(self.sql.describe(table))
        return str(detail["id"])

    def version(self, table: Table) -> str:
        if not (known := self._known.get(table.name)):
            return "absent"
        if known.version is None:
            [latest] = self._run(f"DESCRIBE HISTORY {self.sql.name(table.name)} LIMIT 1").rows()
            known.version = int(str(latest["version"]))
            self._save_known()
        return f"{known.table_id}/{known.shape}:{known.version}"

    def remembers(self, table: Table, version: str) -> bool:
        return version.partition(":")[0] == self.version(table).partition(":")[0]

    def query(self, query: exp.Query, parameters: Parameters, stale: Stale | None = None) -> pa.Table:
        scopes = {STALE_SCOPES: f"({self.sql.stale_scopes(stale)})"} if stale else {}
        with _reading_changes() if stale else nullcontext():
            return as_arrow(exact_times(self._run(with_exact_times(self.sql.select(query, scopes)), parameters)))

    def append(self, table: Table, rows: pa.Table, *, skip_stored: bool = False) -> None:
        rows = _typed(table, rows)
        times = rows[table.time_column] if table.time_column else None
        earliest = pyarrow.compute.min(times).as_py() if times and not times.null_count else None
        with self._volume.uploaded(rows) as select:
            self.insert(table, select, {}, skip_stored=skip_stored, earliest=earliest)

    def insert(
        self, table: Table, select: str, parameters: Parameters, *, skip_stored: bool, earliest: datetime | None = None
    ) -> None:
        """Appends the result of SQL that the workspace can run by itself. No row's time may be before `earliest`."""
        statement = self.sql.insert(table, select, skip_stored=skip_stored, since=":earliest" if earliest else None)
        self._change(table, statement, {**parameters, **({"earliest": earliest} if earliest else {})})

    def overwrite(self, table: Table, rows: pa.Table) -> None:
        with self._volume.uploaded(_typed(table, rows)) as select:
            self._change(table, self.sql.replace(table, select))

    def upsert(self, table: Table, rows: pa.Table) -> None:
        [key] = table.key
        with self._volume.uploaded(_typed(table, rows)) as select:
            self._change(table, self.sql.replace(table, select, f"`{key}` IN (SELECT `{key}` FROM ({select}))"))

    def replace(self, table: Table, query: exp.Query, parameters: Parameters, stale: Stale | None) -> None:
        with self._scopes(stale) as (scopes, arguments):
            if arguments.get(STALE_SCOPES) == "[]":
                return
            self._require_utc()
            select, parameters = self.sql.select(query, {STALE_SCOPES: f"({scopes})"}), {**parameters, **arguments}
            in_scope = f"`{table.scope}` IN ({scopes})" if stale else "true"
            if not is_recursive(query):
                # MERGE fails to resolve some valid queries, such as one that reads a CTE with QUALIFY twice.
                with _unless("MISSING_ATTRIBUTES"):
                    self._change(table, self.sql.replace(table, select, in_scope), parameters)
                    return
            staging, staged = self.sql.stage(table, select)
            self._write(staging, parameters)
            self._change(table, self.sql.replace(table, staged, in_scope), parameters)

    def tidy(self, table: Table) -> None:
        self._change(table, f"OPTIMIZE {self.sql.name(table.name)}")
        self._change(table, f"VACUUM {self.sql.name(table.name)}")
        if table.is_derived and table.query.find(exp.With):
            self._write(self.sql.drop_staging(table))
        # Left by runs that died. The lock shows that no one is using them.
        self._volume.delete_uploads()

    def purge(self, table: Table) -> None:
        for statement in self.sql.purge(table):
            self._change(table, statement)

    def cancelling(self) -> AbstractContextManager[None]:
        return self._statements.cancelling()

    def close(self) -> None:
        pass

    def _require_utc(self) -> None:
        """The API has no session to set a time zone in, and any other would move runs to another day."""
        with self._asking_for_zone:
            if self._is_in_utc:
                return
            [row] = self._run("SELECT current_timezone() AS zone").rows()
            if not _UTC.fullmatch(str(row["zone"])):
                raise WarehouseError(
                    f"The SQL warehouse works in the time zone {row['zone']}. Set its parameter TIMEZONE to UTC."
                )
            self._is_in_utc = True

    @contextmanager
    def _scopes(self, stale: Stale | None) -> Iterator[tuple[str, Parameters]]:
        """A query for the stale scopes, with its parameter.

        They are fixed beforehand. Selected within a write, they could be others when that is sent again.
        """
        if not stale:
            yield "", {}
            return
        type_, scopes = self._find_scopes(stale)
        if len(listed := msgspec.json.encode(scopes)) <= LISTED_SCOPES_BYTES:
            source = f"explode(from_json(:{STALE_SCOPES}, 'ARRAY<STRING>'))"
            yield f"SELECT CAST(col AS {type_}) AS scope FROM {source}", {STALE_SCOPES: listed.decode()}
        else:
            with self._volume.uploaded(pa.table({"col": scopes})) as select:
                yield f"SELECT CAST(col AS {type_}) AS scope FROM ({select})", {}

    def _find_scopes(self, stale: Stale) -> tuple[str, list[str | None]]:
        """Their type and their values. Several tables follow the same changes, so answers are kept."""
        select = f"SELECT CAST(scope AS STRING) AS text, scope FROM (\n{self.sql.stale_scopes(stale)}\n)"
        read = sorted({*stale.since, *(table.name for table in tables_in(stale.query))} & self._known.keys())
        key = (select, *(self.version(self._catalog[name]) for name in read))
        if key not in self._scopes_found:
            with _reading_changes():
                found = self._run(select)
            self._scopes_found[key] = found.types[1][1], [row[0] for chunk in found.chunks for row in chunk]
        return self._scopes_found[key]

    def _change(self, table: Table, statement: str, parameters: Parameters | None = None) -> None:
        if table.name not in self._known:
            raise WarehouseError(f"{table.name} was dropped. The next run creates it again.")
        # The count of affected rows would not do in place of the version: a statement that ran twice reports none.
        self._known[table.name].version = None
        self._save_known()
        self._write(statement, parameters)

    def _write(self, statement: str, parameters: Parameters | None = None) -> None:
        """A write can collide with its own second copy, or with Databricks' background maintenance."""
        for attempt in range(1, CONFLICT_TRIES + 1):
            self._lease.check()
            try:
                self._run(statement, parameters)
            except WorkspaceError as error:
                if attempt == CONFLICT_TRIES or not _CONFLICT.match(error.code):
                    raise
                time.sleep(attempt)
            else:
                return

    def _run(self, statement: str, parameters: Parameters | None = None) -> Result:
        try:
            return self._statements.run(statement, used_in(statement, parameters or {}))
        except WorkspaceError as error:
            if re.search("TABLE_OR_VIEW_NOT_FOUND|DELTA_TABLE_NOT_FOUND", error.code):
                self._forget_dropped_tables(error)
            raise

    def _forget_dropped_tables(self, error: WorkspaceError) -> None:
        """Then the next run creates and fills them again. The error names only the first."""
        known = set(self._known)
        if not any(self.sql.name(name).partition(".")[2].lower() in str(error).lower() for name in known):
            return
        for name in known - self._table_names():
            self._known.pop(name, None)
        self._save_known()

    def _save_known(self) -> None:
        with self._saving:
            self.write_document("tables.json", msgspec.json.encode(self._known))


def _shape(table: Table) -> str:
    return hashlib.sha256(repr((table.columns, table.description)).encode()).hexdigest()[:8]


def _typed(table: Table, rows: pa.Table) -> pa.Table:
    with duck.connect() as connection:
        connection.register("incoming", rows)
        return connection.sql(f"SELECT {duckdb_casts(table.columns)} FROM incoming").to_arrow_table()


@contextmanager
def _reading_changes() -> Iterator[None]:
    try:
        yield
    except WorkspaceError as error:
        if re.match("DELTA_|FAILED_READ_FILE", error.code):
            raise ChangesExpired from None
        raise


@contextmanager
def _unless(*codes: str) -> Iterator[None]:
    try:
        yield
    except WorkspaceError as error:
        if error.code not in codes:
            raise
