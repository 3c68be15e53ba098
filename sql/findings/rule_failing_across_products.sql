-- finding: One rule fails in several data products
-- description: A measured result is over its threshold (0 if it has none), and so is the same rule's latest measured
--   result of the 24 hours before in another data product. It recovers with the next result for which that is not so.
-- grain: one row per rule, dataset and run
-- storage: view
-- scope: rule_id
-- follows: dq_expectation_result.rule_id
WITH results AS (
  SELECT
    *,
    dataset_subject(pipeline_id, dataset_name, rule_id) AS subject_id,
    exceeds_threshold(rows_failed, rows_tested, coalesce(threshold, 0)) AS is_over,
    tuned(:across_hours, :across_hours_overrides, 'rule_failing_across_products', rule_id, data_product, dataset_name) AS hours
  FROM dq_expectation_result
  WHERE data_product IS NOT NULL AND is_measured(metric_completeness, rows_tested)
    AND rule_id IN (SELECT rule_id FROM dq_rule_versions GROUP BY rule_id HAVING count(DISTINCT data_product) > 1)
  QUALIFY row_number() OVER (
    PARTITION BY rule_id, dataset_name, run_id, window_start
    ORDER BY exceeds_threshold(rows_failed, rows_tested, coalesce(threshold, 0)) DESC, failure_rate DESC, flow_name, expectation_name
  ) = 1
),

-- A failing result speaks for its product until the product's next result. Its days keep the join small.
failing_days AS (
  SELECT *, explode(sequence(day_number(executed_at), day_number(coalesce(least(superseded_at, expires_at), expires_at)))) AS day
  FROM (
    SELECT
      rule_id,
      data_product,
      environment,
      executed_at,
      is_over,
      lead(executed_at) OVER (PARTITION BY rule_id, data_product, environment ORDER BY executed_at, is_over) AS superseded_at,
      timestampadd(HOUR, CAST(ceil(max(hours) OVER (PARTITION BY rule_id)) AS INT), executed_at) AS expires_at
    FROM results
  )
  WHERE is_over
),

company AS (
  SELECT own.rule_id, own.dataset_name, own.run_id, own.executed_at, sort_array(collect_set(other.data_product)) AS products
  FROM results AS own
  JOIN failing_days AS other ON other.rule_id = own.rule_id AND other.day = day_number(own.executed_at)
  WHERE own.is_over AND other.data_product <> own.data_product AND other.environment <=> own.environment
    AND seconds_between(other.executed_at, own.executed_at) BETWEEN 0 AND own.hours * 3600
    AND coalesce(own.executed_at < other.superseded_at, true)
  GROUP BY own.rule_id, own.dataset_name, own.run_id, own.executed_at
),

judged AS (
  SELECT results.*, company.products, coalesce(size(company.products), 0) >= tuned(
    :other_products, :other_products_overrides, 'rule_failing_across_products', results.rule_id, data_product, results.dataset_name
  ) AS holds
  FROM results
  LEFT JOIN company
    ON company.rule_id = results.rule_id AND company.dataset_name = results.dataset_name
    AND company.run_id = results.run_id AND company.executed_at = results.executed_at
),

cleared AS (
  SELECT *, NOT holds AND (is_over OR is_back_under(subject_id, executed_at, holds, failure_rate, threshold)) AS is_good
  FROM judged
  WHERE subject_id IN (SELECT subject_id FROM judged WHERE holds)
),

proved AS (
  SELECT *, first_proof(subject_id, is_good, is_future, executed_at, executed_at, failure_rate) AS proof FROM cleared
)

SELECT
  rule_id || ' on ' || dataset_name AS subject,
  subject_id,
  executed_at AS detected_at,
  as_percent(failure_rate) || ' of rows failed "' || expectation_name || '" in ' || data_product
    || ', and it also fails in ' || array_join(products, ', ') AS evidence,
  proof.at_time AS recovered_at,
  as_percent(proof.value) || ' of rows failed, and the rule no longer fails in several data products' AS recovery,
  failure_rate,
  rows_failed,
  rows_tested,
  coalesce(threshold, 0) AS threshold,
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
WHERE holds
