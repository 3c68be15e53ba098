-- description: What failed: every run, activity, task, flow and trigger firing, whatever the runs above it say. A
--   validation is no failure. The attempts of one step on one table are one row.
-- grain: one row per failed run, trigger firing, or step and table in a run
-- storage: plumbing
-- columns:
--   run_id: The run or firing, or the run that the step is part of.
--   run_kind: ADF pipeline, Job, Pipeline update or Trigger.
--   run_status STRING: The status of that run; NULL if its own record has not come.
--   step STRING: What failed, in words.
--   step_name STRING: The activity, task or flow; '' for a run or firing itself.
--   step_ids ARRAY<STRING>: The failed attempts of a step that can start other runs.
--   table_name: The table that the step or its run works for.
--   has_own_table BOOLEAN: Whether the step itself names the table.
--   inside INT: 0 for a run, 1 for a container, 2 for a step that usually reports another's failure, and 3 for any other.
--   level INT: How far inside its end-to-end run it lies. The innermost failure has the highest.
--   is_activity BOOLEAN: Whether it is an ADF activity, whose failure a pipeline can catch.
--   moves_data BOOLEAN: Whether the step is of a type that can move data.
--   is_retried BOOLEAN: Whether a retry, a repair or a later turn of its loop made it good, or is under way.
--   is_made_good BOOLEAN: Whether that succeeded.
--   made_good_at TIMESTAMP: When it did.
--   root_status STRING: The status of the root run alone.
--   root_name STRING: The pipeline or job of the root run, if that is another run.
--   root_workspace_id STRING: The workspace of the root run.
--   owner_name: The owner of the root run, or else of its own.
--   severity: The higher of its own run's severity and its root's.
--   callers ARRAY<STRUCT<run_key STRING, step_id STRING>>: The runs above it, each with the step that began the chain, or ''.
--   lanes ARRAY<STRING>: Which later runs can recover it. See sql/functions/lanes.sql.
WITH troubled AS (
  SELECT activity.*, run.status AS run_status
  FROM adf_activity_runs AS activity
  LEFT JOIN etl_audit AS run ON run.run_key = activity.factory || '/' || activity.pipeline_run_id
  WHERE activity.pipeline_run_id IN (SELECT pipeline_run_id FROM adf_activity_runs WHERE status IN ('Failed', 'Cancelled'))
),

-- The logs do not say which container an activity is in, so its time has to. ADF allows no ForEach in an Until.
attempts AS (
  SELECT
    attempt.*,
    -- An activity can cancel itself, and so fail its run.
    attempt.status = 'Failed' OR (attempt.status = 'Cancelled' AND attempt.run_status <=> 'Failed' AND attempt.failure_type IS NOT NULL)
      AS has_failed,
    coalesce(is_open(attempt.run_status), true) AS is_run_open,
    loop.activity_type <=> 'Until' AS is_turn,
    coalesce(is_open(loop.status), false) AS is_loop_open
  FROM troubled AS attempt
  LEFT JOIN troubled AS loop
    ON loop.factory = attempt.factory AND loop.pipeline_run_id = attempt.pipeline_run_id AND loop.activity_type IN ('Until', 'ForEach')
    AND loop.activity_run_id <> attempt.activity_run_id
    AND attempt.started_at BETWEEN loop.started_at AND coalesce(loop.ended_at, attempt.started_at)
  QUALIFY row_number() OVER (
    PARTITION BY attempt.factory, attempt.pipeline_run_id, attempt.activity_run_id, attempt.retry_count ORDER BY loop.activity_type, loop.status
  ) = 1
),

activities AS (
  SELECT
    factory,
    pipeline_run_id,
    activity_name,
    table_name,
    max(pipeline_name) AS pipeline_name,
    max(activity_type) AS activity_type,
    bool_or(status = 'Failed') AS has_failed_outright,
    min(CASE WHEN has_failed THEN started_at END) AS started_at,
    max(CASE WHEN has_failed THEN named_struct('at_time', coalesce(ended_at, started_at), 'error', coalesce(error_message, '')) END) AS failure,
    sort_array(collect_set(CASE WHEN has_failed THEN activity_run_id END)) AS step_ids,
    -- The items of a ForEach share a name, so retries are counted: each takes the place of one failure.
    count_if(has_failed) <= count_if(coalesce(retry_count, 0) > 0 AND (has_failed OR status = 'Succeeded' OR (is_open(status) AND is_run_open)))
      AS is_each_retried,
    -- Log Analytics counts no retries. There, only its table tells a second try from the next item.
    bool_and(is_turn OR NOT has_failed) OR (table_name IS NOT NULL AND count(retry_count) = 0) AS is_same_work,
    bool_and((is_turn AND is_loop_open AND is_run_open) OR NOT has_failed) AS is_looping,
    max(CASE WHEN status = 'Succeeded' THEN started_at END) AS last_success_began_at,
    CASE WHEN NOT bool_or(is_open(status) AND is_run_open) THEN max(CASE WHEN status = 'Succeeded' THEN ended_at END) END AS succeeded_at
  FROM attempts
  GROUP BY factory, pipeline_run_id, activity_name, table_name
  HAVING bool_or(has_failed)
),

tasks AS (
  SELECT
    workspace_id,
    job_run_id,
    task_key,
    max(job_id) AS job_id,
    max(CASE WHEN status = 'Failed' THEN named_struct('at_time', ended_at, 'error', coalesce(termination_code, '')) END) AS failure,
    sort_array(collect_set(CASE WHEN status = 'Failed' THEN run_id END)) AS step_ids,
    max(CASE WHEN status = 'Succeeded' THEN started_at END) AS last_success_began_at,
    max(CASE WHEN status = 'Succeeded' THEN ended_at END) AS succeeded_at,
    max(CASE WHEN is_open(status) THEN started_at END) AS open_since
  FROM databricks_task_runs
  GROUP BY workspace_id, job_run_id, task_key
  HAVING bool_or(status = 'Failed')
),

-- `is_trying` says that a further try is under way. It counts while the run has not itself failed.
steps AS (
  SELECT run_kind, coalesce(workspace_id, factory) AS place, run_id, asset_id, pipeline_name, CAST(NULL AS STRING) AS part, '' AS step_name,
    CAST(NULL AS ARRAY<STRING>) AS step_ids, CAST(NULL AS STRING) AS table_name, 0 AS inside, true AS moves_data,
    started_at, coalesce(first_failed_at, ended_at, started_at) AS ended_at, error_message, false AS is_trying, false AS is_restarting,
    CASE WHEN status = 'Succeeded' AND source_status <> 'SUCCESS_WITH_FAILURES' THEN ended_at END AS made_good_at
  FROM etl_audit
  WHERE status = 'Failed' OR first_failed_at IS NOT NULL OR source_status = 'SUCCESS_WITH_FAILURES'

  UNION ALL
  SELECT 'ADF pipeline', factory, pipeline_run_id, asset_id('adf', factory, pipeline_name), pipeline_name,
    'activity "' || activity_name || '"', coalesce(activity_name, activity_type, 'activity'),
    CASE WHEN activity_type = 'ExecutePipeline' OR startswith(activity_type, 'Databricks') THEN step_ids END, table_name,
    CASE
      WHEN activity_type IN ('ForEach', 'IfCondition', 'Switch', 'Until') THEN 1
      WHEN activity_type = 'Fail' OR NOT has_failed_outright THEN 2
      ELSE 3
    END,
    moves_data(activity_type), started_at, failure.at_time, nullif(failure.error, ''), is_each_retried OR is_looping, false,
    CASE WHEN (is_each_retried AND succeeded_at >= failure.at_time) OR (is_same_work AND last_success_began_at >= failure.at_time) THEN succeeded_at END
  FROM activities

  UNION ALL
  SELECT 'Job', workspace_id, job_run_id, asset_id('job', workspace_id, job_id), NULL, 'task "' || task_key || '"', coalesce(task_key, 'task'),
    step_ids, NULL, 3, true, NULL, failure.at_time, nullif(failure.error, ''), coalesce(open_since >= failure.at_time, false), false,
    CASE WHEN last_success_began_at >= failure.at_time THEN succeeded_at END
  FROM tasks

  UNION ALL
  SELECT 'Pipeline update', flow.workspace_id, flow.run_id, NULL, NULL,
    coalesce('rule "' || flow.violated_expectations || '" on ' || flow.violation_dataset, 'flow ' || flow.flow_name),
    substring_index(flow.flow_name, '.', -1), NULL, flow.dataset_name, 3, true, flow.started_at,
    coalesce(flow.failed_at, CASE WHEN flow.execution_status = 'Failed' THEN updates.ended_at END, flow.executed_at),
    CASE
      WHEN flow.failed_at IS NOT NULL THEN flow.error_message
      WHEN flow.execution_status = 'Failed' THEN updates.error_message
      ELSE 'It stopped, while its stream went on'
    END,
    -- A stream is never called stuck, so there a restart counts only once the flow runs again.
    flow.execution_status = 'Running' AND (NOT updates.is_continuous OR flow.source_status IN ('RUNNING', 'IDLE')),
    flow.execution_status = 'Running' AND updates.is_continuous,
    -- An hour of a stream counts as Completed once it is over, even if the flow only kept restarting in it.
    CASE WHEN flow.execution_status = 'Completed' AND (flow.rows_written > 0 OR flow.source_status IN ('COMPLETED', 'IDLE')) THEN flow.executed_at END
  FROM dq_flow_result AS flow
  JOIN dq_update_result AS updates ON updates.run_id = flow.run_id
  WHERE flow.failed_at IS NOT NULL
    OR (flow.execution_status = 'Cancelled' AND updates.is_continuous AND updates.last_event_at > flow.executed_at + INTERVAL 1 HOUR)
    -- When an update fails as a whole, so do the flows that were at work.
    OR (flow.execution_status = 'Failed' AND flow.source_status IN ('STARTING', 'PLANNING', 'RUNNING')
      AND flow.run_id NOT IN (SELECT run_id FROM dq_flow_result WHERE failed_at IS NOT NULL AND execution_status = 'Failed'))
),

callers AS (
  SELECT run_key, sort_array(collect_list(named_struct('run_key', ancestor_key, 'step_id', coalesce(step_id, '')))) AS callers
  FROM run_ancestors
  WHERE run_id IN (SELECT run_id FROM steps) AND ancestor_key IS NOT NULL
  GROUP BY run_key
)

SELECT
  coalesce(run.root_run_id, steps.run_id) AS root_run_id,
  coalesce(run.root_key, steps.place || '/' || steps.run_id) AS root_key,
  coalesce(run.root_asset_id, steps.asset_id) AS root_asset_id,
  CASE WHEN run.depth > 0 THEN load_name(root.pipeline_name, root.asset_id, root.factory) END AS root_name,
  root.status AS root_status,
  root.workspace_id AS root_workspace_id,
  CASE WHEN steps.run_kind = 'ADF pipeline' THEN steps.place END AS factory,
  CASE WHEN steps.run_kind <> 'ADF pipeline' THEN coalesce(run.workspace_id, steps.place) END AS workspace_id,
  steps.run_id,
  coalesce(run.run_key, steps.place || '/' || steps.run_id) AS run_key,
  steps.run_kind,
  run.status AS run_status,
  coalesce(run.asset_id, steps.asset_id) AS asset_id,
  coalesce(run.pipeline_name, steps.pipeline_name) AS pipeline_name,
  CASE WHEN run.run_id IS NULL THEN mapped(:environments, steps.place, steps.place, NULL, steps.pipeline_name) ELSE run.environment END AS environment,
  coalesce(root.owner_name, run.owner_name, mapped(:owners, steps.place, steps.place, NULL, steps.pipeline_name)) AS owner_name,
  CASE
    WHEN run.run_id IS NULL THEN mapped(:severities, steps.place, steps.place, NULL, steps.pipeline_name)
    WHEN severity_rank(root.severity) > severity_rank(run.severity) THEN root.severity
    ELSE run.severity
  END AS severity,
  concat_ws(' ', steps.part || ' in', replace(lower(steps.run_kind), 'adf', 'ADF'), coalesce(run.pipeline_name, steps.pipeline_name)) AS step,
  steps.step_name,
  steps.step_ids,
  CASE
    WHEN steps.run_kind = 'Pipeline update' THEN coalesce(steps.table_name, run.subject_table)
    -- A run whose labelled activities all name one table works for that table.
    ELSE coalesce(step_table(steps.table_name, run.subject_table), run.table_name)
  END AS table_name,
  steps.table_name IS NOT NULL AS has_own_table,
  steps.inside,
  4 * coalesce(run.depth, 0) + steps.inside AS level,
  steps.started_at,
  steps.ended_at,
  steps.run_kind = 'ADF pipeline' AND steps.inside > 0 AS is_activity,
  steps.moves_data,
  steps.made_good_at IS NOT NULL OR (steps.is_trying AND coalesce(is_open(run.status), true) AND run.first_failed_at IS NULL) AS is_retried,
  steps.made_good_at IS NOT NULL AS is_made_good,
  steps.made_good_at,
  CASE WHEN steps.run_kind = 'Pipeline update' THEN steps.table_name END AS dataset_name,
  steps.error_message,
  work.trigger_run_id,
  -- The run's own record, or the outcome of a restart, is usually on its way.
  CASE WHEN run.run_id IS NULL OR steps.is_restarting THEN feed_of(steps.run_kind) END AS waits_for,
  callers.callers,
  lanes(
    work.root_group,
    work.trigger_group,
    -- The root's remaining work is still to be done, so a run of this one alone is not enough.
    CASE WHEN run.depth = 0 OR work.root_status <> 'Failed' THEN work.own_group END,
    CASE WHEN NOT work.is_slice THEN work.root_subject_id END,
    run.run_id IS NULL OR ((run.depth = 0 OR work.root_status <> 'Failed') AND (
      steps.run_kind = 'Pipeline update' OR (NOT work.is_slice AND (run.depth = 0 OR coalesce(steps.table_name, run.subject_table) IS NOT NULL))
    ))
  ) AS lanes
FROM steps
LEFT JOIN etl_audit AS run
  ON run.run_id = steps.run_id AND run.run_kind = steps.run_kind
  AND (run.run_kind = 'Pipeline update' OR coalesce(run.workspace_id, run.factory) = steps.place)
LEFT JOIN etl_audit AS root ON root.run_key = run.root_key
LEFT JOIN run_work AS work ON work.run_key = run.run_key
LEFT JOIN callers ON callers.run_key = run.run_key
WHERE run.validate_only IS NOT TRUE

UNION ALL

SELECT
  trigger_run_id, factory || '/' || trigger_run_id, asset_id, NULL, status, NULL, factory, NULL, trigger_run_id, factory || '/' || trigger_run_id,
  'Trigger', status, asset_id, trigger_name, mapped(:environments, factory, NULL, NULL, trigger_name),
  mapped(:owners, factory, NULL, NULL, trigger_name), mapped(:severities, factory, NULL, NULL, trigger_name), concat_ws(' ', 'trigger', trigger_name),
  '', NULL, NULL, false, 0, 0, fired_at, fired_at, false, true, false, false, NULL, NULL, error_message, NULL, NULL, NULL,
  lanes(rerun_group_id, NULL, NULL, NULL, NOT is_slice(trigger_type))
FROM adf_trigger_runs
WHERE status = 'Failed'
