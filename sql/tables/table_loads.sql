-- description: Each time that a run loaded a table or tried to: through ADF activities with a table label, as a run with
--   such a label, or through Lakeflow flows. Retries count once, and no row is counted in two loads.
-- grain: one row per table and run; per hour too, in a continuous update
-- key: run_id, run_key, table_name, step_name, window_start
-- scope: run_id
-- follows: etl_audit.run_id, run_work.run_id, adf_activity_runs.pipeline_run_id, failed_steps.run_id, dq_flow_result.run_id,
--   dq_update_result.run_id, dq_datasets.run_id, dq_expectation_result.run_id
-- columns:
--   table_name: The dataset, or the table that the run or activity is labelled with.
--   dataset_name: The same for a Lakeflow dataset; NULL for a table that a label names.
--   subject: The load in words, as its findings have it.
--   asset_id: The pipeline or job that loads it.
--   step_name STRING: The activity or flow, or the first by name of several; NULL if the run itself is labelled.
--   status: Failed if a step failed and no retry took its place, also in a green run. Running while a retry is under way.
--   is_blocked BOOLEAN: Whether a flow was skipped, and something else in its update failed.
--   written_at TIMESTAMP: When the last of its activities that report rows ended.
--   succeeded_at TIMESTAMP: When it ended well. A stream never ends, so its current hour counts once it has written rows.
--   rows_loaded BIGINT: The rows that its succeeded copies or its flows wrote. Without a copy, those that Scripts affected.
--   root_subject_id STRING: The subject of the root run.
--   repeated_run_id: If the root is a rerun, the run that it repeats.
--   is_rerun BOOLEAN: Whether the root repeats an earlier run.
--   is_inner BOOLEAN: Whether the activity or run that started it is a load of the same table.
WITH failures AS (
  SELECT run_key, step_name, lower(table_name) AS table_id, bool_and(is_retried) AS is_retried, bool_and(is_made_good) AS is_made_good
  FROM failed_steps
  WHERE inside > 0
  GROUP BY run_key, step_name, lower(table_name)
),

activities AS (
  SELECT
    activity.* EXCEPT (table_name),
    activity.factory || '/' || activity.pipeline_run_id AS run_key,
    step_table(activity.table_name, run.subject_table) AS table_name,
    run.status AS run_status
  FROM adf_activity_runs AS activity
  LEFT JOIN etl_audit AS run ON run.run_id = activity.pipeline_run_id AND run.factory = activity.factory AND run.source = 'ADF'
  WHERE coalesce(activity.table_name, run.subject_table) IS NOT NULL AND NOT activity.is_replayed
    -- A look at a table is no load, but one that stopped the run was the start of one.
    AND (moves_data(activity.activity_type) OR (activity.table_name IS NOT NULL AND activity.status = 'Failed' AND run.status = 'Failed'))
),

parts AS (
  SELECT
    step.run_key, step.pipeline_run_id AS run_id, step.factory, step.pipeline_name, step.table_name, false AS is_run,
    coalesce(step.activity_name, step.activity_type, 'activity') AS step_name,
    CASE
      WHEN NOT failed.is_retried THEN 'Failed'
      WHEN failed.is_made_good THEN 'Succeeded'
      WHEN failed.is_retried THEN 'Running'
      -- Its last record was lost, or has not come yet.
      WHEN is_open(step.status) AND NOT is_open(step.run_status) THEN 'Unknown'
      ELSE step.status
    END AS status,
    step.started_at, step.ended_at,
    CASE WHEN step.status = 'Succeeded' THEN step.rows_copied END AS rows_copied,
    CASE WHEN step.status = 'Succeeded' THEN step.rows_affected END AS rows_affected
  FROM activities AS step
  LEFT JOIN failures AS failed
    ON failed.run_key = step.run_key AND failed.table_id = lower(step.table_name)
    AND failed.step_name = coalesce(step.activity_name, step.activity_type, 'activity')

  UNION ALL
  SELECT run_key, run_id, factory, pipeline_name, subject_table, true, NULL, status, started_at, ended_at, NULL, NULL
  FROM etl_audit
  WHERE subject_table IS NOT NULL AND NOT validate_only
),

labelled AS (
  SELECT
    run_key,
    run_id,
    max(factory) AS factory,
    max(pipeline_name) AS pipeline_name,
    coalesce(max(CASE WHEN is_run THEN table_name END), max(table_name)) AS table_name,
    CASE WHEN NOT bool_or(is_run) THEN min(step_name) END AS step_name,
    CASE WHEN bool_or(status = 'Failed') THEN 'Failed' ELSE coalesce(max(CASE WHEN is_run THEN status END), worst_status(status)) END AS status,
    min(started_at) AS started_at,
    max(ended_at) AS ended_at,
    max(CASE WHEN coalesce(rows_copied, rows_affected) IS NOT NULL THEN ended_at END) AS written_at,
    -- A Script beside a copy clears the table or merges the same rows, and would hide an empty copy.
    coalesce(sum(rows_copied), sum(rows_affected)) AS rows_loaded
  FROM parts
  GROUP BY run_key, run_id, lower(table_name)
),

flows AS (
  SELECT
    flow.*,
    updates.environment,
    CASE
      -- Its update failed before its turn came.
      WHEN flow.execution_status = 'Failed' AND flow.failed_at IS NULL AND flow.execution_started_at IS NULL THEN 'Skipped'
      ELSE replace(flow.execution_status, 'Completed', 'Succeeded')
    END AS status,
    updates.execution_status = 'Failed' OR bool_or(flow.execution_status = 'Failed') OVER (PARTITION BY flow.run_id, flow.window_start)
      AS has_failure
  FROM dq_flow_result AS flow
  JOIN dq_update_result AS updates ON updates.run_id = flow.run_id
  LEFT ANTI JOIN dq_datasets AS known ON known.run_id = flow.run_id AND known.dataset_name = flow.dataset_name AND known.is_view
  -- A selective refresh does not try to load what it leaves out.
  WHERE flow.source_status IS DISTINCT FROM 'EXCLUDED'
),

datasets AS (
  SELECT
    run_id,
    dataset_name,
    window_start,
    max(workspace_id) AS workspace_id,
    max(environment) AS environment,
    min(flow_name) AS step_name,
    -- A flow that a failure held back leaves its dataset incomplete, whatever the other flows wrote.
    CASE WHEN bool_or(status = 'Skipped' AND has_failure) AND NOT bool_or(status = 'Failed') THEN 'Skipped' ELSE worst_status(status) END AS status,
    bool_or(has_failure) AS has_failure,
    min(coalesce(started_at, executed_at)) AS started_at,
    max(executed_at) AS ended_at,
    max(run_date) AS run_date,
    sum(rows_written) AS rows_loaded,
    sum(rows_dropped) AS rows_dropped,
    bool_or(is_future) AS is_future
  FROM flows
  GROUP BY run_id, dataset_name, window_start
),

-- A dataset has no row in the registry, so it takes its owner from its most severe rule.
stewards AS (
  SELECT run_id, dataset_name, max(named_struct(
    'rank', severity_rank(severity), 'rule_id', rule_id, 'data_product', data_product, 'owner_name', owner_name, 'severity', severity
  )) AS steward
  FROM dq_expectation_result
  WHERE is_registered
  GROUP BY run_id, dataset_name
),

loads AS (
  SELECT
    own.table_name, CAST(NULL AS STRING) AS dataset_name, own.run_id, own.run_key, own.step_name, own.status, false AS is_blocked,
    own.started_at, own.ended_at, own.written_at, CAST(NULL AS TIMESTAMP) AS window_start,
    reporting_date(coalesce(run.started_at, own.started_at), :time_zone) AS run_date,
    own.rows_loaded, CAST(NULL AS BIGINT) AS rows_dropped, false AS is_future,
    coalesce(run.run_kind, 'ADF pipeline') AS run_kind, own.factory, run.workspace_id, coalesce(run.pipeline_name, own.pipeline_name) AS pipeline_name,
    coalesce(run.asset_id, asset_id('adf', own.factory, own.pipeline_name)) AS asset_id,
    CASE WHEN run.run_id IS NULL THEN mapped(:environments, own.factory, NULL, NULL, own.pipeline_name) ELSE run.environment END AS environment,
    own.step_name IS NULL AND coalesce(run.inherits_table, false) AS is_inner,
    CAST(NULL AS STRING) AS owner_name, CAST(NULL AS STRING) AS severity, CAST(NULL AS STRING) AS data_product
  FROM labelled AS own
  LEFT JOIN etl_audit AS run ON run.run_key = own.run_key

  UNION ALL
  SELECT
    own.dataset_name, own.dataset_name, own.run_id, run.run_key, own.step_name, own.status, own.status = 'Skipped' AND own.has_failure,
    own.started_at, own.ended_at, NULL, own.window_start, own.run_date, own.rows_loaded, own.rows_dropped, own.is_future,
    run.run_kind, NULL, run.workspace_id, run.pipeline_name, run.asset_id, coalesce(own.environment, run.environment, usual.environment), false,
    stewards.steward.owner_name, stewards.steward.severity, stewards.steward.data_product
  FROM datasets AS own
  JOIN etl_audit AS run
    ON run.run_id = own.run_id AND run.run_kind = 'Pipeline update' AND coalesce(run.workspace_id = own.workspace_id, true)
  LEFT JOIN pipeline_environments AS usual ON usual.asset_id = run.asset_id
  LEFT JOIN stewards ON stewards.run_id = own.run_id AND stewards.dataset_name = own.dataset_name
)

SELECT
  own.table_name,
  own.dataset_name,
  own.environment,
  coalesce(own.dataset_name, load_name(own.pipeline_name, own.asset_id, own.factory) || ', table ' || own.table_name) AS subject,
  work_subject(own.run_kind, own.environment, own.asset_id, own.table_name, NULL) AS subject_id,
  own.asset_id,
  own.run_kind,
  own.factory,
  own.workspace_id,
  own.pipeline_name,
  own.run_id,
  own.run_key,
  run.parent_key,
  coalesce(run.root_run_id, own.run_id) AS root_run_id,
  coalesce(run.root_key, own.run_key) AS root_key,
  work.root_subject_id,
  own.step_name,
  own.status,
  own.is_blocked,
  own.started_at,
  CASE WHEN NOT is_open(own.status) THEN own.ended_at END AS ended_at,
  CASE
    WHEN own.is_future OR work.is_future THEN NULL
    WHEN own.status = 'Succeeded' OR (own.status = 'Running' AND run.is_continuous AND own.rows_loaded > 0) THEN own.ended_at
  END AS succeeded_at,
  own.written_at,
  own.window_start,
  own.run_date,
  own.rows_loaded,
  own.rows_dropped,
  coalesce(work.is_rerun, false) AS is_rerun,
  CASE WHEN work.is_rerun THEN work.root_group END AS repeated_run_id,
  own.is_inner,
  coalesce(run.is_continuous, false) AS is_continuous,
  coalesce(own.is_future OR work.is_future, false) AS is_future,
  run.use_case,
  coalesce(
    own.owner_name, table_setting(:table_owners, own.asset_id, own.table_name), run.owner_name,
    mapped(:owners, own.factory, own.workspace_id, NULL, own.pipeline_name)
  ) AS owner_name,
  coalesce(
    own.severity, table_setting(:table_severities, own.asset_id, own.table_name), run.severity,
    mapped(:severities, own.factory, own.workspace_id, NULL, own.pipeline_name)
  ) AS severity,
  coalesce(
    own.data_product, table_setting(:table_data_products, own.asset_id, own.table_name),
    mapped(:data_products, NULL, NULL, run.use_case, NULL), run.use_case
  ) AS data_product
FROM loads AS own
LEFT JOIN etl_audit AS run ON run.run_key = own.run_key
LEFT JOIN run_work AS work ON work.run_key = own.run_key
-- What started it stands for the load, so an inner run is listed only for its rows.
WHERE NOT own.is_inner OR own.rows_loaded IS NOT NULL
