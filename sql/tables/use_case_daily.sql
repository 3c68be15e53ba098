-- description: Each use case's day across ADF and Databricks, also where its runs share nothing but the label.
-- grain: one row per use case, environment and day
-- key: use_case, environment, run_date
-- columns:
--   first_started_at TIMESTAMP: The first start of the day.
--   last_ended_at TIMESTAMP: The last end of the day's runs; NULL while one is open.
--   run_count: The runs that started on the day, children included.
--   failed_root_count BIGINT: The failed runs that have no parent. A failure inside a run tree counts once.
--   open_run_count BIGINT: The runs that are still Queued or Running.
--   rows_read: The rows that the day's runs read.
--   rows_copied: The rows that the day's runs copied.
--   rows_dropped: The rows that the day's updates dropped.
--   list_cost: The list cost of the day's runs; NULL if none has usage, or some usage has no price.
--   has_unpriced_usage BOOLEAN: Whether some of its usage has no list price, which makes its cost, and any sum with it, unknown.
SELECT
  use_case,
  environment,
  run_date,
  min(started_at) AS first_started_at,
  CASE WHEN NOT bool_or(is_open(status)) THEN max(ended_at) END AS last_ended_at,
  count(*) AS run_count,
  count_if(status = 'Failed') AS failed_run_count,
  count_if(status = 'Failed' AND depth = 0) AS failed_root_count,
  count_if(is_open(status)) AS open_run_count,
  sum(rows_read) AS rows_read,
  sum(rows_copied) AS rows_copied,
  sum(rows_dropped) AS rows_dropped,
  CASE WHEN NOT bool_or(has_unpriced_usage) THEN sum(list_cost) END AS list_cost,
  bool_or(has_unpriced_usage) AS has_unpriced_usage
FROM etl_audit
WHERE use_case IS NOT NULL
GROUP BY use_case, environment, run_date
