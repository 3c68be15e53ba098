-- description: The latest state of each attempt of an ADF activity, with the rows that it moved.
--   A failed attempt keeps its counts.
-- grain: one row per activity attempt
-- key: activity_run_id, factory, retry_count
-- scope: pipeline_run_id
-- follows: raw_adf_events.run_id
-- columns:
--   pipeline_run_id STRING: The pipeline run. Its own record may never have come.
--   use_case: The user property that settings name as the use case.
--   table_name: The user property that settings name as the table.
WITH latest AS (
  SELECT *, run_status(source_status) AS status
  FROM raw_adf_events
  WHERE record_kind = 'Activity'
  QUALIFY row_number() OVER (
    PARTITION BY factory, run_id, activity_run_id, coalesce(retry_count, 0)
    ORDER BY progress(run_status(source_status), logged_at) DESC, retry_count DESC, source_status, loaded_at DESC
  ) = 1
)

SELECT
  factory,
  activity_run_id,
  retry_count,
  run_id AS pipeline_run_id,
  pipeline_name,
  activity_name,
  activity_type,
  status,
  source_status,
  started_at,
  CASE WHEN NOT is_open(status) THEN ended_at END AS ended_at,
  rows_read,
  rows_copied,
  rows_skipped,
  bytes_read,
  bytes_written,
  files_written,
  files_skipped,
  coalesce(is_replayed, false) AS is_replayed,
  use_case,
  table_name,
  child_run_id,
  child_job_id,
  child_workspace_id,
  failure_type,
  error_code,
  error_message
FROM latest
