"""Fills the cockpit's input tables directly, and reads a page's data back."""

import json
import re
from datetime import timedelta

import duckdb
import pyarrow as pa

from dq_platform.publish.cockpit.queries import input_tables
from dq_platform.publish.status import document

YEAR_END = "TIMESTAMPTZ '2026-12-31 03:00:00+00'"


def store(estate, **tables):
    """Each table's rows are dicts, or a DuckDB query. Columns that they do not give are NULL."""
    with estate.writing() as warehouse:
        for name in input_tables():
            warehouse.ensure(warehouse.catalog[name])
        for name, rows in tables.items():
            if isinstance(rows, str):
                rows = duckdb.sql(rows).to_arrow_table()
                for column in warehouse.catalog[name].columns:
                    if column.name not in rows.column_names:
                        rows = rows.append_column(column.name, pa.nulls(len(rows)))
            warehouse.append(name, rows)


def store_verdicts(estate, checked_at, tables):
    """Writes the copy of table_status, as a full cycle does."""
    copy = document.Document(tables=[document.TableStatus(**table) for table in tables])
    copy.stamp(checked_at, cycle_minutes=15)
    with estate.warehouse() as warehouse:
        warehouse.engine.write_document(document.NAME, document.encode(copy))


def many_tables(count, now):
    """The last one is Bad."""
    return [
        {
            "table_name": f"lake.product_{n % 50}.table_{n}",
            "verdict": "Bad" if n == count - 1 else "Good",
            "reason": f"Loaded at {now - timedelta(seconds=n):%H:%M}.",
            "last_loaded_at": now - timedelta(seconds=n),
            "next_expected_at": now + timedelta(days=1, seconds=-n),
            "rows_loaded": 37 * n,
            "owner_name": f"Team {n % 20}",
        }
        for n in range(count)
    ]


def store_year(estate, *, rules=1000, runs=100_000):
    """A year of daily results in 50 data products, an incident on every third rule, and runs of 200 pipelines."""
    result = f"""
        SELECT *, 'lake.product_' || n % 50 || '.table_' || n // 5 AS dataset_name, 'DQ-' || n AS rule_id,
          'Product ' || n % 50 AS data_product, 'Team ' || n % 20 AS owner_name, 'p' || n % 50 AS pipeline_id,
          {YEAR_END} - to_days(d::INT) AS executed_at, (1000000 + hash(n, d) % 9000000)::BIGINT AS rows_tested,
          (hash(d, n) % 20000)::BIGINT AS rows_failed, 'High' AS severity, 0.01 AS threshold
        FROM range({rules}) AS r(n), range(365) AS y(d) ORDER BY d DESC"""
    run = f"""
        SELECT n, md5(n::TEXT) AS run_id, run_id AS root_run_id, 'north/' || run_id AS run_key, run_key AS root_key,
          'north' AS factory, 'pl_load_' || n % 200 AS pipeline_name, 'case_' || n % 50 AS use_case,
          'p' || n % 50 AS pipeline_id, CASE WHEN n % 97 = 0 THEN 'Failed' ELSE 'Succeeded' END AS status,
          {YEAR_END} - to_seconds(n * 365 * 86400 // {runs}) AS started_at, 600 + hash(n) % 900 AS duration_seconds,
          started_at + to_seconds(duration_seconds) AS ended_at, timezone('UTC', started_at)::DATE AS run_date,
          hash(n) % 9999999 AS rows_copied, hash(n) % 99999 / 10000 AS list_cost, 'Pipeline update' AS run_kind,
          'https://adf.azure.com/monitoring/pipelineruns/' || run_id || repeat('/resource', 20) AS run_url
        FROM range({runs}) AS r(n) ORDER BY n DESC"""
    store(
        estate,
        dq_test_history=f"""
            SELECT *, 'Expectation' AS test_type, 'Warning' AS test_status, 'Complete' AS metric_completeness,
              rows_failed / rows_tested AS failure_rate, 1 + (d < 100)::INT AS rule_version,
              'expectation_' || n AS expectation_name
            FROM ({result})""",
        dq_flow_result=f"SELECT *, rows_tested AS rows_written FROM ({result}) WHERE n % 3 = 0",
        dq_rule_versions=f"""
            SELECT *, dataset_name AS dataset, d + 1 AS rule_version, 'column_' || n || ' IS NOT NULL' AS predicate
            FROM ({result}) WHERE d < 2""",
        dq_incidents=f"""
            SELECT *, md5(rule_id) AS incident_id, 'threshold_exceeded' AS kind, 'Open' AS status,
              rule_id || ' on ' || dataset_name AS subject, repeat(md5(rule_id), 4) AS evidence,
              md5(n::TEXT) AS run_id, executed_at AS first_detected_at, executed_at AS last_detected_at
            FROM ({result}) WHERE d = 0 AND n % 3 = 0""",
        adf_activity_runs=f"SELECT run_id AS activity_run_id, run_id AS child_run_id, started_at FROM ({run})",
        etl_audit=run,
        end_to_end_runs=run,
        run_steps=f"""
            SELECT root_key, root_run_id, run_id, run_key, md5(run_id || s) AS step_id, 'step_' || s AS step_name,
              least(s, 1) AS depth, status, started_at + to_seconds(s * 20) AS started_at,
              ended_at - to_seconds(s) AS ended_at, hash(n, s) % 9999 / 1000 AS queue_seconds
            FROM ({run}), range(25) AS steps(s) WHERE n < 20000""",
    )


def content_of(path):
    return json.loads(re.search(r'id="content">(.*?)</script>', path.read_text("utf-8"))[1])


def rows_of(content, name):
    columns = {
        column: [one["values"][code] for code in one["codes"]] if "codes" in one else one["values"]
        for column, one in content["tables"][name]["columns"].items()
    }
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
