"""The places that exported files go to. In each, a reader sees the former file or the new one, never a part."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol

from dq_platform.connections.azure import blob_service, storage_errors, upload
from dq_platform.errors import UserError
from dq_platform.settings.bi import AzureFolder
from dq_platform.settings.places import Folder


class Shelf(Protocol):
    def has(self, name: str) -> bool: ...

    def read(self, name: str) -> bytes: ...

    def put(self, name: str, content: IO[bytes]) -> None: ...


def shelf_at(place: Folder | AzureFolder) -> Shelf:
    return LocalShelf(place.path) if isinstance(place, Folder) else AzureShelf(place)


class LocalShelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, name: str) -> bool:
        with self._errors(name):
            return (self._folder / name).is_file()

    def read(self, name: str) -> bytes:
        with self._errors(name):
            return (self._folder / name).read_bytes()

    def put(self, name: str, content: IO[bytes]) -> None:
        path = self._folder / name
        draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
        with self._errors(name):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    shutil.copyfileobj(content, file)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(f"Cannot export to {self._folder / name}: {error.strerror}.") from None


class AzureShelf:
    def __init__(self, folder: AzureFolder) -> None:
        self._folder = folder

    def has(self, name: str) -> bool:
        with storage_errors(self._folder), blob_service(self._folder) as service:
            return service.get_blob_client(self._folder.container, self._folder.name_of(name)).exists()

    def read(self, name: str) -> bytes:
        with storage_errors(self._folder), blob_service(self._folder) as service:
            return service.get_blob_client(self._folder.container, self._folder.name_of(name)).download_blob().readall()

    def put(self, name: str, content: IO[bytes]) -> None:
        upload(self._folder, self._folder.container, self._folder.name_of(name), content)
