-- One of the numbers in `alerts.limits`, or the first of `alerts.overrides` that matches.
CREATE FUNCTION tuned(usual DOUBLE, overrides STRING, kind STRING, rule_id STRING, data_product STRING, dataset STRING)
RETURNS DOUBLE
RETURN CAST(coalesce(CAST(mapped(overrides, kind, rule_id, data_product, coalesce(dataset, '') || '\t' || named_table(dataset)) AS DOUBLE), usual) AS DOUBLE)
