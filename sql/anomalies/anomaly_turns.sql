-- description: The anomalous runs, and the normal ones that may end them. The others are left out, so that on a healthy
--   day this table changes once for each subject, and the findings need no work in between.
-- grain: one row per anomalous run, rerun, first normal run after one, and first normal run of a day
-- scope: run_date
-- follows: anomaly_scores.run_date
-- columns:
--   run_date: The run's day, in the reporting time zone.
SELECT
  kind,
  subject,
  subject_id,
  detected_at,
  started_at,
  repeated_run_id,
  run_date,
  observed,
  expected,
  expected_low,
  expected_high,
  is_anomalous,
  workspace_id,
  run_id,
  dataset_name,
  data_product,
  owner_name,
  severity
FROM anomaly_scores
-- A low cost may be part of a bill, and proves nothing.
WHERE NOT (kind = 'cost_anomaly' AND observed < expected_low)
QUALIFY is_anomalous OR repeated_run_id IS NOT NULL OR lag(is_anomalous, 1, true) OVER (
  PARTITION BY kind, subject_id, run_date, repeated_run_id ORDER BY detected_at, run_id
)
