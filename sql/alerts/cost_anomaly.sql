-- finding: A load was costly
-- description: A successful end-to-end run cost far more than its earlier runs lead one to expect. It recovers with the
--   next run whose cost is in the expected range.
-- grain: one row per costly end-to-end run
-- scope: subject_id
-- follows: anomaly_turns.subject_id
WITH runs AS (
  SELECT *, first_proving_run(
    subject_id, NOT is_anomalous, false, started_at, detected_at, observed, coalesce(repeated_run_id, run_id), repeated_run_id IS NOT NULL, false
  ) AS proof
  FROM anomaly_turns
  WHERE kind = 'cost_anomaly'
)

SELECT
  subject,
  subject_id,
  detected_at,
  'Cost ' || format_number(round(observed * 100) / 100, 2) || ' ' || :currency || ' at list prices; expected about '
    || format_number(expected, 2)
    || ' (' || format_number(expected_low, 2) || ' to ' || format_number(expected_high, 2) || ')' AS evidence,
  proof.at_time AS recovered_at,
  'It cost ' || format_number(round(proof.value * 100) / 100, 2) || ' ' || :currency AS recovery,
  workspace_id,
  run_id
FROM runs
WHERE is_anomalous
