import msgspec
import pyarrow.parquet

from dq_platform.catalog.dialect import to_databricks
from dq_platform.catalog.functions import inline_functions
from dq_platform.catalog.parsing import parse_query
from dq_platform.publish.lineage.snapshot import INPUTS, latest_results
from dq_platform_tests.support import adf
from dq_platform_tests.support.lakeflow import Update, measured


def test_the_estates_checks_are_on_spark_what_they_are_on_duckdb(spark, estate, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("views")
    estate.add(adf.pipeline("r1", name="master"), adf.pipeline("r2", "Failed", parent="r1"))
    estate.add(adf.activity("a1", "r2", "Failed", error="No such table"), adf.pipeline("r3", name="fine"))
    estate.add(measured(1, 10), Update("u2", at=200).define().fail())
    estate.refresh(*INPUTS)

    with estate.warehouse() as warehouse:
        on_duckdb = sorted(map(msgspec.json.encode, latest_results(warehouse)))
        for name in INPUTS:
            pyarrow.parquet.write_table(warehouse.query(f"SELECT * FROM {name}"), folder / name)
            spark.read.parquet(str(folder / name)).createOrReplaceTempView(name)

        def on_spark(sql, **parameters):
            return spark.sql(to_databricks(inline_functions(parse_query(sql))), parameters).toArrow()

        monkeypatch.setattr(warehouse, "query", on_spark)

        assert any(b"No such table" in report for report in on_duckdb)
        assert sorted(map(msgspec.json.encode, latest_results(warehouse))) == on_duckdb
