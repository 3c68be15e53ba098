-- The row of alert_clock that says up to when such runs have been reported.
CREATE FUNCTION feed_of(run_kind STRING) RETURNS STRING
RETURN CASE WHEN run_kind = 'ADF pipeline' THEN 'adf_logs' ELSE 'databricks' END
