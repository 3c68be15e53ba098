-- description: The runtime, rows and cost of each run. Rows and cost add up over any runs. Runtime adds up only over root
--   runs, since a parent's includes its children's.
-- grain: one row per ADF pipeline run, job run or pipeline update
-- storage: table or view
-- key: run_id, run_key
-- scope: run_id
-- follows: etl_audit.run_id, bi_dim_run.run_id
-- columns:
--   is_root BOOLEAN: Whether the run has no parent.
--   has_unpriced_usage BOOLEAN: Whether some of its usage has no list price, which makes its cost, and any sum with it, unknown.
SELECT
  run.run_key,
  run.date_key,
  run.pipeline_key,
  run.data_product_key,
  run.owner_key,
  run.run_id,
  run.status,
  audit.depth = 0 AS is_root,
  run.started_at,
  audit.duration_seconds,
  audit.queue_seconds,
  audit.rows_read,
  audit.rows_copied,
  audit.list_cost,
  audit.has_unpriced_usage
FROM bi_dim_run AS run
JOIN etl_audit AS audit ON audit.run_key = run.run_key
