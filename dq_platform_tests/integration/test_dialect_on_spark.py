"""Each file of sql/, as it is written, gives on Apache Spark what it gives on DuckDB."""

import re
from datetime import UTC, datetime
from graphlib import TopologicalSorter

import pyarrow as pa
import pyarrow.parquet
import pytest

from dq_platform.alerts.incidents.actions import Action
from dq_platform.alerts.incidents.incident import current, record
from dq_platform.catalog import load_catalog
from dq_platform.catalog.dialect import to_databricks
from dq_platform.catalog.functions import function_texts
from dq_platform.catalog.table import LOAD_ID
from dq_platform.demo import create_demo
from dq_platform.sources.parser import Parser
from dq_platform.sources.tables import SYSTEM_TABLES
from dq_platform_tests.catalog.test_dialect import ANSWERS
from dq_platform_tests.sql.test_error_texts import ERRORS
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import DAY
from dq_platform_tests.support.estate import Estate
from dq_platform_tests.support.lakeflow import Update, measured, series

NOW = datetime(2026, 11, 20, 9, tzinfo=UTC)
CATALOG = load_catalog()
FILES = {"raw_adf_events": "adf/**/*.json", "raw_pipeline_events": "events/*"}
FILES |= {table: f"system/{name.partition('.')[2]}.jsonl" for table, name in SYSTEM_TABLES.items()}


@pytest.fixture(scope="module")
def warehouse(spark, tmp_path_factory):
    """The demo's lake, with each table also a view in Spark."""
    folder = tmp_path_factory.mktemp("demo")
    create_demo(folder, days=14, now=NOW)
    estate = Estate(folder)
    sales = {"match": {"name": "pl_s*"}, "owner": "S", "environment": "prod"}
    estate.configure(registry="rules.csv", time_zone="Asia/Tokyo", estate=sales)
    estate.add([adf.activity(f"a{index}", "r1", "Failed", error=text) for index, text in enumerate(ERRORS)])
    estate.append("adf/PT1H.json", '{"broken\n')
    # What the demo has no story for: an empty run, untested rows, an escalation and a downstream fix.
    estate.add(series(0, 0, 0, 0, 0), measured(6, 0, tested=0), Update("u7").define({"a": "DROP"}).batch().complete())
    estate.add(system.job_run("stream", trigger_type="CONTINUOUS"), system.update("streamed", task="stream"))
    # Anomalies need more history than these two weeks.
    for day, size in enumerate([*range(100, 130), 900]):
        span = {"start": (day - 31) * DAY, "end": (day - 31) * DAY + size}
        estate.add(adf.pipeline(f"p{day}", **span), adf.copy(f"c{day}", f"p{day}", size, **span))
        estate.add(system.job_run(f"j{day}", **span), system.usage(f"b{day}", size, job_run_id=f"j{day}"))
    estate.add(system.price(1))
    estate.refresh()
    # An outage, once the clock has moved.
    (folder / "rules.csv").unlink()
    estate.refresh()
    with estate.handling() as warehouse:
        incident, *_ = current(warehouse, "true")
        record(warehouse, [incident.after("sla_breached", NOW, notified_at=NOW, sla_breached_at=NOW)])
        Action(warehouse, incident.incident_id, "steward").resolve("excluded", "Lost.", permitted_use="Trends")
    with estate.warehouse() as warehouse:
        for name in CATALOG:
            as_view(spark, name, warehouse.query(f"SELECT * FROM {name}"), tmp_path_factory)
        yield warehouse


def as_view(spark, name, rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "rows.parquet"
    pyarrow.parquet.write_table(rows, path)
    spark.read.parquet(str(path)).createOrReplaceTempView(name)


def on_spark(spark, warehouse, table):
    return spark.sql(to_databricks(CATALOG.query_of(table)), dict(CATALOG.arguments(table, warehouse.parameters)))


def typed(frame, table):
    return frame.selectExpr(
        *(f"CAST({c.name} AS {c.type}) AS {c.name}" for c in table.columns if c.name in frame.columns)
    )


def comparable(rows):
    return sorted(map(repr, rows.to_pylist()))


@pytest.mark.parametrize("name", [table.name for table in CATALOG.values() if table.is_derived or table.is_view])
def test_a_derived_table_is_the_same_on_spark(spark, warehouse, name):
    expected = warehouse.query(f"SELECT * FROM {name}")

    found = typed(on_spark(spark, warehouse, CATALOG[name]), CATALOG[name]).toArrow()

    assert expected.num_rows > 0
    assert comparable(found) == comparable(expected)


@pytest.mark.parametrize("name", FILES)
def test_a_raw_table_is_parsed_the_same_on_spark(spark, warehouse, name, tmp_path_factory):
    lines = [line for path in warehouse.settings.folder.glob(FILES[name]) for line in path.read_text().splitlines()]
    records = pa.table({"file": [0] * len(lines), "position": range(len(lines)), "record": lines})
    as_view(spark, "records", records, tmp_path_factory)
    expected, rejected = Parser(CATALOG[name], warehouse.parameters, datetime.now(UTC)).parse(records)

    parsed = on_spark(spark, warehouse, CATALOG[name]).localCheckpoint()

    assert expected.num_rows > 0
    assert comparable(typed(parsed.where("problem IS NULL"), CATALOG[name]).toArrow()) == comparable(
        expected.drop_columns(LOAD_ID)
    )
    assert comparable(parsed.where("problem IS NOT NULL").toArrow().select(range(3))) == comparable(rejected)


@pytest.mark.parametrize("check", CATALOG.checks, ids=lambda check: f"{check.checked_table}.{check.name}")
def test_a_check_finds_the_same_on_spark(spark, warehouse, check):
    assert on_spark(spark, warehouse, check).count() == warehouse.query(check.body).num_rows


@pytest.mark.parametrize("table", [table for table in CATALOG.values() if table.is_state], ids=lambda table: table.name)
def test_a_state_table_can_be_created_on_spark(spark, table):
    spark.sql(table.body.replace(table.name, f"default.created_{table.name}", 1))

    assert spark.table(f"default.created_{table.name}").columns == [column.name for column in table.columns]


def test_each_shared_function_can_be_installed_on_spark(spark):
    texts, windowed = function_texts(), set()
    calls = {
        name: [other for other in texts if other != name and re.search(rf"\b{other}\(", texts[name])] for name in texts
    }
    for name in TopologicalSorter(calls).static_order():
        # Spark takes no window or aggregate in a function. These run on it only written out, in the tables.
        if re.search(r" OVER \(|RETURN min_by\(", texts[name]) or windowed.intersection(calls[name]):
            windowed.add(name)
        else:
            spark.sql(texts[name].replace("CREATE FUNCTION", "CREATE TEMPORARY FUNCTION"))

    assert windowed == {"first_proof", "first_proving_run", "is_back_under", "worst_status"}
    assert spark.sql("SELECT slice_status('TIMED_OUT'), rate(1, 4)").first() == ("Failed", 0.25)


@pytest.mark.parametrize(("expression", "answer"), ANSWERS.items())
def test_spark_gives_the_answers_that_duckdb_is_held_to(spark, expression, answer):
    assert spark.sql(f"SELECT {expression}").first()[0] == answer
