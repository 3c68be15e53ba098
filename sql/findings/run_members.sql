-- description: What each end-to-end run worked on and when: its trigger, its runs and its tables, as nodes of the lineage.
-- grain: one row per trigger firing, run, or load of a table
-- storage: view
-- columns:
--   node STRING: The asset or table, in lower case.
--   step STRING: Shared by the tables of one ForEach, of one generic pipeline or of one update.
SELECT root_key, lower(asset_id) AS node, asset_id AS step, environment, status, started_at, coalesce(ended_at, TIMESTAMP '9999-01-01 00:00:00') AS ended_at
FROM etl_audit
WHERE started_at IS NOT NULL AND NOT validate_only

UNION ALL

SELECT root_key, lower('dataset/' || table_name), concat_ws('/', asset_id, CASE WHEN NOT startswith(asset_id, 'pipeline/') THEN step_name END),
  environment, status, started_at, coalesce(ended_at, TIMESTAMP '9999-01-01 00:00:00')
FROM table_loads
WHERE started_at IS NOT NULL

UNION ALL

SELECT run.root_key, lower(firing.asset_id), firing.asset_id, run.environment, firing.status, run.started_at, run.started_at
FROM etl_audit AS run
JOIN adf_trigger_runs AS firing ON firing.trigger_run_id = run.trigger_run_id AND firing.factory = run.factory
WHERE run.started_at IS NOT NULL
