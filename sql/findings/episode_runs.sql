-- description: For each episode of a late, small or large load, the runs that can show what comes before that load.
-- grain: one row per episode
-- storage: view
-- columns:
--   reference_key STRING: The end-to-end run of its first finding. A late load has none, and takes its last one before.
--   last_loaded_at TIMESTAMP: When its last successful load before the episode started.
--   last_loaded_key STRING: The end-to-end run of that load.
--   latest_load_at TIMESTAMP: When its latest successful load started.
WITH loads AS (
  SELECT
    episode.kind,
    episode.subject_id,
    episode.first_detected_at,
    episode.first_root_key,
    own.root_key,
    own.status,
    own.started_at,
    -- Each hour of a stream is a load of its own, in one run.
    own.started_at < episode.began_at AND (own.root_key IS DISTINCT FROM episode.first_root_key OR own.ended_at < episode.began_at) AS is_earlier
  FROM dq_episodes AS episode
  LEFT JOIN run_members AS own ON own.node = lower(node_id(episode.table_name, episode.asset_id)) AND own.environment <=> episode.environment
  WHERE episode.symptom IN ('late', 'overdue', 'small', 'large') AND NOT episode.is_muted
)

SELECT
  kind,
  subject_id,
  first_detected_at,
  coalesce(
    first_root_key, max(CASE WHEN is_earlier AND status <> 'Skipped' THEN named_struct('at_time', started_at, 'root_key', root_key) END).root_key
  ) AS reference_key,
  max(CASE WHEN is_earlier AND status = 'Succeeded' THEN started_at END) AS last_loaded_at,
  max(CASE WHEN is_earlier AND status = 'Succeeded' THEN named_struct('at_time', started_at, 'root_key', root_key) END).root_key AS last_loaded_key,
  max(CASE WHEN status = 'Succeeded' THEN started_at END) AS latest_load_at
FROM loads
GROUP BY kind, subject_id, first_detected_at, first_root_key
