-- A data product's rows, runtime and cost are those of the Lakeflow pipelines that carry its rules.
WITH tested AS (
  SELECT
    data_product,
    environment,
    pipeline_id,
    reporting_date(executed_at, :time_zone) AS day,
    sum(rows_tested) AS rows_tested,
    sum(rows_failed) AS rows_failed
  FROM dq_test_history
  WHERE test_type = 'Expectation' AND executed_at >= :since AND executed_at < :until
  GROUP BY 1, 2, 3, 4
),

products AS (
  SELECT DISTINCT pipeline_id, data_product FROM tested WHERE data_product IS NOT NULL
),

updates AS (
  SELECT
    pipeline_id,
    environment,
    run_date AS day,
    count(duration_seconds) AS timed_runs,
    sum(duration_seconds) AS seconds,
    sum(list_cost) AS list_cost,
    bool_or(has_unpriced_usage) AS has_unpriced_usage
  FROM etl_audit
  WHERE run_kind = 'Pipeline update' AND started_at >= :since AND started_at < :until
  GROUP BY 1, 2, 3
),

environments AS (
  SELECT pipeline_id, max(environment) AS environment FROM updates GROUP BY pipeline_id
),

written AS (
  SELECT pipeline_id, reporting_date(executed_at, :time_zone) AS day, sum(rows_written) AS rows_loaded
  FROM dq_flow_result
  WHERE executed_at >= :since AND executed_at < :until
  GROUP BY 1, 2
),

parts AS (
  SELECT
    data_product, environment, day, rows_tested, rows_failed,
    NULL AS rows_loaded, NULL AS timed_runs, NULL AS seconds, NULL AS list_cost, false AS has_unpriced_usage
  FROM tested
  UNION ALL
  SELECT data_product, environment, day, NULL, NULL, rows_loaded, NULL, NULL, NULL, false
  FROM written LEFT JOIN products USING (pipeline_id) LEFT JOIN environments USING (pipeline_id)
  UNION ALL
  SELECT data_product, environment, day, NULL, NULL, NULL, timed_runs, seconds, list_cost, has_unpriced_usage
  FROM updates LEFT JOIN products USING (pipeline_id)
)

SELECT
  data_product,
  environment,
  day,
  CAST(sum(rows_tested) AS BIGINT) AS rows_tested,
  CAST(sum(rows_failed) AS BIGINT) AS rows_failed,
  CAST(sum(rows_loaded) AS BIGINT) AS rows_loaded,
  CAST(sum(timed_runs) AS BIGINT) AS timed_runs,
  CAST(round(CAST(sum(seconds) AS DECIMAL(18, 3)), 1) AS DOUBLE) AS seconds,
  CAST(round(sum(list_cost), 4) AS DOUBLE) AS list_cost,
  bool_or(has_unpriced_usage) AS has_unpriced_usage
FROM parts
GROUP BY data_product, environment, day
ORDER BY day DESC
