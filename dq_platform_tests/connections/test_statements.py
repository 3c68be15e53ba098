import os
import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from dq_platform.connections import statements
from dq_platform.connections.databricks import WorkspaceError
from dq_platform.connections.statements import Statements
from dq_platform.engines.databricks.results import as_arrow
from dq_platform.settings.places import Workspace
from dq_platform_tests.support.dagster_ui import wait_until

NUMBERS = [{"n": str(number)} for number in range(20)]


@pytest.fixture
def server(canned_workspace):
    canned_workspace.executor.answer = [("n", "INT")], [[row["n"]] for row in NUMBERS]
    return canned_workspace


@pytest.fixture
def run(server):
    return Statements(Workspace(**server.settings)).run


def test_every_chunk_is_read_in_order(server, run):
    assert run("SELECT n").rows() == NUMBERS
    assert sum("/chunks/" in request.path for request in server.requests) == 2


def test_a_statement_is_followed_through_pending_and_running(server, run):
    server.faults.states = ("PENDING", "PENDING", "RUNNING")

    assert run("SELECT n").rows() == NUMBERS
    assert server.statements == ["SELECT n"]


def test_a_failure_that_comes_as_http_200_is_raised_with_its_class_and_without_its_plan(server, run):
    server.faults.failures.append(("SELECT", "[UNRESOLVED_COLUMN.WITH_SUGGESTION] No `m`.\n'Project [private]"))

    with pytest.raises(WorkspaceError, match=r"No `m`\.$") as raised:
        run("SELECT m")

    assert raised.value.code == "UNRESOLVED_COLUMN"


@pytest.mark.parametrize("state", ["CANCELED", "CLOSED"])
def test_a_statement_that_ended_without_a_result_is_an_error(server, run, state):
    server.faults.states = ("RUNNING", state)

    with pytest.raises(WorkspaceError, match=state):
        run("SELECT n")


@pytest.mark.parametrize(("fault", "value"), [("truncate_at", 5), ("loses_a_row", True)])
def test_a_result_that_lacks_rows_is_an_error(server, run, fault, value):
    setattr(server.faults, fault, value)

    with pytest.raises(WorkspaceError) as raised:
        run("SELECT n").rows()

    assert raised.value.code == "TRUNCATED"


def test_a_large_result_comes_by_links_that_get_no_token_and_are_renewed(server, run, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password something")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.faults.inline_bytes, server.faults.expired_links = 10, 1

    assert run("SELECT n").rows() == NUMBERS
    fetches = [request for request in server.requests if request.path.startswith("/storage")]
    assert [request.headers["Authorization"] for request in fetches] == [None] * 4


def test_links_that_keep_failing_are_an_error_that_quotes_none(server, run, monkeypatch):
    monkeypatch.setattr(statements, "LINK_TRIES", 1)
    server.faults.inline_bytes, server.faults.expired_links = 10, 99

    with pytest.raises(WorkspaceError, match="storage account") as raised:
        run("SELECT n").rows()

    assert "S1GNATURE" not in "".join(traceback.format_exception(raised.value))


def test_throttling_and_a_lost_reply_are_ridden_out(server, run):
    server.faults.throttled, server.faults.drop_reply_to = 1, "SELECT"

    assert run("SELECT n").rows() == NUMBERS
    assert server.statements == ["SELECT n"] * 2


def test_values_travel_as_typed_parameters(server, run):
    values = {"text": "'; DROP", "flag": True, "count": 3, "share": 0.5, "at": datetime(2026, 1, 2, tzinfo=UTC)}

    run("SELECT :text", values | {"large": 2**31})

    assert server.statements == ["SELECT :text"]
    assert [(sent["value"], sent["type"]) for sent in server.requests[0].json()["parameters"]] == [
        ("'; DROP", "STRING"),
        ("true", "BOOLEAN"),
        ("3", "INT"),
        ("0.5", "DOUBLE"),
        ("2026-01-02T00:00:00+00:00", "TIMESTAMP"),
        ("2147483648", "BIGINT"),
    ]


@pytest.mark.parametrize("states", [(), ("PENDING",)], ids=["before its id is known", "while it is polled"])
def test_an_interrupted_run_cancels_its_statement(server, run, states):
    def interrupt():
        wait_until(lambda: len(server.requests) > len(states))
        os.kill(os.getpid(), signal.SIGUSR1)

    server.faults.states = states
    server.faults.warehouse_started.clear()
    former = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        run("SELECT n")
    signal.signal(signal.SIGUSR1, former)

    assert [execution.status["state"] for execution in server.warehouse.executions.values()] == ["CANCELED"]


def test_another_thread_can_cancel_a_statement_and_later_ones_run_again(server):
    server.faults.states = ("PENDING",)
    server.faults.warehouse_started.clear()
    warehouse = Statements(Workspace(**server.settings))
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(warehouse.run, "SELECT n")
        wait_until(lambda: server.statements)
        with warehouse.cancelling():
            assert waiting.exception(10).code == "CANCELED"
    server.faults.warehouse_started.set()

    assert warehouse.run("SELECT n").rows() == NUMBERS
    assert [execution.status["state"] for execution in server.warehouse.executions.values()] == [
        "CANCELED",
        "SUCCEEDED",
    ]


def test_texts_get_their_types_back(server, run):
    cases = [
        ("BIGINT", "9007199254740993", 2**53 + 1),
        ("DECIMAL(18,8)", "1E-8", Decimal("0.00000001")),
        ("DOUBLE", "1.0E10", 1e10),
        ("BOOLEAN", "false", False),
        ("STRING COLLATE UTF8_BINARY", "null", "null"),
        ("TIMESTAMP", "2026-01-02T03:04:05.678Z", datetime(2026, 1, 2, 3, 4, 5, 678000, UTC)),
        ("ARRAY<STRING>", '["a,\\"b",null]', ['a,"b', None]),
        ("ARRAY<STRUCT<name: STRING, n: BIGINT NOT NULL>>", '[{"name":null,"n":"7"}]', [{"name": None, "n": 7}]),
        ("MAP<STRING, STRING>", '{"k":"v"}', [("k", "v")]),
        ("VOID", None, None),
    ]
    types, texts, values = zip(*cases, strict=True)
    server.executor.answer = [(type_, type_) for type_ in types], [list(texts), [None] * len(texts)]

    assert as_arrow(run("SELECT *")).to_pylist() == [dict(zip(types, values, strict=True)), dict.fromkeys(types)]
