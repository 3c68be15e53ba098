"""The Unity Catalog Volume of the databricks engine: bookkeeping, uploads and the lock. It needs no warehouse."""

import io
import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.parquet

from dq_platform.connections.databricks import WorkspaceError, workspace_client, workspace_errors
from dq_platform.engines.databricks.sql import identifier
from dq_platform.engines.locking import OnWait, acquire, signature
from dq_platform.errors import WarehouseError
from dq_platform.settings.places import DatabricksLake

# A file stays well below the size from which the SDK uploads in parts.
UPLOAD_ROWS = 250_000
LEASE_SECONDS = 60.0
_RELEASED = b"released"


class Volume:
    def __init__(self, lake: DatabricksLake) -> None:
        self._workspace = lake.workspace
        self.root = f"/Volumes/{lake.catalog}/{lake.schema_name}/{lake.volume}"

    def exists(self) -> bool:
        from databricks.sdk.errors import NotFound

        with workspace_errors(self._workspace), suppress(NotFound):
            next(workspace_client(self._workspace).files.list_directory_contents(self.root), None)
            return True
        return False

    def read(self, name: str) -> bytes | None:
        from databricks.sdk.errors import NotFound

        with workspace_errors(self._workspace), suppress(NotFound):
            download = workspace_client(self._workspace).files.download(f"{self.root}/{name}")
            return download.contents.read() if download.contents else b""
        return None

    def write(self, name: str, content: bytes, *, overwrite: bool = True) -> None:
        """Without `overwrite`, a file that exists is left as it is."""
        from databricks.sdk.errors import ResourceConflict

        with workspace_errors(self._workspace), suppress(*[ResourceConflict] * (not overwrite)):
            workspace_client(self._workspace).files.upload(
                f"{self.root}/{name}", io.BytesIO(content), overwrite=overwrite
            )

    def delete(self, name: str) -> None:
        from databricks.sdk.errors import NotFound

        with workspace_errors(self._workspace), suppress(NotFound):
            workspace_client(self._workspace).files.delete(f"{self.root}/{name}")

    @contextmanager
    def uploaded(self, rows: pa.Table) -> Iterator[str]:
        """A query for these rows. Files are never reused, so a repeated statement reads what the first one read."""
        names = []
        for start in range(0, max(1, rows.num_rows), UPLOAD_ROWS):
            pyarrow.parquet.write_table(rows.slice(start, UPLOAD_ROWS), content := io.BytesIO(), compression="zstd")
            names.append(f"uploads/{uuid.uuid4().hex}.parquet")
            self.write(names[-1], content.getvalue())
        yield " UNION ALL ".join(f"SELECT * FROM parquet.{identifier(f'{self.root}/{name}')}" for name in names)
        for name in names:
            self.delete(name)

    def delete_uploads(self) -> None:
        for name in self.names("uploads"):
            self.delete(f"uploads/{name}")

    def names(self, folder: str) -> list[str]:
        from databricks.sdk.errors import NotFound

        with workspace_errors(self._workspace), suppress(NotFound):
            entries = workspace_client(self._workspace).files.list_directory_contents(f"{self.root}/{folder}")
            return [entry.name for entry in entries if entry.name]
        return []


class Lease:
    """A lock that expires with its holder.

    Whoever creates the next numbered file holds it, and keeps rewriting that file. The next number may be taken once
    the file says that it is released, or has been seen not to change for a whole lease. No two clocks are compared.
    """

    def __init__(self, volume: Volume) -> None:
        self._volume = volume
        self._renewed_at = -math.inf
        self._signature = b""

    @contextmanager
    def held(self, on_wait: OnWait, purpose: str) -> Iterator[None]:
        name, stop = self._acquire(on_wait, purpose), threading.Event()
        renewer = threading.Thread(target=self._keep, args=(name, stop), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            stop.set()
            renewer.join()
            self._renewed_at = -math.inf
            with suppress(WorkspaceError):  # then it expires
                self._volume.write(name, _RELEASED)

    def check(self) -> None:
        if self._has_lapsed():
            raise WarehouseError("The lock on the lake could not be renewed, so this run stopped writing.")

    def _has_lapsed(self) -> bool:
        return time.monotonic() - self._renewed_at > LEASE_SECONDS * 0.8

    def _acquire(self, on_wait: OnWait, purpose: str) -> str:
        last, state, since = 0, None, 0.0

        def attempt() -> bool:
            nonlocal last, state, since
            while True:
                watched, last = (last, state), max(self._numbers(), default=0)
                state = self._volume.read(f"lock/{last}") if last else _RELEASED
                if (last, state) != watched:
                    since = time.monotonic()
                if state != _RELEASED and time.monotonic() - since <= LEASE_SECONDS:
                    return False
                if self._claim(last + 1, purpose):
                    return True

        acquire(attempt, lambda: state, on_wait, LEASE_SECONDS / 30)
        return f"lock/{last + 1}"

    def _claim(self, number: int, purpose: str) -> bool:
        self._signature = signature(purpose)
        token, self._renewed_at = self._signature + uuid.uuid4().bytes, time.monotonic()
        self._volume.write(f"lock/{number}", token, overwrite=False)
        # Read back, because a request that was sent twice conflicts with itself.
        if self._volume.read(f"lock/{number}") != token or max(numbers := self._numbers()) != number:
            return False
        for older in set(numbers) - {number}:
            self._volume.delete(f"lock/{older}")
        return True

    def _numbers(self) -> list[int]:
        return [int(name) for name in self._volume.names("lock") if name.isdigit()]

    def _keep(self, name: str, stop: threading.Event) -> None:
        while not stop.wait(LEASE_SECONDS / 6) and not self._has_lapsed():
            started = time.monotonic()
            with suppress(WorkspaceError):
                self._volume.write(name, self._signature + uuid.uuid4().bytes)
                if not self._has_lapsed():
                    self._renewed_at = started
