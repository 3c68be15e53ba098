-- description: Snapshots of system.lakeflow.job_run_timeline, without job parameters but for the table's.
-- grain: one row per slice of a job run, of an hour at most; rows may repeat
-- scope: run_id
-- columns:
--   table_name: The job parameter that names the table.
WITH parsed AS (
  SELECT *, from_json(record, '
    workspace_id STRING, job_id STRING, run_id STRING, period_start_time STRING, period_end_time STRING,
    result_state STRING, termination_code STRING, trigger_type STRING, run_type STRING, run_name STRING,
    source_task_run_id STRING, root_task_run_id STRING, job_run_id STRING, job_parameters STRING') AS r
  FROM records
)

SELECT
  file,
  position,
  CASE
    WHEN r.job_run_id IS NOT NULL THEN 'it is a row of job_task_run_timeline'
    ELSE slice_problem(record, r.workspace_id || r.run_id, r.period_start_time, r.period_end_time)
  END AS problem,
  r.workspace_id,
  r.job_id,
  r.run_id,
  try_cast(r.period_start_time AS TIMESTAMP) AS period_start_time,
  try_cast(r.period_end_time AS TIMESTAMP) AS period_end_time,
  nullif(r.result_state, '') AS result_state,
  nullif(r.termination_code, '') AS termination_code,
  r.trigger_type,
  r.run_type,
  nullif(r.run_name, '') AS run_name,
  coalesce(nullif(r.source_task_run_id, ''), nullif(r.root_task_run_id, '')) AS source_task_run_id,
  -- Databricks documents a map of maps, and exports hold a plain one too.
  CASE WHEN r.job_parameters <> '{}' THEN array_min(transform(
    array_append(filter(map_values(from_json(r.job_parameters, 'MAP<STRING, STRING>')), part -> startswith(part, '{')), r.job_parameters),
    part -> table_label(part, :table_name_parameter, :table_name_is_unset)
  )) END AS table_name
FROM parsed
