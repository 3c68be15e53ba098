-- first_proof among runs that can be rerun. A rerun proves only its own group, and a slice is proved only by its own.
CREATE FUNCTION first_proving_run(
  subject STRING, is_good BOOLEAN, is_future BOOLEAN, started_at TIMESTAMP, ended_at TIMESTAMP, measured DOUBLE,
  rerun_group STRING, is_rerun BOOLEAN, is_slice BOOLEAN
) RETURNS STRUCT<at_time TIMESTAMP, value DOUBLE>
RETURN least(
  first_proof(subject || rerun_group, is_good, is_future, started_at, ended_at, measured),
  CASE WHEN NOT is_slice THEN first_proof(subject, is_good AND NOT (is_rerun OR is_slice), is_future, started_at, ended_at, measured) END
)
