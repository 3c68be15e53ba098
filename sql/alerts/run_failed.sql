-- finding: A load failed
-- description: A run, activity, task, update, flow or trigger failed, whatever the runs above it say. It names the
--   innermost cause, and recovers when a later run of the same subject does the work that failed.
-- grain: one row per failure that no other explains
-- scope: asset_id
-- follows: innermost_failures.asset_id, run_work.asset_id, alert_flow_runs.asset_id, adf_trigger_runs.asset_id
-- columns:
--   run_id: The root if that failed too, and otherwise the run that holds the failure.
--   asset_id: The pipeline, job or trigger that holds the failure.
--   table_name: The table that the step or its run works for.
--   activity_name: The activity, task or flow that failed.
WITH runs AS (
  SELECT * FROM run_work WHERE asset_id IN (SELECT asset_id FROM innermost_failures)
),

-- A step with a table of its own counts in any run. Any other work counts only in a run that succeeded.
done AS (
  SELECT run_key, step.name AS step_name, nullif(step.table_name, '') AS own_table, started_at, ended_at, false AS is_future
  FROM (SELECT run_key, status, started_at, ended_at, explode(steps) AS step FROM runs)
  WHERE status = 'Succeeded' OR step.table_name <> ''

  UNION ALL
  SELECT run_key, explode(CASE WHEN steps IS NULL THEN array('', '?') ELSE array('') END), NULL, started_at, ended_at, false
  FROM runs
  WHERE status = 'Succeeded'

  UNION ALL
  -- A stream never succeeds, so a flow that works in it speaks for it.
  SELECT runs.run_key, step_name, CASE WHEN step_name <> '' THEN flow.dataset_name END, flow.executed_at, flow.executed_at, flow.is_future
  FROM (
    SELECT *, explode(array_compact(array(substring_index(flow_name, '.', -1), CASE WHEN window_start IS NOT NULL THEN '' END))) AS step_name
    FROM alert_flow_runs
    WHERE did_work
  ) AS flow
  JOIN runs ON runs.run_id = flow.run_id AND runs.run_kind = 'Pipeline update'
),

work AS (
  SELECT
    runs.* EXCEPT (steps, started_at, ended_at, is_future),
    done.step_name,
    coalesce(done.own_table, runs.subject_table) AS table_name,
    done.started_at,
    done.ended_at,
    done.is_future OR runs.is_future AS is_future
  FROM done
  JOIN runs ON runs.run_key = done.run_key
),

often_caught AS (
  SELECT asset_id, step_name, count(DISTINCT run_key) AS failures, min(ended_at) AS first_failed_at
  FROM innermost_failures
  WHERE may_be_probe AND is_in_green_run AND NOT is_retried
  GROUP BY asset_id, step_name
  HAVING count(DISTINCT run_key) >= 3
),

-- A probe fails in most green runs, and has done so from its first days. A step that worked and then broke is none.
probes AS (
  SELECT step.asset_id, step.step_name
  FROM often_caught AS step
  JOIN runs ON runs.asset_id = step.asset_id AND runs.status = 'Succeeded'
  GROUP BY step.asset_id, step.step_name, step.failures
  HAVING 2 * step.failures > count_if(runs.ended_at >= step.first_failed_at)
    AND count_if(runs.ended_at < step.first_failed_at AND array_contains(transform(runs.steps, done -> done.name), step.step_name)) < 7
),

failures AS (
  SELECT *, concat_ws('|', subject_id, root_key, step_name, CAST(unix_micros(ended_at) AS STRING)) AS failure_id
  FROM innermost_failures AS failed
  LEFT ANTI JOIN probes ON failed.may_be_probe AND probes.asset_id = failed.asset_id AND probes.step_name = failed.step_name
),

needed AS (
  SELECT failure_id, lanes, ended_at, work_subject(run_kind, environment, asset_id, table_name, step) AS work_id
  FROM (SELECT *, explode(proving_steps) AS step FROM failures)
),

proofs AS (
  SELECT
    work_subject(run_kind, environment, asset_id, table_name, step_name) AS work_id,
    lanes(root_group, trigger_group, own_group, CASE WHEN NOT (is_rerun OR is_slice) THEN root_subject_id END,
      NOT (is_rerun OR is_slice) OR run_kind = 'Pipeline update') AS lanes,
    started_at,
    ended_at,
    is_future,
    CASE WHEN is_rerun THEN 2 WHEN trigger_type = 'RETRY_ON_FAILURE' THEN 1 ELSE 0 END AS repeats
  FROM work
  -- The next item of a ForEach proves nothing while another of the same subject fails, or may still.
  LEFT ANTI JOIN failures AS beside
    ON beside.root_key = work.root_key AND beside.asset_id = work.asset_id AND lower(beside.table_name) <=> lower(work.table_name)
    AND (NOT beside.is_caught OR beside.step_name = work.step_name) AND NOT beside.is_retried AND work.run_kind <> 'Pipeline update'
  WHERE table_name IS NOT NULL OR run_kind = 'Pipeline update' OR root_status IN ('Succeeded', 'Failed')

  UNION ALL
  SELECT
    subject_id(mapped(:environments, factory, NULL, NULL, trigger_name), asset_id, NULL, ''),
    lanes(rerun_group_id, NULL, NULL, NULL, rerun_group_id = trigger_run_id AND NOT is_slice(trigger_type)),
    fired_at, fired_at, is_future, CASE WHEN rerun_group_id <> trigger_run_id THEN 2 ELSE 0 END
  FROM adf_trigger_runs
  WHERE status = 'Succeeded'
),

timeline AS (
  SELECT failure_id, lane, first_proof(work_id || lane, failure_id IS NULL, is_future, started_at, ended_at, repeats) AS proof
  FROM (
    SELECT failure_id, work_id, explode(lanes) AS lane, ended_at AS started_at, ended_at, false AS is_future, 0 AS repeats FROM needed
    UNION ALL
    SELECT NULL, work_id, explode(lanes), started_at, ended_at, is_future, repeats FROM proofs WHERE work_id IN (SELECT work_id FROM needed)
  )
),

recoveries AS (
  SELECT failure_id, proof.at_time AS recovered_at, proof.value AS repeats, startswith(lane, 'group ') AS is_own
  FROM timeline
  WHERE failure_id IS NOT NULL AND proof.at_time IS NOT NULL
  QUALIFY row_number() OVER (PARTITION BY failure_id ORDER BY proof.at_time, startswith(lane, 'group ') DESC, proof.value) = 1
)

SELECT
  subject,
  subject_id,
  -- The steps of one subject in one run are one finding.
  CASE WHEN run_kind = 'Pipeline update' THEN ended_at ELSE min(ended_at) OVER (PARTITION BY subject_id, run_key, is_retried) END AS detected_at,
  evidence,
  least(made_good_at, recoveries.recovered_at) AS recovered_at,
  CASE
    WHEN is_retried THEN 'retry'
    WHEN is_own AND repeats = 2 THEN 'rerun'
    -- Without the system tables, only its cause says that an update is a retry.
    WHEN is_own OR (repeats = 1 AND recoveries.recovered_at < ended_at + INTERVAL 3 HOUR) THEN 'retry'
  END AS made_good_by,
  run_id,
  run_key,
  workspace_id,
  asset_id,
  table_name,
  nullif(step_name, '') AS activity_name,
  aliases,
  likely_subject_id,
  waits_for,
  environment,
  owner_name,
  severity
FROM failures
LEFT JOIN recoveries USING (failure_id)
