-- Only in ADF does a group bear the id of its first run.
CREATE FUNCTION is_rerun(source STRING, run_id STRING, rerun_group_id STRING) RETURNS BOOLEAN
RETURN coalesce(source = 'ADF' AND rerun_group_id <> run_id, false)
