-- finding: Failure rate is above its threshold
-- description: A measured result is above its rule's threshold. It recovers with a measured result that is clearly below
--   it, or with the third in a row that is just below.
-- grain: one row per rule, dataset and run
-- storage: view
-- scope: dataset_name
-- follows: dq_expectation_result.dataset_name
WITH results AS (
  SELECT
    *,
    dataset_subject(pipeline_id, dataset_name, rule_id) AS subject_id,
    -- Several flows may write one dataset, and each answers for its own rows.
    subject_id || substring_index(flow_name, '.', -1) AS flow_id,
    coalesce(exceeds_threshold(rows_failed, rows_tested, threshold), false) AS is_above
  FROM dq_expectation_result
  WHERE is_registered AND is_measured(metric_completeness, rows_tested)
),

judged AS (
  SELECT *, is_back_under(flow_id, executed_at, is_above, failure_rate, threshold) AS is_good
  FROM results
  WHERE flow_id IN (SELECT flow_id FROM results WHERE is_above)
),

proved AS (
  SELECT *, first_proof(flow_id, is_good, is_future, executed_at, executed_at, failure_rate) AS proof FROM judged
)

SELECT
  rule_id || ' on ' || dataset_name AS subject,
  subject_id,
  executed_at AS detected_at,
  format_number(rows_failed, 0) || ' of ' || format_number(rows_tested, 0) || ' rows (' || as_percent(failure_rate)
    || ') failed "' || expectation_name || '"; the threshold is ' || as_percent(threshold) AS evidence,
  proof.at_time AS recovered_at,
  as_percent(proof.value) || ' of rows failed' AS recovery,
  failure_rate,
  rows_failed,
  rows_tested,
  threshold,
  proof.value AS recovered_rate,
  workspace_id,
  pipeline_id,
  run_id,
  rule_id,
  rule_version,
  dataset_name,
  data_product,
  owner_name,
  severity,
  environment
FROM proved
WHERE is_above
QUALIFY row_number() OVER (
  PARTITION BY subject_id, run_id, window_start ORDER BY proof.at_time DESC NULLS FIRST, failure_rate DESC, flow_name, expectation_name
) = 1
