"""The embedded engine's lake in a storage account, with or without a hierarchical namespace."""

import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import duckdb
from azure.core.exceptions import HttpResponseError, ResourceExistsError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobLeaseClient
from deltalake.exceptions import DeltaError

from dq_platform.connections.azure import (
    RETRIES,
    StorageError,
    blob_endpoint,
    blob_service,
    raise_alone,
    storage_errors,
)
from dq_platform.connections.supplied import supplied_for
from dq_platform.engines.documents import BOOKKEEPING
from dq_platform.engines.embedded.azure_files import PROTOCOL, LakeFiles
from dq_platform.engines.locking import OnWait, acquire, guarded_by, signature
from dq_platform.errors import WarehouseError
from dq_platform.settings.places import AzureLake, secret

# The longest lease that expires by itself.
LEASE_SECONDS = 60
RENEW_SECONDS = 15
WAIT_SECONDS = 2
_ENTRA_SCOPE = "https://storage.azure.com/.default"
_QUERIES_AND_COLOURS = re.compile(r"\?\S+|\x1b\[\d+m")


class AzureStorage:
    def __init__(self, lake: AzureLake) -> None:
        self._lake = lake
        self._leases: dict[str, BlobLeaseClient] = {}
        # Renewing a lease that another thread has just released would take it again.
        self._renewing = threading.Lock()
        with self._requests():
            self._service = blob_service(lake)
        self._container = self._service.get_container_client(lake.container)

    @property
    def delta_options(self) -> dict[str, str]:
        endpoint = blob_endpoint(self._lake)
        return self._delta_credential() | {
            "account_name": self._service.account_name or "",
            "endpoint": endpoint,
            "allow_http": str(endpoint.startswith("http:")).lower(),
            "max_retries": str(RETRIES),
        }

    def _delta_credential(self) -> dict[str, str]:
        if resource := supplied_for(self._lake):
            if key := getattr(resource.credential, "key", None):
                return {"account_key": key}
            if not self._service.credential:
                return {"sas_token": getattr(resource.credential, "token", resource.account_url.partition("?")[2])}
        elif self._lake.key_env:
            return {"account_key": secret(self._lake.key_env)}
        elif self._lake.sas_env:
            return {"sas_token": secret(self._lake.sas_env)}
        # Left to sign in by itself, `deltalake` would take any credential that it finds in the environment.
        with self._requests():
            return {"bearer_token": self._service.credential.get_token(_ENTRA_SCOPE).token}

    def uri(self, name: str) -> str:
        return f"az://{self._lake.container}/{quote(self._full_name(name))}"

    def data_path(self, name: str) -> str:
        return f"{PROTOCOL}://{name}"

    def attach(self, duck: duckdb.DuckDBPyConnection) -> None:
        if not duck.filesystem_is_registered(PROTOCOL):
            duck.register_filesystem(LakeFiles(self._read_range))

    @contextmanager
    def delta_errors(self) -> Iterator[None]:
        try:
            yield
        except (DeltaError, OSError) as error:
            # It quotes the address of the request, which may be signed, and then the service's whole answer.
            said = " ".join(_QUERIES_AND_COLOURS.sub("", str(error).partition("<")[0]).split())
            raise_alone(WarehouseError(f"Cannot use the lake at {self._lake.account_url}: {said}"))

    @contextmanager
    def staging(self, table_name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="dq_platform-") as folder:
            yield Path(folder)
            for path in Path(folder).iterdir():
                with path.open("rb") as file, self._requests():
                    self._blob(f"{table_name}/{path.name}").upload_blob(file, overwrite=True)

    def exists(self, name: str) -> bool:
        with self._requests():
            return self._blob(name).exists()

    def read(self, name: str) -> bytes | None:
        with self._requests(), suppress(ResourceNotFoundError):
            return self._blob(name).download_blob().readall()
        return None

    def write(self, name: str, content: bytes) -> None:
        self.check_lock()
        with self._requests():
            self._blob(name).upload_blob(content, overwrite=True)

    def delete_folder(self, name: str) -> None:
        self.check_lock()
        with self._requests():
            # A hierarchical namespace lists folders too, and deletes only empty ones.
            names = self._container.list_blob_names(name_starts_with=f"{self._full_name(name)}/")
            for blob in sorted(names, reverse=True):
                self._container.delete_blob(blob)

    @contextmanager
    def lock(self, name: str, on_wait: OnWait, purpose: str) -> Iterator[None]:
        path = f"{BOOKKEEPING}/{name}.lock"
        blob = self._lock_blob(path)
        lease, released = BlobLeaseClient(blob), threading.Event()
        acquire(lambda: self._acquire(lease), lambda: self.read(path), on_wait, WAIT_SECONDS, guarded_by(name))
        with self._renewing:
            self._leases[name] = lease
        renewer = threading.Thread(target=self._keep_lock, args=(lease, released), daemon=True)
        renewer.start()
        try:
            with self._requests():
                blob.upload_blob(signature(purpose), overwrite=True, lease=lease)
            yield
        finally:
            released.set()
            renewer.join()
            with self._renewing:
                del self._leases[name]
            # A lease that cannot be released expires.
            with suppress(WarehouseError), self._requests():
                lease.release()

    def check_lock(self) -> None:
        with self._renewing:
            for lease in self._leases.values():
                self._renew(lease)

    def _renew(self, lease: BlobLeaseClient) -> None:
        """Azure renews a lease, even an expired one, only if nobody else has held it since."""
        with self._requests():
            try:
                lease.renew()
            except HttpResponseError as error:
                if error.status_code not in (404, 409, 412):
                    raise
                raise_alone(WarehouseError("This run lost the lake's lock, and stops writing. Run it again."))

    def _keep_lock(self, lease: BlobLeaseClient, released: threading.Event) -> None:
        while not released.wait(RENEW_SECONDS):
            # The writer checks for itself before each write.
            with suppress(WarehouseError):
                self._renew(lease)

    def _acquire(self, lease: BlobLeaseClient) -> bool:
        with self._requests(), suppress(ResourceExistsError):
            lease.acquire(LEASE_SECONDS)
            return True
        return False

    def _lock_blob(self, path: str) -> BlobClient:
        blob = self._blob(path)
        with self._requests():
            if not blob.exists():
                try:
                    _create(blob)
                except ResourceNotFoundError:
                    with suppress(ResourceExistsError):
                        self._container.create_container()
                    _create(blob)
        return blob

    def _read_range(self, name: str, start: int, length: int) -> tuple[bytes, int]:
        with self._requests():
            download = self._blob(name).download_blob(start, length)
            return download.readall(), int(str(download.properties.content_range).rpartition("/")[2])

    def _blob(self, name: str) -> BlobClient:
        return self._container.get_blob_client(self._full_name(name))

    def _full_name(self, name: str) -> str:
        return f"{self._lake.path.strip('/')}/{name}".lstrip("/")

    @contextmanager
    def _requests(self) -> Iterator[None]:
        try:
            with storage_errors(self._lake):
                yield
        except StorageError as error:
            raise WarehouseError(f"Cannot use the lake in {self._lake.container}. {error}") from None


def _create(blob: BlobClient) -> None:
    try:
        blob.upload_blob(b"")
    except HttpResponseError as error:
        # Another writer has just made it, and may hold its lease already.
        if error.status_code not in (409, 412):
            raise
