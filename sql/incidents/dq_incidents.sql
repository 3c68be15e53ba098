-- description: Each incident as it is now: the last row of its trail, with its SLA and how long it took to acknowledge
--   and resolve.
-- grain: one row per incident
-- key: incident_id
-- columns:
--   status: Open, Acknowledged, Resolved, Withdrawn (late data took its findings back) or Muted.
--   severity: Low, Medium, High or Critical. A leader has the highest of its problem.
--   own_severity STRING: Its severity, whatever its consequences have.
--   owner_name: Who must act: the assignee, or else the owner from the registry or settings.
--   table_name: The dataset, or the table that the run or step is labelled with.
--   run_id: The run of the latest finding.
--   sla_due_at TIMESTAMP: When it must be acknowledged; NULL until its owner is told. A snooze moves it.
--   minutes_to_acknowledge DOUBLE: From telling the owner, or else from opening, to the acknowledgement.
--   minutes_to_resolve DOUBLE: From the first finding to the resolution.
--   fix_location STRING: Source or Downstream; NULL where no one has recorded a fix.
--   revision INT: The row of the trail that this is.
SELECT
  incident_id,
  kind,
  subject,
  status,
  CASE WHEN status = 'Withdrawn' THEN coalesce(closed_as, status) WHEN status = 'Resolved' THEN
    -- Release 0.1 did not record it.
    coalesce(closed_as, CASE WHEN fix IS NULL THEN 'Recovered' ELSE 'Fixed' END)
  END AS closed_as,
  CASE WHEN status = 'Resolved' THEN recovery END AS recovery,
  caused_by,
  coalesce(problem_severity, severity) AS severity,
  severity AS own_severity,
  coalesce(assignee, owner_name) AS owner_name,
  evidence,
  first_detected_at,
  last_detected_at,
  finding_count,
  is_noise,
  data_product,
  environment,
  workspace_id,
  rule_id,
  rule_version,
  dataset_name,
  table_name,
  subject_id,
  run_id,
  run_url,
  trail.asset_id,
  upstream_failure,
  impact.affected_datasets,
  impact.affected_data_products,
  opened_at,
  notified_at,
  sla_due_at(notified_at, snoozed_until, severity, :sla_minutes) AS sla_due_at,
  sla_breached_at,
  acknowledged_at,
  snoozed_until,
  recovered_at,
  resolved_at,
  seconds_between(CASE WHEN notified_at < acknowledged_at THEN notified_at ELSE opened_at END, acknowledged_at) / 60
    AS minutes_to_acknowledge,
  CASE WHEN status = 'Resolved' THEN seconds_between(first_detected_at, resolved_at) / 60 END AS minutes_to_resolve,
  CASE WHEN fix = 'source' THEN 'Source' WHEN fix IS NOT NULL THEN 'Downstream' END AS fix_location,
  fix,
  fix_reason,
  fix_fields,
  fix_rule_version,
  permitted_use,
  revision
FROM dq_incident_events AS trail
LEFT JOIN asset_impact AS impact ON impact.asset_id = trail.asset_id
QUALIFY row_number() OVER (PARTITION BY incident_id ORDER BY revision DESC) = 1
