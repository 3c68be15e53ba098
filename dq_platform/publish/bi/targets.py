"""The places that exported files go to. In each, a reader sees the former file or the new one, never a part."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dq_platform.connections.azure import blob_service, storage_errors, upload
from dq_platform.errors import UserError
from dq_platform.formats.files import write_atomically
from dq_platform.settings.bi import AzureFolder
from dq_platform.settings.places import Folder


class LocalTarget:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, name: str) -> bool:
        with self._file(name) as path:
            return path.is_file()

    def read(self, name: str) -> bytes:
        with self._file(name) as path:
            return path.read_bytes()

    def put(self, name: str, content: bytes | IO[bytes]) -> None:
        with self._file(name) as path:
            write_atomically(path, content)

    @contextmanager
    def _file(self, name: str) -> Iterator[Path]:
        try:
            yield self._folder / name
        except OSError as error:
            raise UserError(f"Cannot export to {self._folder / name}: {error.strerror}.") from None


class AzureTarget:
    def __init__(self, folder: AzureFolder) -> None:
        self._folder = folder

    def has(self, name: str) -> bool:
        with storage_errors(self._folder), blob_service(self._folder) as service:
            return service.get_blob_client(self._folder.container, self._folder.name_of(name)).exists()

    def put(self, name: str, content: bytes | IO[bytes]) -> None:
        upload(self._folder, self._folder.container, self._folder.name_of(name), content)


def target_at(place: Folder | AzureFolder) -> LocalTarget | AzureTarget:
    return LocalTarget(place.path) if isinstance(place, Folder) else AzureTarget(place)
