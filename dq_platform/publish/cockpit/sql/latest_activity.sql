-- When anything last ran. History is counted back from then, so that a lake of old exports still shows some.
SELECT max(moment) AS moment
FROM (
  SELECT max(started_at) AS moment FROM end_to_end_runs WHERE started_at <= :horizon
  UNION ALL
  SELECT max(executed_at) AS moment FROM dq_test_history WHERE executed_at <= :horizon
) AS latest
