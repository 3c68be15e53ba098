-- finding: A load failed
-- description: A run, activity, task, update, flow or trigger failed, whatever the runs above it say. It names the
--   innermost cause, and recovers when a later run of the same subject does the work that failed.
-- grain: one row per failure that no other explains
-- storage: view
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
  SELECT run_key, step.name AS step_name, nullif(step.table_name, '') AS own_table, started_at,
    CASE WHEN step.table_name <> '' THEN timestamp_millis(step.ended) ELSE ended_at END AS ended_at, false AS is_future
  FROM (SELECT run_key, status, started_at, ended_at, explode(steps) AS step FROM runs)
  WHERE (status = 'Succeeded' OR step.table_name <> '') AND step.taken <> 0

  UNION ALL
  SELECT run_key, explode(CASE WHEN has_steps THEN array('') ELSE array('', '?') END), NULL, started_at, ended_at, false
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
    -- Work with no label is done for its run's table, or else for each table that the run's steps name, and for none.
    explode(CASE
      WHEN runs.run_kind = 'Pipeline update' THEN array(coalesce(done.own_table, runs.subject_table))
      WHEN coalesce(done.own_table, runs.subject_table) IS NOT NULL THEN array(step_table(done.own_table, runs.subject_table))
      ELSE array_append(array_distinct(array_compact(coalesce(transform(runs.steps, step -> nullif(step.table_name, '')), array()))), NULL)
    END) AS table_name,
    done.started_at,
    done.ended_at,
    done.is_future OR runs.is_future AS is_future
  FROM done
  JOIN runs ON runs.run_key = done.run_key
  LEFT SEMI JOIN (SELECT asset_id, explode(proving_steps) AS step_name FROM innermost_failures) AS wanted
    ON wanted.asset_id = runs.asset_id AND wanted.step_name = done.step_name
),

often_caught AS (
  SELECT asset_id, step_name, count(DISTINCT run_key) AS failures, min(ended_at) AS first_failed_at
  FROM innermost_failures
  WHERE may_be_probe AND is_in_green_run AND NOT is_retried
  GROUP BY asset_id, step_name
  HAVING count(DISTINCT run_key) >= 3
),

-- A probe fails in most green runs. A step that has worked seven times in a row is none: when it fails, it has broken.
probes AS (
  SELECT asset_id, step_name
  FROM (
    SELECT step.*, runs.ended_at, sum(CASE WHEN array_contains(transform(runs.steps, done -> done.name), step.step_name) THEN 1 ELSE 0 END) OVER (
      PARTITION BY step.asset_id, step.step_name ORDER BY runs.ended_at, runs.run_key ROWS 6 PRECEDING
    ) AS successes
    FROM often_caught AS step
    JOIN runs ON runs.asset_id = step.asset_id AND runs.status = 'Succeeded'
  )
  GROUP BY asset_id, step_name, failures
  HAVING 2 * failures > count_if(ended_at >= first_failed_at) AND max(successes) < 7
),

failures AS (
  SELECT *, concat_ws('|', subject_id, root_key, step_name, CAST(unix_micros(ended_at) AS STRING)) AS failure_id
  FROM innermost_failures AS failed
  LEFT ANTI JOIN probes ON failed.may_be_probe AND probes.asset_id = failed.asset_id AND probes.step_name = failed.step_name
),

-- Lakeflow retries a failure as a new update. Without the system tables, only its cause says that it is one.
being_retried AS (
  SELECT DISTINCT failures.failure_id
  FROM failures
  JOIN runs AS retry ON retry.asset_id = failures.asset_id AND retry.started_at >= failures.ended_at
  WHERE retry.run_kind = 'Pipeline update' AND is_open(retry.status) AND NOT retry.is_continuous AND (
    array_contains(failures.lanes, 'group ' || retry.own_group)
    OR (retry.trigger_type = 'RETRY_ON_FAILURE' AND retry.own_group = retry.run_id AND retry.started_at < failures.ended_at + INTERVAL 3 HOUR)
  )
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
    CASE WHEN is_rerun THEN 2 WHEN trigger_type = 'RETRY_ON_FAILURE' AND own_group = run_id THEN 1 ELSE 0 END AS repeats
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
  SELECT failure_id, work_id, lane, first_proof(work_id || lane, failure_id IS NULL, is_future, started_at, ended_at, repeats) AS proof
  FROM (
    SELECT failure_id, work_id, explode(lanes) AS lane, ended_at AS started_at, ended_at, false AS is_future, 0 AS repeats FROM needed
    UNION ALL
    SELECT NULL, work_id, explode(lanes), started_at, ended_at, is_future, repeats FROM proofs WHERE work_id IN (SELECT work_id FROM needed)
  )
),

recoveries AS (
  SELECT failure_id, proof.at_time AS recovered_at, proof.value AS repeats, startswith(lane, 'group ') AS is_own,
    endswith(work_id, '|?') AS has_no_steps
  FROM timeline
  WHERE failure_id IS NOT NULL AND proof.at_time IS NOT NULL
  QUALIFY row_number() OVER (PARTITION BY failure_id ORDER BY proof.at_time, startswith(lane, 'group ') DESC, proof.value, work_id) = 1
)

SELECT
  subject,
  subject_id,
  -- The steps of one subject in one run are one finding.
  CASE WHEN run_kind = 'Pipeline update' THEN ended_at ELSE max(ended_at) OVER (PARTITION BY subject_id, run_key, is_retried) END AS detected_at,
  ended_at AS failed_at,
  evidence,
  -- A caught step that moves no data leaves nothing unloaded.
  CASE WHEN NOT may_be_probe THEN 'failed' END AS symptom,
  cause,
  least(made_good_at, recoveries.recovered_at) AS recovered_at,
  CASE
    WHEN is_retried THEN 'retry'
    WHEN is_own AND repeats = 2 THEN 'rerun'
    WHEN is_own OR (repeats = 1 AND recoveries.recovered_at < ended_at + INTERVAL 3 HOUR) THEN 'retry'
    WHEN recoveries.recovered_at IS NULL AND being_retried.failure_id IS NOT NULL THEN 'retry'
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
  -- The steps of that run may yet arrive, and show that it left the work out.
  CASE WHEN has_no_steps AND made_good_at IS NULL THEN feed_of(run_kind) END AS proof_waits_for,
  environment,
  owner_name,
  severity
FROM failures
LEFT JOIN recoveries ON recoveries.failure_id = failures.failure_id
LEFT JOIN being_retried ON being_retried.failure_id = failures.failure_id
