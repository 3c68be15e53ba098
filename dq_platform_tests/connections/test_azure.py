"""No test here lets an Entra ID credential make a request."""

import socket

import pytest
from azure.core.credentials import AccessToken
from azure.core.exceptions import HttpResponseError
from azure.identity import ClientSecretCredential, ManagedIdentityCredential
from azure.storage.blob import BlobServiceClient, ContainerClient
from dagster._utils.error import serializable_error_info_from_exc_info

from dq_platform.connections import azure
from dq_platform.connections.azure import StorageError, blob_service, upload
from dq_platform.doctor.azure import check_account
from dq_platform.engines.embedded.azure_storage import AzureStorage
from dq_platform.settings.places import AzureLake, LogAccount
from dq_platform.sources.azure.blobs import from_account
from dq_platform.sources.health import Reading
from dq_platform.sources.intake import Intake

URL = "https://logs.blob.core.windows.net"
PRINCIPAL = {"tenant_id": "tenant", "client_id": "app", "client_secret_env": "DQ_TEST_SECRET"}


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setenv("DQ_TEST_SECRET", "c2VjcmV0")
    monkeypatch.setenv("DQ_TEST_SAS", "?sv=2024-11-04&sp=rl&sig=S3CRET")
    monkeypatch.setattr(azure, "RETRY_PAUSE_SECONDS", 0)


@pytest.fixture(params=["refuses", "hangs"])
def dead_account(request, monkeypatch):
    monkeypatch.setattr(azure, "TIMEOUT_SECONDS", 0.05)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if request.param == "hangs":
            server.listen()
        yield LogAccount(account_url=f"http://127.0.0.1:{server.getsockname()[1]}/logs", sas_env="DQ_TEST_SAS")


@pytest.mark.parametrize(
    ("way", "credential"),
    [(PRINCIPAL, ClientSecretCredential), ({"managed_identity": True}, ManagedIdentityCredential)],
)
def test_entra_id_uses_the_named_identity_and_no_default_chain(way, credential):
    assert type(blob_service(LogAccount(account_url=URL, **way)).credential) is credential


def test_an_adls_address_reaches_the_blob_endpoint():
    service = blob_service(LogAccount(account_url=URL.replace("blob", "dfs"), key_env="DQ_TEST_SECRET"))
    assert (service.url, service.credential.account_key) == (f"{URL}/", "c2VjcmV0")


def test_deltalake_gets_the_token_of_the_named_identity(monkeypatch):
    monkeypatch.setattr(ManagedIdentityCredential, "get_token", lambda *_: AccessToken("token", 0))
    options = AzureStorage(AzureLake(account_url=URL, container="lake", managed_identity=True)).delta_options
    assert options.items() >= {"bearer_token": "token", "account_name": "logs", "allow_http": "false"}.items()


def test_an_account_that_does_not_answer_is_down(dead_account, estate):
    url = dead_account.account_url
    with estate.writing() as warehouse:
        reading = from_account(warehouse, "raw_adf_events", dead_account, Intake(sweep=False))
    assert reading == Reading(url, "Down", f"{url} did not answer.")


def test_the_signature_stays_out_of_dagsters_log(dead_account):
    with pytest.raises(StorageError) as raised:
        upload(dead_account, "exports", "runs.csv", b"")
    logged = serializable_error_info_from_exc_info((raised.type, raised.value, raised.tb))
    assert (logged.cause, logged.context) == (None, None)
    assert "S3CRET" not in logged.to_string()


def test_a_forbidden_principal_is_given_its_role_assignment(monkeypatch):
    def forbid(*_):
        error = HttpResponseError()
        error.status_code, error.error_code = 403, "AuthorizationPermissionMismatch"
        raise error

    monkeypatch.setattr(BlobServiceClient, "list_containers", forbid)
    monkeypatch.setattr(ContainerClient, "walk_blobs", forbid)
    assert {finding.fix for finding in check_account(LogAccount(account_url=URL, **PRINCIPAL))} == {
        'az role assignment create --assignee "app" --role "Storage Blob Data Reader" '
        '--scope "$(az storage account show --name logs --query id --output tsv)"'
    }
