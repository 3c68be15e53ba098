-- Each rule's latest result on each dataset, those in trouble first.
WITH latest AS (
  SELECT rule_id, dataset_name, environment, max(executed_at) AS executed_at
  FROM dq_test_history
  WHERE test_type = 'Expectation' AND executed_at >= :since AND executed_at < :until
  GROUP BY rule_id, dataset_name, environment
),

results AS (
  SELECT
    result.*,
    coalesce(is_measured(metric_completeness, rows_tested) AND exceeds_threshold(rows_failed, rows_tested, threshold), false)
      AS is_over,
    coalesce(rows_failed > 0 AND NOT exceeds_threshold(rows_failed, rows_tested, threshold), false) AS is_tolerated
  FROM dq_test_history AS result
  JOIN latest
    ON latest.executed_at = result.executed_at AND latest.rule_id = result.rule_id
    AND latest.dataset_name <=> result.dataset_name AND latest.environment <=> result.environment
  QUALIFY row_number() OVER (
    PARTITION BY result.rule_id, result.dataset_name, result.environment
    ORDER BY test_status = 'Failed Early' DESC, failure_rate DESC NULLS LAST, flow_name, expectation_name, run_id
  ) = 1
)

SELECT
  rule_id,
  dataset_name,
  environment,
  expectation_name,
  expectation_action,
  rule_version,
  data_product,
  owner_name,
  severity,
  threshold,
  test_status,
  failure_rate,
  is_over,
  is_tolerated,
  executed_at,
  count(*) OVER () AS total
FROM results
ORDER BY
  test_status = 'Failed Early' DESC, is_over DESC, test_status = 'Error' DESC,
  rule_id LIKE 'AUTO-%', rule_id, dataset_name, environment
