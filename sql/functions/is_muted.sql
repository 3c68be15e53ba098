-- Whether an entry of `alerts.mute` matches. Its `dataset` may match any of the names.
CREATE FUNCTION is_muted(
  mutes STRING, kind STRING, rule_id STRING, data_product STRING, names ARRAY<STRING>, table_name STRING, environment STRING, activity STRING
) RETURNS BOOLEAN
RETURN CASE WHEN mutes = '[]' THEN false ELSE size(filter(
  from_json(mutes, 'ARRAY<STRUCT<pattern STRING>>'),
  mute -> size(filter(names, name -> lower(concat_ws(
    '\t', kind, coalesce(rule_id, ''), coalesce(data_product, ''), name, coalesce(table_name, ''), coalesce(environment, ''), coalesce(activity, '')
  )) LIKE mute.pattern ESCAPE '!')) > 0
)) > 0 END
