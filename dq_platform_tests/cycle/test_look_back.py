from datetime import date, timedelta
from random import Random

import pytest

from dq_platform.catalog import Catalog, load_catalog
from dq_platform.catalog.dialect import to_duckdb
from dq_platform.catalog.parsing import tree_of
from dq_platform.catalog.scopes import increment
from dq_platform.catalog.table import Table
from dq_platform.errors import WarehouseError
from dq_platform.formats import duck
from dq_platform_tests.support import adf
from dq_platform_tests.support.clock import DAY, HOUR

TABLES = ("anomaly_series", "anomaly_scores", "anomaly_turns", "volume_anomaly", "duration_anomaly")


def rows_so_far(looks_back="2 days", scope="run_date"):
    header = f"-- scope: {scope}\n-- follows: days.{scope}\n-- looks_back: {looks_back}\n"
    return Table("so_far", "test", header + "SELECT run_date, run_id, count(*) OVER () AS run_count FROM days")


def queries(table):
    """One for the stale scopes after a change to `days`, and one for their rows."""
    catalog = Catalog([*load_catalog().files, table, Table("days", "test", "SELECT NULL AS run_date")])
    rows, stale = increment(catalog, table, {"days": "1"})
    return tree_of(stale.query), tree_of(rows)


def test_a_changed_day_makes_the_next_ones_stale_and_only_the_days_that_those_need_are_read():
    (scopes, narrowed), changed = queries(rows_so_far()), date(2026, 1, 10)
    with duck.connect() as connection:
        connection.execute(f"""
            CREATE TABLE days AS SELECT DATE '2026-01-01' + range::INT AS run_date, 'r' AS run_id FROM range(30);
            CREATE TABLE changes_of_days AS SELECT DATE '{changed}' AS run_date;
            CREATE TABLE stale_scopes AS {to_duckdb(scopes)}
        """)
        rows = connection.execute(f"FROM ({to_duckdb(narrowed)}) WHERE run_date IN (FROM stale_scopes)").fetchall()

    assert sorted(rows) == [(changed + timedelta(days), "r", 5) for days in range(3)]


@pytest.mark.integration
def test_spark_reads_the_same_days(spark):
    (scopes, narrowed), changed = queries(rows_so_far()), date(2026, 1, 10)
    days = [(changed + timedelta(days), "r") for days in range(-9, 9)]
    spark.createDataFrame(days, "run_date DATE, run_id STRING").createOrReplaceTempView("days")
    spark.table("days").where(f"run_date = '{changed}'").createOrReplaceTempView("changes_of_days")
    spark.sql(scopes.sql("databricks")).createOrReplaceTempView("stale_scopes")

    rows = spark.sql(narrowed.sql("databricks")).where("run_date IN (SELECT scope FROM stale_scopes)").collect()

    assert sorted(rows) == [(changed + timedelta(days), "r", 5) for days in range(3)]


@pytest.mark.parametrize("table", [rows_so_far("a week"), rows_so_far(scope="run_id")])
def test_looking_back_needs_days_and_a_scope_in_time(table):
    with pytest.raises(WarehouseError, match=r"looks_back in so_far\.sql needs"):
        queries(table)


def test_anomalies_equal_a_rebuild_after_new_and_late_runs_on_more_history_than_they_look_back_on(estate):
    def stored(rebuild=False):
        estate.refresh(*TABLES, rebuild=rebuild)
        with estate.warehouse() as warehouse:
            return {name: sorted(map(repr, warehouse.rows(f"SELECT * FROM {name}"))) for name in TABLES}

    random, days = Random(1), []
    for day in range(200):
        days.append([])
        for name, hour in [("daily", random.randint(0, 5)), ("twice", 6), ("twice", 23)]:
            run_id, start = f"{name}-{day}-{hour}", day * DAY + hour * HOUR
            rows = round(random.uniform(8000, 12_000) * (0.1 if random.random() < 0.05 else 1))
            days[-1] += [adf.pipeline(run_id, name=name, start=start), adf.copy(run_id, run_id, rows, start=start)]
    estate.configure(time_zone="Europe/Berlin")
    estate.add(days[:20], days[23:199])
    stored()

    for arriving in (days[199], days[20:23]):
        estate.add(arriving)
        incremental = stored()
        assert incremental["volume_anomaly"]
        assert incremental == stored(rebuild=True)
