-- The table among parameters or user properties: the one that settings name, or else the one with a usual name.
CREATE FUNCTION table_label(entries STRING, wanted STRING, is_unset BOOLEAN) RETURNS STRING
RETURN CASE
  WHEN NOT is_unset THEN label_value(entries, wanted)
  WHEN entries RLIKE '(?i)"table(_?name)?"'
    THEN coalesce(label_value(entries, 'table_name'), label_value(entries, 'TableName'), label_value(entries, 'table'))
END
