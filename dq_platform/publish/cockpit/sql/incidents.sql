-- The open incidents, each with the end-to-end run of its latest finding. The head of every problem comes before any
-- consequence, so that one large problem crowds out no other. Where a leader has closed, its worst consequence is the head.
WITH unresolved AS (
  SELECT
    *,
    coalesce(caused_by, incident_id) AS problem_id,
    row_number() OVER (
      PARTITION BY coalesce(caused_by, incident_id)
      ORDER BY caused_by IS NOT NULL, coalesce(is_noise, false), severity_rank(severity) DESC, first_detected_at, incident_id
    ) AS place,
    count(*) OVER (PARTITION BY coalesce(caused_by, incident_id)) - 1 AS consequence_count,
    min(coalesce(is_noise, false)) OVER (PARTITION BY coalesce(caused_by, incident_id)) AS is_all_noise
  FROM dq_incidents
  WHERE status IN ('Open', 'Acknowledged')
),

runs AS (
  SELECT run_id, workspace_id, run_url, root_key, use_case, started_at
  FROM etl_audit
  WHERE run_id IN (SELECT run_id FROM unresolved)
    -- Spares the older files. Only a continuous update lasts longer, and it has no timeline to show.
    AND started_at >= (SELECT min(last_detected_at) - INTERVAL 30 DAY FROM unresolved)
),

incidents AS (
  SELECT unresolved.*, runs.root_key, runs.use_case, runs.started_at AS run_started_at
  FROM unresolved
  LEFT JOIN runs ON runs.run_id = unresolved.run_id AND runs.workspace_id <=> unresolved.workspace_id
  -- Where two factories have the run's id, its address tells them apart.
  QUALIFY row_number() OVER (PARTITION BY incident_id ORDER BY runs.run_url <=> unresolved.run_url DESC, runs.root_key) = 1
)

SELECT
  incident_id,
  problem_id,
  place = 1 AS is_head,
  consequence_count,
  kind,
  left(subject, 300) AS subject,
  status,
  severity,
  owner_name,
  left(evidence, 400) AS evidence,
  first_detected_at,
  finding_count,
  is_all_noise AS is_noise,
  data_product,
  environment,
  rule_id,
  dataset_name,
  run_url,
  sla_due_at,
  snoozed_until,
  left(affected_datasets, 300) AS affected_datasets,
  affected_data_products,
  left(upstream_failure, 300) AS upstream_failure,
  root_key,
  use_case,
  run_started_at,
  count(CASE WHEN place = 1 AND NOT is_all_noise THEN 1 END) OVER () AS open_problems,
  count(*) OVER () AS total
FROM incidents
ORDER BY place, is_all_noise, severity_rank(severity) DESC, status = 'Acknowledged', first_detected_at, incident_id
