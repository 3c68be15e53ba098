-- Whether an entry of `alerts.mute` matches. Its `dataset` may match any of the names, and its `table` any plain one.
CREATE FUNCTION is_muted(
  mutes STRING, kind STRING, rule_id STRING, data_product STRING, names ARRAY<STRING>, environment STRING, activity STRING
) RETURNS BOOLEAN
RETURN CASE WHEN mutes = '[]' THEN false ELSE size(filter(
  from_json(mutes, 'ARRAY<STRUCT<pattern STRING>>'),
  mute -> size(filter(names, name -> size(filter(names, plain -> lower(concat_ws(
    '\t', kind, coalesce(rule_id, ''), coalesce(data_product, ''), name, CASE WHEN plain RLIKE ' in |, ' THEN '' ELSE plain END,
    coalesce(environment, ''), coalesce(activity, '')
  )) LIKE mute.pattern ESCAPE '!')) > 0)) > 0
)) > 0 END
