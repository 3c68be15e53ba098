-- description: Whether each table could be trusted at the last cycle, and why. It is no history, so it has no date key.
-- grain: one row per table and environment
-- storage: table or view
-- key: table_name, environment
-- columns:
--   table_name: The dataset, or the table that a run or step is labelled with.
--   verdict STRING: Good, Warning, Unknown or Bad.
--   reason STRING: Why the table has this verdict.
--   last_loaded_at TIMESTAMP: When it was last loaded.
--   next_expected_at TIMESTAMP: When its next load is expected; NULL while it has no rhythm.
--   rows_loaded BIGINT: The rows of its latest load.
--   incident_id: The incident behind the verdict, if there is one.
--   is_development: Whether settings call its environment development.
WITH statuses AS (
  SELECT *, coalesce(lists(:development_environments, lower(environment)), false) AS is_development FROM table_status
)

SELECT
  lower(trim(table_name)) AS dataset_key,
  lower(coalesce(trim(data_product), 'Unknown')) AS data_product_key,
  lower(coalesce(trim(owner_name), 'Unknown')) AS owner_key,
  table_name,
  environment,
  is_development,
  verdict,
  reason,
  last_loaded_at,
  next_expected_at,
  rows_loaded,
  incident_id,
  data_product,
  owner_name
FROM statuses
WHERE NOT (:exclude_development AND is_development)
