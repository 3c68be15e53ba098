"""Signing in, errors without secrets, and the Volume with its lease."""

import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from dq_platform.connections import databricks
from dq_platform.connections.databricks import WorkspaceError
from dq_platform.connections.statements import Statements
from dq_platform.engines import locking
from dq_platform.engines.databricks import lease as leases
from dq_platform.engines.databricks.lease import Lease
from dq_platform.engines.databricks.volume import Volume
from dq_platform.errors import WarehouseError
from dq_platform.settings.places import DatabricksLake, Workspace
from dq_platform_tests.support.dagster_ui import free_port, wait_until
from dq_platform_tests.support.workspace.server import OAUTH_TOKEN, TOKEN


@pytest.fixture
def server(canned_workspace):
    return canned_workspace


@pytest.fixture
def volume(server):
    server.files.create_volume("main.dq.dq_platform")
    return Volume(DatabricksLake(**server.lake))


def failure(settings):
    """The code, and all that a log could show."""
    with pytest.raises(WorkspaceError) as raised:
        Statements(Workspace(**settings)).run("SELECT 1")
    return raised.value.code, "".join(traceback.format_exception(raised.value))


def test_a_service_principal_signs_in_by_oauth(server):
    Statements(Workspace(**server.oauth_settings)).run("SELECT 1")

    assert server.requests[-1].headers["Authorization"] == f"Bearer {OAUTH_TOKEN}"


def test_a_profile_signs_in_with_its_own_token(server, tmp_path, monkeypatch):
    (tmp_path / "profiles").write_text(f"[test]\nhost = {server.host}\ntoken = {TOKEN}\nauth_type = pat\n")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "profiles"))

    Statements(Workspace(**server.settings | {"token_env": None, "profile": "test"})).run("SELECT 1")

    assert server.statements == ["SELECT 1"]


@pytest.mark.parametrize("secret", ["WR0NG", "WR0NG\nline"])
@pytest.mark.parametrize(("way", "key"), [("settings", "token_env"), ("oauth_settings", "client_secret_env")])
def test_wrong_credentials_are_named_but_not_shown(server, monkeypatch, way, key, secret):
    monkeypatch.setenv("MISTAKEN", secret)

    code, shown = failure(getattr(server, way) | {key: "MISTAKEN"})

    assert code == "UNAUTHENTICATED"
    assert "WR0NG" not in shown


@pytest.mark.parametrize(
    "reply",
    [
        (500, b"no format that the SDK knows"),
        (403, {"error_code": "PERMISSION_DENIED", "message": f"A proxy refused Authorization: Bearer {TOKEN}"}),
        (200, b"<html>Sign in</html>"),
    ],
)
def test_no_odd_reply_brings_the_token_into_an_error(server, reply):
    server.faults.refusals["statements"] = reply

    _, shown = failure(server.settings)

    assert server.host in shown
    assert TOKEN not in shown


@pytest.mark.parametrize("way", ["settings", "oauth_settings"])
def test_a_dead_host_is_not_blamed_on_the_credentials(server, monkeypatch, way):
    monkeypatch.setattr(databricks, "RETRY_SECONDS", 1)

    code, _ = failure(getattr(server, way) | {"host": f"http://127.0.0.1:{free_port()}"})

    assert code == "UNREACHABLE"


def test_a_volume_lists_every_page_and_minds_no_missing_file(volume):
    for number in range(8):
        volume.write(f"uploads/{number}", b"content")
    assert len(volume.names("uploads")) == 8

    volume.delete_uploads("writer")
    volume.delete("uploads/0")

    assert (volume.names("uploads"), volume.names("nowhere"), volume.read("uploads/0")) == ([], [], None)


def test_writers_that_start_together_hold_the_lease_one_at_a_time(volume, monkeypatch):
    def increment(_):
        with Lease(volume).held(lambda _: None, "a test"):
            volume.write("count", volume.read("count") + b"+")

    monkeypatch.setattr(leases, "LEASE_SECONDS", 6)
    volume.write("count", b"")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(8)))

    assert volume.read("count") == b"+" * 8


def test_a_living_holder_keeps_the_lease_beyond_its_term(server, volume, monkeypatch):
    def second_writer():
        with Lease(volume).held(lambda _: order.append("waiting"), "a test"):
            order.append("second")

    monkeypatch.setattr(leases, "LEASE_SECONDS", 2)
    order, first, thread = [], Lease(volume), threading.Thread(target=second_writer)
    with first.held(pytest.fail, "a test"):
        thread.start()
        # Six renewals make a term.
        wait_until(lambda: sum(request.method == "PUT" for request in server.requests) > 9)
        assert not first.has_lapsed()
        order.append("first")
    thread.join()

    assert order == ["waiting", "first", "second"]


def test_a_wait_for_the_lease_ends_and_names_the_holder(volume, monkeypatch):
    monkeypatch.setattr(locking, "LONGEST_WAIT_SECONDS", 0)
    with (
        Lease(volume).held(pytest.fail, "a long load"),
        pytest.raises(WarehouseError, match=r"held by a long load .* Gave up"),
        Lease(volume).held(lambda _: None, "a test"),
    ):
        pass


def test_the_lease_of_a_dead_holder_expires(volume, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 1)
    volume.write("lock/7", b"never renewed")
    waited = threading.Event()

    with Lease(volume).held(lambda _: waited.set(), "a test"):
        assert waited.is_set()
        assert volume.names("lock") == ["8"]


def test_a_holder_that_cannot_renew_or_has_let_go_may_not_write(server, volume, monkeypatch):
    lease = Lease(volume)
    with lease.held(pytest.fail, "a test"):
        assert not lease.has_lapsed()
    assert lease.has_lapsed()

    monkeypatch.setattr(leases, "LEASE_SECONDS", 1)
    with lease.held(pytest.fail, "a test"):
        server.forbid("WRITE VOLUME")
        wait_until(lease.has_lapsed, 30)


def test_a_claim_that_is_sent_twice_still_wins(server, volume):
    server.faults.drop_upload_reply_to = "lock/"

    with Lease(volume).held(pytest.fail, "a test"):
        server.faults.drop_upload_reply_to = None

    assert [request.query["overwrite"] for request in server.requests if request.method == "PUT"][:2] == ["false"] * 2
