"""Loads sql/: all its tables and checks, and how they depend on each other."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from graphlib import TopologicalSorter

from dq_platform.catalog.functions import SQL_FOLDER
from dq_platform.catalog.header import Column
from dq_platform.catalog.table import Table, shared_columns
from dq_platform.settings import Settings
from dq_platform.settings.parameters import sql_parameters

# The one kind of finding that comes from incidents, and so cannot open any.
SLA_KIND = "sla_breached"
CLOCK = "alert_clock"


class Catalog(Mapping[str, Table]):
    """The tables by name, and the checks on them."""

    def __init__(self, files: list[Table]) -> None:
        self.files = files
        self._tables = {file.name: file for file in files if not file.checked_table}
        self.kinds = [file for file in files if file.finding]
        self._tables["dq_findings"] = _with_all_kinds(self._tables["dq_findings"], self.kinds)
        self.checks = [_with_kind_names(file, self.kinds) for file in files if file.checked_table]
        self.checks += [_key_check(table) for table in self._tables.values() if table.key and table.is_derived]

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def in_order(self) -> list[Table]:
        """Each table after those that it reads."""
        order = TopologicalSorter({name: table.inputs for name, table in self.items()}).static_order()
        return [self[name] for name in order]

    def needed_for(self, names: Iterable[str], *, through_state: bool = True) -> list[Table]:
        """These tables and all that they read, in order. `through_state` adds what state tables are written with."""
        needed, tables = set(names), self.in_order()
        for table in reversed(tables):
            if table.name in needed and (through_state or not table.is_state):
                needed.update(table.inputs)
        return [table for table in tables if table.name in needed]

    def downstream_of(self, name: str) -> list[Table]:
        reached = {name}
        for table in self.in_order():
            if reached.intersection(table.inputs):
                reached.add(table.name)
        return [table for table in self.in_order() if table.name in reached - {name}]


def load_catalog(settings: Settings | None = None) -> Catalog:
    """With settings, the user's own files too."""
    if not (settings and settings.custom_sql):
        return _built_in()
    from dq_platform.catalog.user_sql import with_user_sql

    return with_user_sql(_built_in(), settings.custom_sql, sql_parameters(settings))


@cache
def _built_in() -> Catalog:
    paths = sorted(path for path in SQL_FOLDER.glob("*/*.sql") if path.parent.name != "functions")
    return Catalog([Table(path.stem, path.parent.name, path.read_text("utf-8")) for path in paths])


@cache
def finding_columns() -> tuple[Column, ...]:
    """What a kind of finding can give: the columns that dq_findings reads."""
    names = re.findall(r"found\.(?!kind\b)(\w+)", (SQL_FOLDER / "alerts/dq_findings.sql").read_text("utf-8"))
    return tuple(shared_columns()[name] for name in dict.fromkeys(names))


def _with_all_kinds(findings: Table, kinds: list[Table]) -> Table:
    """Writes `all_kinds` out as a union, with NULL for each column that a kind does not give."""
    kinds = [kind for kind in kinds if kind.name != SLA_KIND]

    def select(kind: Table) -> str:
        given = {column.name for column in kind.columns}
        values = (f"CAST({c.name if c.name in given else 'NULL'} AS {c.type}) AS {c.name}" for c in finding_columns())
        return f"  SELECT '{kind.name}' AS kind, {', '.join(values)} FROM {kind.name}"

    union = "\n  UNION ALL\n".join(map(select, kinds))
    text = findings.text.replace("all_kinds.subject_id", ", ".join(f"{kind.name}.subject_id" for kind in kinds))
    return Table(findings.name, findings.group, text.replace("FROM all_kinds", f"FROM (\n{union}\n)"))


def _with_kind_names(check: Table, kinds: list[Table]) -> Table:
    if check.name != "alert_settings_match_something":
        return check
    names = ", ".join(f"'{kind.name}'" for kind in kinds)
    return Table(check.name, check.group, check.text.replace("explode(kind_names)", f"explode(array({names}))"))


def _key_check(table: Table) -> Table:
    # Two rows with one key share its first column, so only the values of that column that changed are looked at.
    key = ", ".join(table.key)
    header = {
        "description": f"No two rows have the same {key}.",
        "checks": table.name,
        "scope": table.key[0],
        "follows": f"{table.name}.{table.key[0]}",
    }
    query = f"SELECT {key}, count(*) AS copies FROM {table.name} GROUP BY {key} HAVING count(*) > 1"
    return Table("key_is_unique", "checks", "".join(f"-- {name}: {value}\n" for name, value in header.items()) + query)
