"""The databricks engine: a SQL warehouse, with the tables in Unity Catalog."""

import re
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from itertools import count

import msgspec
import pyarrow as pa
import pyarrow.compute
from msgspec.structs import replace
from sqlglot import exp

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.dialect import duckdb_casts, duckdb_type
from dq_platform.catalog.parsing import Query, tables_in, tree_of
from dq_platform.catalog.scopes import STALE_SCOPES, Stale
from dq_platform.catalog.table import Table
from dq_platform.connections.databricks import WorkspaceError
from dq_platform.connections.statements import Result, Statements
from dq_platform.engines.databricks.known import Known, KnownTables, comments_of, shape_of
from dq_platform.engines.databricks.lease import Lease
from dq_platform.engines.databricks.results import as_arrow, exact_times, with_exact_times
from dq_platform.engines.databricks.sql import DatabricksSql, identifier, is_recursive, staging_name
from dq_platform.engines.databricks.volume import Volume
from dq_platform.engines.databricks.written import WrittenScopes
from dq_platform.engines.documents import VOLUME_BOOKKEEPING
from dq_platform.engines.engine import ChangesExpired
from dq_platform.engines.locking import OnWait
from dq_platform.errors import WarehouseError
from dq_platform.formats import duck
from dq_platform.formats.digests import digest
from dq_platform.settings.parameters import Parameters, used_in
from dq_platform.settings.places import DatabricksLake, Workspace

# Stale scopes travel as a parameter up to this size, and else as a file. A statement's parameters may take 1 MiB.
LISTED_SCOPES_BYTES = 200_000
CONFLICT_TRIES = 4
_CONFLICT = re.compile("DELTA_(CONCURRENT|METADATA_CHANGED|PROTOCOL_CHANGED)")
_UTC = re.compile(r"(Etc/)?(UTC|UCT|GMT|Universal|Zulu)|Z|[+-]00:00")


class DatabricksEngine:
    # A warehouse is billed while it is awake, and one of its clusters runs ten statements at a time.
    at_once = 6

    def __init__(self, lake: DatabricksLake, catalog: Catalog) -> None:
        self._lake, self._sql, self._catalog = lake, DatabricksSql(lake, catalog), catalog
        self._statements, self._volume = Statements(lake.workspace), Volume(lake)
        self._leases: dict[str, Lease] = {}
        self._known = KnownTables(self.read_document, self.write_document)
        self._scopes_found: dict[tuple[str, ...], tuple[str, list[str | None]]] = {}
        self._written = WrittenScopes()
        self._is_in_utc = False
        # The schema's tables when one had first to be made. The bookkeeping alone may have lost some.
        self._found_at_start: set[str] | None = None
        self._asking_for_zone, self._listing = threading.Lock(), threading.Lock()

    @contextmanager
    def lock(self, name: str, on_wait: OnWait, purpose: str) -> Iterator[None]:
        # Whoever was handed a Volume needs no grant to create one.
        if not self._leases and not self._volume.exists():
            self._statements.run(self._sql.create_volume())
        lease = Lease(self._volume, name)
        with lease.held(on_wait, purpose):
            self._known.forget(self._leases)
            self._found_at_start, self._leases[name] = None, lease
            try:
                yield
            finally:
                del self._leases[name]

    def read_document(self, name: str) -> bytes | None:
        return self._volume.read(f"{VOLUME_BOOKKEEPING}/{name}")

    def write_document(self, name: str, content: bytes) -> None:
        self._check_leases()
        self._volume.write(f"{VOLUME_BOOKKEEPING}/{name}", content)

    def prepare(self, table: Table) -> None:
        known = self._known.get(table)
        if table.may_be_view or (known and self.fits(table) and known.comments == comments_of(table)):
            return
        if not table.is_derived:
            self._write(self._sql.create(table))
        table_id = self._migrate(table)
        # A derived table has an id of our own, since one that is replaced keeps Delta's.
        self._know(table, known.table_id if known and table.is_derived else table_id)

    def fits(self, table: Table) -> bool:
        known = self._known.get(table)
        return known is not None and known.shape == shape_of(table)

    def stored_columns(self, table: Table) -> list[str]:
        return list(self._described(table)) if table.name in self._table_names() else []

    def recreate(self, table: Table, query: Query, parameters: Parameters) -> None:
        self._require_utc()
        if table.may_be_view:
            self._define_view(table, query, parameters)
        elif self._known.get(table) or self._was_found(table):
            staging, staged = self._sql.stage(table, self._sql.select(query))
            self._write(staging, parameters)
            self._known.set(table, None)
            for statement in (*self._sql.create_from(table, staged), self._sql.drop_staging(table)):
                self._write(statement)
            self._know(table, uuid.uuid4().hex)
        else:
            self._write(self._sql.create(table))
            self._know(table, uuid.uuid4().hex)
            self.replace(table, query, parameters, None)

    def _define_view(self, table: Table, query: Query, parameters: Parameters) -> None:
        if self._was_found(table):
            details = self._statements.run(f"DESCRIBE TABLE EXTENDED {self._sql.name(table.name)}").rows()
            if not any((row["col_name"], row["data_type"]) == ("Type", "VIEW") for row in details):
                self._write(self._sql.drop(table.name))
        definition = self._sql.create_view(table, query, parameters)
        self._write(definition)
        self._known.set(table, Known(uuid.uuid4().hex, shape_of(table), digest(definition)))

    def drop(self, tables: Collection[Table]) -> None:
        for name in sorted(self._table_names() & {*(table.name for table in tables), *map(staging_name, tables)}):
            self._write(self._sql.drop(name))
        for table in filter(self._known.get, tables):
            self._known.set(table, None)

    def translated(self, query: Query, parameters: Parameters) -> str:
        return repr((self._sql.select(query), parameters))

    def known_size(self, table: Table) -> None:
        return None

    def _know(self, table: Table, table_id: str) -> None:
        self._known.set(table, Known(table_id, shape_of(table), comments_of(table)))

    def _was_found(self, table: Table) -> bool:
        with self._listing:
            found = self._found_at_start = self._table_names() if self._found_at_start is None else self._found_at_start
        return table.name in found

    def _table_names(self) -> set[str]:
        listed = self._statements.run(f"SHOW TABLES IN {identifier(self._lake.catalog, self._lake.schema_name)}").rows()
        return {str(row["tableName"]) for row in listed}

    def _described(self, table: Table) -> dict[str, dict[str, str | None]]:
        rows = self._statements.run(f"DESCRIBE TABLE {self._sql.name(table.name)}").rows()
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
                self._write(self._sql.add_columns(table, new))
        if edited := [
            c for c in table.columns if c.name in stored and (stored[c.name]["comment"] or "") != c.description
        ]:
            self._write(self._sql.comment(table, edited))
        [detail] = self._statements.run(f"DESCRIBE DETAIL {self._sql.name(table.name)}").rows()
        if (detail["description"] or "") != table.description:
            self._write(self._sql.describe(table))
        return str(detail["id"])

    def version(self, table: Table) -> str:
        if not (known := self._known.get(table)):
            return "absent"
        if table.may_be_view:
            # A view's rows change with those of its inputs.
            inputs = [self.version(source) for source in self._catalog.stored_inputs(table)]
            return f"{known.table_id}/{known.shape}:{digest(inputs)}"
        if known.version is None or known.is_in_doubt:
            if table.lock not in self._leases:
                # Its own writer is at work, or has died. Until that is settled, it counts as changed.
                return f"{known.table_id}/{uuid.uuid4().hex}:0"
            [latest] = self._run(f"DESCRIBE HISTORY {self._sql.name(table.name)} LIMIT 1").rows()
            known = replace(known, version=int(str(latest["version"])), is_in_doubt=False)
            self._known.set(table, known)
        return f"{known.table_id}/{known.shape}:{known.version}"

    def remembers(self, table: Table, version: str) -> bool:
        return not table.may_be_view and version.partition(":")[0] == self.version(table).partition(":")[0]

    def query(self, query: Query, parameters: Parameters) -> pa.Table:
        return as_arrow(exact_times(self._run(with_exact_times(self._sql.select(query)), parameters)))

    def append(self, table: Table, rows: pa.Table, *, skip_stored: bool = False) -> None:
        rows = _typed(table, rows)
        times = rows[table.time_column] if table.time_column else None
        earliest = pyarrow.compute.min(times).as_py() if times and not times.null_count else None
        scopes = rows[table.scope].unique().to_pylist() if table.scope else None
        with self._writing(table, scopes), self._volume.uploaded(rows, table.lock) as select:
            self._insert(table, select, {}, skip_stored, earliest)

    def runs_in(self, workspace: Workspace) -> bool:
        return workspace.host == self._lake.workspace.host

    def insert(self, table: Table, query: Query, parameters: Parameters, earliest: datetime | None) -> None:
        self._insert(table, self._sql.select(query), parameters, True, earliest)

    def _insert(
        self, table: Table, select: str, parameters: Parameters, skip_stored: bool, earliest: datetime | None
    ) -> None:
        statement = self._sql.insert(table, select, skip_stored=skip_stored, since=":earliest" if earliest else None)
        self._change(table, statement, {**parameters, "earliest": earliest} if earliest else parameters)

    def overwrite(self, table: Table, rows: pa.Table) -> None:
        with self._volume.uploaded(_typed(table, rows), table.lock) as select:
            self._change(table, self._sql.replace(table, select))

    def upsert(self, table: Table, rows: pa.Table) -> None:
        [key] = table.key
        with self._volume.uploaded(_typed(table, rows), table.lock) as select:
            self._change(table, self._sql.replace(table, select, f"`{key}` IN (SELECT `{key}` FROM ({select}))"))

    def replace(self, table: Table, query: Query, parameters: Parameters, stale: Stale | None) -> None:
        if table.may_be_view:
            known = self._known.get(table)
            if not known or known.comments != digest(self._sql.create_view(table, query, parameters)):
                self._define_view(table, query, parameters)
            return
        type_, values = self._find_scopes(stale) if stale else ("", None)
        if values == []:
            return
        with self._writing(table, values), self._listed(table, type_, values) as (scopes, arguments):
            self._require_utc()
            query = tree_of(query)
            select, parameters = self._sql.select(query, {STALE_SCOPES: f"({scopes})"}), {**parameters, **arguments}
            in_scope = f"`{table.scope}` IN ({scopes})" if stale else "true"
            if not is_recursive(query):
                # MERGE fails to resolve some valid queries, such as one that reads a CTE with QUALIFY twice.
                with _unless("MISSING_ATTRIBUTES"):
                    self._change(table, self._sql.replace(table, select, in_scope), parameters)
                    return
            staging, staged = self._sql.stage(table, select)
            self._write(staging, parameters)
            self._change(table, self._sql.replace(table, staged, in_scope), parameters)

    def tidy(self, table: Table) -> None:
        if table.may_be_view:
            return
        self._change(table, f"OPTIMIZE {self._sql.name(table.name)}")
        self._change(table, f"VACUUM {self._sql.name(table.name)}")
        if table.is_derived and self._catalog.query_of(table).find(exp.With):
            self._write(self._sql.drop_staging(table))
        # Left by runs that died. The lock shows that no one is using them.
        self._volume.delete_uploads(table.lock)

    def purge(self, table: Table) -> None:
        for statement in [] if table.may_be_view else self._sql.purge(table):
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
    def _writing(self, table: Table, scopes: list[str | None] | None) -> Iterator[None]:
        """Surrounds a write that changes no row outside these scopes, if they are known."""
        before = scopes and self.version(table)
        yield
        if scopes and before:
            self._written.add(table.name, before, self.version(table), scopes)

    @contextmanager
    def _listed(self, table: Table, type_: str, scopes: list[str | None] | None) -> Iterator[tuple[str, Parameters]]:
        """A query for the stale scopes, with its parameter.

        They are fixed beforehand. Selected within a write, they could be others when that is sent again.
        """
        if scopes is None:
            yield "", {}
        elif len(listed := msgspec.json.encode(scopes)) <= LISTED_SCOPES_BYTES:
            source = f"explode(from_json(:{STALE_SCOPES}, 'ARRAY<STRING>'))"
            yield f"SELECT CAST(col AS {type_}) AS scope FROM {source}", {STALE_SCOPES: listed.decode()}
        else:
            with self._volume.uploaded(pa.table({"col": scopes}), table.lock) as select:
                yield f"SELECT CAST(col AS {type_}) AS scope FROM ({select})", {}

    def _find_scopes(self, stale: Stale) -> tuple[str, list[str | None]]:
        """Their type and their values. Several tables follow the same changes, so answers are kept."""
        if stale.are_inherited:
            now = {name: self.version(self._catalog[name]) for name in stale.since}
            written = [self._written.between(name, since, now[name]) for name, since in stale.since.items()]
            if None not in written:
                return "STRING", [*sorted(set[str]().union(*filter(None, written)))]
        select = f"SELECT CAST(scope AS STRING) AS text, scope FROM (\n{self._sql.stale_scopes(stale)}\n)"
        read = sorted({*stale.since, *(table.name for table in tables_in(tree_of(stale.query)))} & self._catalog.keys())
        key = (select, *(self.version(self._catalog[name]) for name in read))
        if key not in self._scopes_found:
            with _reading_changes():
                found = self._run(select)
            self._scopes_found[key] = found.types[1][1], [row[0] for chunk in found.chunks for row in chunk]
        return self._scopes_found[key]

    def _change(self, table: Table, statement: str, parameters: Parameters | None = None) -> None:
        if not (known := self._known.get(table)):
            raise WarehouseError(f"{table.name} was dropped. The next run creates it again.")
        self._known.set(table, replace(known, is_in_doubt=True))
        result = self._write(statement, parameters)
        # Counting spares a look at the table's history. A statement that was sent twice reports only its second run.
        if statement.startswith("MERGE") and result and known.version is not None and not known.is_in_doubt:
            [counts] = result.rows()
            has_changed = int(str(counts["num_affected_rows"])) > 0
            self._known.set(table, replace(known, version=known.version + has_changed))
        else:
            self.version(table)

    def _write(self, statement: str, parameters: Parameters | None = None) -> Result | None:
        """Gives the result if the statement was sent just once.

        A write can collide with its own second copy, or with Databricks' background maintenance.
        """
        for attempt in count(1):
            self._check_leases()
            try:
                result = self._run(statement, parameters)
            except WorkspaceError as error:
                if attempt == CONFLICT_TRIES or not _CONFLICT.match(error.code):
                    raise
                time.sleep(attempt)
            else:
                break
        return result if attempt == 1 and not result.was_resent else None

    def _check_leases(self) -> None:
        for name, lease in list(self._leases.items()):
            # Another thread may have just released it.
            if lease.has_lapsed() and self._leases.get(name) is lease:
                raise WarehouseError("The lock on the lake could not be renewed, so this run stopped writing.")

    def _run(self, statement: str, parameters: Parameters | None = None) -> Result:
        try:
            return self._statements.run(statement, used_in(statement, parameters or {}))
        except WorkspaceError as error:
            if re.search("TABLE_OR_VIEW_NOT_FOUND|DELTA_TABLE_NOT_FOUND", error.code):
                self._forget_dropped_tables(error)
            raise

    def _forget_dropped_tables(self, error: WorkspaceError) -> None:
        """Then the next run creates and fills them again. The error names only the first."""
        own = [table for table in self._catalog.stored if table.lock in self._leases and self._known.get(table)]
        if any(self._sql.name(table.name).partition(".")[2].lower() in str(error).lower() for table in own):
            found = self._table_names()
            for table in own:
                if table.name not in found:
                    self._known.set(table, None)


def _typed(table: Table, rows: pa.Table) -> pa.Table:
    with duck.scratch() as connection:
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
