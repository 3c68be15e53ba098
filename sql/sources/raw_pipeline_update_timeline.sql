-- description: Snapshots of system.lakeflow.pipeline_update_timeline, without user names.
-- grain: one row per slice of a pipeline update, of an hour at most; rows may repeat
-- scope: run_id
-- columns:
--   run_id: The update.
WITH parsed AS (
  SELECT *, from_json(record, '
    workspace_id STRING, pipeline_id STRING, update_id STRING, request_id STRING, update_type STRING,
    trigger_type STRING, trigger_details STRING,
    period_start_time STRING, period_end_time STRING, result_state STRING') AS r
  FROM records
)

SELECT
  file,
  position,
  CASE
    WHEN r.trigger_details <> '' AND get_json_object(r.trigger_details, '$') IS NULL THEN 'its trigger_details are not JSON'
    ELSE slice_problem(record, r.workspace_id || r.update_id, r.period_start_time, r.period_end_time)
  END AS problem,
  r.workspace_id,
  r.pipeline_id,
  r.update_id AS run_id,
  nullif(r.request_id, '') AS request_id,
  r.update_type,
  r.trigger_type,
  from_json(r.trigger_details, 'job_task STRUCT<job_task_run_id STRING>').job_task.job_task_run_id AS source_task_run_id,
  try_cast(r.period_start_time AS TIMESTAMP) AS period_start_time,
  try_cast(r.period_end_time AS TIMESTAMP) AS period_end_time,
  nullif(r.result_state, '') AS result_state
FROM parsed
