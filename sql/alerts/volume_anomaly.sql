-- finding: A load had too few or too many rows
-- description: An ADF pipeline or a flow loaded far fewer or more rows than its earlier runs lead one to expect. It
--   recovers with the next run in the expected range.
-- grain: one row per pipeline and table, or flow, and run
-- scope: subject_id
-- follows: anomaly_turns.subject_id, zero_rows.subject_id
WITH runs AS (
  SELECT *, first_proving_run(
    subject_id, NOT is_anomalous, false, started_at, detected_at, observed, coalesce(repeated_run_id, run_id), repeated_run_id IS NOT NULL, false
  ) AS proof
  FROM anomaly_turns
  WHERE kind = 'volume_anomaly'
)

SELECT
  subject,
  subject_id,
  detected_at,
  format_number(observed, 0) || ' rows; expected about ' || format_number(round(expected), 0)
    || ' (' || format_number(ceil(expected_low), 0) || ' to ' || format_number(floor(expected_high), 0) || ')'
    AS evidence,
  proof.at_time AS recovered_at,
  format_number(proof.value, 0) || ' rows' AS recovery,
  workspace_id,
  run_id,
  dataset_name,
  data_product,
  owner_name,
  severity
FROM runs
-- An empty flow that zero_rows reports is told once.
WHERE is_anomalous AND NOT EXISTS (
  SELECT 1
  FROM zero_rows AS told
  WHERE told.subject_id = runs.subject_id AND told.detected_at <= runs.detected_at
    AND (told.recovered_at IS NULL OR runs.detected_at < told.recovered_at)
)
