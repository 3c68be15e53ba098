-- The series that must be kept from before :cutoff, and from when. `runs` is runs.sql.
WITH places AS (
  SELECT * FROM runs
),

-- Each old run, under every name by which a finding can need it.
names AS (
  SELECT series, last_at, explode(array(
    'any', asset_id, 'product/' || coalesce(mapped(:data_products, NULL, NULL, use_case, NULL), use_case)
  )) AS name
  FROM places
  WHERE last_at < :cutoff

  UNION ALL
  SELECT series, last_at, name
  FROM (
    SELECT run_id, 'dataset/' || dataset_name AS name FROM dq_flow_result
    UNION
    SELECT run_id, 'rule/' || rule_id FROM dq_expectation_result
  ) AS named
  JOIN places ON places.run_id = named.run_id
  WHERE last_at < :cutoff
),

-- A muted finding counts, since it opens an incident when its mute goes.
standing AS (
  SELECT found.*, TIMESTAMP '1900-01-01 00:00:00' AS always
  FROM dq_alerts AS found
  LEFT JOIN dq_incidents AS incident ON incident.incident_id = found.incident_id
  WHERE found.kind NOT IN ('source_down', 'sla_breached')
    AND (incident.status IN ('Open', 'Acknowledged') OR (found.recovered_at IS NULL AND incident.status IS DISTINCT FROM 'Resolved'))
),

troubles AS (
  SELECT run_id, asset_id, detected_at FROM dq_alerts WHERE detected_at < :cutoff
  UNION ALL
  SELECT run_id, NULL, ended_at FROM failed_steps WHERE ended_at < :cutoff
),

needs AS (
  -- A finding that stands may rest on any earlier run of what it is about: a rhythm, a streak or a usual level.
  SELECT always AS since, explode(array(
    standing.asset_id,
    places.asset_id,
    CASE WHEN kind = 'rule_failing_across_products' THEN 'rule/' || rule_id END,
    CASE WHEN standing.run_id IS NULL THEN 'product/' || data_product END
  )) AS name
  FROM standing
  LEFT JOIN places ON places.run_id = standing.run_id

  UNION ALL
  -- A user's own kind that names no run may rest on any.
  SELECT detected_at - INTERVAL 180 DAY, 'any' FROM standing WHERE run_id IS NULL AND array_contains(split(:own_kinds, ' '), kind)

  UNION ALL
  -- What went wrong in a run that stays keeps the later runs that show its recovery.
  SELECT troubles.detected_at, explode(array(troubles.asset_id, places.asset_id))
  FROM troubles
  JOIN places ON places.run_id = troubles.run_id AND places.is_kept
)

SELECT series, unix_millis(min(last_at)) AS since
FROM names
JOIN (SELECT name, min(since) AS since FROM needs GROUP BY name) AS needed ON needed.name = names.name AND names.last_at >= needed.since
GROUP BY series
ORDER BY series
