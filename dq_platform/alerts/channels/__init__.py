"""Sends a message through one route, once. Retries and records are the caller's."""

import os
from collections.abc import Callable
from importlib import import_module

from dq_platform.alerts.channels.errors import SendError, safe_error
from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.channels.view import as_text
from dq_platform.settings.alerts import Route

__all__ = ["SendError", "as_text", "ping", "send"]


def send(route: Route, message: Message, timeout: float) -> None:
    """Raises only `SendError`. Each channel is the module of its name, loaded on first use."""
    channel = import_module(f"{__name__}.{route.channel}")
    _with_secret(route.secret_env, lambda secret: channel.send(secret, route, message, timeout))


def ping(variable: str, timeout: float) -> None:
    """GETs the heartbeat URL in this environment variable. Raises only `SendError`."""
    from dq_platform.alerts.channels import web

    _with_secret(variable, lambda url: web.get(url, timeout))


def _with_secret(variable: str, use: Callable[[str], None]) -> None:
    if not (secret := os.environ.get(variable, "").strip()):
        raise SendError(f"The environment variable {variable} is not set.")
    try:
        return use(secret)
    except Exception as error:
        failure = safe_error(error)
    # Raised out here so that it has no context: the original may quote the secret.
    raise failure
