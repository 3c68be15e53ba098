-- description: ADF pipeline runs, job runs and pipeline updates in one shape, each with its parent and its own labels.
-- grain: one row per run
-- storage: plumbing
-- key: run_id, run_key
-- scope: run_id
-- follows: adf_pipeline_runs.run_id, databricks_job_runs.run_id, databricks_pipeline_updates.run_id,
--   dq_flow_result.run_id, run_links.run_id
-- columns:
--   use_case: The run's own label, or the one that settings give its name.
--   subject_table: The table that the run's own label names, or else that of the activity that started it.
--   caller_table STRING: The label of the activity that started it.
--   rows_unlabelled: The part of rows_copied from activities that have no table label of their own.
--   parent_step_id STRING: The activity run or task run that started it, where the logs say.
--   has_unpriced_usage BOOLEAN: Whether some of its usage has no list price, which makes its cost, and any sum with it, unknown.
WITH dropped AS (
  SELECT run_id, max(workspace_id) AS logged_workspace_id, sum(rows_dropped) AS rows_dropped FROM dq_flow_result GROUP BY run_id
),

runs AS (
  SELECT 'ADF' AS source, 'ADF pipeline' AS run_kind, factory, CAST(NULL AS STRING) AS workspace_id, run_id,
    CAST(NULL AS STRING) AS pipeline_id, pipeline_name, use_case, table_name, status, source_status, started_at, ended_at,
    queue_seconds, rows_read, rows_copied, CAST(NULL AS BIGINT) AS rows_dropped, CAST(NULL AS DECIMAL(28, 8)) AS list_cost,
    false AS has_unpriced_usage, rerun_group_id, error_message,
    CASE WHEN contains(resource_id, '/microsoft.synapse/')
      THEN 'https://web.azuresynapse.net/en/monitoring/pipelineruns/' || run_id || '?workspace=' || url_encode(resource_id)
      ELSE 'https://adf.azure.com/monitoring/pipelineruns/' || run_id || '?factory=' || resource_id
    END AS run_url,
    asset_id('adf', factory, pipeline_name) AS asset_id, false AS is_continuous, CAST(NULL AS TIMESTAMP) AS first_failed_at,
    own_table_name, trigger_type, trigger_run_id, false AS validate_only, is_future, rows_unlabelled
  FROM adf_pipeline_runs

  UNION ALL
  SELECT 'DATABRICKS', 'Job', NULL, workspace_id, run_id,
    job_id, job_name, use_case, table_name, status, source_status, started_at, ended_at,
    NULL, NULL, NULL, NULL, list_cost,
    has_unpriced_usage, run_id, CASE WHEN status = 'Failed' THEN termination_code END,
    named_value(:workspace_urls, workspace_id) || '/jobs/' || job_id || '/runs/' || run_id,
    asset_id('job', workspace_id, CASE WHEN coalesce(run_type, 'JOB_RUN') = 'JOB_RUN' THEN job_id ELSE without_run_suffix(job_name) END),
    is_continuous, first_failed_at,
    table_name, trigger_type, NULL, false, is_future, NULL
  FROM databricks_job_runs

  UNION ALL
  SELECT 'DATABRICKS', 'Pipeline update', NULL, workspace_id, updates.run_id,
    pipeline_id, pipeline_name, use_case, table_name, status, source_status, started_at, ended_at,
    NULL, NULL, NULL, dropped.rows_dropped, list_cost,
    has_unpriced_usage, request_id, error_message,
    named_value(:workspace_urls, workspace_id) || '/pipelines/' || pipeline_id || '/updates/' || updates.run_id,
    asset_id('pipeline', workspace_id, pipeline_id), is_continuous, NULL,
    table_name, trigger_type, NULL, update_type = 'VALIDATE', is_future, NULL
  FROM databricks_pipeline_updates AS updates
  LEFT JOIN dropped ON dropped.run_id = updates.run_id AND coalesce(dropped.logged_workspace_id = updates.workspace_id, true)
),

parents AS (
  SELECT run_key, parent_key, parent_run_id, max(step_id) OVER same_link AS step_id, max(table_name) OVER same_link AS table_name
  FROM run_links
  WHERE parent_key <> run_key
  WINDOW same_link AS (PARTITION BY run_key, parent_key)
  QUALIFY row_number() OVER (PARTITION BY run_key ORDER BY precedence, linked_at, parent_key) = 1
),

keyed AS (
  SELECT *, coalesce(factory, workspace_id, '') || '/' || run_id AS run_key FROM runs
)

SELECT
  run.source,
  run.run_kind,
  run.factory,
  run.workspace_id,
  run.run_id,
  run.run_key,
  parents.parent_run_id,
  parents.parent_key,
  parents.step_id AS parent_step_id,
  run.asset_id,
  run.pipeline_id,
  run.pipeline_name,
  coalesce(run.use_case, mapped(:use_cases_by_name, run.factory, run.workspace_id, NULL, run.pipeline_name)) AS use_case,
  run.table_name,
  coalesce(run.own_table_name, parents.table_name) AS subject_table,
  parents.table_name AS caller_table,
  run.status,
  run.source_status,
  run.started_at,
  run.ended_at,
  run.first_failed_at,
  run.is_continuous,
  run.queue_seconds,
  run.rows_read,
  run.rows_copied,
  run.rows_unlabelled,
  run.rows_dropped,
  run.list_cost,
  run.has_unpriced_usage,
  run.rerun_group_id,
  run.error_message,
  run.run_url,
  run.trigger_type,
  run.trigger_run_id,
  run.validate_only,
  run.is_future
FROM keyed AS run
LEFT JOIN parents ON parents.run_key = run.run_key
