"""Brings derived tables and checks up to date, and remembers which version of each input they have consumed."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Generator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from sqlglot import exp

from dq_platform.background import as_they_finish
from dq_platform.catalog.parsing import parse_query
from dq_platform.catalog.scopes import narrowed, stale_scopes
from dq_platform.catalog.table import Table
from dq_platform.engines.engine import ChangesExpired, Stale
from dq_platform.errors import WarehouseError
from dq_platform.formats.rendering import as_markdown
from dq_platform.settings.parameters import Parameters

if TYPE_CHECKING:
    import pyarrow as pa

    from dq_platform.engines.warehouse import Warehouse

T = TypeVar("T")

DOCUMENT = "builds"
PREVIEW_ROWS = 5
# A record that a crash loses costs only a whole recompute of its table.
SAVE_SECONDS = 2


@dataclass(frozen=True)
class Summary:
    # None where they were not counted.
    rows: int | None
    rows_added: int | None
    preview: str
    version: str


@dataclass(frozen=True)
class Verdict:
    """How many rows break a check, and the first of them."""

    faults: int
    sample: str
    # The first values of its column `message`, if it has one.
    messages: list[str]


class Builder:
    """Use it only while holding the lake's lock."""

    def __init__(self, warehouse: "Warehouse") -> None:
        self._warehouse, self._engine, self._catalog = warehouse, warehouse.engine, warehouse.catalog
        self._records: dict[str, dict[str, Any]] = warehouse.recall(DOCUMENT)
        self._is_saved, self._saved_at = True, time.monotonic()
        self._recording = threading.RLock()
        self._building: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def each(self, files: Collection[Table], work: Callable[[Table], T]) -> Generator[T, None, None]:
        """Works on several tables and checks at a time, each after those of them that it reads or checks."""
        tables = {file.name: file for file in files if not file.checked_table}

        @cache
        def nearest(name: str) -> frozenset[Table]:
            """It looks past the tables that are not among them, since `provide` may build those."""
            if name in tables:
                return frozenset([tables[name]])
            return frozenset().union(*map(nearest, self._catalog[name].inputs))

        after = {
            file: [t for name in (*file.inputs, file.checked_table) if name for t in nearest(name)] for file in files
        }
        return as_they_finish(work, after, self._engine.at_once, self._engine.cancelling)

    def build_all(self, tables: Collection[Table]) -> None:
        list(self.each(tables, self.build))

    def build(self, table: Table, *, rebuild: bool = False) -> None:
        if table.problem:
            raise WarehouseError(table.problem)
        with self._lock_of(table):
            if rebuild or not self._engine.fits(table):
                self._compute(table, {}, lambda query, arguments, _: self._engine.recreate(table, query, arguments))
            else:
                record = self._records.get(table.name, {})
                # A table that moved since its record was made was written by a run that then died.
                if record.get("version") != self._engine.version(table):
                    record = {}
                if self._is_current(table, record):
                    return
                self._compute(table, record, partial(self._engine.replace, table))
            self._record(table.name, self._consumed(table) | {"version": self._engine.version(table)})

    def provide(self, table: Table) -> None:
        """Builds a derived table that is about to be read, unless its present SQL has filled it before."""
        with self._lock_of(table):
            record, version = self._records.get(table.name, {}), self._engine.version(table)
            is_same_table = record.get("version", "").partition(":")[0] == version.partition(":")[0]
            is_same_sql = record.get("sql") == table.fingerprint(self._warehouse.parameters)
            if is_same_table and is_same_sql and self._engine.fits(table):
                return
            try:
                self.build(table)
            except WarehouseError:
                if not table.finding:
                    raise
                self._keep_findings(table)

    def _keep_findings(self, kind: Table) -> None:
        """The earlier findings of a broken kind stand, in the columns that the other kinds now have."""
        if self._engine.fits(kind):
            return
        stored = self._engine.stored_columns(kind)
        absent = {"subject_id": "concat_ws('|', workspace_id, subject)"} if "workspace_id" in stored else {}
        values = (
            f"CAST({c.name if c.name in stored else absent.get(c.name, 'NULL')} AS {c.type}) AS {c.name}"
            for c in kind.columns
        )
        source = f"FROM {kind.name}" if stored else "LIMIT 0"
        self._engine.recreate(kind, parse_query(f"SELECT {', '.join(values)} {source}"), {})

    def _lock_of(self, table: Table) -> threading.RLock:
        with self._recording:
            return self._building[table.name]

    def check(self, check: Table) -> Verdict:
        name = f"{check.checked_table}.{check.name}"
        record = self._records.get(name, {})
        if not self._is_current(check, record):
            # Only after a clean result can faults be nowhere but in the stale scopes.
            found = self._compute(check, {} if record.get("faults") else record, self._first_faults)
            faults = found["_faults"][0].as_py() if found.num_rows else 0
            record = self._consumed(check) | {"faults": faults, "sample": as_markdown(found.drop_columns("_faults"))}
            record["messages"] = _messages(found)
            self._record(name, record)
        return Verdict(record["faults"], record["sample"], record.get("messages", []))

    def summarize(self, table: Table, *, preview: bool = True) -> Summary:
        """The table's size and newest rows. `rows_added` counts from the last summary that had a size.

        Without `preview`, it sends no statement to a warehouse, where each one is billed.
        """
        name, version = f"{table.name}#summary", self._engine.version(table)
        before = now = self._records.get(name, {"rows": 0})
        is_changed = before.get("version") != version
        if preview and (is_changed or "preview" not in before):
            order = f"ORDER BY {table.time_column} DESC" if table.time_column else ""
            newest = f"SELECT * FROM {table.name} {order} LIMIT {PREVIEW_ROWS}"
            counted = f"SELECT *, (SELECT count(*) FROM {table.name}) AS _rows FROM ({newest}) {order}"
            found = self._engine.query(parse_query(counted), {})
            rows = found["_rows"][0].as_py() if found.num_rows else 0
            now = {"version": version, "rows": rows, "preview": as_markdown(found.drop_columns("_rows"))}
        elif is_changed:
            if self._warehouse.settings.warehouse.engine == "databricks":
                return Summary(None, None, "", version)
            found = self._engine.query(parse_query(f"SELECT count(*) AS _rows FROM {table.name}"), {})
            now = {"version": version, "rows": found["_rows"][0].as_py()}
        if now is not before:
            self._record(name, now)
        return Summary(now["rows"], now["rows"] - before["rows"], now["preview"] if preview else "", version)

    def tidy(self, table: Table) -> None:
        before = self._engine.version(table)
        self._engine.tidy(table)
        after = self._engine.version(table)
        # The rows are the same, so whoever had consumed the old version has consumed the new one.
        for name, record in self._records.items():
            if record.get("inputs", {}).get(table.name) == before:
                record["inputs"][table.name] = after
            if name.partition("#")[0] == table.name and record.get("version") == before:
                record["version"] = after
        self._is_saved = False
        self.save()

    def save(self) -> None:
        with self._recording:
            if not self._is_saved:
                self._warehouse.remember(DOCUMENT, self._records)
            self._is_saved, self._saved_at = True, time.monotonic()

    def _consumed(self, table: Table) -> dict[str, Any]:
        return {
            "sql": table.fingerprint(self._warehouse.parameters),
            "inputs": {name: self._engine.version(self._catalog[name]) for name in table.inputs},
        }

    def _is_current(self, table: Table, record: dict[str, Any]) -> bool:
        return self._consumed(table).items() <= record.items()

    def _compute(
        self, table: Table, record: dict[str, Any], run: Callable[[exp.Query, Parameters, Stale | None], T]
    ) -> T:
        """Runs the file's query on what has become stale since the record, or on all where that cannot be told."""
        for name in table.inputs:
            self._warehouse.ensure(self._catalog[name])
        now, arguments = self._consumed(table), table.arguments(self._warehouse.parameters)
        if table.scope and record.get("sql") == now["sql"]:
            changed = {name: version for name, version in record["inputs"].items() if version != now["inputs"][name]}
            stale = stale_scopes(table, changed) if changed else None
            if stale and all(self._engine.remembers(self._catalog[name], since) for name, since in changed.items()):
                with suppress(ChangesExpired):
                    return run(narrowed(table), arguments, stale)
        return run(table.query, arguments, None)

    def _first_faults(self, query: exp.Query, arguments: Parameters, stale: Stale | None) -> "pa.Table":
        counted = exp.select("*", "count(*) OVER () AS _faults").from_(query.subquery("faults")).limit(PREVIEW_ROWS)
        return self._engine.query(counted, arguments, stale)

    def _record(self, name: str, record: dict[str, Any]) -> None:
        with self._recording:
            self._records[name], self._is_saved = record, False
            if time.monotonic() - self._saved_at > SAVE_SECONDS:
                self.save()


def _messages(faults: "pa.Table") -> list[str]:
    columns = (faults[name] for name in faults.column_names if name.lower() == "message")
    return sorted({str(value) for column in columns for value in column.to_pylist() if value})
