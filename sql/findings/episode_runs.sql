-- description: For each episode of a late, small or large load, the runs that can show what comes before that load.
-- grain: one row per episode
-- storage: view
-- columns:
--   reference_key STRING: The end-to-end run of its first finding. A late load has none, and takes its last one before.
--   last_loaded_at TIMESTAMP: When its last successful load before the episode started.
SELECT
  episode.kind,
  episode.subject_id,
  episode.first_detected_at,
  coalesce(
    episode.first_root_key,
    max(CASE WHEN earlier.status <> 'Skipped' THEN named_struct('at_time', earlier.started_at, 'root_key', earlier.root_key) END).root_key
  ) AS reference_key,
  max(CASE WHEN earlier.status = 'Succeeded' THEN earlier.started_at END) AS last_loaded_at
FROM dq_episodes AS episode
LEFT JOIN run_members AS earlier
  ON earlier.node = lower(node_id(episode.table_name, episode.asset_id)) AND earlier.environment <=> episode.environment
  AND earlier.started_at < episode.began_at
  -- Each hour of a stream is a load of its own, in one run.
  AND (earlier.root_key IS DISTINCT FROM episode.first_root_key OR earlier.ended_at < episode.began_at)
WHERE episode.symptom IN ('late', 'overdue', 'small', 'large') AND NOT episode.is_muted
GROUP BY episode.kind, episode.subject_id, episode.first_detected_at, episode.first_root_key
