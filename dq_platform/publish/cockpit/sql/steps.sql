-- The steps of the chosen runs. A long run keeps its failed and its longest steps. Where the limit bites, it takes
-- from the runs with the most steps.
WITH chosen AS (
  SELECT explode(from_json(:runs, 'ARRAY<STRING>')) AS root_key
),

parents AS (
  SELECT run_key, parent_key
  FROM etl_audit
  WHERE root_key IN (SELECT root_key FROM chosen) AND started_at >= :earliest
),

-- The activity or task that started a run, by its step_id in run_steps.
calls AS (
  SELECT child_run_id AS run_id, activity_run_id || '#' || CAST(coalesce(retry_count, 0) AS STRING) AS step_id
  FROM adf_activity_runs
  WHERE started_at >= :earliest AND child_run_id IS NOT NULL
  UNION ALL
  SELECT run_id, workspace_id || '/' || source_task_run_id || '#task' FROM databricks_job_runs WHERE started_at >= :earliest
  UNION ALL
  SELECT run_id, workspace_id || '/' || source_task_run_id || '#task' FROM databricks_pipeline_updates WHERE started_at >= :earliest
),

steps AS (
  SELECT
    root_key,
    run_id,
    run_key,
    step_id,
    step_kind,
    left(step_name, 200) AS step_name,
    depth,
    status,
    started_at,
    ended_at,
    queue_seconds,
    CASE WHEN is_bottleneck THEN own_seconds END AS bottleneck_seconds,
    left(error_message, 300) AS error_message,
    count(*) OVER (PARTITION BY root_key) AS steps_in_run,
    row_number() OVER (
      PARTITION BY root_key
      ORDER BY is_bottleneck DESC, depth = 0 DESC, status = 'Failed' DESC, run_seconds DESC NULLS LAST, step_id
    ) AS importance
  FROM run_steps
  WHERE root_key IN (SELECT root_key FROM chosen) AND (started_at >= :earliest OR started_at IS NULL)
),

callers AS (
  SELECT steps.run_key AS parent_key, calls.run_id, min(steps.importance) AS caller_importance
  FROM calls
  JOIN steps ON steps.step_id = calls.step_id
  GROUP BY steps.run_key, calls.run_id
)

SELECT steps.* EXCEPT (run_id, step_id), parents.parent_key, callers.caller_importance
FROM steps
LEFT JOIN parents ON parents.run_key = steps.run_key
LEFT JOIN callers ON callers.parent_key = parents.parent_key AND callers.run_id = steps.run_id
WHERE importance <= :steps_per_run
ORDER BY importance, steps.root_key
