-- description: How each Lakeflow update ended, from its event log. Most failed updates fail before any flow is defined,
--   and show only here. Maintenance and explore-only updates are left out.
-- grain: one row per update
-- key: run_id
-- scope: run_id
-- follows: raw_pipeline_events.update_id, continuous_job_updates.run_id, raw_pipelines.pipeline_id = pipeline_id
-- columns:
--   run_id: The update.
--   execution_status: Completed, Failed, Cancelled or Running.
--   last_event_at TIMESTAMP: The time of the update's latest event.
--   is_continuous: Whether its log, its pipeline's settings or its job's trigger says that it runs continuously, or its
--     counts span more than six hours and it has not Completed.
--   source_event_id: The event that gave the update its status.
WITH events AS (
  SELECT
    *,
    CASE WHEN has_counts(expectation_counts, rows_output, rows_upserted, rows_deleted, rows_dropped)
      AND NOT is_future(event_time, loaded_at) THEN event_time
    END AS counted_at
  FROM raw_pipeline_events
),

updates AS (
  SELECT
    update_id,
    max(workspace_id) AS workspace_id,
    max(pipeline_id) AS pipeline_id,
    max(pipeline_name) AS pipeline_name,
    max(cause) AS cause,
    coalesce(bool_or(validate_only), false) AS validate_only,
    bool_or(full_refresh) AS full_refresh,
    coalesce(bool_or(is_continuous), false) AS is_continuous,
    bool_or(is_development) AS is_development,
    max(catalog_name) AS catalog_name,
    max(schema_name) AS schema_name,
    min(event_time) AS started_at,
    max(event_time) AS last_event_at,
    coalesce(max(counted_at) > min(counted_at) + INTERVAL 6 HOUR, false) AS counts_for_hours,
    bool_or(event_type IN ('create_update', 'update_progress') AND is_future(event_time, loaded_at)) AS is_future,
    max(CASE WHEN is_violation THEN error_message END) AS violation_message
  FROM events
  GROUP BY update_id
  HAVING NOT bool_or(is_ignored)
),

states AS (
  SELECT update_id, event_id, event_time, source_status, error_message
  FROM raw_pipeline_events
  WHERE event_type = 'update_progress' AND source_status IS NOT NULL
  QUALIFY row_number() OVER (
    PARTITION BY update_id
    ORDER BY source_status IN ('COMPLETED', 'FAILED', 'CANCELED', 'CANCELLED') DESC,
      event_time DESC, sequence_number DESC, event_id, length(error_message) DESC
  ) = 1
),

ended AS (
  SELECT *, CASE
    WHEN source_status = 'COMPLETED' THEN 'Completed'
    WHEN source_status = 'FAILED' THEN 'Failed'
    WHEN source_status IN ('CANCELED', 'CANCELLED') THEN 'Cancelled'
  END AS end_status
  FROM states
),

settings AS (
  SELECT updates.update_id, pipelines.is_continuous
  FROM updates
  JOIN raw_pipelines AS pipelines
    ON pipelines.pipeline_id = updates.pipeline_id AND coalesce(pipelines.workspace_id = updates.workspace_id, true)
  WHERE pipelines.is_continuous IS NOT NULL
  QUALIFY row_number() OVER (
    PARTITION BY updates.update_id ORDER BY version_distance(pipelines.change_time, updates.started_at), pipelines.is_continuous
  ) = 1
)

SELECT
  updates.workspace_id,
  updates.pipeline_id,
  updates.pipeline_name,
  updates.update_id AS run_id,
  coalesce(ended.end_status, 'Running') AS execution_status,
  ended.source_status,
  updates.started_at,
  CASE WHEN ended.end_status IS NOT NULL THEN ended.event_time END AS ended_at,
  updates.last_event_at,
  updates.validate_only,
  updates.full_refresh,
  updates.is_continuous OR coalesce(settings.is_continuous, false) OR by_job.run_id IS NOT NULL
    OR (updates.counts_for_hours AND ended.end_status IS DISTINCT FROM 'Completed') AS is_continuous,
  updates.is_development,
  updates.is_future,
  updates.cause,
  updates.catalog_name,
  updates.schema_name,
  mapped(:environments, NULL, updates.workspace_id, NULL, updates.pipeline_name) AS environment,
  mapped(:owners, NULL, updates.workspace_id, NULL, updates.pipeline_name) AS owner_name,
  mapped(:severities, NULL, updates.workspace_id, NULL, updates.pipeline_name) AS severity,
  ended.event_id AS source_event_id,
  CASE WHEN ended.end_status = 'Failed' THEN coalesce(updates.violation_message, ended.error_message) END AS error_message
FROM updates
LEFT JOIN ended ON ended.update_id = updates.update_id
LEFT JOIN settings ON settings.update_id = updates.update_id
LEFT JOIN (SELECT DISTINCT run_id FROM continuous_job_updates) AS by_job ON by_job.run_id = updates.update_id
