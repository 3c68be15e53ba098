-- description: The failed steps that no failure further inside explains, each with its subject. A failure and the runs
--   that failed with it are one row, and two failed tables are two.
-- grain: one row per failure
-- storage: plumbing
-- columns:
--   run_key: The key of the run that run_id names.
--   run_id: The root if that failed too, and otherwise the run that holds the failure.
--   asset_id: The pipeline, job or trigger that holds the failure.
--   run_kind: ADF pipeline, Job, Pipeline update or Trigger.
--   table_name: The table that the step or its run works for.
--   step_name STRING: The activity, task or flow; '' for a run or firing itself.
--   proving_steps ARRAY<STRING>: The work that must succeed: a step's name, '' for the run, or '?' for a run with no steps logged.
--   lanes ARRAY<STRING>: Which later runs can recover it.
--   is_caught BOOLEAN: Whether its run is green, or is not known to have failed through it and was green when it failed lately.
--   may_be_probe BOOLEAN: Whether it is caught, and moves no data.
--   moves_data BOOLEAN: Whether it is a run, or a step of a type that can move data.
--   is_in_green_run BOOLEAN: Whether its own run succeeded.
--   is_retried BOOLEAN: Whether a retry of it, or of the step that started it, made it good or is under way.
--   made_good_at TIMESTAMP: When that retry succeeded.
WITH known AS (
  SELECT
    *,
    -- Known from earlier runs too, so that a step which is caught every night keeps its subject while its run is open.
    inside > 0 AND run_kind <> 'Pipeline update' AND coalesce(max(CASE WHEN run_status = 'Succeeded' AND NOT is_retried THEN ended_at END) OVER (
      PARTITION BY asset_id, step_name, table_name ORDER BY ended_at
    ) >= ended_at - INTERVAL 40 DAY, false) AS was_caught
  FROM failed_steps
),

steps AS (
  SELECT
    *,
    concat_ws('|', run_key, run_kind, step_name, table_name, CAST(unix_micros(ended_at) AS STRING)) AS failure_id,
    -- It was not caught this time if its run failed, and no other step did.
    was_caught AND (NOT run_status <=> 'Failed' OR bool_or(inside > 0 AND NOT was_caught AND NOT is_retried) OVER (PARTITION BY run_key))
      AS is_caught
  FROM known
),

-- Each failure with each one that contains it, reports it or started it.
chains AS (
  SELECT within.failure_id, around.failure_id AS outer_id, around.run_key AS outer_key, around.inside AS outer_inside,
    around.is_retried AS is_outer_retried, around.made_good_at
  FROM (
    SELECT *, explode(array_append(coalesce(callers, array()), named_struct('run_key', run_key, 'step_id', ''))) AS place FROM steps
  ) AS within
  JOIN steps AS around ON around.run_key = within.place.run_key AND around.level < within.level
  WHERE CASE around.inside
    WHEN 0 THEN true
    WHEN 1 THEN coalesce(within.started_at BETWEEN around.started_at AND around.ended_at, true)
    -- An error handler, such as a mail that cannot be sent, is not what a Fail activity reports.
    WHEN 2 THEN within.moves_data AND coalesce(within.started_at <= around.ended_at, true)
    ELSE around.step_ids IS NOT NULL AND (within.place.step_id = '' OR array_contains(around.step_ids, within.place.step_id))
  END

  UNION ALL
  -- The firing of a tumbling window fails with its run.
  SELECT within.failure_id, around.failure_id, around.run_key, 0, false, NULL
  FROM steps AS within
  JOIN steps AS around ON around.run_kind = 'Trigger' AND around.run_id = within.trigger_run_id
),

retried_callers AS (
  SELECT failure_id, min(made_good_at) AS made_good_at
  FROM (
    SELECT failure_id, max(made_good_at) AS made_good_at
    FROM chains
    WHERE outer_inside = 3
    GROUP BY failure_id, outer_key
    HAVING bool_and(is_outer_retried)
  )
  GROUP BY failure_id
),

failures AS (
  SELECT
    steps.* EXCEPT (is_retried, made_good_at),
    steps.is_retried OR retried.failure_id IS NOT NULL AS is_retried,
    least(steps.made_good_at, retried.made_good_at) AS made_good_at,
    -- A caught step is a subject of its own, or it would mask the night on which the load really fails. So is a child
    -- with no table under each root, since it does other work for each.
    work_subject(run_kind, environment, asset_id, table_name, concat_ws(' ',
      CASE WHEN table_name IS NULL AND run_kind <> 'Pipeline update' AND run_key <> root_key THEN root_asset_id END,
      CASE WHEN is_caught THEN step_name END
    )) AS subject_id
  FROM steps
  LEFT JOIN retried_callers AS retried ON retried.failure_id = steps.failure_id
),

explained AS (
  SELECT DISTINCT chains.outer_id
  FROM chains
  JOIN failures AS cause ON cause.failure_id = chains.failure_id
  WHERE (NOT cause.is_retried OR chains.is_outer_retried)
    AND (NOT cause.is_caught OR (cause.run_key = chains.outer_key AND (chains.outer_inside > 0 OR cause.run_status = 'Succeeded')))
),

last_causes AS (
  SELECT chains.outer_id, min(cause.subject_id) AS subject_id
  FROM chains
  JOIN failures AS cause ON cause.failure_id = chains.failure_id
  LEFT ANTI JOIN explained ON explained.outer_id = cause.failure_id
  WHERE NOT cause.is_retried AND NOT cause.is_caught
  GROUP BY chains.outer_id
),

judged AS (
  SELECT
    failures.*,
    explained.outer_id IS NOT NULL AS is_explained,
    lag(last_causes.subject_id) OVER (PARTITION BY failures.subject_id, step_name ORDER BY ended_at, failure_id) AS likely_subject_id,
    load_name(pipeline_name, asset_id, factory) AS load_name,
    CASE WHEN is_caught THEN ', inside a green run' ELSE '' END AS caught,
    root_status <=> 'Failed' AND NOT is_caught AS fails_root
  FROM failures
  LEFT JOIN explained ON explained.outer_id = failures.failure_id
  LEFT JOIN last_causes ON last_causes.outer_id = failures.failure_id
)

SELECT
  subject_id,
  load_name || coalesce(', table ' || table_name, '') || coalesce(', under ' || root_name, '')
    || CASE WHEN is_caught THEN ', step ' || step_name ELSE '' END || caught AS subject,
  array_compact(array(load_name || caught, root_name || caught)) AS aliases,
  likely_subject_id,
  ended_at,
  CASE WHEN run_status = 'Succeeded' AND NOT is_retried THEN 'Succeeded, but failed' ELSE 'Failed' END
    || ' at ' || step || coalesce(': ' || left(error_message, 500), '') AS evidence,
  CASE
    WHEN startswith(step, 'rule "') THEN rule_stop(table_name)
    -- A code alone says too little, and a container or a caller only passes on that something else failed.
    WHEN inside IN (0, 3) AND step_ids IS NULL AND error_message RLIKE '[a-z]{2,} [a-z]{2,}|[^ -~]'
      THEN left(regexp_replace(error_message, '[0-9a-f]{8}-[0-9a-f-]{27}', '[id]'), 1000)
  END AS cause,
  CASE WHEN fails_root THEN root_run_id ELSE run_id END AS run_id,
  CASE WHEN fails_root THEN root_key ELSE run_key END AS run_key,
  CASE WHEN fails_root THEN root_workspace_id ELSE workspace_id END AS workspace_id,
  root_key,
  run_kind,
  asset_id,
  environment,
  owner_name,
  severity,
  table_name,
  step_name,
  CASE
    WHEN has_own_table OR (is_caught AND inside = 3) THEN array(step_name)
    -- A step that only steers, such as an error handler, need not run at all in a good run.
    WHEN inside = 3 AND moves_data THEN array(step_name, '?')
    ELSE array('')
  END AS proving_steps,
  lanes,
  is_caught,
  is_caught AND NOT moves_data AS may_be_probe,
  run_status <=> 'Succeeded' AS is_in_green_run,
  is_retried,
  made_good_at,
  moves_data,
  waits_for
FROM judged
WHERE NOT is_explained
