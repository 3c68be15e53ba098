import pyarrow.parquet

from dq_platform.catalog.dialect import to_databricks
from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.parsing import parse_query
from dq_platform.publish.cockpit.content import Bounds, collect
from dq_platform.publish.cockpit.queries import input_tables
from dq_platform_tests.publish.cockpit.lakes import rows_of


def comparable(content):
    def rounded(row):
        return {name: f"{value:.9g}" if isinstance(value, float) else value for name, value in row.items()}

    return {f"{name}: {rounded(row)}" for name in content["tables"] for row in rows_of(content, name)}


def test_the_cockpits_queries_give_on_spark_what_they_give_on_duckdb(spark, demo_estate, tmp_path, monkeypatch):
    # So few points that old results are summed by week.
    bounds = Bounds(rule_days=700)
    with demo_estate.warehouse() as warehouse:
        on_duckdb = collect(warehouse, demo_estate.now, bounds)
        for name in input_tables():
            pyarrow.parquet.write_table(warehouse.query(f"SELECT * FROM {name}"), tmp_path / name)
            spark.read.parquet(str(tmp_path / name)).createOrReplaceTempView(name)

        def on_spark(sql, **parameters):
            query = to_databricks(inline_functions(parse_query(sql)))
            return spark.sql(query, {"time_zone": "UTC", **parameters}).toArrow()

        monkeypatch.setattr(warehouse, "query", on_spark)

        assert comparable(collect(warehouse, demo_estate.now, bounds)) ^ comparable(on_duckdb) == set()
