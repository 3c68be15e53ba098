-- description: The latest state of each ADF pipeline run, with the rows that its own activities moved.
-- grain: one row per factory and run
-- key: run_id, factory
-- scope: run_id
-- follows: raw_adf_events.run_id, adf_activity_runs.pipeline_run_id
-- columns:
--   parent_run_id: The run that this one's record names as its caller.
--   use_case: The run's own label. etl_audit adds mapped and inherited ones.
--   own_table_name STRING: The table that the run's own label names, whatever its activities say.
WITH latest AS (
  SELECT
    *,
    run_status(source_status) AS status,
    bool_or(is_future(greatest(started_at, ended_at), loaded_at)) OVER (PARTITION BY factory, run_id) AS is_future
  FROM raw_adf_events
  WHERE record_kind = 'Pipeline'
  QUALIFY row_number() OVER (
    PARTITION BY factory, run_id
    ORDER BY progress(run_status(source_status), logged_at) DESC, rerun_group_id DESC, source_status, loaded_at DESC
  ) = 1
),

activities AS (
  SELECT
    factory,
    pipeline_run_id,
    sum(CASE WHEN status = 'Succeeded' THEN rows_read END) AS rows_read,
    sum(CASE WHEN status = 'Succeeded' THEN rows_copied END) AS rows_copied,
    -- An activity's label speaks for the run only if no other activity contradicts it.
    CASE WHEN min(use_case) = max(use_case) THEN min(use_case) END AS use_case,
    CASE WHEN min(table_name) = max(table_name) THEN min(table_name) END AS table_name
  FROM adf_activity_runs
  GROUP BY factory, pipeline_run_id
)

SELECT
  run.factory,
  run.run_id,
  run.pipeline_name,
  run.status,
  run.source_status,
  coalesce(run.started_at, run.logged_at) AS started_at,
  CASE WHEN NOT is_open(run.status) THEN run.ended_at END AS ended_at,
  seconds_between(run.started_at, run.execution_started_at) AS queue_seconds,
  run.rerun_group_id,
  run.parent_run_id,
  run.trigger_name,
  run.trigger_type,
  run.trigger_run_id,
  coalesce(run.use_case, activities.use_case, annotation(run.annotations, :use_case_key, :use_case_position)) AS use_case,
  coalesce(run.table_name, activities.table_name, annotation(run.annotations, :table_name_key, :table_name_position)) AS table_name,
  coalesce(run.table_name, annotation(run.annotations, :table_name_key, :table_name_position)) AS own_table_name,
  activities.rows_read,
  activities.rows_copied,
  run.failure_type,
  run.error_message,
  run.resource_id,
  run.is_future
FROM latest AS run
LEFT JOIN activities ON activities.factory = run.factory AND activities.pipeline_run_id = run.run_id
