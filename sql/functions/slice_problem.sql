-- Why a row of a timeline table is rejected, if it is.
CREATE FUNCTION slice_problem(record STRING, ids STRING, period_start STRING, period_end STRING) RETURNS STRING
RETURN CASE
  WHEN ids IS NULL THEN unreadable(record, 'it lacks an id of its workspace or run')
  WHEN try_cast(period_start AS TIMESTAMP) IS NULL OR try_cast(period_end AS TIMESTAMP) IS NULL
    THEN 'its period is missing or not in ISO 8601'
  ELSE impossible_time(greatest(try_cast(period_start AS TIMESTAMP), try_cast(period_end AS TIMESTAMP)), current_timestamp())
END
