-- description: Every finding over all history, muted ones included, with the incident that it belongs to.
-- grain: one row per kind, subject and run
-- key: subject_id, kind, run_id, detected_at
-- columns:
--   rule_id: The rule; NULL for a finding about a flow or a run.
--   table_name: The dataset, or the table that the run or step is labelled with.
SELECT
  found.kind,
  found.subject,
  found.run_id,
  found.rule_id,
  found.dataset_name,
  found.severity,
  found.owner_name,
  found.detected_at,
  found.evidence,
  found.recovered_at,
  found.is_noise,
  found.is_muted,
  found.data_product,
  found.environment,
  found.workspace_id,
  found.run_url,
  incident.incident_id,
  found.asset_id,
  found.upstream_failure,
  found.affected_datasets,
  first_names(array_remove(impact.downstream_products, coalesce(found.data_product, ''))) AS affected_data_products,
  found.subject_id,
  found.table_name,
  found.closed_as,
  found.recovery
FROM dq_findings AS found
LEFT JOIN asset_impact AS impact ON impact.asset_id = node_id(found.table_name, found.asset_id)
LEFT JOIN dq_incidents AS incident
  ON incident.kind = found.kind AND incident.subject_id = found.subject_id AND (incident.status IN ('Muted', 'Resolved') OR NOT found.is_muted)
  AND found.detected_at BETWEEN incident.first_detected_at AND incident.last_detected_at AND incident.status <> 'Withdrawn'
-- A failure that its own retry deals with is a finding only if it had opened an incident before that.
WHERE found.made_good_by IS DISTINCT FROM 'retry' OR incident.incident_id IS NOT NULL
QUALIFY row_number() OVER (
  PARTITION BY found.kind, found.subject_id, found.run_id, found.detected_at
  ORDER BY incident.last_detected_at DESC, incident.finding_count DESC, incident.incident_id
) = 1

UNION ALL

SELECT
  'sla_breached', subject, run_id, rule_id, dataset_name, severity, owner_name, detected_at, evidence, recovered_at,
  false, false, data_product, environment, workspace_id, run_url, subject, NULL, NULL, NULL, NULL, subject_id, dataset_name, NULL, NULL
FROM sla_breached
