SELECT
  rule_id,
  rule_version,
  dataset,
  coalesce(pipeline_name, pipeline_id) AS pipeline,
  expectation_name,
  expectation_action,
  threshold,
  left(predicate, 200) AS predicate,
  valid_from,
  valid_to,
  count(*) OVER () AS total
FROM dq_rule_versions
ORDER BY valid_to DESC NULLS FIRST, rule_id, dataset, rule_version DESC
