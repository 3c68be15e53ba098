"""Where the embedded engine keeps its lake."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Protocol

import duckdb

from dq_platform.engines.documents import BOOKKEEPING
from dq_platform.engines.locking import OnWait, file_lock, guarded_by
from dq_platform.errors import WarehouseError
from dq_platform.formats.files import write_atomically


class Storage(Protocol):
    """Names are relative to the lake, with forward slashes."""

    @property
    def delta_options(self) -> dict[str, str] | None: ...

    def uri(self, name: str) -> str:
        """The address for `deltalake`."""

    def data_path(self, name: str) -> str:
        """The address for DuckDB."""

    def attach(self, duck: duckdb.DuckDBPyConnection) -> None:
        """Lets this connection read `data_path`s. It can be repeated."""

    def delta_errors(self) -> AbstractContextManager[None]:
        """Surrounds calls to `deltalake`, whose errors may quote a secret."""

    def staging(self, table_name: str) -> AbstractContextManager[Path]:
        """A local folder. The files written to it are durably in the table's folder afterwards."""

    def exists(self, name: str) -> bool: ...

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None: ...

    def delete_folder(self, name: str) -> None: ...

    def lock(self, name: str, on_wait: OnWait, purpose: str) -> AbstractContextManager[None]: ...

    def check_lock(self) -> None:
        """Raises if a lock was lost."""


class LocalStorage:
    delta_options = None

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def uri(self, name: str) -> str:
        return (self._folder / name).as_uri()

    def data_path(self, name: str) -> str:
        return str(self._folder / name)

    def attach(self, duck: duckdb.DuckDBPyConnection) -> None:
        pass

    def delta_errors(self) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def staging(self, table_name: str) -> Iterator[Path]:
        yield self._folder / table_name

    def exists(self, name: str) -> bool:
        return (self._folder / name).exists()

    def read(self, name: str) -> bytes | None:
        return (self._folder / name).read_bytes() if self.exists(name) else None

    def write(self, name: str, content: bytes) -> None:
        write_atomically(self._folder / name, content)

    def delete_folder(self, name: str) -> None:
        if self.exists(name):
            shutil.rmtree(self._folder / name)

    @contextmanager
    def lock(self, name: str, on_wait: OnWait, purpose: str) -> Iterator[None]:
        try:
            (self._folder / BOOKKEEPING).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WarehouseError(f"Cannot write to the lake at {self._folder}: {error.strerror}.") from None
        with file_lock(self._folder / BOOKKEEPING / f"{name}.lock", on_wait, purpose, guarded_by(name)):
            yield

    def check_lock(self) -> None:
        pass
