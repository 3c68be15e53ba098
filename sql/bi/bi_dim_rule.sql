-- description: The rules that have results, registered or not, as of their latest one. What changes from version to version,
--   such as the threshold, is on the facts.
-- grain: one row per rule, and Unknown for incidents without one
-- storage: table or view
-- key: rule_key
-- columns:
--   is_registered BOOLEAN: Whether the rule comes from the registry; NULL if it has no result.
WITH tested AS (
  SELECT rule_key, rule_id, expectation_name, column_name, rule_version IS NOT NULL AS is_registered
  FROM bi_monitoring_history
  QUALIFY row_number() OVER (PARTITION BY rule_key ORDER BY executed_at DESC, rule_run_key) = 1
),

-- An incident outlives the id of a rule that the registry has since replaced.
in_incidents AS (
  SELECT rule_key, min(rule_id) AS rule_id FROM bi_fact_incident GROUP BY rule_key
)

SELECT
  coalesce(tested.rule_key, in_incidents.rule_key) AS rule_key,
  coalesce(tested.rule_id, in_incidents.rule_id, 'Unknown') AS rule_id,
  tested.expectation_name,
  tested.column_name,
  tested.is_registered
FROM tested
FULL JOIN in_incidents ON in_incidents.rule_key = tested.rule_key
