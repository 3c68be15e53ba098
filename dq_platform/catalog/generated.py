"""The SQL that no one writes by hand: the union of all kinds of finding, and the checks that a header implies."""

from dq_platform.catalog.table import Table

KEY_CHECK, REBUILD_CHECK = "key_is_unique", "equals_a_rebuild"


def part_of(declared: Table, kind: Table) -> Table:
    """A kind in the columns of the table that gathers all kinds. Its scopes there begin with its name and a slash."""
    # A stored kind is cheap to follow by any column.
    scope = kind.scope if kind.is_view else "subject_id"
    values = {column.name: column.name for column in kind.columns}
    values["kind"] = f"'{kind.name}'"
    values[declared.scope] = f"concat_ws('/', '{kind.name}', {scope or repr('')})"
    columns = ", ".join(f"CAST({values.get(c.name, 'NULL')} AS {c.type}) AS {c.name}" for c in declared.columns)
    header = f"-- scope: {scope}\n-- follows: {kind.name}.{scope}\n" if scope else ""
    return Table(kind.name, declared.group, f"{header}SELECT {columns} FROM {kind.name}")


def gathered(declared: Table, parts: list[Table]) -> Table:
    table = Table(declared.name, declared.group, declared.text)
    table.inputs = tuple(part.name for part in parts)
    table.statement = "\nUNION ALL\n".join(part.body for part in parts)
    return table


def key_check(table: Table) -> Table:
    key = ", ".join(table.key)
    return _check(
        KEY_CHECK,
        f"SELECT {key}, count(*) AS copies FROM {table.name} GROUP BY {key} HAVING count(*) > 1",
        description=f"No two rows have the same {key}.",
        checks=table.name,
        runs="daily",
    )


def rebuild_check(table: Table) -> Table:
    """Selects the scopes in which the stored rows differ from those that the whole query gives now."""
    # A sum of doubles depends on the order of its terms in its last digits.
    types = {column.name: "FLOAT" if column.type == "DOUBLE" else column.type for column in table.columns}
    row = ", ".join(f"CAST(`{name}` AS {type_}) AS `{name}`" for name, type_ in types.items())
    names = ", ".join(f"`{column.name}`" for column in table.columns)
    return _check(
        REBUILD_CHECK,
        f"""SELECT DISTINCT '{table.name} differed from a rebuild where {table.scope} is '
              || coalesce(CAST(`{table.scope}` AS STRING), 'NULL') || '. Check its scope and follows.' AS message
            FROM (
              SELECT {row}, 1 AS _sign FROM {table.name}
              UNION ALL
              SELECT {row}, -1 FROM (\n{table.statement}\n) AS rebuilt
            ) AS both_ways
            GROUP BY {names} HAVING sum(_sign) <> 0""",
        description="Updating it scope by scope has given the rows that a rebuild gives.",
        checks=table.name,
        runs="upkeep",
    )


def _check(name: str, query: str, **header: str) -> Table:
    return Table(name, "checks", "".join(f"-- {field}: {value}\n" for field, value in header.items()) + query)
