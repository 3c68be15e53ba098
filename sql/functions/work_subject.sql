-- The subject of a run's work. An update is the same work whoever calls it, also before its caller is known.
CREATE FUNCTION work_subject(run_kind STRING, environment STRING, asset_id STRING, table_name STRING, part STRING) RETURNS STRING
RETURN subject_id(CASE WHEN run_kind <> 'Pipeline update' THEN environment END, asset_id, table_name, part)
