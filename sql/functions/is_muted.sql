-- Whether an entry of `alerts.mute` matches. Its `dataset` may match any of the names. A finding's table is the last of them.
CREATE FUNCTION is_muted(
  mutes STRING, kind STRING, rule_id STRING, data_product STRING, names ARRAY<STRING>, environment STRING, activity STRING
) RETURNS BOOLEAN
RETURN CASE WHEN mutes = '[]' THEN false ELSE size(filter(
  from_json(mutes, 'ARRAY<STRUCT<pattern STRING>>'),
  mute -> size(filter(names, name -> lower(concat_ws(
    '\t', kind, coalesce(rule_id, ''), coalesce(data_product, ''), name, named_table(try_element_at(names, -1)),
    coalesce(environment, ''), coalesce(activity, '')
  )) LIKE mute.pattern ESCAPE '!')) > 0
)) > 0 END
