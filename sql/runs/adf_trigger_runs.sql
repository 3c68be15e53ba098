-- description: The latest state of each ADF trigger firing. Succeeded means only that the trigger fired.
-- grain: one row per trigger firing
-- key: trigger_run_id, factory
-- scope: trigger_run_id
-- follows: raw_adf_events.run_id
-- columns:
--   trigger_run_id: The firing.
--   asset_id: The trigger.
--   fired_at TIMESTAMP: When the trigger fired.
WITH firings AS (
  -- A later record may leave out what an earlier one said.
  SELECT
    factory,
    run_id,
    max(nullif(trigger_name, '')) OVER firing AS trigger_name,
    max(nullif(trigger_type, '')) OVER firing AS trigger_type,
    max(nullif(rerun_group_id, '')) OVER firing AS rerun_group_id,
    bool_or(is_future(logged_at, loaded_at)) OVER firing AS is_future,
    source_status,
    coalesce(started_at, logged_at) AS fired_at,
    error_message
  FROM raw_adf_events
  WHERE record_kind = 'Trigger'
  WINDOW firing AS (PARTITION BY factory, run_id)
  QUALIFY row_number() OVER (
    PARTITION BY factory, run_id ORDER BY progress(run_status(source_status), logged_at) DESC, source_status, loaded_at DESC
  ) = 1
)

SELECT
  factory,
  run_id AS trigger_run_id,
  trigger_name,
  trigger_type,
  run_status(source_status) AS status,
  source_status,
  fired_at,
  error_message,
  coalesce(rerun_group_id, run_id) AS rerun_group_id,
  asset_id('trigger', factory, trigger_name) AS asset_id,
  is_future
FROM firings
