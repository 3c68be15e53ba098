-- description: Each change to a rule on a dataset with findings, in the registry or in its pipeline. A finding that
--   such a change ends has not recovered.
-- grain: one row per pipeline, dataset, rule and change
-- storage: view
-- columns:
--   edited_at TIMESTAMP: When the registry changed, or when a run first showed the change.
--   edit STRING: unregistered, threshold, redefined (another predicate or action) or removed (from the pipeline).
--   threshold: The threshold from then on.
WITH troubled AS (
  SELECT * FROM dq_expectation_result WHERE dataset_name IN (SELECT dataset_name FROM kind_findings)
),

results AS (
  SELECT
    *,
    lead(rule_id) OVER same_expectation AS next_rule_id,
    lead(logged_action) OVER same_expectation AS next_action,
    lead(executed_at) OVER same_expectation AS next_at
  FROM troubled
  WHERE NOT is_future
  WINDOW same_expectation AS (PARTITION BY pipeline_id, dataset_name, expectation_name ORDER BY executed_at, run_id, flow_name)
),

places AS (
  SELECT pipeline_id, dataset_name, rule_id, max(pipeline_name) AS pipeline_name, max(executed_at) AS last_result_at,
    max(named_struct('at_time', executed_at, 'name', expectation_name, 'is_declared', logged_action IS NOT NULL)) AS latest
  FROM troubled
  GROUP BY pipeline_id, dataset_name, rule_id
),

versions AS (
  SELECT places.pipeline_id, places.dataset_name, places.rule_id, rule.valid_from, rule.valid_to, rule.threshold, rule.predicate
  FROM places
  JOIN dq_rule_versions AS rule
    ON rule.rule_id = places.rule_id AND lower(rule.expectation_name) = lower(trim(places.latest.name))
    AND name_ends_with(places.dataset_name, rule.dataset)
    AND covers_pipeline(rule.pipeline_id, rule.pipeline_name, places.pipeline_id, places.pipeline_name)
),

successions AS (
  SELECT ended.pipeline_id, ended.dataset_name, ended.rule_id, ended.valid_to AS edited_at, min(successor.threshold) AS threshold,
    CASE
      WHEN count(successor.rule_id) = 0 THEN 'unregistered'
      WHEN bool_or(successor.threshold IS DISTINCT FROM ended.threshold) THEN 'threshold'
    END AS edit,
    bool_and(successor.predicate <> ended.predicate) AS is_redefined
  FROM versions AS ended
  LEFT JOIN versions AS successor
    ON successor.pipeline_id = ended.pipeline_id AND successor.dataset_name = ended.dataset_name AND successor.rule_id = ended.rule_id
    AND coalesce(successor.valid_from <= ended.valid_to, true) AND coalesce(ended.valid_to < successor.valid_to, true)
  WHERE ended.valid_to IS NOT NULL
  GROUP BY ended.pipeline_id, ended.dataset_name, ended.rule_id, ended.valid_to
)

SELECT pipeline_id, dataset_name, rule_id, edited_at, edit, threshold FROM successions WHERE edit IS NOT NULL

UNION ALL
SELECT pipeline_id, dataset_name, rule_id, edited_at, 'redefined', NULL FROM successions WHERE is_redefined

UNION ALL
SELECT pipeline_id, dataset_name, rule_id, next_at, CASE WHEN next_rule_id <> rule_id THEN 'unregistered' ELSE 'redefined' END, NULL
FROM results
WHERE next_rule_id <> rule_id OR next_action <> logged_action

UNION ALL
SELECT places.pipeline_id, places.dataset_name, places.rule_id, min(defined.started_at), 'removed', NULL
FROM places
JOIN dq_datasets AS defined
  ON defined.pipeline_id = places.pipeline_id AND defined.dataset_name = places.dataset_name AND defined.started_at > places.last_result_at
WHERE places.latest.is_declared
GROUP BY places.pipeline_id, places.dataset_name, places.rule_id
HAVING NOT bool_or(coalesce(array_contains(transform(defined.expectations, declared -> declared.name), places.latest.name), false))
