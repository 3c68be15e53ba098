-- description: Snapshots of system.lakeflow.job_task_run_timeline, without task parameters.
-- grain: one row per slice of a task run, of an hour at most; rows may repeat
-- scope: job_run_id
-- columns:
--   run_id: The task run.
WITH parsed AS (
  SELECT *, from_json(record, '
    workspace_id STRING, job_id STRING, run_id STRING, job_run_id STRING, task_key STRING,
    period_start_time STRING, period_end_time STRING, result_state STRING, termination_code STRING') AS r
  FROM records
)

SELECT
  file,
  position,
  slice_problem(record, r.workspace_id || r.run_id || r.job_run_id, r.period_start_time, r.period_end_time) AS problem,
  r.workspace_id,
  r.job_id,
  r.run_id,
  r.job_run_id,
  r.task_key,
  try_cast(r.period_start_time AS TIMESTAMP) AS period_start_time,
  try_cast(r.period_end_time AS TIMESTAMP) AS period_end_time,
  nullif(r.result_state, '') AS result_state,
  nullif(r.termination_code, '') AS termination_code
FROM parsed
