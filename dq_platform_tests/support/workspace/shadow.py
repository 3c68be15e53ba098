"""Holds Spark to each table that a test builds, without the cost of Delta's commits.

Whenever the embedded engine has built a table or a test reads a view, the databricks engine's SELECT for it runs on
Spark, over the same inputs, and must give the same rows in every column. So what a test asserts is true of both.

Spark takes seconds for each. Unless `--all-on-spark` is given, a result is compared only if it shows something that no
earlier one of its table did, such as a first NULL in some column or another status.
"""

from functools import cache

from dq_platform.catalog import load_catalog
from dq_platform.catalog.parsing import parse_query
from dq_platform.connections.statements import as_parameter
from dq_platform.engines.databricks.sql import DatabricksSql, as_declared
from dq_platform.engines.embedded.engine import EmbeddedEngine
from dq_platform.settings.parameters import used_in
from dq_platform.settings.places import DatabricksLake
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.workspace.values import argument

# What Spark gave for a table, its parameters and its inputs. Many tests share their first steps.
_answers = {}
_traits_seen = set()


def shadow_with_spark(spark, monkeypatch, *, everything):
    replace, read_rows, catalog, viewed = EmbeddedEngine.replace, Estate.rows, load_catalog(), {}

    def compare(engine, table, parameters):
        def read(name):
            return engine.query(catalog.with_views(parse_query(f"SELECT * FROM {name}")), parameters)

        inputs = [source.name for source in catalog.stored_inputs(table)]
        stored = {name: read(name) for name in (table.name, *inputs)}
        if not any(map(len, stored.values())):
            return
        traits = _traits(table.name, stored[table.name])
        if not everything and traits <= _traits_seen:
            return
        _traits_seen.update(traits)
        rows = {name: _comparable(found) for name, found in stored.items()}
        key = repr((table.name, catalog.arguments(table, parameters), [rows[name] for name in inputs]))
        if key not in _answers:
            for name in inputs:
                if viewed.get(name) != rows[name]:
                    # PySpark fails on an empty table that has no chunk.
                    found = stored[name] if rows[name] else stored[name].schema.empty_table()
                    spark.createDataFrame(found, _schema(catalog[name])).createOrReplaceTempView(name)
                    viewed[name] = rows[name]
            select = _select(table)
            arguments = {name: argument(as_parameter(name, v)) for name, v in used_in(select, parameters).items()}
            _answers[key] = _comparable(spark.sql(select, arguments).toArrow())
        differing = sorted(set(_answers[key]) ^ set(rows[table.name]))
        assert _answers[key] == rows[table.name], "\n".join([f"{table.name} differs on Spark:", *differing[:4]])

    def replace_and_compare(engine, table, query, parameters, stale):
        replace(engine, table, query, parameters, stale)
        if table is not catalog.gathering:
            compare(engine, table, parameters)
            return
        # Spark takes long to plan all kinds at once.
        for found in engine.query(parse_query(f"SELECT DISTINCT kind FROM {table.name}"), {}).to_pylist():
            compare(engine, catalog[found["kind"]], parameters)

    def read_and_compare(estate, name, where="true"):
        rows = read_rows(estate, name, where)
        if catalog[name].is_view:
            with estate.warehouse() as warehouse:
                compare(warehouse.engine, catalog[name], warehouse.parameters)
        return rows

    monkeypatch.setattr(EmbeddedEngine, "replace", replace_and_compare)
    monkeypatch.setattr(Estate, "rows", read_and_compare)


@cache
def _select(table):
    catalog = load_catalog()
    sql = DatabricksSql(DatabricksLake.model_construct(catalog="main", schema_name="dq"), catalog)
    return as_declared(table, sql.select(catalog.query_of(table), {name: name for name in catalog}))


@cache
def _schema(table):
    from pyspark.sql.types import StructType

    return StructType.fromDDL(", ".join(f"`{column.name}` {column.type}" for column in table.columns))


def _traits(name, rows):
    def trait(column, value):
        is_category = isinstance(value, bool) or column.endswith(("status", "kind", "verdict", "symptom", "closed_as"))
        return name, column, value if is_category else value is None

    return {trait(column, value) for row in rows.to_pylist() for column, value in row.items()}


def _comparable(rows):
    return sorted(map(repr, rows.to_pylist()))
