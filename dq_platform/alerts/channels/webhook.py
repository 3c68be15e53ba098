"""The message as it is, in JSON, for ticket systems."""

from dq_platform.alerts.channels import web
from dq_platform.alerts.channels.message import Message
from dq_platform.settings.alerts import Route


def send(url: str, route: Route, message: Message, timeout: float) -> None:
    web.post(url, message, timeout, {"Idempotency-Key": message.id})
