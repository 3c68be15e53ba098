-- Each stored run, and whether it stays. An end-to-end run stays or goes as a whole, with the trigger firing that began it.
-- A series is the end-to-end runs of one pipeline or job. It is kept from :cutoff on, or from its time in :held, and so
-- has no gaps. `raw_records` is the run and the time of each raw row.
WITH stored AS (
  SELECT run_id, max(logged_at) AS last_at FROM raw_records WHERE run_id IS NOT NULL GROUP BY run_id
),

members AS (
  SELECT run_id, root_key, coalesce(root_asset_id, '') AS series, asset_id, use_case,
    CASE WHEN is_continuous AND ended_at IS NULL THEN current_timestamp() ELSE coalesce(ended_at, started_at) END AS last_at
  FROM etl_audit

  UNION ALL
  SELECT trigger_run_id, root_key, coalesce(root_asset_id, ''), NULL, NULL, NULL FROM etl_audit WHERE trigger_run_id IS NOT NULL

  UNION ALL
  -- Trigger firings, and steps whose run has no record.
  SELECT run_id, run_id, 'unaudited', 'unaudited', NULL, NULL FROM stored WHERE run_id NOT IN (SELECT run_id FROM etl_audit)
),

timed AS (
  SELECT members.run_id, series, asset_id, use_case, max(greatest(members.last_at, stored.last_at)) OVER (PARTITION BY root_key) AS last_at
  FROM members
  LEFT JOIN stored ON stored.run_id = members.run_id
),

held AS (
  SELECT one.series, timestamp_millis(one.since) AS since
  FROM (SELECT explode(from_json(:held, 'ARRAY<STRUCT<series STRING, since BIGINT>>')) AS one)
)

SELECT timed.*, coalesce(timed.last_at >= coalesce(held.since, :cutoff), true) AS is_kept
FROM timed
LEFT JOIN held ON held.series = timed.series
