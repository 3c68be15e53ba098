-- finding: A load had too few or too many rows
-- description: An ADF pipeline or a flow loaded far fewer or more rows than its earlier runs lead one to expect. It
--   recovers with the next run in the expected range.
-- grain: one row per pipeline and table, or flow, and run
-- storage: view
-- scope: subject_id
-- follows: anomaly_turns.subject_id, zero_rows.subject_id
SELECT
  subject,
  subject_id,
  detected_at,
  format_number(observed, 0) || ' rows; expected about ' || format_number(round(expected), 0)
    || ' (' || format_number(ceil(expected_low), 0) || ' to ' || format_number(floor(expected_high), 0) || ')'
    AS evidence,
  recovered_at,
  format_number(recovered_value, 0) || ' rows' AS recovery,
  workspace_id,
  run_id,
  dataset_name,
  data_product,
  owner_name,
  severity
FROM anomaly_turns AS runs
-- An empty flow that zero_rows reports is told once.
WHERE kind = 'volume_anomaly' AND NOT EXISTS (
  SELECT 1
  FROM zero_rows AS told
  WHERE told.subject_id = runs.subject_id AND told.detected_at <= runs.detected_at
    AND (told.recovered_at IS NULL OR runs.detected_at < told.recovered_at)
)
