"""The copy of table_status that is kept with the lake, and the time until which it holds."""

import gzip
import zlib
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal, Self

import msgspec

from dq_platform.engines.documents import read_document
from dq_platform.settings.places import AzureLake, DatabricksLake, LocalLake

TABLE = "table_status"
NAME = f"{TABLE}.json.gz"
# One missed cycle is no cause for alarm.
OVERDUE_AFTER_CYCLES = 2.5

Verdict = Literal["Bad", "Unknown", "Warning", "Good"]


class TableStatus(msgspec.Struct, frozen=True, kw_only=True):
    """A row of table_status."""

    # None only where there is no table to speak of.
    table_name: str | None
    environment: str | None = None
    verdict: Verdict
    reason: str
    last_loaded_at: datetime | None = None
    next_expected_at: datetime | None = None
    incident_id: str | None = None
    owner_name: str | None = None
    data_product: str | None = None
    rows_loaded: int | None = None

    @property
    def identity(self) -> tuple[str, str | None]:
        return self.table_name or "", self.environment

    def doubted(self, doubt: str | None) -> Self:
        """Unknown for that reason, if there is one."""
        if not doubt:
            return self
        reason = doubt if self.verdict == "Good" else f"{doubt} Last known as {self.verdict}: {self.reason}"
        return msgspec.structs.replace(self, verdict="Unknown", reason=reason)


QUERY = f"SELECT {', '.join(TableStatus.__struct_fields__)} FROM {TABLE} ORDER BY table_name, environment"


class Document(msgspec.Struct):
    """Users' jobs read it too, so its fields keep their names."""

    # When the last full cycle judged the tables, and when the next is overdue. None before the first.
    checked_at: datetime | None = None
    valid_until: datetime | None = None
    tables: list[TableStatus] = []

    def stamp(self, now: datetime, cycle_minutes: int) -> None:
        self.checked_at = now.replace(microsecond=0)
        self.valid_until = self.checked_at + OVERDUE_AFTER_CYCLES * timedelta(minutes=cycle_minutes)

    def doubt(self, zone: tzinfo) -> str | None:
        """Why its verdicts do not hold now; None if they do."""
        if not (self.checked_at and self.valid_until):
            return "No full cycle of dq_platform has finished on this lake."
        if datetime.now(UTC) > self.valid_until:
            at = self.checked_at.astimezone(zone)
            return f"dq_platform is overdue: its last full cycle was at {at:%Y-%m-%d %H:%M %Z}."
        return None


def read(lake: LocalLake | AzureLake | DatabricksLake) -> Document:
    return decode(read_document(lake, NAME))


def decode(content: bytes | None) -> Document:
    """An absent or damaged one vouches for nothing, and the next cycle makes it again."""
    try:
        return msgspec.json.decode(gzip.decompress(content or b""), type=Document)
    except msgspec.DecodeError, gzip.BadGzipFile, zlib.error, EOFError:
        return Document()


def encode(document: Document) -> bytes:
    return gzip.compress(msgspec.json.encode(document), compresslevel=3, mtime=0)
