-- description: The rows that each expectation tested and failed. A rate over several results is the sum of rows_failed
--   over the sum of rows_tested.
-- grain: one row per rule-run: an expectation on a dataset in a flow run
-- storage: table or view
-- key: rule_run_key
-- scope: run_id
-- follows: bi_monitoring_history.run_id
-- columns:
--   run_id: The update.
SELECT
  rule_run_key,
  run_key,
  date_key,
  pipeline_key,
  flow_key,
  dataset_key,
  data_product_key,
  owner_key,
  rule_key,
  run_id,
  executed_at,
  rule_version,
  expectation_action,
  severity,
  quality_status,
  metric_completeness,
  rows_tested,
  rows_failed,
  threshold,
  is_over_threshold
FROM bi_monitoring_history
