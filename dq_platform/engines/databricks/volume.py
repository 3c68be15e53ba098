"""The Unity Catalog Volume of the databricks engine: bookkeeping, uploads and locks. It needs no warehouse."""

import io
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.parquet

from dq_platform.catalog.table import of_lock
from dq_platform.connections.databricks import download, workspace_client, workspace_errors
from dq_platform.engines.databricks.sql import identifier
from dq_platform.engines.documents import volume_root
from dq_platform.settings.places import DatabricksLake

# A file stays well below the size from which the SDK uploads in parts.
UPLOAD_ROWS = 250_000


class Volume:
    def __init__(self, lake: DatabricksLake) -> None:
        self._workspace = lake.workspace
        self.root = volume_root(lake)

    def exists(self) -> bool:
        from databricks.sdk.errors import NotFound

        with workspace_errors(self._workspace), suppress(NotFound):
            next(workspace_client(self._workspace).files.list_directory_contents(self.root), None)
            return True
        return False

    def read(self, name: str) -> bytes | None:
        return download(self._workspace, f"{self.root}/{name}")

    def write(self, name: str, content: bytes, *, overwrite: bool = True) -> None:
        """Without `overwrite`, a file that exists is left as it is."""
        from databricks.sdk.errors import ResourceConflict

        files = workspace_client(self._workspace).files
        with workspace_errors(self._workspace):
            try:
                files.upload(f"{self.root}/{name}", io.BytesIO(content), overwrite=overwrite)
            except ResourceConflict:
                if overwrite:
                    raise

    def delete(self, name: str) -> None:
        from databricks.sdk.errors import NotFound

        with workspace_errors(self._workspace), suppress(NotFound):
            workspace_client(self._workspace).files.delete(f"{self.root}/{name}")

    @contextmanager
    def uploaded(self, rows: pa.Table, lock: str) -> Iterator[str]:
        """A query for these rows. Files are never reused, so a repeated statement reads what the first one read."""
        names = []
        for start in range(0, max(1, rows.num_rows), UPLOAD_ROWS):
            pyarrow.parquet.write_table(rows.slice(start, UPLOAD_ROWS), content := io.BytesIO(), compression="zstd")
            names.append(f"{of_lock('uploads', lock)}/{uuid.uuid4().hex}.parquet")
            self.write(names[-1], content.getvalue())
        yield " UNION ALL ".join(f"SELECT * FROM parquet.{identifier(f'{self.root}/{name}')}" for name in names)
        for name in names:
            self.delete(name)

    def delete_uploads(self, lock: str) -> None:
        folder = of_lock("uploads", lock)
        for name in self.names(folder):
            self.delete(f"{folder}/{name}")

    def names(self, folder: str) -> list[str]:
        from databricks.sdk.errors import NotFound

        with workspace_errors(self._workspace), suppress(NotFound):
            entries = workspace_client(self._workspace).files.list_directory_contents(f"{self.root}/{folder}")
            return [entry.name for entry in entries if entry.name]
        return []
