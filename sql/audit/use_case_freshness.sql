-- description: When each use case was last refreshed, and when it is next expected to be. It is only as fresh as its
--   stalest load, which is one pipeline or job on one table.
-- grain: one row per use case and environment
-- columns:
--   last_refreshed_at TIMESTAMP: The oldest of its loads' latest successes; NULL while one of them has never succeeded.
--   last_status STRING: Failed while a failure in one of its loads has not recovered; else the worst of their latest runs.
--   next_expected_at TIMESTAMP: When the first of its loads should next start; NULL while none has a rhythm.
--   late_at TIMESTAMP: From when the first of its loads counts as late.
WITH failing AS (
  SELECT DISTINCT root_key FROM dq_findings WHERE kind = 'run_failed' AND recovered_at IS NULL AND made_good_by IS NULL AND NOT is_muted
),

runs AS (
  SELECT
    run.*,
    subject_id(run.environment, run.asset_id, run.subject_table, NULL) AS load_id,
    failing.root_key IS NOT NULL AS is_failing,
    min(run.started_at) OVER (PARTITION BY run.asset_id, coalesce(run.rerun_group_id, run.root_run_id)) AS first_started_at
  FROM end_to_end_runs AS run
  LEFT JOIN failing ON failing.root_key = run.run_key
  WHERE run.use_case IS NOT NULL AND NOT (run.validate_only OR run.is_future)
),

-- A rerun stands in the place of its first run, so that the rerun of an old one refreshes nothing.
loads AS (
  SELECT
    runs.use_case,
    runs.environment,
    bool_or(is_failing) AS is_failing,
    max(CASE WHEN status = 'Succeeded' AND NOT is_failing THEN named_struct('first', first_started_at, 'at_time', ended_at) END).at_time
      AS refreshed_at,
    max(named_struct('first', first_started_at, 'at_time', runs.started_at, 'status', status, 'owner_name', coalesce(owner_name, ''))) AS latest,
    max(rhythm.next_expected_at) AS next_expected_at,
    max(rhythm.late_at) AS late_at
  FROM runs
  LEFT JOIN load_rhythms AS rhythm ON rhythm.run_key = runs.run_key AND rhythm.next_started_at IS NULL
  GROUP BY runs.use_case, runs.environment, load_id
),

-- A load that the rest of its use case has left two weeks behind was retired, unless it failed.
living AS (
  SELECT *, CASE WHEN is_failing THEN 'Failed' ELSE latest.status END AS status
  FROM loads
  QUALIFY is_failing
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
