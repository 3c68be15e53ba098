"""Writes docs/tables.md from sql/."""

from collections.abc import Iterator

from dq_platform.catalog import Catalog, load_catalog
from dq_platform.catalog.table import Table

_INTRODUCTION = """\
# Tables

`make docs` generates this page from `sql/`. Unknown is NULL, ids are text and times are UTC. Each table is a Delta
table of the same name in the lake, unless its entry says otherwise."""
_GROUPS = ["runs", "quality", "tables", "findings", "incidents", "bi", "sources"]


def table_reference(catalog: Catalog) -> str:
    listed = [table for table in catalog.values() if table.is_public or table.finding]
    groups = {group: [table for table in listed if table.group == group] for group in _GROUPS}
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
        "Storage": _storage(table),
        "Made from": ", ".join(other.name for other in catalog.public_inputs(table.inputs)),
        "Checks": ", ".join(check.name for check in catalog.checks if check.checked_table == table.name),
    }
    yield "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)
    columns = [f"| `{column.name}` | `{column.type}` | {column.description} |" for column in table.columns]
    yield "\n".join(["| Column | Type | Meaning |", "|---|---|---|", *columns])


def _storage(table: Table) -> str:
    if table.is_view:
        return "none; `dq-platform query` and your own SQL files compute it when they read it"
    return "a Delta table, or a view on the databricks engine" if table.may_be_view else ""


if __name__ == "__main__":
    print(table_reference(load_catalog()), end="")
