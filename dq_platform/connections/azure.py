"""A client for a storage account, and its errors in words that are safe to store."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, NoReturn

from dq_platform.connections.supplied import supplied_for
from dq_platform.errors import UserError
from dq_platform.settings.places import StorageAccount, Workspace, secret

if TYPE_CHECKING:
    from azure.core.credentials import TokenCredential
    from azure.storage.blob import BlobServiceClient

# The SDK's own waits add up to more than a minute for each request to an account that is down.
RETRIES = 3
RETRY_PAUSE_SECONDS = 1
TIMEOUT_SECONDS = 20
UNREACHABLE, UNAUTHENTICATED = "Unreachable", "Unauthenticated"


class StorageError(UserError):
    """`code` is the service's error code, or UNREACHABLE or UNAUTHENTICATED, which have no HTTP `status`."""

    def __init__(self, message: str, code: str, status: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def blob_endpoint(account: StorageAccount) -> str:
    """An ADLS account serves the same data under both names."""
    return account.account_url.replace(".dfs.core.", ".blob.core.")


def blob_service(account: StorageAccount) -> BlobServiceClient:
    """Sends no request. Use it inside `storage_errors`."""
    supplied = supplied_for(account)
    # The resource has no timeouts, and reaches Entra ID only by the default chain, so its client is made again.
    with (supplied or _resource(account)).get_client() as plain:
        return _service(plain.url, plain.credential if supplied else entra_identity(account) or plain.credential)


def _service(url: str, credential: Any) -> BlobServiceClient:
    from azure.storage.blob import BlobServiceClient, LinearRetry

    return BlobServiceClient(
        url,
        credential,
        retry_policy=LinearRetry(RETRY_PAUSE_SECONDS, RETRIES, random_jitter_range=RETRY_PAUSE_SECONDS),
        connection_timeout=TIMEOUT_SECONDS,
        read_timeout=TIMEOUT_SECONDS,
    )


def _resource(account: StorageAccount) -> Any:
    from dagster_azure import blob

    credential: Any = blob.AzureBlobStorageAnonymousCredential()
    if account.key_env:
        credential = blob.AzureBlobStorageKeyCredential(key=secret(account.key_env))
    elif account.sas_env:
        credential = blob.AzureBlobStorageSASTokenCredential(token=secret(account.sas_env))
    return blob.AzureBlobStorageResource(account_url=blob_endpoint(account), credential=credential)


def entra_identity(account: StorageAccount | Workspace) -> TokenCredential | None:
    from azure.identity import ClientSecretCredential, ManagedIdentityCredential

    patience: dict[str, Any] = {"connection_timeout": TIMEOUT_SECONDS, "read_timeout": TIMEOUT_SECONDS}
    if account.tenant_id and account.client_id and account.client_secret_env:
        password = secret(account.client_secret_env)
        return ClientSecretCredential(account.tenant_id, account.client_id, password, retry_total=1, **patience)
    return ManagedIdentityCredential(client_id=account.client_id, **patience) if account.managed_identity else None


def upload(account: StorageAccount, container: str, name: str, content: bytes | IO[bytes]) -> None:
    """Readers see the former blob or the new one, never a part."""
    with storage_errors(account), blob_service(account) as service:
        service.get_blob_client(container, name).upload_blob(content, overwrite=True)


def download_quickly(account: StorageAccount, container: str, name: str) -> bytes | None:
    """None if there is no such blob. It does without Dagster's resource, which takes over a second to import."""
    from azure.core.exceptions import ResourceNotFoundError

    with storage_errors(account), suppress(ResourceNotFoundError):
        if supplied_for(account):
            service = blob_service(account)
        else:
            variable = account.key_env or account.sas_env
            service = _service(blob_endpoint(account), secret(variable) if variable else entra_identity(account))
        with service:
            return service.get_blob_client(container, name).download_blob().readall()
    return None


@contextmanager
def storage_errors(account: StorageAccount) -> Iterator[None]:
    """The SDK's exceptions quote signed addresses, request ids and times, so they go no further than here."""
    from azure.core.exceptions import AzureError, ClientAuthenticationError, HttpResponseError

    url = account.account_url
    try:
        yield
    except (AzureError, ValueError) as error:
        # Only the storage service's own answers have this attribute.
        if isinstance(error, HttpResponseError) and hasattr(error, "error_code"):
            code = str(getattr(error.error_code, "value", error.error_code) or "Error")
            raise_alone(StorageError(f"{url} answered {error.status_code} {code}.", code, error.status_code))
        if isinstance(error, ClientAuthenticationError | ValueError):
            raise_alone(StorageError(f"Could not sign in to {url}. Check the credentials.", UNAUTHENTICATED))
        raise_alone(StorageError(f"{url} did not answer.", UNREACHABLE))


def raise_alone(error: Exception) -> NoReturn:
    """`from None` only hides the exception that is being handled, and Dagster would still log it."""
    try:
        raise error from None
    finally:
        error.__context__ = None
