-- description: The history of all test results, for Power BI, Qlik and any other Delta reader. A failed update that no
--   expectation result accounts for has a row of its own, so that it cannot pass for a quiet day.
-- grain: one row per expectation result, and one per otherwise unexplained failed update
-- key: run_id, flow_name, dataset_name, expectation_name, window_start
-- scope: run_id
-- follows: dq_expectation_result.run_id, dq_flow_result.run_id, dq_update_result.run_id
-- columns:
--   run_id: The update.
--   platform STRING: Where the test ran: Databricks.
--   test_type STRING: Expectation, or Update for a failed update's own row.
--   table_name: The tested dataset.
--   rows_dropped: The rows that the flow dropped, on one row of each flow run and NULL on the others, so that sums are right.
--   message STRING: The error that stopped the flow or update, with only its codes, prose and names of objects.
WITH drop_carriers AS (
  SELECT run_id, flow_name, window_start, dataset_name, expectation_name
  FROM dq_expectation_result
  QUALIFY row_number() OVER (
    PARTITION BY run_id, flow_name, window_start
    ORDER BY quality_status = 'Filtered' DESC, rows_failed DESC, dataset_name, expectation_name
  ) = 1
)

SELECT
  result.run_id,
  result.rule_id,
  result.rule_version,
  'Databricks' AS platform,
  result.data_product,
  result.dataset_name AS table_name,
  result.column_name,
  'Expectation' AS test_type,
  result.test_status,
  result.rows_tested,
  result.rows_passed,
  result.rows_failed,
  CASE WHEN carrier.run_id IS NOT NULL THEN flow.rows_dropped END AS rows_dropped,
  result.failure_rate,
  result.threshold,
  result.executed_at,
  result.window_start,
  result.owner_name,
  result.severity,
  result.environment,
  result.workspace_id,
  result.pipeline_id,
  result.pipeline_name,
  result.flow_name,
  result.dataset_name,
  result.expectation_name,
  result.expectation_action,
  result.execution_status,
  result.metric_completeness,
  flow.source_event_id,
  flow.error_message AS message
FROM dq_expectation_result AS result
JOIN dq_flow_result AS flow
  ON flow.run_id = result.run_id AND flow.flow_name = result.flow_name AND flow.window_start <=> result.window_start
LEFT JOIN drop_carriers AS carrier
  ON carrier.run_id = result.run_id AND carrier.flow_name = result.flow_name AND carrier.window_start <=> result.window_start
  AND carrier.dataset_name = result.dataset_name AND carrier.expectation_name = result.expectation_name

UNION ALL

SELECT
  run_id,
  NULL AS rule_id,
  NULL AS rule_version,
  'Databricks' AS platform,
  NULL AS data_product,
  NULL AS table_name,
  NULL AS column_name,
  'Update' AS test_type,
  'Error' AS test_status,
  NULL AS rows_tested,
  NULL AS rows_passed,
  NULL AS rows_failed,
  NULL AS rows_dropped,
  NULL AS failure_rate,
  NULL AS threshold,
  ended_at AS executed_at,
  NULL AS window_start,
  owner_name,
  severity,
  environment,
  workspace_id,
  pipeline_id,
  pipeline_name,
  NULL AS flow_name,
  NULL AS dataset_name,
  NULL AS expectation_name,
  NULL AS expectation_action,
  execution_status,
  'Not Available' AS metric_completeness,
  source_event_id,
  error_message AS message
FROM dq_update_result
WHERE execution_status = 'Failed'
  AND run_id NOT IN (SELECT run_id FROM dq_expectation_result WHERE test_status IN ('Failed Early', 'Error'))
