-- description: Every piece of evidence that one run started another. A row stays while either end is still missing,
--   so that the link closes when that end arrives.
-- grain: one row per piece of evidence
-- scope: witness_id
-- follows: child.run_id, caller.pipeline_run_id, job.run_id, retried.request_id,
--   any_activity.activity_run_id = via_id, any_task.run_id = via_id, any_job.run_id = via_id,
--   known_pipeline.run_id = parent_run_id, known_job.run_id = parent_run_id
-- columns:
--   witness_id STRING: The run, or the update request, whose record holds the evidence.
--   evidence STRING: predecessor, activity output, task run or run name.
--   precedence INT: Where evidence disagrees, the lowest wins.
--   via_id STRING: The id that the evidence names, where it must be looked up.
--   run_id: The child run.
--   run_key: The child run's key; NULL while it is missing.
--   parent_key: The parent's key; NULL while it is missing.
--   linked_at TIMESTAMP: When the witness started. Of two callers, the first wins.
--   step_id STRING: The activity run or task run that started the child, where the evidence names it.
--   table_name: That activity's label.
WITH databricks_ids AS (
  -- An id in a URL or a trigger may be a job run's or one of its task runs'.
  SELECT workspace_id, job_id, run_id AS id, run_id AS job_run_id, started_at FROM databricks_job_runs AS any_job
  UNION ALL
  SELECT workspace_id, job_id, run_id AS id, job_run_id, started_at FROM databricks_task_runs AS any_task
),

calls AS (
  SELECT * FROM adf_activity_runs AS caller WHERE child_run_id IS NOT NULL
),

jobs AS (
  SELECT *, lower(nullif(regexp_extract(run_name, '^ADF_.*_([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})$', 1), '')) AS adf_id
  FROM databricks_job_runs AS job
),

started_by_tasks AS (
  SELECT run_id AS witness_id, workspace_id, run_id, source_task_run_id, started_at FROM jobs
  UNION ALL
  -- A retry of an update may not repeat what triggered its request.
  SELECT request_id, workspace_id, run_id,
    coalesce(source_task_run_id, max(source_task_run_id) OVER (PARTITION BY workspace_id, request_id)), started_at
  FROM databricks_pipeline_updates AS retried
),

claims AS (
  SELECT run_id AS witness_id, 'predecessor' AS evidence, 1 AS precedence, CAST(NULL AS STRING) AS via_id,
    factory AS place, run_id, factory AS parent_place, parent_run_id, started_at AS linked_at,
    CAST(NULL AS STRING) AS step_id, CAST(NULL AS STRING) AS table_name
  FROM adf_pipeline_runs AS child
  WHERE parent_run_id IS NOT NULL

  UNION ALL
  SELECT pipeline_run_id, 'activity output', 2, NULL, factory, child_run_id, factory, pipeline_run_id, started_at,
    activity_run_id, table_name
  FROM calls
  WHERE activity_type = 'ExecutePipeline'

  UNION ALL
  SELECT calls.pipeline_run_id, 'activity output', 2, calls.child_run_id,
    called.workspace_id, called.job_run_id, calls.factory, calls.pipeline_run_id, calls.started_at, calls.activity_run_id, calls.table_name
  FROM calls
  LEFT JOIN databricks_ids AS called
    ON called.id = calls.child_run_id AND coalesce(called.job_id = calls.child_job_id, true)
    -- Run ids repeat across workspaces. Without a workspace, the run must have started while the activity ran.
    AND coalesce(
      called.workspace_id = calls.child_workspace_id,
      called.started_at BETWEEN calls.started_at - INTERVAL 1 MINUTE AND coalesce(calls.ended_at, called.started_at)
    )
  WHERE calls.activity_type <> 'ExecutePipeline'

  UNION ALL
  SELECT started.witness_id, 'task run', 1, started.source_task_run_id,
    started.workspace_id, started.run_id, started.workspace_id, starter.job_run_id, started.started_at,
    nullif(starter.id, starter.job_run_id), NULL
  FROM started_by_tasks AS started
  LEFT JOIN databricks_ids AS starter ON starter.workspace_id = started.workspace_id AND starter.id = started.source_task_run_id
  WHERE started.source_task_run_id IS NOT NULL

  UNION ALL
  SELECT jobs.run_id, 'run name', 3, jobs.adf_id,
    jobs.workspace_id, jobs.run_id, any_activity.factory, coalesce(any_activity.pipeline_run_id, jobs.adf_id), jobs.started_at,
    any_activity.activity_run_id, any_activity.table_name
  FROM jobs
  LEFT JOIN adf_activity_runs AS any_activity ON any_activity.activity_run_id = jobs.adf_id AND NOT any_activity.is_replayed
  WHERE jobs.adf_id IS NOT NULL
),

parents AS (
  SELECT factory AS place, run_id FROM adf_pipeline_runs AS known_pipeline
  UNION ALL
  SELECT workspace_id AS place, run_id FROM databricks_job_runs AS known_job
)

SELECT DISTINCT
  claims.witness_id,
  claims.evidence,
  claims.precedence,
  claims.via_id,
  claims.run_id,
  claims.place || '/' || claims.run_id AS run_key,
  claims.parent_run_id,
  parents.place || '/' || parents.run_id AS parent_key,
  claims.linked_at,
  claims.step_id,
  claims.table_name
FROM claims
LEFT JOIN parents ON parents.run_id = claims.parent_run_id AND coalesce(parents.place = claims.parent_place, true)
