-- description: Each Databricks job run, one-time runs included, with its job's name and labels as of its start.
-- grain: one row per workspace and run
-- key: run_id, workspace_id
-- scope: run_id
-- follows: raw_job_run_timeline.run_id, databricks_run_costs.run_id, raw_jobs.job_id = job_id
-- columns:
--   use_case: The job's own tag. etl_audit adds mapped and inherited ones.
--   is_job_deleted BOOLEAN: Whether the job has since been deleted.
--   has_unpriced_usage BOOLEAN: Whether some of its usage has no list price, which makes its cost, and any sum with it, unknown.
WITH slices AS (
  SELECT *, row_number() OVER (
    PARTITION BY workspace_id, run_id ORDER BY period_end_time DESC, period_start_time DESC, result_state DESC
  ) = 1 AS is_latest
  FROM raw_job_run_timeline
),

runs AS (
  SELECT
    workspace_id,
    run_id,
    max(job_id) AS job_id,
    max(run_name) AS run_name,
    max(CASE WHEN table_name IS NOT NULL THEN named_struct('at_time', loaded_at, 'name', table_name) END).name AS table_name,
    max(run_type) AS run_type,
    min(trigger_type) AS trigger_type,
    bool_or(is_continuous_trigger(trigger_type)) AS is_continuous,
    max(source_task_run_id) AS source_task_run_id,
    min(period_start_time) AS started_at,
    max(period_end_time) AS last_seen_at,
    bool_or(is_future(period_end_time, loaded_at)) AS is_future,
    -- A repair reuses the run's id, so a run that has ended can open again.
    max(CASE WHEN is_latest THEN result_state END) AS result_state,
    max(CASE WHEN is_latest THEN termination_code END) AS termination_code,
    min(CASE WHEN slice_status(result_state) = 'Failed' THEN period_end_time END) AS first_failed_at,
    count(DISTINCT CASE WHEN result_state IS NOT NULL THEN period_end_time END) AS ended_attempts
  FROM slices
  GROUP BY workspace_id, run_id
),

jobs AS (
  SELECT *, max(delete_time) OVER every_version >= max(change_time) OVER every_version AS is_deleted
  FROM raw_jobs
  WINDOW every_version AS (PARTITION BY workspace_id, job_id)
)

SELECT
  runs.workspace_id,
  runs.job_id,
  runs.run_id,
  coalesce(jobs.job_name, runs.run_name) AS job_name,
  slice_status(runs.result_state) AS status,
  runs.result_state AS source_status,
  runs.termination_code,
  runs.started_at,
  CASE WHEN runs.result_state IS NOT NULL THEN runs.last_seen_at END AS ended_at,
  runs.ended_attempts + CASE WHEN runs.result_state IS NULL THEN 1 ELSE 0 END AS attempts,
  runs.first_failed_at,
  costs.list_cost,
  coalesce(costs.unpriced_records > 0, false) AS has_unpriced_usage,
  jobs.use_case,
  coalesce(runs.table_name, jobs.table_name) AS table_name,
  runs.run_name,
  runs.run_type,
  runs.trigger_type,
  runs.is_continuous,
  runs.source_task_run_id,
  coalesce(jobs.is_deleted, false) AS is_job_deleted,
  runs.is_future
FROM runs
LEFT JOIN databricks_run_costs AS costs ON costs.workspace_id = runs.workspace_id AND costs.run_id = runs.run_id
LEFT JOIN jobs ON jobs.workspace_id = runs.workspace_id AND jobs.job_id = runs.job_id
QUALIFY row_number() OVER (
  PARTITION BY runs.workspace_id, runs.run_id
  ORDER BY version_distance(jobs.change_time, runs.started_at), jobs.delete_time, jobs.loaded_at DESC, jobs.job_name
) = 1
