-- description: The rows, durations and costs that anomalies are looked for in. Rows count on their table, or else on the run
--   that loaded them; duration and cost count on the end-to-end run, so that one slow load is one finding.
-- grain: one row per kind, subject and successful run
-- storage: plumbing
-- scope: run_date
-- follows: etl_audit.run_date, end_to_end_runs.run_date, alert_flow_runs.run_date, table_loads.run_date
-- looks_back: 7 days
-- columns:
--   run_date: The run's day, in the reporting time zone.
--   table_name: For rows, the table that a label names.
--   rerun_group_id: Shared by a run and its reruns.
--   gap_seconds DOUBLE: The time since the subject's run before, up to six days.
WITH loads AS (
  SELECT
    *,
    load_name(pipeline_name, asset_id, factory) || coalesce(', table ' || table_name, '') AS subject,
    subject_id(environment, asset_id, table_name, NULL) AS subject_id,
    CASE WHEN is_rerun(source, run_id, rerun_group_id) THEN rerun_group_id END AS repeated_run_id
  FROM etl_audit
  WHERE status = 'Succeeded' AND NOT (validate_only OR is_future)
),

trees AS (
  SELECT root.subject, root.subject_id, root.repeated_run_id, root.run_id, root.started_at AS root_started_at, tree.*
  FROM end_to_end_runs AS tree
  JOIN loads AS root ON root.run_key = tree.run_key
  -- A repaired run spans the wait for its repair.
  WHERE tree.status = 'Succeeded' AND tree.first_failed_at IS NULL AND NOT tree.is_continuous
),

measures AS (
  SELECT 'volume_anomaly' AS kind, subject, subject_id, CAST(NULL AS STRING) AS repeated_run_id, workspace_id, run_id, run_date,
    coalesce(window_start, executed_at) AS ran_at, executed_at AS detected_at, CAST(rows_written AS DOUBLE) AS observed,
    dataset_name, data_product, owner_name, severity, CAST(NULL AS STRING) AS table_name, asset_id, environment, run_id AS own_group
  FROM alert_flow_runs
  WHERE full_refresh IS NOT TRUE AND NOT is_future

  UNION ALL
  SELECT 'volume_anomaly', own.subject, own.subject_id, own.repeated_run_id, own.workspace_id, own.run_id, own.run_date,
    coalesce(run.started_at, own.started_at), own.succeeded_at, own.rows_loaded, NULL,
    coalesce(table_setting(:table_data_products, own.asset_id, own.table_name), own.use_case), NULL, NULL,
    own.table_name, own.asset_id, own.environment, own.root_run_id
  FROM table_loads AS own
  LEFT JOIN etl_audit AS run ON run.run_key = own.run_key
  WHERE own.dataset_name IS NULL

  UNION ALL
  SELECT 'volume_anomaly', load_name(pipeline_name, asset_id, factory), subject_id(environment, asset_id, NULL, NULL), repeated_run_id,
    workspace_id, run_id, run_date, started_at, ended_at, rows_unlabelled, NULL, use_case, NULL, NULL, NULL, asset_id, environment, run_id
  FROM loads

  UNION ALL
  SELECT 'duration_anomaly', subject, subject_id, repeated_run_id, workspace_id, run_id, run_date, root_started_at,
    ended_at, duration_seconds, NULL, use_case, NULL, NULL, NULL, asset_id, environment, run_id
  FROM trees

  UNION ALL
  SELECT 'cost_anomaly', subject, subject_id, repeated_run_id, workspace_id, run_id, run_date, root_started_at,
    ended_at, CAST(list_cost AS DOUBLE), NULL, use_case, NULL, NULL, NULL, asset_id, environment, run_id
  FROM trees
),

known AS (
  SELECT * FROM measures WHERE observed >= 0 AND detected_at IS NOT NULL AND run_date IS NOT NULL
),

-- A daily load is one series whenever it runs, so a late start or a change of clocks loses no history.
rhythms AS (
  SELECT kind, subject_id, run_date, percentile(count(*), 0.5) OVER (
    PARTITION BY kind, subject_id ORDER BY day_number(CAST(run_date AS TIMESTAMP))
    RANGE BETWEEN 7 PRECEDING AND CURRENT ROW
  ) AS runs_a_day
  FROM known
  GROUP BY kind, subject_id, run_date
)

SELECT
  run.kind,
  run.subject,
  run.subject_id,
  run.detected_at,
  run.ran_at AS started_at,
  run.repeated_run_id,
  run.run_date,
  CASE
    WHEN rhythms.runs_a_day >= 2 THEN date_trunc('HOUR', from_utc_timestamp(run.ran_at, :time_zone))
    ELSE CAST(run.run_date AS TIMESTAMP)
  END AS slot,
  run.observed,
  least(seconds_between(
    lag(run.ran_at) OVER (PARTITION BY run.kind, run.subject_id ORDER BY run.ran_at, run.run_id),
    run.ran_at
  ), 6 * 86400) AS gap_seconds,
  run.workspace_id,
  run.run_id,
  run.dataset_name,
  run.data_product,
  run.owner_name,
  run.severity,
  run.table_name,
  run.asset_id,
  run.environment,
  coalesce(run.repeated_run_id, run.own_group) AS rerun_group_id
FROM known AS run
JOIN rhythms ON rhythms.kind = run.kind AND rhythms.subject_id = run.subject_id AND rhythms.run_date = run.run_date
