"""Writes docs/tables.md from sql/."""

from collections.abc import Iterator
from itertools import groupby

from dq_platform.catalog.catalog import Catalog, load_catalog
from dq_platform.catalog.table import Table

_INTRODUCTION = """\
# Tables

`make docs` generates this page from `sql/`. Unknown is NULL, ids are text and times are UTC. Each table is a Delta
table of the same name in the lake."""
_FIRST_GROUPS = ["audit", "quality", "alerts", "adf", "databricks"]


def table_reference(catalog: Catalog) -> str:
    def rank(table: Table) -> tuple[int, str]:
        return [*_FIRST_GROUPS, table.group].index(table.group), table.group

    groups = {group: list(tables) for (_, group), tables in groupby(sorted(catalog.values(), key=rank), rank)}
    contents = [
        f"| {group} | {', '.join(f'[{t.name}](#{t.name})' for t in tables)} |" for group, tables in groups.items()
    ]
    parts = [_INTRODUCTION, "\n".join(["| Folder | Tables |", "|---|---|", *contents])]
    parts += [part for tables in groups.values() for table in tables for part in _section(table, catalog)]
    return "\n\n".join(parts) + "\n"


def _section(table: Table, catalog: Catalog) -> Iterator[str]:
    yield f"## {table.name}"
    yield table.description
    facts = {
        "Grain": table.grain,
        "Key": ", ".join(table.key),
        "Reads": ", ".join(table.inputs) if table.is_derived else "",
        "Checks": ", ".join(check.name for check in catalog.checks if check.checked_table == table.name),
    }
    yield "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)
    columns = [f"| `{column.name}` | `{column.type}` | {column.description} |" for column in table.columns]
    yield "\n".join(["| Column | Type | Meaning |", "|---|---|---|", *columns])


if __name__ == "__main__":
    print(table_reference(load_catalog()), end="")
