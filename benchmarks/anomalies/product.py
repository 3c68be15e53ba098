"""Runs the product's own SQL, with its default settings, on series of daily ADF runs."""

from collections.abc import Sequence

import pyarrow as pa

from benchmarks.anomalies.series import FIRST_DAY
from dq_platform.catalog import load_catalog
from dq_platform.catalog.dialect import duckdb_casts, to_duckdb
from dq_platform.formats import duck
from dq_platform.settings import Settings
from dq_platform.settings.parameters import sql_parameters

INPUTS = ("etl_audit", "end_to_end_runs", "alert_flow_runs", "table_loads", "zero_rows")
STEPS = ("anomaly_series", "anomaly_scores", "volume_anomaly")


def anomalous_days(all_rows: Sequence[Sequence[int]]) -> list[set[int]]:
    catalog, parameters = load_catalog(), sql_parameters(Settings.model_construct())
    found: list[set[int]] = [set() for _ in all_rows]
    with duck.connect() as connection:
        for name in INPUTS:
            connection.execute(f"CREATE TABLE {name} AS SELECT {duckdb_casts(catalog[name].columns, 'NULL')} LIMIT 0")
        connection.register("series", pa.table({"number": range(len(all_rows)), "counts": all_rows}))
        connection.execute(f"""
            INSERT INTO etl_audit BY NAME
            SELECT number AS pipeline_name, number AS asset_id, day AS run_id, 'Succeeded' AS status, rows_unlabelled,
              false AS validate_only, false AS is_future,
              DATE '{FIRST_DAY}' + day::INT AS run_date, run_date AS started_at, run_date AS ended_at
            FROM (SELECT number, unnest(counts) AS rows_unlabelled, unnest(range(len(counts))) AS day FROM series)
        """)
        for name in STEPS:
            connection.execute(f"CREATE TABLE {name} AS {to_duckdb(catalog.query_of(catalog[name]), parameters)}")
        for number, day in connection.execute("SELECT subject::INT, run_id::INT FROM volume_anomaly").fetchall():
            found[number].add(day)
    return found
