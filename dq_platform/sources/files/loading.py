"""Loads files into a raw table. Rows are stored before read positions, so a crash can only repeat rows."""

import copy
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any, Literal

import msgspec
import pyarrow as pa
import pyarrow.compute

from dq_platform.background import ahead
from dq_platform.catalog.table import LOAD_ID
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import SourceError
from dq_platform.formats.records import CUT_OFF
from dq_platform.sources.files.batch import Batch
from dq_platform.sources.files.categories import UNKNOWN_CATEGORY, Counts, added, note_on
from dq_platform.sources.files.log_file import LogFile, Position, read_new
from dq_platform.sources.files.read_ahead import read_ahead
from dq_platform.sources.health import Reading, summary_of
from dq_platform.sources.intake import Reread
from dq_platform.sources.parser import Parser
from dq_platform.sources.removed import loadable

REJECTED = "raw_rejected_records"
BATCH_BYTES = 128 * 2**20
# How long half a record waits for its rest, while its file stays the same.
PATIENCE_SECONDS = 3600
# Azure's own blobs are logs even if their only line is broken.
_AZURE_BLOB = re.compile(r"/PT(1H|0?5M)(_\d+)?\.json$")
# How sql/functions/impossible_*.sql begin a reason. Such a record is of the right kind.
_IMPOSSIBLE = "it has an impossible"

# File, position and reason.
Rejection = tuple[str, int, str]


@dataclass
class Loaded:
    records: int = 0
    rejected: int = 0
    problems: list[str] = field(default_factory=list)
    # What is worth saying, and no fault yet.
    notes: list[str] = field(default_factory=list)
    # Whether the files that could be read still show what is going on.
    is_current: bool = True

    def reading(self, location: str, other_problems: Sequence[str] = ()) -> Reading:
        problems = [*other_problems, *self.problems]
        message = " ".join(filter(None, map(summary_of, (problems, self.notes)))) or None
        status: Literal["Up", "Down"] = "Down" if problems else "Up"
        return Reading(location, status, message, self.records, self.rejected, bool(problems) and self.is_current)


class Memory(msgspec.Struct):
    """What the loads of one raw table from one place keep between them. Files go by their short names."""

    # It is void if the table was deleted, or if other fields are kept. Then all that the source has is read again.
    table: str = ""
    kept: str = ""
    files: dict[str, Any] = {}
    # How far the caller has listed.
    bookmarks: dict[str, str] = {}
    unknown_categories: dict[str, Counts] = {}
    # The files that could not be read by the last load that found new records in others.
    passed_over: list[str] = []
    # Whether a load has been through all files. Until then, the table may already hold the rows of any of them.
    has_seen_all: bool = False
    had_files: bool = False


class FileLoad:
    """One load of one raw table from one place."""

    def __init__(
        self,
        warehouse: Warehouse,
        source: str,
        table_name: str,
        location: str,
        began: datetime | None = None,
        *,
        reread: Reread | None = None,
    ) -> None:
        """`began` is when the first of several loads began. Rows from since then are not taken for repeats."""
        self._warehouse, self._source, self._table = warehouse, source, warehouse.catalog[table_name]
        self._location, self._loaded_at = location, datetime.now(UTC)
        self._began, self._reread = began or self._loaded_at, reread
        self._parser = Parser(self._table, warehouse.parameters, self._loaded_at)
        self._document = f"positions-{table_name}-{_short(location)}"
        fresh = Memory(self._identity(), self._parser.kept())
        stored = msgspec.convert(warehouse.recall(self._document), Memory)
        self.memory = stored if (stored.table, stored.kept) == (fresh.table, fresh.kept) else fresh
        self.memory.had_files = stored.had_files or bool(stored.files)
        # Snapshots of a system table overlap, so a further one mostly repeats what is stored.
        self._expects_repeats = reread is not None or (source == "system_tables" and bool(self.memory.files))
        # The files that are known to hold records of this table, and those that are known not to.
        self._right_kind: set[str] = set()
        self._wrong_kind: set[str] = set()
        self._unreadable: set[str] = set()
        self._counted: set[str] = set()
        self._loaded = Loaded()

    def _identity(self) -> str:
        """Positions belong to one table: they are void if it was deleted."""
        self._warehouse.ensure(self._table)
        return self._warehouse.engine.version(self._table).partition("/")[0]

    def run(
        self,
        files: Iterable[LogFile],
        *,
        is_complete: bool,
        on_progress: Callable[[int], None],
        pool: Executor | None = None,
    ) -> Loaded:
        """`is_complete` says that `files` is all there is, so that the positions of others can be forgotten.

        `pool` reads ahead, for files that are slow to reach.
        """
        listed = {_short(file.name): file for file in files}
        memory, before = self.memory, copy.copy(self.memory)
        if is_complete:
            memory.files = {key: position for key, position in memory.files.items() if key in listed}
            memory.unknown_categories = {key: n for key, n in memory.unknown_categories.items() if key in listed}
        known = [(file, Position() if self._reads_again(file) else self._position(key)) for key, file in listed.items()]
        changed = [(file, position) for file, position in known if position.stamp != file.stamp]
        batches = self._batches(read_ahead(changed, pool) if pool else changed)
        # The next batch is read while this one is parsed and stored.
        with closing(ahead(((batch, batch.as_table()) for batch in batches), by=1)) as read:
            for batch, records in read:
                self._store(batch, records)
                on_progress(self._loaded.records)
        self._report_unfinished(listed)
        self._judge_if_current()
        if unknown := added(*memory.unknown_categories.values()):
            self._loaded.notes.insert(0, note_on(unknown, self._location))
        memory.has_seen_all |= is_complete and bool(listed) and not self._unreadable
        if memory != before:
            self._save_positions({})
        return self._loaded

    def bookmark(self, bookmarks: dict[str, str]) -> None:
        if bookmarks != self.memory.bookmarks:
            self.memory.bookmarks = bookmarks
            self._save_positions({})

    def _position(self, key: str) -> Position:
        return Position(*self.memory.files.get(key, ()))

    def _reads_again(self, file: LogFile) -> bool:
        if not self._reread:
            return False
        return self._reread.since is None or file.modified_at >= self._reread.since.timestamp()

    def _batches(self, changed: Iterable[tuple[LogFile, Position]]) -> Iterator[Batch]:
        batch, fields = Batch(), cache(self._parser.fields)
        for file, known in changed:
            try:
                for piece in read_new(file, known, fields):
                    batch.add(file.name, piece)
                    if batch.size >= BATCH_BYTES:
                        yield batch
                        batch = Batch()
                    if file.name in self._wrong_kind:
                        break
            except FileNotFoundError:
                continue
            except SourceError as error:
                self._mark_unreadable(file.name, str(error))
            except OSError as error:
                self._mark_unreadable(file.name, f"cannot be read: {error.strerror}")
        if batch.pieces:
            yield batch

    def _mark_unreadable(self, name: str, why: str) -> None:
        self._unreadable.add(_short(name))
        self._loaded.problems.append(f"{name} {why}.")

    @cached_property
    def _may_repeat(self) -> bool:
        """Whether the table has rows that no read position accounts for, as after an upgrade or a change of labels."""
        earlier = f"SELECT 1 AS found FROM {self._table.name} WHERE {LOAD_ID} < :began LIMIT 1"
        return not self.memory.has_seen_all and bool(self._warehouse.rows(earlier, began=self._began))

    def _store(self, batch: Batch, records: pa.Table) -> None:
        rows, unparsed = self._parser.parse(records)
        is_unknown = pyarrow.compute.starts_with(unparsed["problem"], UNKNOWN_CATEGORY)
        self._count_unknown(batch, unparsed.filter(is_unknown))
        unreadable = unparsed.filter(pyarrow.compute.invert(is_unknown)).to_pylist()
        rejections = [(batch.pieces[r["file"]][0], r["position"], r["problem"]) for r in unreadable]
        rejections += [(name, *refusal) for name, piece in batch.pieces for refusal in piece.refused]
        self._find_wrong_kinds(batch, sorted(rejections))
        skip_stored = batch.has_rereads or self._expects_repeats or self._may_repeat
        self._warehouse.append(self._table.name, loadable(self._warehouse, self._table, rows), skip_stored=skip_stored)
        self._reject([rejection for rejection in rejections if rejection[0] not in self._wrong_kind])
        self._save_positions(dict(self._positions_after(batch)))
        self._loaded.records += records.num_rows

    def _positions_after(self, batch: Batch) -> Iterator[tuple[str, Position]]:
        for name, at in batch.positions.items():
            # Only the end of a file has a stamp. From the middle of a reread, the next load would repeat stored rows.
            is_half_reread = self._reread and not at.stamp and self._position(_short(name)).offset > at.offset
            if name not in self._wrong_kind and not is_half_reread:
                yield _short(name), at._replace(waiting_since=self._loaded_at.timestamp()) if at.is_unfinished else at

    def _count_unknown(self, batch: Batch, unknown: pa.Table) -> None:
        counts = self.memory.unknown_categories
        for name in {name for name, _ in batch.pieces} - self._counted:
            self._counted.add(name)
            if name not in batch.continued:
                counts.pop(_short(name), None)
        found = defaultdict[str, list[Counts]](list)
        for row in unknown.group_by(["file", "problem"]).aggregate([([], "count_all")]).to_pylist():
            category = row["problem"].removeprefix(UNKNOWN_CATEGORY)
            found[_short(batch.pieces[row["file"]][0])].append({category: row["count_all"]})
        counts |= {key: added(counts.get(key, {}), *tallies) for key, tallies in found.items()}

    def _find_wrong_kinds(self, batch: Batch, rejections: list[Rejection]) -> None:
        """A file with not one readable record is an error on every run, until it is put right."""
        readable = Counter[str]()
        for name, records in batch.pieces:
            readable[name] += len(records)
        readable.subtract(name for name, _, why in rejections if not why.startswith(_IMPOSSIBLE))
        self._right_kind |= batch.continued | {name for name, count in readable.items() if count > 0}
        for name, position, why in rejections:
            is_azure_blob = self._source == "adf_logs" and _AZURE_BLOB.search(name)
            if not (is_azure_blob or name in self._right_kind or name in self._wrong_kind):
                self._wrong_kind.add(name)
                self._mark_unreadable(name, f"holds no record for {self._table.name}. At {position}: {why}")

    def _report_unfinished(self, listed: dict[str, LogFile]) -> None:
        """Half a record is named while it waits, and then rejected. If its rest still comes, it loads."""
        overdue = {}
        for key, file in listed.items():
            at = self._position(key)
            if at.is_unfinished and at.stamp == file.stamp:
                if self._loaded_at.timestamp() - at.waiting_since < PATIENCE_SECONDS:
                    self._loaded.notes.append(f"{file.name} is unfinished, and its last record waits for the rest.")
                else:
                    overdue[key] = at._replace(is_unfinished=False)
        if overdue:
            self._reject([(listed[key].name, at.passed + 1, CUT_OFF) for key, at in overdue.items()])
            self._save_positions(overdue)

    def _judge_if_current(self) -> None:
        """One stray file hides no run. If the logs themselves can no longer be read, every load would seem late."""
        memory = self.memory
        if any(_short(name) not in self._unreadable for name in self._right_kind):
            memory.passed_over = sorted(self._unreadable)
        newest = self._unreadable.difference(memory.passed_over)
        has_no_log_left = memory.had_files and not memory.files
        has_stopped = len(newest) > 1 or any(key in memory.files or has_no_log_left for key in newest)
        self._loaded.is_current = not has_stopped

    def _reject(self, rejections: list[Rejection]) -> None:
        self._loaded.rejected += store_rejections(self._warehouse, self._source, rejections, self._loaded_at)

    def _save_positions(self, positions: dict[str, Position]) -> None:
        self.memory.files |= positions
        self.memory.table = self._identity()
        self._warehouse.remember(self._document, msgspec.structs.asdict(self.memory))


def store_rejections(warehouse: Warehouse, source: str, rejections: Iterable[Rejection], loaded_at: datetime) -> int:
    """Returns how many are new. A record that is read again is not rejected again."""
    if new := set(rejections):
        stored = warehouse.rows(f"SELECT file, position, reason FROM {REJECTED} WHERE source = :source", source=source)
        new -= {(row["file"], row["position"], row["reason"]) for row in stored}
    rows = [
        {"source": source, "file": name, "position": position, "reason": why, "loaded_at": loaded_at}
        for name, position, why in sorted(new)
    ]
    warehouse.append(REJECTED, rows)
    return len(rows)


def _short(name: str) -> str:
    """A year of blob names would make a document of many megabytes."""
    return hashlib.blake2b(name.encode(), digest_size=8).hexdigest()
