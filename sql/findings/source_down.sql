-- finding: A source cannot be read
-- description: One of dq_platform's own sources, or the registry, cannot be read. While its logs are out of reach,
--   nothing that it would report is called late or stuck. It recovers when the source is read again.
-- grain: one row per place, for its latest outage
-- storage: view
SELECT
  source || ' at ' || location AS subject,
  subject_id(NULL, location, NULL, source) AS subject_id,
  coalesce(min(CASE WHEN status = 'Down' THEN last_outage_at END), max(last_outage_at)) AS detected_at,
  coalesce(min(CASE WHEN status = 'Down' THEN message END), 'It could not be read') AS evidence,
  CASE WHEN NOT bool_or(status = 'Down') THEN max(since) END AS recovered_at,
  'It was read again' AS recovery,
  'High' AS severity
FROM source_health
WHERE last_outage_at IS NOT NULL
GROUP BY source, location
