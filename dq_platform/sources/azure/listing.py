"""Finds the log containers of a storage account, the factories in them, and their blobs."""

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from dq_platform.connections.azure import StorageError, storage_errors
from dq_platform.settings.places import LogAccount

if TYPE_CHECKING:
    from azure.storage.blob import BlobProperties, BlobServiceClient, ContainerClient

ADF_CONTAINERS = {f"insights-logs-{name.lower()}": name for name in ("PipelineRuns", "ActivityRuns", "TriggerRuns")}
_LOG_CONTAINER = re.compile(r"(insights-logs-|am-adf|am-synapse)(sandbox|integration)?(pipeline|activity|trigger)runs?")
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


def log_containers(service: BlobServiceClient, account: LogAccount, *, with_debug_runs: bool) -> list[str]:
    try:
        with storage_errors(account):
            names = [container.name for container in service.list_containers()]
    except StorageError as error:
        if error.status != 403:
            raise
        # Access that was granted on containers does not show which ones there are.
        return list(ADF_CONTAINERS)
    return [name for name in names if _LOG_CONTAINER.fullmatch(name) and (with_debug_runs or "sandbox" not in name)]


def factory_folders(container: ContainerClient, pool: Executor) -> list[str]:
    """The prefixes under which the years begin."""

    def children(folder: str) -> list[str]:
        return [item.name for item in container.walk_blobs(folder) if item.name.endswith("/")]

    factories, level = [], [""]
    while level:
        deeper = []
        for folder, names in zip(level, pool.map(children, level), strict=True):
            if any(name.startswith(f"{folder}y=") for name in names):
                factories.append(folder)
            else:
                deeper += names
        level = deeper
    return factories


def list_logs(
    container: ContainerClient, since: Mapping[str, datetime | None], now: datetime, pool: Executor
) -> Iterator[BlobProperties]:
    """The blobs of each factory folder from its hour on, or all of them."""
    prefixes = [folder + time for folder, start in since.items() for time in (_times(start, now) if start else [""])]
    for blobs in pool.map(lambda prefix: list(container.list_blobs(prefix)), prefixes):
        # With a hierarchical namespace, folders are listed as empty blobs.
        yield from (blob for blob in blobs if blob.size and blob.name.endswith(".json"))


def end_of_hour(blob_name: str) -> datetime | None:
    """The last moment of the hour that a blob's folders name."""
    if found := re.search(r"y=\d{4}/m=\d\d/d=\d\d/h=\d\d", blob_name):
        with suppress(ValueError):
            return datetime.strptime(found[0], "y=%Y/m=%m/d=%d/h=%H").replace(tzinfo=UTC) + _HOUR - timedelta.resolution
    return None


def _times(start: datetime, now: datetime) -> Iterator[str]:
    """Hours up to midnight, then whole days. It looks an hour ahead, since this host's clock may be slow."""
    at = start.replace(minute=0, second=0, microsecond=0)
    while at <= now + _HOUR:
        yield f"{at:y=%Y/m=%m/d=%d/h=%H/}" if at.hour else f"{at:y=%Y/m=%m/d=%d/}"
        at += _HOUR if at.hour else _DAY
