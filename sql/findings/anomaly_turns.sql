-- description: The anomalous runs, each with the first normal run that ended its anomaly.
-- grain: one row per kind, subject and anomalous run
-- storage: view
-- scope: subject_id
-- follows: anomaly_scores.subject_id
-- columns:
--   recovered_value DOUBLE: The rows, duration or cost of that normal run.
WITH runs AS (
  SELECT *, first_proving_run(
    kind || subject_id, NOT is_anomalous, false, started_at, detected_at, observed, rerun_group_id, repeated_run_id IS NOT NULL, false
  ) AS proof
  FROM anomaly_scores
  WHERE kind || subject_id IN (SELECT kind || subject_id FROM anomaly_scores WHERE is_anomalous)
    -- A low cost may be part of a bill, and proves nothing.
    AND NOT (kind = 'cost_anomaly' AND observed < expected_low)
)

SELECT
  kind,
  subject,
  subject_id,
  detected_at,
  observed,
  expected,
  expected_low,
  expected_high,
  proof.at_time AS recovered_at,
  proof.value AS recovered_value,
  workspace_id,
  run_id,
  dataset_name,
  data_product,
  owner_name,
  severity,
  table_name,
  asset_id,
  environment
FROM runs
WHERE is_anomalous
