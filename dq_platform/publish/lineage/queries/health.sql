-- For each pipeline, job and dataset: its latest run, and what is wrong with that run or still open from an earlier one.
WITH flows AS (
  SELECT *, 'dataset/' || dataset_name AS asset_id FROM dq_flow_result WHERE executed_at >= :since AND is_future IS NOT TRUE
),

runs AS (
  SELECT asset_id, run_id, status, coalesce(ended_at, started_at) AS at, error_message
  FROM etl_audit
  WHERE run_kind <> 'Pipeline update' AND started_at >= :since AND is_future IS NOT TRUE

  UNION ALL
  SELECT asset_id, run_id, replace(execution_status, 'Completed', 'Succeeded'),
    max(executed_at) OVER (PARTITION BY asset_id, run_id, window_start), error_message
  FROM flows
),

-- A run that is still going, or was skipped, leaves the verdict of the one before. Of several flows, the worst counts.
latest AS (
  SELECT * FROM runs
  QUALIFY row_number() OVER (
    PARTITION BY asset_id
    ORDER BY status IN ('Queued', 'Running', 'Skipped'), at DESC, status = 'Failed' DESC, status = 'Succeeded', run_id, error_message
  ) = 1
),

causes AS (
  SELECT latest.asset_id, failed.step || coalesce(': ' || failed.error_message, '') AS cause
  FROM latest
  JOIN failed_steps AS failed ON failed.run_id = latest.run_id
  WHERE NOT failed.is_made_good AND NOT startswith(latest.asset_id, 'dataset/')
  QUALIFY row_number() OVER (
    PARTITION BY latest.asset_id ORDER BY failed.error_message IS NULL, failed.level DESC, failed.ended_at, failed.step
  ) = 1
),

failures AS (
  SELECT found.*, run.root_key, incident.status IS NOT DISTINCT FROM 'Resolved' AS is_resolved
  FROM dq_alerts AS found
  JOIN etl_audit AS run ON run.run_id = found.run_id
  LEFT JOIN dq_incidents AS incident ON incident.incident_id = found.incident_id
  WHERE found.kind = 'run_failed' AND found.detected_at >= :since
),

-- The latest runs that failed, and in whose end-to-end run all that failed has been resolved.
settled AS (
  SELECT latest.asset_id
  FROM latest
  JOIN etl_audit AS run ON run.run_id = latest.run_id
  JOIN failures ON failures.root_key = run.root_key
  WHERE latest.status = 'Failed'
  GROUP BY latest.asset_id
  HAVING bool_and(failures.is_resolved)
),

-- A mute silences messages. It does not make a run with a failed step good.
troubles AS (
  SELECT kind, asset_id, run_id, table_name, last_detected_at AS at, kind = 'run_failed' OR severity IN ('High', 'Critical') AS is_serious,
    incident_id || ' is open on ' || subject || ': ' || evidence AS trouble
  FROM dq_incidents
  WHERE status IN ('Open', 'Acknowledged') AND NOT is_noise

  UNION ALL
  SELECT kind, asset_id, run_id, table_name, detected_at, false, 'Muted on ' || subject || ': ' || evidence
  FROM failures
  WHERE is_muted AND recovered_at IS NULL AND run_id IN (SELECT run_id FROM latest)
),

placed AS (
  SELECT explode(array(asset_id, 'dataset/' || table_name)) AS asset_id, at, is_serious, trouble FROM troubles

  UNION
  -- A failure shows on the runs above it too.
  SELECT above.asset_id, at, is_serious, trouble
  FROM troubles
  JOIN (SELECT run_id, asset_id FROM etl_audit UNION ALL SELECT run_id, asset_id FROM run_ancestors) AS above
    ON above.run_id = troubles.run_id
  WHERE kind = 'run_failed'

  UNION
  -- A Lakeflow pipeline is no asset, so what concerns all of it shows on its datasets.
  SELECT written.asset_id, at, is_serious, trouble
  FROM troubles
  JOIN (SELECT DISTINCT asset_id, asset_id('pipeline', workspace_id, pipeline_id) AS pipeline FROM flows) AS written
    ON written.pipeline = troubles.asset_id
  WHERE troubles.table_name IS NULL
),

gathered AS (
  SELECT asset_id, max(at) AS at, bool_or(is_serious) AS is_serious, sort_array(collect_set(left(trouble, 700))) AS troubles
  FROM placed
  WHERE asset_id IS NOT NULL
  GROUP BY asset_id
)

SELECT
  coalesce(latest.asset_id, gathered.asset_id) AS asset_id,
  coalesce(latest.at, gathered.at) AS at,
  latest.run_id,
  latest.status,
  CASE WHEN latest.status = 'Failed' THEN left(coalesce(causes.cause, latest.error_message), 700) END AS error,
  settled.asset_id IS NOT NULL AS is_resolved,
  coalesce(gathered.troubles, array()) AS troubles,
  coalesce(gathered.is_serious, false) AS is_serious
FROM latest
LEFT JOIN causes ON causes.asset_id = latest.asset_id
LEFT JOIN settled ON settled.asset_id = latest.asset_id
FULL JOIN gathered ON gathered.asset_id = latest.asset_id
