SELECT
  use_case,
  environment,
  owner_name,
  last_refreshed_at,
  last_status,
  next_expected_at,
  late_at,
  count(*) OVER () AS total
FROM use_case_freshness
ORDER BY late_at NULLS LAST, use_case, environment
