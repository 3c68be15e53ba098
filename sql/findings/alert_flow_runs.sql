-- description: Completed flow runs as the alerts see them. A flow has no row in the registry, so it takes its owner from
--   its most severe rule, or else from settings.
-- grain: one row per Completed flow run
-- storage: plumbing
-- scope: run_id
-- follows: dq_flow_result.run_id, dq_expectation_result.run_id, dq_update_result.run_id, dq_datasets.run_id,
--   databricks_pipeline_updates.run_id
-- columns:
--   run_id: The update.
--   run_date: The day of executed_at, in the reporting time zone.
--   subject: The flow, named so that it stays the same when its pipeline moves to qualified names.
--   unmeasured_expectations STRING: The declared expectations that have no counts.
--   expectation_count BIGINT: The expectations that the flow run has results for.
--   asset_id: The pipeline.
--   did_work BOOLEAN: Whether it took in rows, or refreshed a materialized view. An idle run recovers nothing.
WITH rules AS (
  SELECT
    run_id,
    flow_name,
    window_start,
    max(CASE WHEN is_registered THEN named_struct(
      'rank', severity_rank(severity), 'rule_id', rule_id, 'data_product', data_product, 'owner_name', owner_name, 'severity', severity
    ) END) AS steward,
    max(CASE WHEN quality_status = 'Filtered' THEN named_struct('failed', rows_failed, 'rule_id', rule_id) END).rule_id AS dropping_rule_id,
    nullif(array_join(sort_array(collect_set(CASE WHEN metric_completeness = 'Not Available' THEN expectation_name END)), ', '), '')
      AS unmeasured_expectations,
    count(*) AS expectation_count
  FROM dq_expectation_result
  WHERE execution_status = 'Completed'
  GROUP BY run_id, flow_name, window_start
)

SELECT
  flow.workspace_id,
  flow.pipeline_id,
  flow.pipeline_name,
  flow.run_id,
  flow.executed_at,
  flow.window_start,
  flow.run_date,
  updates.full_refresh,
  flow.flow_name,
  flow.dataset_name,
  CASE
    WHEN name_ends_with(flow.dataset_name, flow.flow_name) THEN flow.dataset_name
    ELSE flow.dataset_name || ', flow ' || substring_index(flow.flow_name, '.', -1)
  END AS subject,
  dataset_subject(flow.pipeline_id, flow.dataset_name, substring_index(flow.flow_name, '.', -1)) AS subject_id,
  asset_id('pipeline', known.workspace_id, flow.pipeline_id) AS asset_id,
  coalesce(flow.rows_written > 0 OR flow.rows_dropped > 0 OR (flow.source_status = 'COMPLETED' AND refreshed.run_id IS NOT NULL), false)
    AS did_work,
  flow.is_future,
  flow.rows_written,
  flow.rows_dropped,
  rules.dropping_rule_id,
  rules.unmeasured_expectations,
  coalesce(rules.expectation_count, 0) AS expectation_count,
  coalesce(rules.steward.data_product, table_setting(:table_data_products, flow.place_id, flow.dataset_name)) AS data_product,
  coalesce(rules.steward.owner_name, table_setting(:table_owners, flow.place_id, flow.dataset_name), updates.owner_name) AS owner_name,
  coalesce(rules.steward.severity, table_setting(:table_severities, flow.place_id, flow.dataset_name), updates.severity) AS severity,
  updates.environment
FROM (SELECT *, asset_id('pipeline', workspace_id, pipeline_id) AS place_id FROM dq_flow_result) AS flow
JOIN dq_update_result AS updates ON updates.run_id = flow.run_id
LEFT JOIN (SELECT run_id, max(workspace_id) AS workspace_id FROM databricks_pipeline_updates GROUP BY run_id) AS known ON known.run_id = flow.run_id
LEFT JOIN (SELECT DISTINCT run_id, dataset_name FROM dq_datasets WHERE dataset_type = 'MATERIALIZED_VIEW') AS refreshed
  ON refreshed.run_id = flow.run_id AND refreshed.dataset_name = flow.dataset_name
LEFT JOIN rules ON rules.run_id = flow.run_id AND rules.flow_name = flow.flow_name AND rules.window_start <=> flow.window_start
WHERE flow.execution_status = 'Completed'
