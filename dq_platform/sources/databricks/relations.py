"""The tables of a workspace that are read, and the SQL that presents their rows to sql/raw/ as `records`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from sqlglot import exp

from dq_platform.catalog.parsing import tables_in
from dq_platform.engines.databricks.sql import identifier
from dq_platform.settings.parameters import Parameters

# By default, to_json and a statement's result both stop at milliseconds.
TIME_FORMAT = "yyyy-MM-dd HH:mm:ss.SSSSSSXXX"

# Each column's name and type.
Columns = Mapping[str, str]


@dataclass(frozen=True)
class Window:
    start: datetime
    # The last window is open, so that no clock has to agree with the workspace's.
    end: datetime | None = None


@dataclass(frozen=True)
class Relation:
    name: str
    sql: str
    # A row is in a window if one of these columns is. Without any, it is in every window.
    times: tuple[str, ...] = ()
    # None where the workspace must be asked.
    columns: Columns | None = None
    condition: str = "true"
    parameters: Parameters = field(default_factory=dict)

    @classmethod
    def table(cls, name: str, times: tuple[str, ...] = (), columns: Columns | None = None) -> Self:
        return cls(name, identifier(*name_parts(name)), times, columns)

    def records(self, columns: Columns, wanted: list[str], window: Window) -> tuple[str, Parameters]:
        """A table's rows have no number, so `position` is the row's time in microseconds."""
        values = ", ".join(f"'{name}', {_value(name, columns[name])}" for name in wanted if name in columns)
        position = f"coalesce(unix_micros(CAST(`{self.times[0]}` AS TIMESTAMP)), 0)" if self.times else "0"
        is_within = " OR ".join(_within(window, name, columns.get(name, "")) for name in self.times) or "true"
        if self.times and not window.end:
            is_within += f" OR `{self.times[0]}` IS NULL"
        select = (
            f"SELECT :relation AS file, {position} AS position,\n"
            f"  to_json(named_struct({values}), map('timestampFormat', '{TIME_FORMAT}')) AS record\n"
            f"FROM {self.sql}\nWHERE ({is_within}) AND {self.condition}"
        )
        bounds = {"window_start": window.start, "window_end": window.end or window.start}
        return select, {"relation": self.name, **bounds, **self.parameters}


def name_parts(name: str) -> list[str]:
    """A part may be in backticks, as in SQL."""
    return [quoted.replace("``", "`") or bare for quoted, bare in re.findall(r"`((?:[^`]|``)+)`|([^.]+)", name)]


def with_relation(query: exp.Query, name: str, select: str) -> exp.Query:
    query = query.copy()
    for reference in tables_in(query):
        if reference.name == name:
            reference.set("this", exp.Var(this=f"(\n{select}\n)"))
    return query


def _value(name: str, type_: str) -> str:
    if type_.upper().startswith("DECIMAL"):
        # As a JSON number, it could pass through a double.
        return f"CAST(`{name}` AS STRING)"
    return f"to_json(`{name}`)" if type_.upper() == "VARIANT" else f"`{name}`"


def _within(window: Window, name: str, type_: str) -> str:
    bound = "CAST({} AS DATE)" if type_.upper() == "DATE" else "{}"
    before_end = f" AND `{name}` < {bound.format(':window_end')}" if window.end else ""
    return f"`{name}` >= {bound.format(':window_start')}{before_end}"
