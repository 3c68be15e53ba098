-- description: How each flow of an update ended, and the rows that it wrote and dropped.
-- grain: one row per update and flow; per hour too, in a continuous update
-- key: run_id, flow_name, window_start
-- scope: run_id
-- follows: raw_pipeline_events.update_id, dq_update_result.run_id, dq_datasets.run_id
-- columns:
--   run_id: The update.
--   dataset_name: The dataset that the flow writes.
--   run_date: The day of executed_at, in the reporting time zone.
--   started_at: The flow's first event, which is usually that it was queued.
--   execution_started_at: When the flow left the queue; NULL if it has not.
--   failed_at TIMESTAMP: When the flow itself last reported a failure or a violation, however a later try went. NULL if
--     only its update's end implies that it failed.
--   violation_dataset STRING: The dataset whose Fail expectation stopped the flow, unless a later try made that good.
--   error_message: The error of the flow's failure, unless a later try made that good.
WITH events AS (
  SELECT
    event.*,
    hour_window(updates.is_continuous, event.event_time) AS window_start,
    has_counts(event.expectation_counts, event.rows_output, event.rows_upserted, event.rows_deleted, event.rows_dropped) AS is_batch
  FROM raw_pipeline_events AS event
  JOIN dq_update_result AS updates ON updates.run_id = event.update_id
  WHERE event.event_type = 'flow_progress' AND event.flow_name IS NOT NULL
    -- Events with timings alone follow a flow's end, and say nothing about it.
    AND (event.source_status IS NOT NULL
      OR has_counts(event.expectation_counts, event.rows_output, event.rows_upserted, event.rows_deleted, event.rows_dropped))
),

counts AS (
  SELECT
    update_id,
    flow_name,
    window_start,
    sum(rows_output) AS rows_output,
    sum(rows_upserted) AS rows_upserted,
    sum(rows_deleted) AS rows_deleted,
    sum(rows_dropped) AS rows_dropped
  FROM (
    SELECT DISTINCT update_id, flow_name, window_start, event_id, rows_output, rows_upserted, rows_deleted, rows_dropped
    FROM events
    WHERE coalesce(rows_output, rows_upserted, rows_deleted, rows_dropped) IS NOT NULL
  )
  GROUP BY update_id, flow_name, window_start
),

spans AS (
  SELECT
    update_id,
    flow_name,
    window_start,
    min(event_time) AS first_event_at,
    min(CASE WHEN source_status IS DISTINCT FROM 'QUEUED' THEN event_time END) AS execution_started_at,
    max(CASE WHEN is_batch THEN event_time END) AS last_batch_at,
    max(event_time) AS last_event_at,
    bool_or(is_future(event_time, loaded_at)) AS is_future
  FROM events
  GROUP BY update_id, flow_name, window_start
),

statuses AS (
  SELECT update_id, flow_name, window_start, event_id, event_time, dataset_name, source_status, error_message
  FROM events
  WHERE source_status IS NOT NULL
  QUALIFY row_number() OVER (
    PARTITION BY update_id, flow_name, window_start
    ORDER BY event_time DESC, sequence_number DESC, source_status IN ('COMPLETED', 'FAILED', 'STOPPED', 'SKIPPED') DESC,
      event_id, length(error_message) DESC
  ) = 1
),

failures AS (
  SELECT update_id, flow_name, window_start, event_time, error_message
  FROM events
  WHERE source_status = 'FAILED'
  QUALIFY row_number() OVER (
    PARTITION BY update_id, flow_name, window_start ORDER BY event_time DESC, sequence_number DESC, event_id, length(error_message) DESC
  ) = 1
),

definitions AS (
  SELECT update_id, coalesce(flow_name, dataset_name) AS flow_name, max(dataset_name) AS dataset_name, max(event_time) AS defined_at
  FROM raw_pipeline_events
  WHERE event_type = 'flow_definition' AND coalesce(flow_name, dataset_name) IS NOT NULL
  GROUP BY update_id, coalesce(flow_name, dataset_name)
),

flows AS (
  SELECT
    coalesce(spans.update_id, definitions.update_id) AS run_id,
    coalesce(spans.flow_name, definitions.flow_name) AS flow_name,
    coalesce(definitions.dataset_name, statuses.dataset_name, spans.flow_name, definitions.flow_name) AS logged_dataset,
    spans.window_start,
    spans.first_event_at,
    spans.execution_started_at,
    spans.last_batch_at,
    spans.last_event_at,
    spans.is_future,
    definitions.defined_at,
    statuses.event_id,
    statuses.event_time AS status_at,
    statuses.source_status,
    statuses.error_message,
    failures.event_time AS failed_at,
    failures.error_message AS failure_message,
    -- A stream never completes, so its next batch is what shows that it got over a failure.
    coalesce(spans.window_start IS NOT NULL AND spans.last_batch_at > failures.event_time, false) AS has_resumed
  FROM spans
  LEFT JOIN statuses
    ON statuses.update_id = spans.update_id AND statuses.flow_name = spans.flow_name AND statuses.window_start <=> spans.window_start
  LEFT JOIN failures
    ON failures.update_id = spans.update_id AND failures.flow_name = spans.flow_name AND failures.window_start <=> spans.window_start
  FULL JOIN definitions ON definitions.update_id = spans.update_id AND definitions.flow_name = spans.flow_name
),

judged AS (
  SELECT
    flows.*,
    updates.workspace_id,
    updates.pipeline_id,
    updates.pipeline_name,
    updates.is_continuous,
    updates.is_future AS is_update_future,
    coalesce(target.dataset_name, qualified_name(flows.logged_dataset, updates.catalog_name, updates.schema_name)) AS dataset_name,
    CASE
      WHEN flows.source_status = 'COMPLETED' THEN 'Completed'
      WHEN flows.source_status = 'FAILED' THEN 'Failed'
      WHEN flows.source_status IN ('STOPPED', 'CANCELED') THEN 'Cancelled'
      WHEN flows.source_status IN ('SKIPPED', 'EXCLUDED') THEN 'Skipped'
      WHEN flows.window_start < date_trunc('HOUR', updates.last_event_at) THEN CASE
        WHEN flows.failed_at IS NOT NULL AND NOT flows.has_resumed THEN 'Failed'
        -- An hour in which the flow only got ready is no run that wrote nothing.
        WHEN flows.last_batch_at IS NULL AND flows.source_status IN ('QUEUED', 'PLANNING', 'STARTING') THEN 'Skipped'
        ELSE 'Completed'
      END
      ELSE updates.execution_status
    END AS execution_status,
    coalesce(
      CASE WHEN NOT updates.is_continuous THEN flows.status_at END, flows.last_event_at, updates.ended_at, flows.defined_at
    ) AS executed_at
  FROM flows
  JOIN dq_update_result AS updates ON updates.run_id = flows.run_id
  LEFT JOIN dq_datasets AS target ON target.run_id = flows.run_id AND target.logged_name = flows.logged_dataset
  -- A view is defined as a flow, but runs only inside the flows that read it.
  WHERE NOT updates.validate_only AND (flows.first_event_at IS NOT NULL OR NOT coalesce(target.is_view, false))
),

violations AS (
  -- The violation may be on the flow's own event, or on the update's, where only its text names the flow.
  SELECT
    flow.run_id,
    flow.flow_name,
    flow.window_start,
    coalesce(named_view.dataset_name, flow.dataset_name) AS dataset_name,
    event.event_time,
    event.violated_expectations,
    event.error_message
  FROM judged AS flow
  JOIN raw_pipeline_events AS event
    ON event.update_id = flow.run_id AND hour_window(flow.is_continuous, event.event_time) <=> flow.window_start
    AND coalesce(event.flow_name = flow.flow_name, name_ends_with(flow.flow_name, event.violation_flow))
  LEFT JOIN dq_datasets AS named_view
    ON named_view.run_id = flow.run_id AND named_view.logged_name = event.violation_flow AND named_view.is_view
  WHERE event.is_violation AND (event.flow_name IS NOT NULL OR flow.failed_at IS NOT NULL OR flow.execution_status = 'Failed')
  QUALIFY row_number() OVER (
    PARTITION BY flow.run_id, flow.flow_name, flow.window_start
    ORDER BY event.violated_expectations IS NULL, event.event_time DESC, event.event_id, length(event.error_message) DESC
  ) = 1
),

results AS (
  SELECT *, execution_status = 'Completed' OR (execution_status = 'Running' AND has_resumed) AS is_made_good FROM judged
)

SELECT
  flow.workspace_id,
  flow.pipeline_id,
  flow.pipeline_name,
  flow.run_id,
  flow.flow_name,
  flow.dataset_name,
  flow.execution_status,
  flow.source_status,
  flow.executed_at,
  flow.first_event_at AS started_at,
  flow.execution_started_at,
  coalesce(flow.failed_at, violations.event_time) AS failed_at,
  flow.window_start,
  reporting_date(flow.executed_at, :time_zone) AS run_date,
  counts.rows_output,
  counts.rows_upserted,
  counts.rows_deleted,
  CASE WHEN flow.execution_status = 'Completed' OR coalesce(counts.rows_output, counts.rows_upserted, counts.rows_deleted) IS NOT NULL
    THEN coalesce(counts.rows_output, 0) + coalesce(counts.rows_upserted, 0) + coalesce(counts.rows_deleted, 0)
  END AS rows_written,
  counts.rows_dropped,
  CASE WHEN NOT flow.is_made_good THEN violations.dataset_name END AS violation_dataset,
  CASE WHEN NOT flow.is_made_good THEN violations.violated_expectations END AS violated_expectations,
  flow.event_id AS source_event_id,
  coalesce(flow.is_future, flow.is_update_future) AS is_future,
  coalesce(CASE WHEN NOT flow.is_made_good THEN coalesce(violations.error_message, flow.failure_message) END, flow.error_message)
    AS error_message
FROM results AS flow
LEFT JOIN counts ON counts.update_id = flow.run_id AND counts.flow_name = flow.flow_name AND counts.window_start <=> flow.window_start
LEFT JOIN violations
  ON violations.run_id = flow.run_id AND violations.flow_name = flow.flow_name AND violations.window_start <=> flow.window_start
