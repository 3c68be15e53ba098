-- description: Every run of the audit is in an end-to-end run, and the rows and costs add up. A cost is
--   unknown where some of its usage has no price.
-- checks: end_to_end_runs
-- runs: daily
WITH members AS (
  SELECT root_run_id, root_key, count(*) AS run_count, sum(rows_copied) AS rows_copied,
    CASE WHEN NOT bool_or(has_unpriced_usage) THEN sum(list_cost) END AS list_cost
  FROM etl_audit
  GROUP BY root_run_id, root_key
)

SELECT root_run_id, root_key, sum(run_count) AS runs_missing, sum(rows_copied) AS rows_missing, sum(list_cost) AS cost_missing
FROM (
  SELECT * FROM members
  UNION ALL
  SELECT root_run_id, run_key, -run_count, -rows_copied, -list_cost FROM end_to_end_runs
)
GROUP BY root_run_id, root_key
HAVING sum(run_count) <> 0 OR sum(rows_copied) <> 0 OR sum(list_cost) <> 0
