-- The table among a record's parameters or user properties, where settings do not say which of them names it.
CREATE FUNCTION usual_table_label(entries STRING) RETURNS STRING
RETURN CASE WHEN entries RLIKE '(?i)"table(_?name)?"' THEN
  coalesce(label_value(entries, 'table_name'), label_value(entries, 'TableName'), label_value(entries, 'table'))
END
