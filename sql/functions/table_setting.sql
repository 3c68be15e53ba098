-- The value of the first `estate` entry that matches a table, where this pipeline or job loads it.
CREATE FUNCTION table_setting(entries STRING, asset_id STRING, table_name STRING) RETURNS STRING
RETURN CASE WHEN table_name IS NOT NULL THEN mapped(
  entries, regexp_extract(asset_id, '^adf/([^/]*)/', 1), regexp_extract(asset_id, '^(?:job|pipeline)/([^/]*)/', 1), NULL, table_name
) END
