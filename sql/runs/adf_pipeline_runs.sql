-- description: The latest state of each ADF pipeline run, with the rows that its own activities moved.
-- grain: one row per factory and run
-- key: run_id, factory
-- scope: run_id
-- follows: raw_adf_events.run_id, adf_activity_runs.pipeline_run_id
-- columns:
--   parent_run_id: The run that this one's record names as its caller.
--   use_case: The run's own label. etl_audit adds mapped and inherited ones.
--   rows_unlabelled: The part of rows_copied from activities that have no table label of their own.
--   own_table_name STRING: The table that the run's own label names, whatever its activities say.
WITH latest AS (
  SELECT *, run_status(source_status) AS status
  FROM raw_adf_events
  WHERE record_kind = 'Pipeline'
  QUALIFY row_number() OVER (
    PARTITION BY factory, run_id
    ORDER BY progress(run_status(source_status), logged_at) DESC, rerun_group_id DESC, source_status, loaded_at DESC
  ) = 1
),

readings AS (
  SELECT
    *,
    progress(run_status(source_status), logged_at) AS recency,
    -- A record is read again when settings name other parameters, and then only its newest reading holds.
    loaded_at = max(loaded_at) OVER (PARTITION BY factory, run_id, logged_at, source_status, rerun_group_id) AS is_newest
  FROM raw_adf_events
  WHERE record_kind = 'Pipeline'
),

known AS (
  -- The latest value that any record gave, since a later record may leave it out.
  SELECT
    factory,
    run_id,
    max_by(use_case, CASE WHEN use_case <> '' AND is_newest THEN recency END) AS use_case,
    max_by(table_name, CASE WHEN table_name <> '' AND is_newest THEN recency END) AS table_name,
    max_by(annotations, CASE WHEN size(annotations) > 0 THEN recency END) AS annotations,
    max_by(pipeline_name, CASE WHEN pipeline_name <> '' THEN recency END) AS pipeline_name,
    max_by(rerun_group_id, CASE WHEN rerun_group_id <> '' THEN recency END) AS rerun_group_id,
    max_by(parent_run_id, CASE WHEN parent_run_id <> '' THEN recency END) AS parent_run_id,
    max_by(trigger_name, CASE WHEN trigger_name <> '' THEN recency END) AS trigger_name,
    max_by(trigger_type, CASE WHEN trigger_type <> '' THEN recency END) AS trigger_type,
    max_by(trigger_run_id, CASE WHEN trigger_run_id <> '' THEN recency END) AS trigger_run_id,
    max_by(execution_started_at, CASE WHEN execution_started_at IS NOT NULL THEN recency END) AS execution_started_at,
    bool_or(is_future(greatest(started_at, ended_at), loaded_at)) AS is_future
  FROM readings
  GROUP BY factory, run_id
),

activities AS (
  SELECT
    factory,
    pipeline_run_id,
    sum(CASE WHEN status = 'Succeeded' THEN rows_read END) AS rows_read,
    sum(CASE WHEN status = 'Succeeded' THEN rows_copied END) AS rows_copied,
    sum(CASE WHEN status = 'Succeeded' AND table_name IS NULL THEN rows_copied END) AS rows_unlabelled,
    -- An activity's label speaks for the run only if no other activity contradicts it.
    CASE WHEN min(use_case) = max(use_case) THEN min(use_case) END AS use_case,
    CASE WHEN min(table_name) = max(table_name) THEN min(table_name) END AS table_name
  FROM adf_activity_runs
  GROUP BY factory, pipeline_run_id
)

SELECT
  run.factory,
  run.run_id,
  known.pipeline_name,
  run.status,
  run.source_status,
  coalesce(run.started_at, run.logged_at) AS started_at,
  CASE WHEN NOT is_open(run.status) THEN run.ended_at END AS ended_at,
  seconds_between(run.started_at, known.execution_started_at) AS queue_seconds,
  known.rerun_group_id,
  known.parent_run_id,
  known.trigger_name,
  known.trigger_type,
  known.trigger_run_id,
  coalesce(known.use_case, activities.use_case, annotation(known.annotations, :use_case_key, :use_case_position)) AS use_case,
  coalesce(known.table_name, activities.table_name, annotation(known.annotations, :table_name_key, :table_name_position)) AS table_name,
  coalesce(known.table_name, annotation(known.annotations, :table_name_key, :table_name_position)) AS own_table_name,
  activities.rows_read,
  activities.rows_copied,
  activities.rows_unlabelled,
  run.failure_type,
  run.error_message,
  run.resource_id,
  known.is_future
FROM latest AS run
JOIN known ON known.factory = run.factory AND known.run_id = run.run_id
LEFT JOIN activities ON activities.factory = run.factory AND activities.pipeline_run_id = run.run_id
