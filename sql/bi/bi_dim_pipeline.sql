-- description: ADF pipelines, jobs and Lakeflow pipelines, under their latest names. One that ran both in development and
--   outside it has a row for each, so that a filter on is_development reaches every fact exactly.
-- grain: one row per pipeline or job and mode, and Unknown for incidents without a run
-- storage: table or view
-- key: pipeline_key
-- columns:
--   pipeline_id: The Lakeflow pipeline or the job. One-time runs of one name share a row, which has the latest one's id.
--   is_development: Whether these runs were in Lakeflow's development mode, or in an environment that settings call development.
WITH latest AS (
  SELECT * FROM bi_dim_run QUALIFY row_number() OVER (PARTITION BY pipeline_key ORDER BY started_at DESC, run_key) = 1
)

SELECT
  pipeline_key,
  coalesce(without_run_suffix(pipeline_name), pipeline_id, 'Unknown') AS pipeline_name,
  pipeline_id,
  source,
  run_kind,
  factory,
  workspace_id,
  environment,
  is_development
FROM latest

UNION ALL

SELECT pipeline_key, 'Unknown', NULL, NULL, NULL, NULL, NULL, NULL, false
FROM bi_fact_incident
WHERE pipeline_key = 'unknown'
GROUP BY pipeline_key
