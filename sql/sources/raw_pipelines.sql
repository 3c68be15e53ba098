-- description: Snapshots of system.lakeflow.pipelines: each pipeline's name and labels over time.
-- grain: one row per version of a pipeline; rows may repeat
-- columns:
--   is_continuous: Whether the pipeline's settings say that it runs continuously; NULL where they were not read.
WITH parsed AS (
  SELECT *, from_json(record, '
    workspace_id STRING, pipeline_id STRING, name STRING, tags STRING, settings STRING, change_time STRING, delete_time STRING') AS r
  FROM records
)

SELECT
  file,
  position,
  CASE
    WHEN r.workspace_id IS NULL OR r.pipeline_id IS NULL THEN unreadable(record, 'it has no workspace_id or pipeline_id')
    WHEN try_cast(r.change_time AS TIMESTAMP) IS NULL THEN 'its change_time is missing or not in ISO 8601'
    WHEN try_cast(r.delete_time AS TIMESTAMP) IS NULL AND r.delete_time <> '' THEN 'its delete_time is not in ISO 8601'
    WHEN r.tags <> '' AND get_json_object(r.tags, '$') IS NULL THEN 'its tags are not JSON'
    ELSE impossible_time(greatest(try_cast(r.change_time AS TIMESTAMP), try_cast(r.delete_time AS TIMESTAMP)), current_timestamp())
  END AS problem,
  r.workspace_id,
  r.pipeline_id,
  r.name AS pipeline_name,
  named_value(r.tags, :use_case_key) AS use_case,
  named_value(r.tags, :table_name_key) AS table_name,
  try_cast(r.change_time AS TIMESTAMP) AS change_time,
  try_cast(r.delete_time AS TIMESTAMP) AS delete_time,
  try_cast(get_json_object(r.settings, '$.continuous') AS BOOLEAN) AS is_continuous
FROM parsed
