-- description: The named fields of the Lakeflow events that define updates, flows and datasets or report their progress.
--   Configuration, user names and the rows that a failed expectation quotes are not stored.
-- grain: one row per event; rows may repeat
-- scope: update_id
-- columns:
--   event_id STRING: The event's id, which is the same in every export.
--   event_type STRING: create_update, update_progress, flow_definition, flow_progress or dataset_definition.
--   event_time TIMESTAMP: When the event happened.
--   sequence_number BIGINT: Orders events that have the same time.
--   update_id STRING: The update.
--   is_ignored BOOLEAN: Whether the event marks its update as maintenance or as explore-only.
--   dataset_name: The dataset that is defined, or that the flow writes, as logged.
--   metastore_name STRING: The defined dataset's name in the metastore.
--   input_datasets: The datasets that the flow reads, as logged.
--   expectation_counts ARRAY<STRUCT<name STRING, dataset STRING, passed_records BIGINT, failed_records BIGINT>>: The
--     rows that passed and failed each expectation in this batch.
--   is_violation BOOLEAN: Whether the error is a Fail expectation's.
--   violation_flow STRING: The flow or view that the violation names.
WITH envelope AS (
  -- Exports hold the nested fields as objects or as JSON text. Asking for a STRING gives text for both.
  SELECT *, from_json(record, '
    id STRING, pipeline_event_id STRING, timestamp STRING, event_time STRING, event_type STRING, message STRING,
    workspace_id STRING, pipeline_id STRING, update_id STRING,
    origin STRING, sequence STRING, error STRING, details STRING') AS e
  FROM records
),

nested AS (
  SELECT
    *,
    from_json(e.origin, '
      org_id STRING, pipeline_id STRING, pipeline_name STRING, update_id STRING, maintenance_id STRING,
      flow_name STRING, dataset_name STRING') AS origin,
    from_json(e.sequence, 'data_plane_id STRUCT<instance STRING, seq_no BIGINT>').data_plane_id AS plane,
    from_json(nullif(e.error, ''), 'exceptions ARRAY<STRUCT<class_name STRING, message STRING>>').exceptions AS exceptions,
    from_json(e.details, '
      create_update STRUCT<
        cause STRING, full_refresh BOOLEAN, validate_only BOOLEAN, test_only BOOLEAN, explore_only BOOLEAN,
        config STRUCT<development BOOLEAN, continuous BOOLEAN, catalog STRING, schema STRING, target STRING>>,
      update_progress STRUCT<state STRING>,
      flow_definition STRUCT<output_dataset STRING, input_datasets ARRAY<STRING>>,
      dataset_definition STRUCT<
        dataset_type STRING, metastore_name STRING, expectations ARRAY<STRUCT<name STRING, action STRING>>>,
      flow_progress STRUCT<
        status STRING,
        metrics STRUCT<num_output_rows DOUBLE, num_upserted_rows DOUBLE, num_deleted_rows DOUBLE>,
        data_quality STRUCT<
          dropped_records DOUBLE,
          expectations ARRAY<STRUCT<name STRING, dataset STRING, passed_records DOUBLE, failed_records DOUBLE>>>>'
    ) AS details
  FROM envelope
  -- Other types of event are not needed. A record that names no pipeline is no event at all, and is rejected.
  WHERE e.event_type IS NULL OR coalesce(e.origin, e.pipeline_id) IS NULL
    OR e.event_type IN ('create_update', 'update_progress', 'flow_definition', 'flow_progress', 'dataset_definition')
),

derived AS (
  SELECT
    *,
    coalesce(e.id, e.pipeline_event_id) AS event_id,
    try_cast(coalesce(e.timestamp, e.event_time) AS TIMESTAMP) AS event_time,
    coalesce(origin.pipeline_id, e.pipeline_id) AS pipeline_id,
    nullif(coalesce(origin.update_id, e.update_id), '') AS update_id,
    coalesce(details.flow_progress.status, details.update_progress.state) AS source_status,
    CASE WHEN size(exceptions) > 0 OR source_status = 'FAILED' THEN
      array_compact(flatten(array(
        coalesce(transform(exceptions, x -> concat_ws(': ', substring_index(x.class_name, '.', -1), x.message)), array()), array(e.message)
      )))
    END AS error_texts,
    -- A flow that fails because of another one repeats that one's exception.
    CASE WHEN NOT contains(coalesce(e.message, ''), 'upstream failure') THEN coalesce(
      try_element_at(filter(error_texts, t -> contains(t, 'Violated expectation')), 1),
      try_element_at(filter(error_texts, t -> t RLIKE 'EXPECTATION_VIOLATION|ExpectationViolation|failed to meet the expectation'), 1)
    ) END AS violation,
    details.flow_progress.metrics AS metrics,
    details.flow_progress.data_quality AS quality,
    CASE
      WHEN e.event_type IS NULL THEN unreadable(record, 'not a pipeline event: it has no event_type')
      WHEN event_id IS NULL THEN 'it has no id'
      WHEN event_time IS NULL THEN 'its time is missing or not in ISO 8601'
      WHEN pipeline_id IS NULL THEN 'its origin is not JSON, or names no pipeline'
      WHEN origin.pipeline_id IS NULL AND e.origin <> '' AND get_json_object(e.origin, '$') IS NULL THEN 'its origin is not JSON'
      WHEN e.event_type <> 'create_update' AND exceptions IS NULL AND details.flow_progress IS NULL
        AND details.update_progress IS NULL AND details.flow_definition IS NULL AND details.dataset_definition IS NULL
        THEN 'its details are missing or not JSON (the Databricks SDK and CLI leave them out)'
    END AS problem
  FROM nested
)

SELECT
  file,
  position,
  coalesce(
    problem,
    impossible_time(event_time, current_timestamp()),
    impossible_count(array(metrics.num_output_rows, metrics.num_upserted_rows, metrics.num_deleted_rows, quality.dropped_records)),
    impossible_count(flatten(transform(quality.expectations, rule -> array(rule.passed_records, rule.failed_records))))
  ) AS problem,
  event_id,
  e.event_type AS event_type,
  event_time,
  plane.seq_no AS sequence_number,
  coalesce(e.workspace_id, origin.org_id) AS workspace_id,
  pipeline_id,
  origin.pipeline_name AS pipeline_name,
  update_id,
  coalesce(
    nullif(origin.maintenance_id, '') IS NOT NULL OR plane.instance = 'maintenance' OR details.create_update.explore_only, false
  ) AS is_ignored,
  source_status,
  details.create_update.cause AS cause,
  details.create_update.validate_only OR details.create_update.test_only AS validate_only,
  details.create_update.full_refresh AS full_refresh,
  details.create_update.config.continuous AS is_continuous,
  details.create_update.config.development AS is_development,
  nullif(details.create_update.config.catalog, '') AS catalog_name,
  coalesce(nullif(details.create_update.config.schema, ''), nullif(details.create_update.config.target, '')) AS schema_name,
  nullif(origin.flow_name, '') AS flow_name,
  replace(coalesce(
    details.flow_definition.output_dataset,
    origin.dataset_name,
    CASE WHEN e.event_type = 'dataset_definition' THEN nullif(regexp_extract(e.message, 'Dataset \'(.+)\' defined as', 1), '') END
  ), '`', '') AS dataset_name,
  replace(details.dataset_definition.metastore_name, '`', '') AS metastore_name,
  coalesce(
    details.dataset_definition.dataset_type,
    CASE WHEN e.event_type = 'dataset_definition' THEN nullif(regexp_extract(e.message, 'defined as (\\w+)', 1), '') END
  ) AS dataset_type,
  transform(
    details.flow_definition.input_datasets,
    input -> replace(CASE WHEN startswith(input, '{') THEN get_json_object(input, '$.name') ELSE input END, '`', '')
  ) AS input_datasets,
  details.dataset_definition.expectations AS expectations,
  transform(quality.expectations, rule -> named_struct(
    'name', rule.name, 'dataset', rule.dataset,
    'passed_records', try_cast(rule.passed_records AS BIGINT), 'failed_records', try_cast(rule.failed_records AS BIGINT)
  )) AS expectation_counts,
  try_cast(metrics.num_output_rows AS BIGINT) AS rows_output,
  try_cast(metrics.num_upserted_rows AS BIGINT) AS rows_upserted,
  try_cast(metrics.num_deleted_rows AS BIGINT) AS rows_deleted,
  try_cast(quality.dropped_records AS BIGINT) AS rows_dropped,
  violation IS NOT NULL AS is_violation,
  nullif(replace(regexp_extract(violation, 'Flow \'?(.+?)\'? failed to meet', 1), '`', ''), '') AS violation_flow,
  nullif(regexp_extract(
    violation, '(?m)Violated expectations?: *\'?(.*?)(?:\'\\. |\'?\\.?[ \\r]*(?:Input data:|Output record:|$))', 1
  ), '') AS violated_expectations,
  clean_error(coalesce(violation, try_element_at(error_texts, 1)), :only_error_codes) AS error_message
FROM derived
WHERE problem IS NOT NULL OR (update_id IS NOT NULL AND coalesce(origin.flow_name, '') NOT LIKE 'pipelines.flowTimeMetrics.%')
