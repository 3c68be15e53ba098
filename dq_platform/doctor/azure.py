"""Tries each permission on a storage account, and names what is missing."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from dq_platform.connections.azure import UNREACHABLE, StorageError, blob_service, storage_errors
from dq_platform.doctor.finding import Finding
from dq_platform.engines.documents import BOOKKEEPING
from dq_platform.errors import SettingsError
from dq_platform.settings.places import AzureLake, LogAccount, StorageAccount, secret
from dq_platform.sources.azure.listing import ADF_CONTAINERS, factory_folders, list_logs, log_containers

if TYPE_CHECKING:
    from azure.storage.blob import BlobServiceClient, ContainerClient

QUIET_DAYS = 2
EXPIRY_NOTICE_DAYS = 14
_NETWORK_FIX = "Check account_url, and that the account's firewall or a private endpoint admits this host."


@dataclass(frozen=True)
class _Access:
    role: str
    sas: str


_READING = _Access("Storage Blob Data Reader", "an account SAS with Read and List (ss=b, srt=sco, sp=rl)")
_WRITING = _Access("Storage Blob Data Contributor", "a SAS with Read, Create, Write, Delete and List (sp=rcwdl)")


def check_account(account: LogAccount) -> Iterator[Finding]:
    return _checked(account, f"ADF logs in {account.account_url}", _READING, partial(_logs, account))


def check_lake(lake: AzureLake) -> Iterator[Finding]:
    subject = f"Lake in {lake.account_url}/{lake.container}"
    return _checked(lake, subject, _WRITING, partial(_lake, lake))


def _checked(
    account: StorageAccount,
    subject: str,
    access: _Access,
    check: Callable[[BlobServiceClient, str], Iterator[Finding]],
) -> Iterator[Finding]:
    try:
        yield from _sas_expiry(account, subject)
        with storage_errors(account), blob_service(account) as service:
            yield from check(service, subject)
    except SettingsError as error:
        yield Finding(subject, "problem", str(error), "Set it wherever dq_platform and Dagster run.")
    except StorageError as error:
        yield Finding(subject, "problem", str(error), _fix(error, account, access))


def _logs(account: LogAccount, service: BlobServiceClient, subject: str) -> Iterator[Finding]:
    found = log_containers(service, account, with_debug_runs=False)
    # An account that holds only Synapse's logs or an export needs none of ADF's own containers.
    expected = ADF_CONTAINERS if not found or ADF_CONTAINERS.keys() & found else {}
    for name in dict.fromkeys([*expected, *found]):
        about = f"{subject}/{name}"
        try:
            with storage_errors(account):
                yield _container(service.get_container_client(name), about)
        except StorageError as error:
            if error.status == 404:
                detail = "The container does not exist. Azure makes it with the first record, within 90 minutes."
                yield Finding(about, "warning", detail, _diagnostic_setting(account, name))
            else:
                yield Finding(about, "problem", str(error), _fix(error, account, _READING))


def _container(container: ContainerClient, subject: str) -> Finding:
    now = datetime.now(UTC)
    with ThreadPoolExecutor(4) as pool:
        folders = factory_folders(container, pool)
        recent = list(list_logs(container, dict.fromkeys(folders, now - timedelta(QUIET_DAYS)), now, pool))
    if sample := next((blob for blob in recent or container.list_blobs() if blob.size), None):
        container.download_blob(sample.name, 0, 1).readall()
    names = {folder: folder.rstrip("/").rpartition("/")[2].lower() for folder in folders}
    quiet = [name for folder, name in names.items() if not any(blob.name.startswith(folder) for blob in recent)]
    if quiet or not folders:
        detail = f"Nothing was logged in the last {QUIET_DAYS} days by {', '.join(quiet) or 'any factory'}."
        return Finding(subject, "warning", detail, "If pipelines ran, check the factory's diagnostic setting.")
    return Finding(subject, "ok", f"Can list and read the logs of {', '.join(names.values())}.")


def _lake(lake: AzureLake, service: BlobServiceClient, subject: str) -> Iterator[Finding]:
    container = service.get_container_client(lake.container)
    folder = f"{lake.path.strip('/')}/{BOOKKEEPING}/".lstrip("/")
    probe = container.get_blob_client(f"{folder}doctor-{uuid.uuid4().hex}")
    steps: dict[str, Callable[[], object]] = {
        "list": lambda: next(container.list_blobs(folder, results_per_page=1), None),
        "write": lambda: probe.upload_blob(b"probe", overwrite=True),
        "read": lambda: probe.download_blob().readall(),
        "lease": lambda: probe.acquire_lease(15).release(),
        "delete": probe.delete_blob,
    }
    failures = {}
    for action, step in steps.items():
        try:
            with storage_errors(lake):
                step()
        except StorageError as error:
            if error.code == "ContainerNotFound":
                create = f"az storage container create --account-name {_name(lake)} --name {lake.container}"
                yield Finding(subject, "warning", "The container does not exist. A run tries to create it.", create)
                return
            if error.status != 403:
                raise
            failures[action] = error
            if action == "write":
                break  # The later steps need the probe.
    for action, failure in failures.items():
        yield Finding(subject, "problem", f"Cannot {action} blobs. {failure}", _fix(failure, lake, _WRITING))
    if not failures:
        yield Finding(subject, "ok", "Can list, write, read, lease and delete blobs.")


def _sas_expiry(account: StorageAccount, subject: str) -> Iterator[Finding]:
    if not account.sas_env:
        return
    # A SAS with a stored access policy does not show its end.
    with suppress(KeyError, ValueError):
        end = datetime.fromisoformat(dict(parse_qsl(secret(account.sas_env).lstrip("?")))["se"]).replace(tzinfo=UTC)
        if end < datetime.now(UTC) + timedelta(EXPIRY_NOTICE_DAYS):
            fix = f"Put a new SAS in {account.sas_env}."
            yield Finding(subject, "warning", f"The SAS ends on {end:%Y-%m-%d}.", fix)


def _fix(error: StorageError, account: StorageAccount, access: _Access) -> str:
    if error.code == UNREACHABLE:
        return _NETWORK_FIX
    if error.status and error.status >= 500:
        return "Try again, and see the account's Resource health in the Azure portal."
    # Azure gives this code when its firewall refuses a request.
    or_network = f"\nOr: {_NETWORK_FIX}" if error.code == "AuthorizationFailure" else ""
    if account.key_env:
        return (
            f"Put a current key in {account.key_env}, and check that the account allows shared key access.{or_network}"
        )
    if account.sas_env:
        return f"Put in {account.sas_env} {access.sas} that has not expired.{or_network}"
    if error.status == 403:
        assignee = account.client_id or "<the managed identity's principal id>"
        scope = _resource_id(account)
        if isinstance(account, AzureLake):
            scope += f"/blobServices/default/containers/{account.container}"
        return f'az role assignment create --assignee "{assignee}" --role "{access.role}" --scope "{scope}"{or_network}'
    if account.managed_identity:
        return "Assign a managed identity to this host. A user-assigned one needs its client_id in the settings."
    return f"Check tenant_id and client_id, and that the secret in {account.client_secret_env} has not expired."


def _diagnostic_setting(account: LogAccount, container: str) -> str:
    logs = ", ".join(f'{{"category": "{category}", "enabled": true}}' for category in ADF_CONTAINERS.values())
    return (
        f"Send the category {ADF_CONTAINERS.get(container, container)} to this account: "
        "az monitor diagnostic-settings create --name dq-platform --resource <the factory's resource id> "
        f"--storage-account {_resource_id(account)} --logs '[{logs}]'"
    )


def _resource_id(account: StorageAccount) -> str:
    return f"$(az storage account show --name {_name(account)} --query id --output tsv)"


def _name(account: StorageAccount) -> str:
    address = urlsplit(account.account_url)
    return address.path.strip("/") or address.netloc.partition(".")[0]
