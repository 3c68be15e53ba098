"""The ledger of messages, dq_notifications."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dq_platform.engines.warehouse import Warehouse

LEDGER = "dq_notifications"


@dataclass(frozen=True, kw_only=True)
class Notification:
    notification_id: str
    created_at: datetime
    route: str
    event: str
    title: str
    status: str = "Pending"
    attempts: int = 0
    last_error: str | None = None
    next_attempt_at: datetime | None
    sent_at: datetime | None = None
    notices: list[str]
    kinds: list[str]
    payload: str
    is_bulk: bool | None = None


def unsent(warehouse: Warehouse) -> list[Notification]:
    rows = warehouse.rows(
        f"SELECT * FROM {LEDGER} WHERE next_attempt_at IS NOT NULL ORDER BY created_at, notification_id"
    )
    return [Notification(**row) for row in rows]


def routes(warehouse: Warehouse) -> set[str]:
    """Those for which a message was ever composed."""
    return {row["route"] for row in warehouse.rows(f"SELECT DISTINCT route FROM {LEDGER} WHERE status <> 'Cancelled'")}


def store(warehouse: Warehouse, notifications: list[Notification]) -> None:
    warehouse.upsert(LEDGER, [vars(notification) for notification in notifications])
