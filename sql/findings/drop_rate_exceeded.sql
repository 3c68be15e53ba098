-- finding: Too many rows were dropped
-- description: A Completed flow run dropped, or a Copy skipped, more than 0.5 % of the rows or files that it took in. It
--   recovers with a run that takes some in and loses clearly less than that.
-- grain: one row per flow or Copy, and run
-- storage: view
-- scope: asset_id
-- follows: alert_flow_runs.asset_id, run_work.asset_id
-- columns:
--   asset_id: The pipeline.
--   table_name: The table that a Copy is labelled with.
WITH copies AS (
  SELECT *, step_table(nullif(step.table_name, ''), subject_table) AS table_name
  FROM (
    SELECT *, explode(steps) AS step
    FROM run_work
    WHERE asset_id IN (SELECT asset_id FROM run_work WHERE array_max(transform(steps, step -> step.skipped)) > 0)
  )
  WHERE step.taken > 0
  -- The items of a ForEach share a name. The worst speaks for them, once all are in.
  QUALIFY row_number() OVER (
    PARTITION BY run_key, step.name, step.table_name ORDER BY step.skipped / step.taken DESC, step.taken DESC, step.unit
  ) = 1 AND (step.skipped > 0 OR step.table_name <> '' OR status = 'Succeeded')
),

runs AS (
  SELECT subject, subject_id, asset_id, executed_at AS started_at, executed_at AS ended_at, is_future,
    '' AS rerun_group, CAST(NULL AS STRING) AS trigger_group, false AS is_rerun, false AS is_slice,
    rows_dropped AS lost, rows_written + rows_dropped AS taken, 'rows' AS unit, 'dropped' AS how,
    workspace_id, pipeline_id, run_id, CAST(NULL AS STRING) AS run_key, dataset_name, CAST(NULL AS STRING) AS table_name,
    CAST(NULL AS STRING) AS activity_name, dropping_rule_id, data_product, owner_name, severity, environment
  FROM alert_flow_runs
  WHERE rows_written + rows_dropped > 0

  UNION ALL
  SELECT load_name(pipeline_name, asset_id, factory) || coalesce(', table ' || table_name, '') || ', step ' || step.name,
    -- A child with no table does other work for each root.
    subject_id(environment, asset_id, table_name, concat_ws(' ', step.name, CASE WHEN table_name IS NULL AND run_key <> root_key THEN root_subject_id END)),
    asset_id, started_at, timestamp_millis(step.ended), is_future,
    root_group, trigger_group, is_rerun, is_slice, step.skipped, step.taken, step.unit, 'skipped',
    NULL, NULL, run_id, run_key, NULL, table_name, step.name, NULL, use_case, NULL, NULL, environment
  FROM copies
),

rated AS (
  SELECT
    *,
    lost / taken AS share,
    tuned(:drop_rate, :drop_rate_overrides, 'drop_rate_exceeded', dropping_rule_id, data_product, coalesce(dataset_name, subject)) AS tolerated,
    exceeds_threshold(lost, taken, CAST(tolerated AS DECIMAL(18, 8))) AS is_over
  FROM runs
),

judged AS (
  SELECT *, is_back_under(subject_id, ended_at, is_over, share, tolerated) AS is_good
  FROM rated
  WHERE subject_id IN (SELECT subject_id FROM rated WHERE is_over)
),

proved AS (
  SELECT *, least(
    first_proving_run(subject_id, is_good, is_future, started_at, ended_at, share, rerun_group, is_rerun, is_slice),
    CASE WHEN trigger_group IS NOT NULL THEN first_proof(subject_id || trigger_group, is_good, is_future, started_at, ended_at, share) END
  ) AS proof
  FROM judged
)

SELECT
  subject,
  subject_id,
  ended_at AS detected_at,
  format_number(lost, 0) || ' of ' || format_number(taken, 0) || ' ' || unit || ' (' || as_percent(share) || ') were ' || how
    || coalesce(', most by ' || dropping_rule_id, '') || '; the limit is ' || as_percent(tolerated) AS evidence,
  proof.at_time AS recovered_at,
  as_percent(proof.value) || ' were ' || how AS recovery,
  workspace_id,
  pipeline_id,
  asset_id,
  run_id,
  run_key,
  dataset_name,
  table_name,
  activity_name,
  dropping_rule_id,
  data_product,
  owner_name,
  severity,
  environment
FROM proved
WHERE is_over
