-- description: The verdict on each expectation in each flow run, with the version of its rule that was in force.
--   Every declared expectation has a row, and one that was not measured is never Passed.
-- grain: one row per update, flow, dataset and expectation; per hour too, in a continuous update
-- key: run_id, flow_name, dataset_name, expectation_name, window_start
-- scope: run_id
-- follows: dq_expectation_counts.run_id, dq_flow_result.run_id, dq_update_result.run_id
-- columns:
--   run_id: The update.
--   is_registered BOOLEAN: Whether a rule in the registry matched.
WITH candidates AS (
  SELECT
    flow.workspace_id,
    flow.pipeline_id,
    flow.pipeline_name,
    flow.execution_status,
    flow.executed_at,
    flow.rows_written,
    flow.is_future,
    flow.violation_dataset = counts.dataset_name AND flow.violated_expectations IS NULL AS has_nameless_violation,
    counts.*,
    counts.rows_passed + counts.rows_failed AS rows_tested,
    coalesce(counts.logged_action, rule.expectation_action) AS expectation_action,
    rule.rule_id,
    rule.rule_version,
    rule.data_product,
    rule.column_name,
    rule.threshold,
    coalesce(rule.owner_name, updates.owner_name) AS owner_name,
    coalesce(rule.severity, updates.severity) AS severity,
    updates.environment,
    -- The most specific rule wins.
    row_number() OVER (
      PARTITION BY counts.run_id, counts.flow_name, counts.window_start, counts.dataset_name, counts.expectation_name
      ORDER BY rule.pipeline_id IS NULL, rule.pipeline_name IS NULL, length(rule.dataset) DESC, rule.valid_from DESC, rule.rule_id
    ) AS preference
  FROM dq_expectation_counts AS counts
  JOIN dq_flow_result AS flow
    ON flow.run_id = counts.run_id AND flow.flow_name = counts.flow_name AND flow.window_start <=> counts.window_start
  JOIN dq_update_result AS updates ON updates.run_id = counts.run_id
  LEFT JOIN dq_rule_versions AS rule
    ON lower(rule.expectation_name) = lower(trim(counts.expectation_name))
    AND lower(substring_index(rule.dataset, '.', -1)) = lower(substring_index(counts.dataset_name, '.', -1))
    AND name_ends_with(counts.dataset_name, rule.dataset)
    AND rule.platform = 'Databricks'
    AND CASE
      WHEN rule.pipeline_id IS NOT NULL THEN rule.pipeline_id = lower(flow.pipeline_id)
      ELSE rule.pipeline_name IS NULL OR lower(rule.pipeline_name) = lower(flow.pipeline_name)
    END
    AND coalesce(rule.valid_from <= flow.executed_at, true) AND coalesce(flow.executed_at < rule.valid_to, true)
),

-- Not QUALIFY, which Delta's MERGE fails to resolve in a CTE that is read twice.
registered AS (SELECT * FROM candidates WHERE preference = 1),

only_fail_rules AS (
  SELECT run_id, flow_name, window_start, dataset_name, max(expectation_name) AS expectation_name
  FROM registered
  WHERE has_nameless_violation AND expectation_action = 'Fail'
  GROUP BY run_id, flow_name, window_start, dataset_name
  HAVING count(*) = 1
),

judged AS (
  SELECT
    result.*,
    CASE
      WHEN result.is_named_in_violation OR only_fail.run_id IS NOT NULL THEN 'Failed Early'
      WHEN result.rows_failed > 0
        THEN CASE result.expectation_action WHEN 'Warn' THEN 'Warning' WHEN 'Drop' THEN 'Filtered' ELSE 'Violated' END
      WHEN result.rows_tested > 0 AND result.execution_status IN ('Completed', 'Running') THEN 'Passed'
      WHEN result.execution_status = 'Completed' AND result.rows_tested = 0 THEN 'No Data'
      WHEN result.execution_status = 'Completed' AND result.rows_passed IS NULL AND result.rows_written = 0 THEN 'No Data'
      ELSE 'Unknown'
    END AS quality_status,
    CASE
      WHEN quality_status = 'Failed Early' THEN 'Not Available'
      WHEN result.execution_status = 'Completed' AND result.rows_tested IS NOT NULL THEN 'Complete'
      WHEN result.rows_failed > 0 OR (result.rows_tested > 0 AND result.execution_status <> 'Skipped') THEN 'Partial'
      ELSE 'Not Available'
    END AS metric_completeness,
    metric_completeness <> 'Not Available' AS has_counts
  FROM registered AS result
  LEFT JOIN only_fail_rules AS only_fail
    ON only_fail.run_id = result.run_id AND only_fail.flow_name = result.flow_name AND only_fail.window_start <=> result.window_start
    AND only_fail.dataset_name = result.dataset_name AND only_fail.expectation_name = result.expectation_name
)

SELECT
  workspace_id,
  pipeline_id,
  pipeline_name,
  run_id,
  flow_name,
  dataset_name,
  expectation_name,
  executed_at,
  window_start,
  coalesce(rule_id, 'AUTO-' || upper(left(md5(concat_ws('\t', pipeline_id, dataset_name, expectation_name)), 12))) AS rule_id,
  rule_version,
  rule_id IS NOT NULL AS is_registered,
  expectation_action,
  logged_action,
  quality_status,
  CASE WHEN quality_status = 'Unknown' AND execution_status = 'Failed' THEN 'Error' ELSE quality_status END AS test_status,
  execution_status,
  metric_completeness,
  CASE WHEN has_counts THEN rows_tested END AS rows_tested,
  CASE WHEN has_counts THEN rows_passed END AS rows_passed,
  CASE WHEN has_counts THEN rows_failed END AS rows_failed,
  CASE WHEN has_counts THEN rate(rows_failed, rows_tested) END AS failure_rate,
  threshold,
  column_name,
  data_product,
  owner_name,
  severity,
  environment,
  is_future
FROM judged
