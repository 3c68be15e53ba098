"""Answers whether some tables can be trusted now."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

from dq_platform.errors import UntrustedTableError, UserError
from dq_platform.formats.rendering import printable
from dq_platform.publish.status.document import TableStatus, Verdict, read
from dq_platform.settings import Settings

WORST_FIRST = get_args(Verdict)
MOST_NAMED = 10


@dataclass(frozen=True)
class Status:
    """It is true if the tables can be used."""

    # The worst first.
    tables: list[TableStatus]
    strict: bool = False

    @property
    def verdict(self) -> Verdict:
        return self.tables[0].verdict if self.tables else "Good"

    @property
    def reason(self) -> str:
        return self.tables[0].reason if self.tables else "Every table is Good."

    @property
    def is_trusted(self) -> bool:
        return self.verdict == "Good" or (self.verdict == "Warning" and not self.strict)

    def __bool__(self) -> bool:
        return self.is_trusted

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        lines = [printable(_sentence(table)) for table in self.tables[:MOST_NAMED]]
        others = len(self.tables) - len(lines)
        return [*lines, f"And {others:,} more."] if others else lines or [self.reason]

    def require(self) -> None:
        if not self.is_trusted:
            raise UntrustedTableError(str(self))


def status_of(tables: Iterable[TableStatus], strict: bool = False) -> Status:
    return Status(sorted(tables, key=lambda table: WORST_FIRST.index(table.verdict)), strict)


def ask(settings: Settings, names: Sequence[str], environment: str | None = None, strict: bool = False) -> Status:
    """With no names, it is about all tables, and lists those that are not Good."""
    require_texts(names)
    document = read(settings.warehouse)
    doubt = document.doubt(settings.zone)
    tables = [t for t in document.tables if environment is None or (t.environment or "").lower() == environment.lower()]
    where = "" if environment is None else f" in the environment {environment}"

    def unknown(name: str | None, what: str) -> list[TableStatus]:
        reason = doubt or f"dq_platform knows no {what}{where}."
        return [TableStatus(table_name=name, environment=environment, verdict="Unknown", reason=reason)]

    if not names:
        found = [table.doubted(doubt) for table in tables] or unknown(None, "table")
        return status_of((table for table in found if table.verdict != "Good"), strict)
    # Names are looked up by their last part, so that many of them cost no more than one.
    by_last_part: dict[str, list[TableStatus]] = {}
    for table in tables:
        by_last_part.setdefault(_last_part(table.table_name), []).append(table)
    found = []
    for name in names:
        alike = by_last_part.get(_last_part(name), [])
        matches = [table for table in alike if f".{table.table_name}".lower().endswith(f".{name}".lower())]
        found += [table.doubted(doubt) for table in matches] or unknown(name, "table of this name")
    return status_of(dict.fromkeys(found), strict)


def require_texts(names: Sequence[object]) -> None:
    for name in names:
        if not isinstance(name, str):
            raise UserError(f"Give each table's name as a text of its own, unlike {name!r}.")


def _last_part(name: str | None) -> str:
    return (name or "").rpartition(".")[2].lower()


def _sentence(table: TableStatus) -> str:
    name = table.table_name or "The status"
    return f"{name}{f' in {table.environment}' if table.environment else ''} is {table.verdict}: {table.reason}"
