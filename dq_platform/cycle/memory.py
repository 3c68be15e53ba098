"""Skips work whose inputs are unchanged. Nothing else in the package decides that."""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from dq_platform.catalog.table import Table, of_lock
from dq_platform.engines.engine import Engine
from dq_platform.formats.digests import digest

# A record that a crash loses costs only that its work is done again.
SAVE_SECONDS = 2


class Record(msgspec.Struct):
    """What a piece of work was last done with, and what came of it."""

    facts: str
    # The version of each table that it read, and of each that it wrote.
    inputs: dict[str, str]
    outputs: dict[str, str]
    stamp: str
    result: Any = None


class Memory:
    """The records of the work that is done under one lock. Only the lock's holder may use it."""

    def __init__(self, engine: Engine, lock: str) -> None:
        self._engine, self._document = engine, f"{of_lock('builds', lock)}.json"
        self.records: dict[str, Record] = {}
        with suppress(msgspec.DecodeError):
            self.records = msgspec.json.decode(engine.read_document(self._document) or b"{}", type=dict[str, Record])
        self._is_saved, self._saved_at, self._saving = True, time.monotonic(), threading.RLock()

    def unless_unchanged[T](
        self,
        name: str,
        work: Callable[[], T],
        *,
        reads: Collection[Table] = (),
        writes: Collection[Table] = (),
        facts: object = None,
        stamp: Callable[[], object] = lambda: None,
        force: bool = False,
    ) -> T:
        """Does the work, unless all is as it last left it; then it gives the result of that time, which must be JSON.

        `facts` is whatever else decides the result, such as settings. `stamp` identifies a file that it writes.
        """
        inputs, last = self.versions(reads), self.records.get(name)

        def record(result: Any) -> Record:
            return Record(digest_of(facts), inputs, self.versions(writes), digest(stamp()), result)

        if force or not last or last != record(last.result):
            last = record(work())
            with self._saving:
                self.records[name], self._is_saved = last, False
                if time.monotonic() - self._saved_at > SAVE_SECONDS:
                    self.save()
        result: T = last.result
        return result

    def did_work(self, name: str, work: Callable[[], object], **how: Any) -> bool:
        """As `unless_unchanged`, but says whether the work had to be done."""
        last = self.records.get(name)
        self.unless_unchanged(name, work, **how)
        return self.records[name] is not last

    def versions(self, tables: Iterable[Table]) -> dict[str, str]:
        return {table.name: self._engine.version(table) for table in tables}

    def carry_over(self, table: Table, old: str, new: str) -> None:
        """For a new version that has the same rows: whatever has seen the old one has seen it."""
        for record in self.records.values():
            for versions in (record.inputs, record.outputs):
                if versions.get(table.name) == old:
                    versions[table.name], self._is_saved = new, False
        self.save()

    def save(self) -> None:
        with self._saving:
            if not self._is_saved:
                self._engine.write_document(self._document, msgspec.json.encode(self.records))
            self._is_saved, self._saved_at = True, time.monotonic()


def digest_of(facts: object) -> str:
    """Another release may make something else of the same facts."""
    return digest((facts, _releases()))


@cache
def _releases() -> tuple[str, str]:
    return version("dq_platform"), version("sqlglot")
