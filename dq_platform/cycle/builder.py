"""Brings derived tables up to date, under the lock of each."""

import threading
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial

from dq_platform.background import as_they_finish
from dq_platform.catalog.functions import function_texts
from dq_platform.catalog.parsing import parse_query
from dq_platform.catalog.scopes import increment
from dq_platform.catalog.table import INCIDENTS, WRITER, Table
from dq_platform.cycle.memory import Memory, digest_of
from dq_platform.engines.engine import ChangesExpired
from dq_platform.engines.locking import OnWait
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import WarehouseError
from dq_platform.formats.digests import digest


class Builder:
    """Get one from `writing` or `handling`."""

    def __init__(self, warehouse: Warehouse, on_wait: OnWait, purpose: str) -> None:
        self.warehouse, self._engine, self._catalog = warehouse, warehouse.engine, warehouse.catalog
        self._on_wait, self._purpose = on_wait, purpose
        # One for each lock that is held.
        self.memories: dict[str, Memory] = {}
        self._provided: set[Table] = set()
        # The threads take turns at each table, and at all that share the incidents' lock.
        shared = threading.RLock()
        self._turns = {t: shared if t.lock == INCIDENTS else threading.RLock() for t in self._catalog.stored}

    @contextmanager
    def locked(self, lock: str, on_wait: OnWait | None = None) -> Iterator[Memory]:
        """Whoever needs both locks takes the writer's first."""
        if lock in self.memories:
            yield self.memories[lock]
            return
        with self.warehouse.locked(lock, on_wait or self._on_wait, self._purpose):
            self.memories[lock] = Memory(self._engine, lock)
            try:
                yield self.memories[lock]
            finally:
                self.memories.pop(lock).save()

    @contextmanager
    def holding(self, table: Table) -> Iterator[Memory]:
        """Within it, no other thread or process writes the table."""
        with self._turns[table], self.locked(table.lock) as memory:
            yield memory

    def each[T, Task](self, inputs: Mapping[Task, Collection[Table]], work: Callable[[Task], T]) -> Generator[T]:
        """Works on several tasks at a time, each after those of its inputs that are tasks too."""

        @cache
        def nearest(table: Table) -> frozenset[Task]:
            """It looks past the other tables, since `provide` may build those."""
            if table in inputs:
                return frozenset([table])  # type: ignore[list-item]
            return frozenset().union(*map(nearest, self._catalog.stored_inputs(table)))

        after = {task: frozenset().union(*map(nearest, tables)) for task, tables in inputs.items()}
        return as_they_finish(work, after, self._engine.at_once, self._engine.cancelling)

    def build_all(self, tables: Collection[Table]) -> None:
        """Builds the derived ones. It passes over users' broken files, which each cycle reports."""

        def build(table: Table) -> None:
            try:
                self.build(table)
            except WarehouseError:
                if not table.is_custom:
                    raise

        list(self.each({table: self._catalog.stored_inputs(table) for table in tables if table.is_derived}, build))

    def build(self, table: Table, *, rebuild: bool = False) -> None:
        if table.problem:
            raise WarehouseError(table.problem)
        inputs = self.readable(table.inputs)
        with self.holding(table) as memory:
            anew = rebuild or not self._engine.fits(table)
            work = partial(self._compute, table, memory, anew)
            memory.unless_unchanged(table.name, work, reads=inputs, writes=[table], facts=self.facts(table), force=anew)
            self._provided.add(table)

    def facts(self, file: Table) -> object:
        """All that its translation is made from. It is quicker to compare than the translation."""
        arguments = self._catalog.arguments(file, self.warehouse.parameters)
        return self._catalog.text_of(file), file.inputs, function_texts(), arguments

    def _compute(self, table: Table, memory: Memory, anew: bool) -> str:
        """Recomputes the stale scopes, or all rows where those cannot be told. Returns a digest of the SQL."""
        arguments = self._catalog.arguments(table, self.warehouse.parameters)
        whole = self._catalog.lazy(table.name, partial(self._catalog.query_of, table))
        last = memory.records.get(table.name)
        if last and last.facts == digest_of(self.facts(table)):
            sql = str(last.result)
        else:
            sql = digest((self._engine.translated(whole, arguments), self._scoping(table)))
        if anew:
            self._engine.recreate(table, whole, arguments)
            return sql
        # A table that has moved since its record was made was written by a run that then died.
        is_sound = last and last.result == sql and last.outputs == memory.versions([table])
        now = memory.versions(self._catalog.stored_inputs(table))
        changed = {name: at for name, at in last.inputs.items() if at != now[name]} if last and is_sound else None
        if changed is None or (changed and not self._replace_stale_scopes(table, changed)):
            self._engine.replace(table, whole, arguments, None)
        self._engine.prepare(table)
        return sql

    def _scoping(self, table: Table) -> object:
        """A wrong scope has left wrong rows, so mending one must rebuild the table."""
        views = (self._catalog[name] for name in table.inputs if self._catalog[name].is_view)
        return table.scope, table.follows, table.header.get("looks_back"), *map(self._scoping, views)

    def _replace_stale_scopes(self, table: Table, changed: Mapping[str, str]) -> bool:
        if not (found := increment(self._catalog, table, changed)):
            return False
        query, stale = found
        if all(self._engine.remembers(self._catalog[name], since) for name, since in stale.since.items()):
            with suppress(ChangesExpired):
                self._engine.replace(table, query, self._catalog.arguments(table, self.warehouse.parameters), stale)
                return True
        return False

    def readable(self, names: Collection[str]) -> list[Table]:
        """The stored tables behind these names. Each exists afterwards, but need not be up to date."""
        tables = self._catalog.behind(names)
        for table in tables:
            # Waiting for the writer would hold up a page.
            if table not in self._provided and (WRITER in self.memories or table.lock == INCIDENTS):
                self._provide(table)
        return tables

    def _provide(self, table: Table) -> None:
        """Builds a derived table only if its present SQL has never filled it."""
        with self.holding(table) as memory:
            last = memory.records.get(table.name)
            if not table.is_derived:
                self.warehouse.ensure(table)
            elif not (last and last.facts == digest_of(self.facts(table)) and self._engine.fits(table)):
                try:
                    self.build(table)
                except WarehouseError:
                    if not table.finding:
                        raise
                    self._keep_findings(table)
            self._provided.add(table)

    def _keep_findings(self, kind: Table) -> None:
        """The earlier findings of a user's broken kind stand, in the columns that such kinds now have."""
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
