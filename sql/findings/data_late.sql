-- finding: Data is late
-- description: A run or a table has missed its usual rhythm or a deadline from settings, or a pipeline's event log has
--   fallen silent while its updates go on. Each environment is judged by itself. It recovers when what was missing has been
--   loaded.
-- grain: one row per subject and missed time, and the next that could be missed
-- storage: view
-- columns:
--   asset_id: The pipeline or job that is late, or that loads the late table.
--   table_name: The late table, or the one that a late run is labelled with.
WITH unloaded AS (
  SELECT DISTINCT root_key
  FROM innermost_failures
  WHERE moves_data AND NOT is_retried AND run_kind <> 'Pipeline update'
    AND NOT is_muted(:mutes, 'run_failed', NULL, NULL, array_compact(array_append(aliases, table_name)), table_name, environment, step_name)
),

-- A deadline may also name a run inside an end-to-end run.
runs AS (
  SELECT
    run.* EXCEPT (status, started_at, ended_at),
    CASE WHEN run.depth = 0 THEN tree.status ELSE run.status END AS status,
    CASE WHEN run.depth = 0 THEN tree.started_at ELSE run.started_at END AS started_at,
    CASE WHEN run.depth = 0 THEN tree.ended_at ELSE run.ended_at END AS ended_at,
    tree.use_case AS root_use_case,
    tree.pipeline_name AS root_name,
    tree.rows_copied AS rows_in_tree,
    run.depth = 0 AND unloaded.root_key IS NOT NULL AS hides_failure,
    subject_id(run.environment, run.asset_id, run.subject_table, NULL) AS load_id,
    load_name(run.pipeline_name, run.asset_id, run.factory) || coalesce(', table ' || run.subject_table, '') AS load_name,
    -- A rerun loads what its first run was for.
    min(tree.started_at) OVER same_group AS first_started_at,
    CASE WHEN is_rerun(tree.source, tree.root_run_id, tree.rerun_group_id) THEN min(tree.ended_at) OVER same_group END AS first_ended_at,
    lead(run.status) OVER (PARTITION BY run.environment, run.asset_id, lower(run.subject_table) ORDER BY run.started_at, run.run_key) AS next_status
  FROM etl_audit AS run
  JOIN end_to_end_runs AS tree ON tree.run_key = run.root_key
  LEFT JOIN unloaded ON unloaded.root_key = run.root_key
  WHERE NOT (run.validate_only OR run.is_future) AND (run.depth = 0 OR :deadlines <> '[]')
  WINDOW same_group AS (PARTITION BY tree.asset_id, coalesce(tree.rerun_group_id, tree.root_run_id))
),

gaps AS (
  SELECT
    run.load_id,
    run.load_name,
    plus_seconds(rhythm.late_at, 60 * tuned(:late_minutes, :late_minutes_overrides, 'data_late', NULL, run.use_case, run.load_name))
      AS detected_at,
    CASE WHEN run.next_status IN ('Cancelled', 'Skipped') THEN 'No run has gone through since ' ELSE 'No run has started since ' END
      || as_local_time(run.started_at, :time_zone) || '; the next was expected at '
      || as_local_time(rhythm.next_expected_at, :time_zone) AS evidence,
    rhythm.next_started_at,
    rhythm.next_expected_at,
    rhythm.usual_gap_seconds,
    run.run_key
  FROM load_rhythms AS rhythm
  JOIN runs AS run ON run.run_key = rhythm.run_key
  WHERE rhythm.late_at < coalesce(rhythm.next_started_at, TIMESTAMP '9999-01-01 00:00:00')
),

rhythms AS (
  SELECT gaps.load_name AS subject, gaps.load_id AS subject_id, gaps.detected_at, gaps.evidence, proofs.proof.at_time AS recovered_at, gaps.run_key,
    gaps.next_expected_at AS failed_at, gaps.usual_gap_seconds
  FROM gaps
  JOIN (
    SELECT run_key, first_proof(load_id, run_key IS NULL, false, started_at, ended_at, 0) AS proof
    FROM (
      SELECT load_id, run_key, detected_at AS started_at, detected_at AS ended_at FROM gaps
      UNION ALL
      -- A stream never ends, so it has arrived once it runs.
      SELECT load_id, NULL, first_started_at, coalesce(ended_at, started_at)
      FROM runs
      WHERE depth = 0 AND ((status = 'Succeeded' AND (rows_in_tree > 0 OR NOT hides_failure)) OR (is_continuous AND status = 'Running'))
    )
  ) AS proofs ON proofs.run_key = gaps.run_key
  WHERE coalesce(gaps.next_started_at > gaps.detected_at, true)
),

-- Since when a pipeline's updates have succeeded with no word from its event log.
unlogged AS (
  SELECT asset_id, min(started_at) AS since
  FROM (
    SELECT run.asset_id, run.started_at, run.status,
      max(CASE WHEN logged.run_id IS NOT NULL THEN run.started_at END) OVER (PARTITION BY run.asset_id) AS last_logged_at
    FROM etl_audit AS run
    LEFT JOIN dq_update_result AS logged ON logged.run_id = run.run_id
    WHERE run.run_kind = 'Pipeline update'
  )
  WHERE status = 'Succeeded' AND started_at > last_logged_at
  GROUP BY asset_id
),

table_gaps AS (
  SELECT * FROM load_rhythms WHERE load_key IS NOT NULL AND late_at < coalesce(next_started_at, TIMESTAMP '9999-01-01 00:00:00')
),

-- What settings say of the pipeline that loads a table, or of the root above it, holds for the table too.
loads AS (
  SELECT
    own.*,
    root.use_case AS root_use_case,
    root.pipeline_name AS root_name,
    load_name(root.pipeline_name, root.asset_id, root.factory) AS root_load_name,
    load_name(own.pipeline_name, own.asset_id, own.factory) || ', table ' || own.table_name AS load_name,
    named_struct(
      'table_name', own.table_name, 'dataset_name', own.dataset_name, 'waits_for', feed_of(own.run_kind), 'workspace_id', own.workspace_id,
      'asset_id', own.asset_id, 'data_product', own.data_product, 'owner_name', own.owner_name, 'severity', own.severity,
      'environment', own.environment
    ) AS facts
  FROM table_loads AS own
  LEFT JOIN etl_audit AS root ON root.run_key = own.root_key
  LEFT JOIN (SELECT DISTINCT load_key FROM table_gaps) AS gap ON gap.load_key = own.run_key
  WHERE NOT (own.is_inner OR own.is_future) AND (gap.load_key IS NOT NULL OR :deadlines <> '[]')
),

table_rhythms AS (
  SELECT
    own.subject,
    own.subject_id,
    plus_seconds(rhythm.late_at, 60 * coalesce(
      tuned(NULL, :late_minutes_overrides, 'data_late', NULL, own.data_product, own.subject),
      tuned(NULL, :late_minutes_overrides, 'data_late', NULL, own.use_case, own.load_name),
      tuned(:late_minutes, :late_minutes_overrides, 'data_late', NULL, own.root_use_case, own.root_load_name)
    )) AS detected_at,
    'No load has started since ' || as_local_time(rhythm.started_at, :time_zone) || '; the next was expected at '
      || as_local_time(rhythm.next_expected_at, :time_zone) AS evidence,
    rhythm.next_succeeded_at AS recovered_at,
    rhythm.next_expected_at AS failed_at,
    rhythm.usual_gap_seconds,
    rhythm.next_started_at,
    own.facts,
    array_compact(array(own.root_load_name, own.load_name)) AS aliases
  FROM table_gaps AS rhythm
  JOIN loads AS own ON own.run_key = rhythm.load_key AND own.subject_id = rhythm.subject_id AND own.window_start <=> rhythm.window_start
),

due AS (
  SELECT entry.subject AS deadline, entry.use_case, entry.name, entry.environment AS environments, entry.tables, entry.is_one_table,
    entry.minute, entry.weekdays, entry.hours
  FROM (
    SELECT explode(from_json(:deadlines, 'ARRAY<STRUCT<
      subject STRING, use_case STRING, name STRING, environment STRING, tables STRING, is_one_table BOOLEAN, minute INT, weekdays ARRAY<INT>,
      hours DOUBLE
    >>')) AS entry
  )
),

watched AS (
  SELECT
    deadline.*,
    run.environment,
    run.load_id,
    run.load_name,
    run.run_key,
    run.run_date,
    run.started_at,
    run.first_ended_at,
    CASE WHEN run.status = 'Succeeded' AND NOT run.hides_failure AND run.first_started_at > run.started_at - INTERVAL 1 DAY THEN run.ended_at END
      AS succeeded_at
  FROM due AS deadline
  JOIN runs AS run
    ON lower(coalesce(run.use_case, '')) LIKE deadline.use_case ESCAPE '!' AND lower(coalesce(run.pipeline_name, '')) LIKE deadline.name ESCAPE '!'
    AND lower(coalesce(run.environment, '')) LIKE deadline.environments ESCAPE '!'
  -- A root that matches speaks for the runs inside it.
  WHERE deadline.tables IS NULL AND (run.depth = 0
    OR NOT (lower(coalesce(run.root_use_case, '')) LIKE deadline.use_case ESCAPE '!' AND lower(coalesce(run.root_name, '')) LIKE deadline.name ESCAPE '!'))

  UNION ALL
  -- Any pipeline can meet a table's deadline. A rerun meets only the one that its first run was for.
  SELECT
    deadline.*, own.environment, subject_id(own.environment, NULL, own.table_name, NULL), own.table_name, own.run_key, own.run_date, own.started_at,
    repeated.ended_at, CASE WHEN coalesce(repeated.started_at > own.started_at - INTERVAL 1 DAY, true) THEN own.succeeded_at END
  FROM due AS deadline
  JOIN loads AS own
    ON lower('.' || own.table_name) LIKE deadline.tables ESCAPE '!' AND lower(coalesce(own.environment, '')) LIKE deadline.environments ESCAPE '!'
    AND lower(coalesce(own.use_case, '')) LIKE deadline.use_case ESCAPE '!'
    AND (lower(coalesce(own.pipeline_name, '')) LIKE deadline.name ESCAPE '!' OR lower(own.root_name) LIKE deadline.name ESCAPE '!')
  LEFT JOIN end_to_end_runs AS repeated ON repeated.root_run_id = own.repeated_run_id
  WHERE deadline.tables IS NOT NULL
),

-- Each deadline, on the wall clock, from the first run until a week after the last.
due_times AS (
  SELECT *, to_utc_timestamp(plus_seconds(CAST(day AS TIMESTAMP), 60 * minute), :time_zone) AS due_at
  FROM (
    SELECT *, date_add(first_day, CAST(days_on AS INT)) AS day
    FROM (
      SELECT deadline, environment, is_one_table, minute, weekdays, hours, min(run_date) AS first_day, min(started_at) AS first_started_at,
        max(named_struct('at_time', started_at, 'run_key', run_key)).run_key AS run_key,
        explode(sequence(0, datediff(max(run_date), min(run_date)) + 8)) AS days_on
      FROM watched
      GROUP BY deadline, environment, is_one_table, minute, weekdays, hours
    )
  )
  WHERE array_contains(weekdays, weekday(day))
),

-- Each load of a deadline at each of its times: whether it ran for it, and whether it succeeded in time.
turns AS (
  SELECT
    *,
    coalesce(seconds_between(last_success_at, moment) <= hours * 3600, false) AS is_met,
    coalesce(seconds_between(last_started_at, moment) <= hours * 3600, false) AS has_run
  FROM (
    SELECT
      *,
      max(counts_at) OVER (PARTITION BY deadline, load_id ORDER BY moment) AS last_success_at,
      max(CASE WHEN event = 'start' THEN moment END) OVER (PARTITION BY deadline, load_id ORDER BY moment) AS last_started_at,
      min(CASE WHEN event = 'success' THEN moment END) OVER (PARTITION BY deadline, load_id ORDER BY moment DESC) AS next_success_at
    FROM (
      SELECT due.deadline, due.environment, loads.load_id, loads.load_name, due.due_at AS moment, due.hours, due.run_key,
        loads.latest, due.is_one_table AND due.due_at > loads.first_started_at AS is_named, due.is_one_table IS NOT NULL AS is_table,
        'deadline' AS event, CAST(NULL AS TIMESTAMP) AS counts_at
      FROM due_times AS due
      JOIN (
        SELECT deadline, environment, load_id, max(load_name) AS load_name, min(started_at) AS first_started_at,
          max(named_struct('at_time', started_at, 'run_key', run_key)) AS latest
        FROM watched
        GROUP BY deadline, environment, load_id
      ) AS loads ON loads.deadline = due.deadline AND loads.environment <=> due.environment
      WHERE due.due_at > due.first_started_at
      UNION ALL
      SELECT deadline, NULL, load_id, NULL, started_at, NULL, NULL, NULL, NULL, NULL, 'start', NULL FROM watched WHERE first_ended_at IS NULL
      UNION ALL
      SELECT deadline, NULL, load_id, NULL, succeeded_at, NULL, NULL, NULL, NULL, NULL, 'success', coalesce(first_ended_at, succeeded_at)
      FROM watched
      WHERE succeeded_at IS NOT NULL
    )
  )
  WHERE hours IS NOT NULL
),

-- A load is missed if it ran and did not succeed in time, or if it stayed away after meeting the last six in a row.
misses AS (
  SELECT *, NOT is_met AND (has_run OR count_if(is_met) OVER (
    PARTITION BY deadline, load_id ORDER BY moment ROWS BETWEEN 6 PRECEDING AND 1 PRECEDING
  ) = 6) AS is_missed
  FROM turns
),

deadlines AS (
  SELECT
    deadline || coalesce(' in ' || environment, '') AS subject,
    subject_id(environment, NULL, NULL, deadline) AS subject_id,
    moment AS detected_at,
    'No run ' || CASE WHEN bool_or(is_met) THEN 'of ' || first_names(sort_array(collect_set(CASE WHEN is_missed THEN '(' || load_name || ')' END))) || ' ' ELSE '' END
      || 'succeeded in the ' || as_span(max(hours) * 3600) || ' before the deadline, ' || as_local_time(moment, :time_zone) AS evidence,
    CASE
      WHEN NOT bool_or(is_missed) THEN min(next_success_at)
      WHEN NOT bool_or(is_missed AND next_success_at IS NULL) THEN max(CASE WHEN is_missed THEN next_success_at END)
    END AS recovered_at,
    coalesce(max(CASE WHEN is_missed THEN latest END).run_key, max(run_key)) AS run_key,
    moment AS failed_at,
    CAST(NULL AS DOUBLE) AS usual_gap_seconds
  FROM misses
  WHERE NOT is_table
  GROUP BY deadline, environment, moment
  HAVING bool_or(is_missed) OR NOT bool_or(is_met)
),

-- A table that is named must meet each deadline. One that a pattern matches may be ad hoc, so it is judged as a load is.
table_deadlines AS (
  SELECT *
  FROM misses
  WHERE is_table
  QUALIFY NOT is_met AND (is_missed OR is_named OR (
    lag(is_met) OVER (PARTITION BY deadline, load_id ORDER BY moment) AND NOT bool_or(is_met) OVER (PARTITION BY deadline, environment, moment)
  ))
),

late_tables AS (
  SELECT subject, subject_id, detected_at, evidence, recovered_at, 'late' AS symptom, failed_at, usual_gap_seconds, facts, aliases
  FROM table_rhythms AS late
  LEFT JOIN unlogged ON unlogged.asset_id = late.facts.asset_id AND late.facts.dataset_name IS NOT NULL
  -- A dataset whose pipeline ran without a log may well have been loaded.
  WHERE coalesce(late.next_started_at > late.detected_at, unlogged.since > late.detected_at, true)

  UNION ALL
  SELECT
    late.load_name || ', ' || substring_index(late.deadline, ', ', -1) || coalesce(' in ' || late.environment, ''),
    subject_id(late.environment, NULL, own.table_name, late.deadline),
    late.moment,
    'No load succeeded in the ' || as_span(late.hours * 3600) || ' before the deadline, ' || as_local_time(late.moment, :time_zone),
    late.next_success_at, 'overdue', late.moment, NULL,
    own.facts, array_compact(array(own.root_load_name, own.load_name))
  FROM table_deadlines AS late
  JOIN loads AS own ON own.run_key = late.latest.run_key AND own.started_at = late.latest.at_time AND lower(own.table_name) = lower(late.load_name)
),

-- The system table knows of updates that a pipeline's event log, which worked before, does not.
silent_logs AS (
  SELECT
    'The event log of ' || coalesce(updates.pipeline_name, updates.pipeline_id) AS subject,
    subject_id(NULL, updates.pipeline_id, NULL, 'event log') AS subject_id,
    updates.ended_at AS detected_at,
    'The update that ended ' || as_local_time(updates.ended_at, :time_zone) || ' has no events, so its rules are unchecked' AS evidence,
    first_proof(
      updates.pipeline_id, logged.run_id IS NOT NULL, updates.is_future, updates.started_at, coalesce(logged.started_at, updates.started_at), 0
    ) AS proof,
    updates.workspace_id,
    updates.run_id
  FROM databricks_pipeline_updates AS updates
  LEFT JOIN dq_update_result AS logged ON logged.run_id = updates.run_id
  -- One update without events proves little: maintenance and explore-only updates have none that count.
  QUALIFY updates.status = 'Succeeded' AND count(logged.run_id) OVER (PARTITION BY updates.pipeline_id ORDER BY updates.started_at) > 0
    AND count(logged.run_id) OVER (PARTITION BY updates.pipeline_id ORDER BY updates.started_at, updates.run_id ROWS 1 PRECEDING) = 0
)

SELECT
  late.subject,
  late.subject_id,
  late.detected_at,
  late.evidence,
  late.recovered_at,
  feed_of(run.run_kind) AS waits_for,
  CASE WHEN late.is_deadline THEN NULL ELSE run.workspace_id END AS workspace_id,
  run.asset_id,
  CASE WHEN NOT late.is_deadline THEN run.subject_table END AS table_name,
  CAST(NULL AS STRING) AS run_id,
  run.use_case AS data_product,
  run.owner_name,
  run.severity,
  run.environment,
  CASE WHEN late.is_deadline THEN 'overdue' ELSE 'late' END AS symptom,
  late.failed_at,
  late.usual_gap_seconds,
  CAST(NULL AS STRING) AS dataset_name,
  array(late.subject) AS aliases
FROM (SELECT *, false AS is_deadline FROM rhythms UNION ALL SELECT *, true FROM deadlines) AS late
JOIN etl_audit AS run ON run.run_key = late.run_key
WHERE coalesce(late.recovered_at > late.detected_at, true)

UNION ALL

SELECT subject, subject_id, detected_at, evidence, recovered_at, facts.waits_for, facts.workspace_id, facts.asset_id, facts.table_name, NULL,
  facts.data_product, facts.owner_name, facts.severity, facts.environment, symptom, failed_at, usual_gap_seconds, facts.dataset_name, aliases
FROM late_tables
WHERE coalesce(recovered_at > detected_at, true)

UNION ALL

SELECT subject, subject_id, detected_at, evidence, proof.at_time, 'databricks', workspace_id, NULL, NULL, run_id, NULL, NULL, NULL, NULL,
  NULL, NULL, NULL, NULL, array(subject)
FROM silent_logs
