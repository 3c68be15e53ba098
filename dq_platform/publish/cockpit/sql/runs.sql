-- The runs that someone may ask about: those behind open incidents, then each pipeline's latest, slowest and last
-- failed ones in turn, so that a pipeline that runs every minute does not crowd out one that runs every night.
WITH recent AS (
  SELECT run_key, factory, workspace_id, pipeline_name, status, started_at, duration_seconds
  FROM end_to_end_runs
  WHERE started_at >= :runs_since
),

ranked AS (
  SELECT
    run_key,
    least(
      row_number() OVER (PARTITION BY factory, workspace_id, pipeline_name ORDER BY started_at DESC, run_key),
      3 * row_number() OVER (PARTITION BY factory, workspace_id, pipeline_name ORDER BY duration_seconds DESC NULLS LAST, run_key),
      CASE WHEN status = 'Failed' THEN 2 * row_number() OVER (
        PARTITION BY factory, workspace_id, pipeline_name ORDER BY status = 'Failed' DESC, started_at DESC, run_key
      ) END
    ) AS turn
  FROM recent
),

chosen AS (
  SELECT run_key, min(turn) AS turn
  FROM (
    SELECT run_key, turn FROM ranked WHERE turn <= 30
    UNION ALL
    SELECT explode(from_json(:incident_runs, 'ARRAY<STRING>')) AS run_key, 0 AS turn
  ) AS wanted
  GROUP BY run_key
),

usual AS (
  SELECT factory, workspace_id, pipeline_name, median(duration_seconds) AS usual_seconds
  FROM recent
  WHERE status = 'Succeeded'
  GROUP BY factory, workspace_id, pipeline_name
  HAVING count(*) >= 5
)

SELECT
  run.run_key,
  root_run_id,
  run_kind,
  run.pipeline_name,
  use_case,
  environment,
  owner_name,
  status,
  started_at,
  ended_at,
  duration_seconds,
  usual_seconds,
  rows_copied,
  rows_dropped,
  list_cost,
  run_url
FROM end_to_end_runs AS run
JOIN chosen ON chosen.run_key = run.run_key
LEFT JOIN usual
  ON usual.factory <=> run.factory AND usual.workspace_id <=> run.workspace_id AND usual.pipeline_name = run.pipeline_name
WHERE run.started_at >= :earliest
ORDER BY turn, started_at DESC, run.run_key
