-- finding: A load had too few or too many rows
-- description: A table, an ADF pipeline or a flow got far fewer or more rows than its earlier runs lead one to expect. It
--   recovers with the next run in the expected range.
-- grain: one row per pipeline and table, or flow, and run
-- storage: view
-- scope: subject_id
-- follows: anomaly_turns.subject_id, zero_rows.subject_id, empty_loads.subject_id
-- columns:
--   table_name: The dataset, or the table that a label names.
--   asset_id: The pipeline that loads it.
WITH unusual AS (
  SELECT *
  FROM anomaly_turns AS runs
  -- What empty_loads judges or zero_rows reports is told once.
  WHERE kind = 'volume_anomaly' AND (observed > 0 OR table_name IS NULL) AND NOT EXISTS (
    SELECT 1
    FROM zero_rows AS told
    WHERE told.subject_id = runs.subject_id AND told.detected_at <= runs.detected_at
      AND (told.recovered_at IS NULL OR runs.detected_at < told.recovered_at)
  )

  UNION ALL
  SELECT * FROM empty_loads
)

SELECT
  subject,
  subject_id,
  detected_at,
  format_number(observed, 0) || ' rows; expected about ' || format_number(round(expected), 0)
    || CASE WHEN expected_low IS NULL THEN '' ELSE ' (' || format_number(ceil(expected_low), 0) || ' to ' || format_number(floor(expected_high), 0) || ')' END
    AS evidence,
  recovered_at,
  format_number(recovered_value, 0) || ' rows' AS recovery,
  CASE WHEN observed > expected THEN 'large' ELSE 'small' END AS symptom,
  observed / nullif(greatest(expected, 0), 0) AS share_of_usual,
  workspace_id,
  run_id,
  dataset_name,
  coalesce(table_name, dataset_name) AS table_name,
  asset_id,
  data_product,
  owner_name,
  severity,
  environment
FROM unusual
