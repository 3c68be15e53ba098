"""Loads ADF logs from a storage account. It only lists and reads."""

from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dq_platform.connections.azure import StorageError, blob_service, storage_errors
from dq_platform.engines.warehouse import Warehouse
from dq_platform.errors import SettingsError, SourceError
from dq_platform.settings.places import LogAccount
from dq_platform.sources.azure.listing import end_of_hour, factory_folders, list_logs, log_containers
from dq_platform.sources.files.loading import FileLoad
from dq_platform.sources.files.log_file import LogFile
from dq_platform.sources.health import Reading
from dq_platform.sources.intake import Intake

if TYPE_CHECKING:
    from azure.storage.blob import BlobProperties, ContainerClient

# The SDK keeps ten connections open.
CONCURRENT_REQUESTS = 8
READ_TRIES = 3


def from_account(warehouse: Warehouse, table: str, account: LogAccount, intake: Intake) -> Reading:
    """A sweep or a reread lists every blob. Other loads list from shortly before the last successful one."""
    location = account.account_url
    load = FileLoad(warehouse, "adf_logs", table, location, intake.began, reread=intake.reread)
    listing = _Listing(account, {} if intake.sweep or intake.reread else load.memory.bookmarks)
    pool = ThreadPoolExecutor(CONCURRENT_REQUESTS)
    try:
        with storage_errors(account):
            service = blob_service(account)
        with service:
            for name in log_containers(service, account, with_debug_runs=warehouse.settings.include_debug_runs):
                listing.add(service.get_container_client(name), pool)
            is_complete = not listing.bookmarks and not listing.problems
            is_empty = not listing.files and not listing.problems and (is_complete or not listing.reached)
            if is_empty and load.memory.had_files:
                # Until logs are back, every load lists all blobs: an empty recent hour would look sound.
                load.bookmark({})
                return Reading(location, "Down", f"{location} no longer holds any ADF logs.")
            loaded = load.run(
                listing.files,
                is_complete=is_complete,
                on_progress=lambda records: intake.progress(f"{table}: read {records:,} records from {location}"),
                pool=pool,
            )
    except (StorageError, SettingsError) as error:
        return Reading(location, "Down", str(error))
    finally:
        pool.shutdown(cancel_futures=True)
    # A blob that cannot be read stays in view until it is put right, however old it is.
    load.bookmark({} if loaded.problems else load.memory.bookmarks | listing.reached)
    if not listing.problems and not listing.reached:
        return Reading(location, "Absent", f"{location} holds no ADF logs yet.")
    loaded.is_current &= not listing.problems
    return loaded.reading(location, listing.problems)


@dataclass
class _Listing:
    account: LogAccount
    # The hour of each factory folder's last successful load, and of this one.
    bookmarks: dict[str, str]
    reached: dict[str, str] = field(default_factory=dict)
    files: list[LogFile] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(self, container: ContainerClient, pool: Executor) -> None:
        name, now = container.container_name, datetime.now(UTC)
        try:
            with storage_errors(self.account):
                since = {folder: self._since(f"{name}/{folder}") for folder in factory_folders(container, pool)}
                files = [_log_file(self.account, container, blob) for blob in list_logs(container, since, now, pool)]
        except StorageError as error:
            if error.status == 403:
                self.problems.append(f"{name} cannot be listed: {error}")
            elif error.status != 404:
                raise
            return
        self.files += files
        self.reached |= {f"{name}/{folder}": f"{now:%Y-%m-%dT%H:00Z}" for folder in since}

    def _since(self, folder: str) -> datetime | None:
        if folder not in self.bookmarks:
            return None
        last_load = min(datetime.fromisoformat(self.bookmarks[folder]), datetime.now(UTC))
        return last_load - timedelta(hours=self.account.recent_hours)


class _Listed(NamedTuple):
    name: str
    size: int
    identity: object


def _identity(blob: BlobProperties) -> object:
    """What stays the same while the bytes that were listed do."""
    return blob.creation_time if blob.blob_type == "AppendBlob" else blob.etag.strip('"')


def _log_file(account: LogAccount, container: ContainerClient, blob: BlobProperties) -> LogFile:
    read = partial(_read, account, container, _Listed(blob.name, blob.size, _identity(blob)))
    name = f"{account.account_url}/{container.container_name}/{blob.name}"
    return LogFile(name, blob.size, blob.etag, read, (end_of_hour(blob.name) or blob.last_modified).timestamp())


def _read(account: LogAccount, container: ContainerClient, blob: _Listed, start: int, length: int) -> bytes:
    """One request with no condition, so that the blob may grow. One that was replaced is left to the next load."""
    for _ in range(READ_TRIES):
        try:
            with storage_errors(account):
                download = container.download_blob(blob.name, start, length)
                content = download.readall()
        except StorageError as error:
            if error.code == "BlobArchived":
                raise SourceError("is in the archive tier") from None
            if error.status in (409, 412):
                continue
            if error.status in (404, 416):
                break
            raise
        size = int(str(download.properties.content_range).rpartition("/")[2])
        if size >= blob.size and _identity(download.properties) == blob.identity:
            return content
        break
    raise FileNotFoundError(blob.name)
