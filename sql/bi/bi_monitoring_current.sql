-- description: The rows of bi_monitoring_history for the latest run of each flow. A run that was skipped, or is still
--   going, does not replace one that has ended. A rule that was taken out of its pipeline leaves with the next run.
-- grain: one row per flow, dataset and expectation
-- storage: table or view
-- key: rule_run_key
-- columns:
--   run_id: The update.
--   data_product: The data product from the registry, or else the run's use case.
--   is_development: Whether it ran in Lakeflow's development mode, or in an environment that settings call development.
WITH latest AS (
  SELECT flow_key, max(named_struct(
    -- The open hour of a continuous update counts, since that update never ends.
    'counts', execution_status <> 'Skipped' AND (execution_status <> 'Running' OR window_start IS NOT NULL),
    'executed_at', executed_at,
    'run_id', run_id
  )) AS run
  FROM bi_fact_flow
  GROUP BY flow_key
)

SELECT
  result.rule_run_key,
  result.executed_at,
  result.run_id,
  result.pipeline_name,
  result.flow_name,
  result.dataset_name,
  result.column_name,
  result.expectation_name,
  result.rule_id,
  result.rule_version,
  result.expectation_action,
  result.severity,
  result.data_product,
  result.owner_name,
  result.environment,
  result.is_development,
  result.execution_status,
  result.quality_status,
  result.metric_completeness,
  result.rows_tested,
  result.rows_failed,
  result.failure_rate,
  result.threshold,
  result.is_over_threshold,
  result.run_key,
  result.date_key,
  result.pipeline_key,
  result.flow_key,
  result.dataset_key,
  result.data_product_key,
  result.owner_key,
  result.rule_key
FROM bi_monitoring_history AS result
JOIN latest
  ON latest.flow_key = result.flow_key AND latest.run.run_id = result.run_id AND latest.run.executed_at = result.executed_at
