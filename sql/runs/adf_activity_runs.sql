-- description: The latest state of each attempt of an ADF activity, with the rows that it moved.
--   A failed attempt keeps its counts. An activity that a rerun only replayed moved nothing and started nothing.
-- grain: one row per activity attempt
-- key: activity_run_id, factory, pipeline_run_id, retry_count
-- scope: pipeline_run_id
-- follows: raw_adf_events.run_id
-- columns:
--   pipeline_run_id STRING: The pipeline run. Its own record may never have come.
--   use_case: The user property that settings name as the use case.
--   table_name: The user property that settings name as the table.
--   child_run_id: The pipeline run, job run, task run or update that the activity started.
WITH retries AS (
  -- Log Analytics has no retry count, so its records join the attempt that was under way. It cuts times to the second.
  SELECT factory, run_id, activity_run_id, retry_count, min(coalesce(started_at, logged_at)) - INTERVAL 2 SECOND AS begins_at
  FROM raw_adf_events
  WHERE record_kind = 'Activity' AND retry_count > 0
  GROUP BY factory, run_id, activity_run_id, retry_count
),

retry_spans AS (
  SELECT *, lead(begins_at) OVER (PARTITION BY factory, run_id, activity_run_id ORDER BY retry_count) AS ends_at FROM retries
),

latest AS (
  SELECT record.*, coalesce(record.retry_count, retry.retry_count, 0) AS attempt, run_status(record.source_status) AS status
  FROM raw_adf_events AS record
  LEFT JOIN retry_spans AS retry
    ON retry.factory = record.factory AND retry.run_id = record.run_id AND retry.activity_run_id = record.activity_run_id
    AND coalesce(record.started_at, record.logged_at) >= retry.begins_at
    AND coalesce(coalesce(record.started_at, record.logged_at) < retry.ends_at, true)
  WHERE record.record_kind = 'Activity'
  QUALIFY row_number() OVER (
    PARTITION BY record.factory, record.run_id, record.activity_run_id, coalesce(record.retry_count, retry.retry_count, 0)
    ORDER BY progress(run_status(record.source_status), record.logged_at) DESC, record.retry_count DESC, record.source_status,
      record.loaded_at DESC
  ) = 1
),

readings AS (
  -- A record is read again when settings name other labels, and then only its newest reading holds.
  SELECT factory, run_id, activity_run_id, logged_at, retry_count, use_case, table_name, is_replayed
  FROM raw_adf_events
  WHERE record_kind = 'Activity'
  QUALIFY loaded_at = max(loaded_at) OVER (PARTITION BY factory, run_id, activity_run_id, logged_at, source_status, retry_count)
),

known AS (
  -- What any record said, since the latest may leave it out.
  SELECT
    factory,
    run_id,
    activity_run_id,
    max_by(use_case, CASE WHEN use_case IS NOT NULL THEN logged_at END) AS use_case,
    max_by(table_name, CASE WHEN table_name IS NOT NULL THEN logged_at END) AS table_name,
    coalesce(bool_or(is_replayed), false) AS is_replayed,
    min(retry_count) AS first_retry_count
  FROM readings
  GROUP BY factory, run_id, activity_run_id
)

SELECT
  factory,
  activity_run_id,
  CASE WHEN attempt >= known.first_retry_count THEN attempt END AS retry_count,
  run_id AS pipeline_run_id,
  pipeline_name,
  activity_name,
  activity_type,
  status,
  source_status,
  started_at,
  CASE WHEN NOT is_open(status) THEN ended_at END AS ended_at,
  CASE WHEN NOT known.is_replayed THEN rows_read END AS rows_read,
  CASE WHEN NOT known.is_replayed THEN rows_copied END AS rows_copied,
  CASE WHEN NOT known.is_replayed THEN rows_affected END AS rows_affected,
  CASE WHEN NOT known.is_replayed THEN rows_skipped END AS rows_skipped,
  CASE WHEN NOT known.is_replayed THEN bytes_read END AS bytes_read,
  CASE WHEN NOT known.is_replayed THEN bytes_written END AS bytes_written,
  CASE WHEN NOT known.is_replayed THEN files_written END AS files_written,
  CASE WHEN NOT known.is_replayed THEN files_skipped END AS files_skipped,
  known.is_replayed,
  known.use_case,
  known.table_name,
  CASE WHEN NOT known.is_replayed THEN child_run_id END AS child_run_id,
  child_job_id,
  child_workspace_id,
  failure_type,
  error_code,
  error_message
FROM latest
JOIN known USING (factory, run_id, activity_run_id)
