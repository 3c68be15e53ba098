-- description: The tables and views that each update defined, with their full names and declared expectations.
-- grain: one row per update and dataset
-- storage: plumbing
-- key: run_id, logged_name
-- scope: run_id
-- follows: raw_pipeline_events.update_id, dq_update_result.run_id
-- columns:
--   run_id: The update.
--   logged_name STRING: The dataset's name as the update's events spell it.
--   is_view BOOLEAN: Whether it is a view, which has no full name and is tested when a flow reads it.
WITH definitions AS (
  SELECT
    update_id,
    coalesce(dataset_name, metastore_name) AS logged_name,
    metastore_name,
    dataset_type,
    coalesce(dataset_type IN ('VIEW', 'TEMPORARY_VIEW', 'STREAMING_VIEW') AND metastore_name IS NULL, false) AS is_view,
    expectations
  FROM raw_pipeline_events
  WHERE event_type = 'dataset_definition' AND coalesce(dataset_name, metastore_name) IS NOT NULL
  QUALIFY row_number() OVER (
    PARTITION BY update_id, coalesce(dataset_name, metastore_name)
    ORDER BY event_time DESC, sequence_number DESC, event_id, size(expectations) DESC
  ) = 1
)

SELECT
  updates.pipeline_id,
  updates.run_id,
  definitions.logged_name,
  CASE
    WHEN definitions.is_view THEN definitions.logged_name
    -- A private table has a generated name in the metastore.
    WHEN name_ends_with(definitions.metastore_name, definitions.logged_name)
      THEN qualified_name(definitions.metastore_name, updates.catalog_name, updates.schema_name)
    ELSE qualified_name(definitions.logged_name, updates.catalog_name, updates.schema_name)
  END AS dataset_name,
  definitions.dataset_type,
  definitions.is_view,
  definitions.expectations,
  updates.started_at
FROM definitions
JOIN dq_update_result AS updates ON updates.run_id = definitions.update_id
WHERE NOT updates.validate_only
