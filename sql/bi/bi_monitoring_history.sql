-- description: Every expectation result with its names written out, for a reader that wants one flat table.
-- grain: one row per rule-run: an expectation on a dataset in a flow run
-- storage: table or view
-- key: rule_run_key
-- scope: run_id
-- follows: dq_expectation_result.run_id, bi_fact_flow.run_id, bi_dim_run.run_id
-- columns:
--   run_id: The update.
--   data_product: The data product from the registry, or else the run's use case.
--   is_development: Whether it ran in Lakeflow's development mode, or in an environment that settings call development.
SELECT
  md5(concat_ws('\t',
    result.run_id, result.flow_name, result.dataset_name, result.expectation_name, CAST(unix_millis(result.window_start) AS STRING)
  )) AS rule_run_key,
  result.executed_at,
  result.run_id,
  run.pipeline_name,
  result.flow_name,
  result.dataset_name,
  result.column_name,
  result.expectation_name,
  result.rule_id,
  result.rule_version,
  result.expectation_action,
  result.severity,
  coalesce(result.data_product, run.use_case) AS data_product,
  coalesce(result.owner_name, run.owner_name) AS owner_name,
  run.environment,
  run.is_development,
  result.execution_status,
  result.quality_status,
  result.metric_completeness,
  result.rows_tested,
  result.rows_failed,
  result.failure_rate,
  result.threshold,
  CASE WHEN is_measured(result.metric_completeness, result.rows_tested)
    THEN exceeds_threshold(result.rows_failed, result.rows_tested, result.threshold) END AS is_over_threshold,
  flow.run_key,
  flow.date_key,
  flow.pipeline_key,
  flow.flow_key,
  lower(coalesce(trim(result.dataset_name), 'Unknown')) AS dataset_key,
  coalesce(lower(trim(result.data_product)), run.data_product_key) AS data_product_key,
  coalesce(lower(trim(result.owner_name)), run.owner_key) AS owner_key,
  lower(result.rule_id) AS rule_key
FROM dq_expectation_result AS result
JOIN bi_fact_flow AS flow
  ON flow.run_id = result.run_id AND flow.flow_name = result.flow_name AND flow.window_start <=> result.window_start
JOIN bi_dim_run AS run ON run.run_key = flow.run_key
