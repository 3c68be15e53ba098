-- description: Snapshots of system.lakeflow.jobs: each job's name and labels over time.
-- grain: one row per version of a job; rows may repeat
WITH parsed AS (
  SELECT *, from_json(record, '
    workspace_id STRING, job_id STRING, name STRING, tags STRING, change_time STRING, delete_time STRING, task_key STRING') AS r
  FROM records
)

SELECT
  file,
  position,
  CASE
    WHEN r.task_key IS NOT NULL THEN 'it is a row of job_tasks'
    WHEN r.workspace_id IS NULL OR r.job_id IS NULL THEN unreadable(record, 'it has no workspace_id or job_id')
    WHEN try_cast(r.change_time AS TIMESTAMP) IS NULL THEN 'its change_time is missing or not in ISO 8601'
    WHEN try_cast(r.delete_time AS TIMESTAMP) IS NULL AND r.delete_time <> '' THEN 'its delete_time is not in ISO 8601'
    WHEN r.tags <> '' AND get_json_object(r.tags, '$') IS NULL THEN 'its tags are not JSON'
    ELSE impossible_time(greatest(try_cast(r.change_time AS TIMESTAMP), try_cast(r.delete_time AS TIMESTAMP)), current_timestamp())
  END AS problem,
  r.workspace_id,
  r.job_id,
  r.name AS job_name,
  named_value(r.tags, :use_case_key) AS use_case,
  named_value(r.tags, :table_name_key) AS table_name,
  try_cast(r.change_time AS TIMESTAMP) AS change_time,
  try_cast(r.delete_time AS TIMESTAMP) AS delete_time
FROM parsed
