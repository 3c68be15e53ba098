SELECT
  use_case,
  environment,
  run_date AS day,
  count(*) AS runs,
  count(CASE WHEN status = 'Succeeded' THEN 1 END) AS succeeded_runs,
  count(CASE WHEN status = 'Failed' THEN 1 END) AS failed_runs,
  CAST(sum(rows_copied) AS BIGINT) AS rows_loaded,
  count(duration_seconds) AS timed_runs,
  CAST(round(CAST(sum(duration_seconds) AS DECIMAL(18, 3)), 1) AS DOUBLE) AS seconds,
  CAST(round(sum(list_cost), 4) AS DOUBLE) AS list_cost,
  bool_or(has_unpriced_usage) AS has_unpriced_usage
FROM end_to_end_runs
WHERE started_at >= :since AND started_at < :until
GROUP BY use_case, environment, run_date
ORDER BY day DESC
