-- The sources that are down, or else one row without a source. Every row also says when anything last ran, which spares
-- a statement. History is counted back from then, so that a lake of old exports still shows some.
WITH latest AS (
  SELECT max(moment) AS latest_activity
  FROM (
    SELECT max(started_at) AS moment FROM end_to_end_runs WHERE started_at <= :horizon
    UNION ALL
    SELECT max(executed_at) AS moment FROM dq_test_history WHERE executed_at <= :horizon
  ) AS moments
),

down AS (
  SELECT source, location, left(min(message), 400) AS message, min(since) AS since, count(*) OVER () AS total
  FROM source_health
  WHERE status = 'Down'
  GROUP BY source, location
)

SELECT latest_activity, source, location, message, since, total
FROM latest
LEFT JOIN down ON true
ORDER BY source, location
