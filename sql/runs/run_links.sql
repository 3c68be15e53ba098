-- description: Every piece of evidence that one run started another. A row stays while either end is still missing,
--   so that the link closes when that end arrives.
-- grain: one row per piece of evidence
-- storage: plumbing
-- scope: witness_id
-- follows: child.run_id, caller.pipeline_run_id, job.run_id, retried.request_id,
--   any_activity.activity_run_id = via_id, any_task.run_id = via_id, any_job.run_id = via_id,
--   any_pipeline.run_id = via_id, named_update.run_id = via_id, any_update.request_id = via_id,
--   known_pipeline.run_id = parent_run_id, known_job.run_id = parent_run_id
-- columns:
--   witness_id STRING: The run, or the update request, whose record holds the evidence.
--   evidence STRING: predecessor, activity output, task run or run name.
--   precedence INT: Where evidence disagrees, the lowest wins.
--   via_id STRING: The id that the evidence names, where it must be looked up. For an update, that of its request.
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

adf_ids AS (
  -- The id in a run's name may be a pipeline run's or one of its activities'.
  SELECT factory, activity_run_id AS id, pipeline_run_id, activity_run_id, table_name FROM adf_activity_runs AS any_activity
  WHERE NOT is_replayed
  UNION ALL
  SELECT factory, run_id, run_id, NULL, NULL FROM adf_pipeline_runs AS any_pipeline
),

calls AS (
  SELECT * FROM adf_activity_runs AS caller WHERE child_run_id IS NOT NULL
),

called_jobs AS (
  SELECT calls.*, called.workspace_id, called.job_run_id
  FROM calls
  LEFT JOIN databricks_ids AS called
    ON called.id = calls.child_run_id AND coalesce(called.job_id = calls.child_job_id, true)
    -- Run ids repeat across workspaces. Without a workspace, the run must have started while the activity ran, or soon
    -- after a Web activity, which does not wait for it.
    AND coalesce(
      called.workspace_id = calls.child_workspace_id,
      called.started_at BETWEEN calls.started_at - INTERVAL 1 MINUTE AND coalesce(
        CASE WHEN calls.activity_type = 'WebActivity' THEN calls.ended_at + INTERVAL 1 HOUR ELSE calls.ended_at END, called.started_at
      )
    )
  WHERE calls.activity_type <> 'ExecutePipeline'
  QUALIFY row_number() OVER (
    PARTITION BY calls.factory, calls.pipeline_run_id, calls.activity_run_id, calls.retry_count
    ORDER BY abs(seconds_between(calls.started_at, called.started_at)), called.workspace_id, called.job_run_id
  ) = 1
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
  SELECT pipeline_run_id, 'activity output', 2, child_run_id, workspace_id, job_run_id, factory, pipeline_run_id, started_at,
    activity_run_id, table_name
  FROM called_jobs

  UNION ALL
  -- The call that started an update also started that update's retries.
  SELECT calls.pipeline_run_id, 'activity output', 2, any_update.request_id, coalesce(any_update.workspace_id, ''), any_update.run_id,
    calls.factory, calls.pipeline_run_id, calls.started_at, calls.activity_run_id, calls.table_name
  FROM calls
  JOIN databricks_pipeline_updates AS named_update
    ON named_update.run_id = calls.child_run_id AND coalesce(named_update.workspace_id = calls.child_workspace_id, true)
  JOIN databricks_pipeline_updates AS any_update
    ON any_update.request_id = named_update.request_id AND any_update.workspace_id <=> named_update.workspace_id
    AND any_update.started_at >= named_update.started_at

  UNION ALL
  SELECT started.witness_id, 'task run', 1, started.source_task_run_id,
    started.workspace_id, started.run_id, started.workspace_id, starter.job_run_id, started.started_at,
    nullif(starter.id, starter.job_run_id), NULL
  FROM started_by_tasks AS started
  LEFT JOIN databricks_ids AS starter ON starter.workspace_id = started.workspace_id AND starter.id = started.source_task_run_id
  WHERE started.source_task_run_id IS NOT NULL

  UNION ALL
  -- Where two factories have the id, the one in the run's name wins.
  SELECT jobs.run_id, 'run name', CASE WHEN startswith(lower(jobs.run_name), 'adf_' || named.factory || '_') THEN 3 ELSE 4 END, jobs.adf_id,
    jobs.workspace_id, jobs.run_id, named.factory, named.pipeline_run_id, jobs.started_at, named.activity_run_id, named.table_name
  FROM jobs
  LEFT JOIN adf_ids AS named ON named.id = jobs.adf_id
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
LEFT JOIN parents ON parents.run_id = claims.parent_run_id AND parents.place = claims.parent_place
