-- description: Where each end-to-end run spent its time: its runs, ADF activities, job tasks and Lakeflow flows.
-- grain: one row per step
-- scope: root_run_id
-- follows: etl_audit.root_run_id, adf_activity_runs.pipeline_run_id = run_id, databricks_task_runs.job_run_id = run_id,
--   dq_flow_result.run_id = run_id
-- columns:
--   run_id: The run, or the run that the step is part of.
--   run_key: The key of that run.
--   step_id STRING: Identifies the step within its end-to-end run.
--   step_kind STRING: ADF pipeline, Activity, Job, Task, Pipeline update or Flow.
--   step_name STRING: The pipeline, activity, job, task or flow.
--   depth INT: 0 for the root, 1 for its parts, 2 for the runs that those started, and so on.
--   queue_seconds: The wait before it began to execute: a flow's or an ADF run's in the queue, and that of a job or an
--     update until its first task or flow began.
--   run_seconds DOUBLE: From start to end, less the queue; NULL while it is open.
--   own_seconds DOUBLE: The time that no part of it, and no run that it started, accounts for; for a flow, without its
--     wait. NULL for a ForEach or other container, since the logs do not say what it contains.
--   is_bottleneck BOOLEAN: Whether it has the most own seconds in its end-to-end run.
WITH parts AS (
  SELECT run.root_run_id, run.root_key, run.run_id, run.run_key, run.depth, part.* EXCEPT (place, owner_run_id)
  FROM (
    SELECT factory AS place, pipeline_run_id AS owner_run_id, activity_run_id || '#' || CAST(coalesce(retry_count, 0) AS STRING) AS step_id,
      'Activity' AS step_kind, activity_name AS step_name, status, started_at, started_at AS working_since, ended_at, error_message,
      CASE WHEN activity_type = 'ExecutePipeline' OR startswith(activity_type, 'Databricks') OR child_run_id IS NOT NULL
        THEN activity_run_id
      END AS caller_id,
      activity_type IN ('ForEach', 'IfCondition', 'Switch', 'Until') AS is_container
    FROM adf_activity_runs

    UNION ALL
    SELECT workspace_id, job_run_id, workspace_id || '/' || run_id || '#task', 'Task', task_key, status, started_at, started_at, ended_at,
      CASE WHEN status = 'Failed' THEN termination_code END, run_id, false
    FROM databricks_task_runs

    UNION ALL
    SELECT workspace_id, run_id, run_id || '#' || flow_name, 'Flow', flow_name, replace(execution_status, 'Completed', 'Succeeded'),
      started_at, coalesce(execution_started_at, CASE WHEN execution_status <> 'Running' THEN executed_at END),
      CASE WHEN execution_status <> 'Running' THEN executed_at END, error_message, NULL, false
    FROM dq_flow_result
    WHERE window_start IS NULL AND started_at IS NOT NULL
  ) AS part
  JOIN etl_audit AS run ON run.run_id = part.owner_run_id AND coalesce(coalesce(run.workspace_id, run.factory) = part.place, true)
),

called AS (
  SELECT parts.run_key, parts.step_id, max(seconds_between(child.started_at, least(child.ended_at, parts.ended_at))) AS seconds
  FROM parts
  JOIN etl_audit AS child ON child.parent_key = parts.run_key AND child.started_at BETWEEN parts.started_at AND parts.ended_at
  WHERE parts.caller_id IS NOT NULL AND coalesce(child.parent_step_id = parts.caller_id, true)
  GROUP BY parts.run_key, parts.step_id
),

spans AS (
  SELECT run_key, min(started_at) AS started_at, max(ended_at) AS ended_at
  FROM (
    SELECT run_key, working_since AS started_at, ended_at FROM parts
    UNION ALL
    SELECT parent_key, started_at, ended_at FROM etl_audit WHERE parent_key IS NOT NULL
  )
  GROUP BY run_key
),

steps AS (
  SELECT run.root_run_id, run.root_key, run.run_id, run.run_key, run.run_key AS step_id, run.run_kind AS step_kind,
    run.pipeline_name AS step_name, 2 * run.depth AS depth, run.status, run.started_at, run.ended_at, run.error_message,
    CASE
      WHEN run.source = 'ADF' THEN run.queue_seconds
      WHEN spans.started_at >= run.started_at THEN seconds_between(run.started_at, spans.started_at)
    END AS queue_seconds,
    run.duration_seconds - coalesce(seconds_between(spans.started_at, spans.ended_at), 0) AS own_seconds
  FROM etl_audit AS run
  LEFT JOIN spans ON spans.run_key = run.run_key

  UNION ALL
  SELECT root_run_id, root_key, run_id, parts.run_key, parts.step_id, step_kind, step_name, 2 * depth + 1, status, started_at, ended_at,
    error_message, CASE WHEN step_kind = 'Flow' THEN seconds_between(started_at, working_since) END,
    CASE WHEN NOT coalesce(is_container, false) THEN seconds_between(working_since, ended_at) - coalesce(called.seconds, 0) END
  FROM parts
  LEFT JOIN called ON called.run_key = parts.run_key AND called.step_id = parts.step_id
),

bottlenecks AS (
  SELECT root_key, step_id
  FROM steps
  WHERE own_seconds > 0
  QUALIFY row_number() OVER (PARTITION BY root_key ORDER BY own_seconds DESC, step_id) = 1
)

SELECT
  steps.root_run_id,
  steps.root_key,
  run_id,
  run_key,
  steps.step_id,
  step_kind,
  step_name,
  depth,
  status,
  started_at,
  ended_at,
  queue_seconds,
  seconds_between(started_at, ended_at) - coalesce(queue_seconds, 0) AS run_seconds,
  CASE WHEN own_seconds < 0 THEN 0 ELSE own_seconds END AS own_seconds,
  bottlenecks.step_id IS NOT NULL AS is_bottleneck,
  error_message
FROM steps
LEFT JOIN bottlenecks ON bottlenecks.root_key = steps.root_key AND bottlenecks.step_id = steps.step_id
