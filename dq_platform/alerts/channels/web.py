"""One HTTP request to a secret URL. It uses urllib, since urllib3 (under requests) logs paths and queries."""

import re
from base64 import b64encode
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse, InvalidURL
from urllib.error import URLError
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

import msgspec

from dq_platform.alerts.channels.deadline import within
from dq_platform.alerts.channels.errors import SendError, status_error

_BAD_URL = "The route's variable does not hold a valid http(s) URL."
# Answers with status 400 that are about the route, not the message.
_BROKEN_ROUTES = {
    b"invalid routing key": "PagerDuty does not accept the routing key.",
    b"workflowtriggerisnotenabled": "The Teams workflow is switched off.",
}


def get(url: str, timeout: float) -> None:
    within(timeout, lambda: _exchange(_request(url, None, {}), timeout))


def post(url: str, payload: object, timeout: float, headers: dict[str, str] | None = None) -> None:
    request = _request(url, msgspec.json.encode(payload), {"Content-Type": "application/json", **(headers or {})})
    within(timeout, lambda: _exchange(request, timeout))


def _request(url: str, body: bytes | None, headers: dict[str, str]) -> Request:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isascii()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise SendError(_BAD_URL)
    login, _, host = parts.netloc.rpartition("@")
    if login:
        headers = headers | {"Authorization": f"Basic {b64encode(unquote_to_bytes(login)).decode()}"}
    return Request(parts._replace(netloc=host).geturl(), body, {"User-Agent": "dq_platform", **headers})


def _exchange(request: Request, timeout: float) -> None:
    # Only these handlers, so that no redirect is followed.
    opener = OpenerDirector()
    for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler()):
        opener.add_handler(handler)
    try:
        with opener.open(request, timeout=timeout) as response:
            _check(response)
    except URLError as error:
        raise error.reason if isinstance(error.reason, OSError) else error from None
    except InvalidURL, UnicodeError:
        raise SendError(_BAD_URL) from None
    except HTTPException:
        raise SendError("The receiver gave no valid HTTP answer.") from None


def _check(response: HTTPResponse) -> None:
    if response.status == 400:
        answer = response.read(2000).lower()
        for sign, reason in _BROKEN_ROUTES.items():
            if sign in answer:
                raise SendError(reason)
    if not 200 <= response.status < 300:
        raise status_error(response.status, _seconds(response.headers.get("Retry-After", "").strip()))


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError, OverflowError:
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
