-- The value of the first entry from settings that matches. Each entry is one LIKE pattern over four fields: factory,
-- workspace, use case and name for `estate`; kind, rule, data product and dataset (with its table) for alerts.
CREATE FUNCTION mapped(entries STRING, a STRING, b STRING, c STRING, d STRING) RETURNS STRING
RETURN CASE WHEN entries <> '[]' THEN
  try_element_at(filter(
    from_json(entries, 'ARRAY<STRUCT<pattern STRING, value STRING>>'),
    entry -> lower(concat_ws('\t', coalesce(a, ''), coalesce(b, ''), coalesce(c, ''), coalesce(d, ''))) LIKE entry.pattern ESCAPE '!'
  ), 1).value
END
