-- What a finding is about: an environment, a pipeline or job by its place and id, and the table if one is known.
-- `part` tells apart what one of those can have several of, such as rules. Only a run of the same subject recovers it.
CREATE FUNCTION subject_id(environment STRING, asset_id STRING, table_name STRING, part STRING) RETURNS STRING
RETURN concat_ws('|', coalesce(environment, ''), coalesce(asset_id, ''), coalesce(lower(table_name), ''), coalesce(part, ''))
