-- Whether an entry of `alerts.mute` matches. Its `dataset` may match any of the names.
CREATE FUNCTION is_muted(
  mutes STRING, kind STRING, rule_id STRING, data_product STRING, names ARRAY<STRING>, environment STRING, activity STRING
) RETURNS BOOLEAN
RETURN size(filter(
  names, name -> mapped(mutes, kind, rule_id, data_product, concat_ws('\t', name, coalesce(environment, ''), coalesce(activity, ''))) IS NOT NULL
)) > 0
