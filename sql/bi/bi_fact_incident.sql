-- description: Each incident, on the day of its first finding, with how long it took to acknowledge and resolve. It spans
--   runs, so it has no run key; its pipeline is that of its latest finding.
-- grain: one row per incident
-- storage: table or view
-- key: incident_id
-- columns:
--   status: Open, Acknowledged, Resolved, Withdrawn (late data took its findings back) or Muted.
--   owner_name: Who must act: the assignee, or else the owner from the registry or settings.
--   table_name: The dataset, or the table that the run or step is labelled with.
--   problem_id STRING: The id of its problem's leader, which is its own on a leader. Count its distinct values to count problems.
--   leads_problem BOOLEAN: Whether it is a leader, and more than sampling noise.
--   is_open BOOLEAN: Whether it is Open or Acknowledged, and more than sampling noise.
--   has_breached_sla BOOLEAN: Whether it escalated because no one acknowledged it in time.
--   minutes_to_acknowledge DOUBLE: From telling the owner, or else from opening, to the acknowledgement.
--   minutes_to_resolve DOUBLE: From the first finding to the resolution; NULL until it is resolved.
--   fix_location STRING: Source or Downstream; NULL where no one has recorded a fix.
SELECT
  incident.incident_id,
  incident.caused_by,
  coalesce(incident.caused_by, incident.incident_id) AS problem_id,
  incident.caused_by IS NULL AND NOT incident.is_noise AS leads_problem,
  coalesce(reporting_date(incident.first_detected_at, :time_zone), DATE '1900-01-01') AS date_key,
  coalesce(run.pipeline_key, 'unknown') AS pipeline_key,
  lower(coalesce(trim(incident.dataset_name), trim(incident.table_name), 'Unknown')) AS dataset_key,
  lower(coalesce(trim(incident.data_product), 'Unknown')) AS data_product_key,
  lower(coalesce(trim(incident.owner_name), 'Unknown')) AS owner_key,
  lower(coalesce(incident.rule_id, 'Unknown')) AS rule_key,
  incident.kind,
  incident.subject,
  incident.status,
  incident.closed_as,
  incident.severity,
  incident.evidence,
  incident.dataset_name,
  incident.table_name,
  incident.data_product,
  incident.owner_name,
  incident.rule_id,
  incident.first_detected_at,
  incident.resolved_at,
  incident.status IN ('Open', 'Acknowledged') AND NOT incident.is_noise AS is_open,
  incident.is_noise,
  incident.sla_breached_at IS NOT NULL AS has_breached_sla,
  incident.finding_count,
  incident.minutes_to_acknowledge,
  incident.minutes_to_resolve,
  incident.fix_location,
  incident.fix,
  incident.run_url
FROM dq_incidents AS incident
LEFT JOIN etl_audit AS audit
  ON audit.run_id = incident.run_id AND coalesce(audit.workspace_id = incident.workspace_id, true)
LEFT JOIN bi_dim_run AS run ON run.run_key = audit.run_key
WHERE NOT :exclude_development OR (
  NOT coalesce(lists(:development_environments, lower(incident.environment)), false)
  AND (run.run_key IS NOT NULL OR audit.run_key IS NULL)
)
-- Where two factories have the run's id, its address tells them apart.
QUALIFY row_number() OVER (
  PARTITION BY incident.incident_id
  ORDER BY audit.workspace_id <=> incident.workspace_id DESC, audit.run_url <=> incident.run_url DESC, audit.run_key
) = 1
