-- description: The runs that the star schema covers, with their labels. The facts take their runs from here, so what
--   `bi.exclude_development` leaves out of this table it leaves out of all.
-- grain: one row per ADF pipeline run, job run or pipeline update
-- storage: table or view
-- key: run_key
-- scope: run_id
-- follows: etl_audit.run_id, dq_update_result.run_id
-- columns:
--   is_development: Whether it ran in Lakeflow's development mode, or in an environment that settings call development.
WITH runs AS (
  SELECT
    run.*,
    coalesce(updates.is_development OR lists(:development_environments, lower(run.environment)), false) AS is_development
  FROM etl_audit AS run
  LEFT JOIN dq_update_result AS updates ON updates.run_id = run.run_id AND run.run_kind = 'Pipeline update'
    AND coalesce(updates.workspace_id = run.workspace_id, true)
)

SELECT
  run_key,
  run_id,
  root_run_id,
  source,
  run_kind,
  factory,
  workspace_id,
  pipeline_id,
  pipeline_name,
  use_case,
  owner_name,
  environment,
  is_development,
  status,
  started_at,
  ended_at,
  run_url,
  coalesce(run_date, DATE '1900-01-01') AS date_key,
  -- The labels' keys are in lower case, because Power BI takes two that differ only in case for duplicates.
  lower(trim(asset_id)) || CASE WHEN is_development THEN '/development' ELSE '' END AS pipeline_key,
  lower(coalesce(trim(use_case), 'Unknown')) AS data_product_key,
  lower(coalesce(trim(owner_name), 'Unknown')) AS owner_key
FROM runs
WHERE NOT (is_development AND :exclude_development)
