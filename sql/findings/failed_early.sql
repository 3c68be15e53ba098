-- finding: A Fail rule stopped its flow
-- description: A rule stopped its flow. It recovers when that flow next completes with rows; a skipped or idle run
--   proves nothing.
-- grain: one row per rule, dataset and run
-- storage: view
-- scope: pipeline_id
-- follows: dq_expectation_result.pipeline_id, dq_flow_result.pipeline_id, alert_flow_runs.pipeline_id
-- columns:
--   table_name: The dataset that the stopped flow writes. The rule may be on a view that it reads.
WITH stopped AS (
  SELECT * FROM dq_expectation_result
  WHERE quality_status = 'Failed Early'
  QUALIFY row_number() OVER (PARTITION BY dataset_name, rule_id, run_id, window_start ORDER BY flow_name, expectation_name) = 1
),

-- A rule on a view stops the flow that reads the view, so the work is known by its flow.
timeline AS (
  SELECT run_id, flow_name, dataset_name, executed_at, is_good,
    first_proof(flow_id, is_good, is_future, executed_at, executed_at, rows_written) AS proof
  FROM (
    SELECT dataset_subject(pipeline_id, dataset_name, substring_index(flow_name, '.', -1)) AS flow_id, run_id, flow_name, dataset_name,
      executed_at, false AS is_good, is_future, rows_written
    FROM dq_flow_result
    WHERE violation_dataset IS NOT NULL
    UNION ALL
    SELECT subject_id, run_id, flow_name, dataset_name, executed_at, true, is_future, rows_written
    FROM alert_flow_runs
    WHERE did_work AND pipeline_id IN (SELECT pipeline_id FROM stopped)
  )
)

SELECT
  stopped.rule_id || ' on ' || stopped.dataset_name AS subject,
  dataset_subject(stopped.pipeline_id, stopped.dataset_name, stopped.rule_id) AS subject_id,
  stopped.executed_at AS detected_at,
  'A row broke "' || stopped.expectation_name || '" and stopped the flow ' || stopped.flow_name AS evidence,
  'failed' AS symptom,
  rule_stop(timeline.dataset_name) AS cause,
  timeline.proof.at_time AS recovered_at,
  'The flow completed, and wrote ' || format_number(timeline.proof.value, 0) || ' rows' AS recovery,
  stopped.workspace_id,
  stopped.pipeline_id,
  stopped.run_id,
  stopped.rule_id,
  stopped.rule_version,
  stopped.dataset_name,
  timeline.dataset_name AS table_name,
  stopped.data_product,
  stopped.owner_name,
  stopped.severity,
  stopped.environment
FROM stopped
LEFT JOIN timeline
  ON timeline.run_id = stopped.run_id AND timeline.flow_name = stopped.flow_name AND timeline.executed_at = stopped.executed_at
  AND NOT timeline.is_good
