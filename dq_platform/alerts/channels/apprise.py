"""Any service that Apprise knows.

Apprise runs in a process of its own: it and the libraries under it log URLs and tokens, and a send that it has
given up on keeps a process from exiting.
"""

import subprocess
import sys
from pathlib import Path

import msgspec

from dq_platform.alerts.channels.errors import SendError, status_error
from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.channels.view import View, body_text, fitted, view_of
from dq_platform.settings.alerts import Route

STARTUP_SECONDS = 10
_TYPES = {"urgent": "failure", "warning": "warning", "good": "success", "calm": "info"}


def send(url: str, route: Route, message: Message, timeout: float) -> None:
    notification = fitted(view_of(message), _notification, most_bytes=30_000, most_entries=40)
    # -P keeps this folder off the path, where this file would hide the library.
    command = [sys.executable, "-P", str(Path(__file__).with_name("apprise_process.py"))]
    job = msgspec.json.encode({"url": url, "timeout": timeout, "notification": notification})
    try:
        process = subprocess.run(command, input=job, capture_output=True, timeout=timeout + STARTUP_SECONDS)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    match process.stdout.split()[-1:]:
        case [b"sent"]:
            return
        case [b"invalid"]:
            raise SendError("Apprise does not accept the URL, or lacks a library that its service needs.")
        case [status] if status.isdigit():
            raise status_error(int(status))
    raise SendError("Apprise could not reach the service, or the service did not take the message.")


def _notification(view: View) -> dict[str, str]:
    return {"title": view.title, "body": body_text(view) or view.title, "notify_type": _TYPES[view.tone]}
