-- description: What each run did, and what decides whose failures it can recover: its root, its reruns and its trigger.
-- grain: one row per run, but for validations
-- storage: plumbing
-- scope: run_id
-- follows: run.run_id, root.run_id = root_run_id, adf_activity_runs.pipeline_run_id, databricks_task_runs.job_run_id,
--   adf_trigger_runs.trigger_run_id = trigger_run_id
-- columns:
--   started_at: When the root started, since that fixes which data the run is for. An update has its own start.
--   trigger_run_id: The trigger firing that started the root.
--   root_subject_id STRING: The subject of the root run.
--   root_status STRING: The status of the root run alone.
--   root_group STRING: Shared by the root and its reruns.
--   trigger_group STRING: Shared by the roots that a trigger firing and its reruns started.
--   own_group STRING: Shared by the run and its own reruns or retries.
--   is_rerun BOOLEAN: Whether the root repeats an earlier run.
--   is_slice BOOLEAN: Whether a tumbling-window or event trigger started the root.
--   has_steps BOOLEAN: Whether any of its activities or tasks is logged, with whatever status.
--   steps ARRAY<STRUCT<name STRING, table_name STRING, ended BIGINT, taken BIGINT, skipped BIGINT, unit STRING>>: The
--     activities and tasks that succeeded. Each has its own table or else '', its end in Unix milliseconds, and the rows or
--     files that it took in (-1 if it reports none) and skipped.
WITH steps AS (
  SELECT
    factory || '/' || pipeline_run_id AS run_key,
    status = 'Succeeded' AND NOT is_replayed AS is_done,
    coalesce(activity_name, '') AS name,
    coalesce(table_name, '') AS table_name,
    -- A copy of rows can skip whole files too, and then no count of rows shows the loss.
    files_skipped > 0 OR coalesce(rows_copied, rows_skipped) IS NULL AS is_in_files,
    CASE WHEN is_in_files THEN files_skipped ELSE rows_skipped END AS skipped,
    CASE WHEN is_in_files THEN files_written ELSE rows_copied END AS written,
    ended_at
  FROM adf_activity_runs

  UNION ALL
  SELECT workspace_id || '/' || job_run_id, status = 'Succeeded', coalesce(task_key, ''), '', false, NULL, NULL, ended_at
  FROM databricks_task_runs
),

done AS (
  SELECT run_key, sort_array(collect_list(CASE WHEN is_done AND ended_at IS NOT NULL THEN named_struct(
    'name', name, 'table_name', table_name, 'ended', unix_millis(ended_at),
    'taken', coalesce(written + skipped, written, skipped, -1), 'skipped', coalesce(skipped, 0),
    'unit', CASE WHEN is_in_files THEN 'files' ELSE 'rows' END
  ) END)) AS steps
  FROM steps
  GROUP BY run_key
)

SELECT
  run.run_id,
  run.run_key,
  run.run_kind,
  run.root_run_id,
  run.root_key,
  run.asset_id,
  run.factory,
  run.pipeline_name,
  run.environment,
  run.use_case,
  run.subject_table,
  run.status,
  CASE WHEN run.run_kind = 'Pipeline update' THEN run.started_at ELSE root.started_at END AS started_at,
  run.ended_at,
  run.is_continuous,
  run.is_future OR root.is_future AS is_future,
  run.trigger_type,
  root.trigger_run_id,
  subject_id(root.environment, root.asset_id, root.subject_table, NULL) AS root_subject_id,
  root.status AS root_status,
  coalesce(root.rerun_group_id, root.run_id) AS root_group,
  coalesce(firing.rerun_group_id, CASE WHEN is_slice(root.trigger_type) THEN root.trigger_run_id END) AS trigger_group,
  coalesce(run.rerun_group_id, run.run_id) AS own_group,
  is_rerun(root.source, root.run_id, root.rerun_group_id) OR is_rerun('ADF', firing.trigger_run_id, firing.rerun_group_id) AS is_rerun,
  is_slice(root.trigger_type) AS is_slice,
  done.run_key IS NOT NULL AS has_steps,
  CASE WHEN size(done.steps) > 0 THEN done.steps END AS steps
FROM etl_audit AS run
JOIN etl_audit AS root ON root.run_key = run.root_key
LEFT JOIN adf_trigger_runs AS firing ON firing.trigger_run_id = root.trigger_run_id AND firing.factory = root.factory
LEFT JOIN done ON done.run_key = run.run_key
WHERE NOT run.validate_only
