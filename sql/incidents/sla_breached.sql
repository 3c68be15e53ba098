-- finding: An incident was not acknowledged in time
-- description: An incident was not acknowledged within its severity's SLA. It escalates once, and opens no incident itself.
-- grain: one row per incident
-- storage: view
SELECT
  incident_id AS subject,
  incident_id AS subject_id,
  sla_breached_at AS detected_at,
  'No one acknowledged ' || incident_id || ' (' || subject || ') within the SLA for ' || severity AS evidence,
  least(acknowledged_at, resolved_at) AS recovered_at,
  workspace_id,
  run_id,
  run_url,
  rule_id,
  rule_version,
  dataset_name,
  data_product,
  owner_name,
  severity,
  environment
FROM dq_incidents
WHERE sla_breached_at IS NOT NULL
