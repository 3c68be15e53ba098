-- description: Everything that ran in ADF and Databricks, in one vocabulary, with its root run, use case and owner.
--   A run counts only its own rows and cost, so sums over this table are right.
-- grain: one row per ADF pipeline run, job run or pipeline update
-- key: run_id, run_key
-- scope: run_id
-- follows: run_nodes.run_id, run_ancestors.run_id
-- columns:
--   factory: The run's factory; for a Databricks run, that of the ADF run that started it.
--   depth INT: 0 for a root, 1 for its children, and so on.
--   inherits_table BOOLEAN: Whether the activity or run that started it works for the same table.
--   parent_step_id STRING: The activity run or task run that started it, where the logs say.
--   has_unpriced_usage BOOLEAN: Whether some of its usage has no list price, which makes its cost, and any sum with it, unknown.
WITH roots AS (
  SELECT * FROM run_ancestors
  WHERE ancestor_key IS NOT NULL
  QUALIFY row_number() OVER (PARTITION BY run_key ORDER BY distance DESC) = 1
),

inherited AS (
  SELECT
    run_key,
    min_by(use_case, CASE WHEN use_case IS NOT NULL THEN distance END) AS use_case,
    min_by(subject_table, CASE WHEN subject_table IS NOT NULL THEN distance END) AS subject_table,
    min_by(asset_id, distance) AS parent_asset_id
  FROM run_ancestors
  WHERE ancestor_key IS NOT NULL
  GROUP BY run_key
),

runs AS (
  SELECT
    run.* EXCEPT (factory, use_case, subject_table),
    coalesce(run.factory, roots.factory) AS factory,
    coalesce(
      run.use_case,
      inherited.use_case,
      mapped(:use_cases_by_place, coalesce(run.factory, roots.factory), run.workspace_id, NULL, NULL)
    ) AS use_case,
    -- An update takes no parameters, so it does the same work whoever calls it.
    CASE WHEN run.run_kind = 'Pipeline update' THEN run.table_name ELSE coalesce(run.subject_table, inherited.subject_table) END
      AS subject_table,
    coalesce(run.caller_table, inherited.subject_table) AS outer_table,
    coalesce(roots.ancestor_run_id, run.run_id) AS root_run_id,
    coalesce(roots.ancestor_key, run.run_key) AS root_key,
    inherited.parent_asset_id,
    coalesce(roots.asset_id, run.asset_id) AS root_asset_id,
    roots.ancestor_name AS root_name,
    coalesce(roots.distance, 0) AS depth
  FROM run_nodes AS run
  LEFT JOIN roots ON roots.run_key = run.run_key
  LEFT JOIN inherited ON inherited.run_key = run.run_key
)

SELECT
  source,
  run_kind,
  factory,
  workspace_id,
  run_id,
  CASE WHEN depth > 0 THEN parent_run_id END AS parent_run_id,
  CASE WHEN depth > 0 THEN parent_step_id END AS parent_step_id,
  root_run_id,
  depth,
  use_case,
  pipeline_id,
  pipeline_name,
  table_name,
  subject_table,
  coalesce(lower(subject_table) = lower(outer_table), false) AS inherits_table,
  status,
  source_status,
  started_at,
  ended_at,
  reporting_date(started_at, :time_zone) AS run_date,
  seconds_between(started_at, ended_at) AS duration_seconds,
  queue_seconds,
  first_failed_at,
  is_continuous,
  rows_read,
  rows_copied,
  CASE WHEN subject_table IS NULL THEN rows_unlabelled END AS rows_unlabelled,
  rows_dropped,
  list_cost,
  has_unpriced_usage,
  coalesce(mapped(:environments, factory, workspace_id, use_case, pipeline_name),
    mapped(:environments, factory, workspace_id, use_case, root_name)) AS environment,
  coalesce(mapped(:owners, factory, workspace_id, use_case, pipeline_name),
    mapped(:owners, factory, workspace_id, use_case, root_name)) AS owner_name,
  coalesce(mapped(:severities, factory, workspace_id, use_case, pipeline_name),
    mapped(:severities, factory, workspace_id, use_case, root_name)) AS severity,
  rerun_group_id,
  trigger_type,
  trigger_run_id,
  validate_only,
  is_future,
  error_message,
  run_url,
  asset_id,
  parent_asset_id,
  root_asset_id,
  run_key,
  CASE WHEN depth > 0 THEN parent_key END AS parent_key,
  root_key
FROM runs
