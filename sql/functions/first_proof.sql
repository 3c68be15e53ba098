-- What proves a recovery: the first good run of the same subject that started after this row's run ended, and is not
-- dated in the future. It gives that run's end as `at_time`, and its `value`.
CREATE FUNCTION first_proof(
  subject STRING, is_good BOOLEAN, is_future BOOLEAN, started_at TIMESTAMP, ended_at TIMESTAMP, measured DOUBLE
) RETURNS STRUCT<at_time TIMESTAMP, value DOUBLE>
RETURN min(
  CASE WHEN is_good AND NOT is_future AND ended_at IS NOT NULL THEN named_struct('at_time', ended_at, 'value', CAST(measured AS DOUBLE)) END
) OVER (PARTITION BY subject ORDER BY CASE WHEN is_good THEN started_at ELSE ended_at END DESC)
