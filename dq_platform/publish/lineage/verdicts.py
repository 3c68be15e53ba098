"""The verdict on an asset of the estate, which stands for one table or for many."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple, Self

from dq_platform.errors import UserError
from dq_platform.publish.lineage.model import FOLDED, Asset
from dq_platform.publish.status.answer import Status, status_of
from dq_platform.publish.status.document import TableStatus, Verdict, read
from dq_platform.settings import Settings


class AssetVerdict(NamedTuple):
    verdict: Verdict
    lines: list[str]


class Verdicts:
    def __init__(
        self, statuses: Iterable[TableStatus], doubt: str | None = None, valid_until: datetime | None = None
    ) -> None:
        """With a `doubt`, every table is Unknown for that reason."""
        self._statuses, self.doubt = {status.identity: status for status in statuses}, doubt
        self.valid_until = valid_until

    @classmethod
    def as_of_now(cls, settings: Settings) -> Self:
        try:
            document = read(settings.warehouse)
        except UserError as error:
            return cls([], str(error))
        return cls(document.tables, document.doubt(settings.zone), document.valid_until)

    def of(self, asset: Asset) -> AssetVerdict:
        """The worst of its tables decides."""
        status = status_of(self._status(*identity) for identity in asset.tables)
        if asset.kind != FOLDED:
            return AssetVerdict(status.verdict, status.lines())
        counts = Counter(table.verdict for table in status.tables)
        summary = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items()) + "."
        others = Status([table for table in status.tables if table.verdict != "Good"])
        return AssetVerdict(status.verdict, [summary, *(others.lines() if others.tables else [])])

    def _status(self, name: str, environment: str | None) -> TableStatus:
        if status := self._statuses.get((name, environment)):
            return status.doubted(self.doubt)
        reason = self.doubt or "dq_platform no longer knows this table."
        return TableStatus(table_name=name, environment=environment, verdict="Unknown", reason=reason)
