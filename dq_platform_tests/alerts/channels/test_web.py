import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import msgspec
import pytest

from dq_platform.alerts.channels import SendError, ping
from dq_platform.alerts.channels.message import Message
from dq_platform_tests.alerts.channels.samples import message


def test_a_webhook_gets_the_message_as_json_with_an_idempotency_key(send, webhook):
    send("webhook", webhook.url + "\n")
    [request] = webhook.requests
    assert msgspec.json.decode(request.body, type=Message) == message()
    assert (request.headers["Idempotency-Key"], request.headers["Content-Type"]) == ("abc123", "application/json")
    assert webhook.url.endswith(request.path)


def test_a_login_in_the_url_becomes_basic_authentication(send, webhook):
    send("webhook", webhook.url.replace("//", "//dq:p%40ss@"))
    assert webhook.requests[0].headers["Authorization"] == "Basic ZHE6cEBzcw=="


def test_sends_from_several_threads_all_arrive(send, webhook):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda key: send("webhook", webhook.url, message(id=key)), "abcdefgh"))
    assert sorted(body["id"] for body in webhook.messages) == list("abcdefgh")


@pytest.mark.parametrize(("status", "is_outage"), [(400, False), (413, False), (401, True), (404, True), (500, True)])
def test_a_refusal_says_whether_other_messages_would_fail_too(failure, webhook, status, is_outage):
    webhook.answers = [status]
    error = failure("webhook", webhook.url)
    assert (str(status) in error.reason, error.is_outage, len(webhook.requests)) == (True, is_outage, 1)


@pytest.mark.parametrize("channel", ["teams", "slack", "webhook", "pagerduty"])
def test_every_web_channel_reports_retry_after(failure, webhook, channel):
    webhook.answers = [(429, {"Retry-After": "7"})]
    error = failure(channel, webhook.SECRETS[0] if channel == "pagerduty" else webhook.url)
    assert (error.retry_after, error.is_outage) == (7, True)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (format_datetime(datetime.now(UTC) + timedelta(days=10)), pytest.approx(864_000, rel=0.1)),
        ("Wed, 21 Oct 2015 07:28:00 GMT", 0),
        *((nonsense, None) for nonsense in ("soon", "nan", "-5", "")),
    ],
    ids=["future", "past", "word", "nan", "negative", "empty"],
)
def test_retry_after_may_be_a_date_and_nonsense_is_ignored(failure, webhook, header, seconds):
    webhook.answers = [(503, {"Retry-After": header})]
    assert failure("webhook", webhook.url).retry_after == seconds


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_a_failure_and_is_not_followed(failure, webhook, status):
    webhook.answers = [(status, {"Location": webhook.url})]
    assert "Redirects are not followed" in failure("webhook", webhook.url).reason
    assert len(webhook.requests) == 1


@pytest.mark.parametrize("answer", ["hang", "drip"])
def test_a_receiver_that_never_finishes_is_an_outage(failure, webhook, answer):
    webhook.answers = [answer]
    error = failure("webhook", webhook.url, timeout=0.2)
    assert (error.reason, error.is_outage) == ("The receiver did not answer in time.", True)


def test_a_closed_port_is_an_outage(failure, webhook):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = failure("webhook", webhook.url.replace(webhook.address, f"127.0.0.1:{unused.getsockname()[1]}"))
    assert "refused" in error.reason and error.is_outage


@pytest.mark.parametrize(("old", "new"), [("http://", ""), ("http", "ftp"), ("?", " ?"), ("/hooks", "x/"), ("?", "é")])
def test_a_malformed_url_is_reported_without_quoting_it(failure, webhook, old, new):
    error = failure("webhook", webhook.url.replace(old, new))
    assert "valid http(s) URL" in error.reason and error.is_outage


def test_an_empty_variable_is_named(failure):
    error = failure("teams", " ")
    assert "ROUTE_SECRET is not set" in error.reason and error.is_outage


def test_a_ping_is_a_get_and_fails_like_a_send(webhook, monkeypatch):
    monkeypatch.setenv("HEARTBEAT", webhook.url)
    webhook.answers = [200, 500]
    ping("HEARTBEAT", 30)
    with pytest.raises(SendError, match="500"):
        ping("HEARTBEAT", 30)
    assert [request.method for request in webhook.requests] == ["GET", "GET"]


def test_importing_the_channels_loads_no_client_library():
    code = "import sys, dq_platform.alerts.channels; print({'apprise', 'requests', 'smtplib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
