-- finding: A run is stuck
-- description: An end-to-end run has been queued or running for three times as long as usual, and at least an hour longer;
--   or for a day, where nothing is usual yet. It recovers when it, its rerun or a later run succeeds. Continuous runs are
--   left out.
-- grain: one row per end-to-end run that is open, or was for too long
-- storage: view
-- scope: asset_id
-- follows: end_to_end_runs.asset_id, load_rhythms.asset_id
WITH loads AS (
  SELECT
    *,
    subject_id(environment, asset_id, subject_table, NULL) AS subject_id,
    load_name(pipeline_name, asset_id, factory) || coalesce(', table ' || subject_table, '') AS subject
  FROM end_to_end_runs
  WHERE NOT (is_continuous OR validate_only)
),

runs AS (
  SELECT
    run.*,
    max_by(rhythm.usual_seconds, rhythm.started_at) OVER (PARTITION BY run.subject_id ORDER BY run.started_at, run.run_key) AS usual_seconds
  FROM loads AS run
  LEFT JOIN load_rhythms AS rhythm ON rhythm.run_key = run.run_key
),

limits AS (
  SELECT *, plus_seconds(started_at, CASE WHEN usual_seconds IS NULL THEN 86400 ELSE greatest(
    usual_seconds * tuned(:stuck_factor, :stuck_factor_overrides, 'run_stuck', NULL, use_case, pipeline_name), usual_seconds + 3600
  ) END) AS stuck_at
  FROM runs
),

-- A repaired run spans the wait for its repair, so only its first try counts.
judged AS (
  SELECT *, coalesce(first_failed_at > stuck_at, status = 'Running' OR ended_at > stuck_at) AS is_stuck FROM limits
),

-- A run whose last record was lost never ends, so any run that started after it counts.
proved AS (
  SELECT *, first_proving_run(
    subject_id, status = 'Succeeded', is_future, started_at, CASE WHEN status = 'Succeeded' THEN ended_at ELSE started_at END, 0,
    coalesce(rerun_group_id, root_run_id), is_rerun(source, root_run_id, rerun_group_id), is_slice(trigger_type)
  ) AS proof
  FROM judged
  WHERE subject_id IN (SELECT subject_id FROM judged WHERE is_stuck)
)

SELECT
  subject,
  subject_id,
  stuck_at AS detected_at,
  started_at AS failed_at,
  'stuck' AS symptom,
  'Started ' || as_local_time(started_at, :time_zone) || ' and still ' || CASE WHEN root_status = 'Queued' THEN 'queued ' ELSE 'open ' END
    || as_span(seconds_between(started_at, stuck_at)) || ' later' || coalesce('; it usually takes ' || as_span(usual_seconds), '') || CASE
      WHEN status <> 'Running' THEN ''
      WHEN source = 'ADF' THEN '. Azure may have lost its last log record, so look at the run before you act'
      ELSE '. Its last record may be late or lost, so look at the run before you act'
    END AS evidence,
  CASE WHEN proof.at_time IS NOT NULL THEN greatest(proof.at_time, stuck_at) END AS recovered_at,
  feed_of(run_kind) AS waits_for,
  workspace_id,
  asset_id,
  subject_table AS table_name,
  root_run_id AS run_id,
  run_key
FROM proved
WHERE is_stuck
