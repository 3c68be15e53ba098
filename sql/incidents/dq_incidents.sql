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
--   sla_due_at TIMESTAMP: When it must be acknowledged; NULL until its owner is told, and on a consequence. A snooze moves it.
--   minutes_to_acknowledge DOUBLE: From telling the owner, or else from opening, to the acknowledgement.
--   minutes_to_resolve DOUBLE: From the first finding to the resolution.
--   fix_location STRING: Source or Downstream; NULL where no one has recorded a fix.
--   revision INT: The row of the trail that this is.
WITH latest AS (
  SELECT * FROM dq_incident_events QUALIFY row_number() OVER (PARTITION BY incident_id ORDER BY revision DESC) = 1
),

consequences AS (
  SELECT
    leader.incident_id AS leader_id,
    first_names(sort_array(collect_set(CASE
      WHEN member.table_name IS DISTINCT FROM leader.table_name AND member.symptom IS NOT NULL
        AND lists(leader.affected_datasets, member.table_name) IS NOT TRUE THEN member.table_name
    END))) AS tables,
    collect_set(member.data_product) AS products
  FROM latest AS member
  JOIN latest AS leader ON leader.incident_id = member.caused_by
  WHERE member.status <> 'Withdrawn'
  GROUP BY leader.incident_id
)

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
  nullif(concat_ws(', ', trail.affected_datasets, consequences.tables), '') AS affected_datasets,
  first_names(sort_array(array_remove(
    array_distinct(flatten(array_compact(array(impact.downstream_products, consequences.products)))), coalesce(data_product, '')
  ))) AS affected_data_products,
  opened_at,
  notified_at,
  CASE WHEN caused_by IS NULL THEN sla_due_at(notified_at, snoozed_until, coalesce(problem_severity, severity), :sla_minutes) END AS sla_due_at,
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
FROM latest AS trail
LEFT JOIN asset_impact AS impact ON impact.asset_id = node_id(trail.table_name, trail.asset_id)
LEFT JOIN consequences ON consequences.leader_id = trail.incident_id
