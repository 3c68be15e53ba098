-- description: Each Lakeflow update. The system table leads; the event log, which is quicker, fills in what it lacks.
-- grain: one row per workspace and update
-- key: run_id, workspace_id
-- scope: run_id
-- follows: raw_pipeline_update_timeline.run_id, dq_update_result.run_id, databricks_run_costs.run_id,
--   continuous_job_updates.run_id, raw_pipelines.pipeline_id = pipeline_id
-- columns:
--   run_id: The update.
--   use_case: The pipeline's own tag. etl_audit adds mapped and inherited ones.
--   has_unpriced_usage BOOLEAN: Whether some of its usage has no list price, which makes its cost, and any sum with it, unknown.
WITH timeline AS (
  SELECT
    workspace_id,
    run_id,
    max(pipeline_id) AS pipeline_id,
    max(request_id) AS request_id,
    max(update_type) AS update_type,
    max(trigger_type) AS trigger_type,
    max(source_task_run_id) AS source_task_run_id,
    min(period_start_time) AS started_at,
    bool_or(is_future(period_end_time, loaded_at)) AS is_future,
    -- An update is never repaired, so at most one of its slices has a state.
    max(result_state) AS result_state,
    max(CASE WHEN result_state IS NOT NULL THEN period_end_time END) AS ended_at
  FROM raw_pipeline_update_timeline
  GROUP BY workspace_id, run_id
),

updates AS (
  SELECT
    coalesce(timeline.workspace_id, logged.workspace_id) AS workspace_id,
    coalesce(timeline.pipeline_id, logged.pipeline_id) AS pipeline_id,
    coalesce(timeline.run_id, logged.run_id) AS run_id,
    logged.pipeline_name,
    coalesce(timeline.result_state, CASE WHEN logged.ended_at IS NOT NULL THEN logged.source_status END) AS result_state,
    coalesce(timeline.started_at, logged.started_at) AS started_at,
    coalesce(timeline.ended_at, logged.ended_at) AS ended_at,
    timeline.request_id,
    coalesce(
      timeline.update_type,
      CASE WHEN logged.validate_only THEN 'VALIDATE' WHEN logged.full_refresh THEN 'FULL_REFRESH' ELSE 'REFRESH' END
    ) AS update_type,
    coalesce(timeline.trigger_type, logged.cause) AS trigger_type,
    timeline.source_task_run_id,
    logged.is_continuous,
    logged.error_message,
    coalesce(timeline.is_future, logged.is_future) AS is_future
  FROM timeline
  FULL JOIN dq_update_result AS logged ON logged.run_id = timeline.run_id AND coalesce(logged.workspace_id = timeline.workspace_id, true)
)

SELECT
  updates.workspace_id,
  updates.pipeline_id,
  updates.run_id,
  coalesce(pipelines.pipeline_name, updates.pipeline_name) AS pipeline_name,
  slice_status(updates.result_state) AS status,
  updates.result_state AS source_status,
  updates.started_at,
  updates.ended_at,
  costs.list_cost,
  coalesce(costs.unpriced_records > 0, false) AS has_unpriced_usage,
  pipelines.use_case,
  pipelines.table_name,
  coalesce(updates.request_id, updates.run_id) AS request_id,
  updates.update_type,
  updates.trigger_type,
  updates.source_task_run_id,
  coalesce(updates.is_continuous, pipelines.is_continuous, false) OR by_job.run_id IS NOT NULL AS is_continuous,
  updates.error_message,
  updates.is_future
FROM updates
LEFT JOIN databricks_run_costs AS costs ON costs.workspace_id = updates.workspace_id AND costs.run_id = updates.run_id
LEFT JOIN continuous_job_updates AS by_job ON by_job.workspace_id = updates.workspace_id AND by_job.run_id = updates.run_id
LEFT JOIN raw_pipelines AS pipelines
  ON pipelines.workspace_id = updates.workspace_id AND pipelines.pipeline_id = updates.pipeline_id
QUALIFY row_number() OVER (
  PARTITION BY updates.workspace_id, updates.run_id
  ORDER BY version_distance(pipelines.change_time, updates.started_at), pipelines.delete_time, pipelines.loaded_at DESC,
    pipelines.pipeline_name, pipelines.is_continuous DESC
) = 1
