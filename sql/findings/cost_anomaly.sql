-- finding: A load was costly
-- description: A successful end-to-end run cost far more than its earlier runs lead one to expect. It recovers with the
--   next run whose cost is in the expected range.
-- grain: one row per costly end-to-end run
-- storage: view
-- scope: subject_id
-- follows: anomaly_turns.subject_id
SELECT
  subject,
  subject_id,
  detected_at,
  'Cost ' || format_number(round(observed * 100) / 100, 2) || ' ' || :currency || ' at list prices; expected about '
    || format_number(expected, 2)
    || ' (' || format_number(expected_low, 2) || ' to ' || format_number(expected_high, 2) || ')' AS evidence,
  recovered_at,
  'It cost ' || format_number(round(recovered_value * 100) / 100, 2) || ' ' || :currency AS recovery,
  workspace_id,
  run_id
FROM anomaly_turns
WHERE kind = 'cost_anomaly'
