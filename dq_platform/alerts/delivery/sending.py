"""Sends what is due. Each message is stored before it is sent, and its outcome straight after."""

import threading
from collections import defaultdict
from collections.abc import Callable, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import msgspec

from dq_platform.alerts import channels
from dq_platform.alerts.channels.message import Message
from dq_platform.alerts.delivery import ledger
from dq_platform.alerts.delivery.ledger import Notification
from dq_platform.alerts.delivery.outbox import Outbox
from dq_platform.alerts.incidents.incident import record
from dq_platform.engines.warehouse import Warehouse
from dq_platform.settings.alerts import LOG_ROUTE

FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(minutes=30)


def as_text(notification: Notification) -> str:
    return channels.as_text(msgspec.json.decode(notification.payload, type=Message))


def deliver(
    warehouse: Warehouse, log: Callable[[str], None], *, kinds: Set[str] | None = None, now: datetime | None = None
) -> list[Notification]:
    """Sends the due messages of these kinds, or of all, under the incidents' lock. Returns each with its outcome."""
    first = _Round(warehouse, log, now)
    outcomes = first.run(kinds)
    # Newer messages may have waited behind one that was left over.
    if any(outcome.status != "Failed" and outcome.notification_id in first.retried for outcome in outcomes):
        outcomes += _Round(warehouse, log, now).run(kinds)
    record(warehouse, Outbox(warehouse).trail_entries(now or datetime.now(UTC)))
    return outcomes


class _Round:
    def __init__(self, warehouse: Warehouse, log: Callable[[str], None], now: datetime | None) -> None:
        self._warehouse, self._log, self._alerts = warehouse, log, warehouse.settings.alerts
        self._now: Callable[[], datetime] = lambda: now or datetime.now(UTC)
        self._recording = threading.Lock()
        self.retried: set[str] = set()

    def run(self, kinds: Set[str] | None) -> list[Notification]:
        outbox, now = Outbox(self._warehouse), self._now()
        retries, new = outbox.retries(kinds, now), outbox.new_messages(kinds, now)
        ledger.store(self._warehouse, new)
        self.retried = {notification.notification_id for notification in retries}
        by_route = defaultdict(list)
        # The least tried goes first, so that a message which breaks its receiver does not block the route.
        for notification in sorted(retries + new, key=lambda notification: notification.attempts):
            by_route[notification.route].append(notification)
        # A thread for each route, so that one that hangs holds up no other.
        with ThreadPoolExecutor(max(1, len(by_route))) as threads:
            return [outcome for outcomes in threads.map(self._send_all, by_route.values()) for outcome in outcomes]

    def _send_all(self, notifications: list[Notification]) -> list[Notification]:
        outcomes: list[Notification] = []
        for index, notification in enumerate(notifications):
            try:
                tried = [self._send(notification)]
            except channels.SendError as error:
                failed = self._postponed(notification, error)
                untried = notifications[index + 1 :] if error.is_outage else []
                tried = [failed, *(_waiting_with(failed, other) for other in untried)]
            with self._recording:
                ledger.store(self._warehouse, tried)
            if len(outcomes := outcomes + tried) == len(notifications):
                break
        return outcomes

    def _send(self, notification: Notification) -> Notification:
        if route := next((route for route in self._alerts.routes if route.name == notification.route), None):
            channels.send(route, msgspec.json.decode(notification.payload, type=Message), self._alerts.timeout_seconds)
        elif notification.route == LOG_ROUTE:
            self._log(as_text(notification))
        else:
            return replace(notification, status="Cancelled", next_attempt_at=None)
        attempts = notification.attempts + 1
        return replace(notification, status="Sent", attempts=attempts, sent_at=self._now(), next_attempt_at=None)

    def _postponed(self, notification: Notification, error: channels.SendError) -> Notification:
        backoff = FIRST_RETRY * 2 ** min(notification.attempts, 10)
        wait = max(min(backoff, LONGEST_RETRY), timedelta(seconds=min(error.retry_after or 0, 86_400)))
        return replace(
            notification,
            status="Failed",
            attempts=notification.attempts + 1,
            last_error=str(error),
            next_attempt_at=self._now() + wait,
        )


def _waiting_with(failed: Notification, other: Notification) -> Notification:
    return replace(other, status="Failed", last_error=failed.last_error, next_attempt_at=failed.next_attempt_at)
