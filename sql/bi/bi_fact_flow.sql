-- description: The rows that each flow run wrote and dropped. They are kept apart from the expectations, because a row
--   that fails two Drop rules is dropped once. A flow takes its owner and data product from its most severe rule.
-- grain: one row per update and flow; per hour too, in a continuous update
-- storage: table or view
-- key: run_id, flow_name, window_start
-- scope: run_id
-- follows: dq_flow_result.run_id, dq_expectation_result.run_id, bi_dim_run.run_id
-- columns:
--   run_id: The update.
--   duration_seconds: From when the flow left the queue to its end; NULL while it is open, and in a continuous update.
WITH stewards AS (
  SELECT run_id, flow_name, window_start, max(named_struct(
    'rank', severity_rank(severity), 'rule_id', rule_id, 'data_product', data_product, 'owner_name', owner_name
  )) AS rule
  FROM dq_expectation_result
  WHERE is_registered
  GROUP BY run_id, flow_name, window_start
),

updates AS (
  SELECT * FROM bi_dim_run WHERE run_kind = 'Pipeline update'
)

SELECT
  run.run_key,
  reporting_date(flow.executed_at, :time_zone) AS date_key,
  run.pipeline_key,
  -- Without the flow's own qualifiers, so that it stays the same flow when its pipeline moves to qualified names.
  lower(concat_ws('/', run.pipeline_id, flow.dataset_name, trim(substring_index(flow.flow_name, '.', -1)))) AS flow_key,
  lower(coalesce(trim(flow.dataset_name), 'Unknown')) AS dataset_key,
  coalesce(lower(trim(stewards.rule.data_product)), run.data_product_key) AS data_product_key,
  coalesce(lower(trim(stewards.rule.owner_name)), run.owner_key) AS owner_key,
  flow.run_id,
  flow.flow_name,
  flow.dataset_name,
  flow.execution_status,
  flow.executed_at,
  flow.window_start,
  CASE WHEN flow.execution_status IN ('Completed', 'Failed', 'Cancelled') AND flow.window_start IS NULL
    THEN seconds_between(flow.execution_started_at, flow.executed_at)
  END AS duration_seconds,
  flow.rows_written,
  flow.rows_dropped
FROM dq_flow_result AS flow
JOIN updates AS run ON run.run_id = flow.run_id AND coalesce(run.workspace_id = flow.workspace_id, true)
LEFT JOIN stewards
  ON stewards.run_id = flow.run_id AND stewards.flow_name = flow.flow_name AND stewards.window_start <=> flow.window_start
-- A log that names no workspace fits its update's id in each one.
QUALIFY row_number() OVER (PARTITION BY flow.run_id, flow.flow_name, flow.window_start ORDER BY run.run_key) = 1
