-- description: The Lakeflow updates that a continuous job started. They are streams, though their own logs do not say so.
-- grain: one row per workspace and update
-- storage: plumbing
-- columns:
--   run_id: The update.
WITH job_runs AS (
  SELECT DISTINCT workspace_id, run_id FROM raw_job_run_timeline WHERE is_continuous_trigger(trigger_type)
),

-- An update's trigger may name the job run or one of its task runs.
starters AS (
  SELECT workspace_id, run_id FROM job_runs
  UNION
  SELECT task.workspace_id, task.run_id
  FROM raw_job_task_run_timeline AS task
  JOIN job_runs ON job_runs.workspace_id = task.workspace_id AND job_runs.run_id = task.job_run_id
),

-- A retry of an update may not repeat what triggered its request.
requests AS (
  SELECT DISTINCT started.workspace_id, coalesce(started.request_id, started.run_id) AS request_id
  FROM raw_pipeline_update_timeline AS started
  JOIN starters ON starters.workspace_id = started.workspace_id AND starters.run_id = started.source_task_run_id
)

SELECT DISTINCT updates.workspace_id, updates.run_id
FROM raw_pipeline_update_timeline AS updates
JOIN requests ON requests.workspace_id = updates.workspace_id AND requests.request_id = coalesce(updates.request_id, updates.run_id)
