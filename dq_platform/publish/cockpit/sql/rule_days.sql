-- A point for each day since :daily_since, and for each week before. A new version starts a new point, and the
-- worst run is kept, so that summing up hides neither a change of threshold nor a breach.
WITH results AS (
  SELECT
    *,
    reporting_date(executed_at, :time_zone) AS test_date,
    is_measured(metric_completeness, rows_tested) AS measured
  FROM dq_test_history
  WHERE test_type = 'Expectation' AND executed_at >= :since AND executed_at < :until
)

SELECT
  rule_id,
  dataset_name,
  environment,
  CASE
    WHEN executed_at >= :daily_since THEN test_date ELSE CAST(date_trunc('WEEK', test_date) AS DATE)
  END AS day,
  rule_version,
  threshold,
  count(*) AS results,
  CAST(sum(rows_tested) AS BIGINT) AS rows_tested,
  CAST(sum(rows_failed) AS BIGINT) AS rows_failed,
  CASE WHEN count(*) > 1 THEN CAST(round(max(CASE WHEN measured THEN failure_rate END), 6) AS DOUBLE) END AS worst_rate,
  count(CASE WHEN measured AND exceeds_threshold(rows_failed, rows_tested, threshold) THEN 1 END) AS over_threshold,
  count(CASE WHEN test_status = 'Failed Early' THEN 1 END) AS failed_early
FROM results
GROUP BY 1, 2, 3, 4, 5, 6
ORDER BY day DESC
