-- finding: A load was slow
-- description: A successful end-to-end run took far longer than its earlier runs lead one to expect. It recovers with
--   the next run that does not.
-- grain: one row per slow end-to-end run
-- scope: subject_id
-- follows: anomaly_turns.subject_id
WITH runs AS (
  SELECT *, first_proving_run(
    subject_id, NOT is_anomalous, false, started_at, detected_at, observed, coalesce(repeated_run_id, run_id), repeated_run_id IS NOT NULL, false
  ) AS proof
  FROM anomaly_turns
  WHERE kind = 'duration_anomaly'
)

SELECT
  subject,
  subject_id,
  detected_at,
  'Took ' || as_span(observed) || '; expected about ' || as_span(expected)
    || ' (' || as_span(expected_low) || ' to ' || as_span(expected_high) || ')' AS evidence,
  proof.at_time AS recovered_at,
  'It took ' || as_span(proof.value) AS recovery,
  workspace_id,
  run_id
FROM runs
WHERE is_anomalous
