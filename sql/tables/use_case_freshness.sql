-- description: When each use case was last refreshed, and when it is next expected to be. It is only as fresh as its
--   stalest load, which is one pipeline or job on one table.
-- grain: one row per use case and environment
-- columns:
--   last_refreshed_at TIMESTAMP: The oldest of its loads' latest successes; NULL while one of them has never succeeded.
--   last_status STRING: Failed while a failure in one of its loads has not recovered; else the worst of their latest runs.
--   next_expected_at TIMESTAMP: When the first of its loads should next start; NULL while none has a rhythm.
--   late_at TIMESTAMP: From when the first of its loads counts as late.
WITH resolved AS (
  SELECT kind, subject_id, max(last_detected_at) AS last_detected_at FROM dq_incident_events WHERE event = 'resolved' GROUP BY kind, subject_id
),

standing AS (
  SELECT found.*
  FROM dq_findings AS found
  LEFT ANTI JOIN resolved
    ON resolved.kind = found.kind AND resolved.subject_id = found.subject_id AND found.detected_at <= resolved.last_detected_at
  WHERE found.recovered_at IS NULL AND found.made_good_by IS NULL AND NOT found.is_muted
),

-- Each end-to-end run, and each run inside one that has a use case of its own.
runs AS (
  SELECT
    run.use_case,
    run.environment,
    run.owner_name,
    run.run_key,
    run.started_at,
    CASE WHEN run.depth = 0 THEN tree.status ELSE run.status END AS status,
    CASE WHEN run.depth = 0 THEN tree.ended_at ELSE run.ended_at END AS ended_at,
    subject_id(run.environment, run.asset_id, run.subject_table, NULL) AS load_id,
    failing.root_key IS NOT NULL AND (run.depth = 0 OR array_contains(failing.asset_ids, run.asset_id)) AS is_failing,
    min(tree.started_at) OVER (PARTITION BY tree.asset_id, coalesce(tree.rerun_group_id, tree.root_run_id)) AS first_started_at
  FROM etl_audit AS run
  JOIN end_to_end_runs AS tree ON tree.run_key = run.root_key
  LEFT JOIN (SELECT root_key, collect_set(asset_id) AS asset_ids FROM standing WHERE kind = 'run_failed' GROUP BY root_key) AS failing
    ON failing.root_key = run.root_key
  WHERE run.use_case IS NOT NULL AND (run.depth = 0 OR run.use_case IS DISTINCT FROM tree.use_case) AND NOT (run.validate_only OR run.is_future)
),

-- A rerun stands in the place of its first run, so that the rerun of an old one refreshes nothing.
loads AS (
  SELECT
    runs.use_case,
    runs.environment,
    bool_or(is_failing) AS is_failing,
    bool_or(late.subject_id IS NOT NULL) AS is_late,
    max(CASE WHEN status = 'Succeeded' AND NOT is_failing THEN named_struct('first', first_started_at, 'at_time', ended_at) END).at_time
      AS refreshed_at,
    max(named_struct('first', first_started_at, 'at_time', runs.started_at, 'status', status, 'owner_name', coalesce(owner_name, ''))) AS latest,
    max(rhythm.next_expected_at) AS next_expected_at,
    max(rhythm.late_at) AS late_at
  FROM runs
  LEFT JOIN load_rhythms AS rhythm ON rhythm.run_key = runs.run_key AND rhythm.next_started_at IS NULL
  LEFT JOIN (SELECT DISTINCT subject_id FROM standing WHERE kind = 'data_late') AS late ON late.subject_id = runs.load_id
  GROUP BY runs.use_case, runs.environment, load_id
),

-- A load that the rest of its use case has left two weeks behind was retired, unless it is still failed or late.
living AS (
  SELECT *, CASE WHEN is_failing THEN 'Failed' ELSE latest.status END AS status
  FROM loads
  QUALIFY is_failing OR is_late
    OR coalesce(next_expected_at, latest.at_time) > max(latest.at_time) OVER (PARTITION BY use_case, environment) - INTERVAL 14 DAY
)

SELECT
  use_case,
  environment,
  nullif(max(latest).owner_name, '') AS owner_name,
  CASE WHEN count(refreshed_at) = count(*) THEN min(refreshed_at) END AS last_refreshed_at,
  min_by(status, array_position(array('Failed', 'Cancelled', 'Unknown', 'Skipped', 'Queued', 'Running', 'Succeeded'), status)) AS last_status,
  min(next_expected_at) AS next_expected_at,
  min(late_at) AS late_at
FROM living
GROUP BY use_case, environment
