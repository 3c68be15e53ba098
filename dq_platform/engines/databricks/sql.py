"""The statements of the databricks engine. Each write gives the same table when it runs twice."""

from collections.abc import Iterable, Mapping

from sqlglot import exp

from dq_platform.catalog.catalog import Catalog
from dq_platform.catalog.dialect import to_databricks
from dq_platform.catalog.header import Column
from dq_platform.catalog.parsing import Query, tables_in, tree_of
from dq_platform.catalog.scopes import Stale, changes_of
from dq_platform.catalog.table import LOAD_ID, Table
from dq_platform.settings.parameters import Parameters
from dq_platform.settings.places import DatabricksLake

# Changes are how a derived table learns which of its scopes are stale.
_PROPERTIES = "TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')"


def literal(text: str) -> str:
    """For the few places that take no parameter, such as comments and paths."""
    return exp.Literal.string(text).sql("databricks")


def identifier(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


class DatabricksSql:
    def __init__(self, lake: DatabricksLake, catalog: Catalog) -> None:
        self._lake, self._catalog = lake, catalog

    def name(self, table_name: str) -> str:
        return identifier(self._lake.catalog, self._lake.schema_name, table_name)

    def select(self, query: Query, relations: Mapping[str, str] | None = None) -> str:
        """The query with our tables' full names, and with this SQL in place of each of the `relations`."""
        query = tree_of(query).copy()
        for reference in tables_in(query):
            name = reference.name.lower()
            if relations and name in relations:
                reference.set("this", exp.Var(this=relations[name]))
            elif name in self._catalog and not reference.db:
                reference.set("catalog", exp.to_identifier(self._lake.catalog, quoted=True))
                reference.set("db", exp.to_identifier(self._lake.schema_name, quoted=True))
        return to_databricks(query, pretty=True)

    def stale_scopes(self, stale: Stale) -> str:
        changes = {
            changes_of(name): f"table_changes({literal(self.name(name))}, {int(since.partition(':')[2]) + 1})"
            for name, since in stale.since.items()
        }
        return self.select(stale.query, changes)

    def create_volume(self) -> str:
        return f"CREATE VOLUME IF NOT EXISTS {self.name(self._lake.volume)}"

    def create(self, table: Table) -> str:
        verb = "CREATE OR REPLACE TABLE" if table.is_derived else "CREATE TABLE IF NOT EXISTS"
        comment = f"COMMENT {literal(table.description)}"
        return (
            f"{verb} {self.name(table.name)} (\n{_definitions(table.columns)}\n)\nUSING DELTA\n{comment}\n{_PROPERTIES}"
        )

    def create_from(self, table: Table, select: str) -> list[str]:
        """A table that is created from a query takes no list of columns, so the comments follow."""
        head = f"CREATE OR REPLACE TABLE {self.name(table.name)} USING DELTA COMMENT {literal(table.description)}"
        return [f"{head} {_PROPERTIES} AS {as_declared(table, select)}", self.comment(table, table.columns)]

    def create_view(self, table: Table, query: Query, parameters: Parameters) -> str:
        """A view takes no parameters, so their values are written into it."""
        select = self.select(exp.replace_placeholders(tree_of(query), **parameters))  # type: ignore[arg-type]
        columns = ",\n".join(f"  `{column.name}` COMMENT {literal(column.description)}" for column in table.columns)
        return (
            f"CREATE OR REPLACE VIEW {self.name(table.name)} (\n{columns}\n)\n"
            f"COMMENT {literal(table.description)} AS\n{as_declared(table, select)}"
        )

    def add_columns(self, table: Table, columns: Iterable[Column]) -> str:
        return f"ALTER TABLE {self.name(table.name)} ADD COLUMNS (\n{_definitions(columns)}\n)"

    def comment(self, table: Table, columns: Iterable[Column]) -> str:
        comments = ", ".join(f"`{column.name}` COMMENT {literal(column.description)}" for column in columns)
        return f"ALTER TABLE {self.name(table.name)} ALTER COLUMN {comments}"

    def describe(self, table: Table) -> str:
        return f"COMMENT ON TABLE {self.name(table.name)} IS {literal(table.description)}"

    def insert(self, table: Table, select: str, *, skip_stored: bool, since: str | None) -> str:
        """Adds the rows that are not there yet. `since` is SQL for their earliest time, and spares older files."""
        compared = [column for column in table.columns if not (skip_stored and column.name == LOAD_ID)]
        recent = f" AND stored.`{table.time_column}` >= {since}" if since else ""
        return (
            f"MERGE INTO {self.name(table.name)} AS stored\n"
            f"USING ({as_declared(table, select)}) AS fresh\n"
            f"ON {_same(compared)}{recent}\n"
            "WHEN NOT MATCHED THEN INSERT *"
        )

    def replace(self, table: Table, select: str, in_scope: str = "true") -> str:
        """Touches only the rows that differ. One that is stored too often or too seldom is written anew."""
        names = ", ".join(f"`{column.name}`" for column in table.columns)
        values = ", ".join(f"fresh.`{column.name}`" for column in table.columns)
        return (
            f"MERGE INTO {self.name(table.name)} AS stored\n"
            f"USING (\nSELECT {names},\n"
            "  explode(concat(\n"
            "    array_repeat(false, CAST(_fresh AS INT)), array_repeat(true, CAST(sign(_stored) AS INT))\n"
            "  )) AS _remove\n"
            f"FROM (\nSELECT {names}, count_if(_is_fresh) AS _fresh, count_if(NOT _is_fresh) AS _stored\n"
            f"FROM (\nSELECT {_casts(table)}, true AS _is_fresh FROM (\n{select}\n) WHERE {in_scope}\n"
            f"UNION ALL\nSELECT {names}, false FROM {self.name(table.name)} WHERE {in_scope}\n)\n"
            f"GROUP BY {names}\n)\nWHERE _fresh <> _stored\n) AS fresh\n"
            f"ON fresh._remove AND {_same(table.columns)}\n"
            "WHEN MATCHED THEN DELETE\n"
            f"WHEN NOT MATCHED AND NOT fresh._remove THEN INSERT ({names}) VALUES ({values})"
        )

    def stage(self, table: Table, select: str) -> tuple[str, str]:
        """For a query that MERGE does not take: a statement that stores its result, and a query for that."""
        staging, comment = (
            self.name(staging_name(table)),
            literal(f"Work in progress for {table.name}. It can be dropped."),
        )
        # Without LIMIT ALL, recursion stops with an error at a million rows.
        create = f"CREATE OR REPLACE TABLE {staging} USING DELTA COMMENT {comment} AS\n{select}\nLIMIT ALL"
        return create, f"SELECT * FROM {staging}"

    def purge(self, table: Table) -> list[str]:
        """A warehouse refuses a VACUUM below the table's own retention, so that is lowered for a moment."""
        name, retention = self.name(table.name), "'delta.deletedFileRetentionDuration'"
        return [
            # With deletion vectors, a deleted row stays in a file that is still in use.
            f"REORG TABLE {name} APPLY (PURGE)",
            f"ALTER TABLE {name} SET TBLPROPERTIES ({retention} = 'interval 0 hours')",
            f"VACUUM {name}",
            f"ALTER TABLE {name} UNSET TBLPROPERTIES IF EXISTS ({retention})",
        ]

    def drop_staging(self, table: Table) -> str:
        return self.drop(staging_name(table))

    def drop(self, name: str) -> str:
        return f"DROP TABLE IF EXISTS {self.name(name)}"


def staging_name(table: Table) -> str:
    return f"_staging_{table.name}"


def as_declared(table: Table, select: str) -> str:
    return f"SELECT {_casts(table)} FROM (\n{select}\n)"


def is_recursive(query: exp.Query) -> bool:
    return any(clause.recursive for clause in query.find_all(exp.With))


def _definitions(columns: Iterable[Column]) -> str:
    return ",\n".join(f"  `{column.name}` {column.type} COMMENT {literal(column.description)}" for column in columns)


def _casts(table: Table) -> str:
    return ", ".join(f"CAST(`{column.name}` AS {column.type}) AS `{column.name}`" for column in table.columns)


def _same(columns: Iterable[Column]) -> str:
    return " AND ".join(f"stored.`{column.name}` <=> fresh.`{column.name}`" for column in columns)
