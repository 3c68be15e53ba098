-- The parameter or user property of that name, if it is a plain value. An object, an array, an expression that ADF has
-- not evaluated and a masked secure string name nothing. `[dbo].[orders]` is no array.
CREATE FUNCTION label_value(entries STRING, wanted STRING) RETURNS STRING
RETURN CASE WHEN entries <> '{}' THEN nullif(regexp_replace(
  named_value(entries, wanted), '(?s)^([{@].*|\\[\\s*([\\]\\[{"].*|[-0-9.,\\s]+\\]|(true|false|null)\\b.*)|.*@\\{.*|\\*+)$', ''
), '') END
