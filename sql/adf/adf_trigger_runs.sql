-- description: The latest state of each ADF trigger firing. Succeeded means only that the trigger fired.
-- grain: one row per trigger firing
-- key: trigger_run_id, factory
-- scope: trigger_run_id
-- follows: raw_adf_events.run_id
-- columns:
--   trigger_run_id: The firing.
--   asset_id: The trigger.
--   fired_at TIMESTAMP: When the trigger fired.
SELECT
  factory,
  run_id AS trigger_run_id,
  trigger_name,
  trigger_type,
  run_status(source_status) AS status,
  source_status,
  coalesce(started_at, logged_at) AS fired_at,
  error_message,
  coalesce(rerun_group_id, run_id) AS rerun_group_id,
  asset_id('trigger', factory, trigger_name) AS asset_id,
  bool_or(is_future(logged_at, loaded_at)) OVER (PARTITION BY factory, run_id) AS is_future
FROM raw_adf_events
WHERE record_kind = 'Trigger'
QUALIFY row_number() OVER (
  PARTITION BY factory, run_id ORDER BY progress(run_status(source_status), logged_at) DESC, source_status, loaded_at DESC
) = 1
