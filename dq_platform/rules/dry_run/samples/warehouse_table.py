"""A table in Unity Catalog. Its SQL warehouse evaluates the predicates, and only counts come back."""

from collections.abc import Sequence

from dq_platform.connections.databricks import WorkspaceError
from dq_platform.connections.statements import Statements
from dq_platform.errors import SourceError
from dq_platform.rules.predicate import Predicate, Refused
from dq_platform.rules.quoting import table_name
from dq_platform.settings import Settings


class WarehouseSample:
    notes: Sequence[str] = ()

    def __init__(self, settings: Settings, name: str) -> None:
        places = [settings.warehouse, *settings.sources.event_logs, *settings.sources.system_tables]
        workspaces = [each for place in places if (each := getattr(place, "workspace", None)) and each.warehouse_id]
        if not workspaces:
            raise SourceError(f"{name} is not a file, and the settings name no SQL warehouse to look in.")
        self._statements, self._table = Statements(workspaces[0]), table_name(name)
        # A missing table or grant is the source's fault, and not each rule's.
        self._statements.run(f"SELECT 1 FROM {self._table} LIMIT 0")

    def holds(self, predicate: Predicate) -> str:
        if unknown := predicate.unknown_functions:
            raise Refused(f"{unknown[0]}() is not known to be built in, so it might read more than the row.")
        return f"({predicate.holds})"

    def count(self, conditions: Sequence[str]) -> list[int]:
        counts = ", ".join(f"count_if({condition}) AS c{index}" for index, condition in enumerate(conditions))
        try:
            [row] = self._statements.run(f"SELECT {counts} FROM {self._table}").rows()
        except WorkspaceError as error:
            # The message may quote a row.
            raise Refused(f"The warehouse stops it with {error.code}.") from None
        return [int(count or 0) for count in row.values()]

    def close(self) -> None:
        pass
