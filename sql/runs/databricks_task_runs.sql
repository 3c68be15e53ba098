-- description: Each run of a task of a Databricks job. A retry or a repair is a task run of its own.
-- grain: one row per workspace and task run
-- key: run_id, workspace_id
-- scope: job_run_id
-- follows: raw_job_task_run_timeline.job_run_id, databricks_job_runs.run_id
-- columns:
--   run_id: The task run.
WITH latest AS (
  SELECT *, min(period_start_time) OVER (PARTITION BY workspace_id, job_run_id, run_id) AS started_at
  FROM raw_job_task_run_timeline
  QUALIFY row_number() OVER (
    PARTITION BY workspace_id, job_run_id, run_id ORDER BY period_end_time DESC, period_start_time DESC, result_state DESC
  ) = 1
)

SELECT
  task.workspace_id,
  task.job_id,
  task.job_run_id,
  task.run_id,
  job.job_name,
  task.task_key,
  slice_status(task.result_state) AS status,
  task.result_state AS source_status,
  task.termination_code,
  task.started_at,
  CASE WHEN task.result_state IS NOT NULL THEN task.period_end_time END AS ended_at
FROM latest AS task
LEFT JOIN databricks_job_runs AS job ON job.workspace_id = task.workspace_id AND job.run_id = task.job_run_id
