-- description: The datasets that hold values which were patched downstream and not fixed at their source, with the use that
--   is still permitted. Consumers, AI ones included, can check here before they rely on a dataset.
-- grain: one row per downstream fix
-- storage: table or view
-- columns:
--   patched_at TIMESTAMP: When the fix was recorded.
--   actor STRING: Who recorded it.
SELECT
  dataset_name,
  fix,
  fix_fields,
  fix_reason,
  permitted_use,
  event_at AS patched_at,
  first_detected_at,
  last_detected_at,
  rule_id,
  fix_rule_version,
  data_product,
  actor,
  incident_id
FROM dq_incident_events
WHERE event = 'resolved'
-- A second resolution in the same round corrects the first.
QUALIFY row_number() OVER (PARTITION BY incident_id, round ORDER BY revision DESC) = 1 AND fix <> 'source'
  -- A consequence that its leader's fix has closed holds no patch of its own.
  AND permitted_use IS NOT NULL
