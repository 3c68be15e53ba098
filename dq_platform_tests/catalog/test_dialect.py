"""Where DuckDB would answer differently, it answers as Spark does. The integration tests confirm the answers there."""

from datetime import date

import pytest

from dq_platform.catalog.dialect import to_databricks, to_duckdb
from dq_platform.catalog.parsing import parse_query
from dq_platform.formats import duck

ANSWERS = {
    "hour(to_utc_timestamp(TIMESTAMP '2026-10-25 02:30:00', 'Europe/Berlin'))": 0,
    "hour(to_utc_timestamp(TIMESTAMP '2026-10-25 03:30:00', 'Europe/Berlin'))": 2,
    "hour(to_utc_timestamp(TIMESTAMP '2026-03-29 02:30:00', 'Europe/Berlin'))": 1,
    "(SELECT count_if(x > 0) FROM (SELECT CAST(NULL AS INT) AS x))": 0,
    "from_json('{\"a\": {\"b\":1}}', 'a STRING').a": '{"b":1}',
    "from_json('{\"a', 'a STRING').a": None,
    "get_json_object('{\"a', '$')": None,
    "regexp_replace('ab', '(a)', '$1$1')": "aab",
    "substring_index('a.b.c', '.', -1)": "c",
    "substring_index('a.b.c', '.', 2)": "a.b",
    "format_number(1234567, 0)": "1,234,567",
    "slice(array(1, 2, 3, 4), 2, 2)": [2, 3],
    "unix_millis(timestamp_millis(1793577600123))": 1793577600123,
    "(SELECT percentile(a, 0.5) FROM VALUES (1), (2) AS t(a))": 1.5,
    "unix_millis(TIMESTAMP '1970-01-01 00:00:00.0019')": 1,
    "unix_timestamp(TIMESTAMP '2026-11-02 00:00:00.9')": 1793577600,
    "unix_timestamp(TIMESTAMP '1969-12-31 23:59:59.5')": 0,
    "unix_timestamp(DATE '2026-11-02', 'yyyy')": 1793577600,
    "unix_timestamp('2026-11-02 00:00:07')": 1793577607,
    "unix_timestamp('02.11.2026 00:01', 'dd.MM.yyyy HH:mm')": 1793577660,
    "unix_timestamp('2026-11-02T01:00:00.250+01:00', \"yyyy-MM-dd'T'HH:mm:ss.SSSXXX\")": 1793577600,
    "to_unix_timestamp('02.11.2026', 'dd.MM.yyyy') - to_unix_timestamp(TIMESTAMP '2026-11-01')": 86400,
    "unix_timestamp(CAST(NULL AS TIMESTAMP))": None,
    "abs(unix_timestamp() - unix_timestamp(current_timestamp())) < 60": True,
    "dayofweek(DATE '2026-11-01')": 1,
    "weekday(DATE '2026-11-01')": 6,
    "(SELECT max_by(a, b) FROM VALUES ('x', 1), (NULL, 2) AS t(a, b))": None,
    "CAST(from_utc_timestamp(TIMESTAMP '2026-07-01 22:30:00', 'Europe/Berlin') AS DATE)": date(2026, 7, 2),
    "hour(to_utc_timestamp(TIMESTAMP '2026-07-01 06:00:00', 'Europe/Berlin'))": 4,
}


@pytest.mark.parametrize(("expression", "answer"), ANSWERS.items())
def test_duckdb_answers_as_spark_does(expression, answer):
    assert duck.connect().sql(to_duckdb(parse_query(f"SELECT {expression}"))).fetchall() == [(answer,)]


def test_a_parameter_stays_text():
    text = "x'); DROP TABLE t; -- \\"

    assert duck.connect().sql(to_duckdb(parse_query("SELECT :p"), {"p": text})).fetchall() == [(text,)]


def test_a_nested_cte_keeps_its_place_on_databricks_and_so_hides_no_table():
    sql = "SELECT * FROM runs CROSS JOIN (WITH runs AS (SELECT 1 AS n) SELECT n FROM runs) AS own"

    assert to_databricks(parse_query(sql)) == sql
