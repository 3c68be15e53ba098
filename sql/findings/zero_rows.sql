-- finding: A flow wrote nothing
-- description: A Completed flow run wrote nothing, after each of its five previous Completed runs wrote rows. It recovers
--   with the next run that writes rows.
-- grain: one row per flow and run
-- storage: view
-- scope: subject_id
-- follows: alert_flow_runs.subject_id
-- columns:
--   table_name: The dataset.
--   asset_id: The pipeline.
WITH runs AS (
  SELECT *, row_number() OVER in_order AS number, lag(rows_written) OVER in_order AS rows_before
  FROM alert_flow_runs
  WHERE subject_id IN (SELECT subject_id FROM alert_flow_runs WHERE rows_written = 0)
  WINDOW in_order AS (PARTITION BY subject_id ORDER BY executed_at, run_id)
),

streaks AS (
  SELECT
    *,
    number - max(CASE WHEN rows_before > 0 THEN 0 ELSE number END) OVER (PARTITION BY subject_id ORDER BY number) AS runs_with_rows,
    first_proof(subject_id, rows_written > 0, is_future, executed_at, executed_at, rows_written) AS proof
  FROM runs
)

SELECT
  subject,
  subject_id,
  executed_at AS detected_at,
  'No rows, after ' || in_words(runs_with_rows) || ' runs in a row with rows; the last had ' || format_number(rows_before, 0) AS evidence,
  proof.at_time AS recovered_at,
  format_number(proof.value, 0) || ' rows were written' AS recovery,
  'small' AS symptom,
  CAST(0 AS DOUBLE) AS share_of_usual,
  workspace_id,
  run_id,
  dataset_name,
  dataset_name AS table_name,
  asset_id,
  data_product,
  owner_name,
  severity,
  environment
FROM streaks
WHERE rows_written = 0
  AND runs_with_rows >= tuned(:runs_before_zero, :runs_before_zero_overrides, 'zero_rows', NULL, data_product, dataset_name)
