-- finding: A load was slow
-- description: A successful end-to-end run took far longer than its earlier runs lead one to expect. It recovers with
--   the next run that does not.
-- grain: one row per slow end-to-end run
-- storage: view
-- scope: subject_id
-- follows: anomaly_turns.subject_id
SELECT
  subject,
  subject_id,
  detected_at,
  'Took ' || as_span(observed) || '; expected about ' || as_span(expected)
    || ' (' || as_span(expected_low) || ' to ' || as_span(expected_high) || ')' AS evidence,
  recovered_at,
  'It took ' || as_span(recovered_value) AS recovery,
  workspace_id,
  run_id
FROM anomaly_turns
WHERE kind = 'duration_anomaly'
