-- description: The tables and views that are written or tested, with those that ADF runs and activities are labelled with.
-- grain: one row per dataset, and Unknown for incidents without one
-- storage: table or view
-- key: dataset_key
-- columns:
--   catalog_name: The dataset's catalog; NULL where its name has none.
--   schema_name: The dataset's schema; NULL where its name has none.
--   table_name: The last part of the dataset's name.
WITH datasets AS (
  SELECT dataset_key, coalesce(min(dataset_name), 'Unknown') AS dataset_name
  FROM (
    SELECT dataset_key, dataset_name FROM bi_monitoring_history
    UNION ALL SELECT dataset_key, dataset_name FROM bi_fact_flow
    UNION ALL SELECT dataset_key, coalesce(dataset_name, table_name) FROM bi_fact_incident
    UNION ALL SELECT dataset_key, table_name FROM bi_fact_table_status
  )
  GROUP BY dataset_key
)

SELECT
  dataset_key,
  dataset_name,
  nullif(regexp_extract(dataset_name, '([^.]+)[.][^.]+[.][^.]+$', 1), '') AS catalog_name,
  nullif(regexp_extract(dataset_name, '([^.]+)[.][^.]+$', 1), '') AS schema_name,
  substring_index(dataset_name, '.', -1) AS table_name
FROM datasets
