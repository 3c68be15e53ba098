-- finding: Rows were written untested
-- description: A Completed flow run wrote rows, but a declared rule has no counts. It recovers with the next run that
--   writes rows and has all its counts.
-- grain: one row per flow and run
-- storage: view
-- scope: dataset_name
-- follows: alert_flow_runs.dataset_name
WITH runs AS (
  SELECT *, first_proof(subject_id, unmeasured_expectations IS NULL, is_future, executed_at, executed_at, expectation_count) AS proof
  FROM alert_flow_runs
  WHERE rows_written > 0 AND subject_id IN (SELECT subject_id FROM alert_flow_runs WHERE rows_written > 0 AND unmeasured_expectations IS NOT NULL)
)

SELECT
  subject,
  subject_id,
  executed_at AS detected_at,
  format_number(rows_written, 0) || ' rows were written with no counts for ' || unmeasured_expectations AS evidence,
  proof.at_time AS recovered_at,
  proof.value < expectation_count AS is_rule_changed,
  CASE WHEN proof.value < expectation_count THEN 'The flow now has fewer rules' ELSE 'Every rule had counts' END AS recovery,
  workspace_id,
  run_id,
  dataset_name,
  data_product,
  owner_name,
  severity,
  environment
FROM runs
WHERE unmeasured_expectations IS NOT NULL
