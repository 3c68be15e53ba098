SELECT
  source,
  location,
  left(min(message), 400) AS message,
  min(since) AS since,
  count(*) OVER () AS total
FROM source_health
WHERE status = 'Down'
GROUP BY source, location
ORDER BY source, location
