-- Each expectation's latest result that says anything. A view's expectation shows on the dataset that reads the view.
SELECT
  'dataset/' || flow.dataset_name AS asset_id,
  result.expectation_name,
  result.executed_at AS at,
  result.run_id,
  result.rule_id,
  result.test_status AS status,
  result.rows_tested,
  result.rows_failed,
  CAST(result.failure_rate AS DOUBLE) AS failure_rate,
  CAST(result.threshold AS DOUBLE) AS threshold,
  exceeds_threshold(result.rows_failed, result.rows_tested, result.threshold) AS is_over
FROM dq_expectation_result AS result
JOIN dq_flow_result AS flow
  ON flow.run_id = result.run_id AND flow.flow_name = result.flow_name AND flow.window_start <=> result.window_start
WHERE result.executed_at >= :since AND flow.executed_at >= :since
QUALIFY row_number() OVER (
  PARTITION BY flow.dataset_name, result.expectation_name
  ORDER BY result.test_status = 'No Data' OR result.execution_status IN ('Running', 'Skipped'), result.executed_at DESC, result.rows_failed DESC
) = 1
