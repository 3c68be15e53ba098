"""A client for a workspace, and its errors in words that are safe to store."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from dq_platform.connections.azure import entra_identity
from dq_platform.connections.supplied import supplied_for
from dq_platform.errors import WarehouseError
from dq_platform.settings.places import Workspace, secret

if TYPE_CHECKING:
    from databricks.sdk import WorkspaceClient

# The SDK's own default of five minutes would stall a cycle on each call to a workspace that is down.
RETRY_SECONDS = 60
QUICK_SECONDS = 10
# The application id of Azure Databricks in Entra ID.
_ENTRA_SCOPE = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d/.default"


class WorkspaceError(WarehouseError):
    """`code` is the API's error code or the statement's error class, or UNREACHABLE or UNAUTHENTICATED."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def workspace_client(workspace: Workspace) -> WorkspaceClient:
    return _client(workspace, supplied_for(workspace))


@cache
def _client(workspace: Workspace, resource: Any) -> WorkspaceClient:
    from databricks.sdk import WorkspaceClient

    with workspace_errors(workspace):
        if resource:
            if resource.oauth_credentials:
                _require_an_answer(workspace.host)
            client = resource.get_client().workspace_client
        elif workspace.profile:
            client = WorkspaceClient(host=workspace.host, profile=workspace.profile)
        else:
            from dagster_databricks import DatabricksClientResource

            own = DatabricksClientResource(host=workspace.host, **_credentials(workspace))
            client = own.get_client().workspace_client
        client.config.retry_timeout_seconds = RETRY_SECONDS
        return WorkspaceClient(config=client.config)


def _credentials(workspace: Workspace) -> dict[str, Any]:
    if workspace.token_env:
        return {"token": secret(workspace.token_env)}
    if not workspace.client_secret_env:
        return {"credentials_strategy": _managed_identity(workspace.client_id)}
    application = {"client_id": workspace.client_id, "client_secret": secret(workspace.client_secret_env)}
    if workspace.tenant_id:
        entra = application | {"tenant_id": workspace.tenant_id}
        return {"azure_credentials": {f"azure_{name}": value for name, value in entra.items()}}
    _require_an_answer(workspace.host)
    return {"oauth_credentials": application}


def _require_an_answer(host: str) -> None:
    """The SDK would look for a dead host's token endpoint for five minutes, and then blame the credentials."""
    import requests

    requests.head(host, timeout=RETRY_SECONDS, auth=lambda request: request)


def _managed_identity(client_id: str | None) -> Any:
    from azure.identity import ManagedIdentityCredential
    from databricks.sdk.credentials_provider import credentials_strategy

    def strategy(_: object) -> Callable[[], dict[str, str]]:
        identity = ManagedIdentityCredential(client_id=client_id)
        return lambda: {"Authorization": f"Bearer {identity.get_token(_ENTRA_SCOPE).token}"}

    return credentials_strategy("managed-identity", ["host"])(strategy)


def download(workspace: Workspace, path: str) -> bytes | None:
    """A file in a Volume; None if there is none."""
    from databricks.sdk.errors import NotFound

    with workspace_errors(workspace), suppress(NotFound):
        found = workspace_client(workspace).files.download(path)
        return found.contents.read() if found.contents else b""
    return None


def download_quickly(workspace: Workspace, path: str) -> bytes | None:
    """Tries one plain request first, since the SDK takes seconds to import. Retries and errors are left to that."""
    import requests
    from azure.core.exceptions import AzureError

    with suppress(OSError, ValueError, KeyError, AzureError):
        if not supplied_for(workspace) and (token := _token(workspace)):
            answer = requests.get(
                f"{workspace.host}/api/2.0/fs/files{quote(path)}",
                headers={"Authorization": f"Bearer {token}"},
                # Or else an entry in .netrc would take the header's place.
                auth=lambda request: request,
                timeout=QUICK_SECONDS,
                allow_redirects=False,
            )
            if answer.status_code == 200:
                return answer.content
    return download(workspace, path)


def _token(workspace: Workspace) -> str | None:
    """None for a profile, which only the SDK can read."""
    import requests

    if workspace.token_env:
        return secret(workspace.token_env)
    if workspace.client_id and workspace.client_secret_env and not workspace.tenant_id:
        answer = requests.post(
            f"{workspace.host}/oidc/v1/token",
            {"grant_type": "client_credentials", "scope": "all-apis"},
            auth=(workspace.client_id, secret(workspace.client_secret_env)),
            timeout=QUICK_SECONDS,
            allow_redirects=False,
        )
        return str(answer.json()["access_token"])
    identity = entra_identity(workspace)
    return identity.get_token(_ENTRA_SCOPE).token if identity else None


@contextmanager
def workspace_errors(workspace: Workspace) -> Iterator[None]:
    """The SDK's exceptions can quote its configuration and whole requests, so they go no further than here."""
    from azure.core.exceptions import AzureError
    from databricks.sdk.errors import Unauthenticated
    from databricks.sdk.errors.base import DatabricksError

    try:
        yield
    except Unauthenticated, ValueError, AzureError:
        message = f"Could not sign in to {workspace.host}. Check the credentials."
        raise WorkspaceError("UNAUTHENTICATED", message) from None
    except DatabricksError as error:
        said = str(error).partition(" Config: ")[0].partition("unable to parse response")[0].partition("\n")[0]
        said = re.sub(r"(?i)\b(Bearer|Basic) \S+", r"\1 ***", said)
        code = error.error_code or type(error).__name__
        raise WorkspaceError(code, f"{workspace.host} answered {code}: {said[:500]}") from None
    except OSError:
        message = f"{workspace.host} could not be reached, or stayed too busy to answer."
        raise WorkspaceError("UNREACHABLE", message) from None
